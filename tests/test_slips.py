import pytest

from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.slips import is_plain_slip, nearest

CAFFE = ["parameter_param", "power_param", "lrn_param", "mvn_param", "pooling_param", "dropout_ratio", "num_output"]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("relu", "Relu"),
        ("conv_2d", "Conv2D"),
        ("Conv4D", "Conv3D"),
        ("MatMull", "MatMul"),
        ("MatMulV2", "MatMul"),
        ("Softmxa", "Softmax"),
        ("Plceholdr", "Placeholder"),
        ("poling_param", "pooling_param"),
        ("dropout_rate", "dropout_ratio"),
        ("dropout_rto", "dropout_ratio"),
        ("numOutputs", "num_output"),
        ("DetectionOutput", None),
        ("PriorBox", None),
        ("Flatten", None),
        ("permute_param", None),
        ("prior_box_param", None),
        ("norm_param", None),
        ("bn_param", None),
    ],
)
def test_only_a_likely_slip_gets_a_hint(name, meant):
    assert nearest(name, CAFFE if name[0].islower() and len(name) > 7 else list(BUNDLED)) == meant


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        *[(name, "max_batch_size") for name in ("max_bach_size", "max_batch_sise", "maxBatchSize", "max_batch_sizee")],
        *[(name, "dims") for name in ("dim", "dmis", "dins", "ims")],
        ("inputs", "input"),
        ("di", "id"),
    ],
)
def test_a_plain_slip(name, meant):
    assert is_plain_slip(name, meant)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        *[(name, "relu_param") for name in ("relu6_param", "crelu_param", "gelu_param", "relu_v2_param")],
        ("kernel_d", "kernel_h"),
        ("bn_param", "mvn_param"),
        ("norm_param", "lrn_param"),
        ("secs", "seconds"),
    ],
)
def test_a_name_that_a_fork_may_have(name, other):
    assert not is_plain_slip(name, other)

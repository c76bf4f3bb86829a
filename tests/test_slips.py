import pytest

from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.slips import nearest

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

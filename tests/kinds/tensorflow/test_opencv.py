"""Graphs for OpenCV. The verdicts were confirmed with OpenCV 4.14."""

import pytest

import pbtxt
from pbtxt.kinds.tensorflow.rules.examples import dims, node, source
from pbtxt.text import apply_edits

IMAGE = source("x", 1, 8, 8, 3)


def floats(*sizes):
    count = 1
    for size in sizes:
        count *= size
    one = r"\000\000\200?"
    return f'tensor {{ dtype: DT_FLOAT tensor_shape {dims(*sizes)} tensor_content: "{one * count}" }}'


def constant(name, *sizes):
    return node(name, "Const", value=floats(*sizes))


def integers(name, values, *sizes):
    return node(name, "Const", value=f"tensor {{ dtype: DT_INT32 tensor_shape {dims(*sizes)} int_val: {values} }}")


CONV = IMAGE + constant("w", 1, 1, 3, 4) + node("conv", "Conv2D", "x", "w")


def verdict(text, **options):
    return [f"{each.severity}[{each.rule}]" for each in pbtxt.check(text, "GraphDef", dialect="opencv", **options)]


@pytest.fixture
def frozen(write):
    return lambda text: write("frozen.pb", pbtxt.loads(text, "GraphDef").SerializeToString())


@pytest.mark.parametrize(
    "op", ["SoftMax", "Celu", "CumSum", "GeluApproximation", "NaryEltwise", "Not", "Shrink", "ThresholdedRelu"]
)
def test_its_own_layers_are_known(op):
    assert verdict(IMAGE + node("y", op, "x")) == []


@pytest.mark.parametrize(
    "layer",
    [
        node("y", "Mul", "x", "x", "x"),
        node("y", "Mul", "x", "x", "^x"),
        node("y", "AddN", "x"),
        constant("k", 3) + node("y", "FusedBatchNorm", "x", "k", "k"),
    ],
)
def test_some_ops_need_an_exact_number_of_inputs(layer):
    assert verdict(IMAGE + layer) == ["error[input-count]"]


def test_a_constant_may_not_be_in_both_graphs(frozen):
    text = CONV + constant("b", 4) + node("y", "BiasAdd", "conv", "b")
    weights = frozen(text)
    assert verdict(text, weights=weights) == ["error[duplicate-node]"] * 2
    text = apply_edits(text, pbtxt.check(text, weights=weights)[0].fix.edits)
    assert [each.name for each in pbtxt.loads(text).node] == ["x", "conv", "y"]
    assert verdict(text + constant("own", 1), weights=weights) == []


def test_the_note_on_a_text_graph_names_the_weights():
    note = pbtxt.check(IMAGE + node("conv", "Conv2D", "x", "w") + node("flat", "Flatten", "conv"))[0]
    assert note.rule == "opencv-graph"
    assert "--weights" in note.hint


def test_the_frozen_graph_is_not_compared_with_itself(run, frozen):
    weights = frozen(CONV)
    assert run("check", "--weights", weights, weights).out == "Checked 1 file: nothing found.\n"


BATCH_NORM = (
    constant("k", 3)
    + constant("epsilon")
    + node("add", "AddV2", "k", "epsilon")
    + node("root", "Rsqrt", "add")
    + node("scale", "Mul", "root", "k")
    + node("scaled", "Mul", "x", "scale")
    + node("mean", "Mul", "k", "scale")
    + node("shift", "Sub", "k", "mean")
    + node("y", "AddV2", "scaled", "shift")
)
CLIP = constant("top") + constant("low") + node("min", "Minimum", "x", "top") + node("y", "Maximum", "min", "low")
WAITING = constant("k") + node("read", "Identity", "k") + node("y", "Mul", "x", "read") + node("all", "NoOp", "^read")
LEAKY = constant("k") + node("less", "Mul", "k", "x") + node("y", "Maximum", "less", "x")


@pytest.mark.parametrize("nodes", [BATCH_NORM, CLIP, WAITING, LEAKY])
def test_ops_that_it_drops_or_fuses_need_no_layer(nodes):
    assert verdict(IMAGE + nodes) == []


def test_the_same_ops_need_one_elsewhere(frozen):
    assert verdict(IMAGE + node("y", "Rsqrt", "x")) == ["warning[unknown-op]"]
    assert verdict(IMAGE + CLIP, weights=frozen(constant("other"))) == ["warning[unknown-op]"] * 2


def test_an_input_that_it_never_reads_is_a_warning(frozen):
    weights = frozen(constant("other"))
    assert verdict(IMAGE + node("y", "Relu", "x", "gone"), weights=weights) == ["warning[unknown-input]"]
    assert verdict(IMAGE + node("y", "Relu", "gone"), weights=weights) == ["error[unknown-input]"]


def test_a_reshaped_bias_is_reported_once():
    text = CONV + constant("b", 4) + node("read", "Identity", "b") + integers("shape", [1, 1, 1, 4], 4)
    text += node("wide", "Reshape", "read", "shape") + node("flat", "Squeeze", "wide", squeeze_dims="list { i: 0 }")
    (finding,) = pbtxt.check(text + node("y", "BiasAdd", "conv", "flat"), dialect="opencv")
    assert (finding.severity, finding.message) == (
        "error",
        "node `wide`: OpenCV cannot apply `Reshape` to the constant `b`",
    )


@pytest.mark.parametrize(
    "layer",
    [
        node("y", "Conv2D", "x", "conv"),
        node("y", "BiasAdd", "conv", "x"),
        node("y", "Transpose", "x", "x"),
        node("y", "CropAndResize", "x", "x", "x"),
        constant("k") + node("y", "RealDiv", "k", "x"),
        constant("k") + node("y", "Mul", "k", "k"),
    ],
)
def test_a_constant_and_a_computed_input_do_not_stand_for_each_other(layer):
    assert verdict(CONV + layer) == ["error[opencv-constant]"]


BOX = {"min_size": "i: 3", "variance": "tensor { dtype: DT_FLOAT float_val: [0.1, 0.1, 0.2, 0.2] }"}
DETECTION = {
    "num_classes": "i: 2",
    "share_location": "b: true",
    "background_label_id": "i: 0",
    "nms_threshold": "f: 0.6",
    "keep_top_k": "i: 9",
    "code_type": 's: "CENTER_SIZE"',
}


def ssd(box=BOX, detection=DETECTION, inputs=("boxes", "scores", "priors")):
    heads = CONV + constant("w2", 1, 1, 3, 2) + node("classes", "Conv2D", "x", "w2")
    heads += node("boxes", "Flatten", "conv") + node("scores", "Flatten", "classes")
    return heads + node("priors", "PriorBox", "conv", "x", **box) + node("y", "DetectionOutput", *inputs, **detection)


@pytest.mark.parametrize("name", [*BOX, *DETECTION])
def test_a_misspelt_attr_that_a_layer_needs_is_mended(name):
    text = ssd().replace(f'"{name}"', f'"{name[:-2]}{name[-1]}"')
    assert verdict(text) == ["error[opencv-attr]"]
    assert apply_edits(text, pbtxt.check(text, dialect="opencv")[0].fix.edits) == ssd()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ssd(), []),
        (ssd({"variance": BOX["variance"], "width": floats(1), "height": floats(1)}), []),
        (ssd(detection=DETECTION | {"num_classes": "f: 2"}), []),
        (ssd(detection=DETECTION | {"confidence_treshold": "f: 0.1"}), ["warning[opencv-attr]"]),
        (ssd(inputs=("boxes", "scores")), ["error[input-count]"]),
        (ssd(detection=DETECTION | {"num_classes": "list { i: 2 }"}), ["error[opencv-attr]"]),
        (ssd(BOX | {"min_size": "f: 3"}), ["error[opencv-attr]"]),
        (ssd(BOX | {"max_size": "i: 2"}), ["error[opencv-attr]"]),
        (ssd(BOX | {"variance": "list { f: 0.1 }"}), ["error[opencv-attr]"]),
        (ssd({"variance": BOX["variance"], "width": floats(1)}), ["error[opencv-attr]"]),
    ],
)
def test_variations_of_an_ssd(text, expected):
    assert verdict(text) == expected


@pytest.mark.parametrize(
    ("op", "sizes", "fits"),
    [
        ("Conv2D", (1, 1, 4, 3), True),
        ("Conv2D", (1, 1, 2, 2), True),
        ("Conv2D", (1, 1, 2, 3), False),
        ("Conv2D", (1, 1, 5, 2), False),
        ("Conv2D", (4, 2), False),
        ("DepthwiseConv2dNative", (3, 3, 4, 2), True),
        ("DepthwiseConv2dNative", (3, 3, 2, 1), False),
        ("BiasAdd", (4,), True),
        ("Mul", (), True),
        ("Mul", (5,), False),
    ],
)
def test_weights_of_the_frozen_graph_must_fit_the_channels(frozen, op, sizes, fits):
    weights = frozen(constant("w", 1, 1, 3, 4) + constant("k", *sizes))
    text = IMAGE + node("conv", "Conv2D", "x", "w") + node("relu", "Relu6", "conv") + node("y", op, "relu", "k")
    assert verdict(text, weights=weights) == ([] if fits else ["error[shape-channels]"])
    assert verdict(text) == []


JOINED = integers("axis", [3]) + node("both", "ConcatV2", "conv", "conv", "axis")
DENSE = node("flat", "Flatten", "conv") + constant("m", 256, 5) + node("dense", "MatMul", "flat", "m")


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (constant("k", 1) + node("y", "BiasAdd", "conv", "k"), ["error[shape-channels]"]),
        (node("y", "Add", "conv", "x"), ["error[shape-channels]"]),
        (constant("k", 1, 1, 2, 4) + node("y", "Conv2D", "x", "k"), ["error[shape-channels]"]),
        (JOINED + constant("k", 1, 1, 8, 3) + node("y", "Conv2D", "both", "k"), []),
        (JOINED + constant("k", 1, 1, 4, 3) + node("y", "Conv2D", "both", "k"), ["error[shape-channels]"]),
        (DENSE + constant("k", 5, 2) + node("y", "MatMul", "dense", "k"), []),
        (DENSE + constant("k", 4, 2) + node("y", "MatMul", "dense", "k"), ["error[shape-channels]"]),
        (DENSE + constant("k", 4) + node("y", "BiasAdd", "dense", "k"), ["error[shape-channels]"]),
        (constant("k", 5) + node("y", "FusedBatchNorm", "conv", *"kkkk"), ["error[shape-channels]"]),
        (constant("k", 5) + node("y", "FusedBatchNorm", "x", *"kkkk"), ["warning[shape-channels]"]),
    ],
)
def test_channels_are_followed(nodes, expected):
    assert verdict(CONV + nodes) == expected


def test_an_image_may_be_declared_with_its_channels_first():
    assert verdict(CONV.replace(IMAGE, source("x", 1, 3, 8, 8))) == []

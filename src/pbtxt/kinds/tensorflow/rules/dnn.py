"""Rules that hold only for OpenCV. Their work is imported lazily, so that other graphs do not pay for it."""

from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.rules.examples import X, dims, node, source
from pbtxt.kinds.tensorflow.rules.subjects import BodyRule, RuleContext
from pbtxt.lint.rule import Findings
lazy from pbtxt.kinds.tensorflow.dnn import attrs, channels, constants
lazy from pbtxt.kinds.tensorflow.dnn.net import Net

_HEADER = "# pbtxt: dialect=opencv\n"


def _net(body: Body, context: RuleContext) -> Net:
    return Net(body, context.context.weights)


def _constant(name: str, count: int, *sizes: int) -> str:
    values = ", ".join(["1"] * count)
    return node(name, "Const", value=f"tensor {{ dtype: DT_FLOAT tensor_shape {dims(*sizes)} float_val: [{values}] }}")


_SCALE = _HEADER + X + _constant("k", 1)


@BodyRule(
    "opencv-constant",
    only_in="graph",
    opencv=True,
    lone_node=False,
    reason="OpenCV takes weights, axes and sizes only from a `Const`, and computes nothing from constants alone.",
    bad=_SCALE + node("root", "Sqrt", "k") + node("y", "Mul", "x", "root"),
    good=_SCALE + node("y", "Mul", "x", "k"),
    fix="Fold the constants before loading the graph, or name the `Const` itself as the input.",
)
def opencv_constant(body: Body, context: RuleContext) -> Findings:
    if context.is_opencv:
        yield from constants.findings(_net(body, context))


@BodyRule(
    "opencv-attr",
    only_in="graph",
    opencv=True,
    reason="OpenCV cannot make the layer without this attr, or with this value. It knows none of TensorFlow's "
    "defaults. A misspelt attr that it can do without is a warning.",
    bad=_HEADER + X + node("y", "LeakyRelu", "x"),
    good=_HEADER + X + node("y", "LeakyRelu", "x", alpha="f: 0.2"),
    fix="Set the attr, or correct its name. The editor offers the nearest one.",
)
def opencv_attr(body: Body, context: RuleContext) -> Findings:
    if context.is_opencv:
        yield from attrs.findings(_net(body, context))


def _convolution(depth: int) -> str:
    return _HEADER + source("x", 1, 8, 8, 3) + _constant("w", depth, 1, 1, depth, 1) + node("y", "Conv2D", "x", "w")


@BodyRule(
    "shape-channels",
    only_in="graph",
    opencv=True,
    lone_node=False,
    reason="In OpenCV, a filter, bias or addend does not fit the channels that reach it, so `forward` fails. The "
    "channels of the image are those that its `Placeholder` declares.",
    bad=_convolution(2),
    good=_convolution(3),
    fix="Correct the input. If many are wrong, the text graph was made for another frozen graph.",
)
def shape_channels(body: Body, context: RuleContext) -> Findings:
    if context.is_opencv:
        yield from channels.findings(_net(body, context))

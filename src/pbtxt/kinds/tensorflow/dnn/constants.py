"""Which inputs OpenCV needs to be constants, and which it needs to be computed."""

from pbtxt.diagnostics import LONGEST, shorten
from pbtxt.kinds.tensorflow import opencv
from pbtxt.kinds.tensorflow.dnn.layer import Input, Layer
from pbtxt.kinds.tensorflow.dnn.net import CONCATS, Net
from pbtxt.lint.rule import Finding, Findings

# The inputs that it reads as weights or parameters, by their index among the data inputs.
_CONSTANT_INPUTS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(opencv.CONVOLUTIONS, (1,)),
    **dict.fromkeys(["Pad", "MirrorPad", "Transpose", "ExpandDims", "L2Normalize"], (1,)),
    **dict.fromkeys(["Mean", "Sum", "Max", "ArgMax", "ArgMin"], (1,)),
    **dict.fromkeys(["ResizeBilinear", "ResizeNearestNeighbor", "SpaceToBatchND", "Slice", "ClipByValue"], (1, 2)),
    **dict.fromkeys(["FusedBatchNorm", "FusedBatchNormV3"], (1, 2, 3, 4)),
    "StridedSlice": (1, 2, 3),
    "Concat": (0,),
    "ConcatV2": (-1,),
    "Split": (0,),
    "Conv2DBackpropInput": (0, 1),
    "CropAndResize": (2,),
}
# The input that must be computed, where that is not just any one of them.
_DATA_INPUT = {
    **dict.fromkeys([*_CONSTANT_INPUTS, "Reshape", "RealDiv", "PriorBox", "Pack"], 0),
    "Split": 1,
    "Conv2DBackpropInput": 2,
}
# Far enough for a bias that is reshaped and squeezed.
_LONGEST_CHAIN = 4
_FOLD = "fold it before loading, with Grappler's constant folding or the `fold_constants` transform"


def findings(net: Net) -> Findings:
    for layer in net.layers.values():
        if _is_judged(layer) and not _takes_over_padding(net, layer):
            yield from map(layer.placed, _on_constant(net, layer) or _not_constant(net, layer))


def _is_judged(layer: Layer) -> bool:
    """A custom layer may take anything, and a lack of inputs is another rule's to report."""
    return 0 < opencv.fewest_inputs(layer.op) <= len(layer.inputs)


def _takes_over_padding(net: Net, layer: Layer) -> bool:
    """A convolution that absorbs the padding before it finds its filter in either place."""
    second = net.layers.get(layer.inputs[1].source) if layer.op in opencv.CONVOLUTIONS else None
    is_padding = second is not None and second.op in ("Pad", "SpaceToBatchND")
    return is_padding and net.may_be_constant(layer.inputs[0].source)


def _on_constant(net: Net, layer: Layer) -> list[Finding]:
    inputs = [layer.inputs[_DATA_INPUT[layer.op]]] if layer.op in _DATA_INPUT else layer.inputs
    if layer.op in CONCATS or not all(_is_only_constant(net, each.source) for each in inputs):
        return []
    message = f"OpenCV cannot apply `{layer.op}` to the constant `{shorten(inputs[0].source, LONGEST)}`"
    is_foldable = all(net.is_constant(each.source) for each in layer.inputs)
    return [Finding(("input", inputs[0].position), message, _FOLD if is_foldable else "this input must be computed")]


def _is_only_constant(net: Net, name: str) -> bool:
    """A constant that is concatenated becomes a layer too."""
    return net.is_constant(name) and name not in net.concatenated


def _not_constant(net: Net, layer: Layer) -> list[Finding]:
    found = []
    for each in _parameters(net, layer):
        producer = net.layers.get(each.source)
        if producer and not _comes_from_constants(net, producer):
            name = shorten(each.source, LONGEST)
            message = (
                f"OpenCV needs a constant for this input of `{layer.op}`, but `{name}` is a `{shorten(producer.op)}`"
            )
            found.append(Finding(("input", each.position), message))
    return found


def _parameters(net: Net, layer: Layer) -> list[Input]:
    indexes = _CONSTANT_INPUTS.get(layer.op, ())
    if layer.is_training:
        indexes = indexes[:2]
    if net.is_merged_bias(layer):
        indexes = (1,)
    return [layer.inputs[index] for index in indexes if index < len(layer.inputs)]


def _comes_from_constants(net: Net, layer: Layer | None) -> bool:
    """Then the fault is reported where the chain starts, and folding it mends this too."""
    for _ in range(_LONGEST_CHAIN):
        if layer is None or not layer.inputs:
            return False
        if _is_judged(layer) and _on_constant(net, layer):
            return True
        layer = net.layers.get(layer.inputs[0].source)
    return False

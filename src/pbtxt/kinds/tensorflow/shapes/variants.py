"""Quantized, fused and oneDNN ops, whose first outputs have the shapes of a plain op's."""

import re

from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.shapes.algebra import (
    Operation,
    ShapeError,
    axis_in,
    family,
    merge,
    merge_dim,
)
from pbtxt.kinds.tensorflow.shapes.table import COMMON_MODULES, family_among
from pbtxt.kinds.tensorflow.tensors import Shape
from pbtxt.kinds.tensorflow.values import Tensor

# What these ops put before and after the plain op's name.
_VARIANT = re.compile(
    r"(?:_+Mkl(?:Native|Dummy)?|_(?=Fused|Quantized)|(?=Quantized))(?:Quantized|Fused(?!BatchNorm))?"
    r"(?P<plain>\w+?)(?:Ex|PerChannel|(?:With|And)(?:Bias|Relu|Requantize)\w*)?"
)
_PLAIN_NAMES = {
    "DepthwiseConv2D": "DepthwiseConv2dNative",
    "RiscConcat": "ConcatV2",
    "RiscDot": "MatMul",
    "RiscSlice": "Slice",
    "ReduceJoin": "Sum",
    "ScaleAndTranslate": "ResizeBilinear",
    "UniformQuantizedAdd": "Add",
    "XlaEinsum": "Einsum",
    **dict.fromkeys(["SegmentMaxV2", "SegmentMinV2", "SegmentProdV2", "SegmentSumV2"], "UnsortedSegmentSum"),
    "UnsortedSegmentJoin": "UnsortedSegmentSum",
}
# These differ from their plain ops.
_UNLIKE = (
    "_FusedMatMul",
    "_MklConcat",
    "_MklDequantize",
    "_MklQuantizedConcat",
    "_MklQuantizedDepthwise",
    "_FusedQuantized",
    "_QuantizedMatMul",
    "_While",
)
# These oneDNN ops accept some of what their plain ops refuse.
_CHECKS_LESS = re.compile(r"_+Mkl\w*(Backprop|Pool|Conv3D)")


def _plain_name(op: str) -> str:
    name = found["plain"] if (found := _VARIANT.fullmatch(op)) else op
    return _PLAIN_NAMES.get(name, name)


def _variants() -> list[str]:
    named = [op for op in BUNDLED if op in _PLAIN_NAMES or op.startswith(("_", "Quantized"))]
    return [op for op in named if not op.startswith(_UNLIKE) and family_among(COMMON_MODULES, _plain_name(op))]


def _has_own_ways(operation: Operation, name: str) -> bool:
    """Whether it has attrs or inputs that the plain op lacks, or that some release treats in another way."""
    attrs = operation.attrs
    if name == "Reshape":
        return (operation.ints(1) or []).count(-1) > 1
    if operation.op.startswith("QuantizedDepthwise") and attrs.get("dilations", [1] * 4) != [1] * 4:
        return True
    is_padded = bool(attrs.get("padding_list")) and name == "Conv2D"
    return is_padded or attrs.get("filter_format", b"HWIO") != b"HWIO" or 0 in attrs.get("strides", ())


@family(" ".join(_variants()))
def like_plain_op(operation: Operation) -> list[Shape]:
    name = _plain_name(operation.op)
    plain = family_among(COMMON_MODULES, name)
    assert plain
    # Ranges and layouts come after the plain op's inputs, and would be taken for more of a list.
    extra = [indexes.start for arg, indexes in operation.input_args if arg.startswith(("mkl_", "input_mins"))]
    inputs = operation.inputs[: min(extra, default=None)]
    if _has_own_ways(operation, name):
        return []
    try:
        results = plain(operation.as_op(name, inputs))[: 5 if "BatchNorm" in name else 1]
    except ShapeError:
        if _CHECKS_LESS.match(operation.op):
            return []
        raise
    shapes = [each.shape if isinstance(each, Tensor) else each for each in results]
    # Unless it is requantized, a convolution's result has a range for each of the filter's ranges.
    if name == "Conv2D" and "Requantize" not in operation.op and (index := operation.index("max_filter")) is not None:
        return shapes + [operation.shape(index)] * 2
    return shapes


@family("QuantizeV2 QuantizeAndDequantizeV4Grad _MklQuantizeV2")
def quantize(operation: Operation) -> list[Shape]:
    """The range is two scalars, or two vectors along an axis."""
    axis, shape = operation.attrs.get("axis", -1), operation.shape(0)
    operation.ranked(-2, int(axis != -1))
    bounds = operation.ranked(-1, int(axis != -1))
    if bounds and shape is not None and axis >= 0:
        bounds = (
            merge_dim(shape[axis_in(axis, len(shape))], bounds[0], "the size of the axis and the range's length"),
        )
    return [merge(shape, operation.shape(1)) if "Grad" in operation.op else shape, bounds, bounds]

"""The groups of nodes that OpenCV reads as one layer, though it lacks some of their ops."""

from collections.abc import Iterator
from typing import Union

from pbtxt.kinds.tensorflow.dnn.layer import Layer

# An op and the patterns of its inputs, or one of the two below.
Pattern = Union[str, tuple["Pattern", ...]]  # noqa: UP007 (a forward reference needs Union)
_ANY, _CONST = "any", "Const"


def _slice(of: Pattern) -> Pattern:
    return ("StridedSlice", of, _CONST, _CONST, _CONST)


def _batch_norm(scale: Pattern) -> Pattern:
    return ("Add", ("Mul", _ANY, scale), ("Sub", _CONST, ("Mul", _CONST, scale)))


def _deconvolution(side: Pattern) -> Pattern:
    return ("Conv2DBackpropInput", ("Pack", _SIZE, side, side, _CONST), _CONST, _ANY)


def _prelu(slope: Pattern) -> Pattern:
    return ("Add", ("Relu", _ANY), ("Mul", slope, ("Relu", ("Neg", _ANY))))


_SHAPE = ("Shape", _ANY)
_SIZE = _slice(_SHAPE)
_GROWN = ("Mul", _SIZE, _CONST)
_SHRUNK = ("Cast", ("RealDiv", ("Cast", _SIZE), _CONST))
_RSQRT = ("Rsqrt", ("Add", _CONST, _CONST))
_MEAN = ("Mean", _ANY, _CONST)
_VARIANCE = ("Mean", ("SquaredDifference", _ANY, ("StopGradient", _MEAN)), _CONST)
_LAST_SIZE = ("Slice", _SHAPE, ("Pack", ("Sub", _CONST, _CONST)), _CONST)
# These are looked for only in a frozen graph that is read without a text graph.
_PATTERNS: list[Pattern] = [
    _batch_norm(("Mul", _RSQRT, _CONST)),
    _batch_norm(_RSQRT),
    # Flattening and reshaping.
    ("Reshape", _ANY, ("Pack", _slice(_CONST), _CONST)),
    ("Reshape", _ANY, ("Pack", _SIZE, _CONST)),
    ("Reshape", _ANY, ("Pack", _SIZE, _CONST, _CONST, _CONST)),
    ("Reshape", _ANY, ("Pack", _CONST, ("Prod", _SIZE, _CONST))),
    ("Reshape", ("Softmax", ("Reshape", _ANY, ("ConcatV2", _CONST, _LAST_SIZE, _CONST))), _SHAPE),
    ("Reshape", _ANY, _SHAPE),
    # Clipping, and the two normalisations.
    ("Maximum", ("Minimum", _ANY, _CONST), _CONST),
    ("Mul", _ANY, ("Rsqrt", ("Maximum", ("Sum", ("Square", _ANY), _CONST), _CONST))),
    ("RealDiv", ("Sub", _ANY, _MEAN), ("Pow", ("Add", _VARIANCE, _CONST), _CONST)),
    _deconvolution(_GROWN),
    _deconvolution(("Add", _GROWN, _CONST)),
    # Resizing by a factor.
    ("ResizeBilinear", _ANY, _GROWN),
    ("ResizeNearestNeighbor", _ANY, _GROWN),
    ("ResizeBilinear", _ANY, ("Pack", _GROWN, _GROWN)),
    ("ResizeBilinear", _ANY, ("Pack", _SHRUNK, _SHRUNK)),
    _prelu(_CONST),
    _prelu(("Neg", _CONST)),
]
_COMMUTATIVE = ("Add", "Mul")


def fused(layers: dict[str, Layer]) -> Iterator[str]:
    """The names of all nodes of such groups, but for their constants."""
    last_ops = {pattern[0] for pattern in _PATTERNS}
    for name, layer in layers.items():
        if _op(layer) in last_ops:
            for pattern in _PATTERNS:
                yield from _match(pattern, name, layers) or ()


def _op(layer: Layer) -> str:
    return "Add" if layer.op == "AddV2" else layer.op


def _match(pattern: Pattern, name: str, layers: dict[str, Layer]) -> list[str] | None:
    layer = layers.get(name)
    if isinstance(pattern, str):
        return [] if pattern == _ANY or (layer and layer.op == _CONST) else None
    op, *wanted = pattern
    if layer is None or _op(layer) != op or len(layer.inputs) != len(wanted):
        return None
    for order in (wanted, wanted[::-1]) if op in _COMMUTATIVE else (wanted,):
        parts = [_match(part, each.source, layers) for part, each in zip(order, layer.inputs, strict=True)]
        if None not in parts:
            return [name, *[member for part in parts for member in part or ()]]
    return None

"""Ops that work element by element, and reductions."""

import operator
from collections.abc import Callable

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.shapes.algebra import (
    Dim,
    Operation,
    axis_in,
    bad_argument,
    broadcast,
    family,
    join,
    known,
    merge,
    merge_dim,
    mismatch,
    multiply,
    replaced,
    unknown,
)
from pbtxt.kinds.tensorflow.tensors import Shape
from pbtxt.kinds.tensorflow.values import Tensor

# Up to this GraphDef version, the axes of a reduction could have any rank.
_LAST_LENIENT_VERSION = 20
# The arithmetic and comparisons that graphs use to compute shapes.
_ARITHMETIC: dict[str, Callable[[int, int], int | None]] = {
    "Add": operator.add,
    "AddV2": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Maximum": max,
    "Minimum": min,
    "FloorDiv": lambda a, b: a // b if b else None,
    "FloorMod": lambda a, b: a % b if b else None,
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "Greater": operator.gt,
    "GreaterEqual": operator.ge,
    "Less": operator.lt,
    "LessEqual": operator.le,
    "LogicalAnd": operator.and_,
    "LogicalOr": operator.or_,
}


@family("Dequantize FakeQuantWithMinMaxVars QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4")
def quantization(operation: Operation) -> list[Shape]:
    """The range is two scalars, or two vectors along an axis."""
    axis, shape = operation.attrs.get("axis", -1), operation.shape(0)
    bounds = merge(operation.ranked(1, int(axis != -1)), operation.ranked(2, int(axis != -1)))
    operation.require_ranks(num_bits=0)
    if axis < -1:
        raise bad_argument(f"`axis` must be at least -1, but is {axis}")
    if bounds and shape is not None:
        merge_dim(shape[axis_in(axis, len(shape))], bounds[0], "the size of the axis and the length of the range")
    return [shape]


@family("Cast")
def cast(operation: Operation) -> list[Tensor]:
    values = operation.inputs[0].value
    if values and operation.attrs.get("DstT") == dtypes.BOOL:
        values = tuple([each and 1 for each in values])
    return [known(operation.shape(0), values)]


@family("""
    Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Equal FloorDiv FloorMod Greater GreaterEqual
    Igamma IgammaGradA Igammac LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan
    NextAfter NotEqual Polygamma Pow RandomGammaGrad RealDiv RightShift SquaredDifference Sub TruncateDiv TruncateMod
    Xdivy Xlog1py Xlogy Zeta
""")
def broadcasting(operation: Operation) -> list[Shape | Tensor]:
    if operation.attrs.get("incompatible_shape_error") is False:
        # Shapes that do not broadcast give one scalar, so only those that are sure to can be told.
        first, second = operation.shapes()
        is_sure = () in (first, second) or (first == second and first is not None and None not in first)
        return [broadcast(first, second)] if is_sure else []
    shape = broadcast(operation.shape(0), operation.shape(1))
    if (compute := _ARITHMETIC.get(operation.op)) and (pairs := _side_by_side(operation, shape)):
        results = [None if a is None or b is None else compute(a, b) for a, b in pairs]
        return [known(shape, [None if each is None else int(each) for each in results])]
    return [shape]


def _side_by_side(operation: Operation, shape: Shape) -> list[tuple[Dim, ...]]:
    """The inputs' elements at each place of the result, if each input has that shape or a single element."""
    values = [tensor.value or () for tensor in operation.inputs]
    if not all(values) or shape is None:
        return []
    count = multiply(*shape) or 0
    if any(len(each) not in (1, count) for each in values):
        return []
    return list(zip(*[each * (count // len(each)) for each in values], strict=True))


@family("SelectV2")
def select_broadcasting(operation: Operation) -> list[Tensor]:
    shape = broadcast(operation.shape(0), broadcast(operation.shape(1), operation.shape(2)))
    picked = [None if flag is None else a if flag else b for flag, a, b in _side_by_side(operation, shape)]
    return [known(shape, picked or None)]


@family("Select")
def select(operation: Operation) -> list[Shape]:
    """The condition is a scalar, has the shape of the values, or picks their rows."""
    condition, values = operation.shape(0), merge(operation.shape(1), operation.shape(2))
    if not condition or values is None:
        return [values]
    if len(condition) == 1 and values:
        merge_dim(condition[0], values[0], "the lengths of the condition and the values")
        return [values]
    return [merge(condition, values)]


@family("All Any EuclideanNorm Max Mean Min Prod Sum")
def reduction(operation: Operation) -> list[Shape | Tensor]:
    shape, axes, keep = operation.shape(0), operation.ints(1), operation.attr("keep_dims")
    if operation.producer_version > _LAST_LENIENT_VERSION:
        operation.shape(1, most=1)
    if shape is None or axes is None:
        return [unknown(len(shape)) if keep and shape is not None else None]
    reduced = {axis_in(axis, len(shape)) for axis in axes}
    result = tuple([1 if axis in reduced else dim for axis, dim in enumerate(shape) if keep or axis not in reduced])
    if operation.op == "Prod" and len(shape) == 1 and reduced and (factors := operation.ints(0)) is not None:
        return [known(result, [multiply(*factors)])]
    return [result]


@family("ArgMax ArgMin")
def arg_reduction(operation: Operation) -> list[Shape]:
    shape, axis = operation.shape(0), operation.scalar(1)
    if shape is None or len(shape) <= 1:
        return [None if shape is None else ()]
    return [unknown(len(shape) - 1) if axis is None else replaced(shape, axis_in(axis, len(shape)))]


@family("UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum")
def unsorted_segments(operation: Operation) -> list[Shape]:
    ids, count = operation.shape(1), operation.scalar(2)
    if ids is None or (shape := operation.shape(0)) is None:
        return []
    if count is not None and count < 0:
        raise bad_argument(f"`num_segments` is {count}")
    merge(shape[: len(ids)], ids)
    return [join((count,), shape[len(ids) :])]


@family("TopK TopKV2")
def top_k(operation: Operation) -> list[Shape]:
    shape = operation.shape(0, least=1)
    k = operation.attr("k") if operation.op == "TopK" else operation.scalar(1)
    if k is not None and (k < 0 or (shape and shape[-1] is not None and shape[-1] < k)):
        raise bad_argument(f"cannot take the top {k}" + (f" of {shape[-1]}" if shape else ""))
    return [shape and (*shape[:-1], k)] * 2


@family("SoftmaxCrossEntropyWithLogits")
def cross_entropy(operation: Operation) -> list[Shape]:
    logits, labels = operation.shapes()
    shape = broadcast(logits, labels)
    if shape is None:
        shape = merge(operation.ranked(0, 2), operation.ranked(1, 2)) or ()
    if len(shape) != 2:
        raise mismatch("the logits and labels must broadcast to a matrix")
    return [shape[:1], shape]

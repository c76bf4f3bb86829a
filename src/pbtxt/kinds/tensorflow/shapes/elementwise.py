"""Ops that work element by element, and reductions."""

from __future__ import annotations

import operator
from collections.abc import Callable

from pbtxt.kinds.tensorflow.shapes.algebra import (
    Operation,
    axis_in,
    bad_argument,
    broadcast,
    family,
    join,
    known,
    merge,
    merge_all,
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
# The integer arithmetic that graphs use to compute shapes.
_ARITHMETIC: dict[str, Callable[[int, int], int | None]] = {
    "Add": operator.add,
    "AddV2": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Maximum": max,
    "Minimum": min,
    "FloorDiv": lambda a, b: a // b if b else None,
    "FloorMod": lambda a, b: a % b if b else None,
}


@family("""
    Abs Acos Acosh Angle AsString Asin Asinh Atan Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1
    BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Bucketize Ceil CheckNumerics CheckNumericsV2 ClipByValue
    ComplexAbs Conj Cos Cosh Cumprod Cumsum CumulativeLogsumexp Dawsn DecodeBase64 DeepCopy Digamma Elu EncodeBase64
    Erf Erfc Erfinv Exp Expint Expm1 FakeQuantWithMinMaxArgs FakeQuantWithMinMaxArgsGradient
    Floor FresnelCos FresnelSin GuaranteeConst Imag Inv InvGrad Invert IsFinite IsInf IsNan LeakyRelu Lgamma Log Log1p
    LogicalNot MatrixBandPart Ndtri Neg OnesLike PopulationCount PreventGradient Print QuantizeAndDequantize
    RandomShuffle Real Reciprocal
    ReciprocalGrad Relu Relu6 Rint Round Rsqrt RsqrtGrad Selu Sigmoid SigmoidGrad Sign Sin Sinh Snapshot Softplus
    Softsign Spence Sqrt SqrtGrad Square StaticRegexFullMatch StaticRegexReplace StopGradient StringLength StringLower
    StringStrip StringToHashBucket StringToHashBucketFast StringToHashBucketStrong StringToNumber StringUpper Tan Tanh
    TanhGrad ZerosLike
""")
def unchanged(operation: Operation) -> list[Shape]:
    return [operation.shape(0)]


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
    return [known(operation.shape(0), operation.inputs[0].value)]


@family("Softmax LogSoftmax")
def softmax(operation: Operation) -> list[Shape]:
    return [operation.shape(0, least=1)]


@family("AddN ApproximateEqual EluGrad LeakyReluGrad Relu6Grad ReluGrad SeluGrad SoftplusGrad SoftsignGrad")
def all_alike(operation: Operation) -> list[Shape]:
    return [merge_all(operation.shapes())]


@family("""
    Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Equal FloorDiv FloorMod Greater GreaterEqual
    Igamma IgammaGradA Igammac LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan
    NextAfter NotEqual Polygamma Pow RandomGammaGrad RealDiv RightShift SquaredDifference Sub TruncateDiv TruncateMod
    Xdivy Xlog1py Xlogy Zeta
""")
def broadcasting(operation: Operation) -> list[Shape | Tensor]:
    if operation.attrs.get("incompatible_shape_error") is False:
        return []
    shape = broadcast(operation.shape(0), operation.shape(1))
    left, right = operation.ints(0), operation.ints(1)
    if operation.op in _ARITHMETIC and left and right and shape is not None and len(shape) < 2:
        count = max(len(left), len(right))
        pairs = zip(left * (count // len(left)), right * (count // len(right)), strict=True)
        return [known(shape, [_ARITHMETIC[operation.op](a, b) for a, b in pairs])]
    return [shape]


@family("SelectV2")
def select_broadcasting(operation: Operation) -> list[Shape]:
    return [broadcast(operation.shape(0), broadcast(operation.shape(1), operation.shape(2)))]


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


@family("""
    HistogramSummary ImageSummary IsVariableInitialized L2Loss MergeSummary ScalarSummary SerializeTensor
    TensorSummary TensorSummaryV2 ToBool VarIsInitializedOp
""")
def scalar_result(operation: Operation) -> list[Shape]:
    return [()]


@family("SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum")
def segments(operation: Operation) -> list[Shape]:
    shape = operation.shape(0, least=1)
    operation.ranked(1, 1)
    return [shape and (None, *shape[1:])]


@family("UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum")
def unsorted_segments(operation: Operation) -> list[Shape]:
    ids, count = operation.shape(1), operation.scalar(2)
    if count is not None and count < 0:
        raise bad_argument(f"`num_segments` is {count}")
    if ids is None or (shape := operation.shape(0)) is None:
        return []
    merge(shape[: len(ids)], ids)
    return [join((count,), shape[len(ids) :])]


@family("TopK TopKV2")
def top_k(operation: Operation) -> list[Shape]:
    shape = operation.shape(0, least=1)
    k = operation.attr("k") if operation.op == "TopK" else operation.scalar(1)
    if k is not None and (k < 0 or (shape and shape[-1] is not None and shape[-1] < k)):
        raise bad_argument(f"cannot take the top {k}" + (f" of {shape[-1]}" if shape else ""))
    return [shape and (*shape[:-1], k)] * 2


@family("InTopK InTopKV2")
def in_top_k(operation: Operation) -> list[Shape]:
    return [(merge_dim(operation.ranked(0, 2)[0], operation.ranked(1, 1)[0], "the batch sizes"),)]


@family("SoftmaxCrossEntropyWithLogits")
def cross_entropy(operation: Operation) -> list[Shape]:
    logits, labels = operation.shapes()
    shape = broadcast(logits, labels)
    if shape is None:
        shape = merge(operation.ranked(0, 2), operation.ranked(1, 2)) or ()
    if len(shape) != 2:
        raise mismatch("the logits and labels must broadcast to a matrix")
    return [shape[:1], shape]


@family("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(operation: Operation) -> list[Shape]:
    logits = operation.ranked(0, 2)
    batch = merge_dim(logits[0], operation.ranked(1, 1)[0], "the batch sizes")
    return [(batch,), (batch, logits[1])]

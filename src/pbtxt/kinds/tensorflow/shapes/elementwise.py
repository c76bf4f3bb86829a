"""Ops that work element by element, and reductions."""

from __future__ import annotations

import operator
from collections.abc import Callable

from pbtxt.kinds.tensorflow.shapes.site import (
    Site,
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
def unchanged(site: Site) -> list[Shape]:
    return [site.shape(0)]


@family("Dequantize FakeQuantWithMinMaxVars QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4")
def quantization(site: Site) -> list[Shape]:
    """The range is two scalars, or two vectors along an axis."""
    axis, shape = site.attrs.get("axis", -1), site.shape(0)
    bounds = merge(site.ranked(1, int(axis != -1)), site.ranked(2, int(axis != -1)))
    site.require_ranks(num_bits=0)
    if axis < -1:
        raise bad_argument(f"`axis` must be at least -1, but is {axis}")
    if bounds and shape is not None:
        merge_dim(shape[axis_in(axis, len(shape))], bounds[0], "the size of the axis and the length of the range")
    return [shape]


@family("Cast")
def cast(site: Site) -> list[Tensor]:
    return [known(site.shape(0), site.inputs[0].value)]


@family("Softmax LogSoftmax")
def softmax(site: Site) -> list[Shape]:
    return [site.shape(0, least=1)]


@family("AddN ApproximateEqual EluGrad LeakyReluGrad Relu6Grad ReluGrad SeluGrad SoftplusGrad SoftsignGrad")
def all_alike(site: Site) -> list[Shape]:
    return [merge_all(site.shapes())]


@family("""
    Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Equal FloorDiv FloorMod Greater GreaterEqual
    Igamma IgammaGradA Igammac LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan
    NextAfter NotEqual Polygamma Pow RandomGammaGrad RealDiv RightShift SquaredDifference Sub TruncateDiv TruncateMod
    Xdivy Xlog1py Xlogy Zeta
""")
def broadcasting(site: Site) -> list[Shape | Tensor]:
    if site.attrs.get("incompatible_shape_error") is False:
        return []
    shape = broadcast(site.shape(0), site.shape(1))
    left, right = site.ints(0), site.ints(1)
    if site.op in _ARITHMETIC and left and right and shape is not None and len(shape) < 2:
        count = max(len(left), len(right))
        pairs = zip(left * (count // len(left)), right * (count // len(right)), strict=True)
        return [known(shape, [_ARITHMETIC[site.op](a, b) for a, b in pairs])]
    return [shape]


@family("SelectV2")
def select_broadcasting(site: Site) -> list[Shape]:
    return [broadcast(site.shape(0), broadcast(site.shape(1), site.shape(2)))]


@family("Select")
def select(site: Site) -> list[Shape]:
    """The condition is a scalar, has the shape of the values, or picks their rows."""
    condition, values = site.shape(0), merge(site.shape(1), site.shape(2))
    if not condition or values is None:
        return [values]
    if len(condition) == 1 and values:
        merge_dim(condition[0], values[0], "the lengths of the condition and the values")
        return [values]
    return [merge(condition, values)]


@family("All Any EuclideanNorm Max Mean Min Prod Sum")
def reduction(site: Site) -> list[Shape | Tensor]:
    shape, axes, keep = site.shape(0), site.ints(1), site.attr("keep_dims")
    if site.producer_version > 20:
        site.shape(1, most=1)
    if shape is None or axes is None:
        return [unknown(len(shape)) if keep and shape is not None else None]
    reduced = {axis_in(axis, len(shape)) for axis in axes}
    result = tuple([1 if axis in reduced else dim for axis, dim in enumerate(shape) if keep or axis not in reduced])
    if site.op == "Prod" and len(shape) == 1 and reduced and (factors := site.ints(0)) is not None:
        return [known(result, [multiply(*factors)])]
    return [result]


@family("ArgMax ArgMin")
def arg_reduction(site: Site) -> list[Shape]:
    shape, axis = site.shape(0), site.scalar(1)
    if shape is None or len(shape) <= 1:
        return [None if shape is None else ()]
    return [unknown(len(shape) - 1) if axis is None else replaced(shape, axis_in(axis, len(shape)))]


@family("""
    HistogramSummary ImageSummary IsVariableInitialized L2Loss MergeSummary ScalarSummary SerializeTensor
    TensorSummary TensorSummaryV2 ToBool VarIsInitializedOp
""")
def scalar_result(site: Site) -> list[Shape]:
    return [()]


@family("SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum")
def segments(site: Site) -> list[Shape]:
    shape = site.shape(0, least=1)
    site.ranked(1, 1)
    return [shape and (None, *shape[1:])]


@family("UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum")
def unsorted_segments(site: Site) -> list[Shape]:
    ids, count = site.shape(1), site.scalar(2)
    if count is not None and count < 0:
        raise bad_argument(f"`num_segments` is {count}")
    if ids is None or (shape := site.shape(0)) is None:
        return []
    merge(shape[: len(ids)], ids)
    return [join((count,), shape[len(ids) :])]


@family("TopK TopKV2")
def top_k(site: Site) -> list[Shape]:
    shape = site.shape(0, least=1)
    k = site.attr("k") if site.op == "TopK" else site.scalar(1)
    if k is not None and (k < 0 or (shape and shape[-1] is not None and shape[-1] < k)):
        raise bad_argument(f"cannot take the top {k}" + (f" of {shape[-1]}" if shape else ""))
    return [shape and (*shape[:-1], k)] * 2


@family("InTopK InTopKV2")
def in_top_k(site: Site) -> list[Shape]:
    return [(merge_dim(site.ranked(0, 2)[0], site.ranked(1, 1)[0], "the batch sizes"),)]


@family("SoftmaxCrossEntropyWithLogits")
def cross_entropy(site: Site) -> list[Shape]:
    logits, labels = site.shapes()
    shape = broadcast(logits, labels)
    if shape is None:
        shape = merge(site.ranked(0, 2), site.ranked(1, 2)) or ()
    if len(shape) != 2:
        raise mismatch("the logits and labels must broadcast to a matrix")
    return [shape[:1], shape]


@family("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(site: Site) -> list[Shape]:
    logits = site.ranked(0, 2)
    batch = merge_dim(logits[0], site.ranked(1, 1)[0], "the batch sizes")
    return [(batch,), (batch, logits[1])]

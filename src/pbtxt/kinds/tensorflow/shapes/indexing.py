"""Scattering into variables, segments, partitions, and other ops that go by indices."""

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.shapes.algebra import (
    SMALL,
    Operation,
    axis_in,
    bad_argument,
    common,
    family,
    join,
    known,
    merge,
    merge_all,
    merge_dim,
    multiply,
    replaced,
    unknown,
)
from pbtxt.kinds.tensorflow.shapes.slices import check_updates, gathered_nd
from pbtxt.kinds.tensorflow.tensors import Shape
from pbtxt.kinds.tensorflow.values import Tensor

_UPDATES = ("Add", "Div", "Max", "Min", "Mul", "Sub", "Update")
_SPARSE_OPTIMIZERS = """
    Adadelta Adagrad AdagradDA AdagradV2 CenteredRMSProp Ftrl FtrlV2 Momentum ProximalAdagrad ProximalGradientDescent
    RMSProp
"""


@family(" ".join([f"Scatter{name} ResourceScatter{name}" for name in _UPDATES]))
def scatter_rows(operation: Operation) -> list[Shape]:
    """The updates are a scalar, or a row for each index."""
    shape, updates = operation.variable(), operation.shape(2)
    if shape is not None and updates:
        merge(updates, join(operation.shape(1), shape[1:]))
    return []


@family(
    "ScatterNdNonAliasingAdd "
    + " ".join([f"ScatterNd{name} ResourceScatterNd{name}" for name in _UPDATES if name not in ("Div", "Mul")])
)
def scatter_into_variable(operation: Operation) -> list[Shape]:
    check_updates(operation.variable(), operation.shape(1), operation.shape(2))
    return []


@family("ResourceGatherNd")
def gather_from_variable(operation: Operation) -> list[Shape]:
    return [gathered_nd(operation.variable(), operation.shape(1, least=1))]


@family(" ".join([f"SparseApply{name}" for name in _SPARSE_OPTIMIZERS.split()]))
def sparse_optimizer(operation: Operation) -> list[Shape]:
    """The variable and its slots agree, and the gradient has some of their rows."""
    state = [each.shape for each in operation.inputs if dtypes.is_ref(each.dtype)]
    gradient = operation.shape(operation.indexes("grad")[0])
    return [merge_all([*state, (None, *gradient[1:]) if gradient else None])]


@family("DynamicPartition")
def partition(operation: Operation) -> list[Shape]:
    if (ids := operation.shape(1)) is None or (shape := operation.shape(0, least=len(ids))) is None:
        return []
    merge(shape[: len(ids)], ids)
    return [(None, *shape[len(ids) :])] * operation.output_count


@family("DynamicStitch ParallelDynamicStitch")
def stitch(operation: Operation) -> list[Shape | Tensor]:
    count, rest = len(operation.inputs) // 2, None
    for at in range(count):
        if (ids := operation.shape(at)) is not None and (data := operation.shape(count + at, len(ids))) is not None:
            merge(data[: len(ids)], ids)
            rest = merge(rest, data[len(ids) :])
    places = [operation.ints(at) for at in range(count)]
    if None in places:
        return [join((None,), rest)]
    flat = [place for each in places for place in each or ()]
    length = max([-1, *flat]) + 1
    # Gradients of reductions build a shape in this way.
    values = [value for tensor in operation.inputs[count:] for value in tensor.value or ()]
    by_place = dict(zip(flat, values, strict=True)) if rest == () and len(flat) == len(values) else {}
    return [known(join((length,), rest), map(by_place.get, range(length)) if by_place and length <= SMALL else None)]


@family("UniqueV2 UniqueWithCountsV2")
def unique_along_axis(operation: Operation) -> list[Shape]:
    shape, axes = operation.shape(0), operation.ints(1)
    if shape is None or axes is None:
        return [None if shape is None else unknown(len(shape))]
    if operation.ranked(1, 1)[0] not in (0, 1):
        raise bad_argument(f"`axis` must hold at most one value, but holds {len(axes)}")
    axis = axis_in(axes[0], len(shape)) if axes else 0
    return [replaced(shape, axis, None), shape[axis : axis + 1]] if axes else [(None,), operation.ranked(0, 1)]


@family("UnravelIndex")
def unravel(operation: Operation) -> list[Shape]:
    indices, (rank,) = operation.shape(0), operation.ranked(1, 1)
    return [None if indices is None else (rank, multiply(*indices)) if indices else (rank,)]


@family("Reverse")
def reverse_by_mask(operation: Operation) -> list[Shape]:
    (rank,) = operation.ranked(1, 1)
    return [None if rank is None else operation.ranked(0, rank)]


@family("ReverseSequence")
def reverse_sequences(operation: Operation) -> list[Shape]:
    if (shape := operation.shape(0)) is None or min(
        axes := [operation.attr("batch_dim"), operation.attr("seq_dim")]
    ) < 0:
        return []
    batch, _ = (axis_in(axis, len(shape)) for axis in axes)
    return [replaced(shape, batch, merge_dim(shape[batch], operation.ranked(1, 1)[0], "the batch sizes"))]


@family("Roll")
def roll(operation: Operation) -> list[Shape]:
    merge_all(operation.shapes(1))
    return []


@family("RefSelect")
def select_input(operation: Operation) -> list[Shape]:
    return [common(operation.shapes(1))]


@family("ApproxTopK")
def approximate_top_k(operation: Operation) -> list[Shape]:
    if (shape := operation.shape(0)) is None:
        return []
    axis = axis_in(operation.attr("reduction_dimension"), len(shape))
    return [replaced(shape, axis, operation.attr("k") if operation.attr("aggregate_to_topk") else None)] * 2


@family("NthElement")
def nth_element(operation: Operation) -> list[Shape]:
    shape, nth = operation.shape(0, least=1), operation.size(1)
    if shape and shape[-1] is not None and nth is not None and nth >= shape[-1]:
        raise bad_argument(f"there is no element {nth} among {shape[-1]}")
    return []

"""Slicing, gathering and scattering."""

from collections.abc import Sequence

from pbtxt.kinds.tensorflow.shapes.algebra import (
    Dim,
    Operation,
    Undecidable,
    add,
    axis_in,
    bad_argument,
    family,
    join,
    known,
    merge,
    mismatch,
    multiply,
    unknown,
)
from pbtxt.kinds.tensorflow.tensors import Dims, Shape
from pbtxt.kinds.tensorflow.values import Tensor


@family("Slice")
def plain_slice(operation: Operation) -> list[Shape | Tensor]:
    (rank,) = merge(operation.ranked(1, 1), operation.ranked(2, 1)) or (None,)
    shape = operation.shape(0) if rank is None else operation.ranked(0, rank)
    begins, sizes = operation.ints(1), operation.partial(2)
    if (least := min([0, *(begins or ())])) < -1 or (least := min([0, *filter(None, sizes or ())])) < -1:
        raise bad_argument(f"`begin` and `size` cannot hold {least}")
    if shape is None or sizes is None:
        return [None if shape is None else unknown(len(shape))]
    if begins is None or None in sizes:
        return [tuple([None if size is None or size < 0 else size for size in sizes])]
    dims = [add(dim, -begin) if size == -1 else size for dim, begin, size in zip(shape, begins, sizes, strict=True)]
    return [known(tuple(dims), _stretch(operation.ints(0), begins[0], dims[0] or 0) if rank == 1 else None)]


def _stretch(values: Sequence[int] | None, begin: int, size: int) -> Sequence[int] | None:
    return values[begin : begin + size] if values and 0 <= begin <= len(values) - size else None


@family("StridedSlice")
def strided_slice(operation: Operation) -> list[Shape | Tensor]:
    merge(merge(operation.ranked(1, 1), operation.ranked(2, 1)), operation.ranked(3, 1))
    shape, begins, ends, strides = operation.shape(0), operation.ints(1), operation.ints(2), operation.ints(3)
    if shape is None or strides is None:
        return []
    flags = _mask_flags(operation, len(strides))
    indexed = sum(not each & {"ellipsis", "new_axis"} for each in flags)
    if indexed > len(shape):
        raise bad_argument(f"the slice indexes {indexed} axes of {len(shape)}")
    dims: list[Dim] = []
    rest, picked = shape, None
    for at, (stride, flag) in enumerate(zip(strides, flags, strict=True)):
        if "ellipsis" in flag:
            dims, rest = [*dims, *rest[: len(shape) - indexed]], rest[len(shape) - indexed :]
        elif "new_axis" in flag:
            dims.append(1)
        else:
            picked = _picked(rest[0], begins[at] if begins else None, ends[at] if ends else None, stride, flag)
            if "shrink_axis" not in flag:
                dims.append(None if picked is None else len(picked))
            rest = rest[1:]
    values = operation.inputs[0].value if len(shape) == 1 and picked is not None else None
    return [known((*dims, *rest), None if values is None else [values[index] for index in picked or ()])]


def _mask_flags(operation: Operation, count: int) -> list[set[str]]:
    """For each entry of a slice, the masks that have its bit set."""
    masks = {name: operation.attr(f"{name}_mask") for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")}
    if masks["ellipsis"] & (masks["ellipsis"] - 1):
        raise bad_argument("a slice cannot have two ellipses")
    if masks["ellipsis"] >> count:
        raise Undecidable
    return [{name for name, mask in masks.items() if mask >> at & 1} for at in range(count)]


def _picked(size: Dim, begin: int | None, end: int | None, stride: int, flags: set[str]) -> range | None:
    """The indexes that one axis of a slice takes, if they are known."""
    shrinks = "shrink_axis" in flags
    if stride == 0 or (shrinks and stride < 0 and size is not None):
        raise bad_argument(f"a stride of {stride} is not allowed here")
    if size is None or ((begin is None or end is None) and (shrinks or not {"begin", "end"} <= flags)):
        return None
    if shrinks and begin is not None:
        if not -size <= begin < size:
            raise bad_argument(f"index {begin} is out of range for a size of {size}")
        return range(begin % size, begin % size + 1)
    return range(size)[None if "begin" in flags else begin : None if "end" in flags else end : stride]


@family("Gather GatherV2")
def gather(operation: Operation) -> list[Shape | Tensor]:
    shape = operation.shape(0, least=1)
    axis, batch_rank = (
        (operation.scalar(2), operation.attrs.get("batch_dims", 0)) if operation.op == "GatherV2" else (0, 0)
    )
    operation.shape(0, least=batch_rank + 1)
    if shape is not None and axis is not None:
        axis = axis_in(axis, len(shape))
    if shape is None or (indices := operation.shape(1, least=abs(batch_rank))) is None:
        return []
    if axis is None and batch_rank < 0:
        return []
    batch_rank += len(indices) if batch_rank < 0 else 0
    operation.shape(0, least=batch_rank + 1)
    if axis is None:
        return [unknown(len(shape) + len(indices) - 1 - batch_rank)]
    result = (*shape[:axis], *indices[batch_rank:], *shape[axis + 1 :])
    values, picks = operation.inputs[0].value, operation.ints(1)
    if values and picks and len(shape) == 1 and not batch_rank and all(0 <= pick < len(values) for pick in picks):
        return [known(result, [values[pick] for pick in picks])]
    return [result]


def gathered_nd(shape: Shape, indices: Dims | None) -> Shape:
    if shape is None or not indices or indices[-1] is None:
        return None
    if indices[-1] > len(shape):
        raise mismatch(f"the indices address {indices[-1]} axes of {len(shape)}")
    return join(indices[:-1], shape[indices[-1] :])


@family("GatherNd")
def gather_nd(operation: Operation) -> list[Shape]:
    return [gathered_nd(operation.shape(0), operation.shape(1, least=1))]


@family("ScatterNd TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate")
def scatter_nd(operation: Operation) -> list[Shape]:
    """The updates have the shape that gathering at the indices would give."""
    makes_new = operation.op == "ScatterNd"
    shape = operation.as_shape(2) if makes_new else operation.shape(0, least=1)
    indices, updates = operation.shape(1 - makes_new, least=1), operation.shape(2 - makes_new, least=makes_new)
    check_updates(shape, indices, updates)
    return [shape]


def check_updates(shape: Shape, indices: Shape, updates: Shape) -> None:
    if indices and updates and multiply(*updates) != 0 and indices[-1] is not None:
        merge(indices[:-1], updates[: len(indices) - 1])
        merge(shape and shape[indices[-1] :], updates[len(indices) - 1 :])

"""Ops that make, reshape, join, split, pad and transpose arrays."""

from pbtxt.kinds.tensorflow.shapes.algebra import (
    SMALL,
    Dim,
    Operation,
    ShapeError,
    add,
    axis_in,
    bad_argument,
    divide,
    family,
    known,
    merge,
    merge_all,
    merge_dim,
    mismatch,
    multiply,
    replaced,
    unknown,
)
from pbtxt.kinds.tensorflow.tensors import Dims, Shape, show_shape
from pbtxt.kinds.tensorflow.values import Tensor


@family("Shape ShapeN")
def shape_vectors(operation: Operation) -> list[Shape | Tensor]:
    return [(None,) if shape is None else known((len(shape),), shape) for shape in operation.shapes()]


@family("Rank Size")
def measure(operation: Operation) -> list[Tensor]:
    shape = operation.shape(0)
    return [known((), None if shape is None else [len(shape) if operation.op == "Rank" else multiply(*shape)])]


@family("Fill")
def fill(operation: Operation) -> list[Tensor]:
    operation.ranked(0, 1)
    value, dims = operation.scalar(1), operation.ints(0)
    if dims and min(dims) < 0:
        raise bad_argument(f"`dims` holds {min(dims)}, which is not a size")
    count = multiply(*dims) if dims is not None and value is not None else None
    return [known(operation.as_shape(0), None if count is None or count > SMALL else [value] * count)]


@family("""
    Empty RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal StatelessRandomNormal
    StatelessRandomNormalV2 StatelessRandomUniform StatelessRandomUniformInt StatelessRandomUniformIntV2
    StatelessRandomUniformV2 StatelessTruncatedNormal StatelessTruncatedNormalV2 StridedSliceGrad
""")
def of_given_shape(operation: Operation) -> list[Shape]:
    operation.require_ranks(minval=0, maxval=0, alg=0, key=1, counter=1, seed=1)
    for index in range(len(operation.inputs)):
        if length := {"seed": 2, "key": 1}.get(operation.label(index)):
            merge_dim(
                operation.ranked(index, 1)[0], length, f"the length of `{operation.label(index)}` and what it must be"
            )
    return [operation.as_shape(0)]


@family("Range")
def integer_range(operation: Operation) -> list[Shape | Tensor]:
    start, limit, step = operation.scalar(0), operation.scalar(1), operation.scalar(2)
    if start is None or limit is None or step is None:
        return [(None,)]
    if step == 0 or (limit - start) * step < 0:
        raise bad_argument(f"steps of {step} never lead from {start} to {limit}")
    count = -((start - limit) // step)
    return [known((count,), range(start, limit, step) if count <= SMALL else None)]


@family("OneHot")
def one_hot(operation: Operation) -> list[Shape]:
    shape, depth, axis = operation.shape(0), operation.scalar(1), operation.attr("axis")
    if axis < -1 or (depth is not None and depth < 0):
        raise bad_argument("`axis` must be at least -1, and `depth` not negative")
    if shape is None or axis > len(shape):
        return []
    return [(*shape, depth) if axis == -1 else (*shape[:axis], depth, *shape[axis:])]


@family("Reshape")
def reshape(operation: Operation) -> list[Shape | Tensor]:
    shape, target = operation.shape(0), operation.as_shape(1)
    if (operation.ints(1) or []).count(-1) > 1:
        raise bad_argument("only one size in `shape` can be -1")
    if shape is None or target is None or target.count(None) > 1:
        return [target]
    given = multiply(*[dim for dim in target if dim is not None]) or 0
    if (count := multiply(*shape)) is None:
        if None not in target and shape.count(None) == 1:
            divide(given, multiply(*filter(None, shape)) or 1, "the new element count")
        return [target]
    if given != count and (None not in target or not given):
        raise mismatch(f"cannot reshape {count} elements to {show_shape(target)}, which has {given}")
    if None in target and given:
        target = replaced(target, target.index(None), divide(count, given, "the element count"))
    return [known(target, operation.ints(0))]


@family("ExpandDims")
def expand_dims(operation: Operation) -> list[Tensor]:
    shape, axes = operation.shape(0), operation.ints(1)
    if axes is not None and len(axes) != 1:
        raise bad_argument(f"`dim` must hold one value, but holds {len(axes)}")
    if shape is None or axes is None:
        return []
    axis = axis_in(axes[0], len(shape) + 1)
    return [known((*shape[:axis], 1, *shape[axis:]), operation.ints(0))]


@family("Squeeze")
def squeeze(operation: Operation) -> list[Tensor]:
    shape = operation.shape(0)
    if shape is None:
        return []
    axes = {axis_in(axis, len(shape)) for axis in operation.attr("squeeze_dims")}
    for axis in sorted(axes):
        if shape[axis] not in (1, None):
            raise bad_argument(f"cannot squeeze axis {axis}, which has size {shape[axis]}")
    if not axes and None in shape:
        return []
    return [
        known(tuple([dim for at, dim in enumerate(shape) if (at not in axes if axes else dim != 1)]), operation.ints(0))
    ]


@family("Tile")
def tile(operation: Operation) -> list[Shape]:
    operation.ranked(1, 1)
    shape, multiples = operation.shape(0), operation.as_shape(1)
    if shape is not None and multiples is not None and len(shape) != len(multiples):
        raise ShapeError("shape-rank", f"`multiples` must have {len(shape)} values, but has {len(multiples)}")
    if shape is None or multiples is None:
        ranked = multiples if shape is None else shape
        return [None if ranked is None else unknown(len(ranked))]
    return [tuple(map(multiply, shape, multiples, strict=False))]


@family("BroadcastTo")
def broadcast_to(operation: Operation) -> list[Shape]:
    target = operation.as_shape(1)
    if -1 in (operation.ints(1) or ()):
        raise bad_argument("`shape` holds -1, which is not a size")
    if target is None or (shape := operation.shape(0, most=len(target))) is None:
        return [target]
    tail = [None if dim is None or dim < 2 else dim for dim in shape]
    return [merge(target, (*unknown(len(target) - len(tail)), *tail))]


@family("BroadcastArgs BroadcastGradientArgs")
def broadcast_arguments(operation: Operation) -> list[Shape | Tensor]:
    (left,), (right,) = operation.ranked(0, 1), operation.ranked(1, 1)
    first, second = operation.ints(0), operation.ints(1)
    if operation.op == "BroadcastArgs":
        return [
            known((None if left is None or right is None else max(left, right),), first if first == second else None)
        ]
    if (
        first is None
        or second is None
        or any(a != b and 1 not in (a, b) for a, b in zip(first[::-1], second[::-1], strict=False))
    ):
        return [(None,), (None,)]
    # The axes over which each side's gradient is summed.
    rank = 0 if first == second else max(len(first), len(second))
    padded = [([1] * rank + sizes)[len(sizes) :] for sizes in (first, second)]
    axes = [[axis for axis, size in enumerate(sizes) if size == 1] for sizes in padded]
    return [known((len(each),), each) for each in axes]


@family("Concat ConcatV2")
def concatenate(operation: Operation) -> list[Shape | Tensor]:
    indexes, axis = _parts_and_axis(operation)
    least = 1 if axis is None else axis + 1 if axis >= 0 else -axis
    shapes = [operation.shape(index, least=least) for index in indexes]
    ranked = [shape for shape in shapes if shape is not None]
    if not ranked or axis is None:
        return [merge_all([unknown(len(shape)) for shape in ranked])]
    axis %= len(ranked[0])
    others = merge_all([replaced(shape, axis, None) if len(shape) == len(ranked[0]) else shape for shape in ranked])
    result = replaced(others or (), axis, add(*[shape[axis] if shape else None for shape in shapes]))
    return [_with_joined_values(operation, indexes, result)]


def _parts_and_axis(operation: Operation) -> tuple[range, int | None]:
    """`Concat` takes its axis first, and `ConcatV2` last."""
    count = len(operation.inputs) - 1
    if operation.op == "ConcatV2":
        return range(count), operation.scalar(-1)
    return range(1, count + 1), operation.scalar(0)


def _with_joined_values(operation: Operation, indexes: range, shape: Dims) -> Shape | Tensor:
    if len(shape) == 1 and shape[0] is not None and shape[0] <= SMALL:
        return known(shape, [each for index in indexes for each in operation.partial(index) or ()])
    # Paddings are often joined from rows.
    parts = [operation.inputs[index] for index in indexes]
    if all(part.value is not None and part.shape and part.shape[1:] == shape[1:] for part in parts):
        values = [each for part in parts for each in part.value or ()]
        return known(shape, values if len(values) == multiply(*shape) else None)
    return shape


@family("ConcatOffset")
def concat_offset(operation: Operation) -> list[Shape]:
    return operation.shapes(1)


@family("Pack")
def pack(operation: Operation) -> list[Shape | Tensor]:
    shape = merge_all(operation.shapes())
    if shape is None:
        return []
    axis = axis_in(operation.attr("axis"), len(shape) + 1)
    result = (*shape[:axis], len(operation.inputs), *shape[axis:])
    count = multiply(*shape)
    if axis == 0 and count is not None and count * len(operation.inputs) <= SMALL:
        return [known(result, [each for tensor in operation.inputs for each in tensor.value or [None] * count])]
    return [result]


@family("Unpack")
def unpack(operation: Operation) -> list[Shape | Tensor]:
    shape, values = operation.shape(0), operation.ints(0)
    if shape is None:
        return []
    axis = axis_in(operation.attr("axis"), len(shape))
    merge_dim(shape[axis], operation.output_count, "the size of the axis and `num`")
    if values is not None and len(shape) == 1:
        return [known((), [value]) for value in values]
    return [replaced(shape, axis)] * operation.output_count


@family("Split SplitV")
def split(operation: Operation) -> list[Shape]:
    is_even, count = operation.op == "Split", operation.output_count
    shape, axis = operation.shape(1) if is_even else operation.shape(0, least=1), operation.scalar(0 if is_even else 2)
    if shape is not None and not is_even and (sizes_given := operation.ints(1)) is not None:
        merge_dim(len(sizes_given), count, "the length of `size_splits` and `num_split`")
    if shape is None or axis is None:
        return [None if shape is None else unknown(len(shape))] * count
    axis = axis_in(axis, len(shape))
    sizes = [divide(shape[axis], count)] * count if is_even else _split_sizes(operation.ints(1), shape[axis], count)
    return [replaced(shape, axis, size) for size in sizes]


def _split_sizes(sizes: list[int] | None, total: Dim, count: int) -> list[Dim]:
    if sizes is None:
        return [None] * count
    if len(sizes) != count or sizes.count(-1) > 1 or min(sizes) < -1:
        raise bad_argument(f"`size_splits` must be {count} sizes, of which one may be -1")
    given = sum(size for size in sizes if size != -1)
    if total is not None and (given > total if -1 in sizes else given != total):
        raise mismatch(f"cannot split a size of {total} into {sizes}")
    return [add(total, -given) if size == -1 else size for size in sizes]


@family("MirrorPad MirrorPadGrad Pad PadV2")
def pad(operation: Operation) -> list[Shape]:
    rank, pair = operation.ranked(1, 2)
    merge_dim(pair, 2, "the width of `paddings` and a pair's length")
    shape = operation.shape(0) if rank is None else operation.ranked(0, rank)
    if shape is None or (margins := operation.ints(1)) is None:
        return [None if shape is None else unknown(len(shape))]
    if min([0, *margins]) < 0:
        raise bad_argument(f"`paddings` holds {min(margins)}, which is negative")
    sign = -1 if operation.op == "MirrorPadGrad" else 1
    return [tuple([add(dim, sign * (a + b)) for dim, a, b in zip(shape, margins[::2], margins[1::2], strict=True)])]


@family("ConjugateTranspose Transpose")
def transpose(operation: Operation) -> list[Shape]:
    shape, order_shape, order = operation.shape(0), operation.shape(1), operation.ints(1)
    length = None if order_shape is None else multiply(*order_shape)
    if shape is None and length is None:
        return []
    if shape is None and (length or 0) < 2:
        return []
    shape = operation.ranked(0, length or 0) if shape is None or (not shape and order is None) else shape
    merge_dim(operation.ranked(1, 1)[0], len(shape), "the length of `perm` and the rank")
    return [unknown(len(shape)) if order is None else tuple([shape[axis_in(axis, len(shape))] for axis in order])]


@family("InvertPermutation")
def invert_permutation(operation: Operation) -> list[Tensor]:
    order = operation.ints(0)
    valid = order is not None and sorted(order) == list(range(len(order)))
    return [known(operation.ranked(0, 1), map(order.index, range(len(order))) if order and valid else None)]


@family("ReverseV2")
def reverse(operation: Operation) -> list[Shape]:
    shape = operation.shape(0)
    operation.ranked(1, 1)
    axes = [] if shape is None else [axis_in(axis, len(shape)) for axis in operation.ints(1) or ()]
    if len(set(axes)) < len(axes):
        raise bad_argument("an axis is given twice")
    return [shape]


@family("Where")
def where(operation: Operation) -> list[Shape]:
    shape = operation.shape(0)
    return [(None, None if shape is None else len(shape))]

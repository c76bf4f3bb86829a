"""Ops for XLA and TPUs."""

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.shapes.algebra import (
    SMALL,
    Operation,
    Undecidable,
    axis_in,
    bad_argument,
    divide,
    family,
    merge,
    merge_all,
    multiply,
    replaced,
    unknown,
)
from pbtxt.kinds.tensorflow.tensors import Shape


@family("XlaPad")
def xla_pad(operation: Operation) -> list[Shape]:
    if (shape := operation.shape(0)) is None:
        return []
    operation.ranked(1, 0)
    low, high, between = (operation.ints(index) for index in (2, 3, 4))
    if low is None or high is None or between is None:
        return [unknown(len(shape))]
    merge_all([(len(shape),), *[operation.ranked(index, 1) for index in (2, 3, 4)]])
    if min([0, *between]) < 0:
        raise bad_argument("`padding_interior` cannot be negative")
    axes = zip(shape, low, high, between, strict=True)
    return [tuple([None if size is None else size + a + b + gap * max(size - 1, 0) for size, a, b, gap in axes])]


@family("XlaDynamicSlice")
def xla_slice(operation: Operation) -> list[Shape]:
    sizes, shape = operation.as_shape(2), operation.shape(0)
    return [unknown(len(shape)) if sizes is None and shape is not None else sizes]


def _numbers(data: bytes) -> list[list[int]]:
    """The first four fields of a message of lists of axes. Any but the usual, packed spelling is undecidable."""
    fields: list[list[int]] = [[], [], [], []]
    if len(data) > SMALL or not data.isascii():
        raise Undecidable
    while data:
        if len(data) < 2 or data[0] not in b"\x0a\x12\x1a\x22" or len(data) < 2 + data[1]:
            raise Undecidable
        fields[data[0] // 8 - 1] += data[2 : 2 + data[1]]
        data = data[2 + data[1] :]
    return fields


@family("XlaDot XlaDotV2")
def xla_dot(operation: Operation) -> list[Shape]:
    """The batch axes, and then those of each side that are not summed over."""
    left, right = operation.shapes()
    if left is None or right is None:
        return []
    left_summed, right_summed, left_batch, right_batch = _numbers(operation.attr("dimension_numbers"))
    sides = [(left, left_summed + left_batch), (right, right_summed + right_batch)]
    merge(*[tuple([shape[axis_in(axis, len(shape))] for axis in axes]) for shape, axes in sides])
    rest = [size for shape, axes in sides for axis, size in enumerate(shape) if axis not in axes]
    return [(*[left[axis] for axis in left_batch], *rest)]


@family("""
    UnbatchGrad UniformQuantizedConvolution UniformQuantizedConvolutionHybrid XlaConv XlaConvV2 XlaReduceWindow
    XlaSelectAndScatter
""")
def same_rank(operation: Operation) -> list[Shape]:
    shape = operation.shape(2 if operation.op == "UnbatchGrad" else 0)
    return [None if shape is None else unknown(len(shape))]


@family("XlaReduce XlaVariadicReduce XlaVariadicReduceV2")
def xla_reduction(operation: Operation) -> list[Shape]:
    if operation.op == "XlaVariadicReduce" and len(set(operation.shapes(0, operation.output_count))) > 1:
        return []
    shape, axes = merge_all(operation.shapes(0, operation.output_count)), operation.attr("dimensions_to_reduce")
    if shape is None:
        return []
    if len(set(axes)) < len(axes) or not all(0 <= axis < len(shape) for axis in axes):
        raise bad_argument(f"`dimensions_to_reduce` must be different axes below {len(shape)}, but is {axes}")
    return [tuple([size for axis, size in enumerate(shape) if axis not in axes])] * operation.output_count


@family("""
    SymbolicGradient TPUAnnotateTensorsWithDynamicShape TPUCopyWithDynamicShape XlaOptimizationBarrier XlaVariadicSort
    NcclReduce
""")
def each_like_its_input(operation: Operation) -> list[Shape]:
    shapes = [operation.variable(index) for index in range(len(operation.inputs))]
    return (shapes if operation.op == "SymbolicGradient" else operation.shapes())[: operation.output_count]


@family("TPUPartitionedInput TPUPartitionedOutput")
def partitioned(operation: Operation) -> list[Shape]:
    if operation.inputs[0].dtype == dtypes.RESOURCE:
        return []
    shape, axis = merge_all(operation.shapes()), operation.attr("partition_dim")
    if shape is None or axis < 0:
        return [shape if axis == -1 else None] * operation.output_count
    size = multiply(shape[axis_in(axis, len(shape))], len(operation.inputs))
    return [replaced(shape, axis, divide(size, operation.output_count))] * operation.output_count


@family("TPUPartitionedInputV2 TPUPartitionedOutputV2")
def partitioned_on_each_axis(operation: Operation) -> list[Shape]:
    shape, parts = operation.shape(0), operation.attr("partition_dims")
    if shape is None or operation.inputs[0].dtype == dtypes.RESOURCE or len(parts) not in (0, len(shape)):
        return []
    scale = multiply if "Input" in operation.op else divide
    return [tuple(map(scale, shape, parts, strict=False)) if parts else shape] * operation.output_count


_TPU_OPTIMIZERS = """
    ADAM Adadelta Adagrad AdagradMomentum CenteredRMSProp FTRL FrequencyEstimator MDLAdagradLight Momentum
    ProximalAdagrad ProximalYogi RMSProp StochasticGradientDescent
"""


@family(
    " ".join(
        [f"{verb}TPUEmbedding{name}Parameters" for name in _TPU_OPTIMIZERS.split() for verb in ("Load", "Retrieve")]
    )
)
def embedding_parameters(operation: Operation) -> list[Shape]:
    if (operation.attr("table_id") >= 0) == bool(operation.attr("table_name")):
        raise bad_argument("the table must be given by one of `table_id` and `table_name`")
    return []


@family("AllToAll")
def all_to_all(operation: Operation) -> list[Shape]:
    if (shape := operation.shape(0)) is None:
        return []
    count = operation.attr("split_count")
    joined, split = (axis_in(operation.attr(name), len(shape)) for name in ("concat_dimension", "split_dimension"))
    # Old releases round an uneven split down.
    if joined == split or count < 1 or (shape[split] or 0) % count:
        return [shape if count == 1 else unknown(len(shape))]
    return [replaced(replaced(shape, joined, multiply(shape[joined], count)), split, divide(shape[split], count))]


@family("CollectiveGather")
def gather_from_group(operation: Operation) -> list[Shape]:
    shape = operation.shape(0)
    return [(multiply(shape[0], operation.attr("group_size")), *shape[1:]) if shape else None]


@family("XlaCallModule XlaCustomCallV2 InfeedDequeueTuple")
def declared_results(operation: Operation) -> list[Shape]:
    shapes = [each for name in ("Sout", "result_shapes", "shapes") for each in operation.all_declared(name)]
    return shapes if len(shapes) == operation.output_count else []


@family("XlaSparseActivationsUnstack")
def unstacked_activations(operation: Operation) -> list[Shape]:
    return list(zip(operation.attr("sample_counts"), operation.attr("features"), strict=False))


@family(
    "XlaSparseDenseMatmulCustomCombinerOnTcGradWithCsrInput "
    + " ".join(
        [
            f"XlaSparseDenseMatmulCustomCombinerOnTcGradWith{name}AndCsrInput"
            for name in ("Adagrad", "AdagradMomentum", "Adam", "Ftrl")
        ]
    )
)
def updated_tables(operation: Operation) -> list[Shape]:
    """The table and the optimizer's slots are alike."""
    first = operation.index("embedding_table") or operation.index("tables")
    table = None if first is None else operation.shape(first)
    return [*[table] * (operation.output_count - 1), (operation.attr("num_weights"),)]

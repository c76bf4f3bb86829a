"""Sparse and ragged tensors, sets and counts."""

from pbtxt.kinds.tensorflow.shapes.algebra import (
    Dim,
    Operation,
    add,
    bad_argument,
    family,
    merge,
    merge_all,
    merge_dim,
    multiply,
    unknown,
)
from pbtxt.kinds.tensorflow.tensors import Shape


def _length(shape: Shape) -> Dim:
    return None if shape is None else multiply(*shape)


def _sparse(rank: Dim, count: Dim = None) -> list[Shape]:
    """The indices, the values and the dense shape."""
    return [(count, rank), (count,), (rank,)]


@family("DenseToDenseSetOperation DenseToSparseSetOperation SparseToSparseSetOperation")
def set_operation(operation: Operation) -> list[Shape]:
    ranks: list[Dim] = []
    for side in ("set1", "set2"):
        if (index := operation.index(side)) is not None:
            ranks.append(None if (shape := operation.shape(index, least=2)) is None else len(shape))
        else:
            ranks.append(operation.ranked(operation.indexes(f"{side}_shape")[0], 1)[0])
    return _sparse(merge_dim(ranks[0], ranks[1], "the ranks of the sets"))


@family("SparseConcat")
def sparse_concatenate(operation: Operation) -> list[Shape]:
    parts = zip(operation.indexes("indices"), operation.indexes("values"), strict=True)
    count = add(
        *[
            merge_dim(operation.ranked(a, 2)[0], operation.ranked(b, 1)[0], "the numbers of indices and values")
            for a, b in parts
        ]
    )
    (rank,) = merge_all([operation.ranked(at, 2)[1:] for at in operation.indexes("indices")]) or (None,)
    return [(count, rank), (count,)]


@family("SparseSlice SparseSplit")
def sparse_parts(operation: Operation) -> list[Shape]:
    shape, count = operation.shape(operation.indexes("shape")[0]), operation.output_count // 3
    return [*[(None, _length(shape))] * count, *[(None,)] * count, *[shape] * count]


@family("SparseFillEmptyRows")
def fill_empty_rows(operation: Operation) -> list[Shape]:
    dense = operation.as_shape(2)
    return [None, None, dense[:1] if dense else None]


@family("SparseReduceMax SparseReduceSum")
def sparse_reduction(operation: Operation) -> list[Shape]:
    sizes, axes = operation.ints(2), operation.ints(3)
    if not sizes or axes is None:
        return []
    reduced, keep = {axis % len(sizes) for axis in axes}, operation.attr("keep_dims")
    return [tuple([1 if axis in reduced else size for axis, size in enumerate(sizes) if keep or axis not in reduced])]


@family("SparseTensorDenseMatMul")
def sparse_product(operation: Operation) -> list[Shape]:
    rows, inner = (merge(operation.as_shape(2), unknown(2)) or ())[:: -1 if operation.attr("adjoint_a") else 1]
    other, columns = operation.ranked(3, 2)[:: -1 if operation.attr("adjoint_b") else 1]
    merge_dim(inner, other, "the inner sizes of the product")
    return [(rows, columns)]


@family("EditDistance")
def edit_distance(operation: Operation) -> list[Shape]:
    first, second = operation.ints(2), operation.ints(5)
    if first is None or second is None:
        return []
    merge_dim(len(first), len(second), "the ranks of the hypothesis and the truth")
    return [tuple(map(max, first[:-1], second[:-1], strict=False))]


@family("DenseBincount")
def dense_counts(operation: Operation) -> list[Shape]:
    shape, size = operation.shape(0, most=2), operation.size(1)
    return [] if shape is None or (shape == () and size is None) else [(*shape[:-1], size)]


@family("DenseCountSparseOutput RaggedCountSparseOutput")
def sparse_counts(operation: Operation) -> list[Shape]:
    if operation.op == "DenseCountSparseOutput":
        return _sparse(None if (shape := operation.shape(0)) is None else len(shape))
    return _sparse(None if (shape := operation.shape(1)) is None else len(shape) + 1)


@family("RaggedRange")
def ragged_range(operation: Operation) -> list[Shape]:
    rows = merge_all([shape for shape in operation.shapes() if shape])
    return [(add(rows[0], 1),) if rows else (2,) if operation.shapes() == [()] * 3 else None]


@family("RaggedTensorToSparse")
def ragged_to_sparse(operation: Operation) -> list[Shape]:
    values = operation.shape(-1, least=1)
    return _sparse(None if values is None else len(values) + len(operation.inputs) - 1, _length(values))


@family("RaggedTensorToVariant")
def ragged_to_variant(operation: Operation) -> list[Shape]:
    if not operation.attr("batched_input"):
        return [()]
    return [(add(operation.ranked(0, 1)[0], -1) if len(operation.inputs) > 1 else None,)]


@family("RaggedTensorFromVariant")
def ragged_from_variant(operation: Operation) -> list[Shape]:
    if (inner := operation.attr("input_ragged_rank")) >= 0:
        operation.shape(0, *[operation.attr("output_ragged_rank") - inner] * 2)
    return []


@family("RaggedTensorToTensor")
def ragged_to_dense(operation: Operation) -> list[Shape]:
    target = operation.as_shape(0) if operation.shape(0, most=1) else None
    if not (partitions := operation.attr("row_partition_types")):
        raise bad_argument("`row_partition_types` is empty")
    if not (values := operation.shape(1)):
        return [target]
    ragged_rank = len(partitions) - (partitions[:1] == [b"FIRST_DIM_SIZE"])
    return [merge(target, (*unknown(ragged_rank + 1), *values[1:]))]


@family("RaggedTensorToVariantGradient")
def ragged_gradient(operation: Operation) -> list[Shape]:
    return [operation.as_shape(2) if operation.shape(2, most=1) else None]


@family("SparseBincount")
def counts_of_sparse(operation: Operation) -> list[Shape]:
    size, dense = operation.size(3), operation.ints(2)
    return [(*dense[:-1], size)] if size is not None and dense and len(dense) <= 2 else []

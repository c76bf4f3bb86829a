"""Matrix products and other linear algebra."""

import re

from pbtxt.kinds.tensorflow.shapes.algebra import (
    Dim,
    Operation,
    Undecidable,
    bad_argument,
    broadcast,
    family,
    join,
    merge,
    merge_dim,
)
from pbtxt.kinds.tensorflow.tensors import Shape


def batch_of_matrices(operation: Operation, index: int, transposed: bool = False) -> tuple[Shape, Dim, Dim]:
    """The batch shape, rows and columns."""
    shape = operation.shape(index, least=2)
    if shape is None:
        return None, None, None
    return (shape[:-2], shape[-1], shape[-2]) if transposed else (shape[:-2], shape[-2], shape[-1])


@family("MatMul SparseMatMul _FusedMatMul")
def matrix_product(operation: Operation) -> list[Shape]:
    rows, inner = operation.ranked(0, 2)[:: -1 if operation.attr("transpose_a") else 1]
    other, columns = operation.ranked(1, 2)[:: -1 if operation.attr("transpose_b") else 1]
    merge_dim(inner, other, "the inner sizes of the product")
    return [(rows, columns)]


@family("BatchMatMul BatchMatMulV2 BatchMatMulV3")
def batch_product(operation: Operation) -> list[Shape]:
    left, rows, inner = batch_of_matrices(operation, 0, operation.attr("adj_x"))
    right, other, columns = batch_of_matrices(operation, 1, operation.attr("adj_y"))
    merge_dim(inner, other, "the inner sizes of the product")
    return [
        join((merge if operation.op in ("BatchMatMul", "_MklBatchMatMul") else broadcast)(left, right), (rows, columns))
    ]


@family("MatrixTriangularSolve")
def solve(operation: Operation) -> list[Shape]:
    left, rows, columns = batch_of_matrices(operation, 0)
    right, other, count = batch_of_matrices(operation, 1)
    size = merge_dim(merge_dim(rows, columns, "the rows and columns"), other, "the rows of both sides")
    return [join(broadcast(left, right), (size, count))]


@family("Einsum")
def einsum(operation: Operation) -> list[Shape]:
    operands, arrow, result = operation.attr("equation").decode("latin-1").partition("->")
    terms = operands.split(",")
    well_formed = all(re.fullmatch(r"[A-Za-z]*(\.\.\.)?[A-Za-z]*", term) for term in (*terms, result))
    if not arrow:
        raise bad_argument("the equation needs a `->`")
    if not well_formed:
        raise Undecidable
    if len(terms) != len(operation.inputs) or len(terms) > 2:
        raise bad_argument(
            f"the equation has {len(terms)} operands for {len(operation.inputs)} inputs; at most 2 can be"
        )
    sizes: dict[str, Dim] = {}
    batch: Shape = ()
    for index, term in enumerate(terms):
        before, dots, after = term.partition("...")
        count = len(before + after)
        shape = operation.shape(index, least=count) if dots else operation.shape(index, count, count)
        if dots:
            batch = broadcast(batch, None if shape is None else shape[len(before) : len(shape) - len(after)])
        dims = [None] * count if shape is None else [*shape[: len(before)], *shape[len(shape) - len(after) :]]
        for label, dim in zip(before + after, dims, strict=True):
            sizes[label] = merge_dim(sizes.get(label), dim, f"the sizes for `{label}`")
    before, dots, after = result.partition("...")
    return [join(tuple(map(sizes.get, before)), batch if dots else (), tuple(map(sizes.get, after)))]

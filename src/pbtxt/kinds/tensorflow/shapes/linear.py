"""Matrix products and other linear algebra."""

from __future__ import annotations

import re

from pbtxt.kinds.tensorflow.shapes.site import (
    Dim,
    Site,
    Undecidable,
    bad_argument,
    broadcast,
    family,
    join,
    merge,
    merge_dim,
)
from pbtxt.kinds.tensorflow.tensors import Shape


def _matrices(site: Site, index: int, transposed: bool = False) -> tuple[Shape, Dim, Dim]:
    """The batch shape, rows and columns."""
    shape = site.shape(index, least=2)
    if shape is None:
        return None, None, None
    return (shape[:-2], shape[-1], shape[-2]) if transposed else (shape[:-2], shape[-2], shape[-1])


@family("MatMul SparseMatMul _FusedMatMul")
def matrix_product(site: Site) -> list[Shape]:
    rows, inner = site.ranked(0, 2)[:: -1 if site.attr("transpose_a") else 1]
    other, columns = site.ranked(1, 2)[:: -1 if site.attr("transpose_b") else 1]
    merge_dim(inner, other, "the inner sizes of the product")
    return [(rows, columns)]


@family("BatchMatMul BatchMatMulV2 BatchMatMulV3")
def batch_product(site: Site) -> list[Shape]:
    left, rows, inner = _matrices(site, 0, site.attr("adj_x"))
    right, other, columns = _matrices(site, 1, site.attr("adj_y"))
    merge_dim(inner, other, "the inner sizes of the product")
    return [join((merge if site.op == "BatchMatMul" else broadcast)(left, right), (rows, columns))]


@family("Cholesky MatrixInverse MatrixSquareRoot MatrixDeterminant")
def square_matrices(site: Site) -> list[Shape]:
    batch, rows, columns = _matrices(site, 0)
    size = merge_dim(rows, columns, "the rows and columns")
    return [batch if site.op == "MatrixDeterminant" else join(batch, (size, size))]


@family("MatrixSolve MatrixTriangularSolve")
def solve(site: Site) -> list[Shape]:
    left, rows, columns = _matrices(site, 0)
    right, other, count = _matrices(site, 1)
    size = merge_dim(merge_dim(rows, columns, "the rows and columns"), other, "the rows of both sides")
    return [join((merge if site.op == "MatrixSolve" else broadcast)(left, right), (size, count))]


@family("Einsum")
def einsum(site: Site) -> list[Shape]:
    operands, arrow, result = site.attr("equation").decode("latin-1").partition("->")
    terms = operands.split(",")
    well_formed = all(re.fullmatch(r"[A-Za-z]*(\.\.\.)?[A-Za-z]*", term) for term in (*terms, result))
    if not arrow or not well_formed:
        raise Undecidable
    if len(terms) != len(site.inputs) or len(terms) > 2:
        raise bad_argument(f"the equation has {len(terms)} operands for {len(site.inputs)} inputs; at most 2 can be")
    sizes: dict[str, Dim] = {}
    batch: Shape = ()
    for index, term in enumerate(terms):
        before, dots, after = term.partition("...")
        count = len(before + after)
        shape = site.shape(index, least=count) if dots else site.shape(index, count, count)
        if dots:
            batch = broadcast(batch, None if shape is None else shape[len(before) : len(shape) - len(after)])
        dims = [None] * count if shape is None else [*shape[: len(before)], *shape[len(shape) - len(after) :]]
        for label, dim in zip(before + after, dims, strict=True):
            sizes[label] = merge_dim(sizes.get(label), dim, f"the sizes for `{label}`")
    before, dots, after = result.partition("...")
    return [join(tuple(map(sizes.get, before)), batch if dots else (), tuple(map(sizes.get, after)))]

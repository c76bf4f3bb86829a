"""Diagonals, matrix decompositions and Fourier transforms."""

from pbtxt.kinds.tensorflow.shapes.algebra import (
    Dim,
    Operation,
    ShapeError,
    bad_argument,
    broadcast,
    family,
    join,
    merge,
    merge_dim,
    mismatch,
)
from pbtxt.kinds.tensorflow.shapes.linear import batch_of_matrices
from pbtxt.kinds.tensorflow.tensors import Shape


def _smaller(first: Dim, second: Dim) -> Dim:
    return 0 if 0 in (first, second) else None if first is None or second is None else min(first, second)


@family("Diag")
def diagonal_tensor(operation: Operation) -> list[Shape]:
    return [join(operation.shape(0), operation.shape(0))]


@family("DiagPart")
def tensor_diagonal(operation: Operation) -> list[Shape]:
    if (shape := operation.shape(0, least=2)) is None:
        return []
    if len(shape) % 2:
        raise ShapeError("shape-rank", f"`input` must have an even rank, but has rank {len(shape)}")
    return [merge(shape[: len(shape) // 2], shape[len(shape) // 2 :])]


def _band(operation: Operation) -> tuple[int, int] | None:
    """The lowest and the highest diagonal that `k` selects."""
    if (index := operation.index("k")) is None:
        return 0, 0
    operation.shape(index, most=1)
    if (band := operation.ints(index)) is None:
        return None
    if len(band) not in (1, 2) or band[0] > band[-1]:
        raise bad_argument(f"`k` must be one diagonal, or a lower and a higher one, but is {band}")
    return band[0], band[-1]


@family("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3")
def matrix_diagonals(operation: Operation) -> list[Shape]:
    batch, rows, columns = batch_of_matrices(operation, 0)
    if batch is None or (band := _band(operation)) is None:
        return []
    low, high = band
    length = _smaller(rows, columns) if operation.op == "MatrixDiagPart" else None
    if rows is not None and columns is not None:
        if any(each and not -rows < each < columns for each in band):
            raise bad_argument(f"a matrix of {rows} by {columns} lacks some of the diagonals {low} to {high}")
        length = min(rows + min(high, 0), columns - max(low, 0))
    return [(*batch, length) if low == high else (*batch, high - low + 1, length)]


@family("MatrixDiagV2 MatrixDiagV3")
def matrix_from_diagonals(operation: Operation) -> list[Shape]:
    shape = operation.shape(0, least=1)
    if shape is None or (band := _band(operation)) is None or len(shape) < 1 + (band[0] < band[1]):
        return []
    low, high = band
    if low < high and shape[-2] not in (None, high - low + 1):
        raise mismatch(f"`k` selects {high - low + 1} diagonals, but `diagonal` has {shape[-2]}")
    batch, rows, columns = shape[: -1 - (low < high)], operation.scalar(2), operation.scalar(3)
    if shape[-1] is None or rows is None or columns is None:
        return [(*batch, *[None if size == -1 else size for size in (rows, columns)])]
    fewest = shape[-1] - min(high, 0), shape[-1] + max(low, 0)
    if rows == columns == -1:
        return [(*batch, max(fewest), max(fewest))]
    sizes = [least if size == -1 else size for size, least in zip((rows, columns), fewest, strict=True)]
    if min(sizes[0] - fewest[0], sizes[1] - fewest[1]) != 0:
        raise mismatch(f"diagonals of length {shape[-1]} do not fit a matrix of {sizes[0]} by {sizes[1]}")
    return [(*batch, *sizes)]


@family("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3")
def set_diagonals(operation: Operation) -> list[Shape]:
    shape, band = operation.shape(0, least=2), _band(operation)
    if band is None:
        return [shape]
    own = 1 + (band[0] < band[1])
    diagonals = operation.shape(1) if shape is None else operation.ranked(1, len(shape) - 2 + own)
    if shape and diagonals and operation.op == "MatrixSetDiag":
        merge_dim(_smaller(shape[-2], shape[-1]), diagonals[-1], "the lengths of the matrix's and the new diagonal")
    elif shape:
        matrix_diagonals(operation)
    if shape and None not in shape:
        return [shape]
    return [merge(shape, None if diagonals is None else (*diagonals[:-own], None, None))]


@family("Qr")
def qr(operation: Operation) -> list[Shape]:
    batch, rows, columns = batch_of_matrices(operation, 0)
    inner = rows if operation.attr("full_matrices") else _smaller(rows, columns)
    return [join(batch, (rows, inner)), join(batch, (inner, columns))]


@family("Svd")
def svd(operation: Operation) -> list[Shape]:
    batch, rows, columns = batch_of_matrices(operation, 0)
    rank, is_full = _smaller(rows, columns), operation.attr("full_matrices")
    vectors = [join(batch, (size, size if is_full else rank)) for size in (rows, columns)]
    return [join(batch, (rank,)), *(vectors if operation.attr("compute_uv") else [(0,), (0,)])]


@family("Eig SelfAdjointEigV2")
def eigenvalues(operation: Operation) -> list[Shape]:
    batch, rows, columns = batch_of_matrices(operation, 0)
    size = merge_dim(rows, columns, "the rows and columns")
    return [join(batch, (size,)), join(batch, (size, size)) if operation.attr("compute_v") else (0,)]


@family("BandedTriangularSolve")
def banded_solve(operation: Operation) -> list[Shape]:
    (left, _, size), (right, rows, count) = batch_of_matrices(operation, 0), batch_of_matrices(operation, 1)
    return [join(broadcast(left, right), (merge_dim(size, rows, "the rows of both sides"), count))]


@family("IRFFT IRFFT2D IRFFT3D RFFT RFFT2D RFFT3D")
def real_fourier(operation: Operation) -> list[Shape]:
    """A real signal's spectrum is symmetric, so the last axis keeps only half of it."""
    shape, lengths = operation.shape(0), operation.ints(1)
    if shape is None or not lengths or min(lengths) < 0:
        return []
    if operation.op.startswith("R") and lengths[-1]:
        lengths[-1] = lengths[-1] // 2 + 1
    return [(*shape[: -len(lengths)], *lengths)]

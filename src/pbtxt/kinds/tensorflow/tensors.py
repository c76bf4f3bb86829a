"""The shapes and values inside TensorShapeProto and TensorProto."""

import struct
from math import prod
from typing import Any

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.protos import TensorProto, TensorShapeProto
from pbtxt.message.scalars import float_literals
from pbtxt.syntax.literals import quote_bytes

# None stands for an unknown size, or in place of the tuple for an unknown rank.
Dims = tuple[int | None, ...]
Shape = Dims | None

# For each dtype: the `struct` code of an element in `tensor_content`, and the field that otherwise holds it.
_STORAGE = {
    dtypes.NUMBERS[name]: (code, field)
    for names, code, field in [
        ("float", "f", "float_val"),
        ("double", "d", "double_val"),
        ("int32 qint32", "i", "int_val"),
        ("int16 qint16", "h", "int_val"),
        ("uint16 quint16", "H", "int_val"),
        ("int8 qint8", "b", "int_val"),
        ("uint8 quint8", "B", "int_val"),
        ("int64", "q", "int64_val"),
        ("uint32", "I", "uint32_val"),
        ("uint64", "Q", "uint64_val"),
        ("bool", "?", "bool_val"),
        ("half", "e", "half_val"),
        ("bfloat16", "H", "half_val"),
        ("complex64", "ff", "scomplex_val"),
        ("complex128", "dd", "dcomplex_val"),
        ("string", "", "string_val"),
    ]
    for name in names.split()
}
_MAX_RANK = 254
_BYTES_SHOWN = 40


def _sizes(proto: TensorShapeProto) -> list[int]:
    # A slice is far quicker to go through than the container.
    return [dim.size for dim in proto.dim[:]]


def _dims(sizes: list[int]) -> Dims:
    return tuple([None if size < 0 else size for size in sizes])


def shape_of(proto: TensorShapeProto) -> Shape:
    return None if proto.unknown_rank else _dims(_sizes(proto))


def shape_of_tensor(tensor: TensorProto) -> Dims:
    """In a tensor's own shape, TensorFlow takes no notice of `unknown_rank`."""
    return _dims(_sizes(tensor.tensor_shape))


def shape_problem(proto: TensorShapeProto, *, partial: bool) -> str | None:
    return _problem(_sizes(proto), proto.unknown_rank, partial)


def checked_shape(proto: TensorShapeProto) -> tuple[Shape, str | None]:
    """A shape that may be partial, and what is wrong with it."""
    sizes, unknown_rank = _sizes(proto), proto.unknown_rank
    return None if unknown_rank else _dims(sizes), _problem(sizes, unknown_rank, partial=True)


def _problem(sizes: list[int], unknown_rank: bool, partial: bool) -> str | None:
    if unknown_rank and sizes and partial:
        return "has sizes beside `unknown_rank`"
    if len(sizes) > _MAX_RANK:
        return f"has more than {_MAX_RANK} dimensions"
    if sizes and min(sizes) < (-1 if partial else 0):
        return f"has a size of {min(sizes)}"
    if -1 not in sizes and prod(sizes) >= 2**63:
        return "has 2^63 elements or more"
    return None


def show_shape(shape: Shape) -> str:
    return "" if shape is None else "[" + ",".join(["?" if size is None else str(size) for size in shape]) + "]"


def element_count(tensor: TensorProto) -> int:
    return int(prod([max(dim.size, 0) for dim in tensor.tensor_shape.dim[:_MAX_RANK]]))


def element_width(dtype: int) -> int | None:
    """Bytes per element in `tensor_content`, for the dtypes where that is fixed."""
    return struct.calcsize("<" + _STORAGE[dtype][0]) or None if dtype in _STORAGE else None


def value_field(dtype: int) -> str | None:
    """Where the values are if they are not in `tensor_content`."""
    return _STORAGE[dtype][1] if dtype in _STORAGE else None


def stored_values(tensor: TensorProto, limit: int) -> list[Any] | None:
    """At most `limit` of the values that are spelled out, which may be fewer than the elements. None if unreadable."""
    if tensor.dtype not in _STORAGE:
        return None
    code, field = _STORAGE[tensor.dtype]
    parts, content = len(code) or 1, tensor.tensor_content
    if content and not code:
        return None
    if content:
        count = min(limit, len(content) // struct.calcsize("<" + code))
        values = list(struct.unpack_from(f"<{count * parts}{code[0]}", content))
    else:
        values = list(getattr(tensor, field)[: limit * parts])
        if code == "e":
            values = [struct.unpack("<e", struct.pack("<H", bits & 0xFFFF))[0] for bits in values]
    if tensor.dtype == dtypes.NUMBERS["bfloat16"]:
        return [struct.unpack("<f", struct.pack("<I", (bits & 0xFFFF) << 16))[0] for bits in values]
    return [complex(*pair) for pair in zip(values[::2], values[1::2], strict=False)] if parts == 2 else values


def values(tensor: TensorProto, limit: int) -> list[Any] | None:
    """The first `limit` elements as TensorFlow reads them: the last value repeats, and none means zeros."""
    count = min(limit, element_count(tensor))
    found = stored_values(tensor, count)
    if found is None or tensor.tensor_content:
        return found
    zero = b"" if not _STORAGE[tensor.dtype][0] else 0
    return found + (found[-1:] or [zero]) * (count - len(found))


def comparable_values(first: TensorProto, second: TensorProto) -> tuple[list[Any], list[Any], int] | None:
    """Two tensors of one dtype and shape as lists of one length, and how many more times the last pair repeats."""
    count = element_count(first)
    stored = [stored_values(tensor, count) for tensor in (first, second)]
    if stored[0] is None or stored[1] is None:
        return None
    length = min(count, max(len(stored[0]), len(stored[1]), 1))
    left, right = values(first, length), values(second, length)
    return (left, right, count - length) if left is not None and right is not None and len(left) == len(right) else None


def same_tensor(first: TensorProto, second: TensorProto) -> bool:
    if first.dtype != second.dtype or shape_of(first.tensor_shape) != shape_of(second.tensor_shape):
        return False
    if first.SerializeToString(deterministic=True) == second.SerializeToString(deterministic=True):
        return True
    pair = comparable_values(first, second)
    return pair is not None and not any(map(differ, pair[0], pair[1], strict=False))


def differ(left: Any, right: Any) -> bool:
    """Unlike `!=`, it takes NaN for equal to NaN, and tells 0.0 from -0.0."""
    if left != right:
        return bool(left == left or right == right)
    return left == 0 and str(left).startswith("-") != str(right).startswith("-")


def describe(tensor: TensorProto, limit: int = 8) -> str:
    """For example `float[2,3] {1.0, 2.5, ...}`."""
    head = dtypes.name(tensor.dtype) + show_shape(shape_of_tensor(tensor))
    found = values(tensor, limit)
    if found is None:
        return head
    shown = [_show_value(value, tensor.dtype) for value in found]
    return f"{head} {{{', '.join([*shown, '...'] if element_count(tensor) > limit else shown)}}}"


def _show_value(value: Any, dtype: int) -> str:
    if isinstance(value, bytes):
        return quote_bytes(value[:_BYTES_SHOWN]) + ("..." if len(value) > _BYTES_SHOWN else "")
    if isinstance(value, float) and dtype != dtypes.NUMBERS["double"]:
        return repr(float(float_literals([value], single=True)[0]))
    return str(value).lower()

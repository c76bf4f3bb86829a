"""Protobuf's binary encoding, one level at a time and without a schema."""

from collections.abc import Iterator
from typing import Final

VARINT: Final = 0
FIXED64: Final = 1
LENGTH: Final = 2
START_GROUP: Final = 3
END_GROUP: Final = 4
FIXED32: Final = 5
_MAX_GROUP_DEPTH: Final = 100
# Each byte of a varint holds seven bits, and its top bit says that more follow.
_BITS: Final = 7
_LOW_BITS: Final = 0x7F
_MORE: Final = 0x80
_LONGEST_VARINT: Final = 10
# A key is the field's number, and below it the wire type.
TYPE_BITS: Final = 3
TYPE_MASK: Final = 0b111


class Malformed(Exception):
    def __init__(self, offset: int) -> None:
        super().__init__(f"the field at byte {offset} is cut off or is not protobuf")


def _varint(number: int) -> bytes:
    out: list[int] = []
    rest = number & 2**64 - 1 if number < 0 else number
    while rest > _LOW_BITS:
        out.append(rest & _LOW_BITS | _MORE)
        rest >>= _BITS
    out.append(rest)
    return bytes(out)


_small_varints: Final[dict[int, bytes]] = {}


def varint(number: int) -> bytes:
    """Most are lengths and tags, which are small and come again."""
    if 0 <= number < 2**14:
        return _small_varints.get(number) or _small_varints.setdefault(number, _varint(number))
    return _varint(number)


def tag(number: int, wire_type: int) -> bytes:
    return varint(number << TYPE_BITS | wire_type)


def delimited(prefix: bytes, body: bytes) -> bytes:
    return b"".join((prefix, varint(len(body)), body))


def read_varint(data: bytes, offset: int) -> tuple[int, int]:
    """The number and where it ends. Raises IndexError if it does not."""
    number = 0
    for shift in range(0, _LONGEST_VARINT * _BITS, _BITS):
        byte = data[offset]
        offset += 1
        number |= (byte & _LOW_BITS) << shift
        if byte < _MORE:
            return number, offset
    raise IndexError


def records(data: bytes, offset: int = 0, end: int | None = None, depth: int = 0) -> Iterator[tuple[int, int, int]]:
    """Each field's key (number << 3 | wire type), and where its value starts and ends."""
    end = len(data) if end is None else end
    while offset < end:
        first = offset
        try:
            key = data[offset]
            offset += 1
            if key > _LOW_BITS:
                key, offset = read_varint(data, first)
            wire_type = key & TYPE_MASK
            if wire_type == LENGTH:
                size = data[offset]
                start = offset + 1
                if size > _LOW_BITS:
                    size, start = read_varint(data, offset)
                offset = stop = start + size
            elif wire_type == START_GROUP and depth < _MAX_GROUP_DEPTH:
                inner = records(data, offset, end, depth + 1)
                start, (stop, offset) = offset, next((a, b) for each, a, b in inner if each == key + 1)
            elif wire_type == END_GROUP and depth:
                start, stop = first, offset
            else:
                start = offset
                offset = stop = offset + _FIXED[wire_type] if wire_type else read_varint(data, offset)[1]
        except IndexError, KeyError, StopIteration:
            raise Malformed(first) from None
        if offset > end or key <= TYPE_MASK:
            raise Malformed(first)
        yield key, start, stop


_FIXED: Final = {FIXED64: 8, FIXED32: 4}


def values(data: bytes, number: int) -> list[bytes]:
    """The contents of a string or message field, for each time that it occurs."""
    wanted = number << TYPE_BITS | LENGTH
    return [data[start:end] for key, start, end in records(data) if key == wanted]

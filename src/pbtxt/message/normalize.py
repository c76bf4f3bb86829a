"""The bytes that protobuf would write for a message, a slice at a time, since a whole one takes far more room."""

from __future__ import annotations

from typing import Final

from pbtxt import wire
from pbtxt.message.fields import ENUM, GROUP, FieldInfo, MessageInfo
from pbtxt.schema.pool import class_of

_SLICE: Final = 2**16
# Large messages further in than this are rewritten whole.
_DEEPEST: Final = 4
# Where some records begin, where the value of the first of them does, and where they end.
_Stretch = tuple[int, int, int]


def normalized(data: bytes, info: MessageInfo, slice_size: int = _SLICE) -> list[bytes]:
    """Raises Malformed or one of DECODE_ERRORS if protobuf cannot read them."""
    return _message(data, 0, len(data), info, slice_size, _DEEPEST)


def _message(data: bytes, begin: int, end: int, info: MessageInfo, size: int, room: int) -> list[bytes]:
    stretches = _stretches(data, begin, end, info, size) if end - begin > size and room else None
    if stretches is None:
        return [_rewritten(data[begin:end], info)]
    parts: list[bytes] = []
    for field in sorted(stretches, key=lambda each: each.number):
        # Numbers are packed together, and the entries of a map are sorted.
        if not field.is_message or field.is_map:
            parts.append(_rewritten(b"".join([data[first:last] for first, _, last in stretches[field]]), info))
            continue
        for first, start, last in stretches[field]:
            if last - first <= size:
                parts.append(_rewritten(data[first:last], info))
            else:
                # A stretch this long is one message.
                inner = _message(data, start, last, field.message, size, room - 1)
                parts += [field.tag + wire.varint(sum(map(len, inner))), *inner]
    return parts


def _stretches(
    data: bytes, begin: int, end: int, info: MessageInfo, size: int
) -> dict[FieldInfo, list[_Stretch]] | None:
    """Each field's records. None unless the fields can be written apart: all are plain, and none displaces another."""
    found: dict[FieldInfo, list[_Stretch]] = {}
    slots: set[str] = set()
    for key, start, stop in wire.records(data, begin, end):
        if not _is_plain(info, key) or (field := info.by_number[key >> wire.TYPE_BITS]).slot in slots:
            return None
        if field.is_map and not all(_is_plain(field.message, each) for each, _, _ in wire.records(data, start, stop)):
            return None
        if field.slot:
            slots.add(field.slot)
        own = found.get(field) or found.setdefault(field, [])
        if own and own[-1][2] == begin and stop - own[-1][0] <= size:
            own[-1] = (own[-1][0], own[-1][1], stop)
        else:
            own.append((begin, start, stop))
        begin = stop
    return found


def _is_plain(info: MessageInfo, key: int) -> bool:
    """Protobuf writes extensions last, and so too what it cannot take for the field, such as a strange enum value."""
    field, wire_type = info.by_number.get(key >> wire.TYPE_BITS), key & wire.TYPE_MASK
    if field is None or field.is_extension or field.type in (GROUP, ENUM):
        return False
    return wire_type == field.wire_type or (field.repeated and wire_type == wire.LENGTH)


def _rewritten(data: bytes, info: MessageInfo) -> bytes:
    written: bytes = class_of(info.descriptor).FromString(data).SerializePartialToString(deterministic=True)
    return written

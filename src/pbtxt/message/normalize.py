"""The bytes that protobuf would write for a message, a slice at a time, since a whole one takes far more room."""

from __future__ import annotations

from collections import defaultdict
from typing import Final

from pbtxt import wire
from pbtxt.message.fields import GROUP, MESSAGE, FieldInfo, MessageInfo
from pbtxt.schema.pool import class_of

_SLICE: Final = 2**16
# Where some records begin, where the value of the first of them does, and where they end.
_Stretch = tuple[int, int, int]


def normalized(data: bytes, info: MessageInfo, slice_size: int = _SLICE) -> list[bytes]:
    """`data` is what the binder made of a text without errors. So no field is unknown, and none displaces another."""
    return _message(data, 0, len(data), info, slice_size)


def _message(data: bytes, begin: int, end: int, info: MessageInfo, size: int) -> list[bytes]:
    if end - begin <= size or info.descriptor.is_extendable or any(field.type == GROUP for field in info.declared):
        return [_rewritten(data[begin:end], info)]
    stretches: defaultdict[int, list[_Stretch]] = defaultdict(list)
    for key, start, stop in wire.records(data, begin, end):
        own = stretches[key >> wire.TYPE_BITS]
        if own and own[-1][2] == begin and stop - own[-1][0] <= size:
            own[-1] = (own[-1][0], own[-1][1], stop)
        else:
            own.append((begin, start, stop))
        begin = stop
    return [part for number in sorted(stretches) for part in _field(data, stretches[number], info, number, size)]


def _field(data: bytes, stretches: list[_Stretch], owner: MessageInfo, number: int, size: int) -> list[bytes]:
    field: FieldInfo = owner.by_number[number]
    # Numbers are packed together, and the entries of a map are sorted.
    if field.type != MESSAGE or field.is_map:
        return [_rewritten(b"".join([data[begin:end] for begin, _, end in stretches]), owner)]
    parts: list[bytes] = []
    for begin, start, end in stretches:
        if end - begin <= size:
            parts.append(_rewritten(data[begin:end], owner))
        else:
            # A stretch this long is one message.
            inner = _message(data, start, end, field.message, size)
            parts += [field.tag + wire.varint(sum(map(len, inner))), *inner]
    return parts


def _rewritten(data: bytes, info: MessageInfo) -> bytes:
    written: bytes = class_of(info.descriptor).FromString(data).SerializePartialToString(deterministic=True)
    return written

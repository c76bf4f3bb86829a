"""The bytes that protobuf would write for a message, a slice at a time, since a whole one takes far more room."""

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
    return _Normalizer(data, info, slice_size).message(0, len(data), [])


class _Normalizer:
    """A `path` has the fields that lead from the root to a message."""

    def __init__(self, data: bytes, root: MessageInfo, size: int) -> None:
        self._data, self._root, self._size = data, root, size

    def message(self, begin: int, end: int, path: list[FieldInfo]) -> list[bytes]:
        data, info = self._data, path[-1].message if path else self._root
        is_divided = end - begin > self._size and len(path) < _DEEPEST
        if (stretches := _stretches(data, begin, end, info, self._size) if is_divided else None) is None:
            return [self._rewritten(data[begin:end], path)]
        parts: list[bytes] = []
        for field in sorted(stretches, key=lambda each: each.number):
            # Numbers are packed together, and the entries of a map are sorted.
            if not field.is_message or field.is_map:
                parts.append(self._rewritten(b"".join([data[first:last] for first, _, last in stretches[field]]), path))
                continue
            for first, start, last in stretches[field]:
                if last - first <= self._size:
                    parts.append(self._rewritten(data[first:last], path))
                else:
                    # A stretch this long is one message.
                    inner = self.message(start, last, [*path, field])
                    parts += [field.tag + wire.varint(sum(map(len, inner))), *inner]
        return parts

    def _rewritten(self, data: bytes, path: list[FieldInfo]) -> bytes:
        """Protobuf reads it in its place below the root, so that its limit on nesting holds."""
        for field in reversed(path):
            data = wire.delimited(field.tag, data)
        data = class_of(self._root.descriptor).FromString(data).SerializePartialToString(deterministic=True)
        for field in path:
            data = wire.values(data, field.number)[0]
        return data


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

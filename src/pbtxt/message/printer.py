"""A message as its one canonical text: what `protoc --decode` prints, with UTF-8 and Any left readable."""

from itertools import takewhile
from operator import itemgetter
from typing import Final

from google.protobuf.message import Message

from pbtxt import wire
from pbtxt.collector import collector_paused
from pbtxt.diagnostics import Error
from pbtxt.memo import keep
from pbtxt.message import anys
from pbtxt.message.fields import FieldInfo, MessageInfo, message_info
from pbtxt.message.scalars import Unprintable, number_literals, numbers, string_literal
from pbtxt.syntax.literals import quote_bytes
from pbtxt.syntax.tree import MAX_DEPTH

# Longer values are not worth hashing.
REMEMBERED: Final = 2048
_UNKNOWN_LAST: Final = 2**32
# How deep protoc looks for messages inside a field that the schema lacks.
_UNKNOWN_DEPTH: Final = 10


def print_chunks(message: Message, *, unknown_fields: bool) -> list[str]:
    """The text in pieces. Fields that the schema lacks are printed by number if `unknown_fields`, or else refused."""
    return print_binary(message.SerializePartialToString(), message_info(message.DESCRIPTOR), unknown_fields)


def print_binary(data: bytes, info: MessageInfo, unknown_fields: bool = False) -> list[str]:
    """The same for the bytes that protobuf writes for a message."""
    out: list[str] = []
    with collector_paused():
        printer = _Printer(data, unknown_fields)
        try:
            printer.fields(0, len(data), printer.level(info, ""), out)
        except Unprintable as error:
            what, *path = error.args
            place = ".".join(reversed(path)) or "the top level"
            raise Error(f"{place} holds {what}, which only the binary form can carry") from None
    return out


def print_line(message: Message) -> str:
    """The fields on one line."""
    lines = "".join(print_chunks(message, unknown_fields=False)).split("\n")
    return " ".join([line.lstrip(" ") for line in lines[:-1]])


class _Level:
    """A message type at one indentation, and the text of bytes that were met there."""

    def __init__(self, info: MessageInfo, indent: str) -> None:
        self.info = info
        self.indent = indent
        self.known: dict[bytes, str] = {}
        # By a field's key on the wire: what goes before a string's value, and what opens a message, with its level.
        self.strings: dict[int, tuple[str, FieldInfo]] = {}
        self.messages: dict[int, tuple[str, str, _Level, FieldInfo]] = {}
        self.is_any = info.name == anys.ANY
        # Protobuf writes fields in order, but for extensions and the entries of maps.
        self.is_ordered = not info.descriptor.is_extendable
        self.first_map = min([field.number << 3 for field in info.declared if field.is_map], default=_UNKNOWN_LAST << 3)


class _Printer:
    def __init__(self, data: bytes, unknown_fields: bool) -> None:
        self._data = data
        self._unknown_fields = unknown_fields
        self._levels: dict[tuple[MessageInfo, str], _Level] = {}

    def level(self, info: MessageInfo, indent: str) -> _Level:
        if len(indent) > 2 * MAX_DEPTH:
            raise Error(f"the message nests more than {MAX_DEPTH} deep")
        return self._levels.get((info, indent)) or self._levels.setdefault((info, indent), _Level(info, indent))

    def fields(self, offset: int, end: int, level: _Level, out: list[str]) -> None:
        if level.is_any and self._spell_out(offset, end, level, out):
            return
        data, known, strings = self._data, level.known, level.strings
        first, unordered_from = offset, level.first_map if level.is_ordered else 0
        for key, start, stop in wire.records(data, offset, end):
            if key >= unordered_from:
                # What is left, such as a node's attrs, is often the same as in another message.
                if (text := known.get(data[offset:end]) if end - offset < REMEMBERED else None) is None:
                    self._sorted(offset, end, level, out)
                else:
                    out.append(text)
                return
            if key in strings:
                head, field = strings[key]
                out.append(f"{head}{string_literal(field, data[start:stop])}\n")
            else:
                self._field(key, start, stop, level, out, first)
            offset = stop + (len(wire.varint(key)) if key & wire.TYPE_MASK == wire.START_GROUP else 0)

    def _spell_out(self, offset: int, end: int, level: _Level, out: list[str]) -> bool:
        """Print an Any as the message that it holds, unless that would not read back as the same bytes."""
        parts = {key: (start, stop) for key, start, stop in wire.records(self._data, offset, end)}
        url_span, value_span = (parts.pop(number << 3 | wire.LENGTH, (0, 0)) for number in (1, 2))
        url = self._data[slice(*url_span)].decode(errors="replace")
        payload = None if parts else anys.payload_type(level.info, url)
        if not payload or not anys.is_type_url(url) or anys.unpacked(payload, self._data[slice(*value_span)]) is None:
            return False
        inside: list[str] = []
        try:
            self.fields(*value_span, self.level(payload, level.indent + "  "), inside)
        except Unprintable, Error:
            return False
        out += [f"{level.indent}[{url}] {{\n", *inside, level.indent + "}\n"]
        return True

    def _sorted(self, offset: int, end: int, level: _Level, out: list[str]) -> None:
        rows: list[tuple[int, bytes | float, int, int, int]] = []
        first, size = offset, end - offset
        for key, start, stop in wire.records(self._data, offset, end):
            field = level.info.numbered(key >> wire.TYPE_BITS)
            if field is None and key == 1 << 3 | wire.START_GROUP and level.info.descriptor.is_extendable:
                key, start, stop, field = self._message_set_item(key, start, stop, level.info)
            if field is None or not _is_readable(field, key, self._data, start, stop):
                rows.append((_UNKNOWN_LAST, 0, key, start, stop))
            else:
                rows.append((field.number, self._map_key(field, start, stop) if field.is_map else 0, key, start, stop))
        rows.sort(key=itemgetter(0, 1))
        mark = len(out)
        for _, _, key, start, stop in rows:
            self._field(key, start, stop, level, out, first)
        if size < REMEMBERED:
            out[mark:] = [keep(level.known, self._data[first:end], "".join(out[mark:]))]

    def _field(self, key: int, start: int, end: int, level: _Level, out: list[str], first: int) -> None:
        """`first` is where the fields around this one start."""
        if key not in level.messages:
            field = level.info.numbered(key >> wire.TYPE_BITS)
            if field is None or not field.is_message or key & wire.TYPE_MASK != field.wire_type:
                self._scalar(field, key, start, end, level, out)
                return
            inner = self.level(field.message, level.indent + "  ")
            level.messages[key] = (f"{level.indent}{field.name} {{\n", level.indent + "}\n", inner, field)
        head, foot, inner, field = level.messages[key]
        # At the top, messages are seldom alike.
        body = self._data[start:end] if level.indent and end - start < REMEMBERED else None
        if body is not None and (text := inner.known.get(body)) is not None:
            out.append(head + text + foot)
            return
        mark = len(out)
        out.append(head)
        try:
            self.fields(start, end, inner, out)
        except Unprintable as error:
            raise Unprintable(*error.args, self._label(field, start, end, first)) from None
        if body is not None:
            keep(inner.known, body, "".join(out[mark + 1 :]))
        out.append(foot)
        if end - start < REMEMBERED:
            out[mark:] = ["".join(out[mark:])]

    def _scalar(self, field: FieldInfo | None, key: int, start: int, end: int, level: _Level, out: list[str]) -> None:
        if field is None or not _is_readable(field, key, self._data, start, end):
            if not self._unknown_fields:
                raise Unprintable(f"field number {key >> wire.TYPE_BITS}, unknown to {level.info.name}")
            self._unknown(key, start, end, level.indent, out, _UNKNOWN_DEPTH)
            return
        head, value = f"{level.indent}{field.name}: ", self._data[start:end]
        if field.wire_type == wire.LENGTH:
            level.strings[key] = (head, field)
            out += (head, string_literal(field, value), "\n")
            return
        try:
            literals = number_literals(field, value)
        except Unprintable as error:
            raise Unprintable(*error.args, field.name) from None
        out += (head, f"\n{head}".join(literals), "\n") if literals else ()

    def _label(self, field: FieldInfo, start: int, end: int, first: int) -> str:
        if field.is_map:
            key = self._map_key(field, start, end)
            return f"{field.name}[{key.decode(errors='replace') if isinstance(key, bytes) else key}]"
        before = takewhile(lambda record: record[1] < start, wire.records(self._data, first))
        return (
            f"{field.name}[{sum(key >> wire.TYPE_BITS == field.number for key, _, _ in before)}]"
            if field.repeated
            else field.name
        )

    def _map_key(self, field: FieldInfo, offset: int, end: int) -> bytes | float:
        key_field = field.message.by_number[1]
        records = wire.records(self._data, offset, end)
        key = next((self._data[start:stop] for tag, start, stop in records if tag == key_field.tag[0]), b"")
        return key if key_field.wire_type == wire.LENGTH else numbers(key_field, key)[0] if key else 0

    def _message_set_item(
        self, key: int, offset: int, end: int, info: MessageInfo
    ) -> tuple[int, int, int, FieldInfo | None]:
        parts = {part >> 3: (start, stop) for part, start, stop in wire.records(self._data, offset, end)}
        field = info.numbered(wire.read_varint(self._data, parts[2][0])[0]) if {2, 3} <= parts.keys() else None
        if field and field.in_message_set:
            return field.number << 3 | wire.LENGTH, *parts[3], field
        return key, offset, end, None

    def _unknown(self, key: int, start: int, end: int, indent: str, out: list[str], room: int) -> None:
        data, head = self._data, f"{indent}{key >> wire.TYPE_BITS}"
        if key & wire.TYPE_MASK == wire.VARINT:
            out.append(f"{head}: {wire.read_varint(data, start)[0]}\n")
        elif key & wire.TYPE_MASK in (wire.FIXED32, wire.FIXED64):
            out.append(f"{head}: 0x{data[start:end][::-1].hex()}\n")
        else:
            try:
                inner = (
                    list(wire.records(data, start, end)) if room > 0 or key & wire.TYPE_MASK == wire.START_GROUP else []
                )
            except wire.Malformed:
                inner = []
            if inner or key & wire.TYPE_MASK == wire.START_GROUP:
                out.append(f"{head} {{\n")
                for record in inner:
                    self._unknown(*record, indent + "  ", out, room - 1)
                out.append(indent + "}\n")
            else:
                out.append(f"{head}: {quote_bytes(data[start:end])}\n")


def _is_readable(field: FieldInfo, key: int, data: bytes, start: int, end: int) -> bool:
    """Whether protobuf took the record for this field, rather than keeping it among the unknown ones."""
    packed = key & wire.TYPE_MASK == wire.LENGTH and field.repeated and not field.is_message
    if key & wire.TYPE_MASK != field.wire_type and not packed:
        return False
    if field.descriptor.enum_type and field.descriptor.enum_type.is_closed:
        return all(number in field.enum_names for number in numbers(field, data[start:end]))
    return True

"""A message as its one canonical text: what `protoc --decode` prints, with UTF-8 left readable."""

from __future__ import annotations

from operator import itemgetter

from pbtxt import wire
from pbtxt.diagnostics import Error
from pbtxt.message.fields import FieldInfo, MessageInfo, message_info
from pbtxt.message.scalars import Unprintable, number_literals, numbers, string_literal
from pbtxt.schema.pool import Proto
from pbtxt.syntax.literals import quote_bytes
from pbtxt.syntax.parse import collector_paused
from pbtxt.syntax.tree import MAX_DEPTH

# Longer values are not worth hashing.
_REMEMBERED = 2048
_UNKNOWN_LAST = 2**32

# A field's place in the order, which is its number and then its map key; and its text.
Row = tuple[tuple[int, object], str | list[str]]


def print_chunks(message: Proto, *, unknown_fields: bool) -> list[str]:
    """The text in pieces. Fields that the schema lacks are printed by number if `unknown_fields`, or else refused."""
    out: list[str] = []
    with collector_paused():
        data = message.SerializePartialToString(deterministic=True)
        try:
            _Printer(data, unknown_fields).message(0, len(data), message_info(message.DESCRIPTOR), "", out)
        except Unprintable as error:
            what, *path = error.args
            place = ".".join(reversed(path)) or "the top level"
            raise Error(f"{place} holds {what}, which only the binary form can carry") from None
    return out


class _Printer:
    def __init__(self, data: bytes, unknown_fields: bool) -> None:
        self._data = data
        self._unknown_fields = unknown_fields
        # For each type and indentation: the row of each field's key and bytes.
        self._printed: dict[tuple[MessageInfo, str], dict[tuple[int, bytes], Row]] = {}

    def message(self, offset: int, end: int, info: MessageInfo, indent: str, out: list[str]) -> None:
        data = self._data
        printed = self._printed.setdefault((info, indent), {})
        rows: list[Row] = []
        for key, start, stop in wire.records(data, offset, end):
            if stop - start > _REMEMBERED:
                rows.append(self._field(key, start, stop, info, indent, rows))
                continue
            identity = (key, data[start:stop])
            if (row := printed.get(identity)) is None:
                order, pieces = self._field(key, start, stop, info, indent, rows)
                row = (order, "".join(pieces))
                if indent:
                    printed[identity] = row
            rows.append(row)
        rows.sort(key=itemgetter(0))
        for _, text in rows:
            if isinstance(text, str):
                out.append(text)
            else:
                out += text

    def _field(self, key: int, start: int, end: int, info: MessageInfo, indent: str, rows: list[Row]) -> Row:
        data = self._data
        field = info.by_number.get(key >> 3) or info.numbered(key >> 3)
        if field is None and key == 1 << 3 | wire.START_GROUP and info.descriptor.is_extendable:
            key, start, end, field = self._message_set_item(key, start, end, info)
        out: list[str] = []
        if field is None or not _is_readable(field, key, data, start, end):
            if not self._unknown_fields:
                raise Unprintable(f"field number {key >> 3}, unknown to {info.name}")
            self._unknown(key, start, end, indent, out, 10)
            return (_UNKNOWN_LAST, 0), out
        try:
            if field.is_message:
                if len(indent) >= 2 * MAX_DEPTH:
                    raise Error(f"the message nests more than {MAX_DEPTH} deep")
                out.append(f"{indent}{field.name} {{\n")
                self.message(start, end, field.message, indent + "  ", out)
                out.append(indent + "}\n")
            elif field.wire_type == wire.LENGTH:
                out += (f"{indent}{field.name}: ", string_literal(field, data[start:end]), "\n")
            elif literals := number_literals(field, data[start:end]):
                head = f"{indent}{field.name}: "
                out += (head, f"\n{head}".join(literals), "\n")
        except Unprintable as error:
            index = sum(order[0] == field.number for order, _ in rows)
            subscript = self._map_key(field, start, end) if field.is_map else index
            shown = subscript.decode(errors="replace") if isinstance(subscript, bytes) else subscript
            label = f"{field.name}[{shown}]" if field.repeated and field.is_message else field.name
            raise Unprintable(*error.args, label) from None
        return (field.number, self._map_key(field, start, end) if field.is_map else 0), out

    def _map_key(self, field: FieldInfo, offset: int, end: int) -> bytes | float:
        key_field = field.message.by_number[1]
        _, start, stop = next(wire.records(self._data, offset, end))
        key = self._data[start:stop]
        return key if key_field.wire_type == wire.LENGTH else numbers(key_field, key)[0]

    def _message_set_item(
        self, key: int, offset: int, end: int, info: MessageInfo
    ) -> tuple[int, int, int, FieldInfo | None]:
        parts = {part >> 3: (start, stop) for part, start, stop in wire.records(self._data, offset, end)}
        field = info.numbered(wire.read_varint(self._data, parts[2][0])[0]) if {2, 3} <= parts.keys() else None
        if field and field.in_message_set:
            return field.number << 3 | wire.LENGTH, *parts[3], field
        return key, offset, end, None

    def _unknown(self, key: int, start: int, end: int, indent: str, out: list[str], room: int) -> None:
        data, head = self._data, f"{indent}{key >> 3}"
        if key & 7 == wire.VARINT:
            out.append(f"{head}: {wire.read_varint(data, start)[0]}\n")
        elif key & 7 in (wire.FIXED32, wire.FIXED64):
            out.append(f"{head}: 0x{data[start:end][::-1].hex()}\n")
        else:
            try:
                inner = list(wire.records(data, start, end)) if room > 0 or key & 7 == wire.START_GROUP else []
            except wire.Malformed:
                inner = []
            if inner or key & 7 == wire.START_GROUP:
                out.append(f"{head} {{\n")
                for record in inner:
                    self._unknown(*record, indent + "  ", out, room - 1)
                out.append(indent + "}\n")
            else:
                out.append(f"{head}: {quote_bytes(data[start:end])}\n")


def _is_readable(field: FieldInfo, key: int, data: bytes, start: int, end: int) -> bool:
    """Whether protobuf took the record for this field, rather than keeping it among the unknown ones."""
    packed = key & 7 == wire.LENGTH and field.repeated and not field.is_message
    if key & 7 != field.wire_type and not packed:
        return False
    if field.descriptor.enum_type and field.descriptor.enum_type.is_closed:
        return all(number in field.enum_names for number in numbers(field, data[start:end]))
    return True

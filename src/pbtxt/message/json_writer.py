"""A message as ProtoJSON: fields in the order of their numbers, and the entries of maps by key."""

import math
from json.encoder import encode_basestring
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

from pbtxt.diagnostics import Error, shorten
from pbtxt.memo import keep
from pbtxt.message import anys
from pbtxt.message.fields import FieldInfo, message_info
from pbtxt.message.json_reader import SPECIAL_TYPES, STRING_FORMS, VALUE, WRAPPERS
from pbtxt.message.json_scalars import json_scalar
from pbtxt.message.printer import REMEMBERED, print_binary, print_chunks
from pbtxt.message.scalars import Unprintable
from pbtxt.schema.pool import class_of
from pbtxt.syntax.tree import MAX_DEPTH

_INDENT = "  "


def json_chunks(data: bytes, descriptor: Descriptor, proto_names: bool = False) -> list[str]:
    """Of a message's bytes. Raises Error if JSON cannot carry it all. `proto_names` are in place of lowerCamelCase."""
    # What text cannot carry, JSON cannot either, and the printer names it.
    print_binary(data, message_info(descriptor))
    writer = _Writer(proto_names)
    try:
        writer.message(class_of(descriptor).FromString(data), "\n")
    except Unprintable as error:
        raise Error(f"JSON cannot carry {error}") from None
    writer.out.append("\n")
    return writer.out


class _Writer:
    """A `margin` is a line break with the indentation of the brackets around a value."""

    def __init__(self, proto_names: bool) -> None:
        self.out: list[str] = []
        self._proto_names = proto_names
        self._known: dict[tuple[FieldInfo, str, bytes], str] = {}
        self._names: dict[FieldInfo, str] = {}

    def message(self, message: Message, margin: str) -> None:
        name = message.DESCRIPTOR.full_name
        if name in SPECIAL_TYPES:
            self._special(message, name, margin)
        else:
            self._members(message, "{", margin)

    def _members(self, message: Message, before: str, margin: str) -> None:
        """And the closing brace. `before` is the opening one, or a comma."""
        info, inner = message_info(message.DESCRIPTOR), margin + _INDENT
        for descriptor, value in message.ListFields():
            field = info.numbered(descriptor.number)
            assert field
            self.out.append(before + inner + self._name(field))
            self._field(field, value, inner)
            before = ","
        self.out.append("{}" if before == "{" else margin + "}")

    def _name(self, field: FieldInfo) -> str:
        if (name := self._names.get(field)) is None:
            is_as_declared = self._proto_names and not field.descriptor.is_extension
            name = self._names[field] = (
                f"{encode_basestring(field.descriptor.name if is_as_declared else field.json_name)}: "
            )
        return name

    def _field(self, field: FieldInfo, value: Any, margin: str) -> None:
        if field.is_map:
            self._map(field, value, margin)
        elif field.repeated:
            self._list(field, value, margin)
        else:
            self._value(field, value, margin)

    def _list(self, field: FieldInfo, values: Any, margin: str) -> None:
        out, inner = self.out, margin + _INDENT
        if not values:
            out.append("[]")
        elif not field.is_message:
            out += (f"[{inner}", f",{inner}".join([json_scalar(field, each) for each in values]), margin + "]")
        else:
            before = "["
            for each in values:
                mark = len(out)
                out.append(before + inner)
                self.message(each, inner)
                # Many small strings take far more room than one.
                if len(out) - mark < REMEMBERED:
                    self._join_from(mark)
                before = ","
            out.append(margin + "]")

    def _map(self, field: FieldInfo, entries: Any, margin: str) -> None:
        key_field, held = field.message.declared
        inner, before = margin + _INDENT, "{"
        for key, text in sorted([(key, _key(key_field, key)) for key in entries]):
            self.out.append(f"{before}{inner}{text}: ")
            self._entry(held, entries[key], inner)
            before = ","
        self.out.append("{}" if before == "{" else margin + "}")

    def _entry(self, field: FieldInfo, value: Any, margin: str) -> None:
        """A map's values, such as attrs, are often the same as in another message."""
        if not field.is_message or len(data := value.SerializePartialToString()) > REMEMBERED:
            self._value(field, value, margin)
        elif (known := self._known.get(key := (field, margin, data))) is not None:
            self.out.append(known)
        else:
            mark = len(self.out)
            self.message(value, margin)
            keep(self._known, key, self._join_from(mark))

    def _join_from(self, mark: int) -> str:
        text = "".join(self.out[mark:])
        self.out[mark:] = [text]
        return text

    def _value(self, field: FieldInfo, value: Any, margin: str) -> None:
        if field.is_message:
            self.message(value, margin)
        else:
            self.out.append(json_scalar(field, value))

    def _special(self, message: Any, name: str, margin: str) -> None:
        info = message_info(message.DESCRIPTOR)
        if name in WRAPPERS:
            self._field(info.declared[0], getattr(message, info.declared[0].name), margin)
        elif name == VALUE:
            kind = message.WhichOneof("kind")
            if kind is None or not math.isfinite(message.number_value):
                raise Unprintable(f"a {VALUE} that is empty or not finite")
            self._value(info.fields[kind], getattr(message, kind), margin)
        elif name in STRING_FORMS:
            self.out.append(_as_string(message, name))
        elif message.ListFields():
            self._any(message, margin)
        else:
            self.out.append("{}")

    def _any(self, message: Any, margin: str) -> None:
        url, inner = message.type_url, margin + _INDENT
        payload = anys.payload_type(message_info(message.DESCRIPTOR), url) if url[:1] != "/" else None
        # JSON has no way to keep the bytes, and most programs write the entries of a map in no fixed order.
        held = anys.unpacked(payload, message.value, any_order=True) if payload else None
        if payload is None or held is None or len(margin) > MAX_DEPTH * len(_INDENT):
            reason = "is not known" if payload is None else "would not read back as the same bytes"
            raise Unprintable(f"an Any of `{shorten(url)}`, which {reason}")
        print_chunks(held, unknown_fields=False)
        self.out.append(f'{{{inner}"@type": {encode_basestring(url)}')
        if payload.name in SPECIAL_TYPES:
            self.out.append(f',{inner}"value": ')
            self.message(held, inner)
            self.out.append(margin + "}")
        else:
            self._members(held, ",", margin)


def _key(field: FieldInfo, key: Any) -> str:
    text = json_scalar(field, key)
    return text if text[0] == '"' else f'"{text}"'


def _as_string(message: Any, name: str) -> str:
    again = type(message)()
    try:
        text = message.ToJsonString()
        if name == "google.protobuf.Duration":
            return encode_basestring(text)
        # A mask whose path is empty or has a comma would read back as another.
        again.FromJsonString(text)
    except (ValueError, OverflowError) as error:
        raise Unprintable(f"this {name}: {error}") from None
    if again != message:
        raise Unprintable(f"this {name}, which is not valid")
    return encode_basestring(text)

"""A message as ProtoJSON: fields in the order of their numbers, and the entries of maps by key."""

from __future__ import annotations

import math
from json.encoder import encode_basestring
from typing import Any

from google.protobuf.message import Message

from pbtxt.diagnostics import Error, shorten
from pbtxt.message import anys
from pbtxt.message.fields import FieldInfo, message_info
from pbtxt.message.json_reader import SPECIAL_TYPES, STRING_FORMS, VALUE, WRAPPERS
from pbtxt.message.json_scalars import json_scalar
from pbtxt.message.printer import print_chunks
from pbtxt.message.scalars import Unprintable
from pbtxt.syntax.tree import MAX_DEPTH

_INDENT = "  "
# Longer values are not worth hashing.
_REMEMBERED = 2048


def json_text(message: Message, proto_names: bool = False) -> str:
    """Raises Error if JSON cannot carry the whole message. `proto_names` are in place of lowerCamelCase."""
    # What text cannot carry, JSON cannot either, and the printer names it.
    print_chunks(message, unknown_fields=False)
    try:
        return _Writer(proto_names).message(message, "\n") + "\n"
    except Unprintable as error:
        raise Error(f"JSON cannot carry {error}") from None


class _Writer:
    def __init__(self, proto_names: bool) -> None:
        self._proto_names = proto_names
        self._known: dict[tuple[FieldInfo, str, bytes], str] = {}

    def message(self, message: Message, margin: str) -> str:
        name = message.DESCRIPTOR.full_name
        if name in SPECIAL_TYPES:
            return self._special(message, name, margin)
        return _bracketed("{}", self._members(message, margin + _INDENT), margin)

    def _members(self, message: Message, margin: str) -> list[str]:
        info, members = message_info(message.DESCRIPTOR), []
        for descriptor, value in message.ListFields():
            field = info.numbered(descriptor.number)
            assert field
            name = descriptor.name if self._proto_names and not descriptor.is_extension else field.json_name
            members.append(f"{encode_basestring(name)}: {self._field(field, value, margin)}")
        return members

    def _field(self, field: FieldInfo, value: Any, margin: str) -> str:
        if not field.repeated:
            return self._value(field, value, margin)
        inner = margin + _INDENT
        if not field.is_map:
            return _bracketed("[]", [self._value(field, each, inner) for each in value], margin)
        key_field, held = field.message.declared
        keys = [(_key(key_field, key), key) for key in value]
        entries = [
            f"{text}: {self._entry(held, value[key], inner)}" for text, key in sorted(keys, key=lambda pair: pair[1])
        ]
        return _bracketed("{}", entries, margin)

    def _entry(self, field: FieldInfo, value: Any, margin: str) -> str:
        """A map's values, such as attrs, are often the same as in another message."""
        if not field.is_message or len(data := value.SerializePartialToString()) > _REMEMBERED:
            return self._value(field, value, margin)
        key = (field, margin, data)
        return self._known.get(key) or self._known.setdefault(key, self.message(value, margin))

    def _value(self, field: FieldInfo, value: Any, margin: str) -> str:
        return self.message(value, margin) if field.is_message else json_scalar(field, value)

    def _special(self, message: Any, name: str, margin: str) -> str:
        info = message_info(message.DESCRIPTOR)
        if name in WRAPPERS:
            return self._field(info.declared[0], getattr(message, info.declared[0].name), margin)
        if name == VALUE:
            kind = message.WhichOneof("kind")
            if kind is None or not math.isfinite(message.number_value):
                raise Unprintable(f"a {VALUE} that is empty or not finite")
            return self._value(info.fields[kind], getattr(message, kind), margin)
        return _as_string(message, name) if name in STRING_FORMS else self._any(message, margin)

    def _any(self, message: Any, margin: str) -> str:
        url, inner = message.type_url, margin + _INDENT
        if not message.ListFields():
            return "{}"
        payload = anys.payload_type(message_info(message.DESCRIPTOR), url) if url[:1] != "/" else None
        # JSON has no way to keep the bytes, and most programs write the entries of a map in no fixed order.
        held = anys.unpacked(payload, message.value, any_order=True) if payload else None
        if payload is None or held is None or len(margin) > MAX_DEPTH * len(_INDENT):
            reason = "is not known" if payload is None else "would not read back as the same bytes"
            raise Unprintable(f"an Any of `{shorten(url)}`, which {reason}")
        print_chunks(held, unknown_fields=False)
        members = (
            [f'"value": {self.message(held, inner)}'] if payload.name in SPECIAL_TYPES else self._members(held, inner)
        )
        return _bracketed("{}", [f'"@type": {encode_basestring(url)}', *members], margin)


def _bracketed(brackets: str, items: list[str], margin: str) -> str:
    """`margin` is a line break with the indentation of the brackets."""
    inner = margin + _INDENT
    return f"{brackets[0]}{inner}{(',' + inner).join(items)}{margin}{brackets[1]}" if items else brackets


def _key(field: FieldInfo, key: Any) -> str:
    text = json_scalar(field, key)
    return text if text[0] == '"' else f'"{text}"'


def _as_string(message: Any, name: str) -> str:
    again = type(message)()
    try:
        text = message.ToJsonString()
        if name == "google.protobuf.Duration":
            return encode_basestring(text)
        # Older versions of protobuf carry nanoseconds that are out of range into the seconds.
        again.FromJsonString(text)
    except (ValueError, OverflowError) as error:
        raise Unprintable(f"this {name}: {error}") from None
    if again != message:
        raise Unprintable(f"this {name}, which is not valid")
    return encode_basestring(text)

"""ProtoJSON and a descriptor to wire bytes, with every fault at its place."""

import re
from typing import Any

from google.protobuf.descriptor import Descriptor

from pbtxt.diagnostics import Diagnostic, Rule, shorten
from pbtxt.message import anys
from pbtxt.message.faults import rule_for
from pbtxt.message.fields import FieldInfo, MessageInfo, message_info
from pbtxt.message.hints import values_hint
from pbtxt.message.json_scalars import NULL_VALUE, encode_json_scalar, key_value
from pbtxt.message.json_text import JsonPath, JsonText, Members, Number
from pbtxt.message.place import Place
from pbtxt.message.rules import (
    DUPLICATE_FIELD,
    MISSING_FIELD,
    ONEOF_CONFLICT,
    UNKNOWN_ENUM_VALUE,
    UNKNOWN_FIELD,
    VALUE_TYPE,
)
from pbtxt.message.scalars import UnknownEnumValue
from pbtxt.schema.pool import class_of
from pbtxt.slips import did_you_mean
from pbtxt.syntax.literals import LiteralError
from pbtxt.syntax.mistakes import SYNTAX
from pbtxt.syntax.tree import MAX_DEPTH

VALUE = "google.protobuf.Value"
# The well-known types that JSON writes as a string, with its form.
STRING_FORMS = {
    "google.protobuf.Timestamp": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[-+](?:[01]\d|2[0-3]):[0-5]\d)",
    "google.protobuf.Duration": r"-?\d{1,12}(?:\.\d{1,9})?s",
    "google.protobuf.FieldMask": r"[A-Za-z0-9.,]*",
}
# Those that it writes as their one field.
WRAPPERS = {
    f"google.protobuf.{name}Value"
    for name in ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes", "List")
} | {"google.protobuf.Struct"}
# Inside an Any, these stand under the key `value`.
SPECIAL_TYPES = {*STRING_FORMS, *WRAPPERS, VALUE, anys.ANY}
_VALUE_FIELDS = {
    type(None): "null_value",
    Number: "number_value",
    str: "string_value",
    bool: "bool_value",
    Members: "struct_value",
    list: "list_value",
}
# Suggestions are slow to find, and nobody reads more than this many.
_SUGGESTIONS = 200
_NANO_DIGITS = 9


def bind_json(json: JsonText, descriptor: Descriptor) -> tuple[bytes, list[Diagnostic]]:
    """As with text, a faulty message is left empty, so that indexes still match."""
    reader = _Reader(json)
    return reader.message(json.value, message_info(descriptor), (), 0), reader.faults


class _Reader:
    def __init__(self, json: JsonText) -> None:
        self._json = json
        self.faults: list[Diagnostic] = []

    def _fault(self, rule: Rule, message: str, path: JsonPath, of_key: bool = False) -> bytes:
        self.faults.append(rule.at(message, *self._json.span(path, of_key)))
        return b""

    def _hint(self, name: str, candidates: list[str]) -> str:
        return did_you_mean(name, candidates) if len(self.faults) < _SUGGESTIONS else ""

    def message(self, value: Any, info: MessageInfo, path: JsonPath, depth: int) -> bytes:
        if depth >= MAX_DEPTH:
            return self._fault(SYNTAX, f"messages nest more than {MAX_DEPTH} deep here", path)
        if info.name in STRING_FORMS:
            return self._from_string(value, info, path)
        if info.name in WRAPPERS:
            return self._field(value, info.declared[0], path, depth)
        if info.name == VALUE:
            return self._field(value, info.fields[_VALUE_FIELDS[type(value)]], path, depth)
        if not isinstance(value, Members):
            return self._fault(VALUE_TYPE, f"{info.name} is a message: expected an object", path)
        members = list(enumerate(value))
        return (
            self._any(members, info, path, depth) if info.name == anys.ANY else self._object(members, info, path, depth)
        )

    def _object(
        self, members: list[tuple[int, tuple[str, Any]]], info: MessageInfo, path: JsonPath, depth: int
    ) -> bytes:
        parts = []
        named: dict[FieldInfo, str] = {}
        slots: dict[str, FieldInfo] = {}
        for position, (key, value) in members:
            here, field = (*path, position), info.json_field(key)
            if field is None:
                hint = self._hint(key, [each.json_name for each in info.declared])
                self._fault(UNKNOWN_FIELD, f"{info.name} has no field `{shorten(key)}`{hint}", here, of_key=True)
            elif field in named:
                problem = f"the key `{key}` twice" if named[field] == key else f"both `{named[field]}` and `{key}`"
                self._fault(DUPLICATE_FIELD, f"this object has {problem}", here, of_key=True)
            elif value is not None or (not field.repeated and field.type_name in (VALUE, NULL_VALUE)):
                if field.slot and (other := slots.setdefault(field.slot, field)) is not field:
                    problem = f"`{field.name}` cannot be set beside `{other.name}`: both are in one oneof"
                    self._fault(ONEOF_CONFLICT, problem, here, of_key=True)
                parts.append(self._field(value, field, here, depth))
            if field:
                named[field] = key
        for field in info.required:
            if field.slot not in slots:
                self._fault(MISSING_FIELD, f"{info.name} lacks its required field `{field.name}`", path)
        return b"".join(parts)

    def _field(self, value: Any, field: FieldInfo, path: JsonPath, depth: int) -> bytes:
        if not field.repeated:
            return self._value(value, field, path, depth)
        if type(value) is not (Members if field.is_map else list):
            expected = "a map: expected an object" if field.is_map else "repeated: expected an array"
            return self._fault(VALUE_TYPE, f"`{field.name}` is {expected}", path)
        if isinstance(value, Members):
            return self._map(value, field, path, depth)
        return b"".join([self._value(each, field, (*path, at), depth) for at, each in enumerate(value)])

    def _map(self, members: Members, field: FieldInfo, path: JsonPath, depth: int) -> bytes:
        key_field, value_field = field.message.declared
        entries: dict[bytes, bytes] = {}
        for position, (key, value) in enumerate(members):
            here = (*path, position)
            encoded = self._scalar(key_value(key_field, key), key_field, here, of_key=True)
            if encoded and encoded in entries:
                self._fault(DUPLICATE_FIELD, f"`{field.name}` has the key `{shorten(key)}` twice", here, of_key=True)
            entries[encoded] = field.nested([encoded, self._value(value, value_field, here, depth + 1)])
        return b"".join(entries.values())

    def _value(self, value: Any, field: FieldInfo, path: JsonPath, depth: int) -> bytes:
        if field.is_message:
            return field.nested([self.message(value, field.message, path, depth + 1)])
        return self._scalar(value, field, path)

    def _scalar(self, value: Any, field: FieldInfo, path: JsonPath, of_key: bool = False) -> bytes:
        try:
            return encode_json_scalar(field, value)
        except UnknownEnumValue:
            hint = self._hint(value, list(field.enum_numbers)) or f"; {values_hint(field)}"
            return self._fault(
                UNKNOWN_ENUM_VALUE, f"`{shorten(value)}` is not a value of {field.type_name}{hint}", path
            )
        except LiteralError as error:
            return self._fault(rule_for(error), f"`{field.name}` is {field.type_name}: {error}", path, of_key)

    def _from_string(self, value: Any, info: MessageInfo, path: JsonPath) -> bytes:
        if type(value) is str and re.fullmatch(STRING_FORMS[info.name], value, re.ASCII):
            try:
                return _encode_string_form(value, info)
            except ValueError, OverflowError:
                pass
        return self._fault(VALUE_TYPE, f"expected a string that is a valid {info.name}", path)

    def _any(self, members: list[tuple[int, tuple[str, Any]]], info: MessageInfo, path: JsonPath, depth: int) -> bytes:
        urls = [(position, value) for position, (key, value) in members if key == "@type"]
        if len(urls) != 1:
            return self._fault(VALUE_TYPE, "an Any needs one `@type`", path) if members else b""
        ((position, url),) = urls
        payload = anys.payload_type(info, url) if type(url) is str and url[:1] != "/" else None
        if payload is None:
            return self._fault(UNKNOWN_FIELD, "`@type` must be a URL that ends in a known type", (*path, position))
        rest = [member for member in members if member[0] != position]
        if payload.name not in SPECIAL_TYPES:
            data = self._object(rest, payload, path, depth + 1)
        elif [key for _, (key, _) in rest] == ["value"]:
            data = self.message(rest[0][1][1], payload, (*path, rest[0][0]), depth + 1)
        else:
            return self._fault(VALUE_TYPE, f"an Any that holds {payload.name} needs just `@type` and `value`", path)
        return anys.pack(url, payload, data)


def _encode_string_form(text: str, info: MessageInfo) -> bytes:
    message: Any = class_of(info.descriptor)()
    if info.name == "google.protobuf.Duration":
        # Protobuf's own reader takes the fraction through a float.
        seconds, _, fraction = text.strip("-s").partition(".")
        sign = -1 if text[0] == "-" else 1
        message.seconds, message.nanos = sign * int(seconds), sign * int(fraction.ljust(_NANO_DIGITS, "0"))
    else:
        message.FromJsonString(text)
    # This raises if the value is out of range.
    message.ToJsonString()
    return bytes(message.SerializeToString())


class JsonLocator:
    """From places in a message to the JSON that spells them."""

    def __init__(self, json: JsonText, descriptor: Descriptor) -> None:
        self._json = json
        self._info = message_info(descriptor)

    def span(self, place: Place) -> tuple[int, int]:
        """As far along the way as the JSON has it. A message goes by its name."""
        value, path = self._json.value, []
        info: MessageInfo | None = self._info
        steps = iter(place)
        for name in steps:
            field = info.find(str(name)) if info else None
            position = _position(value, (field.name, field.json_name)) if field else None
            if field is None or position is None:
                break
            value, info = value[position][1], field.message if field.is_message else None
            path.append(position)
            if not field.repeated or (which := next(steps, None)) is None:
                continue
            if not field.is_map:
                value = value[int(which)]
                path.append(int(which))
                continue
            if (position := _position(value, (str(which),))) is None:
                break
            path.append(position)
            if next(steps, None) != "value":
                return self._json.span(tuple(path), of_key=True)
            held = field.message.fields["value"]
            value, info = value[position][1], held.message if held.is_message else None
        label = _position(value, ("name",))
        return self._json.span((*path, *([] if label is None else [label])))


def _position(value: Any, keys: tuple[str, ...]) -> int | None:
    members = value if isinstance(value, Members) else []
    return next((at for at, (key, held) in enumerate(members) if key in keys and held is not None), None)

"""Python values to text format and back, guided by a schema where there is one."""

import re
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from google.protobuf.message import Message

from pbtxt.diagnostics import Error
from pbtxt.document.live import LiveNode
from pbtxt.message import fields as field_types
from pbtxt.message.fields import FieldInfo, MessageInfo
from pbtxt.message.locate import inner_type
from pbtxt.message.printer import print_line
from pbtxt.syntax.literals import LiteralError, floating, integer, is_string, quote, quote_bytes, string_bytes
from pbtxt.syntax.tree import Garbled, Scalar

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"


class Enum(str):
    """An enum value, which is written without quotes. Needed only where no schema says that a field is an enum."""

    __slots__ = ()


class Verbatim(str):
    """One value that is in text format already, and is written as it is."""

    __slots__ = ()


def read(node: LiveNode, info: MessageInfo | None) -> Any:
    """`info` is the type of the message that `node` is a field of."""
    if node.is_block:
        return read_message(node, inner_type(info, node.name))
    scalar, field = node.syntax.item, info.find(node.name) if info else None
    assert isinstance(scalar, Scalar)
    if isinstance(scalar, Garbled):
        raise Error(f"the value of `{node.name}` has a syntax error")
    try:
        return _string(scalar, field) if is_string(scalar.value) else word_value(node.syntax.scalar(), field)
    except LiteralError as error:
        raise Error(f"cannot read `{node.name}`: {error}") from None


def _string(scalar: Scalar, field: FieldInfo | None) -> str | bytes:
    value = string_bytes(scalar)
    try:
        return value if field and field.type == field_types.BYTES else value.decode()
    except UnicodeDecodeError:
        return value


def word_value(literal: str, field: FieldInfo | None) -> Any:
    kind = field and field.type
    if kind == field_types.BOOL or (kind is None and literal in ("true", "True", "false", "False")):
        return literal in ("true", "True", "t") or (literal[:1].isdigit() and integer(literal) != 0)
    if kind in (field_types.FLOAT, field_types.DOUBLE) and "$" not in literal and "%" not in literal:
        return floating(literal)
    for number in () if kind == field_types.ENUM and re.fullmatch(_NAME, literal) else (integer, floating):
        try:
            return number(literal)
        except ValueError:
            continue
    return Enum(literal)


def key_value(written: str, field: FieldInfo) -> Any:
    """The key of a map that the text in a path's brackets stands for."""
    key = field.message.fields["key"]
    try:
        return written if key.type == field_types.STRING else word_value(written, key)
    except LiteralError:
        return written


def holds_enum(node: LiveNode) -> bool:
    """Whether a field of no known type holds an enum value, rather than a word such as `true`, `t` or `inf`."""
    word = node.syntax.item.value if isinstance(node.syntax.item, Scalar) else ""
    return re.fullmatch(_NAME, word) is not None and word not in ("t", "f") and isinstance(word_value(word, None), Enum)


def _zero(field: FieldInfo) -> Any:
    """What a map entry has for a key or value that it leaves out."""
    if field.is_message:
        return {}
    default = field.descriptor.default_value
    return Enum(field.enum_names[default]) if field.type == field_types.ENUM else default


def read_field(message: LiveNode, name: str, info: MessageInfo | None) -> Any:
    """All the values of a field: a dict for a map, a list if it is repeated, and else the one."""
    values = [read(node, info) for node in message.all(name)]
    field = info and info.find(name)
    if field and field.is_map:
        no_key, no_value = (field.message.fields[part] for part in ("key", "value"))
        entries = [each for each in values if isinstance(each, dict)]
        if any(isinstance(each.get("key"), list | dict) for each in entries):
            raise Error(f"cannot read `{name}`: the key of an entry is not one value")
        return {each.get("key", _zero(no_key)): each.get("value", _zero(no_value)) for each in entries}
    is_repeated = field.repeated if field else len(values) != 1 or message.has_list(name)
    return values if is_repeated or not values else values[-1]


def read_message(node: LiveNode, info: MessageInfo | None) -> dict[str, Any]:
    return {name: read_field(node, name, info) for name in node.names()}


def each_value(name: str, value: Any, info: MessageInfo | None) -> list[Any]:
    """The values that a Python value for a whole field stands for."""
    field = info and info.find(name)
    if field and field.is_map and isinstance(value, Mapping) and not {"key"} <= value.keys() <= {"key", "value"}:
        return [{"key": key, "value": inner} for key, inner in value.items()]
    return list(value) if isinstance(value, list | tuple) else [value]


def spell_field(name: str, value: Any, info: MessageInfo | None, bare: bool = False) -> str:
    if not re.fullmatch(rf"{_NAME}|\[[\w./-]+\]", name):
        raise Error(f"`{name}` is not a field's name")
    spelled = spell(name, value, info, bare)
    return f"{name} {spelled}" if spelled[0] in "{<" else f"{name}: {spelled}"


def spell(name: str, value: Any, info: MessageInfo | None, bare: bool = False) -> str:
    """One value, on one line. `bare` says that the field's old value was an enum, for want of a schema."""
    field = info and info.find(name)
    if isinstance(value, Verbatim):
        return str(value)
    if isinstance(value, Message):
        if field and field.is_message and field.message.name != value.DESCRIPTOR.full_name:
            raise Error(f"`{name}` is {field.type_name}, not {value.DESCRIPTOR.full_name}")
        return f"{{ {line} }}" if (line := print_line(value)) else "{}"
    if isinstance(value, Mapping):
        inner = inner_type(info, name)
        parts = [spell_field(key, each, inner) for key, held in value.items() for each in each_value(key, held, inner)]
        return " ".join(["{", *parts, "}"]) if parts else "{}"
    return _spell_scalar(name, value, field.type == field_types.ENUM if field else bare)


def _spell_scalar(name: str, value: Any, is_enum: bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return int.__repr__(value) if isinstance(value, int) else float.__repr__(value)
    # Such as NumPy's.
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, bytes):
        return quote_bytes(value)
    if not isinstance(value, str):
        raise Error(f"cannot write a {type(value).__name__} as one value of `{name}`")
    is_name = re.fullmatch(_NAME, value) is not None
    if isinstance(value, Enum) and not is_name:
        raise Error(f"`{value}` is not an enum value's name")
    if isinstance(value, Enum) or (is_name and is_enum):
        return str(value)
    return quote(value)

"""Scalar values between their literals and their bytes on the wire."""

import re
import struct
import sys
from array import array
from collections.abc import Sequence
from typing import Final

from pbtxt import wire
from pbtxt.message import fields as field_types
from pbtxt.message.fields import FIXED_CODES, FieldInfo
from pbtxt.schema.pool import DECODE_ERRORS, class_of
from pbtxt.syntax.literals import LiteralError, floating, integer, is_string, quote, quote_bytes, string_bytes, word
from pbtxt.syntax.tree import Scalar

_RANGES: Final = {
    **dict.fromkeys(
        (field_types.INT32, field_types.SINT32, field_types.SFIXED32, field_types.ENUM), range(-(2**31), 2**31)
    ),
    **dict.fromkeys((field_types.INT64, field_types.SINT64, field_types.SFIXED64), range(-(2**63), 2**63)),
    **dict.fromkeys((field_types.UINT32, field_types.FIXED32), range(2**32)),
    **dict.fromkeys((field_types.UINT64, field_types.FIXED64), range(2**64)),
    field_types.BOOL: range(2),
}
_BOOLEANS: Final = {"true": 1, "True": 1, "t": 1, "false": 0, "False": 0, "f": 0}
_needs_escape = re.compile(rb"[^ !#-&(-\[\]-~]").search
_ZIGZAG: Final = (field_types.SINT32, field_types.SINT64)
_FLOATING: Final = (field_types.FLOAT, field_types.DOUBLE)
# A longer string most likely needs escapes, so it is not searched for them first.
_LONG_STRING: Final = 1000


class UnknownEnumValue(LiteralError):
    pass


class OutOfRange(LiteralError):
    pass


class NotUtf8(LiteralError):
    pass


class Unprintable(Exception):
    """A value that no literal stands for."""


def encode_scalar(field: FieldInfo, scalar: Scalar) -> bytes:
    """The field with its tag. Raises LiteralError."""
    if field.wire_type == wire.LENGTH:
        if not is_string(scalar.value):
            raise LiteralError("expected a string in quotes")
        value = string_bytes(scalar)
        encoded = wire.delimited(field.tag, value)
        if field.type == field_types.STRING and not value.isascii():
            _require_utf8(field, value, encoded)
        return encoded
    return encode_literal(field, word(scalar))


def encode_literal(field: FieldInfo, literal: str) -> bytes:
    """The same for a field that takes no string."""
    if field.type in _FLOATING:
        return field.tag + _pack(field, [floating(literal)])
    number = _whole_number(field, literal)
    is_plain = field.wire_type == wire.VARINT and field.type not in _ZIGZAG
    return field.tag + (wire.varint(number) if is_plain else _pack(field, [number]))


def encode_decimals(field: FieldInfo, literals: Sequence[str]) -> bytes | None:
    """Many decimal numbers for a repeated field at once, or None if they need a closer look."""
    if field.type in _FLOATING:
        packed = _pack(field, list(map(float, literals)))
    elif field.type in _RANGES and field.type not in (field_types.ENUM, field_types.BOOL):
        try:
            numbers = list(map(int, literals))
        except ValueError:
            return None
        allowed = _RANGES[field.type]
        if min(numbers) not in allowed or max(numbers) not in allowed or "-0" in literals:
            return None
        packed = _pack(field, numbers)
    else:
        return None
    return wire.delimited(wire.tag(field.number, wire.LENGTH), packed)


def _require_utf8(field: FieldInfo, value: bytes, encoded: bytes) -> None:
    try:
        value.decode()
    except UnicodeDecodeError:
        # Only some editions insist on it, and descriptors do not say which; protobuf's reader knows.
        assert field.descriptor.containing_type
        try:
            class_of(field.descriptor.containing_type).FromString(encoded)
        except DECODE_ERRORS:
            raise NotUtf8("the value is not valid UTF-8") from None


def _whole_number(field: FieldInfo, literal: str) -> int:
    is_word = literal[0].isalpha() or literal[0] == "_"
    if field.type == field_types.ENUM and is_word:
        if literal not in field.enum_numbers:
            raise UnknownEnumValue
        return field.enum_numbers[literal]
    if field.type == field_types.BOOL and literal in _BOOLEANS:
        return _BOOLEANS[literal]
    if field.type == field_types.BOOL and not literal[0].isdigit():
        raise LiteralError("expected true or false")
    if field.type == field_types.ENUM and is_string(literal):
        raise LiteralError("expected an enum value, without quotes")
    number, allowed = integer(literal), _RANGES[field.type]
    if number not in allowed or (literal[0] == "-" and allowed.start == 0):
        raise OutOfRange(f"expected a number from {allowed.start} to {allowed.stop - 1}")
    if field.type == field_types.ENUM and field.enum.is_closed and number not in field.enum_names:
        raise UnknownEnumValue
    return number


def _pack(field: FieldInfo, numbers: list[int] | list[float]) -> bytes:
    if field.type in FIXED_CODES:
        # Unlike `struct`, this turns a float that is too large into infinity, as protoc does.
        packed = array(FIXED_CODES[field.type], numbers)
        if sys.byteorder == "big":
            packed.byteswap()
        return packed.tobytes()
    whole = list(map(int, numbers))
    if field.type in _ZIGZAG:
        whole = [number << 1 ^ number >> 63 for number in whole]
    return b"".join(map(wire.varint, whole))


def string_literal(field: FieldInfo, value: bytes) -> str:
    if len(value) < _LONG_STRING and not _needs_escape(value):
        return f'"{value.decode()}"'
    try:
        return quote(value.decode()) if field.type == field_types.STRING else quote_bytes(value)
    except UnicodeDecodeError:
        return quote_bytes(value)


def numbers(field: FieldInfo, data: bytes) -> Sequence[int] | Sequence[float]:
    """The values in the bytes of one number, or of many that are packed."""
    if field.type in FIXED_CODES:
        code = FIXED_CODES[field.type]
        return struct.unpack(f"<{len(data) // struct.calcsize(code)}{code}", data)
    found = list(data) if data.isascii() else []
    offset = len(found)
    while offset < len(data):
        number, offset = wire.read_varint(data, offset)
        found.append(number)
    if field.type in _ZIGZAG:
        return [number >> 1 ^ -(number & 1) for number in found]
    return found if _RANGES[field.type].start == 0 else [number - (number >> 63 << 64) for number in found]


def number_literals(field: FieldInfo, data: bytes) -> list[str]:
    values = numbers(field, data)
    if field.type == field_types.BOOL:
        return ["true" if value else "false" for value in values]
    if field.type == field_types.ENUM:
        return [field.enum_names.get(int(value)) or str(value) for value in values]
    if field.type not in _FLOATING:
        return list(map(str, values))
    literals = float_literals(values, field.type == field_types.FLOAT)
    if "nan" in literals:
        size = len(data) // len(values)
        spellings = {_pack(field, [float(name)]): name for name in ("nan", "-nan")}
        for index in [index for index, literal in enumerate(literals) if literal == "nan"]:
            bits = data[index * size : (index + 1) * size]
            if bits not in spellings:
                raise Unprintable(f"a NaN with a payload (0x{bits[::-1].hex()})")
            literals[index] = spellings[bits]
    return literals


def float_literals(values: Sequence[float], single: bool) -> list[str]:
    """As protoc prints them: with few digits where those read back exactly, and else with all."""
    short, long, tiny = ("%.6g", "%.9g", 2.0**-126) if single else ("%.15g", "%.17g", 0.0)
    literals = [short % value for value in values]
    read_back = array("f" if single else "d", map(float, literals))
    return [
        literal if again == value and not 0 < abs(value) < tiny else long % value
        for value, literal, again in zip(values, literals, read_back, strict=True)
    ]

"""Scalar values between JSON and their bytes on the wire, as the ProtoJSON specification has them."""

import base64
import math
import re
from array import array
from decimal import Decimal, InvalidOperation
from json.encoder import encode_basestring
from typing import Any

from pbtxt import wire
from pbtxt.message import fields as field_types
from pbtxt.message.fields import FieldInfo
from pbtxt.message.json_text import Number
from pbtxt.message.scalars import NotUtf8, OutOfRange, UnknownEnumValue, Unprintable, encode_literal
from pbtxt.syntax.literals import LiteralError

NULL_VALUE = "google.protobuf.NullValue"
_is_number = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?").fullmatch
_is_base64 = re.compile(r"[A-Za-z0-9+/]*+={0,2}|[A-Za-z0-9_-]*+={0,2}").fullmatch
_SPECIAL_FLOATS = {"NaN": "nan", "Infinity": "inf", "-Infinity": "-inf"}
_WIDE_INTEGERS = (field_types.INT64, field_types.UINT64, field_types.SINT64, field_types.FIXED64, field_types.SFIXED64)
_LARGEST_FLOAT = float.fromhex("0x1.fffffep127")
# No integer type has more.
_MOST_DIGITS = 20
# A 32-bit float needs from six to nine digits to read back the same.
_FLOAT_DIGITS = range(6, 10)


def encode_json_scalar(field: FieldInfo, value: Any) -> bytes:
    """The field with its tag. Raises LiteralError."""
    if field.wire_type == wire.LENGTH:
        if type(value) is not str:
            raise LiteralError("expected a string")
        return wire.delimited(field.tag, _utf8(value) if field.type == field_types.STRING else _from_base64(value))
    if field.type == field_types.BOOL:
        if not isinstance(value, bool):
            raise LiteralError("expected true or false")
        return encode_literal(field, str(value))
    if field.type in (field_types.FLOAT, field_types.DOUBLE):
        return encode_literal(field, _float_literal(field, value))
    if field.type == field_types.ENUM and value is None and field.type_name == NULL_VALUE:
        return encode_literal(field, "0")
    if field.type == field_types.ENUM and type(value) is str and not _is_number(value):
        if value not in field.enum_numbers:
            raise UnknownEnumValue
        return encode_literal(field, value)
    return encode_literal(field, _integer_literal(value))


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise NotUtf8("the value is not valid Unicode") from None


def _from_base64(text: str) -> bytes:
    """Standard or URL-safe, with its padding or without."""
    digits = text.rstrip("=")
    if not _is_base64(text) or len(digits) % 4 == 1 or (digits != text and len(text) % 4):
        raise LiteralError("expected base64")
    return base64.b64decode(digits.replace("-", "+").replace("_", "/"), padded=False)


def _float_literal(field: FieldInfo, value: Any) -> str:
    if type(value) is str and value in _SPECIAL_FLOATS:
        return _SPECIAL_FLOATS[value]
    if not isinstance(value, str) or not _is_number(value):
        raise LiteralError('expected a number, "NaN", "Infinity" or "-Infinity"')
    if math.isinf(array(field_types.FIXED_CODES[field.type], [float(value)])[0]):
        raise OutOfRange("the number is too large")
    return value


def _integer_literal(value: Any) -> str:
    if not isinstance(value, str) or not _is_number(value):
        raise LiteralError("expected an integer")
    try:
        number = Decimal(value)
    except InvalidOperation:
        raise OutOfRange("the exponent is too large") from None
    if number and number.adjusted() > _MOST_DIGITS:
        raise OutOfRange("the number is too large")
    if number != number.to_integral_value():
        raise LiteralError("expected an integer")
    return str(int(number))


def key_value(field: FieldInfo, key: str) -> Any:
    """A map's key, which JSON always writes as a string, as a value of its type."""
    if field.type == field_types.BOOL:
        return {"true": True, "false": False}.get(key, key)
    return key if field.type == field_types.STRING else Number(key)


def json_scalar(field: FieldInfo, value: Any) -> str:
    """Raises Unprintable."""
    if field.type == field_types.STRING:
        if not isinstance(value, str):
            raise Unprintable(f"`{field.name}`, which is not valid UTF-8")
        return encode_basestring(value)
    if field.type == field_types.BYTES:
        return f'"{base64.b64encode(value).decode()}"'
    if field.type == field_types.ENUM and value in field.enum_names:
        return "null" if field.type_name == NULL_VALUE else f'"{field.enum_names[value]}"'
    if isinstance(value, float):
        return _json_float(field, value)
    return f'"{value}"' if field.type in _WIDE_INTEGERS else str(value).lower()


def _json_float(field: FieldInfo, value: float) -> str:
    if math.isnan(value) and math.copysign(1, value) < 0:
        raise Unprintable(f"`{field.name}: -nan`")
    if not math.isfinite(value):
        return '"NaN"' if math.isnan(value) else '"Infinity"' if value > 0 else '"-Infinity"'
    # Rounded to fewer digits, the largest float grows past what some readers take.
    for digits in _FLOAT_DIGITS if field.type == field_types.FLOAT else ():
        short = float(f"{value:.{digits}g}")
        if array("f", [short])[0] == value and abs(short) <= _LARGEST_FLOAT:
            return repr(short)
    return repr(value)

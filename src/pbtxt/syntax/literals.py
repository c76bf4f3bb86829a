"""What string and number literals mean, and how to write strings."""

import re
import warnings
from _thread import allocate_lock
from codecs import escape_decode
from typing import Final

from pbtxt.syntax.tokens import TRIPLE_QUOTES, pieces, strings_in
from pbtxt.syntax.tree import Compound, Scalar
from pbtxt.text import encode

_ESCAPE: Final = rb"\\(?:([0-7]{1,3})|[xX]([0-9A-Fa-f]{1,2})|u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8})|(.))"
_LETTERS: Final = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))
_warning_filters = allocate_lock()
_MOST_DIGITS: Final = 40
# From this length on, escaping in bulk is quicker than byte by byte.
_LONG_BYTES: Final = 200


class LiteralError(ValueError):
    """A literal that is good syntax but cannot have the value asked of it."""


def is_string(value: str) -> bool:
    return value[:1] in ('"', "'", "<")


def unescape_in_c(body: bytes | str) -> bytes | None:
    """Python's escapes agree with protobuf's wherever Python neither fails nor warns."""
    with _warning_filters, warnings.catch_warnings():
        warnings.simplefilter("error", DeprecationWarning)
        try:
            return escape_decode(body)[0]
        except ValueError, DeprecationWarning:
            return None


def _unescape_one(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, short, long, letter = match.groups()
    if letter:
        return bytes([_LETTERS.get(letter[0], letter[0])])
    if octal or hexadecimal:
        return bytes([int(octal, 8) & 0xFF if octal else int(hexadecimal, 16)])
    code = int(short or long, 16)
    if 0xD800 <= code <= 0xDFFF:
        raise LiteralError(f"{match[0].decode()} is half of a surrogate pair; write the character, or use \\U")
    return chr(code).encode()


def token_bytes(token: str) -> bytes:
    if token[0] == "<":
        return encode(token.replace("\r\n", "\n").partition("\n")[2].rpartition("\n")[0])
    try:
        body = encode(token[3:-3] if token.startswith(TRIPLE_QUOTES) else token[1:-1])
    except UnicodeEncodeError:
        raise LiteralError("the string holds half of a surrogate pair") from None
    if b"\\" not in body:
        return body
    value = unescape_in_c(body)
    return re.sub(_ESCAPE, _unescape_one, body, flags=re.DOTALL) if value is None else value


def string_bytes(scalar: Scalar) -> bytes:
    """The value of a scalar for which `is_string` holds."""
    key, known = scalar.encoded
    if key is bytes:
        return known
    if type(scalar) is not Compound:
        return token_bytes(scalar.value)
    tokens = strings_in(scalar.value)
    # An escape ends with its string. Without any, the strings can be joined first.
    if "\\" in scalar.value:
        return b"".join([token_bytes(token) for token in tokens])
    return token_bytes(f"'{''.join([token[1:-1] for token in tokens])}'")


def word(scalar: Scalar) -> str:
    """A value that is not a string, with its minus sign drawn up to it."""
    return "".join([token for _, token in pieces(scalar.value)]) if type(scalar) is Compound else scalar.value


def integer(literal: str) -> int:
    digits = literal.removeprefix("-")
    try:
        if digits[:1] == "0" and len(digits) > 1:
            return int(literal, 16 if digits[1] in "xX" else 8)
        if digits.isdigit():
            # Python refuses to convert thousands of digits, and so many are already out of every range.
            return int(literal[:_MOST_DIGITS])
    except ValueError:
        pass
    raise LiteralError("expected an integer")


def floating(literal: str) -> float:
    digits = literal.removeprefix("-").lower()
    if digits in ("inf", "infinity", "nan"):
        return float(literal)
    if digits[:1] not in "0123456789.":
        raise LiteralError("expected a number")
    if digits[:1] == "0" and digits[1:2] not in ("", ".", "e", "f"):
        raise LiteralError("expected a decimal number")
    return float(literal.rstrip("fF"))


_ESCAPED: Final = [chr(code) if 32 <= code < 127 else f"\\{code:03o}" for code in range(256)]
for _character, _letter in zip("\n\r\t\"'\\", "nrt\"'\\", strict=True):
    _ESCAPED[ord(_character)] = "\\" + _letter
# Every escape is padded with NUL to four characters. There is a table for each of the four, so that a long string is
# escaped by four calls of `bytes.translate`, with no loop over its bytes.
_COLUMNS: Final = ["".join([escaped[i : i + 1] or "\0" for escaped in _ESCAPED]).encode() for i in range(4)]
_ASCII_ESCAPED: Final = _ESCAPED[:128]


def quote_bytes(value: bytes) -> str:
    """Escape as protoc does."""
    if len(value) < _LONG_BYTES:
        return '"' + value.decode("latin-1").translate(_ESCAPED) + '"'
    padded = bytearray(4 * len(value))
    for index, column in enumerate(_COLUMNS):
        padded[index::4] = value.translate(column)
    return f'"{padded.translate(None, bytes(1)).decode()}"'


def quote(value: str) -> str:
    """Escape as protoc does, but leave characters beyond ASCII readable."""
    return f'"{value.translate(_ASCII_ESCAPED)}"'

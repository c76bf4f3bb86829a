"""A scalar as the lines that it is written on: quotes, wrapping, and the comments among its pieces."""

import re
from typing import Final

from pbtxt.layout.options import LayoutOptions
from pbtxt.syntax.comments import comments_in, has_comment
from pbtxt.syntax.literals import LiteralError, token_bytes
from pbtxt.syntax.tokens import TRIPLE_QUOTES, pieces, strings_in
from pbtxt.syntax.tree import Compound, Scalar
from pbtxt.text import encode

_CHARACTER: Final = r"""\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2}|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}|\\.|."""
# As in txtpbfmt, a string with more than one hex escape in so many bytes is taken for binary data.
_BYTES_PER_ESCAPE: Final = 10


class Value:
    """One token, with the comments above it and the one beside it."""

    __slots__ = ("above", "below_name", "beside", "text")

    def __init__(self, text: str, above: list[str], beside: str = "") -> None:
        self.text = text
        self.above = above
        self.beside = beside
        self.below_name = False


def requoted(token: str, smart: bool) -> str:
    if token[0] not in "\"'" or (token[0] == '"' and not smart) or token.startswith(TRIPLE_QUOTES):
        return token
    body = token[1:-1]
    if smart:
        body = re.sub(r"""\\(["'])|(\\.)""", r"\1\2", body)
        if '"' in body and "'" not in body:
            return f"'{body}'"
    return '"' + re.sub(r'\\.|"', lambda match: match[0] if len(match[0]) > 1 else '\\"', body) + '"'


def values_of(scalar: Scalar, beside: str, smart: bool) -> list[Value]:
    above = comments_in(scalar.joint)
    if type(scalar) is not Compound:
        return [Value(requoted(scalar.value, smart), above, beside)]
    if scalar.value[0] == "-":
        gap, number = list(pieces(scalar.value))[1]
        return [Value("-" + number, above + comments_in(gap), beside)]
    if has_comment(scalar.value):
        values = _with_comments(scalar.value, smart)
    else:
        values = [Value(requoted(token, smart), []) for token in strings_in(scalar.value)]
    values[0].above, values[-1].beside = above, beside
    return values


def _with_comments(strings: str, smart: bool) -> list[Value]:
    values: list[Value] = []
    for gap, token in pieces(strings):
        rest_of_line, _, gap = gap.partition("\n")
        if values:
            values[-1].beside = "".join(comments_in(rest_of_line))
        values.append(Value(requoted(token, smart), comments_in(gap)))
    return values


def wrapped(name: str, values: list[Value], depth: int, options: LayoutOptions) -> tuple[list[Value], list[str]]:
    """A string broken as the options ask, and the comments that are left without a line."""
    left_over: list[str] = []
    if values[0].text[0] not in "\"'" or values[0].text.startswith(TRIPLE_QUOTES):
        return values, left_over
    width = options.wrap_strings_at_column - 4 - 2 * depth
    if options.wrap_strings_at_column > 0 and _too_wide(values, width + 2, options):
        quote, body = _joined(values)
        strict = options.wrap_strings_without_wordwrap
        lines = _break_anywhere(body, width) if strict else _break_at_spaces(body, width - 1)
        values = _refilled(values, quote, lines, left_over)
        if strict:
            for value in values:
                _make_room(value, width - (len(name) if len(values) == 1 else 0), value is values[0])
    if options.wrap_strings_after_newlines and _has_inner_newline(values):
        quote, body = _joined(values)
        values = _refilled(values, quote, body.replace("\\n", "\\n\n").removesuffix("\n").split("\n"), left_over)
    return values, left_over


def _too_wide(values: list[Value], width: int, options: LayoutOptions) -> bool:
    if not options.wrap_html_strings and any(0 <= each.text.find("<") < each.text.rfind(">") for each in values):
        return False
    return options.wrap_strings_without_wordwrap or any(len(encode(each.text)) > width for each in values)


def _has_inner_newline(values: list[Value]) -> bool:
    for value in values:
        if value.text.count("\\x") * _BYTES_PER_ESCAPE > len(encode(value.text)):
            return False
        if 0 <= value.text.find("\\n") < len(value.text) - 3:
            return True
    return False


def _joined(values: list[Value]) -> tuple[str, str]:
    tokens = [value.text for value in values]
    if len({token[0] for token in tokens}) > 1:
        tokens = [requoted(token, smart=False) for token in tokens]
    return tokens[0][0], "".join([token[1:-1] for token in tokens])


def _break_at_spaces(body: str, limit: int) -> list[str]:
    """Spaces stay at the end of the line before a break, so the value does not change."""
    lines, start, length = [], 0, 0
    for word in re.finditer(r"([^\S\xa0]*+)([\S\xa0]++)", body):
        length += len(word[1])
        if limit > 1 and length + min(len(word[2]), limit - 1) > limit:
            lines.append(body[start : word.start(2)])
            start, length = word.start(2), 0
        length += len(word[2])
    return [*lines, body[start:]]


def _break_anywhere(body: str, width: int) -> list[str]:
    lines, start, length = [], 0, 0
    for character in re.finditer(_CHARACTER, body):
        size = len(encode(character[0]))
        if length + size > width and length:
            lines.append(body[start : character.start()])
            start, length = character.start(), 0
        length += size
    return [*lines, body[start:]]


def _refilled(old: list[Value], quote: str, lines: list[str], left_over: list[str]) -> list[Value]:
    tokens = [quote + line + quote for line in lines]
    try:
        # Joining "\1" and "2" would make another escape.
        if b"".join(map(token_bytes, tokens)) != b"".join([token_bytes(value.text) for value in old]):
            return old
    except LiteralError:
        return old
    for dropped in old[len(tokens) :]:
        left_over += filter(None, [*dropped.above, dropped.beside])
    new = old[: len(tokens)] + [Value("", []) for _ in tokens[len(old) :]]
    for value, token in zip(new, tokens, strict=True):
        value.text = token
    return new


def _make_room(value: Value, width: int, first: bool) -> None:
    if len(encode(value.text)) - 2 + (2 + len(encode(value.beside)) if value.beside else 0) > width:
        if value.beside:
            value.above, value.beside = [*value.above, value.beside], ""
        elif first and not value.above:
            value.below_name = True

"""Syntax that we read and format, but that protobuf's parsers refuse or are likely to misread."""

from __future__ import annotations

import re

from pbtxt.diagnostics import Diagnostic, Fix, shorten
from pbtxt.syntax.tokens import Token
from pbtxt.text import Edit

KINDS = frozenset(["STRING", "HEREDOC", "PLACEHOLDER", "TEMPLATE"])
_WINDOWS_PATH = r"""["'][A-Za-z]:(?:\\[abfnrtv][\w .-]++)+(?:\\\\[\w .-]*+)*["']"""


def for_token(text: str, token: Token) -> Diagnostic | None:
    kind, start, end = token
    if kind == "STRING":
        if text.startswith(":\\", start + 2) and re.compile(_WINDOWS_PATH).fullmatch(text, start, end):
            message = "this looks like a Windows path, but its backslashes are escapes such as tab and newline"
            hint = "double the backslashes, or use forward slashes"
            fix = double_backslashes(text, start, end)
            return Diagnostic("windows-path", message, start, end, "warning", hint, fix)
        return None
    if kind == "HEREDOC":
        message = "a here-document is not standard text format; TensorFlow takes it only in api_def files"
        return Diagnostic("nonstandard-syntax", message, start, text.index("\n", start))
    if text[start] in "\"'":
        message = "a triple-quoted string is not standard text format"
        return Diagnostic("nonstandard-syntax", message, start, start + 3)
    message = f"placeholder `{shorten(text[start:end])}` is not filled in"
    return Diagnostic("unfilled-placeholder", message, start, end)


def double_backslashes(text: str, start: int, end: int) -> Fix:
    doubled = re.sub(r"\\\\?", r"\\\\", text[start:end])
    return Fix("Double the backslashes", (Edit(start, end, doubled),))


def opens_heredoc(text: str, start: int) -> bool:
    return re.compile(r"<<\w++[ \t\r]*+(?:\n|\Z)").match(text, start) is not None


def unnamed_message(start: int) -> Diagnostic:
    return Diagnostic("unnamed-message", "this message has no field name", start, start + 1)


def byte_order_mark() -> Diagnostic:
    message = "the file starts with a byte order mark, which TensorFlow and protoc refuse"
    fix = Fix("Remove the byte order mark", (Edit(0, 1, ""),), safe=True)
    return Diagnostic("byte-order-mark", message, 0, 1, "warning", "`pbtxt fmt` and `check --fix` remove it", fix)

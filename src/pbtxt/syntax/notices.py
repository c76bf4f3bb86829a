"""Syntax that we read and format, but that protobuf's parsers refuse or are likely to misread."""

import re

from pbtxt.diagnostics import Diagnostic, Fix, Rule, shorten
from pbtxt.syntax.tokens import Token
from pbtxt.text import Edit

KINDS = frozenset(["STRING", "HEREDOC", "PLACEHOLDER", "TEMPLATE"])
# A placeholder that pbtxt fills itself: the name of a file in the same folder, and a SHA-256.
WEIGHTS_REFERENCE = r"\$\{weights:([A-Za-z0-9_][A-Za-z0-9_.-]*\.weights):([0-9a-f]{64})\}"
_PATH_WITH_ESCAPES = r"""["'][A-Za-z]:(?:\\[abfnrtv][\w .-]++)+(?:\\\\[\w .-]*+)*["']"""

BYTE_ORDER_MARK = Rule(
    "byte-order-mark",
    reason="TensorFlow and protoc refuse a file that starts with a byte order mark. Editors do not show it.",
    bad="\ufeffid: 1\n",
    good="id: 1\n",
    fix="`--fix` and `pbtxt fmt` remove it.",
    severity="warning",
)
WINDOWS_PATH = Rule(
    "windows-path",
    reason="In a string, `\\t` and `\\n` are a tab and a newline, so the path that is read is not the one meant.",
    bad='path: "D:\\train\\new"\n',
    good='path: "D:/train/new"\n',
    fix="Use forward slashes, or double the backslashes.",
    severity="warning",
)
UNFILLED_PLACEHOLDER = Rule(
    "unfilled-placeholder",
    reason="`${name}` and `%name%` belong to a template. No protobuf parser reads the file until they are filled in.",
    bad="max_batch_size: ${batch}\n",
    good="max_batch_size: 8\n",
    fix="Fill the template, or turn this rule off for template files.",
)
NONSTANDARD_SYNTAX = Rule(
    "nonstandard-syntax",
    reason="Protobuf's parsers read neither triple-quoted strings nor here-documents. Here-documents are accepted "
    "in TensorFlow's api_def files, and in files of no known type.",
    bad="# proto-message: google.protobuf.StringValue\nvalue: <<END\ntext\nEND\n",
    good='# proto-message: google.protobuf.StringValue\nvalue: "text"\n',
    fix="Write an ordinary string.",
)
UNNAMED_MESSAGE = Rule(
    "unnamed-message",
    reason="txtpbfmt formats a sequence of messages without field names, but protobuf's parsers refuse it.",
    bad="{ id: 1 }\n",
    good="item { id: 1 }\n",
    fix="Name the field.",
)


def for_token(text: str, token: Token, starts_field: bool) -> Diagnostic | None:
    kind, start, end = token
    if kind == "STRING":
        if text.startswith(":\\", start + 2) and re.compile(_PATH_WITH_ESCAPES).fullmatch(text, start, end):
            message = "this looks like a Windows path, but its backslashes are escapes such as tab and newline"
            hint = "double the backslashes, or use forward slashes"
            fix = double_backslashes(text, start, end)
            return WINDOWS_PATH.at(message, start, end, hint, fix)
        return None
    # Where a field should start, a reference would be the value of nothing.
    if kind == "PLACEHOLDER" and not starts_field and re.compile(WEIGHTS_REFERENCE).fullmatch(text, start, end):
        return None
    if kind == "HEREDOC":
        message = "a here-document is not standard text format; TensorFlow takes it only in api_def files"
        return NONSTANDARD_SYNTAX.at(message, start, text.index("\n", start))
    if text[start] in "\"'":
        message = "a triple-quoted string is not standard text format"
        return NONSTANDARD_SYNTAX.at(message, start, start + 3)
    message = f"placeholder `{shorten(text[start:end])}` is not filled in"
    return UNFILLED_PLACEHOLDER.at(message, start, end)


def double_backslashes(text: str, start: int, end: int) -> Fix:
    doubled = re.sub(r"\\\\?", r"\\\\", text[start:end])
    return Fix("Double the backslashes", (Edit(start, end, doubled),))


def opens_heredoc(text: str, start: int) -> bool:
    return re.compile(r"<<\w++[ \t\r]*+(?:\n|\Z)").match(text, start) is not None


def unnamed_message(start: int) -> Diagnostic:
    return UNNAMED_MESSAGE.at("this message has no field name", start, start + 1)


def byte_order_mark() -> Diagnostic:
    message = "the file starts with a byte order mark, which TensorFlow and protoc refuse"
    fix = Fix("Remove the byte order mark", (Edit(0, 1, ""),), safe=True)
    return BYTE_ORDER_MARK.at(message, 0, 1, "`pbtxt fmt` and `check --fix` remove it", fix)

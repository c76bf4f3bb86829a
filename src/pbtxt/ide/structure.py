"""The outline, folding, selection ranges and semantic tokens."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from pbtxt.ide.editor import Editor
from pbtxt.ide.snapshot import Span
from pbtxt.message.locate import headline
from pbtxt.syntax.comments import comment_spans, has_comment
from pbtxt.syntax.literals import is_string
from pbtxt.syntax.tables import COMMENT
from pbtxt.syntax.tokens import pieces
from pbtxt.syntax.tree import Block, Compound, Garbled, Scalar
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import line_start

TOKEN_TYPES = (
    "comment",
    "property",
    "string",
    "number",
    "keyword",
    "enumMember",
    "function",
    "variable",
    "parameter",
    "macro",
)
TOKEN_MODIFIERS = ("declaration", "deprecated")
_DEEPEST_HEADING = 8
_LONGEST_TOKEN = 100_000


class Heading:
    """`kind` is `node`, `op`, `attr` or `message`."""

    def __init__(self, name: str, detail: str, kind: str, span: Span, name_span: Span, children: list[Heading]) -> None:
        self.name, self.detail, self.kind = name, detail, kind
        self.span, self.name_span = span, name_span
        self.children = children


class SemanticToken(NamedTuple):
    start: int
    end: int
    type: str
    modifier: str = ""


def outline(editor: Editor, message: SyntaxNode | None = None, depth: int = 0) -> list[Heading]:
    headings = []
    message = message or editor.root
    types: dict[str, str] = {}
    for child in message.messages_between(0, len(editor.text)):
        if (name := child.name) not in types:
            types[name] = editor.type_name(child)
        if label := editor.label(child, types[name]):
            children = outline(editor, child, depth + 1) if depth < _DEEPEST_HEADING and label.has_children else []
            span = (child.name_start, child.value_end)
            headings.append(Heading(label.name, label.detail, label.icon, span, headline(label.named), children))
    return headings


def folds(editor: Editor, limit: int) -> list[tuple[Span, bool]]:
    """Blocks of several lines, the outermost first, and then runs of comments, which are flagged."""
    text = editor.text
    found: list[tuple[Span, bool]] = []
    level = [editor.root]
    while level and len(found) < limit:
        outer, level = level, []
        for child in chain.from_iterable(map(SyntaxNode.children, outer)):
            if len(found) < limit and child.is_block and text.find("\n", child.value_start, child.value_end) >= 0:
                found.append(((child.name_start, child.value_end - 1), False))
                level.append(child)
    if len(found) < limit and has_comment(text):
        found += [(run.span(), True) for run in re.finditer(rf"(?m)^[ \t]*+{COMMENT}(?:\n[ \t]*+{COMMENT})+", text)]
    return found[:limit]


def selections(editor: Editor, offset: int) -> list[Span]:
    """From the whole text down to the smallest thing at the offset."""
    spans = [(0, len(editor.text))]
    for node in editor.path_to(offset):
        value = (node.value_start, node.value_end)
        inside = (
            (value[0] + 1, value[1] - 1) if node.is_block or editor.text[value[0] : value[0] + 1] in "\"'" else value
        )
        nested = [(node.name_start, node.value_end), (node.name_start, node.name_end), value, inside]
        for start, end in nested:
            if spans[-1][0] <= start <= offset <= end <= spans[-1][1] and (start, end) != spans[-1] and start < end:
                spans.append((start, end))
    return spans


def tokens(editor: Editor, start: int, end: int) -> list[SemanticToken]:
    """Those that overlap a stretch of text, in order. None spans a line break."""
    text, found = editor.text, []
    gap_start = line_start(text, start)
    for token in [*_field_tokens(editor, editor.root, gap_start, end), SemanticToken(min(end, len(text)), end, "")]:
        for comment in comment_spans(text, gap_start, max(token.start, gap_start)):
            found += _on_each_line(text, SemanticToken(*comment, "comment"))
        gap_start = max(gap_start, token.end)
        if token.type and token.end - token.start < _LONGEST_TOKEN:
            found += _on_each_line(text, token)
    return found


def _on_each_line(text: str, token: SemanticToken) -> list[SemanticToken]:
    lines = re.compile(r"[^\r\n]+").finditer(text, token.start, token.end)
    return [token._replace(start=line.start(), end=line.end()) for line in lines]


def _field_tokens(editor: Editor, message: SyntaxNode, start: int, end: int) -> Iterator[SemanticToken]:
    info, owner = editor.type_of(message), editor.type_name(message)
    for child in message.children_between(start, end):
        field = info.find(child.name) if info and not message.is_list else None
        modifier = "deprecated" if field and field.is_deprecated else ""
        yield SemanticToken(child.name_start, child.name_end, "property", modifier)
        if isinstance(child.field, Block):
            yield from _field_tokens(editor, child, start, end)
        else:
            owner_type = editor.type_name(child.owner) if message.is_list else owner
            yield from _value_tokens(child, child.field, *editor.string_token(child, owner_type))


def _value_tokens(node: SyntaxNode, scalar: Scalar, string_type: str, modifier: str) -> Iterator[SemanticToken]:
    at = node.value_start
    for gap, value in pieces(scalar.value) if isinstance(scalar, Compound) else [("", scalar.value)]:
        at += len(gap) + len(value)
        if is_string(value):
            yield SemanticToken(at - len(value), at, string_type, modifier)
        elif value and not isinstance(scalar, Garbled):
            yield SemanticToken(at - len(value), at, _word_type(value))


def _word_type(value: str) -> str:
    if "$" in value or value[0] == "%":
        return "macro"
    if value[0] in "-.0123456789" or value.lower() in ("inf", "infinity", "nan"):
        return "number"
    return "keyword" if value in ("true", "false", "True", "False") else "enumMember"

"""What is being typed at an offset. The tolerant tree makes half-typed text ordinary."""

import re
from typing import NamedTuple

from pbtxt.syntax.comments import has_comment
from pbtxt.syntax.tree import Block, Scalar
from pbtxt.syntax.view import SyntaxNode

_LONGEST_INDENT = 200
_LONGEST_VALUE = 2000


class Cursor(NamedTuple):
    """The name of a field of `message` is being typed or, if `is_value`, a value of the field `node`."""

    offset: int
    message: SyntaxNode
    # The field that the cursor is in, if it has been begun.
    node: SyntaxNode | None
    is_value: bool
    # The text that a completion replaces. In a string, it starts after the quote and includes the closing one.
    start: int
    end: int
    prefix: str
    quote: str = ""


def cursor_at(text: str, root: SyntaxNode, offset: int) -> Cursor | None:
    """None where nothing can be completed, as in a comment."""
    block = root
    while True:
        child = block.child_at(offset - 1)
        if child is None or not child.name_start < offset <= child.value_end:
            return _between(text, block, child, offset)
        if offset <= child.name_end:
            return Cursor(
                offset, block, child, False, child.name_start, child.name_end, text[child.name_start : offset]
            )
        field = child.field
        if offset <= child.value_start:
            return _after_name(text, child, offset)
        if isinstance(field, Scalar):
            return _in_value(text, child, offset)
        if offset == child.value_end and field.closer:
            return _between(text, block, child, offset)
        block = child


def bracket_cursor(text: str, root: SyntaxNode, offset: int) -> Cursor | None:
    """In a name in brackets. Half of one is no token, so the tree is asked about the place before it."""
    typed = re.search(r"\[[\w./-]*\Z", line_before(text, offset), re.ASCII)
    before = cursor_at(text, root, offset - len(typed[0])) if typed else None
    if typed is None or before is None or before.is_value or before.node:
        return None
    rest = re.compile(r"[\w./-]*\]?", re.ASCII).match(text, offset)
    assert rest
    return Cursor(offset, before.message, None, False, before.offset, rest.end(), typed[0])


def line_before(text: str, offset: int) -> str:
    """Or the end of it, on a line that holds a whole graph."""
    return text[max(offset - _LONGEST_INDENT, 0) : offset].rpartition("\n")[2]


def _in_comment(gap: str) -> bool:
    return bool(has_comment(gap.rpartition("\n")[2]))


def _empty_value(node: SyntaxNode, offset: int) -> Cursor:
    assert node.owner
    return Cursor(offset, node.owner, node, True, offset, offset, "")


def _after_name(text: str, node: SyntaxNode, offset: int) -> Cursor | None:
    joint = text[node.name_end : offset]
    return _empty_value(node, offset) if ":" in joint and not _in_comment(joint) else None


def _between(text: str, block: SyntaxNode, child: SyntaxNode | None, offset: int) -> Cursor | None:
    if child and offset <= child.name_start:
        previous = child.previous()
    else:
        previous = child or (block.child_at(block.body_end - 1) if offset >= block.body_end else None)
    gap = text[previous.value_end if previous else block.value_start : offset]
    if _in_comment(gap):
        return None
    if block.is_list:
        return _empty_value(block, offset) if previous is None or "," in gap else None
    awaits_value = previous and isinstance(previous.field, Scalar) and not previous.field.value
    if previous and awaits_value and ":" in previous.field.joint and "\n" not in gap:
        return _empty_value(previous, offset)
    return Cursor(offset, block, None, False, offset, offset, "")


def _in_value(text: str, node: SyntaxNode, offset: int) -> Cursor | None:
    assert node.owner and not isinstance(node.field, Block)
    start, end, value = node.value_start, node.value_end, node.field.value
    if "\n" in value or len(value) > _LONGEST_VALUE:
        return None
    if value[0] not in "\"'":
        return Cursor(offset, node.owner, node, True, start, end, text[start:offset])
    closed = re.fullmatch(rf"{value[0]}(?:[^\\{value[0]}]|\\.)*{value[0]}", value) and not _swallows(text, node, offset)
    if closed and offset == end:
        return None
    # Of a string that is still open, only the word at the cursor is part of it.
    rest = re.compile(rf"[\w/:.>^-]*{value[0]}?").match(text, offset)
    end = end if closed or rest is None else rest.end()
    return Cursor(offset, node.owner, node, True, start + 1, end, text[start + 1 : offset], value[0])


def _swallows(text: str, node: SyntaxNode, offset: int) -> bool:
    """Whether an open string seems closed only by the quote that opens the next one on its line."""
    return re.search(r"\s\w+:\s*[\"']\Z", text[offset : node.value_end]) is not None

"""Text edits that change one field and leave every other line as it is."""

from __future__ import annotations

import re

from pbtxt.syntax.comments import blanked, comments_in, is_about_file
from pbtxt.syntax.tables import SEPARATORS
from pbtxt.syntax.tree import Block
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import BYTE_ORDER_MARK, Edit, line_end_near, line_start

# Two characters that would be one token without a space between them.
_JOINED = re.compile(r"[\w.][\w$]")


def indent_of(text: str, node: SyntaxNode) -> str | None:
    """The indentation of a field that starts its line."""
    # Going back only over blanks keeps this quick on a line that holds a whole graph.
    start = end = node.name_start
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start:end] if text[start - 1 : start] in ("", "\n", BYTE_ORDER_MARK) else None


def has_own_lines(text: str, node: SyntaxNode) -> bool:
    return (node.field.trail.endswith("\n") or node.end == len(text)) and indent_of(text, node) is not None


def indent_step(text: str, node: SyntaxNode) -> str:
    """What the file indents a level by, going by the nearest field that shows it."""
    inner: SyntaxNode | None = node.child(0) if node.items() else node
    while inner and inner.parent and inner.parent.parent:
        deep, shallow = indent_of(text, inner), indent_of(text, inner.parent)
        if deep and shallow is not None and deep.startswith(shallow) and deep != shallow:
            return deep[len(shallow) :]
        inner = inner.parent
    first = next((child for child in node.children() if child.is_block), None) if node.parent is None else None
    return (indent_of(text, first.child(0)) if first and first.items() else None) or "  "


def reindented(lines: str, indent: str, step: str, line_end: str) -> str:
    """Lines in the standard layout, fitted to the file. The first is taken to be indented already."""
    first, *rest = lines.split("\n")
    fitted = [indent + step * ((len(line) - len(line.lstrip(" "))) // 2) + line.lstrip(" ") for line in rest]
    return line_end.join([first, *fitted])


def replace_value(text: str, node: SyntaxNode, value: str) -> Edit:
    colon = "" if value[0] in "{<" or ":" in blanked(node.field.joint) or not node.item.name else ":"
    start = node.name_end if colon else node.value_start
    if "\n" in value:
        line = text[line_start(text, node.name_start) : node.name_start]
        indent = line[: len(line) - len(line.lstrip(" \t"))]
        value = reindented(value, indent, indent_step(text, node), line_end_near(text, node.value_start))
    return Edit(start, node.value_end, colon + text[start : node.value_start] + value)


def comments_above(text: str, node: SyntaxNode, comments: list[str]) -> list[Edit]:
    indent = indent_of(text, node) or ""
    lines = "".join([comment.rstrip("\r") + line_end_near(text, node.name_start) + indent for comment in comments])
    return [Edit(node.name_start, node.name_start, lines)] if comments else []


def insert(text: str, parent: SyntaxNode, after: SyntaxNode | None, short: list[str], long: list[str]) -> list[Edit]:
    """Add fields after a sibling, or items at the end of a list. Each is given on one line and on many."""
    comma = [Edit(after.value_end, after.value_end, ",")] if after and parent.is_list else []
    between = "," if parent.is_list else ""
    one_line, many_lines = f"{between} ".join(short), f"{between}\n".join(long)
    block, step = parent.field, indent_step(text, parent)
    assert isinstance(block, Block)
    if after and has_own_lines(text, after):
        at, indent = after.end, indent_of(text, after) or ""
        if after.is_block and "\n" not in text[after.name_start : after.value_end]:
            many_lines = f"{between}\n".join(short)
    elif after:
        at = after.value_end + after.field.trail.startswith(SEPARATORS)
        return [*comma, Edit(at, at, " " + one_line)]
    elif parent.parent is None:
        at, indent = len(text), ""
    elif block.opener.endswith("\n"):
        at, indent = parent.body_end, (indent_of(text, parent) or "") + step
    else:
        padded = one_line if parent.is_list else f" {one_line}" + ("" if block.gap else " ")
        return [Edit(parent.body_end, parent.body_end, padded)]
    line_end = line_end_near(text, max(at - 1, 0))
    lines = indent + reindented(many_lines, indent, step, line_end)
    at_line_start = text[at - 1 : at] in ("", "\n", BYTE_ORDER_MARK)
    return [*comma, Edit(at, at, lines + line_end if at_line_start else line_end + lines)]


def remove(text: str, node: SyntaxNode) -> list[Edit]:
    """Remove a field with the comments in and beside it. Those above it stay."""
    edits = []
    previous, parent = node.previous(), node.parent
    if previous and parent and parent.is_list and node.index == len(parent.items()) - 1:
        comma = previous.value_end + _separator_end(previous.field.trail) - 1
        edits.append(Edit(comma, comma + 1, ""))
    if has_own_lines(text, node):
        start = max(line_start(text, node.name_start), node.start)
        return [*edits, Edit(start, node.end, "")]
    start, end = node.name_start, node.value_end + _separator_end(node.field.trail)
    if indent_of(text, node) is None and text[start - 1] != "[":
        start = max(node.start, start - (len(node.field.lead) - len(node.field.lead.rstrip(" \t"))))
    else:
        end += text.startswith(" ", end)
    would_join = start > 0 and end < len(text) and _JOINED.fullmatch(text[start - 1] + text[end])
    return [*edits, Edit(start, end, " " if would_join else "")]


def remove_with_comments(text: str, node: SyntaxNode) -> list[Edit]:
    """Also remove the comments right above the field, which would else seem to be about the next one."""
    *commas, removal = remove(text, node)
    start = removal.start
    if has_own_lines(text, node):
        while start > node.start:
            above = max(line_start(text, start - 1), node.start)
            if all(map(is_about_file, comments_in(text[above:start]))):
                break
            start = above
    return [*commas, removal._replace(start=start)]


def _separator_end(trail: str) -> int:
    return len(blanked(trail).rstrip())


def move(text: str, node: SyntaxNode, after: SyntaxNode) -> list[Edit]:
    """Move a field down to just after a sibling, with the comments above and beside it."""
    own_lines = has_own_lines(text, node) and has_own_lines(text, after)
    if own_lines and node.item.name and after.item.name:
        moved = text[node.start : node.end]
        if not after.field.trail.endswith("\n"):
            moved = line_end_near(text, node.start) + moved.rstrip("\r\n")
        return [Edit(node.start, node.end, ""), Edit(after.end, after.end, moved)]
    owner = node.owner
    assert owner
    passed = [each for each in owner.all(node.name) if node.start <= each.start <= after.start]
    values = [text[each.value_start : each.value_end] for each in passed]
    return [
        Edit(each.value_start, each.value_end, new) for each, new in zip(passed, [*values[1:], values[0]], strict=True)
    ]

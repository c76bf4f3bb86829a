"""Text edits that change some fields and leave every other line as it is. A field's comments go where it goes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pbtxt.syntax.comments import blanked, comment_spans, comments_in, comments_in_value, is_about_file
from pbtxt.syntax.style import (
    Indentation,
    ends_line,
    field_like,
    has_own_lines,
    indent_of,
    is_on_one_line,
    lines_at,
    model_for,
    starts_line,
    value_like,
)
from pbtxt.syntax.tree import Block, Scalar
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import BYTE_ORDER_MARK, Edit, line_start

# What may follow a value with no space between, or else the end of the text.
_DELIMITER = re.compile(r"[\s,;\]}>]|\Z")
_BLANKS = re.compile(r"[ \t]*")
_BLANK_LINE_OR_CLOSER = re.compile(r"[ \t]*(?:[\r\n\]}>]|\Z)")


def replace(text: str, node: SyntaxNode, new: Scalar | Block) -> list[Edit]:
    """Give a field the value of `new`. The comments in the old value move above the field."""
    lines = None if not node.is_block or is_on_one_line(text, node) else lines_at(text, node)
    value = value_like(text, new, node, lines)
    if not _DELIMITER.match(text, node.value_end) and value[-1] not in "\"'}>":
        value += " "
    edits = [Edit(node.value_start, node.value_end, value)]
    if isinstance(new, Scalar) and node.item.name and ":" not in blanked(node.field.joint):
        edits.insert(0, Edit(node.name_end, node.name_end, ":"))
    if comments := comments_in_value(node.field):
        indent, _, line_end = lines_at(text, node)
        above = "".join([comment.rstrip("\r") + line_end + indent for comment in comments])
        edits.insert(0, Edit(node.name_start, node.name_start, above))
    return edits


def reorder(text: str, nodes: Sequence[SyntaxNode], order: Sequence[int]) -> list[Edit]:
    """Put the value of `nodes[order[at]]` where that of `nodes[at]` is."""
    moves = [(nodes[at], nodes[source]) for at, source in enumerate(order) if at != source]
    # On a shared line nothing says which value a comment is about.
    spans_of = _spans_with_comments if all(has_own_lines(text, node) for node, _ in moves) else _value_span
    edits = []
    for target, source in moves:
        for (start, end), span in zip(spans_of(text, target), spans_of(text, source), strict=True):
            edits.append(Edit(start, end, text[slice(*span)]))
        if not _DELIMITER.match(text, target.value_end) and not comments_in(target.field.trail):
            edits.append(Edit(target.value_end, target.value_end, " "))
    return edits


def _value_span(text: str, node: SyntaxNode) -> list[tuple[int, int]]:
    return [(node.value_start, node.value_end)]


def _spans_with_comments(text: str, node: SyntaxNode) -> list[tuple[int, int]]:
    """The lines of comments above a field, its value, and the comment beside it."""
    beside = _separator_end(node)
    line_end = beside + len(text[beside : node.end].rstrip("\r\n"))
    above = (_comments_start(text, node), _line_start(text, node))
    return [above, *_value_span(text, node), (beside, line_end)]


def _separator_end(node: SyntaxNode) -> int:
    """Where a field ends, with its comma or semicolon."""
    return node.value_end + len(blanked(node.field.trail).rstrip())


def _line_start(text: str, node: SyntaxNode) -> int:
    return node.name_start - len(indent_of(text, node) or "")


def _comments_start(text: str, node: SyntaxNode) -> int:
    """Where the comments right above a field start. Those that open the file, or speak of it, are not the field's."""
    start = own_line = _line_start(text, node)
    while start > node.start:
        above = max(line_start(text, start - 1), node.start)
        if all(map(is_about_file, comments_in(text[above:start]))):
            return start
        start = above
    return own_line if text[max(start - 2, 0) : start] in ("", BYTE_ORDER_MARK) else start


class Items:
    """Removals from one message or list, and additions to it. They share commas and spaces, so are made together."""

    def __init__(self, text: str, holder: SyntaxNode) -> None:
        self._text, self._holder = text, holder
        self._removed: dict[int, SyntaxNode] = {}
        self._added: dict[int, list[Scalar | Block]] = defaultdict(list)

    def remove(self, child: SyntaxNode) -> None:
        self._removed[child.index] = child

    def add(self, new: Scalar | Block, after: int) -> None:
        """`after` is the index of a child, or -1 in an empty holder."""
        self._added[after].append(new)

    def edits(self) -> list[Edit]:
        # What is added after a removed child goes after the last one that stays, or to the start.
        added: dict[int, list[Scalar | Block]] = defaultdict(list)
        runs = list(self._runs())
        before_run = {node.index: run[0].index - 1 for run in runs for node in run} if self._added else {}
        for after in sorted(self._added):
            added[before_run.get(after, after)] += self._added[after]
        edits = [each for after in added if after >= 0 for each in self._after(self._holder.child(after), added[after])]
        for run in runs:
            removals = self._remove_run(run)
            if run[0].index == 0 and -1 in added:
                removals[0] = self._in_place_of(removals[0], run[0], added.pop(-1))
            elif run[0].index - 1 not in added:
                edits += self._dangling_comma(run)
            edits += removals
        return [*edits, self._into_empty(added[-1])] if -1 in added else edits

    def _runs(self) -> Iterator[list[SyntaxNode]]:
        """The removed children, with those in a row together."""
        run: list[SyntaxNode] = []
        for index in sorted(self._removed):
            run.append(self._removed[index])
            if index + 1 not in self._removed:
                yield run
                run = []

    def _dangling_comma(self, run: list[SyntaxNode]) -> list[Edit]:
        is_last_in_list = self._holder.is_list and run[-1].index == len(self._holder.items()) - 1
        previous = run[0].previous() if is_last_in_list else None
        end = _separator_end(previous) if previous else 0
        return [Edit(end - 1, end, "")] if previous and end > previous.value_end else []

    def _remove_run(self, run: list[SyntaxNode]) -> list[Edit]:
        text, last = self._text, run[-1]
        edits: list[Edit] = []
        for first in reversed(run):
            if first is not run[0] and not starts_line(text, first.start):
                continue
            if indent_of(text, first) is not None and ends_line(text, last):
                start = _comments_start(text, first)
                follows = edits[-1].end if edits and edits[-1].start == last.end else last.end
                # Blank lines would else pile up.
                if text[first.start : start].isspace() and _BLANK_LINE_OR_CLOSER.match(text, follows):
                    start = first.start
                edits.append(Edit(start, last.end, ""))
            else:
                edits.append(self._remove_within_line(first, last))
            last = self._removed.get(first.index - 1, last)
        return edits[::-1]

    def _remove_within_line(self, first: SyntaxNode, last: SyntaxNode) -> Edit:
        text, end = self._text, _separator_end(last)
        if first.index == 0 and (beside := comment_spans(text, end, last.end)):
            # No other field is on the line for the comment to be about.
            end = beside[-1][0] + len(text[slice(*beside[-1])].rstrip("\r"))
        if indent_of(text, first) is not None or text[first.name_start - 1] == "[":
            blanks = _BLANKS.match(text, end)
            return Edit(first.name_start, blanks.end() if blanks else end, "")
        start = first.start + len(first.field.lead.rstrip(" \t"))
        return Edit(start, end, "" if _DELIMITER.match(text, end) else " ")

    def _spelled(self, fields: list[Scalar | Block], lines: Indentation | None) -> str:
        text, holder = self._text, self._holder
        between = " " if lines is None else lines.end + lines.indent
        if holder.is_list:
            model = holder.child(len(holder.items()) - 1) if holder.items() else None
            return f",{between}".join([value_like(text, each, model, lines) for each in fields])
        is_message = {each.name: isinstance(each, Block) for each in fields}
        models = {name: model_for(text, holder, name, is_message[name]) for name in is_message}
        return between.join([field_like(text, each, models[each.name], lines) for each in fields])

    def _as_lines(self, at: int, fields: list[Scalar | Block], lines: Indentation) -> str:
        spelled = lines.indent + self._spelled(fields, lines)
        return spelled + lines.end if starts_line(self._text, at) else lines.end + spelled

    def _after(self, anchor: SyntaxNode, fields: list[Scalar | Block]) -> list[Edit]:
        text, at = self._text, _separator_end(anchor)
        comma = [Edit(at, at, ",")] if self._holder.is_list and at == anchor.value_end else []
        if has_own_lines(text, anchor):
            return [*comma, Edit(anchor.end, anchor.end, self._as_lines(anchor.end, fields, lines_at(text, anchor)))]
        return [*comma, Edit(at, at, " " + self._spelled(fields, None) + ("" if _DELIMITER.match(text, at) else " "))]

    def _in_place_of(self, removal: Edit, first: SyntaxNode, fields: list[Scalar | Block]) -> Edit:
        text, (start, end, _) = self._text, removal
        if starts_line(text, start) and (starts_line(text, end) or end == len(text)):
            return Edit(start, end, self._as_lines(start, fields, lines_at(text, first)))
        before = text[start : first.name_start]
        return Edit(start, end, before + self._spelled(fields, None) + ("" if _DELIMITER.match(text, end) else " "))

    def _into_empty(self, fields: list[Scalar | Block]) -> Edit:
        text, holder = self._text, self._holder
        at = holder.body_end if holder.parent else len(text)
        if holder.parent is None or starts_line(text, at):
            lines = lines_at(text, holder)
            indent = lines.indent + lines.step if holder.parent else ""
            return Edit(at, at, self._as_lines(at, fields, lines._replace(indent=indent)))
        spelled = self._spelled(fields, None)
        return Edit(at, at, spelled if holder.is_list else f" {spelled}" + ("" if text[at : at + 1].isspace() else " "))

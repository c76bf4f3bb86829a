"""Ways to take whole fields at once. Each gives just what the tables would, which a property test holds them to."""

from __future__ import annotations

import re

from pbtxt.syntax.fast.templates import Templates
from pbtxt.syntax.literals import string_end
from pbtxt.syntax.tables import TERMINALS
from pbtxt.syntax.tokens import GAP, LINE_REST, end_of
from pbtxt.syntax.tree import HOLE, WINDOW, Item, Run, Scalar

_NAME = TERMINALS["NAME"]
_TRAIL = f"[,;]?{LINE_REST}"
_HEAD = re.compile(
    rf"({GAP})({_NAME})(?:([ \t]*+:[ \t]*+)"
    rf'(?:("[^"\\\n\0]*+"|-?{TERMINALS["NUMBER"]}|{_NAME})({_TRAIL})|("))'
    rf"|[ \t]*+:?[ \t]*+(?:(\{{)\r?\n|(\{{)))"
)
_PLAIN_SCALAR, _ESCAPED_STRING, _BLOCK = 5, 6, 7
_FIELD_TRAIL = re.compile(_TRAIL)
_CANNOT_CONTINUE = re.compile(rf"{GAP}(?:[A-Za-z_}}>\[]|\Z)")
_DECIMAL = r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?(?:[eE][-+]?[0-9]++)?(?![A-Za-z0-9_.])"
_SHORTEST_RUN = 8
_FIELD_RUN = rf"([ \t]*+{_NAME} *+: *+){_DECIMAL}(,?(?:\r?\n)?)(?:\1{_DECIMAL}\2){{{_SHORTEST_RUN},4096}}"
_LIST_RUN = rf"([ \t]*+){_DECIMAL}(,(?:\r?\n)?)(?:\1{_DECIMAL}\2){{{_SHORTEST_RUN},4096}}"
_BALANCED = r"[^{}]*+\}"
for _ in range(9):
    _BALANCED = rf"[^{{}}]*+(?:\{{{_BALANCED}[^{{}}]*+|(?!))*+\}}"


class Shortcuts:
    """Finished fields by their text. A guess at where a field ends is only a key, so a wrong one costs a miss."""

    def __init__(self, templates: Templates | None = None) -> None:
        self.known: dict[str, Item] = {}
        self._templates = templates
        self._balanced: re.Pattern[str] | None = None

    def take_fields(self, text: str, start: int, stop: int, room: int, items: list[Item]) -> int:
        """Append the fields from `start` that end by `stop` and are at most `room` high. Returns where they end."""
        known = self.known
        head_at = _HEAD.match
        position = start
        item: Item | None
        name, repeats = "", 0
        while head := head_at(text, position):
            form = head.lastindex
            if form == _PLAIN_SCALAR:
                key = head[0]
                end = head.end()
                if (item := known.get(key)) is None:
                    item = known[key] = Scalar(head[1], head[2], head[3], head[4], head[5], end - position)
                if item.name != name:
                    name, repeats = item.name, 0
                elif (repeats := repeats + 1) % _SHORTEST_RUN == 2 and (run := _run(_FIELD_RUN, text, position, item)):
                    item, end, repeats = run, position + run.width, 1
            else:
                item = self._string(text, head) if form == _ESCAPED_STRING else self._block(text, head)
                if item is None or item.height > room:
                    break
                end = position + item.width
            if end > stop:
                break
            items.append(item)
            position = end
            if form == _BLOCK and self._templates and len(items) > 3 and items[-4].name == item.name:
                position = self._templates.take_variants(text, position, stop, room, items)
        else:
            # A separator or another string may yet belong to the last field, so let the tables have it.
            if position > start and not _CANNOT_CONTINUE.match(text, position):
                position -= items.pop().width
        return position

    def _string(self, text: str, head: re.Match[str]) -> Item | None:
        start, quote = head.start(), head.end() - 1
        value_end, value = string_end(text, quote)
        if not value_end or text.startswith(":\\", quote + 2):
            return None
        end = end_of(_FIELD_TRAIL, text, value_end)
        scalar = Scalar(head[1], head[2], head[3], text[quote:value_end], text[value_end:end], end - start)
        if value is None:
            return self.known.setdefault(text[start:end], scalar)
        scalar.memo = (bytes, value)
        return scalar

    def _block(self, text: str, head: re.Match[str]) -> Item | None:
        start, inside = head.span()
        end = -1
        indent = head[1].rpartition("\n")[2]
        # Where the next line is indented further, the closing brace most likely stands under the name.
        if head.lastindex == _BLOCK and text[inside + len(indent) : inside + len(indent) + 1] in " \t":
            end = text.find(f"\n{indent}}}", inside, start + WINDOW)
        if end >= 0:
            end += len(indent) + 2
        else:
            self._balanced = self._balanced or re.compile(_BALANCED)
            if not (body := self._balanced.match(text, inside, start + WINDOW)):
                return None
            end = body.end()
        end = end + 1 if text[end : end + 1] == "\n" else end_of(_FIELD_TRAIL, text, end)
        key = text[start:end]
        # The brace may have been in a comment, which the key would then cut short.
        if key[-1] != "\n" and "#" in key.rpartition("\n")[2]:
            return None
        if (item := self.known.get(key)) is not None or self._templates is None:
            return item
        if (item := self._templates.variant(key)) and len(key) < 200:
            self.known[key] = item
        return item


def _run(pattern: str, text: str, start: int, first: Item) -> Run | None:
    if type(first) is not Scalar or first.flawed or first.value[0] not in "-0123456789":
        return None
    if HOLE in first.name:
        return None
    match = re.compile(pattern).match(text, start)
    if not match or match[2] != first.trail or match[1] != first.lead + first.name + first.joint:
        return None
    before = match[1]
    # The last one is left, since what follows it may still be part of it.
    values = text[start + len(before) : match.end() - len(match[2])].split(match[2] + before)[:-1]
    width = sum(map(len, values)) + len(values) * (first.width - len(first.value))
    return Run(first, values, width)


def list_run(text: str, start: int, like: Item) -> Run | None:
    """The numbers from `start` in a list, each with its comma, that are laid out `like` the item before."""
    return _run(_LIST_RUN, text, start, like)

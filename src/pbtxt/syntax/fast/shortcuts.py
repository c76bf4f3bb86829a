"""Taking whole fields at once: by their text, as a variant of a template, field by field, or as a run of numbers."""

from __future__ import annotations

import re
from typing import Final

from pbtxt.syntax.comments import has_comment
from pbtxt.syntax.fast import patterns
from pbtxt.syntax.fast.patterns import BLOCK_ON_LINES, ESCAPED_STRING, FIELD_TRAIL, PLAIN_SCALAR, RBRACE, SHORTEST_RUN
from pbtxt.syntax.fast.shorthands import HOLE, Run, Variant
from pbtxt.syntax.fast.templates import Templates
from pbtxt.syntax.literals import unescape_in_c
from pbtxt.syntax.tokens import REST_OF_LINE, end_of, token_at
from pbtxt.syntax.tree import WINDOW, Block, Item, Scalar

# A run is tried after this many like fields, and again every SHORTEST_RUN, so that failing costs little.
_LIKE_BEFORE_RUN: Final = 2
# After this many blocks of one name, those that follow are matched with templates many at a time.
_LIKE_BEFORE_BULK: Final = 4
# A variant this short is likely to come again just as it is.
_SHORT_VARIANT: Final = 200
# Beyond this length, Python's own escape decoder checks a string sooner than the grammar's regular expression does.
_LONG_STRING: Final = 1000


class Shortcuts:
    """Finished fields by their text. A guess at where a field ends is only a key, so a wrong one costs a miss."""

    def __init__(self, templates: Templates | None = None) -> None:
        self.known: dict[str, Item] = {}
        self._templates = templates

    def take_fields(self, text: str, start: int, stop: int, room: int, items: list[Item]) -> int:
        """Append the fields from `start` that end by `stop` and are at most `room` high. Returns where they end."""
        return self._take(text, start, stop, room, items, self._templates)

    def _take(self, text: str, start: int, stop: int, room: int, items: list[Item], templates: Templates | None) -> int:
        known, head_at = self.known, patterns.HEAD.match
        position = start
        item: Item | None
        name, repeats = "", 0
        while head := head_at(text, position):
            # Its groups are the lead, name and joint, and for a plain scalar the value and trail.
            form = head.lastindex
            if form == PLAIN_SCALAR:
                key, end = head[0], head.end()
                if (item := known.get(key)) is None:
                    item = known[key] = Scalar(head[1], head[2], head[3], head[4], head[5], end - position)
                if item.name != name:
                    name, repeats = item.name, 0
                elif (repeats := repeats + 1) % SHORTEST_RUN == _LIKE_BEFORE_RUN:
                    if run := _run(patterns.FIELD_RUN, text, position, item):
                        item, end, repeats = run, position + run.width, _LIKE_BEFORE_RUN - 1
            else:
                is_string = form == ESCAPED_STRING
                item = self._string(text, head, stop) if is_string else self._block(text, head, room, templates)
                if item is None or item.height > room:
                    break
                end = position + item.width
            if end > stop:
                break
            items.append(item)
            position = end
            if form == BLOCK_ON_LINES and templates and len(items) >= _LIKE_BEFORE_BULK:
                if items[-_LIKE_BEFORE_BULK].name == item.name:
                    position = templates.take_variants(text, position, stop, room, items)
        else:
            # A separator or another string may yet belong to the last field, so let the tables have it.
            if position > start and not patterns.NEXT_FIELD.match(text, position):
                position -= items.pop().width
        return position

    def take_numbers(self, text: str, start: int, items: list[Item]) -> int:
        """In a list, append the numbers from `start` that are laid out like the last item. Returns where they end."""
        if len(items) % SHORTEST_RUN == _LIKE_BEFORE_RUN:
            like = items[-1]
            while run := _run(patterns.LIST_RUN, text, start, like.template if isinstance(like, Run) else like):
                items.append(run)
                start += run.width
        return start

    def end_of_strings(self, text: str, start: int) -> int:
        """Where the plain strings end that follow another at `start`."""
        return end_of(re.compile(patterns.STRING_RUN), text, start)

    def _string(self, text: str, head: re.Match[str], stop: int) -> Item | None:
        start, quote = head.start(), head.end() - 1
        value_end, value = _string_end(text, quote, stop)
        # The parser has a notice for a Windows path.
        if not value_end or text.startswith(":\\", quote + 2):
            return None
        end = end_of(FIELD_TRAIL, text, value_end)
        scalar = Scalar(head[1], head[2], head[3], text[quote:value_end], text[value_end:end], end - start)
        if value is None:
            return self.known.setdefault(text[start:end], scalar)
        scalar.encoded = (bytes, value)
        return scalar

    def _block(self, text: str, head: re.Match[str], room: int, templates: Templates | None) -> Item | None:
        start, inside = head.span()
        end = -1
        indent = head[1].rpartition("\n")[2]
        # Where the next line is indented further, the closing brace most likely stands under the name.
        if head.lastindex == BLOCK_ON_LINES and text[inside + len(indent) : inside + len(indent) + 1] in " \t":
            closing = f"\n{indent}{RBRACE}"
            end = text.find(closing, inside, start + WINDOW)
        if end >= 0:
            end += len(closing)
        elif body := patterns.rest_of_block().match(text, inside, start + WINDOW):
            end = body.end()
        else:
            return None
        end = end + 1 if text[end : end + 1] == "\n" else end_of(FIELD_TRAIL, text, end)
        key = text[start:end]
        # The brace may have been in a comment, which the key would then cut short.
        if key[-1] != "\n" and has_comment(key.rpartition("\n")[2]):
            return None
        if (item := self.known.get(key)) is not None:
            return item
        item = (templates and templates.variant(key)) or self._field_by_field(text, head, end, room)
        if item and len(key) < (_SHORT_VARIANT if isinstance(item, Variant) else WINDOW):
            self.known[key] = item
        return item

    def _field_by_field(self, text: str, head: re.Match[str], end: int, room: int) -> Block | None:
        """A new block whose fields can all be taken. Any other is left to the tables."""
        if room < 1:
            return None
        opener = head.start(head.lastindex or 0)
        body = head.end() if head.lastindex == BLOCK_ON_LINES else end_of(REST_OF_LINE, text, opener + 1)
        items: list[Item] = []
        closing = patterns.CLOSING.match(text, self._take(text, body, end, room - 1, items, None))
        if closing is None or closing.end() != end:
            return None
        return Block(
            head[1], head[2], text[head.end(2) : opener], text[opener:body], items, closing[1], RBRACE, closing[2]
        )


def _run(pattern: str, text: str, start: int, like: Item) -> Run | None:
    if type(like) is not Scalar or like.flawed or HOLE in like.name:
        return None
    if like.value != HOLE and not like.value.lstrip("-")[:1].isdigit():
        return None
    match = re.compile(pattern).match(text, start)
    if not match or match[2] != like.trail or match[1] != like.lead + like.name + like.joint:
        return None
    before, after = match[1], match[2]
    # The last one is left, since what follows it may still be part of it.
    numbers = text[start + len(before) : match.end() - len(after)].split(after + before)[:-1]
    return Run(like, numbers, sum(map(len, numbers)) + len(numbers) * (like.width - len(like.value)))


def _string_end(text: str, start: int, stop: int) -> tuple[int, bytes | None]:
    """The end by `stop` of the valid double-quoted string at `start`, or 0; and its bytes, if those were made."""
    end = text.find('"', start + 1, stop)
    while end > 0 and text[end - 1] == "\\":
        first = end - 1
        while text[first - 1] == "\\":
            first -= 1
        # An even number of backslashes escape each other, and not the quote.
        if (end - first) % 2 == 0:
            break
        end = text.find('"', end + 1, stop)
    if end < 0:
        return 0, None
    if end - start > _LONG_STRING and text.find("\n", start, end) < 0 and text.find("\0", start, end) < 0:
        value = unescape_in_c(text[start + 1 : end])
        if value is not None:
            return end + 1, value
    kind, _, end = token_at(text, start)
    return end if kind == "STRING" else 0, None

"""Taking whole fields at once: by their text, as a variant of a template, field by field, or as a run of numbers."""

import re
from typing import Final

from pbtxt.memo import keep
from pbtxt.syntax.comments import has_comment
from pbtxt.syntax.fast import patterns
from pbtxt.syntax.fast.patterns import FIELD_TRAIL, LEAD, NAME, OPENER, QUOTE, RBRACE, SHORTEST_RUN, TRAIL, VALUE
from pbtxt.syntax.fast.shorthands import HOLE, Run, Variant
from pbtxt.syntax.fast.templates import Templates
from pbtxt.syntax.literals import unescape_in_c
from pbtxt.syntax.tokens import end_of, token_at
from pbtxt.syntax.tree import WINDOW, Block, Item, Scalar

# A run is tried after this many like fields, and again every SHORTEST_RUN, so that failing costs little.
_LIKE_BEFORE_RUN: Final = 2
# After this many blocks of one name, those that follow are matched with templates many at a time.
_LIKE_BEFORE_BULK: Final = 4
# A variant this short is likely to come again just as it is.
_SHORT_VARIANT: Final = 200
# Beyond this length, Python's own escape decoder checks a string sooner than the grammar's regular expression does.
_LONG_STRING: Final = 1000
_LONGEST_LINE: Final = 200
_MOST_KNOWN: Final = 2**14

_head_at: Final = patterns.HEAD.match


class _Head:
    """A field's text up to its value, or up to a block's first item. Fields that start alike share these strings."""

    def __init__(self, lead: str, name: str, joint: str, opener: str) -> None:
        self.lead, self.name, self.joint, self.opener = lead, name, joint, opener
        self.width = len(lead) + len(name) + len(joint) + len(opener)
        # For a block of several lines: what stands before a closing brace that is under the name.
        self.indent = lead.rpartition("\n")[2] if opener.endswith("\n") else ""
        self.closing = f"\n{self.indent}{RBRACE}" if opener.endswith("\n") else ""


class Shortcuts:
    """Finished fields by their text. A guess at where a field ends is only a key, so a wrong one costs a miss."""

    def __init__(self, templates: Templates | None = None) -> None:
        self._known: dict[str, Item] = {}
        self._heads: dict[str, _Head] = {}
        self._templates = templates

    def remember(self, text: str, item: Item) -> Item:
        return keep(self._known, text, item, _MOST_KNOWN)

    def take_fields(self, text: str, start: int, stop: int, room: int, items: list[Item]) -> int:
        """Append the fields from `start` that end by `stop` and are at most `room` high. Returns where they end."""
        end = self._take(text, start, stop, room, items, self._templates)
        # A separator or another string may yet belong to the last field, so let the tables have it.
        if end > start and not patterns.NEXT_FIELD.match(text, end):
            end -= items.pop().width
        return end

    def _take(self, text: str, start: int, stop: int, room: int, items: list[Item], templates: Templates | None) -> int:
        name, repeats = "", 0
        while start < stop:
            line = text[start : text.find("\n", start, start + _LONGEST_LINE) + 1]
            item = self._known.get(line)
            if item is None:
                head = self._heads.get(line)
                if head is None:
                    item = self._field(text, start, stop, room, templates)
                else:
                    item = self._block(text, start, head, room, templates)
                if item is None:
                    break
            if item.name != name:
                name, repeats = item.name, 0
            elif (repeats := repeats + 1) % SHORTEST_RUN == _LIKE_BEFORE_RUN:
                if run := _run(patterns.FIELD_RUN, text, start, item):
                    item, repeats = run, _LIKE_BEFORE_RUN - 1
            if item.height > room or start + item.width > stop:
                break
            items.append(item)
            start += item.width
            if templates is not None and isinstance(item, Variant) and len(items) >= _LIKE_BEFORE_BULK:
                if items[-_LIKE_BEFORE_BULK].name == name:
                    start = templates.take_variants(text, start, stop, room, items, item)
        return start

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

    def _field(self, text: str, start: int, stop: int, room: int, templates: Templates | None) -> Item | None:
        match = _head_at(text, start)
        if match is None:
            return None
        last = match.lastindex
        if last == OPENER:
            return self._block(text, start, self._head(match, match[0], match[OPENER]), room, templates)
        if last == QUOTE:
            return self._string(text, start, self._head(match, match[0][:-1], ""), stop)
        key: str = match[0]
        if (item := self._known.get(key)) is not None:
            return item
        value: str = match[VALUE]
        trail: str = match[TRAIL]
        head = self._head(match, key[: len(key) - len(value) - len(trail)], "")
        return self.remember(key, Scalar(head.lead, head.name, head.joint, value, trail, len(key)))

    def _head(self, match: re.Match[str], text: str, opener: str) -> _Head:
        if (head := self._heads.get(text)) is None:
            lead: str = match[LEAD]
            name: str = match[NAME]
            joint = text[len(lead) + len(name) : len(text) - len(opener)]
            head = keep(self._heads, text, _Head(lead, name, joint, opener))
        return head

    def _string(self, text: str, start: int, head: _Head, stop: int) -> Item | None:
        quote = start + head.width
        value_end, value = _string_end(text, quote, stop)
        # The parser has a notice for a Windows path.
        if not value_end or text.startswith(":\\", quote + 2):
            return None
        end = end_of(FIELD_TRAIL, text, value_end)
        scalar = Scalar(head.lead, head.name, head.joint, text[quote:value_end], text[value_end:end], end - start)
        if value is None:
            return self._known.get(text[start:end]) or self.remember(text[start:end], scalar)
        scalar.encoded = (bytes, value)
        return scalar

    def _block(self, text: str, start: int, head: _Head, room: int, templates: Templates | None) -> Item | None:
        if (closer := _guess_closer(text, start, head)) < 0:
            return None
        end = closer + len(RBRACE)
        end = end + 1 if text[end : end + 1] == "\n" else end_of(FIELD_TRAIL, text, end)
        key = text[start:end]
        # The brace may have been in a comment, which the key would then cut short.
        if not key.endswith("\n") and has_comment(key.rpartition("\n")[2]):
            return None
        if (item := self._known.get(key)) is not None:
            return item
        if templates is not None and (variant := templates.variant(key)) is not None:
            return self.remember(key, variant) if len(key) < _SHORT_VARIANT else variant
        block = self._field_by_field(text, start + head.width, head, closer, end, room) if room > 0 else None
        return self.remember(key, block) if block is not None and len(key) < WINDOW else block

    def _field_by_field(self, text: str, body: int, head: _Head, closer: int, end: int, room: int) -> Block | None:
        """A new block whose fields can all be taken. Any other is left to the tables."""
        items: list[Item] = []
        usual_gap = head.indent if head.closing else " "
        is_usual = text.endswith(usual_gap, body, closer)
        body_end = closer - len(usual_gap) if is_usual else closer
        taken = self._take(text, body, body_end, room - 1, items, None)
        if taken == body_end and is_usual:
            gap = usual_gap
        elif end_of(patterns.CLOSING, text, taken) == closer + len(RBRACE):
            gap = text[taken:closer]
        else:
            return None
        return Block(
            head.lead, head.name, head.joint, head.opener, items, gap, RBRACE, text[closer + len(RBRACE) : end]
        )


def _guess_closer(text: str, start: int, head: _Head) -> int:
    """Where the block's closing brace is, or -1."""
    inside = start + head.width
    # Where the next line is indented further, the brace most likely stands under the name.
    if head.closing and text[inside + len(head.indent) : inside + len(head.indent) + 1] in " \t":
        if (closing := text.find(head.closing, inside, start + WINDOW)) >= 0:
            return closing + len(head.closing) - len(RBRACE)
    body = patterns.rest_of_block().match(text, inside, start + WINDOW)
    return body.end() - len(RBRACE) if body else -1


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
    numbers = text[start + len(before) : text.rfind(after + before, start, match.end() - len(after))]
    return Run(like, numbers.replace(after + before, "\n"))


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

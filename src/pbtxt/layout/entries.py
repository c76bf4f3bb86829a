"""The fields of a block as entries that hold their comments and blank lines, grouped the way txtpbfmt groups them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Final

from pbtxt.syntax.comments import comments_in, has_comment, lines_of
from pbtxt.syntax.tables import COMMENT, SEPARATORS
from pbtxt.syntax.tokens import GAP, SEPARATOR
from pbtxt.syntax.tree import Block, Item, Scalar, exterior, spell

OFF, ON = "# txtpbfmt: off\n", "# txtpbfmt: on\n"


class Verbatim:
    """A region between `off` and `on`."""

    def __init__(self, text: str, has_fields: bool) -> None:
        self.text = text if text.endswith("\n") else text + "\n"
        self.has_fields = has_fields


# The lines above, where "" is a blank one, and what they stand above.
Entry = tuple[Sequence[str], Item | Verbatim | None]
_PLAIN_TRAILS: Final = ("\n", "")


def holds_messages(block: Block) -> bool:
    return not block.is_list or (bool(block.items) and isinstance(exterior(block.items[0]), Block))


@cache
def _trail_parts() -> re.Pattern[str]:
    return re.compile(rf"[ \t\r\v\f]*+({COMMENT})?(?:({GAP}){SEPARATOR})?(.*)", re.DOTALL)


def split_trail(field: Scalar | Block) -> tuple[str, str, str]:
    """The comment that stays beside a field, any lines between it and its separator, and the text that is left."""
    trail = field.trail
    if trail.startswith(SEPARATORS) and isinstance(field, Block) and holds_messages(field):
        trail = trail[1:]
    if trail in _PLAIN_TRAILS:
        return "", "", trail
    parts = _trail_parts().match(trail)
    assert parts
    return parts[1] or "", parts[2] or "", parts[3]


def comment_groups(gap: str) -> Iterator[list[str]]:
    """Each run of comment lines, led by "" if a blank line is before it. The last run touches what follows."""
    group: list[str] = []
    for blanks, comment in lines_of(gap.removeprefix("\n")):
        if comment:
            group.append(comment)
        elif group and group[-1]:
            yield group
            # After a comment, txtpbfmt keeps a blank line only if it is truly empty.
            group = [] if blanks else [""]
        else:
            group = [""]
    yield group if gap[-1:] == "\n" else group + comments_in(gap.rpartition("\n")[2])


def opening_comments(block: Block) -> list[str]:
    """The comments between a list's name and its first item."""
    gap = block.opener[1:] + (block.items[0].lead if block.items else block.gap)
    groups = [list(filter(None, group)) for group in comment_groups(gap) if any(group)]
    return comments_in(block.joint) + [line for group in groups for line in ("", *group)][1:]


def entries_of(block: Block, items: Sequence[Item]) -> list[Entry]:
    entries: list[Entry] = []
    # The text after the last field or bracket, whose comments belong to what follows.
    carry = block.opener[1:]
    # A `%template%` that stands for fields is laid out like a comment, and waits here for the field on its line.
    waiting: list[str] = []
    remaining = iter(items)
    item = next(remaining, None)
    while True:
        field = None if item is None else exterior(item)
        lead = block.gap if field is None else field.lead
        above: Sequence[str] = ()
        if waiting or carry not in _PLAIN_TRAILS or "\n" in lead or (field is None and has_comment(lead)):
            gap = carry + (item.lead if item else lead)
            if OFF in gap:
                regions = _Regions(gap, item, remaining, block)
                waiting = _add_regions(entries, regions, waiting)
                gap, item = regions.rest(), regions.item
                field = None if item is None else exterior(item)
            *apart, above = comment_groups(gap)
            entries += [(group, None) for group in apart]
            above, waiting = [*waiting, *above], []
        if field is None:
            return _finished(block, entries, above) if above or block.is_list else entries
        carry = field.trail
        if not field.name and isinstance(field, Scalar):
            waiting = [*above, field.value, *comments_in(carry)]
            if carry:
                entries.append((waiting, None))
                waiting, carry = [], "\n"
        else:
            entries.append((above, item))
            if carry not in _PLAIN_TRAILS:
                carry = _add_trail(entries, field)
        item = next(remaining, None)


def _add_regions(entries: list[Entry], regions: _Regions, waiting: list[str]) -> list[str]:
    """Returns what is still waiting."""
    for before, region in regions:
        entries += [(group, None) for group in [waiting, *comment_groups(before)] if any(group)]
        entries.append(((), region))
        waiting = []
    return waiting


def _add_trail(entries: list[Entry], field: Scalar | Block) -> str:
    """The comments between a field and its separator. Returns the text after that."""
    _, between, rest = split_trail(field)
    if between:
        entries += [(group, None) for group in comment_groups(between) if group]
    return rest


def _finished(block: Block, entries: list[Entry], last_comments: Sequence[str]) -> list[Entry]:
    if last_comments:
        entries.append((last_comments, None))
    if block.is_list and not any(isinstance(held, Verbatim) for _, held in entries):
        first = next(index for index, (_, held) in enumerate(entries) if held)
        entries[: first + 1] = [(opening_comments(block), entries[first][1])]
    elif block.is_list:
        entries.insert(0, (comments_in(block.joint), None))
    return entries


class _Regions:
    """Reads the verbatim regions that start in a gap. One gap may hold thousands, so it is never copied."""

    def __init__(self, gap: str, item: Item | None, remaining: Iterator[Item], block: Block) -> None:
        # The first item that no region has taken, and the gap before it, which has been read up to `_at`.
        self.item = item
        self._gap, self._at = gap, 0
        self._remaining, self._block = remaining, block

    def rest(self) -> str:
        return self._gap[self._at :]

    def __iter__(self) -> Iterator[tuple[str, Verbatim]]:
        """Each region, with one blank line above it if there is one, after the text before it."""
        while marker := re.compile(rf"(?:\n[ \t]*(\n)|\n|\A)([ \t]*){OFF}").search(self._gap, self._at):
            start = marker.start(1 if marker[1] else 2)
            yield self._gap[self._at : start], self._read(start)

    def _read(self, start: int) -> Verbatim:
        text: list[str] = []
        while (end := self._gap.find(ON, start)) < 0:
            item, gap = self.item, self._gap[start:]
            if item is None:
                self._gap, self._at = "", 0
                return Verbatim("".join(text) + gap.rstrip(" \t"), bool(text))
            body = spell(item)[len(item.lead) :]
            text += [gap, body]
            self.item = next(self._remaining, None)
            self._gap, start = self._block.gap if self.item is None else self.item.lead, 0
            if ON in body:
                self._gap, self._at = "\n" + self._gap, 0
                return Verbatim("".join(text), True)
        end += len(ON)
        # One blank line below belongs to the region, and any more are dropped. Reading goes on at a line's end.
        blank = re.compile(r"\n(?:\s*\n)?").match(self._gap, end)
        self._at = (blank.end() if blank else end) - 1
        return Verbatim("".join(text) + self._gap[start : end + bool(blank)], bool(text))

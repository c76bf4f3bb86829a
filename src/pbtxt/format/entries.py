"""The fields of a block as entries that hold their comments and blank lines, grouped the way txtpbfmt groups them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from pbtxt.syntax.tokens import GAP, comments_in
from pbtxt.syntax.tree import Block, Item, Scalar, outline, spell

OFF, ON = "# txtpbfmt: off\n", "# txtpbfmt: on\n"


class Verbatim:
    """A region between `off` and `on`."""

    def __init__(self, text: str, has_fields: bool) -> None:
        self.text = text if text.endswith("\n") else text + "\n"
        self.has_fields = has_fields


# The lines above, where "" is a blank one, and what they stand above.
Entry = tuple[Sequence[str], Item | Verbatim | None]


def holds_messages(block: Block) -> bool:
    return not block.is_list or (bool(block.items) and isinstance(outline(block.items[0]), Block))


def split_trail(field: Scalar | Block) -> tuple[str, str, str]:
    """The comment that stays beside a field, any lines between it and its separator, and the text that is left."""
    trail = field.trail
    if trail[:1] in (",", ";") and isinstance(field, Block) and holds_messages(field):
        trail = trail[1:]
    parts = re.match(rf"[ \t\r\v\f]*+(#[^\n]*+)?(?:({GAP})[,;])?(.*)", trail, re.DOTALL)
    assert parts
    return parts[1] or "", parts[2] or "", parts[3]


def comment_groups(gap: str) -> Iterator[list[str]]:
    """Each run of comment lines, led by "" if a blank line is before it. The last run touches what follows."""
    lines = gap.split("\n")
    group: list[str] = []
    for line in lines[1 if gap[:1] == "\n" else 0 : -1]:
        if "#" in line:
            group.append(line[line.index("#") :])
        elif any(group):
            yield group
            # After a comment, txtpbfmt keeps a blank line only if it is truly empty.
            group = [] if line else [""]
        else:
            group = [""]
    yield [*group, *comments_in(lines[-1])]


def opening_comments(block: Block) -> list[str]:
    """The comments between a list's name and its first item."""
    gap = block.opener[1:] + (block.items[0].lead if block.items else block.gap)
    groups = [list(filter(None, group)) for group in comment_groups(gap) if any(group)]
    return comments_in(block.joint) + [line for group in groups for line in ("", *group)][1:]


def entries_of(block: Block, items: Sequence[Item]) -> list[Entry]:
    entries: list[Entry] = []
    carry = block.opener[1:]
    # Templates are laid out like comments, and wait here for the field on their line.
    waiting: list[str] = []
    remaining = iter(items)
    item = next(remaining, None)
    while True:
        field = None if item is None else outline(item)
        lead = block.gap if field is None else field.lead
        above: Sequence[str] = ()
        if waiting or (carry != "\n" and carry) or "\n" in lead or "#" in lead:
            gap = carry + (item.lead if item else lead)
            while OFF in gap and (start := _region_start(gap)) is not None:
                entries += [(group, None) for group in [waiting, *comment_groups(gap[:start])] if any(group)]
                region, item, gap = _read_region(gap[start:], item, remaining, block)
                entries.append(((), region))
                field, waiting = None if item is None else outline(item), []
            *apart, above = comment_groups(gap)
            entries += [(group, None) for group in apart]
            above, waiting = [*waiting, *above], []
        if field is None:
            if above:
                entries.append((above, None))
            break
        carry = field.trail
        if not field.name and isinstance(field, Scalar):
            waiting = [*above, field.value, *comments_in(carry)]
            if carry:
                entries.append((waiting, None))
                waiting, carry = [], "\n"
        else:
            entries.append((above, item))
            if carry != "\n" and carry:
                _, between, carry = split_trail(field)
                entries += [(group, None) for group in comment_groups(between) if group]
        item = next(remaining, None)
    if block.is_list and not any(isinstance(held, Verbatim) for _, held in entries):
        first = next(index for index, (_, held) in enumerate(entries) if held)
        entries[: first + 1] = [(opening_comments(block), entries[first][1])]
    elif block.is_list:
        entries.insert(0, (comments_in(block.joint), None))
    return entries


def _region_start(gap: str) -> int | None:
    """Where the verbatim text starts, with one blank line above it if there is one."""
    marker = re.search(rf"(?:\n[ \t]*(\n)|\n|\A)([ \t]*){OFF}", gap)
    return marker and marker.start(1 if marker[1] else 2)


def _read_region(
    gap: str, item: Item | None, remaining: Iterator[Item], block: Block
) -> tuple[Verbatim, Item | None, str]:
    """Returns the region, the first item after it, and the gap before that item."""
    text: list[str] = []
    while ON not in gap:
        if item is None:
            return Verbatim("".join(text) + gap.rstrip(" \t"), bool(text)), None, ""
        body = spell(item)[len(item.lead) :]
        text += [gap, body]
        item = next(remaining, None)
        gap = block.gap if item is None else item.lead
        if ON in body:
            return Verbatim("".join(text), True), item, "\n" + gap
    end = gap.index(ON) + len(ON)
    rest = gap[end:]
    if rest[:1] == "\n":
        end, rest = end + 1, re.sub(r"\A\s*\n", "", rest)
    return Verbatim("".join(text) + gap[:end], bool(text)), item, "\n" + rest

"""Blocks that differ only in their numbers, strings and comments share one template, which is parsed once."""

from __future__ import annotations

import re
from collections.abc import Callable

from pbtxt.syntax.tree import HOLE, WINDOW, Block, Item, Scalar, Variant

# Map keys stay in the template, since they decide what an entry means. So does what the parser has a notice for.
_PLAIN = r'[^"\\\n\0\ud800-\udfff]*+'
_STRING = rf""""(?:{_PLAIN}"|(?!.:\\)(?:{_PLAIN}\\[0-7nrt\\'"]){{1,64}}{_PLAIN}")"""
_NUMBER = r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?(?:e[-+]?[0-9]++)?"
_VALUE = rf"(?<!key: )(?:{_STRING}|{_NUMBER})(?=[ \r\n,;}}])"
_VALUES = re.compile(f": ({_VALUE})")
_VALUES_AND_COMMENTS = rf"([:#](?:(?<=:) |(?<=#)))((?<= ){_VALUE}|(?<=#)(?![^\n]*txtpbfmt)[^\r\n\0]++(?!\r.))"
_LONGEST_STRETCH = 8 * WINDOW

# A template, its comments' holes, how many holes it has, and its width without them.
_Entry = tuple[Block, frozenset[int], int, int]


def _cut(text: str) -> tuple[str, tuple[str, ...]]:
    """The text with HOLE for whatever may vary, and what stood there."""
    if "#" in text:
        parts = re.split(_VALUES_AND_COMMENTS, text)
        holes = tuple(parts[2::3])
        parts[2::3] = [HOLE] * len(holes)
        return "".join(parts), holes
    parts = _VALUES.split(text)
    return f": {HOLE}".join(parts[::2]), tuple(parts[1::2])


class Templates:
    def __init__(self, parse_block: Callable[[str], Block | None], text_length: int) -> None:
        self._parse_block = parse_block
        self._entries: dict[str, _Entry | None] = {}
        # The same, for each closing line, by the text before it.
        self._by_closing: dict[str, dict[str, _Entry]] = {}
        self._value_holes: dict[Block, int] = {}
        # How much text may be parsed in vain.
        self._allowance = text_length

    def variant(self, text: str) -> Variant | None:
        """The block that is just this text."""
        if HOLE in text:
            return None
        skeleton, holes = _cut(text)
        entry = self._entry(skeleton) if holes else None
        return entry and Variant(entry[0], entry[1], holes, len(text))

    def take_variants(self, text: str, start: int, stop: int, room: int, items: list[Item]) -> int:
        """Append the blocks from `start` that close as the last item does. C cuts many of them at a time."""
        last = items[-1]
        if not isinstance(last, Variant) or last.template.trail not in ("\n", "\r\n"):
            return start
        closing = text[text.rfind("\n", start - last.width, start - 1) : start]
        # Without indentation, inner blocks close the same way.
        if not closing or text.count(closing, start - last.width, start) > 1:
            return start
        entries = self._by_closing.setdefault(closing, {})
        size = 2 * last.width
        while (end := text.rfind(closing, start, min(start + size, stop)) + len(closing)) > start + len(closing):
            if HOLE in (stretch := text[start:end]):
                break
            skeletons, holes = _cut(stretch)
            done = 0
            for skeleton in skeletons.split(closing)[:-1]:
                if (entry := entries.get(skeleton)) is None:
                    if len(skeleton) > WINDOW or (entry := self._entry(skeleton + closing)) is None:
                        return start
                    entries[skeleton] = entry
                template, comments, count, width = entry
                if template.height > room:
                    return start
                own = holes[done : (done := done + count)]
                width += len("".join(own))
                items.append(Variant(template, comments, own, width))
                start += width
            # A closing line with a value in it has a hole by now, and was not found.
            if start < end:
                break
            size = min(2 * size, _LONGEST_STRETCH)
        return start

    def _entry(self, skeleton: str) -> _Entry | None:
        if skeleton not in self._entries and self._allowance >= 0:
            block = self._parse_block(skeleton)
            self._entries[skeleton] = entry = self._checked(block, skeleton) if block else None
            self._allowance -= 0 if entry else len(skeleton)
        return self._entries.get(skeleton)

    def _checked(self, block: Block, skeleton: str) -> _Entry | None:
        """Filling gives the same tokens only if each hole is a whole value or comment."""
        pieces = skeleton.split(HOLE)[:-1]
        comments = frozenset([at for at, piece in enumerate(pieces) if piece[-1:] == "#"] if "#" in skeleton else ())
        if self._count_values(block) + len(comments) != len(pieces) or (HOLE in block.trail and block.trail[0] in ",;"):
            return None
        return block, comments, len(pieces), len(skeleton) - len(pieces) * len(HOLE)

    def _count_values(self, block: Block) -> int:
        count = 0
        for item in block.items:
            if isinstance(item, Scalar):
                count += item.value == HOLE
            elif isinstance(item, Block):
                known = self._value_holes.get(item)
                count += self._count_values(item) if known is None else known
        self._value_holes[block] = count
        return count

"""Blocks that differ only in their numbers, strings and comments share one template, which is parsed once."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Final

from pbtxt.syntax.comments import has_comment
from pbtxt.syntax.fast import patterns
from pbtxt.syntax.fast.shorthands import HOLE, Variant
from pbtxt.syntax.tables import COMMENT_MARKS, SEPARATORS
from pbtxt.syntax.tree import WINDOW, Block, Item, Scalar

_LONGEST_STRETCH: Final = 8 * WINDOW
# Where blocks have seldom been alike for so many characters, only one in so many is tried.
_FIRST_CREDIT, _ONE_TRY_IN = 2**16, 16
_NO_COMMENTS: frozenset[int] = frozenset()
_VALUE_HOLE: Final = f"{patterns.COLON} {HOLE}"
_value_and_comment_holes = cache(patterns.value_and_comment_holes)


class _Template:
    def __init__(self, block: Block, comment_holes: frozenset[int], hole_count: int, width_without_holes: int) -> None:
        self.block, self.comment_holes = block, comment_holes
        self.hole_count, self.width_without_holes = hole_count, width_without_holes


def _cut(text: str) -> tuple[str, tuple[str, ...]]:
    """The skeleton, which is the text with HOLE for whatever may vary; and what stood there."""
    if has_comment(text):
        # Splitting gives text, mark and hole in turn.
        parts = _value_and_comment_holes().split(text)
        holes = tuple(parts[2::3])
        parts[2::3] = [HOLE] * len(holes)
        return "".join(parts), holes
    parts = patterns.VALUE_HOLES.split(text)
    return _VALUE_HOLE.join(parts[::2]), tuple(parts[1::2])


class Templates:
    def __init__(self, parse_block: Callable[[str], Block | None], text_length: int) -> None:
        self._parse_block = parse_block
        self._by_skeleton: dict[str, _Template | None] = {}
        # The same templates, by their last line and then by the skeleton before that.
        self._by_closing: dict[str, dict[str, _Template]] = {}
        self._value_holes: dict[Block, int] = {}
        # How much text may still be parsed as a template in vain, which keeps the time linear.
        self._allowance = text_length
        # The hashes of the skeletons that have come once. A template pays only if its skeleton comes again.
        self._sighted: set[int] = set()
        # How many more characters have been matched with a template than were cut in vain.
        self._credit, self._passed_over = _FIRST_CREDIT, 0

    def variant(self, text: str) -> Variant | None:
        """The block that is just this text."""
        if self._credit < 0:
            self._passed_over += 1
            if self._passed_over % _ONE_TRY_IN:
                return None
        if HOLE in text:
            return None
        skeleton, holes = _cut(text)
        entry = self._template(skeleton) if holes else None
        if entry is None:
            self._sighted.add(hash(skeleton))
            self._credit = max(self._credit - len(text), -1)
            return None
        self._credit += 2 * len(text)
        return Variant(entry.block, entry.comment_holes, holes, len(text))

    def take_variants(self, text: str, start: int, stop: int, room: int, items: list[Item]) -> int:
        """Append the blocks from `start` whose closing line is that of the last item. Returns where they end.

        One regex split takes the holes out of a long stretch of text, which is then divided at the closing lines.
        """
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
                    if len(skeleton) > WINDOW or (entry := self._template(skeleton + closing)) is None:
                        return start
                    entries[skeleton] = entry
                if entry.block.height > room:
                    return start
                own = holes[done : done + entry.hole_count]
                done += entry.hole_count
                width = entry.width_without_holes + len("".join(own))
                items.append(Variant(entry.block, entry.comment_holes, own, width))
                start += width
                self._credit += width
            # A closing line with a value in it has a hole by now, and was not found.
            if start < end:
                break
            size = min(2 * size, _LONGEST_STRETCH)
        return start

    def _template(self, skeleton: str) -> _Template | None:
        if skeleton not in self._by_skeleton and self._allowance >= 0 and hash(skeleton) in self._sighted:
            block = self._parse_block(skeleton)
            self._by_skeleton[skeleton] = entry = self._checked(block, skeleton) if block else None
            self._allowance -= 0 if entry else len(skeleton)
        return self._by_skeleton.get(skeleton)

    def _checked(self, block: Block, skeleton: str) -> _Template | None:
        """Filling gives the same tokens only if each hole is a whole value or comment."""
        pieces = skeleton.split(HOLE)[:-1]
        comments = _NO_COMMENTS
        if has_comment(skeleton):
            comments = frozenset([at for at, piece in enumerate(pieces) if piece.endswith(COMMENT_MARKS)])
        if self._count_values(block) + len(comments) != len(pieces) or (
            HOLE in block.trail and block.trail.startswith(SEPARATORS)
        ):
            return None
        return _Template(block, comments, len(pieces), len(skeleton) - len(pieces) * len(HOLE))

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

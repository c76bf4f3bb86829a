"""Blocks that differ only in their numbers, strings and comments share one template, which is parsed once."""

import re
from collections.abc import Callable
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
_PLAIN_TRAILS: Final = ("\n", "\r\n", "")
_VALUE_HOLE: Final = f"{patterns.COLON} {HOLE}"


class _Template:
    def __init__(self, block: Block, comment_holes: frozenset[int], hole_count: int, skeleton_width: int) -> None:
        self.block, self.comment_holes, self.hole_count = block, comment_holes, hole_count
        self._width_without_holes = skeleton_width - hole_count * len(HOLE) - max(hole_count - 1, 0)

    def variant(self, holes: list[str]) -> Variant:
        lines = "\n".join(holes)
        return Variant(self.block, self.comment_holes, lines, self._width_without_holes + len(lines))


def _cut(text: str) -> tuple[str, list[str]]:
    """The skeleton, which is the text with HOLE for whatever may vary; and what stood there."""
    # A key decides what a map's entry means, so it stays in the skeleton, unless these blocks are the entries.
    with_keys = text.endswith("key", 0, text.find(patterns.COLON))
    parts: list[str]
    if has_comment(text):
        # Splitting gives text, mark and hole in turn.
        parts = patterns.value_and_comment_holes(with_keys).split(text)
        holes = parts[2::3]
        parts[2::3] = [HOLE] * len(holes)
        return "".join(parts), holes
    parts = patterns.value_holes(with_keys).split(text)
    return _VALUE_HOLE.join(parts[::2]), parts[1::2]


def _seam(text: str, end: int, last: Variant) -> tuple[str, str]:
    """How blocks like the one that ends at `end` close, and how they open if that is needed to tell where they meet."""
    block = last.template_block
    if not block.trail:
        return block.closer, block.lead + block.name + block.joint + block.opener[:1]
    last_line = text[text.rfind("\n", end - last.width, end - 1) : end]
    return last_line if last_line.strip() == block.closer else block.closer + block.trail, ""


class Templates:
    def __init__(self, parse_block: Callable[[str], Block | None], text_length: int) -> None:
        self._parse_block = parse_block
        self._by_skeleton: dict[str, _Template | None] = {}
        # The same templates, by the seam between two of them and then by the rest of the skeleton.
        self._by_seam: dict[str, dict[str, _Template]] = {}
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
        return entry.variant(holes)

    def take_variants(self, text: str, start: int, stop: int, room: int, items: list[Item], last: Variant) -> int:
        """Append the blocks from `start` that close as the last one does. Returns where they end.

        One regex split takes the holes out of a long stretch of text, which is then divided where two blocks meet.
        """
        if last.template.trail not in _PLAIN_TRAILS:
            return start
        closing, opening = _seam(text, start, last)
        seam = closing + opening
        # Without indentation, inner blocks close the same way.
        if text.count(seam, start - last.width, start + len(opening)) != 1 or not text.startswith(opening, start):
            return start
        entries = self._by_seam.setdefault(seam, {})
        # It is quicker than `str.split`.
        split = re.compile(re.escape(seam)).split
        size = 2 * last.width + len(opening)
        while (end := text.rfind(seam, start, min(start + size, stop)) + len(closing)) > start + len(closing):
            if HOLE in (stretch := text[start + len(opening) : end + len(opening)]):
                break
            skeletons, holes = _cut(stretch)
            done = 0
            for skeleton in split(skeletons)[:-1]:
                if (entry := entries.get(skeleton)) is None:
                    entry = self._template(opening + skeleton + closing) if len(skeleton) <= WINDOW else None
                    # A brace at the end of a trail is in a comment, which goes on after it.
                    if entry is None or entry.block.trail.endswith(patterns.RBRACE):
                        return start
                    entries[skeleton] = entry
                if entry.block.height > room:
                    return start
                variant = entry.variant(holes[done : done + entry.hole_count])
                done += entry.hole_count
                items.append(variant)
                start += variant.width
                self._credit += variant.width
            # A seam inside a string is in a hole by now, and was not found.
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
        return _Template(block, comments, len(pieces), len(skeleton))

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

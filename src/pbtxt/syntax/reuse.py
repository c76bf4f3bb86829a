"""After an edit: the stretches of an old tree that a new parse can take over whole."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from pbtxt.syntax.tree import WINDOW, Block, Item


class _Stretch(NamedTuple):
    """The items of an old block from `low` up to `high`. Their offsets count from `base` in the new text."""

    start: int
    base: int
    block: Block
    low: int
    high: int


class Reuse:
    """Stretches of old fields, by where they are in the new text.

    A field that is not flawed parses alike wherever a field may start, unless what follows it continues it. So a
    stretch stops short of the last field before an edit or a flaw, and the new parse is what a fresh one would be.
    """

    def __init__(self, root: Block, start: int, old_end: int, new_end: int) -> None:
        self._start, self._old_end, self._shift = start, old_end, new_end - old_end
        self._stretches: list[_Stretch] = []
        self._collect(root, 0)
        self._stretches.sort(key=lambda stretch: stretch.start)
        self._starts = [stretch.start for stretch in self._stretches]

    def _collect(self, block: Block, begin: int) -> None:
        items, offsets = block.items, block.offsets
        start, end = self._start - begin, self._old_end - begin
        touched = range(max(bisect_left(offsets, start) - 1, 0), bisect_right(offsets, end))
        flawed = [index for index, item in enumerate(items) if item.flawed] if block.flawed else []
        # The last field is followed by the closing brace, which may be gone.
        broken = {*touched, *flawed, len(items)}
        done = 0
        for index in sorted(broken | {index - 1 for index in broken if index}):
            if done < index and not block.is_list:
                base = begin + (self._shift if offsets[done] > start else 0)
                self._stretches.append(_Stretch(base + offsets[done], base, block, done, index))
            if index < len(items) and isinstance(item := items[index], Block) and item.width > WINDOW:
                self._collect(item, begin + offsets[index])
            done = index + 1

    def next_boundary(self, offset: int) -> int:
        index = bisect_right(self._starts, offset)
        return self._starts[index] if index < len(self._starts) else 2**62

    def take_fields(self, offset: int, stop: int, room: int, items: list[Item]) -> int:
        """Append the old fields from `offset` that end by `stop`, if they fit in `room`. Returns where they end."""
        index = bisect_right(self._starts, offset) - 1
        if index < 0:
            return offset
        _, base, block, low, high = self._stretches[index]
        offsets = block.offsets
        first, last = (
            bisect_left(offsets, offset - base, low, high),
            bisect_right(offsets, stop - base, low, high + 1) - 1,
        )
        if first >= last or base + offsets[first] != offset or block.height - 1 > room:
            return offset
        items += block.items[first:last]
        return base + offsets[last]

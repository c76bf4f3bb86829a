"""After an edit: the stretches of an old tree that a new parse can take over whole."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from pbtxt.syntax.tree import WINDOW, Block, Item


class Reuse:
    """Runs of old fields, each by the offsets that its fields have in the new text.

    A field that is not flawed parses alike wherever a field may start, unless what follows it continues it. So a run
    stops short of the last field before an edit or a flaw, and the new parse is just what a fresh one would be.
    """

    def __init__(self, root: Block, start: int, old_end: int, new_end: int) -> None:
        self._start, self._old_end, self._shift = start, old_end, new_end - old_end
        self._runs: list[tuple[list[int], Sequence[Item], int]] = []
        self._collect(root, 0)
        self._runs.sort(key=lambda run: run[0][0])
        self._firsts = [starts[0] for starts, _, _ in self._runs]

    def _collect(self, block: Block, begin: int) -> None:
        items = block.items
        first = begin + len(block.lead) + len(block.name) + len(block.joint) + len(block.opener)
        starts = list(accumulate([item.width for item in items], initial=first))
        touched = range(max(bisect_left(starts, self._start) - 1, 0), bisect_right(starts, self._old_end))
        flawed = [index for index, item in enumerate(items) if item.flawed] if block.flawed else []
        # The last field is followed by the closing brace, which may be gone.
        broken = {*touched, *flawed, len(items)}
        done = 0
        for index in sorted(broken | {index - 1 for index in broken if index}):
            if done < index and not block.is_list:
                shift = self._shift if starts[done] > self._start else 0
                moved = [start + shift for start in starts[done : index + 1]] if shift else starts[done : index + 1]
                self._runs.append((moved, items[done:index], block.height - 1))
            if index < len(items) and isinstance(item := items[index], Block) and item.width > WINDOW:
                self._collect(item, starts[index])
            done = index + 1

    def next_boundary(self, offset: int) -> int:
        index = bisect_right(self._firsts, offset)
        return self._firsts[index] if index < len(self._firsts) else 2**62

    def take_fields(self, offset: int, stop: int, room: int, items: list[Item]) -> int:
        """Append the old fields from `offset` that end by `stop`, if they fit in `room`. Returns where they end."""
        index = bisect_right(self._firsts, offset) - 1
        if index < 0:
            return offset
        starts, run, height = self._runs[index]
        first, last = bisect_left(starts, offset), bisect_right(starts, stop) - 1
        if first >= last or starts[first] != offset or height > room:
            return offset
        items += run[first:last]
        return starts[last]

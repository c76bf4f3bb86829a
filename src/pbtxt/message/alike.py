"""The same changes inside many variants of one template: their edits are worked out once, and then moved."""

import re
from collections.abc import Callable, Iterator

from pbtxt.message.changes import Append, Change, Reorder
from pbtxt.message.locate import Locator
from pbtxt.message.place import Place
from pbtxt.syntax.fast import HOLE, Variant
from pbtxt.syntax.tree import Item, spell
from pbtxt.text import Edit

_Anchor = tuple[int, int]
_VARYING_KEY = re.compile(rf"key\s*:\s*{HOLE}")


class Alike:
    """`others` has the changes that are in no such variant."""

    def __init__(self, locator: Locator, changes: list[Change]) -> None:
        self._locator = locator
        self._has_fixed_keys: dict[Item, bool] = {}
        # By each variant's place: the variant, where it starts, and the changes in it.
        self._inside: dict[Place, tuple[Variant, int, list[Change]]] = {}
        self.others: list[Change] = []
        # A reordering copies values, and so its edits differ.
        moves_values = any(isinstance(change, Reorder) for change in changes)
        for change in changes:
            (self.others if moves_values else self._changes_beside(change)).append(change)

    def _changes_beside(self, change: Change) -> list[Change]:
        """Those in the same variant, or else the others."""
        for depth in range(2, len(change.place) + isinstance(change, Append)):
            if (place := change.place[:depth]) in self._inside:
                return self._inside[place][2]
            node = self._locator.node(place) if type(place[-1]) is int else None
            if node and isinstance(node.item, Variant):
                if not self._is_plain(node.item):
                    break
                # There may be very many, and few are asked for again.
                self._locator.forget(place)
                return self._inside.setdefault(place, (node.item, node.start, []))[2]
        return self.others

    def _is_plain(self, variant: Variant) -> bool:
        """Whether the same places lead to the same fields, whatever is in the holes."""
        if variant.template not in self._has_fixed_keys:
            self._has_fixed_keys[variant.template] = not _VARYING_KEY.search(spell(variant.template))
        return not variant.comment_holes and self._has_fixed_keys[variant.template]

    def edits(self, edits_for: Callable[[list[Change]], list[Edit]]) -> Iterator[Edit]:
        known: dict[object, list[tuple[_Anchor, _Anchor, str]]] = {}
        while self._inside:
            place, (variant, start, changes) = self._inside.popitem()
            key = (variant.template, *[(type(each), each.place[len(place) :], each[1:]) for each in changes])
            if key not in known:
                edits = edits_for(changes)
                known[key] = [(variant.anchor(a - start), variant.anchor(b - start), text) for a, b, text in edits]
            for first, last, text in known[key]:
                yield Edit(start + variant.offset_of(first), start + variant.offset_of(last), text)

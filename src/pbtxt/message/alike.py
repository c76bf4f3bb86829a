"""The same changes inside many variants of one template: their edits are worked out once, and then moved."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from pbtxt.message.changes import Append, Change, Reorder
from pbtxt.message.locate import Locator
from pbtxt.syntax.fast import HOLE, Variant
from pbtxt.syntax.tree import Item, spell
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit

_Anchor = tuple[int, int]
_VARYING_KEY = re.compile(rf"key\s*:\s*{HOLE}")


class Alike:
    """`others` has the changes that are in no such variant."""

    def __init__(self, locator: Locator, changes: list[Change]) -> None:
        self._locator = locator
        self._has_fixed_keys: dict[Item, bool] = {}
        # By each variant and the length of its place.
        self._inside: defaultdict[tuple[SyntaxNode, int], list[Change]] = defaultdict(list)
        self.others: list[Change] = []
        # A reordering copies values, and so its edits differ.
        moves_values = any(isinstance(change, Reorder) for change in changes)
        for change in changes:
            unit = None if moves_values else self._variant_around(change)
            (self._inside[unit] if unit else self.others).append(change)

    def _variant_around(self, change: Change) -> tuple[SyntaxNode, int] | None:
        place = change.place
        for depth in range(2, len(place) + isinstance(change, Append)):
            if type(place[depth - 1]) is int:
                node = self._locator.node(place[:depth])
                if node and isinstance(node.item, Variant):
                    return (node, depth) if self._is_plain(node.item) else None
        return None

    def _is_plain(self, variant: Variant) -> bool:
        """Whether the same places lead to the same fields, whatever is in the holes."""
        if variant.template not in self._has_fixed_keys:
            self._has_fixed_keys[variant.template] = not _VARYING_KEY.search(spell(variant.template))
        return not variant.comment_holes and self._has_fixed_keys[variant.template]

    def edits(self, edits_for: Callable[[list[Change]], list[Edit]]) -> Iterator[Edit]:
        known: dict[object, list[tuple[_Anchor, _Anchor, str]]] = {}
        for (node, depth), changes in self._inside.items():
            variant, start = node.item, node.start
            assert isinstance(variant, Variant)
            key = (variant.template, *[(type(each), each.place[depth:], each[1:]) for each in changes])
            if key not in known:
                edits = edits_for(changes)
                known[key] = [(variant.anchor(a - start), variant.anchor(b - start), text) for a, b, text in edits]
            for first, last, text in known[key]:
                yield Edit(start + variant.offset_of(first), start + variant.offset_of(last), text)

"""The nodes around one node. A hub's many neighbours are folded, or the picture would be of little else."""

from collections import defaultdict
from collections.abc import Container, Sequence
from typing import Literal, NamedTuple

from pbtxt.draw.diagram import Edge

Side = Literal["inputs", "consumers"]
# A node with more neighbours than this on one side is a hub.
_MOST_ON_A_SIDE = 8


class Fold(NamedTuple):
    """The neighbours on one side of a node that are not shown."""

    node: int
    side: Side

    def key(self, names: Sequence[str]) -> str:
        return f"{self.side} of {names[self.node]}"


class Neighbourhood:
    """It stops growing before it has `most` nodes. `opened` has the keys of the folds that are shown whole."""

    def __init__(
        self, names: Sequence[str], edges: Sequence[Edge], centre: int, radius: int, most: int, opened: Container[str]
    ) -> None:
        self._neighbours: defaultdict[Fold, dict[int, None]] = defaultdict(dict)
        for source, target, _ in edges:
            self._neighbours[Fold(source, "consumers")][target] = None
            self._neighbours[Fold(target, "inputs")][source] = None
        self.shown, rim = {centre}, {centre}
        for step in range(radius):
            rim = {other for fold in _sides(rim) for other in self._followed(fold, centre)} - self.shown
            if not rim or (step and len(self.shown) + len(rim) > most):
                break
            self.shown |= rim
        rim = self.shown
        while (
            rim := {i for fold in _sides(rim) if fold.key(names) in opened for i in self._neighbours[fold]} - self.shown
        ):
            self.shown |= rim

    def _followed(self, fold: Fold, centre: int) -> list[int]:
        others = list(self._neighbours[fold])
        if len(others) <= _MOST_ON_A_SIDE:
            return others
        return others[: _MOST_ON_A_SIDE // 2] if fold.node == centre else []

    def hubs(self) -> dict[Fold, int]:
        """Each with how many of its neighbours are not shown."""
        crowded = [fold for fold in _sides(self.shown) if len(self._neighbours[fold]) > _MOST_ON_A_SIDE]
        return {fold: count for fold in crowded if (count := len(self._neighbours[fold].keys() - self.shown))}


def _sides(indexes: set[int]) -> list[Fold]:
    return [fold for index in sorted(indexes) for fold in (Fold(index, "inputs"), Fold(index, "consumers"))]

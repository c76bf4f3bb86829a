"""Choosing what to show of a graph: name scopes are opened for as long as the picture stays readable."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

# Graphviz lays this much out in a second or two. A graph that does not fit whole is shown with half as much.
MOST_BOXES = 90
_MOST_EDGES = 200
_MOST_PARTS = 8
_DEEPEST = 12

_Link = tuple[int, int]


class Group:
    """A name scope or one node; or, of a scope with too many parts, a numbered series or a range of neighbours."""

    def __init__(self, label: str, members: list[int], depth: int, is_scope: bool = True) -> None:
        self.label = label
        self.members = members
        # How many steps of their names the members share.
        self.depth = depth
        self.is_scope = is_scope
        self.parts: list[Group] = []

    def key(self, names: Sequence[str]) -> str:
        """What a viewer asks for it to be opened by."""
        scope = "/".join(names[self.members[0]].split("/")[: self.depth])
        return scope if self.is_scope else f"{scope}/{self.label}"

    def splits(self, names: Sequence[str]) -> Iterator[list[Group]]:
        """Ways to open the group, from the finest."""
        scopes: dict[str | int, list[int]] = {}
        for index in self.members:
            steps = names[index].split("/", self.depth + 1)
            scopes.setdefault(steps[self.depth] if len(steps) > self.depth < _DEEPEST else index, []).append(index)
        parts = [Group(str(step), members, self.depth + 1) for step, members in scopes.items()]
        yield parts
        series: dict[str, list[Group]] = {}
        for part in parts:
            series.setdefault(re.sub(r"_[0-9]+\Z", "", part.label), []).append(part)
        if 1 < len(series) < len(parts):
            yield (parts := [self._joined(f"{stem}_*", run) for stem, run in series.items()])
        size = -(-len(parts) // _MOST_PARTS)
        runs = [parts[start : start + size] for start in range(0, len(parts), size)]
        yield [self._joined(f"{run[0].label} … {run[-1].label}", run) for run in runs]

    def _joined(self, label: str, run: list[Group]) -> Group:
        members = [index for part in run for index in part.members]
        return Group(label, members, self.depth, is_scope=False) if len(run) > 1 else run[0]


def arrange(
    names: Sequence[str], members: list[int], edges: Iterable[_Link], must_open: Callable[[Group], bool]
) -> tuple[Group, dict[int, Group]]:
    """The tree of open groups, and the box that shows each node. The largest groups are opened first."""
    arrangement = _Arrangement(names, members, edges)
    pending = [arrangement.root] if members else []
    while pending:
        group = pending.pop()
        arrangement.open(group, group is arrangement.root or must_open(group))
        pending += [part for part in group.parts if len(part.members) > 1]
        pending.sort(key=lambda each: len(each.members))
    return arrangement.root, arrangement.box_of


class _Arrangement:
    def __init__(self, names: Sequence[str], members: list[int], edges: Iterable[_Link]) -> None:
        self.root = Group("", members, 0)
        self.box_of = dict.fromkeys(members, self.root)
        self._names = names
        self._touching: dict[int, list[_Link]] = {index: [] for index in members}
        for edge in edges:
            self._touching[edge[0]].append(edge)
            self._touching[edge[1]].append(edge)
        self._is_large = len(members) > MOST_BOXES
        self._boxes = 1
        self._arrows: set[tuple[Group, Group]] = set()

    def open(self, group: Group, in_any_case: bool) -> None:
        """In the finest way that there is room for."""
        box_of, share = self.box_of, 2 if self._is_large else 1
        near = [edge for index in group.members for edge in self._touching[index]]
        # Opening a crowd of nodes that have nothing to do with each other only makes the picture wider.
        if (
            self._is_large
            and not in_any_case
            and not group.is_scope
            and not any(box_of[source] is box_of[target] for source, target in near)
        ):
            return
        options = list(group.splits(self._names))
        for parts in options:
            must = in_any_case and (parts is options[-1] or len(parts) <= _MOST_PARTS)
            if self._boxes + len(parts) - 1 > MOST_BOXES // share and not must:
                continue
            moved = {index: part for part in parts for index in part.members}
            arrows = self._arrows_after(group, moved, near)
            if must or len(arrows) <= _MOST_EDGES // share:
                group.parts, self._arrows = parts, arrows
                self._boxes += len(parts) - 1
                box_of.update(moved)
                return

    def _arrows_after(self, group: Group, moved: dict[int, Group], near: list[_Link]) -> set[tuple[Group, Group]]:
        box_of = self.box_of
        ends = {(moved.get(source) or box_of[source], moved.get(target) or box_of[target]) for source, target in near}
        return {pair for pair in self._arrows if group not in pair} | {pair for pair in ends if pair[0] is not pair[1]}

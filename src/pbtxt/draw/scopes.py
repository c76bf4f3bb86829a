"""Choosing what to show of a graph: name scopes are opened for as long as the picture stays readable."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence

# Graphviz lays this much out in a second or two.
MOST_BOXES = 90
MOST_EDGES = 220
_MOST_PARTS = 16
_DEEPEST = 12


class Group:
    """A name scope, a range of neighbours in a scope that has too many, or just one node."""

    def __init__(self, label: str, members: list[int], depth: int, is_range: bool = False) -> None:
        self.label = label
        self.members = members
        # How many steps of their names the members share.
        self.depth = depth
        self.is_range = is_range
        self.parts: list[Group] = []

    def split(self, names: Sequence[str]) -> list[Group]:
        scopes: dict[str | int, list[int]] = {}
        for index in self.members:
            steps = names[index].split("/", self.depth + 1)
            scopes.setdefault(steps[self.depth] if len(steps) > self.depth < _DEEPEST else index, []).append(index)
        return [Group(str(step), members, self.depth + 1) for step, members in scopes.items()]

    def ranges(self, parts: list[Group]) -> list[Group]:
        size = -(-len(parts) // _MOST_PARTS)
        runs = [parts[start : start + size] for start in range(0, len(parts), size)]
        return [
            Group(f"{run[0].label} … {run[-1].label}", [at for part in run for at in part.members], self.depth, True)
            if len(run) > 1
            else run[0]
            for run in runs
        ]


def arrange(
    names: Sequence[str], members: list[int], edges: Iterable[tuple[int, int]]
) -> tuple[Group, dict[int, Group]]:
    """The tree of open groups, and the box that shows each node."""
    root = Group("", members, 0)
    box_of = dict.fromkeys(members, root)
    touching: dict[int, list[tuple[int, int]]] = {index: [] for index in members}
    for edge in edges:
        touching[edge[0]].append(edge)
        touching[edge[1]].append(edge)
    drawn: set[tuple[Group, Group]] = set()
    boxes = 1
    pending = deque([root])
    while pending:
        group = pending.popleft()
        if len(group.members) < 2 and group is not root:
            continue
        parts = group.split(names)
        options = [parts, group.ranges(parts)] if len(parts) > _MOST_PARTS else [parts]
        for option in options:
            # The outermost level is shown in any case.
            must = group is root and option is options[-1]
            if boxes + len(option) - 1 > MOST_BOXES and not must:
                continue
            moved = {index: part for part in option for index in part.members}
            ends = {
                (moved.get(source) or box_of[source], moved.get(target) or box_of[target])
                for index in group.members
                for source, target in touching[index]
            }
            after = {pair for pair in drawn if group not in pair} | {pair for pair in ends if pair[0] is not pair[1]}
            if must or len(after) <= MOST_EDGES:
                group.parts, drawn, boxes = option, after, boxes + len(option) - 1
                box_of.update(moved)
                pending += option
                break
    return root, box_of

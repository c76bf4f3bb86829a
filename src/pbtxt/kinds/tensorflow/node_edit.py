"""How a list of nodes differs from its earlier version, and which other nodes take from the edited ones."""

from collections.abc import Collection, Container, Sequence
from typing import Final

from pbtxt.kinds.tensorflow.nodes import Node
from pbtxt.text import common_ends

# With more edited nodes than this, it is quicker to go through them all.
_MOST_EDITED: Final = 256


class NodeEdit:
    """A node that has changed, or is `stale`, is both removed and added. `positions` indexes the added ones."""

    def __init__(self, old: list[Node], new: list[Node], stale: Collection[Node]) -> None:
        self._head, self._tail = (0, 0) if stale else common_ends(old, new)
        was_at = {old[at]: at for at in range(self._head, len(old) - self._tail)}
        between = new[self._head : len(new) - self._tail]
        # For each node between the common ends: where it was, or None if it is added.
        self._origins = [None if node in stale else was_at.pop(node, None) for node in between]
        self.removed = list(was_at)
        self.positions = [self._head + at for at, origin in enumerate(self._origins) if origin is None]
        self.added = [new[at] for at in self.positions]
        self.is_large = len(self.removed) + len(self.added) > _MOST_EDITED
        self.names = list(dict.fromkeys([node.name for node in self.removed + self.added]))

    def may_close_cycle(self, others: Container[str], takers: Takers) -> bool:
        """It takes a new edge into a node that is taken from, or a change to a loop. `others` names the other nodes."""
        if any(node.spec.is_merge or node.spec.is_next_iteration for node in self.removed + self.added):
            return True
        had = {node.name: node.sources for node in self.removed}
        new = [
            name
            for node in self.added
            if takers.of(node.name)
            for name in set(node.sources).difference(had.get(node.name, ()))
        ]
        return any(name in others or name in self.names for name in new)

    def carried[T](self, old: list[T], added: list[T]) -> list[T]:
        """A list with a value for each node, given that of the old nodes and that of the added ones."""
        values, new = iter(added), old.copy()
        new[self._head : len(old) - self._tail] = [next(values) if at is None else old[at] for at in self._origins]
        return new


class Takers:
    """For each name, whether a node has it or not: the names of the nodes that have it as an input."""

    def __init__(self, nodes: list[Node]) -> None:
        self._by_source: dict[str, list[str]] = {}
        self._add(nodes)

    def of(self, name: str) -> Sequence[str]:
        return self._by_source.get(name) or ()

    def after(self, edit: NodeEdit) -> Takers:
        for node in edit.removed:
            for source in set(node.sources):
                self._by_source[source].remove(node.name)
        self._add(edit.added)
        return self

    def _add(self, nodes: list[Node]) -> None:
        for node in nodes:
            for source in node.sources if len(node.sources) == 1 else set(node.sources):
                self._by_source.setdefault(source, []).append(node.name)

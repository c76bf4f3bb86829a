"""What a picture asks of a kind of file: nodes and edges."""

from collections.abc import Sequence, Set
from functools import cached_property
from typing import NamedTuple

from pbtxt.message.place import Place

# The indexes of the producer and the consumer, and which of the consumer's inputs it is.
Edge = tuple[int, int, int]


class Focus(NamedTuple):
    """Which part of a file is wanted: a function by name, or what is at a place. By default its main graphs."""

    function: str | None = None
    place: Place | None = None
    # A node that must be in it.
    node: str | None = None


class Diagram:
    """`place` is that of the repeated field whose values are the nodes. A name's slashes make scopes.

    `ops` says what each node is. `constants` are shown inside the nodes that use them. `title` tells several apart.
    """

    # What edges carry, for a label on several at once.
    cargo = "edges"
    # What a dashed edge is.
    control_edge = "control edge"

    def __init__(
        self,
        place: Place,
        names: Sequence[str],
        ops: Sequence[str],
        edges: Sequence[Edge],
        constants: Set[int] = frozenset(),
        title: str = "",
    ) -> None:
        self.place, self.names, self.ops, self.edges = place, names, ops, edges
        self.constants, self.title = constants, title

    def place_of(self, index: int) -> Place:
        return (*self.place, index)

    def opens(self, index: int) -> Place | None:
        """The place of what a node calls, which has a diagram of its own."""
        return None

    @cached_property
    def _indexes(self) -> dict[Place, int]:
        return {self.place_of(index): index for index in reversed(range(len(self.names)))}

    def index_at(self, place: Place) -> int | None:
        """Of the node that a place is in."""
        prefixes = (place[:depth] for depth in range(len(place) + 1))
        return next((self._indexes[each] for each in prefixes if each in self._indexes), None)

    def notes(self, index: int) -> list[str]:
        """More lines for a node's box."""
        return []

    def constant_value(self, index: int) -> str:
        return "?"

    def is_control(self, edge: Edge) -> bool:
        """Whether it only orders its nodes."""
        return False

    def edge_label(self, edge: Edge) -> str:
        return ""

"""The nodes of a graph or of one of its functions, and where they are in their file."""

from collections.abc import Iterator
from functools import cached_property

from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph, around_graph
from pbtxt.kinds.tensorflow.functions import Function
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.protos import MetaGraphDef
from pbtxt.message.place import Place


class NodeList:
    def __init__(self, held: EmbeddedGraph, graph: Graph, function: Function | None = None) -> None:
        self.held, self.graph, self.function = held, graph, function
        self.nodes = function.nodes if function else graph.body.nodes
        owner: Place = ("library", "function", graph.library.positions[function]) if function else ()
        # The place of the GraphDef or FunctionDef, and that of its repeated field.
        self.owner = held.in_file(owner)
        self._field: Place = (*owner, "node_def" if function else "node")

    @property
    def place(self) -> Place:
        return self.held.in_file(self._field)

    def place_of(self, index: int, *inside: str | int) -> Place:
        return self.held.in_file((*self._field, index, *inside))

    @cached_property
    def body(self) -> Body:
        return self.graph.body_of(self.function) if self.function else self.graph.body

    @cached_property
    def meta_graph(self) -> MetaGraphDef:
        """Without the graph. It names no node of a function."""
        return MetaGraphDef() if self.function else around_graph(self.held)

    def with_functions(self) -> Iterator[NodeList]:
        yield self
        yield from (NodeList(self.held, self.graph, function) for function in self.graph.library.functions)

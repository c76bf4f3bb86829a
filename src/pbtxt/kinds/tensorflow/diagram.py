"""A graph or a function as nodes and edges to draw."""

from __future__ import annotations

from pbtxt.diagnostics import CannotRun
from pbtxt.draw.diagram import Diagram, Edge, Focus
from pbtxt.kinds.tensorflow import tensors
from pbtxt.kinds.tensorflow.analysis import graphs_of
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph
from pbtxt.kinds.tensorflow.functions import Function
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.nodes import CONTROL
from pbtxt.kinds.tensorflow.protos import TensorProto
from pbtxt.lint.judge import Analysis
from pbtxt.message.place import Place
from pbtxt.slips import did_you_mean

_VALUES_SHOWN = _ARGUMENTS_SHOWN = 4
_MOST_LABELLED_INPUTS = 100


def diagrams(analysis: Analysis, focus: Focus) -> list[Diagram]:
    """One for each meta graph that has the function, or for the one at the place."""
    graphs, found = graphs_of(analysis), []
    place = focus.place or ()
    graphs = [(held, graph) for held, graph in graphs if _starts(place, held.meta_place)] or graphs
    for held, graph in graphs:
        if focus.function is None:
            found.append(_diagram(held, graph, _function_at(held, graph, place)))
        elif focus.function in graph.library.by_name:
            found.append(_diagram(held, graph, graph.library.by_name[focus.function]))
    if graphs and not found:
        names = [name for _, graph in graphs for name in graph.library.by_name]
        raise CannotRun(f"there is no function `{focus.function}`{did_you_mean(focus.function or '', names)}")
    return found


def _starts(place: Place, prefix: Place) -> bool:
    return place[: len(prefix)] == prefix


def _function_at(held: EmbeddedGraph, graph: Graph, place: Place) -> Function | None:
    """Of a library on its own, the first function stands for the graph."""
    functions = graph.library.functions
    match held.wrapping + place[len(held.place) :]:
        case ("library", "function", int(index), *_) if index < len(functions):
            return functions[index]
    return functions[0] if functions and not graph.body.nodes else None


def _diagram(held: EmbeddedGraph, graph: Graph, function: Function | None) -> Diagram:
    nodes = NodeList(held, graph, function)
    title = f"meta graph {held.meta_place[1]}" if held.meta_place else ""
    return _BodyDiagram(nodes.body, nodes.place, title)


class _BodyDiagram(Diagram):
    cargo = "tensors"

    def __init__(self, body: Body, place: Place, title: str) -> None:
        self._body, index = body, body.index
        edges = [
            (index[source], target, position)
            for target, node in enumerate(body.nodes)
            for position, source in enumerate(node.sources)
            if source in index
        ]
        ops = [node.spec.op for node in body.nodes]
        constants = {at for at, node in enumerate(body.nodes) if ops[at] == "Const" and not node.inputs}
        super().__init__(place, body.names, ops, edges, constants, title)

    def notes(self, index: int) -> list[str]:
        sources = self._body.nodes[index].sources[:_ARGUMENTS_SHOWN]
        return [f"← {source}" for source in sources if source in self._body.arguments]

    def constant_value(self, index: int) -> str:
        tensor = self._body.evaluations[index].call.values.get("value")
        return tensors.describe(tensor, _VALUES_SHOWN) if isinstance(tensor, TensorProto) else "?"

    def is_control(self, edge: Edge) -> bool:
        _, target, position = edge
        return self._body.evaluations[target].ports[position] == CONTROL

    def edge_label(self, edge: Edge) -> str:
        _, target, position = edge
        evaluation = self._body.evaluations[target]
        positions = evaluation.positions[:_MOST_LABELLED_INPUTS]
        tensor = evaluation.tensors[positions.index(position)] if position in positions else None
        return str(tensor) if tensor and tensor.dtype else ""

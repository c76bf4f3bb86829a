"""A graph or a function as nodes and edges to draw."""

from collections.abc import Mapping, Set

from pbtxt.diagnostics import CannotRun, shorten
from pbtxt.draw.diagram import Diagram, Edge, Focus
from pbtxt.kinds.tensorflow import tensors
from pbtxt.kinds.tensorflow.analysis import graphs_of
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph
from pbtxt.kinds.tensorflow.functions import Function
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.inlining import Inlined, inlined, producers
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.nodes import CONTROL
from pbtxt.kinds.tensorflow.protos import TensorProto
from pbtxt.kinds.tensorflow.rules.meta_graphs import tensor_names
from pbtxt.kinds.tensorflow.summary.model import LOADERS_SIGNATURES
from pbtxt.kinds.tensorflow.transform.names import tensor_name
from pbtxt.kinds.tensorflow.transform.needs import Needs
from pbtxt.lint.judge import Analysis
from pbtxt.message.place import Place
from pbtxt.slips import did_you_mean

_VALUES_SHOWN = _ARGUMENTS_SHOWN = 4
_MOST_LABELLED_INPUTS = 100
_MOST_CANDIDATES = 8


def diagrams(analysis: Analysis, focus: Focus) -> list[Diagram]:
    """One for each meta graph that has the function, or for the one at the place."""
    graphs, place = [NodeList(*each) for each in graphs_of(analysis)], focus.place or ()
    graphs = [each for each in graphs if _starts(place, each.held.meta_place)] or graphs
    if focus.function is None:
        return [_by_default(each, place, focus.node) for each in graphs]
    found: list[Diagram] = list(filter(None, [_by_name(each, focus.function) for each in graphs]))
    if graphs and not found:
        raise CannotRun(f"there is no function `{focus.function}`{_candidates(graphs, focus.function)}")
    return found


def _by_default(graph: NodeList, place: Place, node: str | None) -> Diagram:
    """A TF2 model's own graph is little but calls, and its layers are in the function that it serves."""
    if function := _function_at(graph.held, graph.graph, place):
        return _GraphDiagram(NodeList(graph.held, graph.graph, function), opens_calls=False)
    signatures = _signatures(graph)
    if signatures and not (place and _starts(place, graph.place)):
        served = _by_name(graph, "serving_default" if "serving_default" in signatures else signatures[0])
        if served and served.has_opened_calls and (node is None or node in served.names):
            return served
    return _GraphDiagram(graph, opens_calls=False)


def _by_name(graph: NodeList, name: str) -> _GraphDiagram | None:
    if function := graph.graph.library.by_name.get(name):
        return _GraphDiagram(NodeList(graph.held, graph.graph, function))
    if name not in _signatures(graph):
        return None
    needs, outputs = Needs(graph), graph.meta_graph.signature_def[name].outputs
    needs.add([tensor_name(text) for info in outputs.values() for _, text in tensor_names(info, ())])
    return _GraphDiagram(graph, needs.nodes)


def _signatures(graph: NodeList) -> list[str]:
    return sorted(graph.meta_graph.signature_def.keys() - set(LOADERS_SIGNATURES)) if graph.held.signatures else []


def _candidates(graphs: list[NodeList], name: str) -> str:
    """The signatures, the functions whose names hold this one, and then the largest."""
    functions = [each for graph in graphs for each in graph.graph.library.functions]
    functions.sort(key=lambda each: (name not in each.name, -len(each.nodes)))
    names = list(
        dict.fromkeys([*[each for graph in graphs for each in _signatures(graph)], *[f.name for f in functions]])
    )
    if not names:
        return "; this graph has none"
    listed = ", ".join([f"`{shorten(each)}`" for each in names[:_MOST_CANDIDATES]])
    more = f" and {len(names) - _MOST_CANDIDATES} more" if len(names) > _MOST_CANDIDATES else ""
    return f"{did_you_mean(name, names) or '.'} It has {listed}{more}"


def _starts(place: Place, prefix: Place) -> bool:
    return place[: len(prefix)] == prefix


def _function_at(held: EmbeddedGraph, graph: Graph, place: Place) -> Function | None:
    """Of a library on its own, the first function stands for the graph."""
    functions = graph.library.functions
    match held.wrapping + place[len(held.place) :]:
        case ("library", "function", int(index), *_) if index < len(functions):
            return functions[index]
    return functions[0] if functions and not graph.body.nodes else None


class _GraphDiagram(Diagram):
    cargo = "tensors"

    def __init__(self, nodes: NodeList, wanted: Set[str] | None = None, opens_calls: bool = True) -> None:
        members = inlined(nodes, wanted, opens_calls)
        self.has_opened_calls = any(each.instance.caller for each in members)
        sources = {each: list(producers(each)) for each in members}
        # Where calls are opened, a variable is shown inside the node that reads it, as a constant is.
        self._variables = _read_variables(sources) if self.has_opened_calls else {}
        used = {source for each, found in sources.items() if each not in self._variables for _, source in found}
        self._members = members = [
            each for each in members if each in used or each.node.spec.op != "VarHandleOp" or not self._variables
        ]
        index = {each: at for at, each in enumerate(members)}
        edges = [
            (index[source], target, position)
            for target, each in enumerate(members)
            for position, source in (() if each in self._variables else sources[each])
            if source in index
        ]
        ops = [each.node.spec.op for each in members]
        constants = {
            at
            for at, each in enumerate(members)
            if each in self._variables or (ops[at] == "Const" and not each.node.inputs)
        }
        title = f"meta graph {nodes.held.meta_place[1]}" if nodes.held.meta_place else ""
        names = [self._variables.get(each, each).name for each in members]
        super().__init__(nodes.place, names, ops, edges, constants, title)

    def place_of(self, index: int) -> Place:
        instance, at = self._members[index]
        return instance.nodes.place_of(at)

    def opens(self, index: int) -> Place | None:
        """Of a loop its body, and of a condition one branch."""
        nodes, functions = (
            self._members[index].instance.nodes,
            self._members[index].instance.nodes.graph.library.by_name,
        )
        called = [functions[name] for name in self._members[index].node.spec.mentions if name in functions]
        return (*NodeList(nodes.held, nodes.graph, called[0]).owner, "signature") if called else None

    def notes(self, index: int) -> list[str]:
        each = self._members[index]
        sources = () if each.instance.caller else each.node.sources[:_ARGUMENTS_SHOWN]
        return [f"← {source}" for source in sources if source in each.instance.body.arguments]

    def constant_value(self, index: int) -> str:
        evaluation = self._members[index].evaluation
        if self._members[index] in self._variables:
            return ", ".join(map(str, evaluation.outputs.tensors or ()))
        tensor = evaluation.call.values.get("value")
        return tensors.describe(tensor, _VALUES_SHOWN) if isinstance(tensor, TensorProto) else "?"

    def is_control(self, edge: Edge) -> bool:
        _, target, position = edge
        return self._members[target].evaluation.ports[position] == CONTROL

    def edge_label(self, edge: Edge) -> str:
        _, target, position = edge
        evaluation = self._members[target].evaluation
        positions = evaluation.positions[:_MOST_LABELLED_INPUTS]
        tensor = evaluation.tensors[positions.index(position)] if position in positions else None
        return str(tensor) if tensor and tensor.dtype else ""


def _read_variables(sources: Mapping[Inlined, list[tuple[int, Inlined]]]) -> dict[Inlined, Inlined]:
    """The variable of each node that reads one."""
    readers = {each: found[0][1] for each, found in sources.items() if found and each.node.spec.op == "ReadVariableOp"}
    return {each: variable for each, variable in readers.items() if variable.node.spec.op == "VarHandleOp"}

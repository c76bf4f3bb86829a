"""Which nodes and functions must stay, so that some tensors can be computed and the model can still be loaded."""

import re
from collections.abc import Iterable, Set

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.functions import Function
from pbtxt.kinds.tensorflow.mentions import outside_mentions
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.nodes import CONTROL
from pbtxt.kinds.tensorflow.rules.meta_graphs import saved_functions
from pbtxt.kinds.tensorflow.serialized import serialized_in
from pbtxt.kinds.tensorflow.transform.names import TensorName

# The parts of a meta graph whose nodes a loader runs, feeds or reads, whichever outputs are wanted.
_FOR_LOADERS = {"__saved_model_init_op", "saved_model_main_op", "legacy_init_op", "asset_file_def", "object_graph_def"}
_FILLS_TABLE = re.compile(r"InitializeTable.*|LookupTableImport.*").fullmatch


def _holds_state(evaluation: Evaluation) -> bool:
    """Whether it is a variable, table or the like, which a checkpoint may restore. An unknown op may be one."""
    tensors = evaluation.outputs.tensors
    return tensors is None or any(dtypes.is_ref(each.dtype) or each.dtype == dtypes.RESOURCE for each in tensors)


class Needs:
    """`nodes` has the names of those that must run. Nothing is followed through a tensor that is `fed`."""

    def __init__(self, graph: NodeList, fed: Set[TensorName] = frozenset()) -> None:
        self._graph, self._fed = graph, fed
        self.nodes: set[str] = set()
        self.reached: set[TensorName] = set()

    def add(self, tensors: Iterable[tuple[str, int | str]]) -> None:
        index, nodes = self._graph.body.index, self._graph.nodes
        fed_nodes, pending = {each.node for each in self._fed}, list(tensors)
        while pending:
            name, port = pending.pop()
            # To wait for a node that is fed is to wait for its placeholder.
            if name in fed_nodes and (tensor := TensorName(name, max(int(port), 0))) in self._fed:
                self.reached.add(tensor)
            elif name not in self.nodes and name in index:
                self.nodes.add(name)
                node = nodes[index[name]]
                pending += zip(node.sources, node.wiring.ports, strict=True)

    def add_nodes(self, names: Iterable[str]) -> None:
        self.add([(name, CONTROL) for name in names])

    def add_upkeep(self) -> None:
        """What restores the variables and fills the tables that are needed so far."""
        graph, named, serialized = self._graph, outside_mentions(self._graph), serialized_in(self._graph)
        self.add_nodes(each.symbol.name for each in named if not _FOR_LOADERS.isdisjoint(each.place))
        self.add_nodes(name for each in serialized if each.type_name == "AssetFileDef" for name in each.nodes)
        self._add_table_fillers()
        if graph.held.meta_graph and any(node.name in self.nodes for _, node, _ in graph.body.where(_holds_state)):
            # A saver restores all of a checkpoint or nothing, so this keeps every variable.
            self.add_nodes(each.symbol.name for each in named if "saver_def" in each.place)
            for each in serialized:
                if each.type_name == "VariableDef" and each.nodes and each.nodes[0] in self.nodes:
                    self.add_nodes(each.nodes)

    def _add_table_fillers(self) -> None:
        found = self._graph.body.where(lambda evaluation: _FILLS_TABLE(evaluation.call.op))
        fillers = {node.name for _, node, _ in found if node.sources and node.sources[0] in self.nodes}
        # Callers run them through a group, such as `init_all_tables`.
        groups = self._graph.body.where(lambda evaluation: fillers and evaluation.call.op == "NoOp")
        self.add_nodes([*fillers, *[n.name for _, n, _ in groups if n.sources and fillers.issuperset(n.sources)]])

    def functions(self) -> set[Function]:
        """Those that the nodes call or the object graph names, with their gradients."""
        graph = self._graph
        specs = {node.spec for node in graph.nodes if node.name in self.nodes} if graph.graph.library.functions else ()
        names = {name for spec in specs for name in spec.mentions} | {name for _, name in saved_functions(graph.held)}
        library = graph.graph.library
        while True:
            found = library.reachable(names)
            gradients = {
                each.gradient_func for each in library.gradients if library.by_name.get(each.function_name) in found
            }
            if gradients <= names:
                return found
            names |= gradients

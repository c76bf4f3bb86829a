"""Which of TensorFlow's rules go with which of its message types."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from pbtxt.check.context import Context
from pbtxt.check.rule import Finding
from pbtxt.schema.bundled import message_class
from pbtxt.schema.pool import Descriptor
from pbtxt.tensorflow import opencv
from pbtxt.tensorflow.catalogue import BUNDLED, Catalogue
from pbtxt.tensorflow.containers import Held, graphs_in, short_name, with_own_ops

if TYPE_CHECKING:
    from pbtxt.check.op_lists import Known
    from pbtxt.tensorflow.graph import Graph


def catalogue_of(context: Context) -> Catalogue:
    catalogue = context.catalogue or BUNDLED
    return opencv.with_layers(catalogue) if context.dialect == "opencv" else catalogue


# The same object for the same ops lets a graph keep its results from one edit to the next.
_with_own_ops = lru_cache(maxsize=8)(with_own_ops)


def judge(
    data: bytes, descriptor: Descriptor, context: Context, earlier_graphs: list[Graph], earlier_ops: Known
) -> tuple[list[Finding], list[tuple[Held, Graph]], Known]:
    name = short_name(descriptor)
    if name in ("OpList", "OpDef"):
        from pbtxt.check.op_lists import check_op, check_op_list

        if name == "OpDef":
            return check_op(message_class("OpDef").FromString(data)), [], {}
        findings, known = check_op_list(data, context.history, earlier_ops)
        return findings, [], known
    findings, graphs = [], []
    for index, held in enumerate(graphs_in(data, name)):
        from pbtxt.check.graphs import check_graph
        from pbtxt.tensorflow.graph import Graph

        catalogue = _with_own_ops(catalogue_of(context), held.ops) if held.ops else catalogue_of(context)
        graph = Graph(held.data, catalogue, earlier_graphs[index] if index < len(earlier_graphs) else None)
        findings += check_graph(graph, held, context)
        graphs.append((held, graph))
    return findings, graphs, {}

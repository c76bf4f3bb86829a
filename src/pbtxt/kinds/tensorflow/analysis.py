"""Which of TensorFlow's rules go with which of its message types."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pbtxt.kinds.tensorflow import opencv
from pbtxt.kinds.tensorflow.budget import Budget
from pbtxt.kinds.tensorflow.bundled import message_class, short_name
from pbtxt.kinds.tensorflow.catalogue import BUNDLED, Catalogue
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph, graphs_in, with_own_ops
from pbtxt.kinds.tensorflow.context import Context
from pbtxt.lint.rule import Finding
from pbtxt.schema.pool import Descriptor

if TYPE_CHECKING:
    from pbtxt.kinds.tensorflow.graph import Graph


def catalogue_of(context: Context) -> Catalogue:
    catalogue = context.catalogue or BUNDLED
    return opencv.with_layers(catalogue) if context.dialect == "opencv" else catalogue


# The same object for the same ops lets a graph keep its results from one edit to the next.
_with_own_ops = lru_cache(maxsize=8)(with_own_ops)


def judge(
    data: bytes, descriptor: Descriptor, context: Context, earlier_graphs: list[Graph], earlier_ops: Any
) -> tuple[list[Finding], list[tuple[EmbeddedGraph, Graph]], Any]:
    name = short_name(descriptor)
    if name in ("OpList", "OpDef"):
        from pbtxt.kinds.tensorflow.check_op_lists import check_op, check_op_list

        if name == "OpDef":
            return check_op(message_class("OpDef").FromString(data)), [], {}
        findings, known = check_op_list(data, context.history, earlier_ops)
        return findings, [], known
    held = graphs_in(data, name)
    if not held:
        return [], [], {}
    judged: Any = {}
    if earlier_graphs and not (budget := earlier_graphs[0].budget).skipped:
        budget.start(len(data))
        findings, graphs = _judge_graphs(held, context, budget, earlier_graphs, judged, earlier_ops)
        # What is skipped must not depend on the edits that led here.
        if not budget.skipped:
            return findings, graphs, judged
    budget = Budget()
    budget.start(len(data))
    return *_judge_graphs(held, context, budget, [], judged := {}, {}), judged


def _judge_graphs(
    all_held: list[EmbeddedGraph], context: Context, budget: Budget, earlier: list[Graph], judged: Any, was: Any
) -> tuple[list[Finding], list[tuple[EmbeddedGraph, Graph]]]:
    from pbtxt.kinds.tensorflow.check_graphs import check_graph, not_checked
    from pbtxt.kinds.tensorflow.graph import Graph

    findings, graphs = [], []
    for index, held in enumerate(all_held):
        catalogue = _with_own_ops(catalogue_of(context), held.ops) if held.ops else catalogue_of(context)
        graph = Graph(held.data, catalogue, earlier[index] if index < len(earlier) else None, budget)
        findings += check_graph(graph, held, context, judged, was)
        graphs.append((held, graph))
    if budget.skipped:
        message = f"the graph asks for too much work, so this was not checked: {'; '.join(sorted(budget.skipped))}"
        findings.append(Finding((), message).of(not_checked))
    return findings, graphs

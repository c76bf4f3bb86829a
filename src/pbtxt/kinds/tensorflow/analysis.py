"""The graphs of one file evaluated and checked, with what can be kept for its next version."""

from pbtxt.kinds.tensorflow.budget import Budget
from pbtxt.kinds.tensorflow.catalogue import Catalogue
from pbtxt.kinds.tensorflow.check_graphs import check_graph, not_checked
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph, graphs_in, with_own_ops
from pbtxt.kinds.tensorflow.context import Context
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.lint.judge import Analysis, Subject
from pbtxt.lint.rule import Finding


class GraphAnalysis(Analysis):
    def __init__(self, subject: Subject, context: Context, earlier: GraphAnalysis | None) -> None:
        # In another context, only the nodes that were read can be kept.
        alike = earlier if earlier and earlier._context == context else None
        self._context: Context = context
        self.budget: Budget = alike.budget if alike else Budget()
        self.budget.start(len(subject.data))
        self.graphs: list[tuple[EmbeddedGraph, Graph]] = []
        # By the bytes of a file's own op list. The same object lets a graph keep its results over an edit.
        self._catalogues: dict[bytes, Catalogue] = {}
        findings = []
        for index, held in enumerate(graphs_in(subject.data, subject.type_name)):
            catalogue = alike._catalogues.get(held.ops) if alike else None
            catalogue = self._catalogues.setdefault(held.ops, catalogue or with_own_ops(context.catalogue, held.ops))
            before = earlier.graphs[index][1] if earlier and index < len(earlier.graphs) else None
            graph = Graph(held.data, catalogue, before, self.budget)
            findings += check_graph(graph, held, context)
            self.graphs.append((held, graph))
        unread = []
        if skipped := "; ".join(sorted(self.budget.skipped)):
            message = f"the graph asks for too much work, so this was not checked: {skipped}"
            findings.append(Finding((), message).of(not_checked))
            unread.append(f"{message}; see `pbtxt rule {not_checked.name}`")
        super().__init__(subject, findings, unread)


def analyse_graphs(subject: Subject, context: Context, earlier: Analysis | None) -> GraphAnalysis:
    if isinstance(earlier, GraphAnalysis) and not earlier.budget.skipped:
        analysis = GraphAnalysis(subject, context, earlier)
        # The result must not depend on the edits that led here.
        if not analysis.budget.skipped and not any(graph.depends_on_edits for _, graph in analysis.graphs):
            return analysis
    return GraphAnalysis(subject, context, None)


def graphs_of(analysis: Analysis | None) -> list[tuple[EmbeddedGraph, Graph]]:
    return analysis.graphs if isinstance(analysis, GraphAnalysis) else []

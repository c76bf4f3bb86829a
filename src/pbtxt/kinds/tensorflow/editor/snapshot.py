"""One version of a document, with its graphs and ops."""

from pbtxt.ide import markup
from pbtxt.ide.editor import Editor
from pbtxt.ide.snapshot import Known
from pbtxt.kinds.tensorflow.analysis import graphs_of
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.bundled import BUNDLE
from pbtxt.kinds.tensorflow.catalogue import Catalogue, Signature
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.prose import Prose
from pbtxt.kinds.tensorflow.protos import ApiDef, OpDef
from pbtxt.syntax.view import SyntaxNode


class GraphSnapshot(Editor):
    def __init__(self, known: Known, catalogue: Catalogue, prose: Prose) -> None:
        super().__init__(known, BUNDLE)
        self.catalogue = catalogue
        self.graphs = graphs_of(known.report.analysis if known.report else None)
        self._prose = prose

    def graph_at(self, node: SyntaxNode) -> Graph | None:
        held = self._held_at(node)
        return held[1] if held else None

    def _held_at(self, node: SyntaxNode) -> tuple[EmbeddedGraph, Graph] | None:
        meta_graph = self.enclosing(node, "MetaGraphDef")
        index = meta_graph.rank() if meta_graph and meta_graph.parent else 0
        return self.graphs[index] if index < len(self.graphs) else None

    def nodes_at(self, node: SyntaxNode) -> NodeList | None:
        held, function = self._held_at(node), self.enclosing(node, "FunctionDef")
        if held is None or function is None:
            return NodeList(*held) if held else None
        index, functions = function.rank() if function.parent else 0, held[1].library.functions
        return NodeList(*held, functions[index]) if index < len(functions) else None

    def body_at(self, node: SyntaxNode) -> Body | None:
        nodes = self.nodes_at(node)
        return nodes.body if nodes else None

    def signature(self, op: str, near: SyntaxNode) -> Signature | None:
        graph = self.graph_at(near)
        return graph.scope.signature(op) if graph else self.catalogue.get(op)

    def op_prose(self, signature: Signature, brief: bool = False) -> str:
        api, op = self._prose.of(signature.name), signature.op
        summary, description = (api and api.summary) or op.summary, (api and api.description) or op.description
        parts = [summary] if brief else [op.deprecation.explanation, summary, description]
        return markup.paragraphs(*map(markup.prose, parts))

    def attr_prose(self, signature: Signature, part: OpDef.AttrDef | OpDef.ArgDef) -> str:
        """For an attr or an argument."""
        api = self._prose.of(signature.name)
        parts: list[ApiDef.Attr | ApiDef.Arg] = [*api.attr, *api.in_arg] if api else []
        documented = [each.description for each in parts if each.name == part.name]
        return markup.prose(next(filter(None, documented), part.description))

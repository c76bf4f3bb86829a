"""One version of a document, and what is known about it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from pbtxt.kinds.tensorflow.analysis import catalogue_of
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.bundled import short_name
from pbtxt.kinds.tensorflow.catalogue import Signature
from pbtxt.kinds.tensorflow.context import Context
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.lint.engine import Report
from pbtxt.message.binder import bind
from pbtxt.message.fields import FieldInfo, MessageInfo, message_info
from pbtxt.message.locate import Locator, entry_key, inner_type
from pbtxt.message.place import Place
from pbtxt.schema.choose import Choice
from pbtxt.schema.pool import Proto, class_of
from pbtxt.syntax.tree import Block, Tree
from pbtxt.syntax.view import SyntaxNode

Span = tuple[int, int]


class Snapshot:
    """For completion, `report` may be of an earlier version or absent, so that it need not be waited for."""

    def __init__(
        self, tree: Tree, choice: Choice, context: Context, report: Report | None, prose: Mapping[str, Proto]
    ) -> None:
        self.tree = tree
        self.text = tree.text
        self.root = SyntaxNode(tree.root)
        self.choice = choice
        self.context = report.context if report else context
        self.report = report
        # An ApiDef for each op that has one.
        self.prose = prose
        self.catalogue = catalogue_of(self.context)

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.tree, self.choice.descriptor)

    def path_to(self, offset: int) -> list[SyntaxNode]:
        """The fields around an offset, from the outermost. One that ends just there counts."""
        path, node = [], self.root
        while child := _touching(node, offset):
            path.append(child)
            node = child
        return path

    def type_of(self, message: SyntaxNode | None) -> MessageInfo | None:
        if message is None or message.parent is None:
            return message_info(self.choice.descriptor) if self.choice.descriptor else None
        return inner_type(self.type_of(message.owner), message.name)

    def field_of(self, node: SyntaxNode) -> FieldInfo | None:
        info = self.type_of(node.owner)
        return info.find(node.name) if info and node.parent else None

    def type_name(self, message: SyntaxNode | None) -> str:
        """`NodeDef` for a tensorflow.NodeDef, and "" for what is not TensorFlow's."""
        info = self.type_of(message) if message else None
        return short_name(info.descriptor) if info else ""

    def enclosing(self, node: SyntaxNode | None, type_name: str) -> SyntaxNode | None:
        while node and (node.is_list or not node.is_block or self.type_name(node) != type_name):
            node = node.parent
        return node

    def graph_at(self, node: SyntaxNode) -> Graph | None:
        meta_graph = self.enclosing(node, "MetaGraphDef")
        index = meta_graph.rank() if meta_graph and meta_graph.parent else 0
        return self.report.graphs[index][1] if self.report and index < len(self.report.graphs) else None

    def body_at(self, node: SyntaxNode) -> Body | None:
        graph, function = self.graph_at(node), self.enclosing(node, "FunctionDef")
        if graph is None or function is None:
            return graph.body if graph else None
        index, functions = function.rank() if function.parent else 0, graph.library.functions
        return graph.body_of(functions[index]) if index < len(functions) else None

    def signature(self, op: str, near: SyntaxNode) -> Signature | None:
        graph = self.graph_at(near)
        return graph.scope.signature(op) if graph else self.catalogue.get(op)

    def place_of(self, node: SyntaxNode) -> Place:
        if node.owner is None:
            return ()
        field, outer = self.field_of(node), self.place_of(node.owner)
        if field is None or not field.repeated:
            return (*outer, node.name)
        return (*outer, node.name, entry_key(node, field) if field.is_map else node.rank())

    def message_at(self, node: SyntaxNode) -> Proto:
        """The message that a block of a known type spells, less whatever has a fault."""
        info, block = self.type_of(node), node.field
        assert info and isinstance(block, Block)
        return class_of(info.descriptor).FromString(bind(Tree("", block, []), info.descriptor)[0])


def _touching(node: SyntaxNode, offset: int) -> SyntaxNode | None:
    for child in (node.child_at(offset), node.child_at(offset - 1)):
        if child and child.name_start <= offset <= child.value_end:
            return child
    return None

"""One version of a document, and what is known about it."""

from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from google.protobuf.message import Message

from pbtxt.lint.engine import Report
from pbtxt.message.binder import bind
from pbtxt.message.fields import FieldInfo, MessageInfo, message_info
from pbtxt.message.locate import Locator, entry_key, inner_type
from pbtxt.message.place import Place
from pbtxt.schema.bundle import Bundle
from pbtxt.schema.choice import Choice
from pbtxt.schema.pool import DECODE_ERRORS, class_of
from pbtxt.schema.search import Search
from pbtxt.settings import Settings
from pbtxt.syntax.tree import Block, Tree
from pbtxt.syntax.view import SyntaxNode

Span = tuple[int, int]


class Known(NamedTuple):
    """For completion, `report` may be of an earlier version or absent, so that it need not be waited for."""

    tree: Tree
    choice: Choice
    settings: Settings
    report: Report | None
    search: Search
    path: str | None


class Snapshot:
    def __init__(self, known: Known, bundle: Bundle | None) -> None:
        self.tree, self.choice, self.settings, self.report, self.search, self.path = known
        self.text = self.tree.text
        self.root = SyntaxNode(self.tree.root)
        self._bundle = bundle
        self._weights = self.report.weights if self.report else None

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
        """Without its package, and "" for a type that is not the kind's."""
        info = self.type_of(message) if message else None
        return self._bundle.name_of(info.descriptor) if info and self._bundle else ""

    def enclosing(self, node: SyntaxNode | None, type_name: str) -> SyntaxNode | None:
        while node and (node.is_list or not node.is_block or self.type_name(node) != type_name):
            node = node.parent
        return node

    def place_of(self, node: SyntaxNode) -> Place:
        if node.owner is None:
            return ()
        field, outer = self.field_of(node), self.place_of(node.owner)
        if field is None or not field.repeated:
            return (*outer, node.name)
        return (*outer, node.name, entry_key(node, field) if field.is_map else node.rank())

    def message_at(self, node: SyntaxNode) -> Any:
        """The message that a block of a known type spells, less whatever has a fault."""
        info, block = self.type_of(node), node.field
        assert info and isinstance(block, Block)
        return class_of(info.descriptor).FromString(bind(Tree("", block, []), info.descriptor, self._weights)[0])

    def bundled_message(self) -> Message | None:
        """The whole file as the kind's own class, if it is of one of the kind's types."""
        if self._bundle is None or not self._bundle.root_named(type_name := self.type_name(self.root)):
            return None
        with suppress(*DECODE_ERRORS):
            return self._bundle.message_class(type_name).FromString(
                bind(self.tree, self._bundle.descriptor(type_name))[0]
            )
        return None


def _touching(node: SyntaxNode, offset: int) -> SyntaxNode | None:
    for child in (node.child_at(offset), node.child_at(offset - 1)):
        if child and child.name_start <= offset <= child.value_end:
            return child
    return None

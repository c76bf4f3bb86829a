"""Calculators, subgraphs and their tags in the editor."""

import re
from functools import cached_property
from typing import Any

from pbtxt.ide import markup
from pbtxt.ide.cursor import Cursor
from pbtxt.ide.editor import Elsewhere
from pbtxt.ide.items import Completion, best, string_at, strings
from pbtxt.kinds.mediapipe.ports import FIELDS, NAME, SIDE_PACKET, STREAM, show, slots_of
from pbtxt.kinds.mediapipe.subgraphs import Subgraphs
from pbtxt.kinds.wiring.editor import NetEditor
from pbtxt.message.fields import FieldInfo
from pbtxt.message.names import Mention, Symbol
from pbtxt.syntax.view import SyntaxNode

_NODE = "CalculatorGraphConfig.Node"


class GraphEditor(NetEditor):
    listed_fields = tuple(f"mediapipe.{_NODE}.{name}" for name in ("calculator", "input_stream", "input_side_packet"))

    @cached_property
    def _subgraphs(self) -> Subgraphs:
        return Subgraphs(self.kind, self.path)

    def _subgraph_of(self, field: SyntaxNode) -> tuple[str, Any] | None:
        """The path and the graph that a node's calculator names."""
        node = field.owner if self.type_name(field.owner) == _NODE else None
        return next(iter(self._subgraphs.named(node.text_of("calculator")).items()), None) if node else None

    def is_valid_name(self, symbol: Symbol, name: str) -> bool:
        return re.fullmatch(NAME if symbol.kind in (STREAM, SIDE_PACKET) else r"[A-Za-z_][\w.]*", name) is not None

    def is_taken(self, symbol: Symbol, name: str, definition: SyntaxNode) -> bool:
        is_elsewhere = symbol.kind == "subgraph" and bool(self._subgraphs.named(name))
        return is_elsewhere or super().is_taken(symbol, name, definition)

    def complete_value(self, cursor: Cursor, field: FieldInfo) -> list[Completion] | None:
        if cursor.node is None:
            return None
        if field.name == "calculator":
            here = [each.text_of("calculator") for each in self.root.all("node") if each.start != cursor.message.start]
            known = dict.fromkeys(filter(None, here), False) | self._subgraphs.calculators()
            items = [Completion(name, "op", [string_at(cursor, name)], "subgraph" * own) for name, own in known.items()]
            return best(items, cursor.prefix)
        if field.name == "tag_index" and cursor.message.owner:
            slots = slots_of([each.scalar() for each in cursor.message.owner.all("input_stream")])
            return strings(cursor, [show(each) for each in slots if each])
        names = super().complete_value(cursor, field)
        if field.name in FIELDS and ":" not in cursor.prefix and (subgraph := self._subgraph_of(cursor.node)):
            tags = [text[: text.rfind(":") + 1] for text in getattr(subgraph[1], field.name)]
            return strings(cursor, filter(None, tags)) + (names or [])
        return names

    def defined_elsewhere(self, node: SyntaxNode) -> Elsewhere | None:
        subgraph = self._subgraph_of(node) if node.name == "calculator" else None
        return subgraph and Elsewhere(subgraph[0], lambda root: root.get("type"))

    def hover_on_value(self, node: SyntaxNode) -> str:
        if node.name != "calculator" or (subgraph := self._subgraph_of(node)) is None:
            return ""
        return markup.block("\n".join([f"{field}: {text}" for field in FIELDS for text in getattr(subgraph[1], field)]))

    def exported(self, symbol: Symbol) -> Symbol | None:
        return symbol if symbol.kind == "subgraph" else None

    def imported(self, path: str, symbol: Symbol) -> list[Mention]:
        return [each for each in self.mentions(symbol.name) if each.symbol == symbol and not each.defines]

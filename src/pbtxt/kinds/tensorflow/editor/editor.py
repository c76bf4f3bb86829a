"""The answers for graphs and op lists to what the editor's features ask."""

import re
from collections.abc import Iterator
from functools import partial
from os.path import realpath

from pbtxt.ide.cursor import Cursor
from pbtxt.ide.editor import Elsewhere, Label, Refactoring
from pbtxt.ide.items import Completion
from pbtxt.kinds.tensorflow.editor import completion, hover
from pbtxt.kinds.tensorflow.editor.refactorings import refactorings
from pbtxt.kinds.tensorflow.editor.snapshot import GraphSnapshot
from pbtxt.kinds.tensorflow.mentions import api_def_mentions, attr_mentions, mentions_in, op_mentions
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.nodes import is_valid_body_name, is_valid_name, split_input
from pbtxt.kinds.tensorflow.protos import OpDef
from pbtxt.kinds.tensorflow.rules.ops import DTYPE_NAMES, is_valid_op_name
from pbtxt.kinds.tensorflow.transform.rename import rename_in_collections
from pbtxt.message.changes import Change
from pbtxt.message.fields import FieldInfo
from pbtxt.message.names import Mention, Symbol
from pbtxt.message.place import Place
from pbtxt.syntax.view import SyntaxNode

# What strings stand for, by their message and field.
_MEANINGS = {
    **dict.fromkeys([("NodeDef", "op"), ("NameAttrList", "name"), ("OpDef", "name")], "function"),
    **dict.fromkeys([("NodeDef", "name"), ("NodeDef", "input"), ("FunctionDef.RetEntry", "value")], "variable"),
    **dict.fromkeys(
        [("NodeDef.AttrEntry", "key"), ("OpDef.AttrDef", "name"), ("AttrValue", "placeholder")], "parameter"
    ),
    **{("OpDef.ArgDef", field): "parameter" for field in ("type_attr", "number_attr", "type_list_attr")},
}


class GraphEditor(GraphSnapshot):
    listed_fields = tuple(f"tensorflow.NodeDef.{name}" for name in ("op", "input", "device", "attr"))

    def mentions(self, name: str) -> list[Mention]:
        """Listing every name of a large graph would take seconds."""
        if not name:
            return []
        found = [each for held in self.graphs for each in mentions_in(NodeList(*held), name)]
        for place, op in self._ops():
            found += attr_mentions(op, place, Symbol("attr", name, place))
            if op.name == name:
                found.append(Mention(Symbol("op", name, place), (*place, "name"), defines=True))
        return found

    def _ops(self) -> list[tuple[Place, OpDef]]:
        if self.type_name(self.root) == "OpList":
            return [(("op", index), op) for index, op in enumerate(self.message_at(self.root).op)]
        return [((), self.message_at(self.root))] if self.type_name(self.root) == "OpDef" else []

    def mention_at(self, node: SyntaxNode) -> Mention | None:
        text, place = node.scalar(), self.place_of(node)
        names = [split_input(text, False)[0], split_input(text, True)[0], text.removeprefix("loc:@"), text]
        return next(
            (each for name in dict.fromkeys(names) for each in self.mentions(name) if each.place == place), None
        )

    def is_valid_name(self, symbol: Symbol, name: str) -> bool:
        if symbol.kind == "node":
            is_in_function = "function" in symbol.scope or self.type_name(self.root) == "FunctionDef"
            return is_valid_body_name(name) if is_in_function else bool(is_valid_name(name))
        if symbol.kind == "attr":
            return bool(re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name)) and name not in DTYPE_NAMES
        return is_valid_op_name(name) if symbol.kind == "op" else super().is_valid_name(symbol, name)

    def is_taken(self, symbol: Symbol, name: str, definition: SyntaxNode) -> bool:
        if symbol.kind == "op":
            return any(each.defines and each.symbol.kind == "op" for each in self.mentions(name))
        if super().is_taken(symbol, name, definition):
            return True
        if symbol.kind == "attr" and (op := self.enclosing(definition, "OpDef")):
            return name in [arg.text_of("name") for side in ("input_arg", "output_arg") for arg in op.all(side)]
        return symbol.kind == "function" and self.signature(name, definition) is not None

    def hidden_renames(self, symbol: Symbol, name: str) -> Iterator[Change]:
        for held, graph in self.graphs:
            if symbol.kind == "node" and symbol.scope == held.place:
                yield from rename_in_collections(NodeList(held, graph), {symbol.name: name})

    def exported(self, symbol: Symbol) -> Symbol | None:
        op = dict(self._ops()).get(symbol.scope)
        return symbol._replace(scope=(op.name,)) if op else None

    def imported(self, path: str, symbol: Symbol) -> list[Mention]:
        signature = self.catalogue.get(str(symbol.scope[0])) if symbol.kind in ("op", "attr") else None
        if signature is None or not signature.origin or realpath(signature.origin) != realpath(path):
            return []
        if self.type_name(self.root) == "ApiDefs":
            return list(api_def_mentions(self.message_at(self.root), symbol))
        return [each for held in self.graphs for each in op_mentions(NodeList(*held), symbol)]

    def defined_elsewhere(self, node: SyntaxNode) -> Elsewhere | None:
        where, user = (self.type_name(node.owner), node.name), self.enclosing(node, "NodeDef")
        if user is None or where not in (("NodeDef", "op"), ("NodeDef.AttrEntry", "key")):
            return None
        signature, attr = self.signature(user.text_of("op"), node), node.scalar() if node.name == "key" else ""
        return (
            Elsewhere(signature.origin, partial(_find_op, signature.name, attr))
            if signature and signature.origin
            else None
        )

    def complete_value(self, cursor: Cursor, field: FieldInfo) -> list[Completion] | None:
        return completion.values(self, cursor, field)

    def likely_fields(self, cursor: Cursor) -> list[str]:
        return completion.likely_fields(self, cursor)

    def with_more_fields(self, cursor: Cursor, items: list[Completion]) -> list[Completion]:
        is_in_node = self.type_name(cursor.message) == "NodeDef"
        return completion.with_attr_entries(self, cursor, items) if is_in_node else items

    def hover_on_name(self, node: SyntaxNode) -> str:
        return hover.on_tensor(self, node)

    def hover_on_value(self, node: SyntaxNode) -> str:
        return hover.on_value(self, node)

    def hints(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        return hover.hints(self, self.root, start, end)

    def label(self, message: SyntaxNode, type_name: str) -> Label | None:
        if type_name == "NodeDef":
            return Label(message.text_of("name").strip() or message.name, message.text_of("op"), message, "node", False)
        if type_name == "OpDef" and message.name == "signature":
            return None
        named = (message.get("signature") if type_name == "FunctionDef" else None) or message
        name = (named.text_of("name") or named.text_of("key")).strip()
        label = Label(name or message.name or "{}", message.name if name else "", named)
        if type_name.startswith("OpDef."):
            return label._replace(icon="attr", has_children=False)
        return label._replace(icon="op") if type_name in ("OpDef", "FunctionDef") else label

    def string_token(self, node: SyntaxNode, owner_type: str) -> tuple[str, str]:
        if (meaning := _MEANINGS.get((owner_type, node.name))) is None:
            return "string", ""
        if node.name == "name" and node.owner and node.owner.name != "func":
            return meaning, "declaration"
        signature = self.catalogue.get(node.scalar()) if meaning == "function" else None
        return meaning, "deprecated" if signature and signature.op.HasField("deprecation") else ""

    def refactorings(self, node: SyntaxNode) -> Iterator[Refactoring]:
        return refactorings(self, node)


def _find_op(name: str, attr: str, op_list: SyntaxNode) -> SyntaxNode | None:
    ops = [op for op in op_list.all("op") if op.text_of("name") == name]
    return next((each for each in ops[-1].all("attr") if each.text_of("name") == attr), ops[-1]) if ops else None

"""Definitions, references and renaming."""

from __future__ import annotations

import re
from typing import NamedTuple

from pbtxt.diagnostics import Error
from pbtxt.ide.snapshot import Snapshot, Span
from pbtxt.kinds.tensorflow.editor.mentions import Mention, Symbol, is_named_in_bytes, mentions
from pbtxt.kinds.tensorflow.nodes import is_valid_body_name, is_valid_name, split_input
from pbtxt.kinds.tensorflow.rules.ops import DTYPE_NAMES, is_valid_op_name
from pbtxt.message import fields as field_types
from pbtxt.message.change_text import text_edits
from pbtxt.message.changes import Replace
from pbtxt.schema.sources import Declaration, declaration
from pbtxt.syntax.literals import quote
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit


class Occurrence(NamedTuple):
    """`span` is just the name, unless the string is spelled with escapes or in pieces."""

    mention: Mention
    node: SyntaxNode
    span: Span


class OpInFile(NamedTuple):
    path: str
    name: str
    attr: str = ""


def occurrences(snapshot: Snapshot, symbol: Symbol) -> list[Occurrence]:
    found = [_placed(snapshot, each) for each in mentions(snapshot, symbol.name) if each.symbol == symbol]
    return sorted(filter(None, found), key=lambda each: each.span)


def _placed(snapshot: Snapshot, mention: Mention) -> Occurrence | None:
    node = snapshot.locator.node(mention.place)
    if node is None or node.is_block:
        return None
    start = node.value_start + 1 + len(mention.before)
    if snapshot.text.startswith(mention.before + mention.symbol.name + mention.after, node.value_start + 1):
        return Occurrence(mention, node, (start, start + len(mention.symbol.name)))
    return Occurrence(mention, node, (node.value_start, node.value_end))


def occurrence_at(snapshot: Snapshot, offset: int) -> Occurrence | None:
    path = snapshot.path_to(offset)
    if not path or path[-1].is_block or offset < path[-1].value_start or path[-1].item.width > 10_000:
        return None
    text, place = path[-1].scalar(), snapshot.place_of(path[-1])
    for name in dict.fromkeys(
        [split_input(text, False)[0], split_input(text, True)[0], text.removeprefix("loc:@"), text]
    ):
        if mention := next((each for each in mentions(snapshot, name) if each.place == place), None):
            return _placed(snapshot, mention)
    return None


def references(snapshot: Snapshot, offset: int) -> list[Occurrence]:
    here = occurrence_at(snapshot, offset)
    return occurrences(snapshot, here.mention.symbol) if here else []


def definition(snapshot: Snapshot, offset: int) -> Span | Declaration | OpInFile | None:
    if spans := [each.span for each in references(snapshot, offset) if each.mention.defines]:
        return spans[0]
    path = snapshot.path_to(offset)
    field = snapshot.field_of(path[-1]) if path else None
    if field is None:
        return None
    node, schema = path[-1], snapshot.choice.schema
    if offset <= node.name_end and node.item.name:
        return declaration(schema, field.descriptor)
    if field.type == field_types.ENUM and (value := field.descriptor.enum_type.values_by_name.get(node.scalar())):
        return declaration(schema, value, field.descriptor.enum_type)
    where, user = (snapshot.type_name(node.owner), node.name), snapshot.enclosing(node, "NodeDef")
    if user and where in (("NodeDef", "op"), ("NodeDef.AttrEntry", "key")):
        signature = snapshot.signature(user.text_of("op"), node)
        if signature and signature.origin:
            return OpInFile(signature.origin, signature.name, node.scalar() if node.name == "key" else "")
    return None


def rename(snapshot: Snapshot, offset: int, name: str) -> list[Edit]:
    """Raises Error if there is nothing to rename, or the name is invalid or taken."""
    found = references(snapshot, offset)
    if not any(each.mention.defines for each in found):
        raise Error("there is nothing here that this file defines")
    symbol = found[0].mention.symbol
    if name == symbol.name:
        return []
    if not _is_valid(symbol, name):
        raise Error(f"`{name}` is not a valid name for {'an' if symbol.kind in ('op', 'attr') else 'a'} {symbol.kind}")
    if _is_taken(snapshot, symbol, name, found):
        raise Error(f"the name `{name}` is taken")
    if is_named_in_bytes(snapshot, symbol):
        raise Error(f"`{symbol.name}` is also named inside a serialized collection, which cannot be edited as text")
    definitions = [each for each in found if each.mention.defines]
    if len(definitions) > 1:
        # Of two with one name, only the one at the cursor is renamed, which is how they are told apart.
        found = [each for each in definitions if each.node.value_start <= offset <= each.node.value_end]
        if not found:
            raise Error(f"`{symbol.name}` is defined twice; rename one of the definitions first")
    renamed = [each.mention for each in found]
    return text_edits(
        snapshot.locator, [Replace(each.place, quote(each.before + name + each.after)) for each in renamed]
    )


def _is_valid(symbol: Symbol, name: str) -> bool:
    if symbol.kind == "node":
        return is_valid_body_name(name) if "function" in symbol.scope else bool(is_valid_name(name))
    if symbol.kind == "attr":
        return bool(re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name)) and name not in DTYPE_NAMES
    return is_valid_op_name(name) if symbol.kind == "op" else bool(re.fullmatch(r"[\w.][\w./>-]*", name, re.ASCII))


def _is_taken(snapshot: Snapshot, symbol: Symbol, name: str, found: list[Occurrence]) -> bool:
    others = [each.symbol for each in mentions(snapshot, name) if each.defines]
    if symbol._replace(name=name) in others or (symbol.kind == "op" and any(each.kind == "op" for each in others)):
        return True
    node = next(each.node for each in found if each.mention.defines)
    if symbol.kind == "attr" and (op := snapshot.enclosing(node, "OpDef")):
        return name in [arg.text_of("name") for side in ("input_arg", "output_arg") for arg in op.all(side)]
    return symbol.kind == "function" and snapshot.signature(name, node) is not None

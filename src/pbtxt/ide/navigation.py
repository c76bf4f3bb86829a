"""Definitions, references and renaming."""

from typing import NamedTuple

from pbtxt.diagnostics import Error
from pbtxt.ide.editor import Editor, Elsewhere
from pbtxt.ide.headers import header_at, header_target
from pbtxt.ide.snapshot import Span
from pbtxt.message import fields as field_types
from pbtxt.message.change_text import text_edits
from pbtxt.message.names import Mention, Symbol
from pbtxt.schema.sources import Declaration, declaration, value_declaration
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit

_LONGEST_MENTION = 10_000


class Occurrence(NamedTuple):
    """`span` is just the name, unless the string is spelled with escapes or in pieces."""

    mention: Mention
    node: SyntaxNode
    span: Span


def occurrences(editor: Editor, symbol: Symbol) -> list[Occurrence]:
    found = [_placed(editor, each) for each in editor.mentions(symbol.name) if each.symbol == symbol]
    return sorted(filter(None, found), key=lambda each: each.span)


def _placed(editor: Editor, mention: Mention) -> Occurrence | None:
    node = editor.locator.node(mention.place)
    if node is None or node.is_block:
        return None
    start = node.value_start + 1 + len(mention.before)
    if editor.text.startswith(mention.before + mention.symbol.name + mention.after, node.value_start + 1):
        return Occurrence(mention, node, (start, start + len(mention.symbol.name)))
    return Occurrence(mention, node, (node.value_start, node.value_end))


def occurrence_at(editor: Editor, offset: int) -> Occurrence | None:
    path = editor.path_to(offset)
    if not path or path[-1].is_block or offset < path[-1].value_start or path[-1].item.width > _LONGEST_MENTION:
        return None
    mention = editor.mention_at(path[-1])
    return _placed(editor, mention) if mention else None


def references(editor: Editor, offset: int) -> list[Occurrence]:
    here = occurrence_at(editor, offset)
    return occurrences(editor, here.mention.symbol) if here else []


def definition(editor: Editor, offset: int) -> Span | Declaration | Elsewhere | None:
    if spans := [each.span for each in references(editor, offset) if each.mention.defines]:
        return spans[0]
    if header := header_at(editor, offset):
        return header_target(editor, header)
    if not (path := editor.path_to(offset)):
        return None
    node, schema = path[-1], editor.choice.schema
    if (field := editor.field_of(node)) is None:
        held = editor.type_of(node) if offset <= node.name_end else None
        return declaration(schema, held.descriptor) if held else None
    if offset <= node.name_end and node.item.name:
        return declaration(schema, field.descriptor)
    if field.type == field_types.ENUM and node.scalar() in field.enum_numbers:
        return value_declaration(schema, field.enum, node.scalar())
    return editor.defined_elsewhere(node)


def rename(editor: Editor, offset: int, name: str) -> list[Edit]:
    """Raises Error if there is nothing to rename, or the name is invalid or taken."""
    found = references(editor, offset)
    if not any(each.mention.defines for each in found):
        raise Error("there is nothing here that this file defines")
    symbol = found[0].mention.symbol
    if name == symbol.name:
        return []
    definitions = [each for each in found if each.mention.defines]
    if not editor.is_valid_name(symbol, name):
        raise Error(f"`{name}` is not a valid name for {'an' if symbol.kind[0] in 'aeiou' else 'a'} {symbol.kind}")
    if editor.is_taken(symbol, name, definitions[0].node):
        raise Error(f"the name `{name}` is taken")
    hidden = list(editor.hidden_renames(symbol, name))
    if len(definitions) > 1:
        # Of two with one name, only the one at the cursor is renamed, which is how they are told apart.
        found = [each for each in definitions if each.node.value_start <= offset <= each.node.value_end]
        if not found:
            raise Error(f"`{symbol.name}` is defined twice; rename one of the definitions first")
        hidden = []
    return text_edits(editor.locator, [*[each.mention.renamed(name) for each in found], *hidden])

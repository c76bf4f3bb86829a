"""Hovers and inlay hints."""

from itertools import islice

from pbtxt.ide.editor import Editor
from pbtxt.ide.headers import header_at, hover_on_header
from pbtxt.ide.markup import block, code, paragraphs, prose
from pbtxt.ide.snapshot import Span
from pbtxt.message import fields as field_types
from pbtxt.schema.sources import declaration, value_declaration
from pbtxt.syntax.view import SyntaxNode

MOST_HINTS = 3000


def hover(editor: Editor, offset: int) -> tuple[str, Span] | None:
    """Markdown, and the text that it is about."""
    path = editor.path_to(offset)
    text, span = "", (offset, offset)
    if header := header_at(editor, offset):
        text, span = hover_on_header(editor, header), (header.start, header.end)
    elif path and offset <= path[-1].name_end and path[-1].item.name:
        text, span = _on_name(editor, path[-1]), (path[-1].name_start, path[-1].name_end)
    elif path and not path[-1].is_block and offset >= path[-1].value_start:
        text, span = _on_value(editor, path[-1]), (path[-1].value_start, path[-1].value_end)
    if header or editor.text.find("\n", 0, offset) < 0:
        descriptor = editor.choice.descriptor
        chosen = f"This file is {code(descriptor.full_name)}" if descriptor else "No schema applies to this file"
        text = paragraphs(text, f"{chosen}, because {prose(editor.choice.reason)}.")
    return (text, span) if text else None


def _on_name(editor: Editor, node: SyntaxNode) -> str:
    field = editor.field_of(node)
    if field is None:
        held = editor.type_of(node) if node.name[:1] == "[" else None
        found = declaration(editor.choice.schema, held.descriptor) if held else None
        return paragraphs(block(f"message {held.name}"), prose(found.comment) if found else "") if held else ""
    label = "repeated " if field.repeated and not field.is_map else "required " if field.descriptor.is_required else ""
    default = field.descriptor.default_value if field.descriptor.has_default_value else None
    default = field.enum_names.get(default) if field.type == field_types.ENUM and default is not None else default
    head = f"{label}{field.type_name} {field.name} = {field.number}"
    head += "" if default is None else f" [default = {default}]"
    own = declaration(editor.choice.schema, field.descriptor)
    of_type = declaration(editor.choice.schema, field.message.descriptor) if field.is_message else None
    comments = [prose(each.comment) for each in (own, of_type) if each]
    return paragraphs(editor.hover_on_name(node), block(head), "Deprecated." if field.is_deprecated else "", *comments)


def _on_value(editor: Editor, node: SyntaxNode) -> str:
    field = editor.field_of(node)
    enum = field.descriptor.enum_type if field else None
    value = enum.values_by_name.get(node.scalar()) if enum else None
    if (own := editor.hover_on_value(node)) or enum is None or value is None:
        return own
    found = value_declaration(editor.choice.schema, enum, value.name)
    return paragraphs(block(f"{enum.full_name}.{value.name} = {value.number}"), prose(found.comment) if found else "")


def inlay_hints(editor: Editor, start: int, end: int) -> list[tuple[int, str]]:
    return list(islice(editor.hints(start, end), MOST_HINTS))

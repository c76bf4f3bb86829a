"""Completion from the schema, refined by the file's kind."""

import re
from contextlib import suppress

from pbtxt import wire
from pbtxt.diagnostics import Error
from pbtxt.ide import markup
from pbtxt.ide.cursor import Cursor, bracket_cursor, cursor_at, line_before
from pbtxt.ide.editor import Editor
from pbtxt.ide.headers import complete_header
from pbtxt.ide.items import LIMIT, Completion, Parts, Stop, best, matching
from pbtxt.message import fields as field_types
from pbtxt.message.anys import ANY
from pbtxt.message.fields import FieldInfo, MessageInfo, message_info
from pbtxt.schema.choice import MISSING_TYPE
from pbtxt.schema.places import StillSearching
from pbtxt.schema.pool import well_known_messages
from pbtxt.schema.sources import declaration, value_declaration
from pbtxt.syntax.tree import Scalar, Tree
from pbtxt.syntax.view import SyntaxNode


def complete(editor: Editor, offset: int) -> tuple[Cursor | None, list[Completion], bool]:
    """What is being typed, the items in order, and whether more were left out."""
    cursor: Cursor | None
    if in_header := complete_header(editor, offset):
        cursor, items = in_header
    elif cursor := bracket_cursor(editor.text, editor.root, offset):
        items = _bracketed(editor, cursor)
    elif (cursor := cursor_at(editor.text, editor.root, offset)) is None:
        return None, [], False
    elif cursor.is_value:
        items = _values(editor, cursor)
    elif (info := editor.type_of(cursor.message)) and not (editor.choice.rivals and _is_first(editor, cursor)):
        items = _fields(editor, cursor, info)
    else:
        items = _first_fields(editor, cursor)
    return cursor, items[:LIMIT], len(items) > LIMIT


def name_being_typed(tree: Tree, offset: int) -> str:
    """It may be all that keeps a file from being recognised."""
    cursor = cursor_at(tree.text, SyntaxNode(tree.root), offset)
    return "" if cursor is None or cursor.node is None or cursor.is_value else cursor.node.name


def _is_first(editor: Editor, cursor: Cursor) -> bool:
    return not cursor.message.parent and len(editor.root.items()) <= (cursor.node is not None)


def _first_fields(editor: Editor, cursor: Cursor) -> list[Completion]:
    """In a file with nothing in it yet, the first field decides what it will be."""
    if not _is_first(editor, cursor):
        return []
    if descriptor := editor.choice.descriptor:
        fields = [field for each in (descriptor, *editor.choice.rivals) for field in message_info(each).declared]
    else:
        types = [each.descriptor(root.name) for each in editor.search.bundles for root in each.roots if root.is_offered]
        fields = [message_info(each).declared[0] for each in types]
    return best([_field_item(editor, cursor, field) for field in fields], cursor.prefix)


def _fields(editor: Editor, cursor: Cursor, info: MessageInfo) -> list[Completion]:
    fields = _settable(cursor, info)
    if wanted := editor.likely_fields(cursor):
        fields.sort(key=lambda field: wanted.index(field.name) if field.name in wanted else len(wanted))
    items = [_field_item(editor, cursor, field) for field in fields]
    items.sort(key=lambda item: item.deprecated)
    if not _has_more(cursor):
        items = editor.with_more_fields(cursor, items)
    return best(items + ([] if cursor.prefix else _bracketed(editor, cursor)), cursor.prefix)


def _bracketed(editor: Editor, cursor: Cursor) -> list[Completion]:
    """The types for an Any, or the extensions of a message, also from the files that are not loaded yet."""
    info, schema = editor.type_of(cursor.message), editor.choice.schema
    if info is None or not (info.name == ANY or info.descriptor.is_extendable):
        return []
    shelves = []
    with suppress(StillSearching, Error):
        shelves = [editor.search.given, editor.search.project]
    host, _, typed = cursor.prefix[1:].rpartition("/")
    has_more = re.compile(r"[ \t]*[:{<]").match(editor.text, cursor.end) is not None
    if info.name != ANY:
        loaded = {each.name[1:-1]: each for each in info.extensions()}
        outlines = [each for shelf in shelves for each in shelf.outlines]
        others = [name for each in outlines for name, of in each.extensions.items() if of == info.descriptor.name]
        return [
            _field_item(editor, cursor, loaded[name])
            if name in loaded and not has_more
            else Completion(f"[{name}]", "field", [f"[{name}]"])
            for name in matching(dict.fromkeys([*loaded, *others]), typed)[: LIMIT + 1]
        ]
    names = [*[name for shelf in shelves for name in shelf.message_names], *(schema.messages if schema else ())]
    names = matching(dict.fromkeys([*names, *well_known_messages()]), typed)[: LIMIT + 1]
    labels = [f"[{host or 'type.googleapis.com'}/{name}]" for name in names if name != MISSING_TYPE]
    return [Completion(each, "field", [each] if has_more else _message_parts(editor, cursor, each)) for each in labels]


def _message_parts(editor: Editor, cursor: Cursor, name: str) -> Parts:
    inner, outer = (" ", " ") if line_before(editor.text, cursor.start).strip() else ("\n  ", "\n")
    return [f"{name} {{{inner}", Stop(), outer + "}"]


def _settable(cursor: Cursor, info: MessageInfo) -> list[FieldInfo]:
    items = cursor.message.items()
    others = {item.name for item in items if cursor.node is None or item is not cursor.node.item}
    taken = {field.slot for name in others if (field := info.find(name))} - {None}
    fields = [field for field in [*info.declared, *info.extensions()] if field.slot not in taken]
    return sorted(fields, key=lambda field: field not in info.required)


def _has_more(cursor: Cursor) -> bool:
    """Whether the name that is being typed has its punctuation already."""
    node = cursor.node
    if node is None or isinstance(node.field, Scalar):
        return node is not None and ":" in node.field.joint
    return node.field.opener[:1] in ("{", "<", "[")


def _field_item(editor: Editor, cursor: Cursor, field: FieldInfo) -> Completion:
    parts: Parts = [f"{field.name}: "]
    if _has_more(cursor):
        parts = [field.name]
    elif field.is_map and field.message.fields["key"].type == field_types.STRING:
        parts = [f'{field.name} {{ key: "', Stop(), '" }']
    elif field.is_message:
        parts = _message_parts(editor, cursor, field.name)
    elif field.wire_type == wire.LENGTH:
        parts = [f'{field.name}: "', Stop(), '"']
    found = declaration(editor.choice.schema, field.descriptor)
    detail = ("repeated " if field.repeated and not field.is_map else "") + field.type_name
    item = Completion(
        field.name, "field", parts, detail, markup.prose(found.comment) if found else "", field.is_deprecated
    )
    has_values = (
        field.type in (field_types.ENUM, field_types.BOOL) or field.descriptor.full_name in editor.listed_fields
    )
    return item._replace(opens_values=has_values and not _has_more(cursor))


def _values(editor: Editor, cursor: Cursor) -> list[Completion]:
    assert cursor.node
    field = editor.field_of(cursor.node)
    if field is None:
        return []
    if (items := editor.complete_value(cursor, field)) is not None:
        return items
    if cursor.quote:
        return []
    if field.type == field_types.BOOL:
        return best([Completion(word, "value", [word]) for word in ("true", "false")], cursor.prefix)
    return best(enum_values(editor, field), cursor.prefix) if field.type == field_types.ENUM else []


def enum_values(editor: Editor, field: FieldInfo) -> list[Completion]:
    items = []
    for value in field.enum.values:
        found = value_declaration(editor.choice.schema, field.enum, value.name)
        comment, deprecated = (
            markup.prose(found.comment) if found else "",
            value.has_options and value.GetOptions().deprecated,
        )
        items.append(Completion(value.name, "enum", [value.name], f"= {value.number}", comment, deprecated))
    return sorted(items, key=lambda item: item.deprecated)

"""Completion from the schema, refined by what is known of graphs and op lists."""

from __future__ import annotations

from collections.abc import Iterator

from pbtxt import wire
from pbtxt.ide import markup
from pbtxt.ide.cursor import Cursor, cursor_at
from pbtxt.ide.items import LIMIT, Completion, Parts, Stop, best, string_at
from pbtxt.ide.snapshot import Snapshot
from pbtxt.kinds.tensorflow import attrs, dtypes
from pbtxt.kinds.tensorflow.bundled import message_class
from pbtxt.kinds.tensorflow.editor import completion as graph_completion
from pbtxt.kinds.tensorflow.rules.ops import REFERENCES
from pbtxt.message import fields as field_types
from pbtxt.message.fields import FieldInfo, MessageInfo, message_info
from pbtxt.schema import detect
from pbtxt.schema.sources import declaration
from pbtxt.syntax.tree import Scalar


def complete(snapshot: Snapshot, offset: int) -> tuple[Cursor | None, list[Completion], bool]:
    """What is being typed, the items in order, and whether more were left out."""
    cursor = cursor_at(snapshot.text, snapshot.root, offset)
    if cursor is None:
        return None, [], False
    if snapshot.choice.descriptor is None and cursor.node and not cursor.is_value:
        # The name that is being typed may be all that keeps the file from being recognised.
        sketch = _without(detect.sketch_of_tree(snapshot.tree.root), cursor.node.name)
        snapshot.choice = snapshot.choice._replace(descriptor=detect.bundled_type(sketch))
    items = _values(snapshot, cursor) if cursor.is_value else _fields(snapshot, cursor)
    return cursor, items[:LIMIT], len(items) > LIMIT


def _without(sketch: detect.Sketch, name: str) -> detect.Sketch:
    return [(each, inner and _without(inner, name)) for each, inner in sketch if each != name]


def _fields(snapshot: Snapshot, cursor: Cursor) -> list[Completion]:
    info = snapshot.type_of(cursor.message)
    if info is None:
        # In a file with nothing in it yet, the first field decides what it will be.
        is_blank = cursor.message.parent is None and len(snapshot.root.items()) <= (cursor.node is not None)
        starts = [message_info(message_class(name).DESCRIPTOR) for name in ("GraphDef", "OpList")] if is_blank else []
        return best(
            [_field_item(snapshot, cursor, each) for start in starts for each in start.declared[:1]], cursor.prefix
        )
    fields = _settable(cursor, info)
    if wanted := graph_completion.likely_fields(snapshot, cursor):
        fields.sort(key=lambda field: wanted.index(field.name) if field.name in wanted else len(wanted))
    items = [_field_item(snapshot, cursor, field) for field in fields]
    items.sort(key=lambda item: item.deprecated)
    if not _has_more(cursor) and snapshot.type_name(cursor.message) == "NodeDef":
        items = graph_completion.with_attr_entries(snapshot, cursor, items)
    return best(items, cursor.prefix)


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


def _field_item(snapshot: Snapshot, cursor: Cursor, field: FieldInfo) -> Completion:
    parts: Parts = [f"{field.name}: "]
    if _has_more(cursor):
        parts = [field.name]
    elif field.is_map and field.message.fields["key"].type == field_types.STRING:
        parts = [f'{field.name} {{ key: "', Stop(), '" }']
    elif field.is_message:
        before = snapshot.text[max(cursor.start - 200, 0) : cursor.start].rpartition("\n")[2]
        inner, outer = (" ", " ") if before.strip() else ("\n  ", "\n")
        parts = [f"{field.name} {{{inner}", Stop(), outer + "}"]
    elif field.wire_type == wire.LENGTH:
        parts = [f'{field.name}: "', Stop(), '"']
    found = declaration(snapshot.choice.schema, field.descriptor)
    detail = ("repeated " if field.repeated and not field.is_map else "") + field.type_name
    return Completion(
        field.name, "field", parts, detail, markup.prose(found.comment) if found else "", field.is_deprecated
    )


def _values(snapshot: Snapshot, cursor: Cursor) -> list[Completion]:
    assert cursor.node
    field = snapshot.field_of(cursor.node)
    if field is None:
        return []
    if (items := graph_completion.values(snapshot, cursor, field)) is not None:
        return items
    if snapshot.type_name(cursor.message).startswith("OpDef."):
        if strings := list(_op_list_strings(snapshot, cursor, field)):
            return best([Completion(each, "value", [string_at(cursor, each)]) for each in strings], cursor.prefix)
    if cursor.quote:
        return []
    if field.type == field_types.BOOL:
        return best([Completion(word, "value", [word]) for word in ("true", "false")], cursor.prefix)
    return best(_enum_values(snapshot, field), cursor.prefix) if field.type == field_types.ENUM else []


def _enum_values(snapshot: Snapshot, field: FieldInfo) -> list[Completion]:
    values = list(field.descriptor.enum_type.values)
    if field.type_name == "tensorflow.DataType":
        values.sort(key=lambda value: not dtypes.is_plain(value.number))
    items = []
    for value in values:
        found = declaration(snapshot.choice.schema, value, field.descriptor.enum_type)
        comment, deprecated = (
            markup.prose(found.comment) if found else "",
            value.has_options and value.GetOptions().deprecated,
        )
        items.append(Completion(value.name, "enum", [value.name], f"= {value.number}", comment, deprecated))
    return sorted(items, key=lambda item: item.deprecated)


def _op_list_strings(snapshot: Snapshot, cursor: Cursor, field: FieldInfo) -> Iterator[str]:
    op = snapshot.enclosing(cursor.message, "OpDef")
    if field.descriptor.full_name == "tensorflow.OpDef.AttrDef.type":
        yield from attrs.TYPES
    elif op and field.name in REFERENCES:
        yield from (attr.text_of("name") for attr in op.all("attr") if attr.text_of("type") == REFERENCES[field.name])
    elif op and field.descriptor.full_name == "tensorflow.OpDef.AttrDef.name":
        declared = {attr.text_of("name") for attr in op.all("attr")} - {cursor.prefix}
        args = [*op.all("input_arg"), *op.all("output_arg")]
        yield from (name for arg in args for key in REFERENCES if (name := arg.text_of(key)) and name not in declared)

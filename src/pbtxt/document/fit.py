"""Whether an edit fits the schema. Only what it touches is looked at, so its cost is not the document's size."""

from collections.abc import Iterator

from pbtxt.diagnostics import Diagnostic
from pbtxt.document.live import LiveNode
from pbtxt.message.anys import any_payload
from pbtxt.message.binder import bind_field
from pbtxt.message.fields import MessageInfo
from pbtxt.message.rules import DUPLICATE_FIELD, MISSING_FIELD, ONEOF_CONFLICT
from pbtxt.syntax.mistakes import SYNTAX
from pbtxt.syntax.style import parse_field
from pbtxt.syntax.tree import MAX_DEPTH, Block


def value_faults(message: LiveNode, info: MessageInfo | None, field: str, old: LiveNode | None) -> list[Diagnostic]:
    """Of a field that is to be in a message, in place of `old` or as one more value."""
    try:
        new = parse_field(field)
    except ValueError as error:
        return [SYNTAX.at(str(error))]
    if len(message.way()) + new.height > MAX_DEPTH:
        return [SYNTAX.at(f"messages can be nested {MAX_DEPTH} deep")]
    if old and old.is_block != isinstance(new, Block) and message.has_list(old.name):
        return [SYNTAX.at("a list holds either messages or scalars")]
    return [fault._replace(start=0, end=0, fix=None) for fault in bind_field(field, info)[1]] if info else []


def count_faults(message: LiveNode, info: MessageInfo | None, name: str, count: int) -> Iterator[Diagnostic]:
    """Of a field that is to have this many values."""
    if info is None:
        return
    field = info.find(name)
    if field and not count and field in info.required:
        yield MISSING_FIELD.at(f"{info.name} lacks its required field `{name}`")
    if not count or not (slots := _slots(info, name)):
        return
    if count > 1:
        yield DUPLICATE_FIELD.at(f"`{name}` is set twice, but is not repeated")
    for other in message.names():
        if other != name and slots & _slots(info, other):
            yield ONEOF_CONFLICT.at(f"`{name}` cannot be set beside `{other}`: both are in one oneof")


def _slots(info: MessageInfo, name: str) -> set[str]:
    field = info.find(name)
    fields = [field] if field else info.declared if any_payload(info, name) else []
    return {each.slot for each in fields if each.slot}

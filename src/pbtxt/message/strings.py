"""A walk over the strings of a message."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from google.protobuf.message import Message

from pbtxt.message.place import Place
from pbtxt.text import decode


class String(NamedTuple):
    """`field` is `Type.field`, without the package. A map's keys go by the map's name, and its values add `.value`."""

    place: Place
    field: str
    text: str | bytes


def as_text(value: str | bytes) -> str:
    """Protobuf gives bytes for a proto2 string that is not UTF-8."""
    return value if isinstance(value, str) else decode(value)


def strings_in(message: Message, place: Place = (), skipped_types: Container[str] = ()) -> Iterator[String]:
    package = message.DESCRIPTOR.file.package + "."
    for field, value in message.ListFields():
        label = field.full_name.removeprefix(package)
        is_map = field.message_type is not None and field.message_type.GetOptions().map_entry
        for key, each in value.items() if is_map else enumerate(value) if field.is_repeated else [(None, value)]:
            at = (*place, field.name) if key is None else (*place, field.name, key)
            if is_map:
                yield String((*at, "key"), label, str(key))
                at = (*at, "value")
            if isinstance(each, str | bytes):
                yield String(at, f"{label}.value" if is_map else label, each)
            elif hasattr(each, "ListFields") and each.DESCRIPTOR.name not in skipped_types:
                yield from strings_in(each, at, skipped_types)

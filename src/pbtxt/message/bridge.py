"""Messages from and to text, binary and JSON."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.message import DecodeError

from pbtxt import wire
from pbtxt.diagnostics import Diagnostic, Error, located, shorten
from pbtxt.message.binder import bind
from pbtxt.message.source import Format, Source
from pbtxt.schema.bundled import is_bundled
from pbtxt.schema.pool import Descriptor, Proto, class_of
from pbtxt.syntax.tree import MAX_DEPTH, Tree
from pbtxt.text import encode


def message_of(tree: Tree, descriptor: Descriptor, warnings: list[Diagnostic] | None = None) -> Proto:
    """Raises Error with every fault that leaves the message in doubt. The others are added to `warnings`."""
    data, faults = bind(tree, descriptor)
    faults = [fault for fault in tree.faults if fault.rule != "nonstandard-syntax"] + faults
    if errors := [fault for fault in faults if fault.severity == "error"]:
        raise Error(diagnostics=located(tree.text, errors))
    if warnings is not None:
        warnings += located(tree.text, faults)
    return from_binary(data, descriptor)


def from_binary(data: bytes, descriptor: Descriptor) -> Proto:
    try:
        return class_of(descriptor).FromString(data)
    except DecodeError:
        raise Error(f"cannot be read as a binary {descriptor.full_name}: {_what_is_wrong(data)}") from None


def _what_is_wrong(data: bytes) -> str:
    try:
        for _ in wire.records(data):
            pass
    except wire.Malformed as error:
        return str(error)
    return f"it is another type, is damaged, or nests more than {MAX_DEPTH} deep"


def from_json(value: Any, descriptor: Descriptor) -> Proto:
    from google.protobuf import json_format

    message = class_of(descriptor)()
    try:
        return json_format.ParseDict(value, message, False, descriptor.file.pool, MAX_DEPTH + 1)
    except (json_format.Error, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise Error(f"not a {descriptor.full_name} in JSON: {shorten(str(error).splitlines()[0], 300)}") from None


def read_message(source: Source, descriptor: Descriptor, warnings: list[Diagnostic] | None = None) -> Proto:
    if source.tree:
        return message_of(source.tree, descriptor, warnings)
    return from_json(source.json, descriptor) if source.format == "json" else from_binary(source.data, descriptor)


def write_message(message: Proto, form: Format) -> Iterable[bytes]:
    """Raises Error, before it gives anything, if the form cannot carry the whole message."""
    if form == "binpb":
        return [message.SerializePartialToString(deterministic=True)]
    if form == "json":
        return [encode(_to_json(message))]
    from pbtxt.message.printer import print_chunks

    return _batches(print_chunks(message, unknown_fields=False))


def _batches(chunks: list[str]) -> Iterator[bytes]:
    for start in range(0, len(chunks), 64):
        yield encode("".join(chunks[start : start + 64]))


def _to_json(message: Proto) -> str:
    import json

    from google.protobuf import json_format

    from pbtxt.message.printer import print_chunks

    try:
        value = json_format.MessageToDict(message, descriptor_pool=message.DESCRIPTOR.file.pool)
        text = json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)
    except (json_format.Error, DecodeError, TypeError, ValueError) as error:
        raise Error(f"JSON cannot carry this message: {error}") from None
    # What text cannot carry, JSON cannot either, and the printer names it.
    lines = print_chunks(message, unknown_fields=False)
    # Reading it back is slow, and without these TensorFlow's types have nothing else that JSON loses.
    if not is_bundled(message.DESCRIPTOR) or '"NaN"' in text or '"@type"' in text:
        again = "".join(print_chunks(from_json(value, message.DESCRIPTOR), unknown_fields=False)).split("\n")
        if lost := next((was for was, now in zip("".join(lines).split("\n"), again, strict=False) if was != now), None):
            raise Error(f"JSON cannot carry `{shorten(lost.strip())}`")
    return text + "\n"

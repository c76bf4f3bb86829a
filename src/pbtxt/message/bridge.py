"""Messages from and to text, binary and JSON."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

from pbtxt import wire
from pbtxt.diagnostics import Diagnostic, Error, located
from pbtxt.message.binder import bind
from pbtxt.message.fields import message_info
from pbtxt.message.normalize import normalized
from pbtxt.message.source import Format, Source
from pbtxt.message.weights import Weights
from pbtxt.schema.bundle import Bundle, bundle_of
from pbtxt.schema.pool import DECODE_ERRORS, class_of
from pbtxt.syntax.tree import MAX_DEPTH, Tree
from pbtxt.text import encode
lazy from pbtxt.message.json_reader import bind_json
lazy from pbtxt.message.json_writer import json_chunks
lazy from pbtxt.message.printer import print_binary
lazy from pbtxt.schema.binary import better_binary_type, is_protobuf

_CHUNKS_PER_WRITE = 64


def _bound(tree: Tree, descriptor: Descriptor, warnings: list[Diagnostic] | None, weights: Weights | None) -> bytes:
    """Raises Error with every fault that leaves the message in doubt. The others are added to `warnings`."""
    data, faults = bind(tree, descriptor, weights)
    faults = [fault for fault in tree.faults if fault.rule != "nonstandard-syntax"] + faults
    if errors := [fault for fault in faults if fault.severity == "error"]:
        raise Error(diagnostics=located(tree.text, errors))
    if warnings is not None:
        warnings += located(tree.text, faults)
    return data


def binary_of(source: Source, descriptor: Descriptor, warnings: list[Diagnostic] | None = None) -> list[bytes]:
    """The same as writing what `read_message` gives, in pieces, and but for JSON without the whole message."""
    if source.json:
        return list(write_message(read_message(source, descriptor, warnings), "binpb"))
    data = _bound(source.tree, descriptor, warnings, Weights(source.path)) if source.tree else source.data
    try:
        return normalized(data, message_info(descriptor))
    except (wire.Malformed, *DECODE_ERRORS):
        raise _unreadable(data, descriptor) from None


def from_binary(data: bytes, descriptor: Descriptor) -> Message:
    try:
        return class_of(descriptor).FromString(data)
    except DECODE_ERRORS:
        raise _unreadable(data, descriptor) from None


def _unreadable(data: bytes, descriptor: Descriptor) -> Error:
    return Error(f"cannot be read as a binary {descriptor.full_name}: {_what_is_wrong(data)}")


def _what_is_wrong(data: bytes) -> str:
    try:
        for _ in wire.records(data):
            pass
    except wire.Malformed as error:
        return str(error)
    return f"it is another type, is damaged, or nests more than {MAX_DEPTH} deep"


def read_known_fields(data: bytes, descriptor: Descriptor, bundles: Sequence[Bundle]) -> tuple[Message, bool]:
    """The message without the fields that its schema lacks, and whether there were any.

    Raises Error if the bytes are of another type, which protobuf would take for a message full of such fields.
    """
    try:
        message = from_binary(data, descriptor)
    except Error:
        _refuse_another_type(data, descriptor, bundles)
        raise
    size = len(message.SerializePartialToString())
    message.DiscardUnknownFields()
    if has_unknown := len(message.SerializePartialToString()) < size:
        if bundle_of(descriptor) or not message.ListFields():
            _refuse_another_type(data, descriptor, bundles)
        if not message.ListFields():
            raise Error(f"this looks like another message type: none of its fields is in {descriptor.full_name}")
    return message, has_unknown


def _refuse_another_type(data: bytes, descriptor: Descriptor, bundles: Sequence[Bundle]) -> None:
    if is_protobuf(data) and (other := better_binary_type(data, descriptor, bundles)):
        raise Error(f"this looks like {other.full_name}, not {descriptor.full_name}")


def read_message(source: Source, descriptor: Descriptor, warnings: list[Diagnostic] | None = None) -> Message:
    if source.tree:
        return from_binary(_bound(source.tree, descriptor, warnings, Weights(source.path)), descriptor)
    if source.json is None:
        return from_binary(source.data, descriptor)
    data, faults = bind_json(source.json, descriptor)
    if faults:
        raise Error(diagnostics=located(source.json.text, faults))
    return from_binary(data, descriptor)


def read_as(source: Source, descriptor: Descriptor, bundles: Sequence[Bundle]) -> Message:
    """Raises Error unless the file is of this type."""
    if source.format == "binpb":
        return read_known_fields(source.data, descriptor, bundles)[0]
    return read_message(source, descriptor)


def write_message(message: Message, form: Format, proto_names: bool = False) -> Iterable[bytes]:
    """Raises Error, before it gives anything, if the form cannot carry the whole message."""
    data = message.SerializePartialToString(deterministic=form == "binpb")
    return write_binary(data, message_info(message.DESCRIPTOR).descriptor, form, proto_names)


def write_binary(data: bytes, descriptor: Descriptor, form: Format, proto_names: bool = False) -> Iterable[bytes]:
    """The same for the bytes that protobuf writes for a message."""
    if form == "binpb":
        return [data]
    if form == "json":
        return _batches(iter(json_chunks(data, descriptor, proto_names)), _CHUNKS_PER_WRITE)
    return _batches(iter(print_binary(data, message_info(descriptor))), _CHUNKS_PER_WRITE)


def _batches(chunks: Iterator[str], count: int) -> Iterator[bytes]:
    while batch := list(islice(chunks, count)):
        yield encode("".join(batch))

"""A set of descriptors, and finding a message type in it by the names that people use."""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from google.protobuf import __version__ as protobuf_version
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import Descriptor, FieldDescriptor, FileDescriptor
from google.protobuf.message import DecodeError, Message

from pbtxt import wire
from pbtxt.diagnostics import Error

_WELL_KNOWN = (
    *("any", "api", "descriptor", "duration", "empty", "field_mask", "source_context"),
    *("struct", "timestamp", "type", "wrappers"),
)
# Protobuf's pure Python back end raises the second for a string that is not UTF-8.
DECODE_ERRORS = (DecodeError, UnicodeDecodeError)
_EDITION_KEY = 14 << 3 | wire.VARINT
# By its number in descriptor.proto: each edition, and the first protobuf for Python that reads it.
_EDITIONS = {1000: (2023, (5, 26)), 1001: (2024, (6, 32))}


def is_repeated(field: FieldDescriptor) -> bool:
    # Protobuf 6 brought `is_repeated`, and 7 dropped `label`.
    return field.is_repeated if hasattr(field, "is_repeated") else _label(field) == field.LABEL_REPEATED


def is_required(field: FieldDescriptor) -> bool:
    return field.is_required if hasattr(field, "is_required") else _label(field) == field.LABEL_REQUIRED


def _label(field: Any) -> object:
    return field.label


def class_of(descriptor: Descriptor) -> type[Message]:
    return message_factory.GetMessageClass(descriptor)


@cache
def well_known_files() -> dict[str, FileDescriptor]:
    modules = [importlib.import_module(f"google.protobuf.{name}_pb2") for name in _WELL_KNOWN]
    return {module.DESCRIPTOR.name: module.DESCRIPTOR for module in modules}


def find_message(pool: descriptor_pool.DescriptorPool, full_name: str) -> Descriptor | None:
    """Well-known types are found even where the schema does not import them."""
    try:
        return pool.FindMessageTypeByName(full_name)
    except KeyError:
        files = well_known_files().values() if full_name.startswith("google.protobuf.") else ()
        return next((each for file in files for each in _messages(file) if each.full_name == full_name), None)


def _messages(file: FileDescriptor) -> Iterator[Descriptor]:
    pending = list(file.message_types_by_name.values())
    for message in pending:
        pending += message.nested_types
        if not message.GetOptions().map_entry:
            yield message


def _require_edition(name: str, file: bytes) -> None:
    editions = [wire.read_varint(file, start)[0] for key, start, _ in wire.records(file) if key == _EDITION_KEY]
    if editions and editions[0] in _EDITIONS:
        year, needed = _EDITIONS[editions[0]]
        if tuple(map(int, protobuf_version.split(".")[:2])) < needed:
            raise Error(
                f"`{name}` is of edition {year}, which needs protobuf {needed[0]}.{needed[1]} or newer, and "
                f"{protobuf_version} is installed; upgrade it, or install pbtxt on its own with pipx"
            )


class Schema:
    """Serialized FileDescriptorSets in a pool of their own. `paths` says where their source files are, if known."""

    def __init__(self, descriptor_sets: Sequence[bytes], paths: dict[str, str] | None = None) -> None:
        self.pool = descriptor_pool.DescriptorPool()
        self.paths = paths or {}
        self.serialized: dict[str, bytes] = {}
        self.files: dict[str, FileDescriptor] = {}
        try:
            for file in [file for each in descriptor_sets for file in wire.values(each, 1)]:
                self.serialized.setdefault(wire.values(file, 1)[0].decode(), file)
            for name in self.serialized:
                self._add(name, ())
        except (wire.Malformed, DecodeError, IndexError, TypeError, ValueError) as error:
            raise Error(f"not a usable descriptor set: {error}") from None

    def _add(self, name: str, importers: tuple[str, ...]) -> None:
        if name in self.files or name in importers:
            return
        file = self.serialized.get(name) or getattr(well_known_files().get(name), "serialized_pb", None)
        if file is None:
            raise Error(f"the descriptor set lacks `{name}`; build it with protoc's --include_imports")
        for dependency in wire.values(file, 3):
            self._add(dependency.decode(), (*importers, name))
        _require_edition(name, file)
        self.files[name] = self.pool.AddSerializedFile(file)

    @cached_property
    def messages(self) -> dict[str, Descriptor]:
        return {message.full_name: message for file in self.files.values() for message in _messages(file)}

    def top_messages(self) -> list[Descriptor]:
        """The outermost messages of the files that no other file imports."""
        imported = {each.name for file in self.files.values() for each in file.dependencies}
        tops = [file for name, file in self.files.items() if name not in imported]
        return [message for file in tops for message in file.message_types_by_name.values()]

    def find(self, name: str, package: str = "") -> Descriptor | None:
        """By a name scoped to `package` as in a `.proto` file, or else by the end of just one full name."""
        scopes = [] if name.startswith(".") else package.split(".")
        for length in range(len(scopes), -1, -1):
            full_name = ".".join([*scopes[:length], name]).lstrip(".")
            if full_name.isascii() and (found := find_message(self.pool, full_name)):
                return found
        matches = [message for full_name, message in self.messages.items() if full_name.endswith("." + name)]
        return matches[0] if len(matches) == 1 else None

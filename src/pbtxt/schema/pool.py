"""A set of descriptors, and finding a message type in it by the names that people use."""

import importlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import Descriptor, FileDescriptor
from google.protobuf.message import DecodeError, Message

from pbtxt.diagnostics import Error
from pbtxt.schema.shallow import CHUNKS, STRING, STRINGS, shallow_class

_WELL_KNOWN = (
    *("any", "api", "descriptor", "duration", "empty", "field_mask", "source_context"),
    *("struct", "timestamp", "type", "wrappers"),
)
# Protobuf's pure Python back end raises the second for a string that is not UTF-8.
DECODE_ERRORS = (DecodeError, UnicodeDecodeError)


def class_of(descriptor: Descriptor) -> type[Message]:
    return message_factory.GetMessageClass(descriptor)


def _well_known_file(name: str) -> FileDescriptor | None:
    stem = name.removeprefix("google/protobuf/").removesuffix(".proto")
    is_known = stem in _WELL_KNOWN and name == f"google/protobuf/{stem}.proto"
    return importlib.import_module(f"google.protobuf.{stem}_pb2").DESCRIPTOR if is_known else None


def well_known_files() -> list[FileDescriptor]:
    return [file for stem in _WELL_KNOWN if (file := _well_known_file(f"google/protobuf/{stem}.proto"))]


@cache
def well_known_messages() -> dict[str, Descriptor]:
    return {message.full_name: message for file in well_known_files() for message in _messages(file)}


def find_message(pool: descriptor_pool.DescriptorPool, full_name: str) -> Descriptor | None:
    """Well-known types are found even where the schema does not import them."""
    try:
        return pool.FindMessageTypeByName(full_name)
    except KeyError:
        return well_known_messages().get(full_name) if full_name.startswith("google.protobuf.") else None


def _messages(file: FileDescriptor) -> Iterator[Descriptor]:
    pending = list(file.message_types_by_name.values())
    for message in pending:
        pending += message.nested_types
        if not message.GetOptions().map_entry:
            yield message


@cache
def _shallow_classes() -> tuple[Any, Any]:
    """For a FileDescriptorSet and for a FileDescriptorProto."""
    header = [("name", 1, STRING), ("dependency", 3, STRINGS)]
    return shallow_class([("file", 1, CHUNKS)]), shallow_class(header)


def _unusable(error: Exception) -> Error:
    return Error(f"not a usable descriptor set: {error}")


def files_in(descriptor_set: bytes) -> list[bytes]:
    try:
        return list(_shallow_classes()[0].FromString(descriptor_set).file)
    except DECODE_ERRORS:
        raise Error("not a usable descriptor set, and not named `.proto` or `.py`") from None


def header_of(file: bytes) -> tuple[str, tuple[str, ...]]:
    """A serialized file's name and imports."""
    try:
        header = _shallow_classes()[1].FromString(file)
    except DECODE_ERRORS as error:
        raise _unusable(error) from None
    if not header.name:
        raise Error("not a usable descriptor set: a file in it has no name")
    return header.name, tuple(header.dependency)


class Schema:
    """Serialized files in a pool of their own. `paths` says where they were read from, if that is known."""

    def __init__(self, files: Iterable[bytes], paths: dict[str, str] | None = None) -> None:
        self.pool = descriptor_pool.DescriptorPool()
        self.paths = paths or {}
        # If fields have stand-ins for their types: which import was not found.
        self.lack = ""
        self.serialized: dict[str, bytes] = {}
        self.files: dict[str, FileDescriptor] = {}
        self._headers: dict[str, tuple[str, tuple[str, ...]]] = {}
        for file in files:
            header = header_of(file)
            if header[0] not in self.serialized:
                self.serialized[header[0]], self._headers[header[0]] = file, header
        try:
            for name in self.serialized:
                self._add(name, ())
        except (DecodeError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise _unusable(error) from None

    def _add(self, name: str, importers: tuple[str, ...]) -> None:
        if name in self.files or name in importers:
            return
        file = self.serialized.get(name) or getattr(_well_known_file(name), "serialized_pb", None)
        if file is None:
            raise Error(f"the descriptor set lacks `{name}`; build it with protoc's --include_imports")
        _, imports = self._headers.get(name) or header_of(file)
        for each in imports:
            self._add(each, (*importers, name))
        self.files[name] = self.pool.AddSerializedFile(file)

    def file_with(self, full_name: str) -> str:
        """The name of the file that declares a message or an extension. Empty if none does."""
        for find in (self.pool.FindMessageTypeByName, self.pool.FindExtensionByName) if full_name.isascii() else ():
            with suppress(KeyError):
                found: Any = find(full_name)
                return str(found.file.name)
        return ""

    def has(self, full_name: str) -> bool:
        return bool(self.file_with(full_name) or (full_name.isascii() and find_message(self.pool, full_name)))

    def path_of(self, descriptor: Descriptor) -> str:
        return self.paths.get(descriptor.file.name, "")

    def file_at(self, path: str) -> FileDescriptor:
        return next(self.files[name] for name, each in self.paths.items() if each == path)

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

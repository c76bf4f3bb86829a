"""The message types that come with a kind of file, and the marks by which its files are known."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

lazy from google.protobuf.descriptor import Descriptor, FieldDescriptor
lazy from google.protobuf.message import Message

from pbtxt.files import read_bytes
lazy from pbtxt.schema.loading import read_proto
lazy from pbtxt.schema.pool import Schema, class_of, files_in, find_message, well_known_files


class Root(NamedTuple):
    """A type that whole files have. A mark is a field, or a field and one inside it: `node.op`."""

    name: str
    # One of these marks a file out, even among fields that the type lacks.
    marks: tuple[str, ...] = ()
    # Other schemas have these too. One counts only if every field fits, and all of `needs` are there.
    weak_marks: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    # What its files are usually called, in lower case. A `*` stands for any text.
    file_names: tuple[str, ...] = ()
    # Whether binary files are tried as this type, and whether an empty file in the editor is offered its first field.
    is_binary: bool = False
    is_offered: bool = False
    # A model's files, in order of preference. They are of this type whatever they hold. Their folder stands for them.
    model_files: tuple[str, ...] = ()
    # A suffix that other files have too. `check` takes those with it that are of a bundled type, or have a header.
    shared_suffix: str = ""


# Which bundle each pool that has been loaded belongs to.
_by_pool: dict[object, Bundle] = {}


class Bundle:
    """`path` is a descriptor set or a `.proto` file. It is loaded only if a file needs it, into a pool of its own.

    Without a path it has protobuf's own types.

    `title` and `release` are for messages. `needed` has, for each type, the fields that the kind cannot do without
    in a user's own copy of the schema. `is_exact`: files are held to this very release, so an unknown field is an
    error. Otherwise it may be a fork's.
    """

    def __init__(
        self,
        title: str,
        package: str,
        path: str,
        roots: Sequence[Root],
        release: str = "",
        needed: Mapping[str, Sequence[str]] | None = None,
        is_exact: bool = False,
    ) -> None:
        self.title, self.package, self.roots, self.release = title, package, roots, release
        self.is_exact = is_exact
        self._path, self._needed = path, needed or {}
        self.message_class = cache(self._message_class)
        self.short_name = lru_cache(maxsize=1024)(self._short_name)

    @cached_property
    def schema(self) -> Schema:
        if self._path.endswith(".proto"):
            schema = read_proto(self._path)
        else:
            schema = Schema(
                files_in(self._content) if self._path else [each.serialized_pb for each in well_known_files()]
            )
        _by_pool[schema.pool] = self
        return schema

    @cached_property
    def _content(self) -> bytes:
        return read_bytes(self._path)

    def may_have(self, name: str) -> bool:
        """Whether the name of a type or file could be one of its own. This is far quicker than loading it."""
        if not self._path:
            return name.startswith(("google.protobuf.", ".google.protobuf.", "google/protobuf/"))
        word = name if name.endswith(".proto") else name.rpartition(".")[2]
        return word.isascii() and word.encode() in self._content

    def __str__(self) -> str:
        return f"{self.title} {self.release}".strip()

    def descriptor(self, name: str) -> Descriptor:
        """Of a type given without its package."""
        return self.schema.pool.FindMessageTypeByName(f"{self.package}.{name}")

    def _message_class(self, name: str) -> type[Message]:
        return class_of(self.descriptor(name))

    def root_named(self, name: str) -> Root | None:
        """With or without its package."""
        return next((root for root in self.roots if root.name == name.removeprefix(f"{self.package}.")), None)

    def has_package_of(self, descriptor: Descriptor) -> bool:
        return bool(descriptor.full_name.startswith(f"{self.package}."))

    def name_of(self, descriptor: Descriptor) -> str:
        """As `short_name`, but unless the bundle is exact, a fork's type of the same package counts too."""
        if not self.is_exact and self.has_package_of(descriptor):
            return str(descriptor.full_name.removeprefix(f"{self.package}."))
        return self.short_name(descriptor)

    def is_imported_by(self, descriptor: Descriptor) -> bool:
        files = [descriptor.file]
        for file in files:
            files += [each for each in file.dependencies if each not in files]
        return any(file.package == self.package for file in files)

    def _short_name(self, descriptor: Descriptor) -> str:
        """The name without its package, for our type of any version and pool. Empty if it at most shares a name."""
        is_ours = self.has_package_of(descriptor) and (bundle_of(descriptor) is self or self._agrees_with(descriptor))
        return str(descriptor.full_name.removeprefix(f"{self.package}.")) if is_ours else ""

    def _agrees_with(self, descriptor: Descriptor) -> bool:
        """Whether its bytes mean the same when they are read as the bundled type."""
        pairs = [(descriptor, find_message(self.schema.pool, descriptor.full_name))]
        for own, bundled in pairs:
            if bundled is None or own.full_name != bundled.full_name:
                return False
            needed = self._needed.get(own.full_name.removeprefix(f"{self.package}."), ())
            if not all(name in own.fields_by_name for name in needed):
                return False
            for field in own.fields:
                other = bundled.fields_by_number.get(field.number) or bundled.fields_by_name.get(field.name)
                if other and _identity(field) != _identity(other):
                    return False
                if other and field.message_type and (pair := (field.message_type, other.message_type)) not in pairs:
                    pairs.append(pair)
        return True


def _identity(field: FieldDescriptor) -> tuple[object, ...]:
    return field.name, field.number, field.type, field.is_repeated


def bundle_of(descriptor: Descriptor) -> Bundle | None:
    """The one that a message type comes from. Protobuf's own types are no bundle's."""
    return None if descriptor.file.package == "google.protobuf" else _by_pool.get(descriptor.file.pool)

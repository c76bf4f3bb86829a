"""What goes into the choice of a file's type, and what comes out."""

# Otherwise a NamedTuple would load the lazy imports that it names.
from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

lazy from google.protobuf.descriptor import Descriptor

from pbtxt.diagnostics import Diagnostic, Rule
from pbtxt.files import relative
from pbtxt.schema.bundle import Bundle
from pbtxt.schema.sketch import Sketch
lazy from pbtxt.schema.pool import Schema

# The type that a field is given if its own is in a `.proto` file that was not found.
MISSING_TYPE = "missing.Type"
# How far into a file headers are looked for.
HEADER_REACH = 2**16
ASKED_FOR = "it was asked for by `--type` or a setting"
STILL_SEARCHING = "the project's schemas are still being looked for"
IMPORT_HINT = "add its import root with `-I` or the `import-paths` setting"

SCHEMA = Rule(
    "schema",
    reason="The file's schema does not compile, lacks the type that is named, or fits nothing in the file. Or the file "
    "is named `saved_model.pb` or `saved_model.pbtxt`, and is not a whole SavedModel in that form.",
    bad="# proto-message: google.protobuf.Duration\nitem { id: 1 }\nitem { id: 2 }\n",
    good="# proto-message: google.protobuf.Duration\nseconds: 1\n",
    fix="Correct the `.proto` file, or name the right type.",
)
SCHEMA_NOT_FOUND = Rule(
    "schema-not-found",
    reason="A header names a schema that is not here, or the schema that the file seems to have cannot be compiled.",
    bad="# proto-file: nowhere/pipeline.proto\n# proto-message: Pipeline\nid: 1\n",
    good="# proto-message: google.protobuf.Duration\nseconds: 1\n",
    fix="Give the folder that the path starts from with `-I`, or the `import-paths` setting.",
    severity="warning",
)


NO_SCHEMA = Rule(
    "no-schema",
    reason="Under `--require-schema`, a file got no schema, so a misspelt field would pass.",
    bad="# pbtxt: require-schema\nseconds: 1\n",
    good="# pbtxt: require-schema\n# proto-message: google.protobuf.Duration\nseconds: 1\n",
    fix="Name its schema in a header or a setting.",
)


def shared_cause(fault: Diagnostic) -> str:
    """For a fault that is the schema's rather than the file's: what it has in common with those of other files."""
    if fault.path:
        return str(fault)
    is_shared = fault.rule == SCHEMA_NOT_FOUND.name and fault.fix is None
    return fault.message.partition(" was not found")[0] if is_shared else ""


def may_have_headers(text: str) -> bool:
    head = text[:HEADER_REACH].lower()
    return "proto-" in head or "proto_" in head


class Request(NamedTuple):
    """What flags and settings say. Paths are absolute. Unless it `searches`, no project or environment is looked at."""

    # A name, or a descriptor itself.
    type: str | Descriptor = ""
    schemas: tuple[str, ...] = ()
    import_paths: tuple[str, ...] = ()
    searches: bool = True


class Content(NamedTuple):
    """What a file has to say of its type. A binary file has only `data`."""

    path: str | None
    sketch: Sketch
    text: str = ""
    # Gives the full names of its extensions and of the types of its Anys.
    bracketed: Callable[[], Collection[str]] = tuple
    data: bytes | None = None
    # It is not text format at all, but such as an HTML page.
    is_foreign: bool = False


class Bundled(NamedTuple):
    """One file of a bundle, or without a name all of them."""

    bundle: Bundle
    name: str = ""


# A `.proto` file, generated Python or a descriptor set, by its path; or what comes with pbtxt.
Origin = str | Bundled


class Undefined(NamedTuple):
    """An extension or the type of an Any that no schema here has."""

    name: str
    # A known name that it may be a slip for.
    near: str
    # Whether it looks like part of a schema that is elsewhere, rather than like a mistake.
    is_foreign: bool


class Choice(NamedTuple):
    descriptor: Descriptor | None
    reason: str
    faults: Sequence[Diagnostic] = ()
    schema: Schema | None = None
    # The files that the schema was made from, less their imports.
    origins: tuple[Origin, ...] = ()
    # Whether the schema may differ from the one that the file's real reader has, as a fork's does.
    is_doubtful: bool = False
    # Other types that fit just as well.
    rivals: tuple[Descriptor, ...] = ()
    # Whether so little speaks for a guess that the file's values must not be rewritten on the strength of it.
    is_weak: bool = False
    undefined: tuple[Undefined, ...] = ()


def chosen(loaded: Choice, descriptor: Descriptor, reason: str) -> Choice:
    """`loaded` has the schema. The reason is told where that is from."""
    assert loaded.schema
    path = loaded.schema.path_of(descriptor)
    bundles = [each.bundle for each in loaded.origins if isinstance(each, Bundled)]
    where = f"`{relative(path)}`" if path else f"the bundled one of {bundles[0]}" if bundles else "a bundled one"
    return loaded._replace(descriptor=descriptor, is_weak=False, reason=f"{reason}; the schema is {where}")


def bundled_choice(bundle: Bundle, descriptor: Descriptor, reason: str) -> Choice:
    return chosen(Choice(None, "", (), bundle.schema, (Bundled(bundle),), not bundle.is_exact), descriptor, reason)

"""Which message type a file is, and why: the type asked for, else its header, else its content."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pbtxt.diagnostics import LONGEST, CannotRun, Diagnostic, Error, Rule, shorten
from pbtxt.files import FileCache, folders_upward, relative
from pbtxt.schema import detect
from pbtxt.schema.bundle import Bundle
from pbtxt.slips import nearest

if TYPE_CHECKING:
    from google.protobuf.descriptor import Descriptor

    from pbtxt.schema.pool import Schema

_ASKED_FOR = "it was asked for by `--type` or a setting"
_HEADER_REACH = 2**16
_HEADER = r"^\ufeff?[ \t]*#[ \t]*proto-(file|message|import)[ \t]*:[ \t]*([^\s\0]+)"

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
    reason="A header names a schema that is not here, so only the syntax is checked.",
    bad="# proto-file: nowhere/pipeline.proto\n# proto-message: Pipeline\nid: 1\n",
    good="# proto-message: google.protobuf.Duration\nseconds: 1\n",
    fix="Give the folder that the path starts from with `-I`, or the `import-paths` setting.",
    severity="warning",
)


class Request(NamedTuple):
    """What flags and settings say. Paths are absolute."""

    # A name, or a descriptor itself.
    type: str | Descriptor = ""
    schemas: tuple[str, ...] = ()
    import_paths: tuple[str, ...] = ()


class Choice(NamedTuple):
    descriptor: Descriptor | None
    reason: str
    faults: Sequence[Diagnostic] = ()
    schema: Schema | None = None


class _Header(NamedTuple):
    key: str
    value: str
    start: int
    end: int


class Schemas:
    """Those that come with pbtxt, and those of users that have been read."""

    def __init__(self, bundles: Sequence[Bundle], cache: FileCache) -> None:
        self.bundles = bundles
        self._cache = cache

    def load(self, files: Sequence[str], roots: Sequence[str]) -> Schema:
        """`.proto` files and descriptor sets."""
        from pbtxt.schema.loading import read_schema

        return self._cache.get((Schemas, *files, None, *roots), files, partial(read_schema, files, roots))

    def bundled(self, name: str) -> Iterator[tuple[Bundle, Descriptor]]:
        """The bundled types that a name could mean. Only as many bundles are loaded as are asked for."""
        for bundle in sorted(
            self.bundles, key=lambda each: not (name.startswith(each.package) or each.root_named(name))
        ):
            if descriptor := bundle.schema.find(name):
                yield bundle, descriptor


def find_type(request: Request, schemas: Schemas) -> Choice:
    """The type that the user named, from their schema or else from a bundle."""
    if not isinstance(name := request.type, str):
        return Choice(name, _ASKED_FOR)
    own = schemas.load(request.schemas, request.import_paths) if request.schemas else None
    if own and (descriptor := own.find(name)):
        return Choice(descriptor, _ASKED_FOR, schema=own)
    for bundle, descriptor in schemas.bundled(name):
        return Choice(descriptor, _ASKED_FOR, schema=bundle.schema)
    raise CannotRun(_unknown_type(name, [own] if own else [bundle.schema for bundle in schemas.bundles]))


def _unknown_type(name: str, schemas: Sequence[Schema]) -> str:
    short_names = {full_name.rpartition(".")[2]: full_name for schema in schemas for full_name in schema.messages}
    near = nearest(name.rpartition(".")[2], short_names)
    advice = f"did you mean `{short_names[near]}`?" if near else "name its `.proto` file with `--schema`"
    return f"no message type `{shorten(name)}` is known; {advice}"


def choose(text: str, sketch: detect.Sketch, path: str | None, request: Request, schemas: Schemas) -> Choice:
    """Raises Error if what `request` names is unusable. What is wrong with a header is among the faults."""
    if not isinstance(request.type, str):
        return find_type(request, schemas)
    headers = _headers(text)
    file = next((header for header in headers if header.key == "file"), None)
    message = next((header for header in headers if header.key == "message"), None)
    schema, package = None, ""
    faults: list[Diagnostic] = []
    if request.schemas:
        schema = schemas.load(request.schemas, request.import_paths)
    elif file and not (request.type and any(each.root_named(request.type) for each in schemas.bundles)):
        try:
            schema, package = _header_schema(file, headers, path, request, schemas, faults)
        except Error as error:
            return Choice(None, "its schema does not compile", error.diagnostics or [_fault(str(error), file, True)])
    if request.type:
        own = schema and schema.find(request.type, package)
        return Choice(own, _ASKED_FOR, faults, schema) if own else find_type(request, schemas)
    if message:
        return _named_by_header(message, file, schema, package, schemas, faults)
    if schema:
        return _by_content(sketch, schema, file, faults)
    if descriptor := detect.bundled_type(sketch, schemas.bundles):
        return Choice(descriptor, "its fields are those of this bundled type", faults)
    return Choice(None, "it has no `# proto-message:` header, and its fields fit no bundled type", faults)


def _headers(text: str) -> list[_Header]:
    if "proto-" not in (head := text[:_HEADER_REACH]):
        return []
    return [_Header(each[1], each[2], *each.span(2)) for each in re.finditer(_HEADER, head, re.MULTILINE)]


def _fault(message: str, header: _Header, is_error: bool = False, hint: str = "") -> Diagnostic:
    return (SCHEMA if is_error else SCHEMA_NOT_FOUND).at(message, header.start, header.end, hint)


def _header_schema(
    file: _Header,
    headers: list[_Header],
    path: str | None,
    request: Request,
    schemas: Schemas,
    faults: list[Diagnostic],
) -> tuple[Schema | None, str]:
    folder = os.path.dirname(os.path.abspath(path)) if path else os.getcwd()
    searched = list(dict.fromkeys([*folders_upward(folder), *request.import_paths]))
    files, roots = [], []
    for header in [file, *(header for header in headers if header.key == "import")]:
        root = next((root for root in searched if os.path.isfile(os.path.join(root, header.value))), None)
        if root is None or not header.value.endswith(".proto"):
            where = ", ".join(map(relative, searched))
            problem = f"was not found; looked in: {where}" if root is None else "is not a `.proto` file"
            hint = "add its import root with `-I` or the `import-paths` setting"
            faults.append(_fault(f"`{shorten(header.value, LONGEST)}` {problem}", header, hint=hint))
            if header is file:
                return None, ""
        else:
            files.append(os.path.normpath(os.path.join(root, header.value)))
            roots.append(root)
    schema = schemas.load(list(dict.fromkeys(files)), [*request.import_paths, *roots, *searched])
    named = next((name for name, found in schema.paths.items() if os.path.normpath(found) == files[0]), None)
    return schema, schema.files[named].package if named else ""


def _named_by_header(
    message: _Header,
    file: _Header | None,
    schema: Schema | None,
    package: str,
    schemas: Schemas,
    faults: list[Diagnostic],
) -> Choice:
    reason = "its `# proto-message:` header names it"
    if schema and (descriptor := schema.find(message.value, package)):
        return Choice(descriptor, reason, faults, schema)
    for bundle, descriptor in schemas.bundled(message.value):
        # A short name could belong to anybody's schema, unless the file that the header names is ours too.
        same_file = file and os.path.basename(file.value) == os.path.basename(descriptor.file.name)
        is_root = descriptor.full_name == f"{bundle.package}.{message.value}" and bundle.root_named(message.value)
        if same_file or is_root or message.value.lstrip(".") == descriptor.full_name:
            return Choice(descriptor, reason, [] if same_file else faults)
    if schema:
        faults.append(_fault(_unknown_type(message.value, [schema]), message, is_error=file is not None))
    elif not faults:
        hint = "add a `# proto-file:` header, or name the file with `--schema`"
        faults.append(_fault(f"no schema for `{shorten(message.value)}` is known", message, hint=hint))
    return Choice(None, "the type that its header names was not found", faults)


def _by_content(sketch: detect.Sketch, schema: Schema, file: _Header | None, faults: list[Diagnostic]) -> Choice:
    if descriptor := detect.best_fit(sketch, schema.top_messages()):
        return Choice(descriptor, "of the schema's messages, it fits this one best", faults, schema)
    problem = "cannot tell which message of the schema this is"
    if file is None:
        raise CannotRun(f"{problem}; name it with `--type`")
    return Choice(None, problem, [*faults, _fault(problem, file, hint="add a `# proto-message:` header")])

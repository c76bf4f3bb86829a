"""Which message type a file is, and why: the type asked for, else its header, else its content."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from pbtxt.diagnostics import CannotRun, Diagnostic, Error, Rule, shorten
from pbtxt.files import folders_upward, read_bytes, relative, stamp
from pbtxt.schema import detect
from pbtxt.slips import nearest

if TYPE_CHECKING:
    from pbtxt.schema.pool import Descriptor, Schema

_ASKED_FOR = "it was asked for by `--type` or a setting"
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


_loaded: dict[tuple[tuple[str, ...], tuple[str, ...]], tuple[Schema | Error, dict[str, object]]] = {}


def load_schema(files: Sequence[str], roots: Sequence[str]) -> Schema:
    """`.proto` files and descriptor sets. The result, or the failure, is kept while no file behind it changes."""
    key = (tuple(files), tuple(roots))
    if key not in _loaded or any(stamp(path) != then for path, then in _loaded[key][1].items()):
        from pbtxt.schema.compiler import possible_inputs

        protos = [file for file in files if file.endswith(".proto")]
        roots = [*roots, *[folder for file in protos for folder in folders_upward(os.path.dirname(file))]]
        stamps: dict[str, object] = {path: stamp(path) for path in files}
        try:
            schema = _read_schema(files, protos, roots)
            _loaded[key] = (schema, {path: stamp(path) for path in schema.paths.values()} | stamps)
        except Error as error:
            _loaded[key] = (error, {path: stamp(path) for path in possible_inputs(protos, roots)} | stamps)
    result = _loaded[key][0]
    if isinstance(result, Error):
        raise result.with_traceback(None)
    return result


def _read_schema(files: Sequence[str], protos: Sequence[str], roots: Sequence[str]) -> Schema:
    from pbtxt.schema.compiler import compile_protos
    from pbtxt.schema.pool import Schema

    contents = {file: read_bytes(file) for file in files}
    sets = [contents[file] for file in files if file not in protos]
    paths: dict[str, str] = {}
    if protos:
        compiled, paths = compile_protos(protos, roots)
        sets.append(compiled)
    try:
        return Schema(sets, paths)
    except Error as error:
        raise CannotRun(f"{files[0]}: {error}") from None


def find_type(request: Request) -> Choice:
    """The type that the user named, from their schema or else from the bundle."""
    from pbtxt.kinds.tensorflow.bundled import tensorflow_schema

    if not isinstance(name := request.type, str):
        return Choice(name, _ASKED_FOR)

    schemas = [load_schema(request.schemas, request.import_paths)] if request.schemas else []
    for schema in [*schemas, tensorflow_schema()]:
        if descriptor := schema.find(name):
            return Choice(descriptor, _ASKED_FOR, schema=schema)
    raise CannotRun(_unknown_type(name, schemas[0] if schemas else tensorflow_schema()))


def _unknown_type(name: str, schema: Schema) -> str:
    short_names = {full_name.rpartition(".")[2]: full_name for full_name in schema.messages}
    near = nearest(name.rpartition(".")[2], short_names)
    advice = f"did you mean `{short_names[near]}`?" if near else "name its `.proto` file with `--schema`"
    return f"no message type `{shorten(name)}` is known; {advice}"


def choose(text: str, sketch: detect.Sketch, path: str | None, request: Request) -> Choice:
    """Raises Error if what `request` names is unusable. What is wrong with a header is among the faults."""
    if not isinstance(request.type, str):
        return find_type(request)
    headers = []
    if "proto-" in (head := text[:65536]):
        headers = [_Header(each[1], each[2], *each.span(2)) for each in re.finditer(_HEADER, head, re.MULTILINE)]
    file = next((header for header in headers if header.key == "file"), None)
    message = next((header for header in headers if header.key == "message"), None)
    schema, package = None, ""
    faults: list[Diagnostic] = []
    if request.schemas:
        schema = load_schema(request.schemas, request.import_paths)
    elif file and not (request.type and _is_bundled_name(request.type)):
        try:
            schema, package = _header_schema(file, headers, path, request, faults)
        except Error as error:
            return Choice(None, "its schema does not compile", error.diagnostics or [_fault(str(error), file, True)])
    if request.type:
        own = schema and schema.find(request.type, package)
        return Choice(own, _ASKED_FOR, faults, schema) if own else find_type(request)
    if message:
        return _named_by_header(message, file, schema, package, faults)
    if schema:
        return _by_content(sketch, schema, file, faults)
    if descriptor := detect.bundled_type(sketch):
        return Choice(descriptor, "its fields are those of this bundled type", faults)
    return Choice(None, "it has no `# proto-message:` header, and its fields fit no bundled type", faults)


def _is_bundled_name(name: str) -> bool:
    return name.removeprefix("tensorflow.") in detect.ROOT_TYPES


def _fault(message: str, header: _Header, is_error: bool = False, hint: str = "") -> Diagnostic:
    return (SCHEMA if is_error else SCHEMA_NOT_FOUND).at(message, header.start, header.end, hint)


def _header_schema(
    file: _Header, headers: list[_Header], path: str | None, request: Request, faults: list[Diagnostic]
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
            faults.append(_fault(f"`{shorten(header.value, 200)}` {problem}", header, hint=hint))
            if header is file:
                return None, ""
        else:
            files.append(os.path.normpath(os.path.join(root, header.value)))
            roots.append(root)
    schema = load_schema(list(dict.fromkeys(files)), [*request.import_paths, *roots, *searched])
    named = next((name for name, found in schema.paths.items() if os.path.normpath(found) == files[0]), None)
    return schema, schema.files[named].package if named else ""


def _named_by_header(
    message: _Header, file: _Header | None, schema: Schema | None, package: str, faults: list[Diagnostic]
) -> Choice:
    from pbtxt.kinds.tensorflow.bundled import tensorflow_schema

    reason = "its `# proto-message:` header names it"
    if schema and (descriptor := schema.find(message.value, package)):
        return Choice(descriptor, reason, faults, schema)
    if descriptor := tensorflow_schema().find(message.value):
        # A short name could belong to anybody's schema, unless the file that the header names is ours too.
        same_file = file and os.path.basename(file.value) == os.path.basename(descriptor.file.name)
        is_root = descriptor.full_name == f"tensorflow.{message.value}" and message.value in detect.ROOT_TYPES
        if same_file or is_root or message.value.lstrip(".") == descriptor.full_name:
            return Choice(descriptor, reason, [] if same_file else faults)
    if schema:
        faults.append(_fault(_unknown_type(message.value, schema), message, is_error=file is not None))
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

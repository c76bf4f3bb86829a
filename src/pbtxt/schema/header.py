"""The `# proto-file:`, `# proto-message:` and `# proto-import:` comments, and the files that they name."""

# Otherwise a NamedTuple would load the lazy imports that it names.
from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

lazy from google.protobuf.descriptor import FileDescriptor

from pbtxt.diagnostics import LONGEST, Diagnostic, Error, Fix, shorten
from pbtxt.files import relative
from pbtxt.schema.choice import (
    HEADER_REACH,
    IMPORT_HINT,
    SCHEMA,
    SCHEMA_NOT_FOUND,
    Bundled,
    Choice,
    Origin,
    may_have_headers,
)
from pbtxt.schema.search import Search, well_known_file
from pbtxt.schema.shelf import nearness, shared_end
from pbtxt.text import Edit
lazy from pbtxt.schema.imports import first_file
lazy from pbtxt.schema.loading import MissingImport

# The value may be in quotes, and may have punctuation after it.
HEADER = r"""(?im)^\ufeff?[ \t]*#+[ \t]*proto[-_](file|message|import)[ \t]*:[ \t]*["'`<]?([^\s\0"'`>,;]*)"""


class Header(NamedTuple):
    key: str
    value: str
    start: int
    end: int

    @property
    def type_name(self) -> str:
        return self.value.replace("::", ".").rstrip(".")

    def warning(self, message: str, hint: str = "") -> Diagnostic:
        return SCHEMA_NOT_FOUND.at(message, self.start, self.end, hint)


class Headers(NamedTuple):
    file: Header | None = None
    message: Header | None = None
    imports: tuple[Header, ...] = ()


class Named(NamedTuple):
    """The file that a header names. It `is_sure` unless only the end of its path agrees."""

    origin: Origin
    is_sure: bool = True


def all_headers(text: str) -> list[Header]:
    """Also those that have no value yet."""
    if not may_have_headers(text):
        return []
    return [Header(each[1].lower(), each[2], *each.span(2)) for each in re.finditer(HEADER, text[:HEADER_REACH])]


def read_headers(text: str) -> Headers:
    found = [each for each in all_headers(text) if each.value]
    file, message = (next((each for each in found if each.key == key), None) for key in ("file", "message"))
    return Headers(file, message, tuple([each for each in found if each.key == "import"]))


def plain_path(value: str) -> str:
    """Of a path from the top (`/a/m.proto`), a Bazel label (`@repo//a:m.proto`), or the address of a web page."""
    path = value.replace("\\", "/").split("?")[0].split("#")[0] or value
    return path.rpartition("//")[2].replace(":", "/").lstrip("/")


def find_file(header: Header, message: Header | None, search: Search) -> Named | None:
    type_name = message.type_name.lstrip(".") if message else ""
    return search.schemas.remembered((search, header.value, type_name), lambda: _find(header.value, type_name, search))


def _find(value: str, type_name: str, search: Search) -> Named | None:
    name, roots = plain_path(value), search.roots(search.folder)
    if not name.endswith(".proto"):
        return None
    # The file's own folders go before the import paths.
    own = len(search.request.import_paths)
    roots = roots[own:] + roots[:own]
    if path := first_file(name, roots) or first_file(value, roots) or well_known_file(name):
        return Named(path)
    parts = [each for each in name.split("/") if each not in ("", ".", "..")]
    for shelf in search.shelves():
        outlines = sorted(shelf.files_called(parts[-1]), key=lambda each: nearness(each, search.folder), reverse=True)
        is_own = shelf is search.given or shelf is search.project
        likenesses = [
            _likeness(parts, type_name, search.parts_from_top(each), each.messages, is_own) for each in outlines
        ]
        if likenesses and (best := max(likenesses)).is_enough:
            return Named(outlines[likenesses.index(best)].path, best.is_sure)
    for bundle in search.bundles:
        for file in bundle.schema.files.values() if bundle.may_have(parts[-1]) else ():
            messages = [each.full_name for each in file.message_types_by_name.values()]
            if (likeness := _likeness(parts, type_name, file.name.split("/"), messages, is_own=False)).is_enough:
                return Named(Bundled(bundle, file.name), likeness.is_sure)
    return None


class _Likeness(NamedTuple):
    """Of a header and a file. The greater is the likelier."""

    is_enough: bool
    has_the_message: bool
    is_sure: bool
    shared_parts: int


def _likeness(
    parts: list[str], type_name: str, own_parts: list[str], messages: Iterable[str], is_own: bool
) -> _Likeness:
    """A file's name alone is not enough: it must have the message, or else one path must end with the other."""
    shared = shared_end(parts, own_parts)
    # Among other people's files, a bare `config.proto` could be anything.
    is_sure = (shared == len(parts) and (is_own or shared > 1)) or shared == len(own_parts) > 1
    has_the_message = shared > 0 and any(f".{each}".endswith(f".{type_name}") for each in messages)
    is_enough = has_the_message or is_sure or (shared == len(own_parts) and not type_name)
    return _Likeness(is_enough, has_the_message, is_sure, shared)


class HeaderSchema(NamedTuple):
    """`choice` has no type yet. Without a `file`, its faults say why."""

    choice: Choice
    file: FileDescriptor | None = None
    is_broken: bool = False
    # Set if only the file's name agrees with the header: what to say if the content does not bear it out.
    unless_it_fits: Diagnostic | None = None


def header_schema(headers: Headers, search: Search) -> HeaderSchema:
    """That of the `# proto-file:` header, with the files of the `# proto-import:` headers."""
    if headers.file is None:
        return HeaderSchema(Choice(None, ""))
    if (named := find_file(headers.file, headers.message, search)) is None:
        return HeaderSchema(Choice(None, "", [_not_found(headers.file, search)]))
    imports = {header: find_file(header, None, search) for header in headers.imports}
    faults = [_not_found(header, search) for header, found in imports.items() if found is None]
    origin = named.origin
    first = Bundled(origin.bundle) if isinstance(origin, Bundled) else origin
    origins = (first, *[each.origin for each in imports.values() if each])
    try:
        schema = search.load(origins)
    except Error as error:
        return HeaderSchema(Choice(None, "its schema does not compile", _faults_of(error, headers.file)), None, True)
    is_doubtful = not named.is_sure or (isinstance(origin, Bundled) and not origin.bundle.is_exact)
    file = schema.files[origin.name] if isinstance(origin, Bundled) else schema.file_at(origin)
    choice = Choice(None, "", faults, schema, origins, is_doubtful)
    return HeaderSchema(choice, file, False, None if named.is_sure else _not_found(headers.file, search))


def _faults_of(error: Error, file: Header) -> list[Diagnostic]:
    if isinstance(error, MissingImport):
        return [file.warning(str(error), IMPORT_HINT)]
    return error.diagnostics or [SCHEMA.at(str(error), file.start, file.end)]


def _not_found(header: Header, search: Search) -> Diagnostic:
    """It reads the same for every file of a project, so that a run can say it once."""
    name = shorten(header.value, LONGEST)
    if not plain_path(header.value).endswith(".proto"):
        return header.warning(f"`{name}` is not a `.proto` file")
    folders = [
        search.area.top,
        *[root.folder for root in search.roots(search.folder)[: len(search.request.import_paths)]],
    ]
    where = ", ".join(dict.fromkeys(map(relative, folders)))
    return header.warning(f"`{name}` was not found; looked in: {where}", IMPORT_HINT)


def renamed(message: Header, full_name: str) -> Diagnostic:
    fix = Fix(f"Change to `{full_name}`", (Edit(message.start, message.end, full_name),))
    return message.warning(f"the schema has no `{shorten(message.value)}`, so `{full_name}` was used")._replace(fix=fix)

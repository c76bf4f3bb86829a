"""Completion, hover and definition in `# proto-file:` and `# proto-message:` headers, and writing them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from google.protobuf.descriptor import Descriptor

from pbtxt.diagnostics import Error, Fix
from pbtxt.ide.cursor import Cursor, line_before
from pbtxt.ide.items import Completion, best
from pbtxt.ide.markup import block, code, paragraphs, prose
from pbtxt.ide.snapshot import Snapshot
from pbtxt.schema.header import Header, all_headers, find_file, header_schema, read_headers
from pbtxt.schema.places import StillSearching
from pbtxt.schema.search import Search
from pbtxt.schema.sources import Declaration, declaration
from pbtxt.text import BYTE_ORDER_MARK, Edit, line_end_of

# A header has no way to quote anything else.
_PLAIN_PATH = r"[\w./@+-]+"


def header_at(snapshot: Snapshot, offset: int) -> Header | None:
    return next((each for each in all_headers(snapshot.text) if each.start <= offset <= each.end), None)


def complete_header(snapshot: Snapshot, offset: int) -> tuple[Cursor, list[Completion]] | None:
    """None outside a header."""
    line = line_before(snapshot.text, offset).removeprefix(BYTE_ORDER_MARK)
    if not line.lstrip().startswith("#"):
        return None
    if key := re.fullmatch(r"\s*#\s*(proto[\w-]*)", line):
        start, end, labels = offset - len(key[1]), offset, ["proto-file: ", "proto-message: ", "proto-import: "]
    elif header := header_at(snapshot, offset):
        start, end, labels = header.start, header.end, []
        with suppress(StillSearching, Error):
            labels = _messages(snapshot) if header.key == "message" else _files(snapshot.search)
    else:
        return None
    cursor = Cursor(offset, snapshot.root, None, True, start, end, snapshot.text[start:offset])
    return cursor, best([Completion(each.strip(": "), "value", [each]) for each in labels], cursor.prefix)


def _files(search: Search) -> list[str]:
    outlines = [*search.given.outlines, *search.project.outlines]
    paths = [each.name or _from_top(each.path, search) for each in outlines]
    return [each for each in paths if re.fullmatch(_PLAIN_PATH, each)]


def _messages(snapshot: Snapshot) -> list[str]:
    search, choice = snapshot.search, snapshot.choice
    if file := header_schema(read_headers(snapshot.text)._replace(message=None), search).file:
        return [each.full_name for each in file.message_types_by_name.values()]
    likeliest = [each.full_name for each in (choice.descriptor, *choice.rivals) if each]
    given = search.load_given().schema
    own = [*(given.messages if given else ()), *search.given.message_names, *search.project.message_names]
    return [*likeliest, *own, *[f"{each.package}.{root.name}" for each in search.bundles for root in each.roots]]


def _from_top(path: str, search: Search) -> str:
    """Or from the file's folder, if it lies outside the project."""
    is_inside = path.startswith(os.path.join(search.area.top, ""))
    with suppress(ValueError):
        path = os.path.relpath(path, search.area.top if is_inside else search.folder)
    return path.replace(os.sep, "/")


def header_target(snapshot: Snapshot, header: Header) -> Declaration | None:
    if header.key == "message":
        descriptor = snapshot.choice.descriptor
        return declaration(snapshot.choice.schema, descriptor) if descriptor else None
    message = read_headers(snapshot.text).message if header.key == "file" else None
    with suppress(StillSearching, Error):
        if header.value and (named := find_file(header, message, snapshot.search)) and isinstance(named.origin, str):
            return Declaration(named.origin, 0, 0, 0, "")
    return None


def hover_on_header(snapshot: Snapshot, header: Header) -> str:
    target, descriptor = header_target(snapshot, header), snapshot.choice.descriptor
    if header.key != "message":
        return code(_from_top(target.path, snapshot.search)) if target and target.path else ""
    return (
        paragraphs(block(f"message {descriptor.full_name}"), prose(target.comment) if target else "")
        if descriptor
        else ""
    )


def header_fixes(snapshot: Snapshot) -> Iterator[Fix]:
    """One for each type that the file may be, unless a header names its type already."""
    text, choice, headers = snapshot.text, snapshot.choice, read_headers(snapshot.text)
    if choice.descriptor is None or headers.message:
        return
    line_end = line_end_of(text)
    for descriptor in (choice.descriptor, *choice.rivals):
        lines = f"# proto-message: {descriptor.full_name}"
        if headers.file:
            end = re.compile(r"[\r\n]|\Z").search(text, headers.file.end)
            assert end
            edit = Edit(end.start(), end.start(), line_end + lines)
        else:
            path = _path_of(descriptor, snapshot) if descriptor is choice.descriptor else ""
            lines = f"# proto-file: {path}{line_end}{lines}" if re.fullmatch(_PLAIN_PATH, path) else lines
            # After a byte order mark, or a first line that names a program.
            opening = re.match(r"\ufeff?(?:#!.*\n)?", text)
            start = opening.end() if opening else 0
            edit = Edit(start, start, lines + line_end * 2)
        yield Fix(f"Write the header for {descriptor.full_name}", (edit,))


def _path_of(descriptor: Descriptor, snapshot: Snapshot) -> str:
    """Empty for a schema that a header could not name, such as a descriptor set."""
    path = snapshot.choice.schema.path_of(descriptor) if snapshot.choice.schema else ""
    if path.endswith(".proto"):
        return _from_top(path, snapshot.search)
    return (
        descriptor.file.name if not path or (path.endswith(".py") and path not in snapshot.search.given_files) else ""
    )

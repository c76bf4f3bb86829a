"""Carrying a rename into the other files that use the symbol."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pygls.uris import from_fs_path

from pbtxt.diagnostics import CannotRun
from pbtxt.files import TEXT_SUFFIXES, read_bytes
from pbtxt.listing import files_below
from pbtxt.lsp import payloads
from pbtxt.lsp.documents import TextDocument, Version
from pbtxt.lsp.payloads import Json
from pbtxt.message.change_text import text_edits
from pbtxt.message.names import Symbol
from pbtxt.text import BYTE_ORDER_MARK, decode


def renames(origin: Version, opened: Sequence[TextDocument], symbol: Symbol, name: str) -> dict[str, list[Json]]:
    """The edits by URI. `symbol` is as the origin's editor has `exported` it."""
    found = {}
    for document in _others(origin, opened, symbol.name):
        version = document.current
        editor = document.analyse(version)
        if mentions := editor.imported(origin.source.path or "", symbol):
            edits = text_edits(editor.locator, [each.renamed(name) for each in mentions])
            found[document.uri] = payloads.edits(version.lines, edits)
    return found


def _others(origin: Version, opened: Sequence[TextDocument], word: str) -> Iterator[TextDocument]:
    """The open files, and those of the project that have the word."""
    workspace, path = origin.workspace, origin.source.path or ""
    yield from (each for each in opened if each.current.source.path != path and word in each.current.tree.text)
    settings = workspace.settings_file(path)
    folders = workspace.opened or [os.path.dirname(settings.path if settings else path)]
    paths = {file for folder in folders for file in files_below(folder, lambda each: each.endswith(TEXT_SUFFIXES))}
    for file in sorted(paths - {os.path.normpath(each.current.source.path or "") for each in opened}):
        with suppress(CannotRun):
            if os.path.isfile(file) and not os.path.islink(file) and word in (text := decode(read_bytes(file))):
                # Editors do not count it in a line's columns.
                text = text.removeprefix(BYTE_ORDER_MARK)
                yield TextDocument(workspace, from_fs_path(file) or file, file, text, 0, origin.lines.encoding)

"""Finding the files that paths stand for, and opening them."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pbtxt.cli.console import say
from pbtxt.cli.flags import settings_of
from pbtxt.diagnostics import CannotRun
from pbtxt.files import folders_upward, read_bytes, read_stream
from pbtxt.text import decode

if TYPE_CHECKING:
    from pbtxt.schema.choose import Choice

TEXT_SUFFIXES = (".pbtxt", ".txtpb", ".textproto", ".textpb", ".prototxt")
STDIN = "-"
# A folder, and the patterns of its .gitignore.
Ignores = list[tuple[str, Any]]


def real_path(path: str, arguments: Namespace) -> str | None:
    """The path that settings and headers go by."""
    return getattr(arguments, "stdin_filename", None) if path == STDIN else path


def shown_path(path: str, arguments: Namespace) -> str:
    return real_path(path, arguments) or "<stdin>"


def read_input(path: str) -> bytes:
    return read_stream(sys.stdin.fileno()) if path == STDIN else read_bytes(path)


def explanation(name: str, choice: Choice) -> str:
    return f"{name}: {choice.descriptor.full_name if choice.descriptor else 'no schema'}, because {choice.reason}"


def explain(name: str, choice: Choice, arguments: Namespace) -> None:
    if arguments.verbose:
        say(explanation(name, choice), sys.stderr)


def find_files(arguments: Namespace) -> list[str]:
    paths: list[str] = arguments.paths or [STDIN if getattr(arguments, "stdin_filename", None) else "."]
    if STDIN in paths and len(paths) > 1:
        raise CannotRun("`-` cannot be given with other paths")
    found: dict[str, str] = {}
    for path in paths:
        is_folder = os.path.isdir(path) and path != STDIN
        for file in _walk(path, _outer_ignores(os.path.abspath(path))) if is_folder else [path]:
            if file == STDIN or not ((is_folder or arguments.force_exclude) and _is_excluded(file, arguments)):
                found.setdefault(os.path.abspath(file), file)
    return list(found.values())


def _is_excluded(path: str, arguments: Namespace) -> bool:
    try:
        return settings_of(path, arguments).excluded
    except CannotRun:
        # It is reported when the file's turn comes.
        return False


def _ignores_in(folder: str) -> Ignores:
    files = [os.path.join(folder, name) for name in (".git/info/exclude", ".gitignore")]
    texts = [decode(read_bytes(file)).removeprefix("\ufeff") for file in files if os.path.isfile(file)]
    lines = [line for text in texts for line in text.splitlines() if line.strip() and line[0] != "#"]
    if not lines:
        return []
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in lines:
        try:
            patterns += GitIgnoreSpec.from_lines([line]).patterns
        except ValueError:
            # Git passes over a pattern that it cannot read.
            continue
    return [(os.path.abspath(folder), GitIgnoreSpec(patterns))]


def _outer_ignores(folder: str) -> Ignores:
    parents = list(folders_upward(folder))[1:]
    in_repository = parents and os.path.exists(os.path.join(parents[-1], ".git"))
    ignores = [each for parent in reversed(parents) for each in _ignores_in(parent)] if in_repository else []
    # A folder that is asked for by name is searched even if it is ignored.
    return [] if _is_ignored(folder + os.sep, ignores) else ignores


def _is_ignored(absolute: str, ignores: Ignores) -> bool:
    for folder, patterns in reversed(ignores):
        if (verdict := patterns.check_file(absolute[len(folder) :].lstrip(os.sep)).include) is not None:
            return bool(verdict)
    return False


def _walk(top: str, outer: Ignores) -> Iterator[str]:
    def unreadable(error: OSError) -> None:
        unreadable_folders.append(error.filename)

    unreadable_folders: list[str] = []
    inherited = {top: outer}
    for folder, folders, files in os.walk(top, onerror=unreadable):
        ignores, absolute = inherited.pop(folder) + _ignores_in(folder), os.path.abspath(folder) + os.sep
        folders[:] = sorted(n for n in folders if n != ".git" and not _is_ignored(absolute + n + os.sep, ignores))
        inherited.update({os.path.join(folder, name): ignores for name in folders})
        for name in sorted(files):
            path = os.path.normpath(os.path.join(folder, name))
            if name.endswith(TEXT_SUFFIXES) and not _is_ignored(absolute + name, ignores) and os.path.isfile(path):
                yield path
    # Reading these fails in its turn, which says why.
    yield from unreadable_folders

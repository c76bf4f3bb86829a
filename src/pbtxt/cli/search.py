"""Finding the files that paths stand for. Inside a repository, git says which of a folder's files count."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from pbtxt.cli.console import flat
from pbtxt.cli.flags import Arguments
from pbtxt.cli.inputs import STDIN
from pbtxt.diagnostics import CannotRun, plural
from pbtxt.files import TEXT_SUFFIXES, folders_upward, read_bytes, repository_of
from pbtxt.kinds import model_file, model_files
from pbtxt.text import BYTE_ORDER_MARK, decode

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Folders from the outermost, each with the patterns of its .gitignore.
Ignores = list[tuple[str, "GitIgnoreSpec"]]


class Found(NamedTuple):
    paths: list[str]
    # The links in folders that lead to none of `paths`. They are not followed, since they may lead anywhere.
    links: list[str]
    searched: bool

    @property
    def remark(self) -> str:
        if self.links:
            count = plural(len(self.links), "link")
            return f"{count} not followed, such as {flat(self.links[0])}: name a link to follow it."
        if self.searched and not self.paths:
            return (
                f"Folders are searched for {', '.join(TEXT_SUFFIXES)}, leaving out submodules and what git "
                "ignores or the settings exclude: name any other file."
            )
        return ""


def given_paths(arguments: Arguments) -> list[str]:
    paths: list[str] = arguments.paths or [STDIN if getattr(arguments, "stdin_filename", None) else "."]
    if STDIN in paths and len(paths) > 1:
        raise CannotRun("`-` cannot be given with other paths")
    return paths


def find_files(arguments: Arguments, with_models: bool = False) -> Found:
    """`with_models` adds the binary files of models, such as `saved_model.pb`, to the text files."""
    found: dict[str, str] = {}
    links, searched = [], False
    for path in given_paths(arguments):
        if path == STDIN or not os.path.isdir(path):
            if path == STDIN or not (arguments.force_exclude and is_excluded(path, arguments)):
                found.setdefault(os.path.abspath(path), path)
            continue
        searched = True
        if with_models and (model := model_file(path)) != path:
            found.setdefault(os.path.abspath(model), model)
        for file in sorted(_candidates(path, model_files() if with_models else []), key=_files_before_folders):
            if (mode := _mode(file)) is None or is_excluded(file, arguments):
                continue
            if stat.S_ISLNK(mode):
                links.append(file)
            # A folder is among them only if it cannot be read, which is reported in its turn.
            elif stat.S_ISREG(mode) or (stat.S_ISDIR(mode) and not os.access(file, os.R_OK | os.X_OK)):
                found.setdefault(os.path.abspath(file), file)
    reached = set(map(os.path.realpath, found)) if links else set()
    return Found(list(found.values()), [link for link in links if os.path.realpath(link) not in reached], searched)


def is_excluded(path: str | None, arguments: Arguments) -> bool:
    try:
        return arguments.workspace.excludes(path)
    except CannotRun:
        # It is reported when the file's turn comes.
        return False


def _files_before_folders(path: str) -> tuple[list[str], str]:
    *folders, name = path.split(os.sep)
    return folders, name


def _mode(path: str) -> int | None:
    """None for a tracked file that is gone."""
    try:
        return os.lstat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        # Reading it will say what is wrong.
        return stat.S_IFREG


def _candidates(folder: str, names: list[str]) -> set[str]:
    """Text files, and those with one of the `names`."""
    endings = (*TEXT_SUFFIXES, *names)

    def is_wanted(path: str) -> bool:
        return path.endswith(endings) and (path.endswith(TEXT_SUFFIXES) or os.path.basename(path) in names)

    listed = _ask_git(folder, is_wanted) if repository_of(os.path.realpath(folder)) else None
    return {
        os.path.normpath(path)
        for path in (_walk(folder, _outer_ignores(folder), is_wanted) if listed is None else listed)
    }


def _ask_git(folder: str, is_wanted: Callable[[str], bool]) -> list[str] | None:
    from pbtxt import git

    try:
        names, unreadable = git.list_files(folder)
        # A folder that is asked for by name is searched even if it is ignored.
        ignored = list(_walk(folder, [], is_wanted)) if git.is_ignored(folder) else []
    except git.NoRepository:
        return None
    except CannotRun as error:
        raise CannotRun(f"{folder}: cannot tell which files count, so name them: {error}") from None

    @cache
    def is_behind_link(inner: str) -> bool:
        """Git still lists the tracked files of a folder that has become a link."""
        return bool(inner) and (os.path.islink(os.path.join(folder, inner)) or is_behind_link(os.path.dirname(inner)))

    wanted = [name for name in names if is_wanted(name) and not is_behind_link(os.path.dirname(name))]
    return [os.path.join(folder, name) for name in wanted + unreadable] + ignored


def _walk(top: str, outer: Ignores, is_wanted: Callable[[str], bool]) -> Iterator[str]:
    """Where there is no git to ask, `.gitignore` files are matched here."""
    pending = [(top, outer)]
    while pending:
        folder, inherited = pending.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError:
            yield folder
            continue
        names = {entry.name for entry in entries}
        if ".git" in names and folder != top and (listed := _ask_git(folder, is_wanted)) is not None:
            yield from listed
            continue
        ignores = inherited + (_ignores_in(folder) if ".gitignore" in names else [])
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                if is_wanted(entry.name) and not _is_ignored(entry.path, ignores):
                    yield entry.path
            elif entry.name != ".git" and not _is_ignored(entry.path, ignores, is_folder=True):
                pending.append((entry.path, ignores))


def _ignores_in(folder: str) -> Ignores:
    from pathspec import GitIgnoreSpec

    path = os.path.join(folder, ".gitignore")
    lines = decode(read_bytes(path)).removeprefix(BYTE_ORDER_MARK).splitlines() if os.path.isfile(path) else []
    patterns = GitIgnoreSpec([])
    for line in lines:
        try:
            patterns += GitIgnoreSpec.from_lines([line])
        except ValueError:
            # Git passes over a pattern that it cannot read.
            continue
    return [(os.path.abspath(folder), patterns)]


def _outer_ignores(folder: str) -> Ignores:
    """Those between a checkout's top and the folder, unless they ignore the folder itself."""
    _, *parents = folders_upward(os.path.abspath(folder))
    in_checkout = repository_of(os.path.abspath(folder)) is not None
    ignores = [each for parent in reversed(parents) for each in _ignores_in(parent)] if in_checkout else []
    return [] if _is_ignored(folder, ignores, is_folder=True) else ignores


def _is_ignored(path: str, ignores: Ignores, is_folder: bool = False) -> bool:
    for folder, patterns in reversed(ignores):
        inner = os.path.abspath(path)[len(folder) :].lstrip(os.sep) + (os.sep if is_folder else "")
        if (verdict := patterns.check_file(inner).include) is not None:
            return verdict
    return False

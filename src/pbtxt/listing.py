"""The files below a folder that count. Inside a repository git says which, and elsewhere `.gitignore` files do."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache

lazy from pathspec import GitIgnoreSpec

from pbtxt.diagnostics import CannotRun
from pbtxt.files import folders_upward, read_bytes, repository_of
from pbtxt.text import BYTE_ORDER_MARK, decode
lazy from pbtxt import git

# Folders from the outermost, each with the patterns of its .gitignore.
Ignores = list[tuple[str, "GitIgnoreSpec"]]


def files_below(folder: str, is_wanted: Callable[[str], bool], chores: Iterable[object] = ()) -> set[str]:
    """Those with a wanted name, and the folders that cannot be read. `chores` fills the wait for git."""
    listed = _ask_git(folder, is_wanted, chores) if repository_of(os.path.realpath(folder)) else None
    return set(map(os.path.normpath, _walk(folder, _outer_ignores(folder), is_wanted)) if listed is None else listed)


def _ask_git(folder: str, is_wanted: Callable[[str], bool], chores: Iterable[object] = ()) -> list[str] | None:
    try:
        names, unreadable = git.list_files(folder, chores)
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

    wanted = [name for name in names if is_wanted(name) and not is_behind_link(name.rpartition("/")[0])]
    # Git's names need no tidying, which would be a fair part of the time for each small file.
    start = os.path.normpath(os.path.join(folder, "-"))[:-1]
    others = [os.path.join(folder, name) for name in unreadable] + ignored
    return [start + name.replace("/", os.sep).rstrip(os.sep) for name in wanted] + list(map(os.path.normpath, others))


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

"""Pairing the files of a work tree with what they were at a git revision."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from pbtxt.cli.flags import Arguments
from pbtxt.cli.search import Found, find_files, is_excluded
from pbtxt.diagnostics import CannotRun
from pbtxt.files import TEXT_SUFFIXES, read_bytes, relative, repository_of
from pbtxt.git import Revision


class Pair(NamedTuple):
    """`old` is a path of the revision, and `new` one to open."""

    revision: Revision
    old: str
    # None for a file that is gone, and that git does not know to have been moved.
    new: str | None
    # For such a file: whether it was asked for, rather than only the files that might have taken its place.
    is_wanted: bool = True

    @property
    def old_path(self) -> str:
        return _local(self.revision, self.old)

    def read_new(self) -> bytes:
        assert self.new is not None
        if _is_missing(self.new):
            return self.revision.read_staged(self.revision.moved.get(self.old, self.old))
        return read_bytes(self.new)


def _local(revision: Revision, name: str) -> str:
    path = os.path.join(revision.top, *name.split("/"))
    return relative(path) if repository_of(os.path.realpath(".")) == revision.top else path


class History:
    """The pairs that a command line asks for."""

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments
        self._revisions: dict[str, Revision] = {}
        # For each revision: the files that were found, by git's names for them, and the paths that were given.
        self._files: dict[Revision, dict[str, str]] = {}
        self._given: dict[Revision, list[str]] = {}
        only_deleted = arguments.deleted and not arguments.paths
        self.found = Found([], [], searched=False, sizes={}) if only_deleted else find_files(arguments)
        for path in [*arguments.paths, *(["."] if arguments.deleted or not arguments.paths else [])]:
            revision, name = self._place(path)
            self._given.setdefault(revision, []).append(name)
            if not os.path.exists(path) and not any(_is_within(old, name) for old in revision.files):
                raise CannotRun(f"{path}: there is no such file, here or at {revision.name}")
        for path in self.found.paths:
            revision, name = self._place(path)
            # A file that is taken out of the index is gone from the next commit, though it is still here.
            if not _is_missing(path) and not (arguments.deleted and name in revision.deleted):
                self._files.setdefault(revision, {})[name] = path

    def _place(self, path: str) -> tuple[Revision, str]:
        real = os.path.realpath(path)
        if (top := repository_of(real)) is None:
            raise CannotRun(f"{path}: it is not in a git repository, so it has no old version; give OLD and NEW")
        if top not in self._revisions:
            self._revisions[top] = Revision(top, self._arguments.against)
        return self._revisions[top], os.path.relpath(real, top).replace(os.sep, "/")

    def pairs(self) -> Iterator[Pair]:
        for revision in self._revisions.values():
            files = self._files.get(revision, {})
            earlier_names = {new: old for old, new in revision.moved.items()}
            for name, path in files.items():
                if (old := earlier_names.get(name, name)) in revision.files:
                    yield Pair(revision, old, path)
            yield from self._departed(revision, files)

    def _departed(self, revision: Revision, files: dict[str, str]) -> Iterator[Pair]:
        """The revision's files that are no longer where they were."""
        given = self._given.get(revision, [])
        has_new_files = not files.keys() <= revision.files.keys()
        for old in sorted(revision.changed & revision.files.keys()):
            path, new = _local(revision, old), revision.moved.get(old)
            if not (old.endswith(TEXT_SUFFIXES) or old in given) or (new or old) in files:
                continue
            if new is None and old not in revision.deleted:
                # It has only changed. If it is not here, a sparse checkout leaves it out.
                if not _is_missing(path):
                    continue
                new = old
            elif new is None and _is_plain_file(path) and not self._arguments.deleted:
                continue
            is_wanted = any(_is_within(old, each) for each in given) and not is_excluded(path, self._arguments)
            if new is not None and is_wanted:
                yield Pair(revision, old, _local(revision, new))
            elif new is None and (is_wanted or has_new_files):
                yield Pair(revision, old, None, is_wanted)

    def is_found(self, path: str) -> bool:
        revision, name = self._place(path)
        return name in self._files.get(revision, {})


def possible_successors(pair: Pair) -> list[Pair]:
    """The files that may have taken over the content of one that is gone: those that are new or changed."""
    revision, tracked = pair.revision, pair.revision.present_files(untracked=False)
    names = [name for name in tracked if name in revision.changed or name not in revision.files]
    # Once git has been told of the deletion, an untracked copy would not be part of the commit.
    if pair.old in tracked:
        names += revision.present_files(untracked=True)
    suffixes = (*TEXT_SUFFIXES, os.path.splitext(pair.old)[1] or os.path.basename(pair.old))
    pairs = [Pair(revision, name, _local(revision, name)) for name in names if name.endswith(suffixes)]
    return [each for each in pairs if _is_plain_file(each.old_path)]


def _is_missing(path: str) -> bool:
    """Not merely out of reach."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _is_plain_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)


def _is_within(name: str, given: str) -> bool:
    return given in (".", name) or name.startswith(given + "/")

"""Where schemas are looked for without being named: the project around a file, and the Python environment."""

import os
import sys
import time
from collections.abc import Sequence
lazy from threading import Thread

from pbtxt.files import folders_upward
from pbtxt.schema.index import Area, Index
from pbtxt.schema.shelf import Shelf

# Outside a repository, these mark a project's top.
_TOP_MARKS = (
    *("pbtxt.toml", "pyproject.toml", "setup.py", "go.mod", "buf.yaml", "buf.work.yaml"),
    *("MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel", ".hg", ".svn"),
)
# How long a server waits for a search that it has just begun. For most projects that is enough.
_PATIENCE_SECONDS = 0.3
# After a search a server rests this many times as long, but no longer than so many seconds.
_REST, _LONGEST_REST_SECONDS = 20, 2


class StillSearching(Exception):
    """Only a server's search raises it."""


def project_around(folder: str, opened: Sequence[str]) -> Area:
    """The repository, or else the outermost folder that has a project's mark or that the user has `opened`."""
    upward = [each for each in folders_upward(folder) if not _is_everyones(each)]
    if not upward:
        return Area(folder, is_deep=False)
    marks = (".git", *_TOP_MARKS)
    for each in reversed(upward):
        if each in opened or any(os.path.exists(os.path.join(each, mark)) for mark in marks):
            return Area(each)
    return Area(folder)


def _is_everyones(folder: str) -> bool:
    """A home folder or the like, in which many projects lie."""
    shared = [os.path.expanduser("~"), os.environ.get("TMPDIR") or os.environ.get("TEMP") or "", "/tmp"]
    start = os.path.join(folder, "")
    return os.path.dirname(folder) == folder or any(os.path.join(each, "").startswith(start) for each in shared)


def environment() -> list[Area]:
    """The packages of the environment that is active, and then those of the Python that we run in."""
    folders = []
    for prefix in filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))):
        library = os.path.join(prefix, "lib")
        versions = sorted(each for each in _names_in(library) if each.startswith(("python", "pypy")))
        folders += [os.path.join(library, each, "site-packages") for each in versions]
        folders.append(os.path.join(prefix, "Lib", "site-packages"))
    folders += filter(os.path.isabs, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    folders += [each for each in sys.path if each.endswith(("site-packages", "dist-packages"))]
    real = dict.fromkeys(map(os.path.realpath, filter(os.path.isdir, folders)))
    return [Area(each, is_installed=True) for each in real if not _is_everyones(each)]


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


class Indexes:
    """Each is brought up to date when it is first needed, and again after `expire`."""

    def __init__(self) -> None:
        self._indexes: dict[Area, Index] = {}
        self._current: set[Area] = set()

    def shelf(self, area: Area) -> Shelf:
        if area not in self._indexes:
            self._indexes[area] = Index(area)
        index = self._indexes[area]
        if area not in self._current:
            self._update(index)
            self._current.add(area)
        if index.shelf is None:
            raise StillSearching
        return index.shelf

    def expire(self) -> None:
        self._current = set()

    def _update(self, index: Index) -> None:
        index.update()


class BackgroundIndexes(Indexes):
    """For a server: a search runs in a thread of its own, and until it ends the last result stands."""

    def __init__(self) -> None:
        super().__init__()
        self._threads: dict[Index, Thread] = {}
        # A search that took long is not repeated at once, or an idle server would never rest.
        self._not_before: dict[Index, float] = {}

    def _update(self, index: Index) -> None:
        thread = self._threads.get(index)
        if (thread is None or not thread.is_alive()) and time.monotonic() >= self._not_before.get(index, 0):
            thread = self._threads[index] = Thread(target=self._search, args=[index], daemon=True)
            thread.start()
            thread.join(_PATIENCE_SECONDS if index.shelf is None else 0)

    def _search(self, index: Index) -> None:
        started = time.monotonic()
        index.update()
        ended = time.monotonic()
        self._not_before[index] = ended + min(_REST * (ended - started), _LONGEST_REST_SECONDS)

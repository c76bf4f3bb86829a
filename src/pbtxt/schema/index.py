"""The schema files below a folder, with their outlines. It is kept on disk, and only what changed is read again."""

import os
import time
from contextlib import suppress
from typing import Any, NamedTuple

from pbtxt.diagnostics import Error
from pbtxt.files import read_bytes, stamp
from pbtxt.schema import generated
from pbtxt.schema.shelf import Outline, Shelf
lazy from pbtxt import git
lazy from pbtxt.schema.cache import read_entry, write_entry
lazy from pbtxt.schema.outline import outline_of

# The search goes level by level, so it is the deepest folders that are left out.
MOST_FOLDERS = 20_000
_LARGEST_FILE = 16 * 2**20
# A small folder without schemas is as quickly listed as its entry is read.
_WORTH_KEEPING = 20
# What changed this lately may change again within one tick of the file system's clock, and so unseen.
_SETTLING_NANOSECONDS = 50_000_000
_SKIPPED_FOLDERS = ("node_modules", "__pycache__", "site-packages")
# The marks of a Python environment and of a cache.
_SKIPPING_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


class Area(NamedTuple):
    """A folder to search. Among installed packages, only generated Python counts."""

    top: str
    is_deep: bool = True
    is_installed: bool = False


class Index:
    def __init__(self, area: Area) -> None:
        self._area = area
        # Each folder's time of change, its folders and its schema files.
        self._folders: dict[str, tuple[int, list[str], list[str]]] = {}
        # Each file's stamp, and its outline as a plain tuple.
        self._files: dict[str, tuple[object, tuple[Any, ...]]] = {}
        # None until it has been brought up to date once.
        self.shelf: Shelf | None = None

    def update(self) -> Shelf:
        """The shelf is a new one only if something has changed."""
        if self.shelf is None:
            self._folders, self._files = read_entry("indexes", tuple(self._area)) or ({}, {})
        before = [outline for _, outline in self._files.values()]
        if not self._is_current():
            self._search()
            if self._files or len(self._folders) > _WORTH_KEEPING:
                write_entry("indexes", tuple(self._area), (self._folders, self._files))
        outlines = [outline for _, outline in self._files.values()]
        if self.shelf is None or outlines != before:
            self.shelf = Shelf(list(map(Outline._make, outlines)), len(self._folders) >= MOST_FOLDERS)
        return self.shelf

    def _is_current(self) -> bool:
        try:
            times = [os.stat(folder).st_mtime_ns for folder in self._folders]
        except OSError:
            return False
        if not times or times != [each[0] for each in self._folders.values()]:
            return False
        return list(map(stamp, self._files)) == [each[0] for each in self._files.values()]

    def _search(self) -> None:
        settled = time.time_ns() - _SETTLING_NANOSECONDS
        folders, pending = {}, [self._area.top]
        for folder in pending:
            changed = (stamp(folder) or [0])[0]
            known = self._folders.get(folder)
            inner, files = known[1:] if known and known[0] == changed else self._list(folder)
            folders[folder] = (changed if changed < settled else -1, inner, files)
            pending += inner[: MOST_FOLDERS - len(pending)]
        self._files = {path: self._read(path, settled) for _, _, files in folders.values() for path in files}
        if self._area.is_installed:
            # Installing a package changes the top folder, so thousands of others need no watching.
            folders = {folder: each for folder, each in folders.items() if each[2] or folder == self._area.top}
        else:
            self._mark_spares()
        self._folders = folders

    def _list(self, folder: str) -> tuple[list[str], list[str]]:
        suffixes = generated.SUFFIX if self._area.is_installed else (".proto", generated.SUFFIX)
        folders, files = [], []
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name in _SKIPPING_MARKS and folder != self._area.top:
                    return [], []
                if entry.is_dir(follow_symlinks=False):
                    if self._area.is_deep and entry.name[0] != "." and entry.name not in _SKIPPED_FOLDERS:
                        folders.append(entry.path)
                elif entry.name.endswith(suffixes) and os.path.isfile(entry.path):
                    files.append(entry.path)
        return sorted(folders), sorted(files)

    def _read(self, path: str, settled: int) -> tuple[object, tuple[Any, ...]]:
        now = stamp(path)
        if now and (known := self._files.get(path)) and known[0] == now:
            return known
        outline = Outline(path, "", {}, {})
        with suppress(Error):
            outline = outline_of(path, read_bytes(path)) if now and now[1] < _LARGEST_FILE else outline
        return now if now and now[0] < settled else (), tuple(outline)

    def _mark_spares(self) -> None:
        """Git is asked only if it matters, which is when two files declare one name."""
        outlines = [Outline._make(outline) for _, outline in self._files.values()]
        names = [name for outline in outlines for name in outline.messages]
        if len(set(names)) == len(names):
            return
        with suppress(Error):
            counted = {os.path.join(self._area.top, *name.split("/")) for name in git.list_files(self._area.top)[0]}
            for each in outlines:
                outline = each._replace(is_spare=each.path not in counted)
                self._files[each.path] = (self._files[each.path][0], tuple(outline))

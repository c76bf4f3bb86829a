"""Reading the files near the one that is checked, such as an ensemble's models or a graph's subgraphs."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from google.protobuf.descriptor import Descriptor

from pbtxt.diagnostics import Error
from pbtxt.files import TEXT_SUFFIXES, FileCache, folders_upward, read_bytes, stamp
from pbtxt.message.binder import bind
from pbtxt.message.bridge import from_binary
from pbtxt.message.rules import UNKNOWN_FIELD
from pbtxt.message.source import text_source
from pbtxt.schema.places import project_around
from pbtxt.text import decode
lazy from pbtxt.listing import files_below

# No config that people write is larger. A project's generated graphs may be, and would only cost time.
_LARGEST = 2**22
# A server does not search its project on each keystroke.
_REST_SECONDS = 2


class Neighbours:
    """`version` goes up whenever something has changed that was read."""

    def __init__(self, opened: Sequence[str], is_watching: bool) -> None:
        self._opened, self._rest = opened, _REST_SECONDS if is_watching else 0
        self._cache = FileCache()
        self._stamps: dict[str, object] = {}
        self._searches: dict[tuple[str, bool, str], Mapping[str, Sequence[str]]] = {}
        self._searched_at = time.monotonic()
        self.version = 0

    def expire(self) -> None:
        if any(stamp(path) != then for path, then in self._stamps.items()):
            self._stamps, self.version = {}, self.version + 1
        if time.monotonic() - self._searched_at >= self._rest:
            self._searches, self._searched_at = {}, time.monotonic()

    def _read[T](self, path: str, key: object, load: Callable[[], T]) -> T:
        self._stamps.setdefault(path, stamp(path))
        return self._cache.get((path, key), [path], lambda _: load())

    def text(self, path: str) -> str:
        return self._read(path, str, lambda: _text_of(path))

    def message(self, path: str, descriptor: Descriptor) -> Any:
        return self._read(path, descriptor, lambda: _message_in(path, descriptor))

    def names_in(self, folder: str) -> list[str]:
        self._stamps.setdefault(folder, stamp(folder))
        with suppress(OSError, ValueError):
            return sorted(os.listdir(folder))
        return []

    def folders_around(self, path: str) -> list[str]:
        folder = os.path.dirname(os.path.abspath(path))
        top = project_around(folder, self._opened).top
        return [each for each in folders_upward(folder) if len(each) >= len(top)]

    def search(self, path: str, pattern: str) -> Mapping[str, Sequence[str]]:
        area = project_around(os.path.dirname(os.path.abspath(path)), self._opened)
        if (key := (area.top, area.is_deep, pattern)) not in self._searches:
            found = defaultdict(list)
            for file in self._text_files(area.top, area.is_deep):
                for each in self._matches(file, pattern):
                    found[each].append(file)
            self._searches[key] = dict(found)
        return self._searches[key]

    def _matches(self, path: str, pattern: str) -> set[str]:
        return self._cache.get((path, pattern), [path], lambda _: set(re.findall(pattern, _text_of(path))))

    def _text_files(self, top: str, is_deep: bool) -> list[str]:
        if not is_deep:
            return [os.path.join(top, name) for name in self.names_in(top) if name.endswith(TEXT_SUFFIXES)]
        with suppress(Error):
            return sorted(files_below(top, lambda name: name.endswith(TEXT_SUFFIXES)))
        return []


def _text_of(path: str) -> str:
    with suppress(Error, OSError):
        if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST:
            return decode(read_bytes(path))
    return ""


def _message_in(path: str, descriptor: Descriptor) -> Any:
    if not (text := _text_of(path)):
        return None
    tree = text_source(text).tree
    assert tree
    data, faults = bind(tree, descriptor)
    if any(each.severity == "error" and each.rule != UNKNOWN_FIELD.name for each in [*tree.faults, *faults]):
        return None
    return from_binary(data, descriptor)

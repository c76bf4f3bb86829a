"""Work that is kept on disk between runs. An entry that is missing, damaged or unwritable only costs time."""

import marshal
import os
import sys
import zlib
from contextlib import suppress
from typing import Any

from pbtxt.diagnostics import Error
from pbtxt.files import read_bytes, stamp
lazy from pbtxt.writing import write_file

# Raise it when what an entry holds changes.
_FORMAT = 1
_CHECK_SIZE = 4
_MOST_ENTRIES, _MOST_BYTES = 1000, 200_000_000


def read_entry(shelf: str, key: Any) -> Any:
    """None unless there is a sound one. Keys and values are made of what `marshal` takes."""
    with suppress(Error, EOFError, ValueError, TypeError):
        data = memoryview(read_bytes(_path(shelf, key)))
        if data[:_CHECK_SIZE] == _check(data[_CHECK_SIZE:]):
            stored_key, value = marshal.loads(data[_CHECK_SIZE:])
            return value if stored_key == key else None
    return None


def write_entry(shelf: str, key: Any, value: Any) -> None:
    path, data = _path(shelf, key), marshal.dumps((key, value))
    with suppress(Error, OSError):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        write_file(path, [_check(data), data])
        _prune(os.path.dirname(path))


def _check(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECK_SIZE)


def _path(shelf: str, key: Any) -> str:
    """Two keys may share a name, since the entry holds its key. Importing a stronger hash would slow every run."""
    shared = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = os.environ.get("PBTXT_CACHE_DIR") or os.path.join(shared, "pbtxt")
    # Version 2 of marshal gives equal bytes for equal values. Entries hold paths, as this locale reads them.
    spelled = marshal.dumps((_FORMAT, sys.hexversion, sys.getfilesystemencoding(), key), 2)
    return os.path.join(folder, shelf, f"{zlib.crc32(spelled):08x}{zlib.adler32(spelled):08x}")


def _prune(folder: str) -> None:
    """Each edit of a `.proto` file leaves an entry behind, so the oldest go when there are too many."""
    stamps = {path: stamp(path) or (0, 0) for path in [os.path.join(folder, name) for name in os.listdir(folder)]}
    size = 0
    for count, path in enumerate(sorted(stamps, key=stamps.__getitem__, reverse=True)):
        size += stamps[path][1]
        if count and (count >= _MOST_ENTRIES or size > _MOST_BYTES):
            os.remove(path)

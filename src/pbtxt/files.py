"""Reading whole files, and finding one's way among folders."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Final

from pbtxt.diagnostics import CannotRun, Error
from pbtxt.text import MAX_BYTES, decode

TEXT_SUFFIXES: Final = (".pbtxt", ".txtpb", ".textproto", ".textpb", ".prototxt")
_MOST_CACHED: Final = 4096
_READING: Final[int] = os.O_RDONLY | getattr(os, "O_BINARY", 0)
TOO_LARGE: Final = "the input is larger than 2 GiB, which is protobuf's limit"


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Say which file an Error is about."""
    try:
        yield
    except Error as error:
        raise named(error, path) from None


def named(error: Error, path: str) -> Error:
    if error.diagnostics:
        return type(error)(diagnostics=[each._replace(path=each.path or path) for each in error.diagnostics])
    return error if str(error).startswith(path) else type(error)(f"{path}: {error}")


def read_bytes(path: str) -> bytes:
    try:
        # A file object would double the system calls, which are much of a small file's time.
        descriptor = os.open(path, _READING)
        try:
            return _read_file(descriptor, path)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise CannotRun(f"{path}: cannot read: {error.strerror}") from None


def _read_file(descriptor: int, path: str) -> bytes:
    status = os.fstat(descriptor)
    size, mode = status.st_size, status.st_mode
    is_device = stat.S_ISCHR(mode) or stat.S_ISBLK(mode)
    if is_device and not os.isatty(descriptor) and not os.path.samestat(status, os.stat(os.devnull)):
        raise CannotRun(f"{path}: cannot read: it is a device, not a file")
    if size > MAX_BYTES:
        raise CannotRun(f"{path}: {TOO_LARGE}")
    data = os.read(descriptor, size + 1) if size else b""
    return data if size and len(data) == size else data + read_stream(descriptor)


def read_stream(descriptor: int) -> bytes:
    chunks, size = [], 0
    # A redirected file comes in one piece, which joining does not copy.
    most = max(min(os.fstat(descriptor).st_size, MAX_BYTES), 1 << 20)
    while chunk := os.read(descriptor, most):
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_BYTES:
            raise CannotRun(TOO_LARGE)
    return b"".join(chunks)


def line_of(path: str, index: int) -> str:
    """Empty if the file has no such line, or cannot be read."""
    try:
        lines = read_bytes(path).split(b"\n", index + 1) if os.path.isfile(path) else []
    except CannotRun:
        return ""
    return decode(lines[index]) if 0 <= index < len(lines) else ""


def file_inside(path: str, names: Sequence[str]) -> str:
    """The first of these that a folder has. Any other path is itself."""
    inside = [os.path.join(path, name) for name in names] if os.path.isdir(path) and path != "-" else []
    return next((os.path.normpath(each) for each in inside if os.path.lexists(each)), path)


def stamp(path: str) -> tuple[int, int, int] | None:
    """Changes when the file does."""
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def folders_upward(folder: str) -> Iterator[str]:
    """A folder and its parents, up to the root of its repository if it is in one."""
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if parent == folder or os.path.exists(os.path.join(folder, ".git")):
            return
        folder = parent


def repository_of(folder: str) -> str | None:
    """The nearest folder from here upward that has a `.git`."""
    *_, top = folders_upward(folder)
    return top if os.path.exists(os.path.join(top, ".git")) else None


def relative(path: str, folder: str = ".") -> str:
    """For showing. On Windows, a path on another drive has no relative form."""
    try:
        return os.path.relpath(path, folder)
    except ValueError:
        return path


class FileCache:
    """Results, and failures, that are kept for as long as the files behind them stay the same."""

    def __init__(self) -> None:
        self._entries: dict[object, tuple[Any, dict[str, object]]] = {}

    def get[T](self, key: object, paths: Iterable[str], load: Callable[[list[str]], T]) -> T:
        """`load` adds to its list any more paths that turn out to matter."""
        entry = self._entries.get(key)
        if entry is None or any(stamp(path) != then for path, then in entry[1].items()):
            stamps: dict[str, object] = {path: stamp(path) for path in paths}
            more: list[str] = []
            try:
                result: Any = load(more)
            except Error as error:
                result = error
            if len(self._entries) >= _MOST_CACHED:
                self._entries = {}
            entry = self._entries[key] = (result, {path: stamp(path) for path in more} | stamps)
        if isinstance(entry[0], Error):
            raise entry[0].with_traceback(None)
        value: T = entry[0]
        return value

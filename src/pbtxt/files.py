"""Reading and writing whole files."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pbtxt.diagnostics import CannotRun, Error
from pbtxt.text import MAX_BYTES

TOO_LARGE = "the input is larger than 2 GiB, which is protobuf's limit"


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Say which file an Error is about."""
    try:
        yield
    except Error as error:
        if error.diagnostics:
            faults = [each._replace(path=each.path or path) for each in error.diagnostics]
            raise type(error)(diagnostics=faults) from None
        raise error if str(error).startswith(path) else type(error)(f"{path}: {error}") from None


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > MAX_BYTES:
                raise CannotRun(f"{path}: {TOO_LARGE}")
            return file.read() if size else read_stream(file.fileno())
    except OSError as error:
        raise CannotRun(f"{path}: cannot read: {error.strerror}") from None


def read_stream(descriptor: int) -> bytes:
    chunks, size = [], 0
    while chunk := os.read(descriptor, 1 << 20):
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_BYTES:
            raise CannotRun(TOO_LARGE)
    return b"".join(chunks)


def write_atomically(path: str, chunks: Iterable[bytes]) -> None:
    """Replace a file whole or not at all, keeping its mode, its owner and any symlink to it."""
    try:
        old = os.stat(path) if os.path.exists(path) else None
        if old and not stat.S_ISREG(old.st_mode):
            with open(path, "wb") as device:
                device.writelines(chunks)
        elif old and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
            raise CannotRun(f"{path}: cannot write: the file is read-only")
        else:
            _replace(os.path.realpath(path), chunks, old)
    except OSError as error:
        raise CannotRun(f"{path}: cannot write: {error.strerror}") from None


def _replace(target: str, chunks: Iterable[bytes], old: os.stat_result | None) -> None:
    temporary = os.path.join(os.path.dirname(target), f".pbtxt-{os.urandom(6).hex()}.tmp")
    try:
        # Until it has the old file's mode, it is for its owner alone.
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)) as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        if old:
            _copy_owner(temporary, old)
            os.chmod(temporary, stat.S_IMODE(old.st_mode))
        os.replace(temporary, target)
    finally:
        if os.path.exists(temporary):
            os.remove(temporary)


def _copy_owner(path: str, old: os.stat_result) -> None:
    if hasattr(os, "chown"):
        if os.geteuid() == 0:
            os.chown(path, old.st_uid, old.st_gid)
        elif old.st_gid in os.getgroups():
            os.chown(path, -1, old.st_gid)


def stamp(path: str) -> tuple[int, int, int] | None:
    """Changes when the file does."""
    try:
        status = os.stat(path)
    except OSError:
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

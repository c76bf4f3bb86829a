"""The one way that a file is written: whole or not at all, and never over somebody else's save."""

import os
import signal
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO
lazy from tempfile import TemporaryFile

from pbtxt.diagnostics import CannotRun
from pbtxt.files import stamp

ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]
_MOST_LINKS = 40
_OWNER_ONLY, _ANYONE = 0o600, 0o666


def write_file(path: str, chunks: Iterable[bytes], was: Iterable[bytes] | None = None) -> None:
    """`was` is what the file held when it was read. If it holds anything else by now, it is left as it is."""
    try:
        descriptor = _own_descriptor(path)
        old = os.stat(path) if os.path.exists(path) else None
        if descriptor is not None or (old and not stat.S_ISREG(old.st_mode)):
            if was is not None:
                raise CannotRun(f"{path}: cannot write: it is not a regular file; `-` stands for standard input")
            with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
                stream.writelines(chunks)
        elif old and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
            raise CannotRun(f"{path}: cannot write: the file is read-only")
        else:
            _write_regular(path, chunks, was, old)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CannotRun(f"{path}: cannot write: {error.strerror}") from None


def _own_descriptor(path: str) -> int | None:
    """The 1 behind `/dev/stdout`, and so on. Opening such a path anew would empty the log that it appends to."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) in ("/dev/fd", f"/proc/{os.getpid()}/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def _write_regular(path: str, chunks: Iterable[bytes], was: Iterable[bytes] | None, old: os.stat_result | None) -> None:
    target = os.path.realpath(path)
    with _signals_deferred() as stop_if_signalled, _draft_beside(target, exists=old is not None) as (draft, name):
        for chunk in chunks:
            stop_if_signalled()
            draft.write(chunk)
        draft.flush()
        os.fsync(draft.fileno())
        can_replace = old is None or (bool(name) and _take_identity(name, target, old))
        stop_if_signalled()
        if was is not None and not _still_holds(target, was):
            raise CannotRun(f"{path}: it changed while pbtxt worked on it, so it was left as it is; run again")
        if can_replace:
            draft.close()
            os.replace(name, target)
        else:
            draft.seek(0)
            _overwrite(target, draft.read())


@contextmanager
def _draft_beside(target: str, exists: bool) -> Iterator[tuple[BinaryIO, str]]:
    """A temporary file and its name. If the folder is closed to us, it lies elsewhere and has no name."""
    folder = os.path.dirname(target)
    if exists and not os.access(folder, os.W_OK):
        with TemporaryFile() as elsewhere:
            yield elsewhere, ""
        return
    name = os.path.join(folder, f".pbtxt-{os.urandom(6).hex()}.tmp")
    # The old file may be a secret, so others may read the draft only once it has that file's mode.
    mode = _OWNER_ONLY if exists else _ANYONE
    try:
        with open(name, "x+b", opener=lambda path, flags: os.open(path, flags, mode)) as draft:
            yield draft, name
    finally:
        with suppress(FileNotFoundError):
            os.remove(name)


def _take_identity(draft: str, target: str, old: os.stat_result) -> bool:
    """Give the draft the file's owner, attributes and mode. False if it could not stand in for the file unnoticed."""
    # Python can copy extended attributes only on Linux. A file that is mounted on its own cannot be replaced.
    if old.st_nlink > 1 or not hasattr(os, "listxattr") or os.stat(draft).st_dev != old.st_dev:
        return False
    try:
        os.chown(draft, old.st_uid, old.st_gid)
        attributes = os.listxattr(target)
        for inherited in set(os.listxattr(draft)) - set(attributes):
            os.removexattr(draft, inherited)
        for attribute in attributes:
            os.setxattr(draft, attribute, os.getxattr(target, attribute))
        os.chmod(draft, stat.S_IMODE(old.st_mode))
    except OSError:
        return False
    return True


def _still_holds(path: str, chunks: Iterable[bytes]) -> bool:
    """By content, since two saves can fall within one tick of a file system's clock."""
    before = stamp(path)
    if before is None:
        return False
    with open(path, "rb") as file:
        is_same = all(file.read(len(chunk)) == chunk for chunk in chunks) and not file.read(1)
    return is_same and stamp(path) == before


def _overwrite(path: str, content: bytes) -> None:
    """Write into the file itself, and put the old content back if that fails, as it does on a full disk."""

    def fill(data: bytes) -> None:
        with open(path, "r+b") as file:
            file.write(data)
            file.truncate()
            os.fsync(file.fileno())

    with open(path, "rb") as file:
        old = file.read()
    try:
        fill(content)
    except OSError:
        fill(old)
        raise


@contextmanager
def _signals_deferred() -> Iterator[Callable[[], None]]:
    """Hold back the signals that end a process until we have tidied up. Gives a function that raises if one came."""
    received: list[int] = []
    handlers = {}
    # Only the main thread may set handlers.
    with suppress(ValueError):
        for number in ENDING_SIGNALS:
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                handlers[number] = signal.signal(number, lambda number, _: received.append(number))

    def stop_if_signalled() -> None:
        if received:
            raise InterruptedError

    try:
        yield stop_if_signalled
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])

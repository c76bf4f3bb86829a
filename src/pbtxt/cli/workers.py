"""Worker processes that end when the command does."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from pbtxt.diagnostics import CannotRun
from pbtxt.writing import ENDING_SIGNALS

_R = TypeVar("_R")
# Windows cannot wait for more.
MOST_WORKERS = 61
_BATCHES_PER_WORKER = 8
_LARGEST_BATCH = 64
# In a worker. It is handed over once, so that the caches of its workspace last from batch to batch.
_work: list[Callable[[str], Any]] = []


@contextmanager
def in_workers(work: Callable[[str], _R], paths: Sequence[str], cores: int) -> Iterator[Iterator[_R]]:
    count = min(cores, len(paths), MOST_WORKERS)
    # Python 3.14's default, the fork server, is slower and leaves a folder behind when we exit at once.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(count, context, _start_worker, (work,))
    batch = min(max(len(paths) // (_BATCHES_PER_WORKER * count), 1), _LARGEST_BATCH)
    try:
        results = pool.map(_work_on, paths, chunksize=batch)
        with _ending_workers_first():
            yield results
    except BaseException as error:
        _end_workers()
        if isinstance(error, BrokenExecutor):
            raise CannotRun("a worker process was killed, perhaps for lack of memory") from None
        raise
    pool.shutdown()


def _end_workers() -> None:
    """One that is writing a file removes its draft first."""
    workers = multiprocessing.active_children()
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join()


@contextmanager
def _ending_workers_first() -> Iterator[None]:
    def end(number: int, _: object) -> None:
        _end_workers()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    fatal = [number for number in ENDING_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _work_on(path: str) -> Any:
    return _work[0](path)


def _start_worker(work: Callable[[str], object]) -> None:
    _work.append(work)
    # Ctrl-C reaches the command too, which then ends us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """For a command that is killed outright."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)

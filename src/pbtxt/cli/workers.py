"""Workers on systems where it is not safe to fork."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import chain
from typing import Any

from pbtxt.cli.ending import KILLED, as_worker, ending_first
from pbtxt.diagnostics import CannotRun

# Windows cannot wait for more.
_MOST_WORKERS = 61
# In a worker. It is handed over once, so that the caches of its workspace last from batch to batch.
_work: list[Callable[[str], Any]] = []


@contextmanager
def in_workers[R](work: Callable[[str], R], batches: Sequence[Sequence[str]], count: int) -> Iterator[Iterator[R]]:
    pool = ProcessPoolExecutor(min(count, _MOST_WORKERS), multiprocessing.get_context("spawn"), _start_worker, (work,))
    try:
        results = pool.map(_work_on, batches)
        with ending_first(_end_workers):
            yield chain.from_iterable(results)
    except BaseException as error:
        _end_workers()
        if isinstance(error, BrokenExecutor):
            raise CannotRun(KILLED) from None
        raise
    pool.shutdown()


def _end_workers() -> None:
    """One that is writing a file removes its draft first."""
    workers = multiprocessing.active_children()
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join()


def _work_on(batch: Sequence[str]) -> list[Any]:
    return list(map(_work[0], batch))


def _start_worker(work: Callable[[str], object]) -> None:
    _work.append(work)
    as_worker()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """For a command that is killed outright."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)

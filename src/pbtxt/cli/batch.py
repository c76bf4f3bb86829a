"""Working through many files on all cores, with results in input order."""

from __future__ import annotations

import gc
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeVar

from pbtxt.cli.console import write
from pbtxt.files import stamp
from pbtxt.text import printable

_R = TypeVar("_R")
# Starting workers costs as much as reading about this many bytes; each file counts for some, however small.
_WORTH_WORKERS = 1_500_000
_BYTES_PER_FILE = 10_000
_QUIET_SECONDS = 1.0
_CLEAR_LINE = "\r\x1b[K"
_TICK_SECONDS = 0.2
_PROGRESS_WIDTH = 60
# How many new objects are worth a run of the collector.
_WORTH_COLLECTING = 50_000


@contextmanager
def progress(describe: Callable[[], str]) -> Iterator[Callable[[], None]]:
    """On a terminal, show what is going on once it takes long. Gives a function that clears the line."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda: None
        return
    import threading

    started, done, shown = time.monotonic(), threading.Event(), threading.Event()

    def tick() -> None:
        while not done.wait(_TICK_SECONDS):
            if (seconds := time.monotonic() - started) > _QUIET_SECONDS:
                shown.set()
                write(sys.stderr, f"{_CLEAR_LINE}{printable(describe())[-_PROGRESS_WIDTH:]} ({seconds:.0f} s)\r")

    def clear() -> None:
        if shown.is_set():
            shown.clear()
            write(sys.stderr, _CLEAR_LINE)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield clear
    finally:
        done.set()
        ticker.join()
        clear()


def each_file(work: Callable[[str], _R], paths: Sequence[str]) -> Iterator[_R]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    sizes = [_BYTES_PER_FILE + (stamp(path) or (0, 0))[1] for path in paths]
    work = partial(_collecting, work) if len(paths) > 1 else work
    with ExitStack() as stack:
        if cores > 1 and "-" not in paths and sum(sizes) - max(sizes, default=0) > _WORTH_WORKERS:
            from pbtxt.cli.workers import in_workers

            results = stack.enter_context(in_workers(work, paths, cores))
        else:
            results = map(work, paths)
        done = 0
        clear = stack.enter_context(progress(lambda: f"{done}/{len(paths)} {paths[min(done, len(paths) - 1)]}"))
        for result in results:
            clear()
            done += 1
            yield result


def _collecting(work: Callable[[str], _R], path: str) -> _R:
    """The collector is off, so free what the file before left behind."""
    if gc.get_count()[0] > _WORTH_COLLECTING:
        gc.collect(0)
    return work(path)

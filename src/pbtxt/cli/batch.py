"""Working through many files on all cores, with results in input order."""

import gc
import os
import sys
import time
from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, chain
lazy import threading

from pbtxt.cli.console import write
from pbtxt.files import stamp
from pbtxt.text import printable
lazy from pbtxt.cli.forks import in_forks
lazy from pbtxt.cli.workers import in_workers

# Starting workers costs as much as reading about this many bytes; each file counts for some, however small.
_WORTH_FORKS, _WORTH_WORKERS = 200_000, 1_000_000
_BYTES_PER_FILE = 1_500
_CAN_FORK = sys.platform == "linux"
_WARM_UP = 12_000
_BATCHES_PER_CORE, _MOST_BATCHES = 32, 2000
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


def each_file[R](work: Callable[[str], R], paths: Sequence[str], sizes: Mapping[str, int]) -> Iterator[R]:
    """`sizes` has those that are known already."""
    done = 0
    # No thread may run while we fork, so the one that shows progress starts second.
    with (
        _started(work, paths, sizes) as results,
        progress(lambda: f"{done}/{len(paths)} {paths[min(done, len(paths) - 1)]}") as clear,
    ):
        for result in results:
            clear()
            done += 1
            yield result


@contextmanager
def _started[R](work: Callable[[str], R], paths: Sequence[str], known: Mapping[str, int]) -> Iterator[Iterator[R]]:
    work = partial(_collecting, work) if len(paths) > 1 else work
    cores = os.process_cpu_count() or 1
    sizes = [_BYTES_PER_FILE + (known.get(path) or (stamp(path) or (0, 0))[1]) for path in paths]
    is_worth_it = sum(sizes) - max(sizes, default=0) >= (_WORTH_FORKS if _CAN_FORK else _WORTH_WORKERS)
    # A worker of the pool has an empty standard input.
    if cores == 1 or "-" in paths or not is_worth_it:
        yield map(work, paths)
        return
    # What the first small files load, the forks need not load again.
    first = bisect(list(accumulate(sizes)), _WARM_UP) if _CAN_FORK else 0
    early = list(map(work, paths[:first]))
    batches = _batches(paths[first:], sizes[first:], min(_BATCHES_PER_CORE * cores, _MOST_BATCHES))
    start = in_forks if _CAN_FORK else in_workers
    with start(work, batches, min(cores, len(batches))) as results:
        yield chain(early, results)


def _batches(paths: Sequence[str], sizes: Sequence[int], most: int) -> list[list[str]]:
    """Of about one size, in order."""
    batches: dict[int, list[str]] = {}
    total = sum(sizes)
    for path, size, reached in zip(paths, sizes, accumulate(sizes), strict=True):
        batches.setdefault((reached - size // 2) * most // total, []).append(path)
    return list(batches.values())


def _collecting[R](work: Callable[[str], R], path: str) -> R:
    """The collector is off, so free what the file before left behind."""
    if gc.get_count()[0] > _WORTH_COLLECTING:
        gc.collect(0)
    return work(path)

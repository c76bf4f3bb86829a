"""Workers on Linux, which start as copies of the command. Python's own pool takes as long to load as they to finish."""

import os
import pickle
import select
import signal
from _thread import start_new_thread
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from pbtxt.cli.ending import KILLED, as_worker, ending_first
from pbtxt.diagnostics import CannotRun

# The number of each batch waits in a pipe. The smallest pipe has room for 2,048.
_NUMBER_BYTES, _SIZE_BYTES = 2, 8


@contextmanager
def in_forks[R](work: Callable[[str], R], batches: Sequence[Sequence[str]], count: int) -> Iterator[Iterator[R]]:
    waiting, filling = os.pipe()
    os.write(filling, b"".join([number.to_bytes(_NUMBER_BYTES) for number in range(len(batches))]))
    os.close(filling)
    # Nothing is written to this. It closes when the command ends, however that comes about.
    lifeline, held = os.pipe()
    workers: dict[int, int] = {}

    def end_workers() -> None:
        """One that is writing a file removes its draft first."""
        for pid in workers.values():
            os.kill(pid, signal.SIGTERM)
        while workers:
            os.waitpid(workers.popitem()[1], 0)

    try:
        for _ in range(count):
            results, answer = os.pipe()
            if (pid := os.fork()) == 0:
                os.close(held)
                _serve(work, batches, waiting, answer, lifeline)
            os.close(answer)
            workers[results] = pid
        with ending_first(end_workers):
            yield _in_order(list(workers), len(batches))
    except BaseException:
        end_workers()
        raise


def _serve(
    work: Callable[[str], Any], batches: Sequence[Sequence[str]], waiting: int, answer: int, lifeline: int
) -> NoReturn:
    try:
        as_worker()
        start_new_thread(_end_with, (lifeline,))
        with suppress(BrokenPipeError), open(answer, "wb") as pipe:
            while taken := os.read(waiting, _NUMBER_BYTES):
                number = int.from_bytes(taken)
                try:
                    data = pickle.dumps((number, [work(path) for path in batches[number]]))
                except Exception as error:
                    data = pickle.dumps((number, error))
                pipe.writelines([len(data).to_bytes(_SIZE_BYTES), data])
                pipe.flush()
    finally:
        os._exit(0)


def _end_with(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _in_order(pipes: list[int], count: int) -> Iterator[Any]:
    done: dict[int, Any] = {}
    poll = select.poll()
    for pipe in pipes:
        poll.register(pipe, select.POLLIN)
    for number in range(count):
        while number not in done:
            if not pipes:
                raise CannotRun(KILLED)
            for pipe, _ in poll.poll():
                if data := _read(pipe, int.from_bytes(_read(pipe, _SIZE_BYTES))):
                    done.update([pickle.loads(data)])
                else:
                    poll.unregister(pipe)
                    pipes.remove(pipe)
        if isinstance(results := done.pop(number), Exception):
            raise results
        yield from results


def _read(pipe: int, size: int) -> bytes:
    """Empty if the worker ended first."""
    parts = []
    while size and (part := os.read(pipe, min(size, 2**20))):
        parts.append(part)
        size -= len(part)
    return b"" if size else b"".join(parts)

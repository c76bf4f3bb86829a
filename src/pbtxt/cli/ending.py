"""How workers end when the command does."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pbtxt.writing import ENDING_SIGNALS

KILLED = "a worker process was killed, perhaps for lack of memory"


@contextmanager
def ending_first(end_workers: Callable[[], None]) -> Iterator[None]:
    """Before a signal ends the command."""

    def end(number: int, _: object) -> None:
        end_workers()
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


def as_worker() -> None:
    # Ctrl-C reaches the command too, which then ends us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

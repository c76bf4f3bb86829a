"""Pausing Python's search for cycles."""

import gc


class collector_paused:
    """Trees hold no cycles, and looking for them among so many new objects would double the time."""

    def __init__(self) -> None:
        self._was_enabled = gc.isenabled()

    def __enter__(self) -> None:
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_enabled:
            gc.enable()

"""Following links, be they between nodes, functions, streams or models."""

from collections.abc import Callable, Iterable


def reached_from[T](starts: Iterable[T], onward: Callable[[T], Iterable[T]]) -> set[T]:
    """With the starts themselves."""
    found = set(starts)
    pending = list(found)
    while pending:
        new = set(onward(pending.pop())) - found
        found |= new
        pending += new
    return found

"""Following links, be they between nodes, functions, streams or models."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

_T = TypeVar("_T")


def reached_from(starts: Iterable[_T], onward: Callable[[_T], Iterable[_T]]) -> set[_T]:
    """With the starts themselves."""
    found = set(starts)
    pending = list(found)
    while pending:
        new = set(onward(pending.pop())) - found
        found |= new
        pending += new
    return found

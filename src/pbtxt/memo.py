"""Remembering results, but not so many that they take the room of the input itself."""

from __future__ import annotations

from typing import Final, TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")
_MOST_KEPT: Final = 2**13


def keep(memo: dict[_K, _V], key: _K, value: _V, most: int = _MOST_KEPT) -> _V:
    """A full memo is begun anew. What repeats is soon back in it."""
    if len(memo) >= most:
        memo.clear()
    memo[key] = value
    return value

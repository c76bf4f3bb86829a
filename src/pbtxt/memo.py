"""Remembering results, but not so many that they take the room of the input itself."""

from typing import Final

_MOST_KEPT: Final = 2**13


def keep[K, V](memo: dict[K, V], key: K, value: V, most: int = _MOST_KEPT) -> V:
    """A full memo is begun anew. What repeats is soon back in it."""
    if len(memo) >= most:
        memo.clear()
    memo[key] = value
    return value

"""Places in a message and changes to it, stated without reference to any text."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

# Field names from the root. A repeated field is followed by an index, and a map field by a key, which selects
# the entry: ("node", 3, "input", 0), ("node", 3, "attr", "T", "value", "type").
Place = tuple[str | int, ...]


class Replace(NamedTuple):
    """Give the field at `place` a new value, written in text format: `'"x"'`, `'DT_FLOAT'`, `'{ i: 2 }'`."""

    place: Place
    value: str


class Append(NamedTuple):
    """Add a field, written on one line in text format, to the message at `place`."""

    place: Place
    field: str


class Remove(NamedTuple):
    place: Place


class Move(NamedTuple):
    """Move the field at `place`, with its comments, to just after its sibling at `after`."""

    place: Place
    after: Place


Change = Replace | Append | Remove | Move


def moved(change: Change, move: Callable[[Place], Place]) -> Change:
    if isinstance(change, Move):
        return Move(move(change.place), move(change.after))
    return change._replace(place=move(change.place))

"""Changes to a message. `change_text` writes a list of them into text, and `change_message` into a message.

Every place in a list is one that the message has before any of them is applied, so their order hardly matters.
"""

from collections.abc import Iterable
from typing import NamedTuple

from pbtxt.message.place import Place


class Replace(NamedTuple):
    """Give the field at `place` a new value, written in text format: `'"x"'`, `'DT_FLOAT'`, `'{ i: 2 }'`."""

    place: Place
    value: str


class Append(NamedTuple):
    """Add a field, written on one line in text format, to the message at `place`."""

    place: Place
    field: str


class Remove(NamedTuple):
    """Remove one value. If the place ends with a field's name, remove all its values."""

    place: Place


class Reorder(NamedTuple):
    """Give the values of the repeated field at `place` a new order, listed by their old indexes."""

    place: Place
    order: tuple[int, ...]


Change = Replace | Append | Remove | Reorder


def effective(changes: Iterable[Change]) -> list[Change]:
    """Without those that others make moot: what is in a removed or replaced value, and all but the last of a kind.

    Raises ValueError for a change to a value that is reordered too.
    """
    changes = list(changes)
    last = {change.place: index for index, change in enumerate(changes) if isinstance(change, Replace | Reorder)}
    last |= {change.place: index for index, change in enumerate(changes) if isinstance(change, Remove)}
    depths = sorted({len(place) for place in last})
    kept = []
    for index, change in enumerate(changes):
        winner = next((last[change.place[:depth]] for depth in depths if change.place[:depth] in last), index)
        if winner == index:
            kept.append(change)
        elif isinstance(changes[winner], Reorder) and changes[winner].place != change.place:
            raise ValueError(f"{change} is to a value that is reordered too")
    return kept

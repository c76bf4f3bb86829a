"""Comparing two nets, whose parts often have no names."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from pbtxt.kinds.wiring.net import Part, Port
from pbtxt.message.diff import Differ, Difference, numbered
from pbtxt.message.fields import FieldInfo


def _texts(ports: Sequence[Port]) -> tuple[str, ...]:
    return tuple(sorted([port.before + port.name for port in ports]))


# What makes two parts the same one, from the surest sign. None is no sign.
_SIGNS: list[Callable[[Part], Hashable]] = [
    lambda part: (part.name, part.op, _texts(part.inputs), _texts(part.outputs)),
    lambda part: part.name or None,
    lambda part: (part.op, _texts(part.outputs)),
    lambda part: (part.op, _texts(part.inputs)),
    lambda part: _texts(part.outputs) or None,
    lambda part: None if part.name else part.op,
]


class NetDiffer(Differ):
    """`part_of` gives None for a message that is no part. `inputs` names the repeated strings that are inputs."""

    def __init__(self, part_of: Callable[[Any], Part | None], inputs: Sequence[str], is_ordered: bool) -> None:
        self._part_of, self._inputs, self._is_ordered = part_of, inputs, is_ordered

    def order_matters(self, value: Any) -> bool:
        return self._is_ordered or self._part_of(value) is None

    def matched(self, old: Sequence[Any], new: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]] | None:
        before, after = ([part for part in map(self._part_of, side) if part] for side in (old, new))
        if not before and not after:
            return super().matched(old, new)
        partners = _partners(before, after)
        gone = [index for index in range(len(before)) if index not in partners]
        keys = _keys([*after, *[before[index] for index in gone]])
        partners |= {index: len(after) + at for at, index in enumerate(gone)}
        return {keys[partners[index]]: each for index, each in enumerate(old)}, dict(zip(keys, new, strict=False))

    def field(self, old: Any, new: Any, field: FieldInfo | None, path: str) -> Iterator[Difference]:
        is_wiring = field is not None and field.name in self._inputs and "." in path
        for each in super().field(old, new, field, path):
            yield each._replace(kind="rewired") if is_wiring and each.kind == "changed" else each


def _partners(before: list[Part], after: list[Part]) -> dict[int, int]:
    partners: dict[int, int] = {}
    for sign in _SIGNS:
        taken = set(partners.values())
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for index, part in enumerate(after):
            if index not in taken and sign(part) is not None:
                waiting[sign(part)].append(index)
        for index, part in enumerate(before):
            if index not in partners and waiting[sign(part)]:
                partners[index] = waiting[sign(part)].popleft()
    return partners


def _keys(parts: list[Part]) -> list[str]:
    """Parts of one title are told apart by what they produce, and then by number."""
    titles = Counter(part.title for part in parts)
    return numbered(
        [
            f"{each.title} -> {each.outputs[0].name}" if titles[each.title] > 1 and each.outputs else each.title
            for each in parts
        ]
    )

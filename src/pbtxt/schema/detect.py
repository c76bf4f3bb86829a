"""Telling a message's type from its content."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from pbtxt import wire
from pbtxt.schema.bundle import Bundle, Root
from pbtxt.slips import nearest
from pbtxt.syntax.tree import Block, Item, Shorthand, exterior

if TYPE_CHECKING:
    from google.protobuf.descriptor import Descriptor

# A sample of field names, each with those inside it, or None for a scalar.
Sketch = list[tuple[str, "Sketch | None"]]

# A misspelt field marks a type out only in a file with fewer names than this.
_FEW_NAMES = 4
_BINARY_DEPTH = 4
_SAMPLE = 24
# What a field of the wrong form costs a candidate, where one that fits earns 1.
_MISFIT = -4
_STRING_SAMPLE = 100


def sample(items: Sequence[Any]) -> Sequence[Any]:
    return items if len(items) <= _SAMPLE else [*items[: _SAMPLE - 4], *items[-4:]]


def _sampled_items(block: Block) -> Sequence[Item]:
    """A run counts as the fields that it stands for."""
    items: list[Item] = []
    for item in sample(block.items):
        items += [item] * (min(item.count, _SAMPLE) if isinstance(item, Shorthand) else 1)
    return sample(items)


def sketch_of_tree(block: Block, depth: int = 2) -> Sketch:
    fields: Sketch = []
    for item in _sampled_items(block) if depth else ():
        field = exterior(item)
        if not field.name or (field.flawed and not isinstance(field, Block) and ":" not in field.joint):
            continue
        if not isinstance(field, Block):
            fields.append((field.name, None))
        elif field.is_list:
            messages = [each for each in field.items[:_SAMPLE] if isinstance(each, Block)]
            fields += [(field.name, sketch_of_tree(each, depth - 1)) for each in messages] or [(field.name, None)]
        else:
            fields.append((field.name, sketch_of_tree(field, depth - 1)))
    return fields


class _Fit:
    """How well a sketch fits a type. A slip of the pen counts as the field that was meant."""

    def __init__(self, sketch: Sketch, descriptor: Descriptor) -> None:
        self.known = self.slips = self.strange = 0
        self.paths: set[str] = set()
        self._meant: dict[tuple[str, str], str | None] = {}
        self._walk(sketch, descriptor, "")

    def _walk(self, sketch: Sketch, descriptor: Descriptor, prefix: str) -> None:
        fields = descriptor.fields_by_name
        for name, inner in sketch:
            field = fields.get(name) if name.isascii() else None
            if field is None:
                if (prefix, name) not in self._meant:
                    self._meant[prefix, name] = nearest(name, list(fields))
                field = fields.get(self._meant[prefix, name] or "")
                self.slips += field is not None
            if field is None or (inner is None) != (field.message_type is None):
                self.strange += 1
                continue
            self.known += 1
            self.paths.add(prefix + field.name)
            if inner and field.message_type:
                self._walk(inner, field.message_type, f"{prefix}{field.name}.")

    @property
    def score(self) -> int:
        return 2 * self.known - self.slips - 2 * self.strange


def bundled_type(sketch: Sketch, bundles: Sequence[Bundle]) -> Descriptor | None:
    """Of those that fit equally well, the first."""
    names = {name for name, _ in sketch}
    best, best_score = None, 0
    candidates = [(bundle, root) for bundle in bundles for root in bundle.roots if _may_be(root, names)]
    for bundle, root in candidates:
        descriptor = bundle.descriptor(root.name)
        fit = _Fit(sketch, descriptor)
        is_plausible = not fit.strange and fit.known > 2 * fit.slips and fit.paths.issuperset(root.needs)
        if (
            fit.paths.intersection(root.marks + root.weak_marks if is_plausible else root.marks)
            and fit.score > best_score
        ):
            best, best_score = descriptor, fit.score
    return best


def _may_be(root: Root, names: set[str]) -> bool:
    """Going by the names alone, so that no schema is loaded in vain."""
    if any(mark.partition(".")[0] in names for mark in root.marks + root.weak_marks):
        return True
    return bool(root.misspelt) and len(names) < _FEW_NAMES and any(nearest(name, (root.misspelt,)) for name in names)


def best_fit(sketch: Sketch, candidates: Iterable[Descriptor]) -> Descriptor | None:
    """The one candidate that fits better than the others, if it fits at all."""
    ranked = sorted(((_Fit(sketch, each).score, each) for each in candidates), key=lambda pair: -pair[0])
    if len(ranked) == 1 or (ranked and ranked[0][0] > max(ranked[1][0], 0)):
        return ranked[0][1]
    return None


def is_another_type(sketch: Sketch, descriptor: Descriptor, bundles: Sequence[Bundle]) -> bool:
    """Whether nothing in a file fits the type that it was said to be."""
    if not sketch or _Fit(sketch, descriptor).known:
        return False
    # One strange name is more likely a mistake, unless it marks another type out.
    names = {name for each, inner in sketch for name, _ in [(each, None), *(inner or ())]}
    return (len(sketch) > 1 and len(names) > 1) or bundled_type(sketch, bundles) is not None


def is_protobuf(data: bytes) -> bool:
    """Whether the bytes are a sequence of well-formed fields."""
    try:
        return sum(1 for _ in wire.records(data)) > 0
    except wire.Malformed:
        return False


def binary_roots(bundles: Sequence[Bundle]) -> list[Descriptor]:
    return [bundle.descriptor(root.name) for bundle in bundles for root in bundle.roots if root.is_binary]


def binary_types(data: bytes, candidates: Sequence[Descriptor]) -> list[Descriptor]:
    """The candidates that the bytes fit best. More than one means that they do not tell."""
    scores = [_binary_score(data, 0, len(data), candidate, _BINARY_DEPTH) for candidate in candidates]
    return [each for each, score in zip(candidates, scores, strict=True) if score == max(scores) > 0]


def better_binary_type(data: bytes, descriptor: Descriptor, bundles: Sequence[Bundle]) -> Descriptor | None:
    """A bundled type that the bytes fit better than the one that they were said to be."""
    best = binary_types(data, [descriptor, *binary_types(data, binary_roots(bundles))])
    return best[0] if best and descriptor not in best else None


def _binary_score(data: bytes, offset: int, end: int, descriptor: Descriptor, depth: int) -> int:
    from pbtxt.schema.pool import is_repeated

    score = 0
    try:
        for key, start, stop in islice(wire.records(data, offset, end), 2 * depth + 2):
            field = descriptor.fields_by_number.get(key >> wire.TYPE_BITS) if key < 2**32 else None
            is_delimited = key & wire.TYPE_MASK == wire.LENGTH
            if field is None:
                score -= 1
            elif field.message_type and is_delimited:
                score += 1 + (_binary_score(data, start, stop, field.message_type, depth - 1) if depth else 0)
            elif field.type == field.TYPE_STRING and is_delimited:
                score += (
                    _MISFIT
                    if re.search(rb"[\0-\x08\x0e-\x1f]|\A\n", data[start : min(stop, start + _STRING_SAMPLE)])
                    else 1
                )
            elif field.type == field.TYPE_BYTES or field.message_type or field.type == field.TYPE_STRING:
                score += 1 if is_delimited else _MISFIT
            else:
                score += _MISFIT if is_delimited and not is_repeated(field) else 1
    except wire.Malformed:
        # At the top, a file that is cut off still shows what it was.
        score += _MISFIT if offset else 0
    return score

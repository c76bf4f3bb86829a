"""Telling a message's type from its content."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from pbtxt import wire
from pbtxt.slips import nearest
from pbtxt.syntax.tree import Block, Item, Shorthand, exterior

if TYPE_CHECKING:
    from pbtxt.schema.pool import Descriptor

# A sample of field names, each with those inside it, or None for a scalar.
Sketch = list[tuple[str, "Sketch | None"]]

# For each bundled type, in order of preference: fields that mark it out even among strange ones, and fields that
# other schemas have too, which count only if nothing else is strange.
_MARKS = {
    "GraphDef": ({"node.op", "library.function", "versions.producer"}, {"node", "versions", "library"}),
    "OpList": ({"op.input_arg", "op.output_arg"}, {"op"}),
    "ApiDefs": ({"op.graph_op_name"}, set()),
    "SavedModel": ({"saved_model_schema_version", "meta_graphs"}, set()),
    "MetaGraphDef": ({"meta_info_def", "graph_def.node"}, set()),
    "FunctionDefLibrary": ({"function.signature", "function.node_def"}, set()),
    "FunctionDef": ({"node_def.op"}, {"signature.input_arg", "signature.output_arg"}),
    "OpDef": ({"input_arg", "output_arg"}, set()),
    "NodeDef": (set(), {"attr.key", "op"}),
}
ROOT_TYPES = tuple(_MARKS)
_ROOT_NAMES = {mark.partition(".")[0] for marks in _MARKS.values() for mark in marks[0] | marks[1]}
_BINARY_TYPES = ("GraphDef", "OpList", "SavedModel", "MetaGraphDef", "FunctionDefLibrary", "ApiDefs")
_SAMPLE = 24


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
            if inner:
                self._walk(inner, field.message_type, f"{prefix}{field.name}.")

    @property
    def score(self) -> int:
        return 2 * self.known - self.slips - 2 * self.strange


def bundled_type(sketch: Sketch) -> Descriptor | None:
    names = {name for name, _ in sketch}
    if not names & _ROOT_NAMES and not (len(names) < 4 and any(nearest(name, ("node",)) for name in names)):
        return None
    from pbtxt.kinds.tensorflow.bundled import message_class

    best, best_score = None, 0
    for name, (strong, weak) in _MARKS.items():
        if name != "GraphDef" and not any(mark.partition(".")[0] in names for mark in strong | weak):
            continue
        descriptor = message_class(name).DESCRIPTOR
        fit = _Fit(sketch, descriptor)
        plausible = fit.paths & weak and not fit.strange and fit.known > 2 * fit.slips
        if name == "NodeDef":
            plausible = plausible and {"name", "op"} <= fit.paths
        if (plausible or fit.paths & strong) and fit.score > best_score:
            best, best_score = descriptor, fit.score
    return best


def best_fit(sketch: Sketch, candidates: Iterable[Descriptor]) -> Descriptor | None:
    """The one candidate that fits better than the others, if it fits at all."""
    ranked = sorted(((_Fit(sketch, each).score, each) for each in candidates), key=lambda pair: -pair[0])
    if len(ranked) == 1 or (ranked and ranked[0][0] > max(ranked[1][0], 0)):
        return ranked[0][1]
    return None


def is_another_type(sketch: Sketch, descriptor: Descriptor) -> bool:
    """Whether nothing in a file fits the type that it was said to be."""
    if not sketch or _Fit(sketch, descriptor).known:
        return False
    # One strange name is more likely a mistake, unless it marks another type out.
    names = {name for each, inner in sketch for name, _ in [(each, None), *(inner or ())]}
    return (len(sketch) > 1 and len(names) > 1) or bundled_type(sketch) is not None


def is_protobuf(data: bytes) -> bool:
    """Whether the bytes are a sequence of well-formed fields."""
    try:
        return sum(1 for _ in wire.records(data)) > 0
    except wire.Malformed:
        return False


def binary_types(data: bytes, candidates: Sequence[Descriptor] | None) -> list[Descriptor]:
    """The candidates, or bundled types, that the bytes fit best. More than one means that they do not tell."""
    from pbtxt.kinds.tensorflow.bundled import message_class

    candidates = candidates or [message_class(name).DESCRIPTOR for name in _BINARY_TYPES]
    scores = [_binary_score(data, 0, len(data), candidate, 4) for candidate in candidates]
    return [each for each, score in zip(candidates, scores, strict=True) if score == max(scores) > 0]


def better_binary_type(data: bytes, descriptor: Descriptor) -> Descriptor | None:
    """A bundled type that the bytes fit better than the one that they were said to be."""
    best = binary_types(data, [descriptor, *binary_types(data, None)])
    return best[0] if best and descriptor not in best else None


def _binary_score(data: bytes, offset: int, end: int, descriptor: Descriptor, depth: int) -> int:
    from pbtxt.schema.pool import is_repeated

    score = 0
    try:
        for key, start, stop in islice(wire.records(data, offset, end), 2 * depth + 2):
            field = descriptor.fields_by_number.get(key >> 3) if key < 2**32 else None
            is_delimited = key & 7 == wire.LENGTH
            if field is None:
                score -= 1
            elif field.message_type and is_delimited:
                score += 1 + (_binary_score(data, start, stop, field.message_type, depth - 1) if depth else 0)
            elif field.type == field.TYPE_STRING and is_delimited:
                score += -4 if re.search(rb"[\0-\x08\x0e-\x1f]|\A\n", data[start : min(stop, start + 100)]) else 1
            elif field.type == field.TYPE_BYTES or field.message_type or field.type == field.TYPE_STRING:
                score += 1 if is_delimited else -4
            else:
                score += -4 if is_delimited and not is_repeated(field) else 1
    except wire.Malformed:
        # At the top, a file that is cut off still shows what it was.
        score -= 4 if offset else 0
    return score

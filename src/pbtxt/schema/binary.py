"""Telling a binary message's type from its bytes."""

import re
from collections.abc import Sequence
from itertools import islice

lazy from google.protobuf.descriptor import Descriptor

from pbtxt import wire
from pbtxt.schema.bundle import Bundle, bundle_of
from pbtxt.schema.choice import Choice, bundled_choice, chosen
from pbtxt.schema.marks import usually_named

_BINARY_DEPTH = 4
# What a field of the wrong form costs a candidate, where one that fits earns 1.
_MISFIT = -4
_STRING_SAMPLE = 100


def by_bytes(data: bytes, file_name: str, given: Choice, bundles: Sequence[Bundle]) -> Choice:
    """Among the outermost messages of the schema that was `given`, or else among the bundled types."""
    if given.schema:
        own = given.schema.top_messages()
        fitting = own if len(own) == 1 else binary_types(data, own)
    else:
        usual = [bundle.descriptor(root.name) for bundle, root in usually_named(file_name, bundles)]
        fitting = binary_types(data, usual) or binary_types(data, binary_roots(bundles))
    if len(fitting) != 1:
        names = " or ".join(each.full_name for each in fitting)
        return Choice(None, f"its bytes could be {names}" if fitting else "its bytes fit no type that is known")
    reason, bundle = "its bytes fit this type best", bundle_of(fitting[0])
    return bundled_choice(bundle, fitting[0], reason) if bundle else chosen(given, fitting[0], reason)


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
                score += _MISFIT if is_delimited and not field.is_repeated else 1
    except wire.Malformed:
        # At the top, a file that is cut off still shows what it was.
        score += _MISFIT if offset else 0
    return score

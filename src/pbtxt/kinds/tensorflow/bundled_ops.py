"""The signatures of the latest release's ops, as bytes. Each is decoded only if it is used."""

import os
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, lru_cache

from pbtxt.schema.shallow import CHUNKS, shallow_class

_OpChunks = shallow_class([("op", 1, CHUNKS)])


def _name_of(op: bytes) -> str:
    """It comes first, after a tag and a length of one byte each."""
    return op[2 : 2 + op[1]].decode()


def ops_by_name(op_list: bytes) -> dict[str, bytes]:
    return {_name_of(op): op for op in _OpChunks.FromString(op_list).op}


@cache
def _sorted_ops() -> Sequence[bytes]:
    with open(os.path.join(os.path.dirname(__file__), "ops.binpb"), "rb") as file:
        ops: Sequence[bytes] = _OpChunks.FromString(file.read()).op
    return ops


@cache
def latest_ops() -> dict[str, bytes]:
    return {_name_of(op): op for op in _sorted_ops()}


@lru_cache(maxsize=4096)
def latest_op(name: str) -> bytes | None:
    """For a small graph, this is quicker than listing all."""
    ops = _sorted_ops()
    at = bisect_left(ops, name, key=_name_of)
    return ops[at] if at < len(ops) and _name_of(ops[at]) == name else None

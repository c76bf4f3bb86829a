"""The signatures of the latest release's ops, as bytes. Each is decoded only if it is used."""

from __future__ import annotations

import os
from functools import cache

from pbtxt.schema.shallow import CHUNKS, shallow_class

_OpChunks = shallow_class([("op", 1, CHUNKS)])


def ops_by_name(op_list: bytes) -> dict[str, bytes]:
    # Each starts with its name, after a tag and a length of one byte each.
    return {chunk[2 : 2 + chunk[1]].decode(): chunk for chunk in _OpChunks.FromString(op_list).op}


@cache
def latest_ops() -> dict[str, bytes]:
    with open(os.path.join(os.path.dirname(__file__), "ops.binpb"), "rb") as file:
        return ops_by_name(file.read())

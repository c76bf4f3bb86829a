"""TensorFlow's releases from 1.15 on: which ops, attrs, dtypes and kernels each has.

The file holds, from the latest release back, what differs from the release after. It is read only for a target, or to
say since when something exists.
"""

import json
import os
import zlib
from collections.abc import Callable, Collection
from functools import cache, cached_property
from typing import Any

from pbtxt.kinds.tensorflow.bundled_ops import latest_ops, ops_by_name
from pbtxt.kinds.tensorflow.protos import OpDef
from pbtxt.schema.shallow import CHUNKS, STRINGS, shallow_class

# For each release its facts as JSON, and an OpList of the ops that differ. Then the ops of 1.15's `tf.contrib`.
History = shallow_class([("facts", 1, STRINGS), ("ops", 2, CHUNKS), ("contrib_ops", 3, STRINGS)])


class Release:
    def __init__(self, facts: dict[str, Any], changed_ops: bytes, newer: Release | None) -> None:
        self.name: str = facts["name"]
        self.graph_def_version: int = facts["graph_def_version"]
        self.dtypes: frozenset[int] = frozenset(facts["dtypes"])
        # Later releases only log an attr that an op does not declare.
        self.refuses_unknown_attrs: bool = facts["refuses_unknown_attrs"]
        self.newer = newer
        self._facts, self._changed_ops = facts, changed_ops

    def __str__(self) -> str:
        return f"TensorFlow {self.name}"

    @cached_property
    def ops(self) -> dict[str, bytes]:
        """Each OpDef's bytes, by its name."""
        if self.newer is None:
            return latest_ops()
        ops = self.newer.ops | ops_by_name(self._changed_ops)
        for name in self._facts["absent_ops"]:
            del ops[name]
        return ops

    @cached_property
    def cpu_kernels(self) -> dict[str, str]:
        """For the ops whose kernels differ from the latest release's: what follows `CPU` in the table."""
        lines = [line.split(" ") for line in self._facts.get("kernels", ())]
        return (self.newer.cpu_kernels if self.newer else {}) | {op: kernels for op, _, kernels in lines}

    def attr(self, op: str, name: str) -> OpDef.AttrDef | None:
        return next((each for each in OpDef.FromString(self.ops.get(op, b"")).attr if each.name == name), None)


@cache
def _history() -> Any:
    with open(os.path.join(os.path.dirname(__file__), "releases.binpb.z"), "rb") as file:
        return History.FromString(zlib.decompress(file.read()))


@cache
def releases() -> dict[str, Release]:
    """From the oldest."""
    found: list[Release] = []
    for facts, ops in zip(_history().facts, _history().ops, strict=True):
        found.append(Release(json.loads(facts), ops, found[-1] if found else None))
    return {release.name: release for release in reversed(found)}


def latest() -> Release:
    return list(releases().values())[-1]


def contrib_ops() -> Collection[str]:
    names: Collection[str] = _history().contrib_ops
    return names


def since(has: Callable[[Release], object], after: Release | None = None) -> Release | None:
    """The first release that has something, of all or of those `after` one."""
    release = after.newer if after else next(iter(releases().values()))
    while release and not has(release):
        release = release.newer
    return release


def first_with_dtype(dtype: int) -> Release | None:
    return since(lambda each: dtype in each.dtypes)


def last_with(op: str) -> Release | None:
    return next((each for each in reversed(releases().values()) if op in each.ops), None)


def most_like(op_names: Collection[str]) -> Release:
    """The release that a whole op list is of, or else the nearest."""
    public = {name for name in op_names if name[:1] != "_"}
    return min(releases().values(), key=lambda each: len(public ^ {name for name in each.ops if name[:1] != "_"}))

"""Which dtypes each op has a kernel for.

A line of `kernels.txt` is an op, a device, and its kernels parted by `|`. A kernel is `*` for any dtypes, or attrs and
their dtypes' numbers, such as `T=1,2&Tidx=3`.
"""

import os
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pbtxt.kinds.tensorflow.releases import Release

# The dtypes that it takes in each attr that it limits.
Kernel = dict[str, frozenset[int]]


@cache
def _table() -> str:
    with open(os.path.join(os.path.dirname(__file__), "kernels.txt"), encoding="ascii") as file:
        return file.read()


@lru_cache(maxsize=4096)
def kernels_of(op: str, device: str, release: Release | None = None) -> list[Kernel]:
    """`device` is "CPU" or "GPU". Those for the GPU are always the latest release's."""
    spelled = release.cpu_kernels.get(op) if release and device == "CPU" else None
    if spelled is None:
        table, opening = _table(), f"\n{op} {device} "
        start = table.find(opening)
        spelled = table[start + len(opening) : table.index("\n", start + 1)] if start >= 0 else ""
    return [_kernel(each) for each in spelled.split("|") if each]


def _kernel(spelled: str) -> Kernel:
    limits = [each.split("=") for each in spelled.split("&") if each != "*"]
    return {attr: frozenset(map(int, numbers.split(","))) for attr, numbers in limits}


def misfits(kernel: Kernel, values: Mapping[str, Any]) -> list[str]:
    """The attrs whose values a kernel does not take. One that is unknown fits."""
    return [attr for attr, allowed in kernel.items() if not _fits(values.get(attr, []), allowed)]


def _fits(value: Any, allowed: frozenset[int]) -> bool:
    return allowed.issuperset(value) if isinstance(value, list) else value in allowed


def has_kernel(kernels: list[Kernel], values: Mapping[str, Any]) -> bool:
    return any(not misfits(kernel, values) for kernel in kernels)

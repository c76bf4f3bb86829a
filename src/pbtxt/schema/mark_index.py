"""Which bundled types a file's fields or its name speak for. It loads no schema."""

from collections.abc import Sequence
from functools import cache

from pbtxt.memo import keep
from pbtxt.schema.bundle import Bundle, Root
from pbtxt.schema.sketch import Sketch
from pbtxt.slips import is_near


class MarkIndex:
    """There are hundreds of marks, and thousands of files in a repository. Answers are positions in `roots`."""

    def __init__(self, bundles: Sequence[Bundle]) -> None:
        self.roots: list[tuple[Bundle, Root]] = [(bundle, root) for bundle in bundles for root in bundle.roots]
        # By the first field of a mark: its root, the rest of it, and whether it is weak.
        self._marks: dict[str, list[tuple[int, str, bool]]] = {}
        self._near: dict[str, list[str]] = {}
        self._file_names: list[tuple[int, list[str]]] = []
        for at, (_bundle, root) in enumerate(self.roots):
            for mark in root.marks + root.weak_marks:
                first, _, rest = mark.partition(".")
                self._marks.setdefault(first, []).append((at, rest, mark in root.weak_marks))
            self._file_names += [(at, pattern.split("*")) for pattern in root.file_names]

    def marked(self, sketch: Sketch, with_slips: bool = False, with_weak: bool = True) -> set[int]:
        found: set[int] = set()
        for name, seen in sketch.items():
            for first in self._meant_by(name) if with_slips else [name]:
                for at, rest, is_weak in self._marks.get(first, []):
                    if at not in found and (with_weak or not is_weak) and _has(seen.inner, rest, with_slips):
                        found.add(at)
        return found

    def _meant_by(self, name: str) -> list[str]:
        if (near := self._near.get(name)) is None:
            near = keep(self._near, name, [first for first in self._marks if is_near(name, first)])
        return near

    def named(self, file_name: str) -> set[int]:
        """Those whose files are usually called so."""
        lowered = file_name.lower()
        return {at for at, parts in self._file_names if _matches(lowered, parts)}


def index_of(bundles: Sequence[Bundle]) -> MarkIndex:
    return _index_of(tuple(bundles))


@cache
def _index_of(bundles: tuple[Bundle, ...]) -> MarkIndex:
    return MarkIndex(bundles)


def _has(sketch: Sketch, path: str, with_slips: bool) -> bool:
    if not path:
        return True
    name, _, rest = path.partition(".")
    if with_slips:
        return any(is_near(each, name) and _has(seen.inner, rest, with_slips) for each, seen in sketch.items())
    return name in sketch and _has(sketch[name].inner, rest, with_slips)


def _matches(name: str, parts: list[str]) -> bool:
    """As `fnmatch` does, but without compiling each pattern on every run. Any text may stand between the parts."""
    if len(parts) == 1 or not name.startswith(parts[0]):
        return name == parts[0]
    reached = len(parts[0])
    for at in range(1, len(parts) - 1):
        if (found := name.find(parts[at], reached)) < 0:
            return False
        reached = found + len(parts[at])
    return name.endswith(parts[-1], reached)

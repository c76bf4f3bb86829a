"""What a check goes by, apart from the file itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pbtxt.kinds.tensorflow.catalogue import Catalogue

DIALECTS = ("tensorflow", "opencv")


class Context(NamedTuple):
    # None stands for the bundled ops, which are loaded only for a file that needs them.
    catalogue: Catalogue | None = None
    dialect: str = "tensorflow"
    # The op of each node in the binary graph that an OpenCV text graph goes with.
    weights: dict[str, str] | None = None
    history: bool = False
    ignore: frozenset[str] = frozenset()
    # The names of those above that a file's own header may not change.
    fixed: frozenset[str] = frozenset()

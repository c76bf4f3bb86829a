"""What a check goes by, apart from the file itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pbtxt.kinds.tensorflow.catalogue import Catalogue
    from pbtxt.kinds.tensorflow.graph import Graph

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


class RuleContext(NamedTuple):
    """What a rule about nodes may need to know besides them."""

    graph: Graph
    context: Context
    in_function: bool

    @property
    def node_field(self) -> str:
        return "node_def" if self.in_function else "node"

    @property
    def is_opencv(self) -> bool:
        return self.context.dialect == "opencv"

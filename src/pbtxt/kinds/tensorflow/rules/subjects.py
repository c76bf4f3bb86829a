"""The classes of TensorFlow's rules: what each is given, and where it can apply. Places start from what is given."""

from typing import TYPE_CHECKING, Literal, NamedTuple, Unpack

from pbtxt.diagnostics import Manual
from pbtxt.kinds.tensorflow.context import Context
from pbtxt.kinds.tensorflow.protos import OpDef
from pbtxt.lint.rule import CheckedRule

if TYPE_CHECKING:
    from pbtxt.kinds.tensorflow.body import Body  # noqa: F401
    from pbtxt.kinds.tensorflow.call import Call  # noqa: F401
    from pbtxt.kinds.tensorflow.evaluation import Evaluation  # noqa: F401
    from pbtxt.kinds.tensorflow.graph import Graph
    from pbtxt.kinds.tensorflow.releases import Release


class RuleContext(NamedTuple):
    """What a rule about nodes may need to know besides them."""

    graph: Graph
    context: Context
    in_function: bool

    @property
    def node_field(self) -> str:
        return "node_def" if self.in_function else "node"

    @property
    def release(self) -> Release | None:
        """That of TensorFlow which the graph is for, if the user said."""
        return self.graph.scope.catalogue.release

    @property
    def is_opencv(self) -> bool:
        return self.context.dialect == "opencv"


class RuleOfGraphs[T](CheckedRule[[T, RuleContext]]):
    """A rule about a graph, or a part of one.

    `only_in`: it is just for a graph's own nodes, or just for those of functions.
    `opencv`: it holds for OpenCV's text graphs too.
    `lone_node`: it holds for a NodeDef on its own, which has nothing to connect to.
    `any_ops`: it holds whatever ops there are, so even if an op list cannot be read.
    `found_by`: what in TensorFlow finds the fault. In a function that this never reaches, it is only a warning.
    What the placer finds is not reported there at all.
    `ops`: it is run only on nodes of these ops.
    `explains`: it only puts into words what keeps an evaluation from being sound, so it is not run on one that is.
    """

    def __init__(
        self,
        name: str,
        *,
        only_in: Literal["graph", "function"] | None = None,
        opencv: bool = False,
        lone_node: bool = True,
        any_ops: bool = False,
        found_by: Literal["importer", "shape inference", "kernel", "placer"] = "importer",
        ops: tuple[str, ...] = (),
        explains: bool = False,
        **manual: Unpack[Manual],
    ) -> None:
        super().__init__(name, **manual)
        self._only_in, self._opencv = only_in, opencv
        self._ops, self._explains = ops, explains
        self.lone_node, self.found_by = lone_node, found_by
        self.needs_settings = not any_ops

    def applies(self, in_function: bool, is_opencv: bool) -> bool:
        here = "function" if in_function else "graph"
        return self._only_in in (None, here) and (self._opencv or not is_opencv)

    def may_find(self, op: str, is_sound: bool) -> bool:
        return (op in self._ops or not self._ops) and not (is_sound and self._explains)


class CallRule(RuleOfGraphs["Call"]):
    """Given a node's op and attrs."""


class NodeRule(RuleOfGraphs["Evaluation"]):
    """Given those with the tensors that reach the node."""


class BodyRule(RuleOfGraphs["Body"]):
    """Given the nodes of a graph or function."""


class GraphRule(RuleOfGraphs["Graph"]):
    """Given a whole graph."""


class OpRule(CheckedRule[[OpDef]]):
    """Given an OpDef."""


class ChangeRule(CheckedRule[[OpDef, OpDef]]):
    """Given an old and a new OpDef."""


class ApiDefRule(CheckedRule[[]]):
    """Found by `api_defs.check_api_defs`, which walks a file once for all of them."""

    needs_settings = True

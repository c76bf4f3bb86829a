"""Which nodes of a graph one would feed and fetch. No file says so, and so this goes by ops and by usual names."""

import re
from collections.abc import Callable, Iterable

from pbtxt.kinds.reach import reached_from
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.consumers import consumers_in
from pbtxt.kinds.tensorflow.nodes import CONTROL, Node

VARIABLE_OPS = ("Variable", "VariableV2", "VarHandleOp", "AutoReloadVariable")
PLACEHOLDERS = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault")
# Ops that bring in data without being fed.
_READERS = re.compile(r"IteratorGetNext.*|QueueDequeue.*|ReaderRead.*|ReadFile")
# Savers, initialisers, optimisers and checks. What is computed from their results is of their sort too.
_UPKEEP_OPS = re.compile(
    r"(Save|Restore)(V2|Slices?)?|MergeV2Checkpoints|ShardedFilename|Assign.*|(Resource)?(Sparse)?Apply.*"
    r"|VarIsInitializedOp|IsVariableInitialized|InitializeTable.*|LookupTable(Import|Export).*|QueueEnqueue.*|QueueSize.*"
)
_SAVER_NAMES = re.compile(r"saver_filename$|(.*/)?save(_\d+)?/")
_GRADIENT_NAMES = re.compile(r"(.*/)?(gradients|gradient_tape)(_\d+)?/")
# What `tf.cond` and `tf.while_loop` leave unused.
_LEFTOVER_OPS = ("Switch", "RefSwitch", "Exit", "RefExit", "ControlTrigger")
_LEFTOVER_NAMES = re.compile(r"(.*/)?(switch_[tf]|pred_id)$")
_UNFETCHABLE = (dtypes.NUMBERS["variant"], dtypes.RESOURCE)


def is_captured_variable(node: Node) -> bool:
    """The graph of a `tf.function` gets its variables through placeholders."""
    dtype = node.spec.attrs.get("dtype") if node.spec.op == "Placeholder" else None
    return dtype is not None and dtype.type == dtypes.RESOURCE


class Ends:
    """`inputs` and `outputs` are indexes of nodes, in the file's order."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self._ops = [node.spec.op for node in body.nodes]
        self._consumers: list[list[int]] = [[] for _ in body.nodes]
        for source, uses in consumers_in(body).items():
            if source in body.index:
                self._consumers[body.index[source]] = [index for index, _ in uses]
        inputs = [pair for node in body.nodes for pair in zip(node.sources, node.wiring.ports, strict=True)]
        self._awaited = {body.index[source] for source, port in inputs if port == CONTROL and source in body.index}
        savers = self._named(_SAVER_NAMES.match)
        placeholders = sorted(self._of_op(PLACEHOLDERS.__contains__) - savers)
        self.inputs = [index for index in placeholders if not is_captured_variable(body.nodes[index])]
        self._gradients = self._downstream(self._named(_GRADIENT_NAMES.match))
        self._summaries = self._of_op(lambda op: "Summary" in op)
        self._upkeep = self._gradients | self._summaries | self._downstream(savers | self._of_op(_UPKEEP_OPS.fullmatch))
        self.outputs = self._outputs()

    def _named(self, test: Callable[[str], object]) -> set[int]:
        return {index for index, name in enumerate(self._body.names) if test(name)}

    def _of_op(self, test: Callable[[str], object]) -> set[int]:
        ops = set(filter(test, set(self._ops)))
        return {index for index, op in enumerate(self._ops) if op in ops}

    def _downstream(self, starts: Iterable[int]) -> set[int]:
        """With the starts themselves. Control edges do not count."""
        return reached_from(starts, self._consumers.__getitem__)

    def _outputs(self) -> list[int]:
        sources = {*self.inputs, *self._of_op(_READERS.fullmatch)}
        # A graph that takes no data at all still computes something.
        sources = sources or self._of_op(lambda op: op == "Const" or op in VARIABLE_OPS)
        computed = sorted(self._downstream(sources) - sources - self._upkeep)
        results = [index for index in computed if self._body.evaluations[index].outputs.tensors != ()]
        plain = [index for index in results if not self._is_leftover(index)]
        # Each choice is for graphs in which the one before finds nothing, such as one whose loss is only logged.
        return (
            [index for index in self._last(plain, self._gradients) if index not in self._awaited]
            or self._last(plain, self._gradients | self._summaries)
            or self._last(results, self._gradients)
        )

    def _is_leftover(self, index: int) -> bool:
        if self._ops[index] in _LEFTOVER_OPS or _LEFTOVER_NAMES.match(self._body.names[index]):
            return True
        tensors = self._body.evaluations[index].outputs.tensors
        return tensors is not None and all(each.dtype in _UNFETCHABLE for each in tensors)

    def _last(self, nodes: list[int], ignored: set[int]) -> list[int]:
        """Those that nothing consumes but the `ignored`."""
        return [index for index in nodes if ignored.issuperset(self._consumers[index])]

"""A list of nodes, of a graph or of a function, evaluated in the order of their edges."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import compress, count
from typing import Any, Final

from pbtxt.kinds.reach import reached_from
from pbtxt.kinds.tensorflow.evaluation import PENDING, Evaluation
from pbtxt.kinds.tensorflow.functions import Function
from pbtxt.kinds.tensorflow.node_edit import NodeEdit, Takers
from pbtxt.kinds.tensorflow.nodes import CONTROL, Node, Wiring
from pbtxt.kinds.tensorflow.protos import AttrValue
from pbtxt.kinds.tensorflow.values import MISSING, UNKNOWN_OUTPUTS, Outputs

Memo = dict[tuple[Any, ...], Evaluation]
Evaluate = Callable[[Wiring, list[Outputs]], Evaluation]
Test = Callable[[Evaluation], object]

_LONGEST_PATH_KEPT: Final = 50
# In edges. A ripple may pass a node several times, so a long one is given up.
_LONGEST_RIPPLE: Final = 4000


class Body:
    """Only a node whose wiring or producers' outputs are new misses `memo` and is evaluated anew.

    With the `earlier` body, only the nodes that the edit reaches are looked at. It also reaches the `stale` ones, which
    call a function that has changed.
    """

    def __init__(
        self,
        nodes: list[Node],
        arguments: dict[str, Outputs],
        memo: Memo,
        evaluate: Evaluate,
        earlier: Body | None = None,
        stale: Collection[Node] = (),
    ) -> None:
        self.nodes = nodes
        self.arguments = arguments
        # Each as node indexes from a consumer to its producer and on, and with its full length.
        self.cycles: list[tuple[list[int], int]] = []
        self._memo = memo
        self._evaluate: Evaluate | None = evaluate
        self._index: dict[str, int] | None = None
        self._distinct: list[Evaluation] | None = None
        self._takers: Takers | None = None
        # The evaluations that pass each test that `having` was given.
        self._passing: dict[Test, set[Evaluation]] = {}
        self._passing_before: dict[Test, set[Evaluation]] = {}
        self._reached: list[Evaluation] = []
        self._loops: list[int] = []
        self.names: list[str] = []
        self.misnamed: set[Node] = set()
        self.outputs: dict[str, Outputs] = {}
        self.evaluations: list[Evaluation] = []
        if earlier is None or not self._follow_edit(earlier, stale):
            self._evaluate_all()
        # It leads back to the graph, and a cycle would keep every old version until the collector runs.
        self._evaluate = None
        # For a function: which one, and the attrs that its caller binds, or None if it is judged on its own.
        self.function: Function | None = None
        self.bindings: dict[str, AttrValue] | None = None
        # Whether shapes flow in from a call, as they do on import.
        self.is_called_outright = False
        # Whether the rules have found nothing in it.
        self.is_sound = False

    @property
    def owner(self) -> Function:
        """For a body that is known to be a function's."""
        assert self.function
        return self.function

    @property
    def index(self) -> dict[str, int]:
        """The first node of each name."""
        if self._index is None:
            self._index = dict(zip(reversed(self.names), reversed(range(len(self.nodes))), strict=True))
        return self._index

    @property
    def distinct(self) -> list[Evaluation]:
        if self._distinct is None:
            self._distinct = list(dict.fromkeys(self.evaluations))
        return self._distinct

    def where(self, test: Test) -> list[tuple[int, Node, Evaluation]]:
        """The nodes whose evaluation passes a test, which is asked once for each distinct evaluation."""
        return self.nodes_with(set(filter(test, self.distinct)))

    def having(self, test: Test) -> list[tuple[int, Node, Evaluation]]:
        """The same for a module's function that goes by the evaluation alone. Its answers are kept over an edit."""
        return self.nodes_with(self.passing(test))

    def passing(self, test: Test) -> set[Evaluation]:
        """The evaluations of those nodes."""
        if (passing := self._passing.get(test)) is None:
            before = self._passing_before.get(test)
            passing = before.intersection(self.evaluations) if before else set()
            passing.update(filter(test, self.untested(test)))
            self._passing[test] = passing
        return passing

    def untested(self, test: Test) -> list[Evaluation]:
        """Those that `passing` has no answer for."""
        return [] if test in self._passing else self._reached if test in self._passing_before else self.distinct

    def nodes_with(self, evaluations: set[Evaluation]) -> list[tuple[int, Node, Evaluation]]:
        indexes = list(compress(count(), map(evaluations.__contains__, self.evaluations))) if evaluations else []
        return [(index, self.nodes[index], self.evaluations[index]) for index in indexes]

    def _evaluate_all(self) -> None:
        self.names = [node.name for node in self.nodes]
        self.misnamed = {node for node in self.nodes if not node.well_named}
        self.outputs, self.evaluations, self.cycles = dict(self.arguments), [PENDING] * len(self.nodes), []
        self._evaluate_each(range(len(self.nodes)))

    def _follow_edit(self, earlier: Body, stale: Collection[Node]) -> bool:
        """False for a large edit. And with a cycle or a name that is given twice, the order of all nodes counts."""
        edit = NodeEdit(earlier.nodes, self.nodes, stale)
        if edit.is_large or earlier.cycles or len(earlier.outputs) < len(earlier.nodes):
            return False
        self.outputs = dict(earlier.outputs)
        for node in edit.removed:
            del self.outputs[node.name]
        if len({node.name for node in edit.added if node.name not in self.outputs}) < len(edit.added):
            return False
        self.names = edit.carried(earlier.names, [node.name for node in edit.added])
        self.evaluations = edit.carried(earlier.evaluations, [PENDING] * len(edit.added))
        self.misnamed = earlier.misnamed.difference(edit.removed) | {each for each in edit.added if not each.well_named}
        self._index = earlier._index if self.names == earlier.names else None
        # Only one body can keep it up to date.
        takers = self._takers = earlier._takers.after(edit) if earlier._takers else Takers(self.nodes)
        earlier._takers = None
        reached = None if edit.may_close_cycle(self.outputs, takers) else self._ripple(edit, takers, earlier)
        if reached is None:
            reached = self._evaluate_downstream(edit, takers)
        if self.cycles:
            return False
        self._passing_before = earlier._passing
        self._reached = list(dict.fromkeys([self.evaluations[index] for index in reached]))
        return True

    def _ripple(self, edit: NodeEdit, takers: Takers, earlier: Body) -> list[int] | None:
        """Goes on only from the nodes whose outputs change. Returns the indexes of all, or None if they are many."""
        reached, edges = list(edit.positions), 0
        self._evaluate_each(reached)
        changed = [name for name in edit.names if self.outputs.get(name) is not earlier.outputs.get(name)]
        for name in changed:
            for taker in takers.of(name):
                reached.append(self.index[taker])
                if (edges := edges + len(self.nodes[reached[-1]].sources)) > _LONGEST_RIPPLE:
                    return None
                before = self.outputs.pop(taker)
                self.evaluations[reached[-1]] = PENDING
                self._evaluate_each(reached[-1:])
                if self.outputs[taker] is not before:
                    changed.append(taker)
        return reached

    def _evaluate_downstream(self, edit: NodeEdit, takers: Takers) -> list[int]:
        """All that the edit can reach, each node once. Returns their indexes."""
        further = reached_from(edit.names, takers.of).difference(edit.names)
        reached = sorted(edit.positions + [self.index[name] for name in further])
        for index in reached:
            self.outputs.pop(self.names[index], None)
            self.evaluations[index] = PENDING
        self._evaluate_each(reached)
        return reached

    def _evaluate_each(self, indexes: Sequence[int]) -> None:
        for index in indexes:
            if self.evaluations[index] is PENDING and not self._settle_if_ready(index):
                self._after_producers(index)
        # For the rules, which judge a back edge like any other. Consumers saw the Merge without it.
        for index in self._loops:
            node = self.nodes[index]
            self.evaluations[index] = self._evaluation(node, [self._seen(source) for source in node.sources])
        self._loops = []

    def _settle_if_ready(self, index: int) -> bool:
        node, producers = self.nodes[index], []
        for source in node.sources:
            if (outputs := self.outputs.get(source)) is None:
                return False
            producers.append(outputs)
        if node.wiring.spec.is_merge:
            return False
        self._settle(index, producers)
        return True

    def _settle(self, index: int, producers: list[Outputs]) -> None:
        node = self.nodes[index]
        evaluation = self.evaluations[index] = self._evaluation(node, producers)
        self.outputs.setdefault(node.name, evaluation.outputs)

    def _evaluation(self, node: Node, producers: list[Outputs]) -> Evaluation:
        assert self._evaluate
        return self._memo.get((node.wiring, *producers)) or self._evaluate(node.wiring, producers)

    def _after_producers(self, first: int) -> None:
        """Depth first with a stack of our own, since chains are far longer than Python's."""
        path, depth_of = [first], {first: 0}
        awaited = [self._awaited(first)]
        pending: list[Iterator[str]] = [iter(awaited[0])]
        in_cycle: set[int] = set()
        while path:
            for source in pending[-1]:
                producer = None if source in self.outputs else self.index.get(source)
                if producer is None:
                    continue
                if producer not in depth_of:
                    depth_of[producer] = len(path)
                    path.append(producer)
                    awaited.append(self._awaited(producer))
                    pending.append(iter(awaited[-1]))
                    break
                if producer not in in_cycle and path[-1] not in in_cycle:
                    start = depth_of[producer]
                    self.cycles.append((path[start : start + _LONGEST_PATH_KEPT], len(path) - start))
                    in_cycle.update(self.cycles[-1][0], path[-1:])
            else:
                pending.pop()
                index = path.pop()
                del depth_of[index]
                self._settle(index, self._producers(self.nodes[index], awaited.pop()))

    def _producers(self, node: Node, awaited: list[str]) -> list[Outputs]:
        if awaited is node.sources:
            return [self._seen(source) for source in awaited]
        # The others may be evaluated by now, but only by the chance of their order.
        early = set(awaited)
        return [
            self._seen(each) if each in early or each not in self.index else UNKNOWN_OUTPUTS for each in node.sources
        ]

    def _seen(self, source: str) -> Outputs:
        return self.outputs.get(source) or (UNKNOWN_OUTPUTS if source in self.index else MISSING)

    def _awaited(self, index: int) -> list[str]:
        """A Merge that closes a loop waits only for its control inputs and for the value that enters the loop."""
        node = self.nodes[index]
        if not node.spec.is_merge:
            return node.sources
        data = [source for source, port in zip(node.sources, node.wiring.ports, strict=True) if port != CONTROL]
        back = {each for each in data if each in self.index and self.nodes[self.index[each]].spec.is_next_iteration}
        entering = [source for source in data if source not in back]
        if not back or not entering:
            return node.sources
        self._loops.append(index)
        controls = [source for source, port in zip(node.sources, node.wiring.ports, strict=True) if port == CONTROL]
        return [entering[0], *controls]

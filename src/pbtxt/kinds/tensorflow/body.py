"""A list of nodes, of a graph or of a function, evaluated in the order of their edges."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, count
from operator import attrgetter, is_not
from typing import Any

from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.functions import Function
from pbtxt.kinds.tensorflow.nodes import CONTROL, Node, Wiring
from pbtxt.kinds.tensorflow.protos import AttrValue
from pbtxt.kinds.tensorflow.values import MISSING, UNKNOWN_OUTPUTS, Outputs

Memo = dict[tuple[Any, ...], Evaluation]
Evaluate = Callable[[Wiring, Sequence[Outputs]], Evaluation]

_MERGES = ("Merge", "RefMerge", "_XlaMerge")
_NEXT_ITERATIONS = ("NextIteration", "RefNextIteration")
_LONGEST_PATH_KEPT = 50


class Body:
    """After an edit, only a node whose wiring or producers' outputs changed misses `memo` and is evaluated anew.

    With the `earlier` body, all of whose evaluations are in `memo`, an edit that reaches no other node evaluates none.
    """

    def __init__(
        self,
        nodes: list[Node],
        arguments: dict[str, Outputs],
        memo: Memo,
        evaluate: Evaluate,
        earlier: Body | None = None,
    ) -> None:
        self.nodes = nodes
        self.names = [node.name for node in nodes]
        self.arguments = arguments
        self.outputs = dict(arguments)
        # Each as node indexes from a consumer to its producer and on, and with its full length.
        self.cycles: list[tuple[list[int], int]] = []
        self._memo, self._evaluate = memo, evaluate
        self._early: dict[int, Evaluation] = {}
        self._loops: list[int] = []
        self.evaluations: list[Evaluation] = []
        if earlier and earlier._is_plain():
            self._take_over(earlier)
        self._evaluate_up_to(len(nodes))
        for index in self._loops:
            self.evaluations[index] = self._with_back_edges(nodes[index])
        self.distinct = list(dict.fromkeys(self.evaluations))
        # It leads back to the graph, and a cycle would keep every old version until the collector runs.
        del self._evaluate
        # For a function: which one, and the attrs that its caller binds, or None if it is judged on its own.
        self.function: Function | None = None
        self.bindings: dict[str, AttrValue] | None = None
        # Whether shapes flow in from a call, as they do on import.
        self.is_called_outright = False

    @property
    def owner(self) -> Function:
        """For a body that is known to be a function's."""
        assert self.function
        return self.function

    @cached_property
    def index(self) -> dict[str, int]:
        """The first node of each name."""
        return dict(zip(reversed(self.names), reversed(range(len(self.nodes))), strict=True))

    def where(self, test: Callable[[Evaluation], object]) -> Iterator[tuple[int, Node, Evaluation]]:
        """The nodes whose evaluation passes a test, which is asked once for each distinct evaluation."""
        if passing := set(filter(test, self.distinct)):
            for index in compress(count(), map(passing.__contains__, self.evaluations)):
                yield index, self.nodes[index], self.evaluations[index]

    def _take_over(self, earlier: Body) -> None:
        """Evaluates only the edited nodes, if that changes nothing for the others. Otherwise it leaves all to do."""
        old, new = earlier.nodes, self.nodes
        before = _same_count(old, new)
        after = _same_count(reversed(old[before:]), reversed(new[before:]))
        old_end, new_end = len(old) - after, len(new) - after
        removed, added = old[before:old_end], new[before:new_end]
        outputs = dict(earlier.outputs)
        for node in removed:
            del outputs[node.name]
        if any(node.name in outputs or node.spec.op in _NEXT_ITERATIONS for node in added):
            return
        edited = {node.name for node in removed + added}
        is_taken = not edited.isdisjoint(chain.from_iterable(map(attrgetter("sources"), new[:before] + new[new_end:])))
        # New edges could close a cycle through the others.
        if is_taken and _edges(removed) != _edges(added):
            return
        self.outputs, self.evaluations = outputs, earlier.evaluations[:before]
        self._evaluate_up_to(new_end)
        if is_taken and any(outputs[name] is not earlier.outputs[name] for name in edited):
            self.outputs, self.evaluations = {}, []
        else:
            self.evaluations += earlier.evaluations[old_end:]

    def _is_plain(self) -> bool:
        """With a cycle, a loop or a name that is given twice, a node's evaluation depends on the order of all."""
        has_loop = any(each.call.op in _NEXT_ITERATIONS for each in self.distinct)
        return len(self.outputs) == len(self.nodes) and not self.cycles and not has_loop

    def _evaluate_up_to(self, end: int) -> None:
        outputs, memo, early, evaluations = self.outputs, self._memo, self._early, self.evaluations
        known, settle = outputs.get, outputs.setdefault
        for node in self.nodes[len(evaluations) : end]:
            evaluation = memo.get((node.wiring, *map(known, node.sources)))
            if evaluation is None or early:
                evaluation = early.pop(len(evaluations), None) or evaluation or self._after_producers(len(evaluations))
            settle(node.name, evaluation.outputs)
            evaluations.append(evaluation)

    def _evaluation(self, node: Node, producers: Sequence[Outputs]) -> Evaluation:
        return self._memo.get((node.wiring, *producers)) or self._evaluate(node.wiring, producers)

    def _after_producers(self, first: int) -> Evaluation:
        """Depth first with a stack of our own, since chains are far longer than Python's."""
        nodes, outputs = self.nodes, self.outputs
        if all(source in outputs for source in nodes[first].sources):
            return self._evaluation(nodes[first], [outputs[source] for source in nodes[first].sources])
        path, depth_of = [first], {first: 0}
        pending = [iter(self._awaited(first))]
        in_cycle: set[int] = set()
        while path:
            for source in pending[-1]:
                producer = None if source in outputs else self.index.get(source)
                if producer is None:
                    continue
                if producer not in depth_of:
                    depth_of[producer] = len(path)
                    path.append(producer)
                    pending.append(iter(self._awaited(producer)))
                    break
                if producer not in in_cycle and path[-1] not in in_cycle:
                    start = depth_of[producer]
                    self.cycles.append((path[start : start + _LONGEST_PATH_KEPT], len(path) - start))
                    in_cycle.update(self.cycles[-1][0], path[-1:])
            else:
                pending.pop()
                index = path.pop()
                del depth_of[index]
                node = nodes[index]
                evaluation = self._early[index] = self._evaluation(
                    node, [self._seen(source) for source in node.sources]
                )
                outputs.setdefault(node.name, evaluation.outputs)
        return self._early.pop(first)

    def _seen(self, source: str) -> Outputs:
        return self.outputs.get(source) or (UNKNOWN_OUTPUTS if source in self.index else MISSING)

    def _awaited(self, index: int) -> list[str]:
        """A Merge that closes a loop waits only for its control inputs and for the value that enters the loop."""
        node = self.nodes[index]
        if node.spec.op not in _MERGES:
            return node.sources
        data = [source for source, port in zip(node.sources, node.wiring.ports, strict=True) if port != CONTROL]
        back = {
            each for each in data if each in self.index and self.nodes[self.index[each]].spec.op in _NEXT_ITERATIONS
        }
        entering = [source for source in data if source not in back]
        if not back or not entering:
            return node.sources
        self._loops.append(index)
        controls = [source for source, port in zip(node.sources, node.wiring.ports, strict=True) if port == CONTROL]
        return [entering[0], *controls]

    def _with_back_edges(self, node: Node) -> Evaluation:
        """For the rules, which judge a back edge like any other. Consumers saw the Merge without it."""
        return self._evaluation(node, [self._seen(source) for source in node.sources])


def _same_count(old: Iterable[Node], new: Iterable[Node]) -> int:
    """How many nodes two lists start with alike."""
    differs = list(map(is_not, old, new))
    return differs.index(True) if True in differs else len(differs)


def _edges(nodes: list[Node]) -> list[tuple[str, list[str]]]:
    return [(node.name, node.sources) for node in nodes]

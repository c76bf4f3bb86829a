"""A control input that has lost its `^`, and so counts as a data input."""

from collections.abc import Iterator
from functools import cached_property

from pbtxt.diagnostics import LONGEST, plural, shorten
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.damage.shared_repair import sharing
from pbtxt.kinds.tensorflow.nodes import CONTROL, Node, Port
from pbtxt.lint.rule import Finding, Repair
from pbtxt.message.changes import Append, Change, Replace
from pbtxt.syntax.literals import quote

_RULES = ("input-count", "function-input-count", "output-index")
_SWITCHES = ("Switch", "RefSwitch")


def explained(findings: list[Finding], body: Body, field: str) -> dict[int, Finding]:
    """By their index in `findings`. All inputs that can only be control inputs are mended by one repair."""
    restorer = _Restorer(body, field)
    better: dict[int, Finding] = {}
    certain: dict[int, Finding] = {}
    all_changes: dict[Change, None] = {}
    for at, finding in enumerate(findings):
        if finding.rule not in _RULES or not (lost := restorer.surplus(index := int(finding.place[1]))):
            continue
        is_certain = all(restorer.is_for_control(index, position) for position in lost)
        about_another = finding.rule == "output-index" and finding.place[-1] not in lost
        if about_another or (finding.repair and not is_certain):
            continue
        name = shorten(body.nodes[index].inputs[lost[0]], LONGEST)
        repair = Repair(f"Make `{name}` a control input", tuple(dict.fromkeys(restorer.changes(index, lost))))
        if is_certain:
            hint = f"`{name}` is a control input that has lost its `^`, as happens in `optimize_for_inference`"
            certain[at] = finding._replace(hint=hint, repair=repair)
            all_changes |= dict.fromkeys(repair.changes)
        else:
            better[at] = finding._replace(hint=f"if `{name}` is a control input, it has lost its `^`", repair=repair)
    if (count := len({finding.place[1] for finding in certain.values()})) > 1:
        certain = sharing(Repair(f"Restore the lost `^` in {plural(count, 'node')}", tuple(all_changes)), certain)
    return better | certain


class _Restorer:
    """Positions index a node's `input` field."""

    def __init__(self, body: Body, field: str) -> None:
        self._body, self._field = body, field

    def surplus(self, index: int) -> list[int]:
        """The data inputs that are too many: those whose producer gives nothing, and then the last ones."""
        evaluation = self._body.evaluations[index]
        wanted, positions = evaluation.typed.input_count, evaluation.positions
        # In a function, one input can stand for a whole list.
        if wanted is None or not evaluation.counted or len(set(positions)) < len(positions):
            return []
        lost = sorted(positions, key=lambda position: evaluation.producers[position].tensors == ())[wanted:]
        return sorted(lost) if set(lost).isdisjoint(evaluation.dangling) else []

    def is_for_control(self, index: int, position: int) -> bool:
        evaluation, producer = self._body.evaluations[index], self._producer(index, position)
        if evaluation.typed.input_count == 0 or evaluation.producers[position].tensors == ():
            return True
        # `tf.cond` switches its predicate on itself, only so that each branch has something to wait for.
        return producer is not None and producer.spec.op in _SWITCHES and len(set(producer.inputs[:2])) == 1

    def changes(self, index: int, lost: list[int]) -> Iterator[Change]:
        node, controls = self._body.nodes[index], {}
        for position in lost:
            name, added = self._to_wait_for(index, position)
            controls[position] = "^" + name
            yield from added
        inputs = [controls.get(position, text) for position, text in enumerate(node.inputs)]
        for position, text in enumerate(sorted(inputs, key=lambda text: text[:1] == "^")):
            if text != node.inputs[position]:
                yield Replace((self._field, index, "input", position), quote(text))

    def _producer(self, index: int, position: int) -> Node | None:
        found = self._body.index.get(self._body.nodes[index].sources[position])
        return None if found is None else self._body.nodes[found]

    def _to_wait_for(self, index: int, position: int) -> tuple[str, list[Change]]:
        """To wait for a Switch would run the node in both branches. So it waits for an Identity of its own side."""
        node, producer = self._body.nodes[index], self._producer(index, position)
        source, port = node.sources[position], node.wiring.ports[position]
        outputs = self._body.evaluations[index].producers[position]
        sides = outputs.select(port) if outputs.tensors else None
        if producer is None or producer.spec.op not in _SWITCHES or not sides or not sides[0].dtype:
            return source, []
        if identity := self._identities.get((source, port)):
            return identity, []
        name = f"{source}/branch_{str(port).strip(':').replace(':', '_')}"
        while name in self._body.outputs:
            name += "_"
        side = source + (port if isinstance(port, str) else f":{port}")
        dtype = f'attr {{ key: "T" value {{ type: {dtypes.ENUM_NAMES[dtypes.base(sides[0].dtype)]} }} }}'
        return name, [
            Append((), f'{self._field} {{ name: {quote(name)} op: "Identity" input: {quote(side)} {dtype} }}')
        ]

    @cached_property
    def _identities(self) -> dict[tuple[str, Port], str]:
        """The first Identity of each tensor. One that waits for more than that could close a cycle."""
        return {
            (node.sources[0], node.wiring.ports[0]): node.name
            for node in reversed(self._body.nodes)
            if node.spec.op == "Identity" and len(node.inputs) == 1 and node.wiring.ports[0] != CONTROL
        }

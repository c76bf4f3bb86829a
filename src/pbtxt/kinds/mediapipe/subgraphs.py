"""The graphs of a project that other graphs use as calculators, by their `type`."""

from collections import defaultdict
from typing import Any

from pbtxt.kinds.mediapipe.ports import FIELDS, Slot, net_of, slots_of
from pbtxt.kinds.reach import reached_from
from pbtxt.kinds.wiring.kind import WiredKind
from pbtxt.kinds.wiring.net import Net, Part, Port
from pbtxt.message.place import Place

_TYPE = r"""\btype\s*:\s*["']([A-Za-z_][\w.]*)["']"""
_CALCULATOR = r"""\bcalculator\s*:\s*["']([A-Za-z_][\w.:]*)["']"""
_EXECUTOR = r"""\bexecutor\s*:?\s*[{<][\s\S]{0,500}?\bname\s*:\s*["']([^"'\n]+)["']"""
_DEEPEST = 12

# The slot and the field of an input, and then of an output that it reaches.
_Feed = tuple[Slot | None, str, Slot | None, str]


class Subgraphs:
    """As the file at `path` sees them. Text that has no path belongs to no project."""

    def __init__(self, kind: WiredKind, path: str | None) -> None:
        self._kind, self._path = kind, path
        self._feeds: dict[str, set[_Feed]] = {}

    def _search(self, pattern: str) -> Any:
        return self._kind.files.neighbours.search(self._path, pattern) if self._path else {}

    def named(self, calculator: str) -> dict[str, Any]:
        """By their paths. There may be several, such as one for each platform."""
        # By convention that is a class in C++, and then most graphs need no search.
        if not calculator or calculator.endswith("Calculator"):
            return {}
        paths, descriptor = (
            self._search(_TYPE).get(calculator, ()),
            self._kind.bundle.descriptor("CalculatorGraphConfig"),
        )
        graphs = {path: self._kind.files.neighbours.message(path, descriptor) for path in paths}
        return {path: graph for path, graph in graphs.items() if graph and graph.type == calculator and graph.node}

    def calculators(self) -> dict[str, bool]:
        """All that the project uses or defines, the commonest first; each with whether it is a subgraph."""
        used = self._search(_CALCULATOR)
        with_nodes = {path for paths in used.values() for path in paths}
        types = [
            name for name, paths in self._search(_TYPE).items() if with_nodes.intersection(paths) and self.named(name)
        ]
        return dict.fromkeys(sorted(used, key=lambda name: (-len(used[name]), name)), False) | dict.fromkeys(
            types, True
        )

    def may_declare_executor(self, name: str) -> bool:
        """Whether any graph might, of those that could hold a subgraph."""
        return self._path is None or name in self._search(_EXECUTOR)

    def opened(self, net: Net, depth: int = 0) -> Net:
        """With each subgraph as one part for each of its outputs, which takes only the inputs that reach that."""
        parts = []
        for part in net.parts:
            if not self.named(part.op):
                parts.append(part)
                continue
            feeds, slots = self._feeds_of(part.op, depth), _slots(part)
            for output in part.outputs:
                inputs = [each for each in part.inputs if (*slots[each.place], *slots[output.place]) in feeds]
                parts.append(part._replace(inputs=inputs, outputs=[output]))
        return Net(parts, net.inputs, net.outputs)

    def _feeds_of(self, calculator: str, depth: int) -> set[_Feed]:
        """Each input with each output that it reaches, in every graph of the name, by a way that has no back edge."""
        if calculator not in self._feeds:
            self._feeds[calculator] = set()
            if depth < _DEEPEST:
                nets = [self.opened(net_of(graph), depth + 1) for graph in self.named(calculator).values()]
                self._feeds[calculator] = set.intersection(*map(_feeds_in, nets))
        return self._feeds[calculator]


def _slots(part: Part | Net) -> dict[Place, tuple[Slot | None, str]]:
    """The slot and the field of each port, by its place."""
    found: dict[Place, tuple[Slot | None, str]] = {}
    for field in FIELDS:
        ports = [each for each in [*part.inputs, *part.outputs] if each.place[-2] == field]
        slots = slots_of([each.before + each.name for each in ports])
        found |= {port.place: (slot, field) for port, slot in zip(ports, slots, strict=True)}
    return found


def _feeds_in(net: Net) -> set[_Feed]:
    onward: defaultdict[object, list[Port]] = defaultdict(list)
    for part in net.parts:
        for port in part.inputs:
            onward[port.symbol] += [] if port.is_back_edge else part.outputs
    slots, feeds = _slots(net), set()
    for start in net.inputs:
        reached = reached_from([start.symbol], lambda symbol: [port.symbol for port in onward[symbol]])
        feeds |= {(*slots[start.place], *slots[end.place]) for end in net.outputs if end.symbol in reached}
    return feeds

"""A graph's nodes with each call replaced by the body that it runs."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.nodes import CONTROL, Node, Port, split_input

# Past these, calls stay closed. Functions that call each other twice would multiply without end.
_MOST_NODES, _DEEPEST = 50_000, 16


class Instance:
    """One run of a graph or function. `caller` is the node that calls it."""

    def __init__(self, nodes: NodeList, body: Body, caller: Inlined | None = None) -> None:
        self.nodes, self.body, self.caller = nodes, body, caller
        self.depth: int = caller.instance.depth + 1 if caller else 0
        # The calls that are opened, by their index.
        self.callees: dict[int, Instance] = {}


class Inlined(NamedTuple):
    instance: Instance
    at: int

    @property
    def node(self) -> Node:
        return self.instance.body.nodes[self.at]

    @property
    def evaluation(self) -> Evaluation:
        return self.instance.body.evaluations[self.at]

    @property
    def name(self) -> str:
        """A call that is its function's only one adds no scope, since TensorFlow wraps a model in several such."""
        caller = self.instance.caller
        while caller and len(caller.instance.callees) == 1:
            caller = caller.instance.caller
        return f"{caller.name}/{self.node.name}" if caller else self.node.name


def inlined(nodes: NodeList, wanted: Container[str] | None = None, opens_calls: bool = True) -> list[Inlined]:
    """`wanted` picks among the outermost nodes."""
    found, pending = [], [top := Instance(nodes, nodes.body)]
    size = len(nodes.nodes)
    for instance in pending:
        for at, evaluation in enumerate(instance.body.evaluations):
            if instance is top and wanted is not None and instance.body.names[at] not in wanted:
                continue
            body, each = evaluation.body, Inlined(instance, at)
            if opens_calls and body and body.nodes and size < _MOST_NODES and instance.depth < _DEEPEST:
                instance.callees[at] = Instance(NodeList(nodes.held, nodes.graph, body.function), body, each)
                pending.append(instance.callees[at])
                size += len(body.nodes)
            else:
                found.append(each)
    return found


def producers(each: Inlined) -> Iterator[tuple[int, Inlined]]:
    """With the position of each input. They are followed out of a function's arguments, and into a call's results."""
    for position, (source, port) in enumerate(zip(each.node.sources, each.node.wiring.ports, strict=True)):
        if found := _producer(each.instance, source, port):
            yield position, found


def _producer(instance: Instance, source: str, port: Port) -> Inlined | None:
    # Calls that hand a tensor round in a ring are a fault, which must not hang the picture.
    seen = set()
    while (instance, source, port) not in seen:
        seen.add((instance, source, port))
        if (at := instance.body.index.get(source)) is None:
            if (caller := instance.caller) is None or source not in instance.body.arguments:
                return None
            positions, argument = caller.evaluation.positions, list(instance.body.arguments).index(source)
            if argument >= len(positions):
                return None
            position = positions[argument]
            instance, source, port = caller.instance, caller.node.sources[position], caller.node.wiring.ports[position]
        elif (callee := instance.callees.get(at)) is None:
            return Inlined(instance, at)
        elif port == CONTROL or (result := _result(callee, port)) is None:
            return None
        else:
            instance, (source, port) = callee, split_input(result, in_function=True)
    return None


def _result(callee: Instance, port: Port) -> str | None:
    """What a function gives for an output of its call, which is named by number, or `:name:0` after the result."""
    function = callee.body.owner.proto
    names = [arg.name for arg in function.signature.output_arg]
    name, _, number = str(port).removeprefix(":").rpartition(":")
    if name not in names:
        name = dict(zip(map(str, range(len(names))), names, strict=True)).get(number, "")
    return function.ret.get(name)

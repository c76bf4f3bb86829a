"""Removing nodes that only pass their input on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.graph import resolve
from pbtxt.kinds.tensorflow.mentions import COLOCATED, node_mentions
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.nodes import CONTROL, Node
from pbtxt.kinds.tensorflow.serialized import serialized_in
from pbtxt.kinds.tensorflow.summary.ends import VARIABLE_OPS
from pbtxt.message.changes import Append, Change, Remove, Replace
from pbtxt.message.names import Mention
from pbtxt.syntax.literals import quote

# These make no difference to any result, and the next to none but gradients.
_IDLE = ("Identity", "Snapshot")
_FOR_GRADIENTS = ("StopGradient", "PreventGradient")
# What someone who points at one node may want gone, though it checks something or can be fed.
PASS_THROUGH = (
    *(*_IDLE, *_FOR_GRADIENTS, "RefIdentity", "GuaranteeConst", "DeepCopy", "CheckNumerics", "CheckNumericsV2"),
    *("EnsureShape", "PlaceholderWithDefault", "DebugIdentity", "Dropout"),
)


class _Origin(NamedTuple):
    """What takes a removed node's place."""

    node: str
    tensor: str


def remove_identities(top: NodeList, kept: Set[str] = frozenset()) -> Iterator[Change]:
    """Outputs stay, since callers fetch them by name. So does a copy to another device, or a wait for another node."""
    can_train = any(node.spec.op in VARIABLE_OPS for node in top.nodes) or not top.nodes
    ops = _IDLE if can_train else _IDLE + _FOR_GRADIENTS
    for nodes in top.with_functions():
        devices = {node.name: node.spec.device for node in nodes.nodes}
        names = {
            node.name
            for node in nodes.nodes
            if node.spec.op in ops and len(node.inputs) == 1 and node.spec.device in ("", devices.get(node.sources[0]))
        }
        uses = _uses(nodes, names if nodes.function else names - kept)
        yield from _bypass(nodes, {name: found for name, found in uses.items() if _is_inner(found)})


def bypass_node(nodes: NodeList, name: str) -> list[Change]:
    """Empty where the graph would not mean the same without the node."""
    return list(_bypass(nodes, _uses(nodes, {name})))


def _uses(nodes: NodeList, names: Set[str]) -> dict[str, list[Mention]]:
    """Where others name each node. One is left out if that is in doubt, or if not all can be changed."""
    definitions, uses = defaultdict[str, int](int), defaultdict[str, list[Mention]](list)
    for each in node_mentions(nodes, names) if names else ():
        if each.defines:
            definitions[each.symbol.name] += 1
        else:
            uses[each.symbol.name].append(each)
    serialized = serialized_in(nodes)
    collected = {name for each in serialized for name in each.nodes}
    unread = [each for each in serialized if not each.type_name]
    return {
        name: uses[name]
        for name, count in definitions.items()
        if count == 1 and name not in collected and not any(each.may_hide(name) for each in unread)
    }


def _is_input(use: Mention) -> bool:
    return use.place[-2] == "input"


def _is_inner(uses: list[Mention]) -> bool:
    """Whether another node takes its output, and nothing but nodes names it."""
    has_consumer = any(_is_input(use) and not use.before for use in uses)
    return has_consumer and all(_is_input(use) or use.before == COLOCATED for use in uses)


def _bypass(nodes: NodeList, uses: dict[str, list[Mention]]) -> Iterator[Change]:
    origins: dict[str, _Origin] = {}
    for index in _producers_first(nodes, uses):
        node = nodes.nodes[index]
        origin = origins.get(node.sources[0], _Origin(node.sources[0], node.inputs[0]))
        if _can_go(nodes, node, origin, uses[node.name]):
            origins[node.name] = origin
            yield Remove(nodes.place_of(index))
            yield from (Replace(use.place, quote(_new_text(use, origin))) for use in uses[node.name])
            yield from _handed_on(nodes, node.inputs[1:], uses[node.name])


def _producers_first(nodes: NodeList, names: Iterable[str]) -> Iterator[int]:
    """So that of a chain, each node knows what became of the one before."""
    index = nodes.body.index if names else {}
    waiting = {name for name in names if name in index and nodes.nodes[index[name]].inputs}
    for name in sorted(waiting):
        chain = []
        while name in waiting:
            waiting.remove(name)
            chain.append(index[name])
            name = nodes.nodes[index[name]].sources[0]
        yield from reversed(chain)


def _can_go(nodes: NodeList, node: Node, origin: _Origin, uses: list[Mention]) -> bool:
    data, *controls = node.wiring.ports
    body = nodes.body
    if data == CONTROL or any(each != CONTROL for each in controls) or origin.node == node.name:
        return False
    # Such a node fixes the moment at which a variable is read. Its consumers would read it later.
    if node.spec.op != "RefIdentity" and any(
        dtypes.is_ref(each.dtype) for each in resolve(body, origin.tensor)[1] or ()
    ):
        return False
    # To wait for one side of a Switch is not to wait for the Switch, and an argument is no node at all.
    producer = body.index.get(origin.node)
    is_awaitable = producer is not None and "Switch" not in nodes.nodes[producer].spec.op
    return all(_can_take_over(nodes, use, is_awaitable, bool(controls)) for use in uses)


def _can_take_over(nodes: NodeList, use: Mention, is_awaitable: bool, has_controls: bool) -> bool:
    if use.before == COLOCATED:
        return is_awaitable or nodes.function is None
    # A caller feeds a signature's input, so it is not the tensor that it otherwise passes on.
    if "signature_def" in use.place and "inputs" in use.place:
        return False
    if _names_node(use) and not is_awaitable:
        return False
    # Only a node can take over control inputs, and a Merge would not wait for them in the same way.
    return not has_controls or (_is_input(use) and "Merge" not in _consumer(nodes, use).spec.op)


def _consumer(nodes: NodeList, use: Mention) -> Node:
    return nodes.nodes[int(use.place[-3])]


def _names_node(use: Mention) -> bool:
    """Whether it is the node that is meant, rather than its output."""
    return bool(use.before) or not (use.after or _is_input(use))


def _new_text(use: Mention, origin: _Origin) -> str:
    if _names_node(use):
        return use.before + origin.node
    needs_port = not _is_input(use) and "ret" not in use.place and ":" not in origin.tensor
    return f"{origin.tensor}:0" if needs_port else origin.tensor


def _handed_on(nodes: NodeList, controls: list[str], uses: list[Mention]) -> Iterator[Change]:
    """A node's control inputs, to each consumer that lacks them."""
    consumers = {use.place[:-2]: _consumer(nodes, use) for use in uses if controls and _is_input(use)}
    for place, consumer in consumers.items():
        yield from (Append(place, f"input: {quote(each)}") for each in controls if each not in consumer.inputs)

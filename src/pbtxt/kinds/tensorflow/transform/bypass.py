"""Removing a node that only passes its input on."""

from __future__ import annotations

from collections.abc import Iterator

from pbtxt.ide.navigation import Occurrence, references
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.editor.snapshot import GraphSnapshot
from pbtxt.kinds.tensorflow.graph import resolve
from pbtxt.kinds.tensorflow.mentions import is_named_in_bytes
from pbtxt.kinds.tensorflow.nodes import split_input
from pbtxt.lint.rule import Repair
from pbtxt.message.changes import Append, Change, Remove, Replace
from pbtxt.syntax.literals import quote
from pbtxt.syntax.view import SyntaxNode

_PASS_THROUGH = (
    *("Identity", "RefIdentity", "Snapshot", "StopGradient", "PreventGradient", "GuaranteeConst", "DeepCopy"),
    *("CheckNumerics", "CheckNumericsV2", "EnsureShape", "PlaceholderWithDefault", "DebugIdentity", "Dropout"),
)


def bypasses(snapshot: GraphSnapshot, inside: SyntaxNode) -> Iterator[Repair]:
    node = snapshot.enclosing(inside, "NodeDef")
    if node and node.parent and node.text_of("op") in _PASS_THROUGH and (changes := _bypass(snapshot, node)):
        yield Repair(f"Remove `{node.text_of('name')}` and rewire its consumers", tuple(changes))


def _bypass(snapshot: GraphSnapshot, node: SyntaxNode) -> list[Change]:
    """Empty where the graph would not mean the same without the node."""
    inputs = [each.scalar() for each in node.all("input")]
    data, controls = [each for each in inputs if each[:1] != "^"], [each for each in inputs if each[:1] == "^"]
    body = snapshot.body_at(node)
    if body is None or len(data) != 1 or _reads_variable(body, node.text_of("op"), data[0]):
        return []
    source, _ = split_input(data[0], body.function is not None)
    is_branch = source in body.index and "Switch" in body.nodes[body.index[source]].spec.op
    uses = _uses(snapshot, node)
    if uses is None or not all(_can_take_over(use, is_branch, bool(controls)) for use in uses):
        return []
    rewired = [Replace(use.mention.place, quote(_new_text(use, source, data[0]))) for use in uses]
    return [Remove(snapshot.place_of(node)), *rewired, *_handed_on(controls, uses)]


def _uses(snapshot: GraphSnapshot, node: SyntaxNode) -> list[Occurrence] | None:
    """Where others name the node. None if that is in doubt, or not all can be changed."""
    label = node.get("name")
    found = references(snapshot, label.value_start) if label and not node.item.flawed else []
    if sum(each.mention.defines for each in found) != 1:
        return None
    if is_named_in_bytes(snapshot, found[0].mention.symbol) or _is_fed_by_name(snapshot, found):
        return None
    return [each for each in found if not node.start <= each.span[0] < node.end]


def _can_take_over(use: Occurrence, is_branch: bool, has_controls: bool) -> bool:
    """To wait for one side of a Switch is not to wait for the Switch; and only a node can take over control inputs."""
    is_colocation = use.node.name == "s"
    return is_colocation or not ((is_branch and _names_node(use)) or (has_controls and use.node.name != "input"))


def _new_text(use: Occurrence, source: str, tensor: str) -> str:
    if _names_node(use):
        return use.mention.before + source
    return tensor if use.node.name in ("input", "value") or ":" in tensor else f"{tensor}:0"


def _handed_on(controls: list[str], uses: list[Occurrence]) -> Iterator[Change]:
    """The node's control inputs, to each consumer that lacks them."""
    consumers = {use.mention.place[:-2]: use.node.owner for use in uses if use.node.name == "input"}
    for place, consumer in consumers.items():
        has = [each.scalar() for each in consumer.all("input")] if consumer else []
        yield from (Append(place, f"input: {quote(each)}") for each in controls if each not in has)


def _is_fed_by_name(snapshot: GraphSnapshot, uses: list[Occurrence]) -> bool:
    """A caller feeds a signature's input, so it is not the tensor that it otherwise passes on."""
    return any(snapshot.enclosing(each.node, "SignatureDef.InputsEntry") for each in uses)


def _reads_variable(body: Body, op: str, source: str) -> bool:
    """Such a node fixes the moment at which the variable is read. Its consumers would read it later."""
    tensors = resolve(body, source)[1]
    return op != "RefIdentity" and any(dtypes.is_ref(each.dtype) for each in tensors or ())


def _names_node(use: Occurrence) -> bool:
    """Whether it is the node that is meant, rather than its output."""
    return bool(use.mention.before) or (not use.mention.after and use.node.name != "input")

"""Removing a node that only passes its input on."""

from __future__ import annotations

from collections.abc import Iterator

from pbtxt.ide.navigation import Occurrence, references
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.editor.mentions import is_named_in_bytes
from pbtxt.kinds.tensorflow.editor.snapshot import GraphSnapshot
from pbtxt.kinds.tensorflow.graph import resolve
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
    label, body = node.get("name"), snapshot.body_at(node)
    inputs = [each.scalar() for each in node.all("input")]
    data, controls = [each for each in inputs if each[:1] != "^"], [each for each in inputs if each[:1] == "^"]
    found = references(snapshot, label.value_start) if label and len(data) == 1 and not node.item.flawed else []
    if (
        body is None
        or sum(each.mention.defines for each in found) != 1
        or is_named_in_bytes(snapshot, found[0].mention.symbol)
    ):
        return []
    if _is_fed_by_name(snapshot, found) or _reads_variable(body, node.text_of("op"), data[0]):
        return []
    source, _ = split_input(data[0], body.function is not None)
    is_branch = source in body.index and "Switch" in body.nodes[body.index[source]].spec.op
    changes: list[Change] = [Remove(snapshot.place_of(node))]
    given_controls = set()
    for use in [each for each in found if not node.start <= each.span[0] < node.end]:
        by_node, consumer = _names_node(use), use.node.owner
        # To wait for one side of a Switch is not to wait for the Switch; and only a node can take over control inputs.
        if (by_node and is_branch and use.node.name != "s") or (controls and use.node.name not in ("input", "s")):
            return []
        tensor = data[0] if use.node.name in ("input", "value") or ":" in data[0] else f"{data[0]}:0"
        changes.append(Replace(use.mention.place, quote(use.mention.before + source if by_node else tensor)))
        if consumer and use.node.name == "input" and consumer.start not in given_controls:
            given_controls.add(consumer.start)
            has = [each.scalar() for each in consumer.all("input")]
            changes += [Append(use.mention.place[:-2], f"input: {quote(each)}") for each in controls if each not in has]
    return changes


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

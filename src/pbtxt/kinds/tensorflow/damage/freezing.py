"""Ops that still need a variable after freezing has made it a Const."""

import re
from collections.abc import Iterator

from pbtxt.diagnostics import LONGEST, shorten
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.consumers import consumers_in
from pbtxt.kinds.tensorflow.damage.shared_repair import sharing
from pbtxt.kinds.tensorflow.nodes import CONTROL, Node
from pbtxt.lint.rule import Finding, Repair
from pbtxt.message.changes import Change, Remove, Replace
from pbtxt.message.place import Place
from pbtxt.syntax.literals import quote

# They hand on whatever they are given, be it a value or a resource. Each has a twin for references, like `RefSwitch`.
_CARRIERS = ("Identity", "Switch", "Enter", "Exit", "Merge", "NextIteration")
# What these give is the variable's new value.
_ARITHMETIC = {"AssignAdd": "Add", "AssignSub": "Sub"}
_is_update = re.compile("(Resource)?(Assign|Apply|SparseApply|Scatter)").match
# A string stands for a queue or a table.
_NO_WEIGHTS = (dtypes.UNKNOWN, dtypes.RESOURCE, dtypes.NUMBERS["string"])
_NAMED_OPS = 4


def explained(findings: list[Finding], body: Body, field: str) -> dict[int, Finding]:
    """By their index in `findings`. One repair rewrites every such op, also those that only the first one hid."""
    frozen: dict[int, int] = {}
    origins: dict[int, int] = {}
    for at, finding in enumerate(findings):
        if finding.rule in ("ref-input", "input-type"):
            index, position = int(finding.place[1]), int(finding.place[3])
            constant = _constant_behind(body, index, position, origins)
            if constant is not None and _wants_variable(body, index, position):
                frozen[at] = constant
    if not frozen:
        return {}
    users = _users(body, {int(findings[at].place[1]): constant for at, constant in frozen.items()})
    ops: dict[int, dict[str, None]] = {}
    for index, constant in users.items():
        ops.setdefault(constant, {})[f"`{shorten(body.nodes[index].spec.op)}`"] = None
    better = {}
    for at, constant in frozen.items():
        *others, last = list(ops.get(constant) or ops[users[int(findings[at].place[1])]])[:_NAMED_OPS]
        left = f"{', '.join(others)} and {last}" if others else last
        name = shorten(body.names[constant], LONGEST)
        hint = f"freezing made the variable `{name}` a `Const`, but left {left} on it"
        better[at] = findings[at]._replace(hint=hint, repair=None)
    rewrites = [_on_value(body, (field, index), _dtype(body, constant)) for index, constant in users.items()]
    # A function's inputs spell the names of their producers' outputs, which change with the op.
    if body.function or not all(rewrites):
        return better
    changes = tuple([change for rewrite in rewrites for change in rewrite])
    return sharing(Repair("Use the frozen variables' values, and drop their updates", changes), better)


def _dtype(body: Body, constant: int) -> int:
    return int(body.evaluations[constant].call.values.get("dtype", dtypes.UNKNOWN))


def _wants_variable(body: Body, index: int, position: int) -> bool:
    evaluation = body.evaluations[index]
    pairs = zip(evaluation.positions, evaluation.slots, strict=False)
    return any(at == position and (dtypes.is_ref(slot.dtype) or slot.dtype == dtypes.RESOURCE) for at, slot in pairs)


def _constant_behind(body: Body, index: int, position: int, origins: dict[int, int]) -> int | None:
    """The Const that an input hands on. `origins` keeps where each walk ended, since many may share a long chain."""
    passed: dict[int, None] = {}
    at = body.index.get(body.nodes[index].sources[position])
    while at is not None and at not in origins and at not in passed:
        passed[at], node = None, body.nodes[at]
        if node.spec.op in _CARRIERS and node.sources and node.wiring.ports[0] != CONTROL:
            at = body.index.get(node.sources[0], at)
    if at is None:
        return None
    origin = origins.get(at, at)
    origins |= dict.fromkeys(passed, origin)
    is_weight = body.nodes[origin].spec.op == "Const" and _dtype(body, origin) not in _NO_WEIGHTS
    return origin if is_weight else None


def _users(body: Body, first: dict[int, int]) -> dict[int, int]:
    """Each node that takes a frozen variable as a variable, with the Const that it has become."""
    consumers, users, pending = consumers_in(body), dict(first), list(first)
    for producer in pending:
        for index, position in consumers[body.names[producer]]:
            if index not in users and _wants_variable(body, index, position):
                users[index] = users[producer]
                pending.append(index)
    return users


def _on_value(body: Body, place: Place, dtype: int) -> list[Change]:
    """What makes a node work on a plain tensor. Empty if no op would do."""
    index = int(place[1])
    node, evaluation = body.nodes[index], body.evaluations[index]
    op, attrs, data = node.spec.op, node.spec.attrs, evaluation.positions
    if op in _CARRIERS:
        # What it recorded is the shape of a handle.
        retyped = Replace((*place, "attr", "T", "value", "type"), dtypes.ENUM_NAMES[dtype])
        return [retyped, *_without(node, place, ["_output_shapes"])] if "T" in attrs else []
    if op.removeprefix("Ref") in _CARRIERS:
        return [Replace((*place, "op"), quote(op.removeprefix("Ref")))]
    if op in _ARITHMETIC:
        return list(_as_op(node, place, _ARITHMETIC[op], {"T": "T"}))
    if op == "ReadVariableOp":
        return list(_as_op(node, place, "Identity", {"dtype": "T"}))
    if op == "ResourceGather" and not evaluation.call.values.get("batch_dims"):
        return list(_as_op(node, place, "Gather", {"dtype": "Tparams", "Tindices": "Tindices"}))
    if op == "ResourceGatherNd":
        return list(_as_op(node, place, "GatherNd", {"dtype": "Tparams", "Tindices": "Tindices"}))
    if _is_update(op) and evaluation.outputs.tensors == ():
        return [*_as_op(node, place, "NoOp", {}), *_keeping(node, place, data, [])]
    if _is_update(op) and "T" in attrs:
        result = data[1] if op == "Assign" else data[0]
        return [*_as_op(node, place, "Identity", {"T": "T"}), *_keeping(node, place, data, [result])]
    return []


def _as_op(node: Node, place: Place, op: str, keys: dict[str, str]) -> Iterator[Change]:
    """`keys` has the new name of each attr that stays."""
    yield Replace((*place, "op"), quote(op))
    for old, new in keys.items():
        if old != new and old in node.spec.attrs:
            yield Replace((*place, "attr", old, "key"), quote(new))
    yield from _without(node, place, [key for key in node.spec.attrs if key not in keys and key[:1] != "_"])


def _without(node: Node, place: Place, keys: list[str]) -> list[Change]:
    return [Remove((*place, "attr", key)) for key in keys if key in node.spec.attrs]


def _keeping(node: Node, place: Place, data: list[int], kept: list[int]) -> Iterator[Change]:
    """The other data inputs become control inputs, so that the node still runs after them."""
    inputs = [node.inputs[position] for position in kept]
    inputs += ["^" + node.sources[position] for position in data if position not in kept]
    for position, text in zip(data, inputs, strict=True):
        if text != node.inputs[position]:
            yield Replace((*place, "input", position), quote(text))

"""What Triton refuses in a model's batching, queues and sequences."""

from typing import Any

from pbtxt.diagnostics import shorten
from pbtxt.kinds.triton.ensemble import enum_name
from pbtxt.kinds.triton.examples import model
from pbtxt.kinds.triton.model_rules import rule
from pbtxt.kinds.wiring.rules import Config
from pbtxt.lint.rule import Finding, Findings
from pbtxt.message.place import Place

_DELAY = 1
_TRUTH_FIELDS = ("int32_false_true", "fp32_false_true", "bool_false_true")
_ID_TYPES = ("TYPE_UINT64", "TYPE_INT64", "TYPE_UINT32", "TYPE_INT32", "TYPE_STRING")


@rule(
    "batch-size",
    reason="`max_batch_size` is not negative, and each preferred batch size is from 1 to that. The least use of a "
    "sequence batcher's slots is a share from 0 to 1.",
    bad=model("dynamic_batching { preferred_batch_size: [4, 16] }"),
    good=model("dynamic_batching { preferred_batch_size: [4, 8] }"),
    fix="Raise `max_batch_size`, or lower the preferred size.",
)
def batch_size(config: Config) -> Findings:
    message, most = config.message, config.message.max_batch_size
    if most < 0:
        yield Finding(("max_batch_size",), "`max_batch_size` cannot be negative", "0 turns batching off")
        return
    batchers = {
        ("dynamic_batching",): message.dynamic_batching,
        ("sequence_batching", "oldest"): message.sequence_batching.oldest,
    }
    for place, batcher in batchers.items():
        for at, size in enumerate(batcher.preferred_batch_size):
            if not 1 <= size <= most:
                problem = "must be at least 1" if size < 1 else f"is above the `max_batch_size` of {most}"
                yield Finding((*place, "preferred_batch_size", at), f"the preferred batch size {size} {problem}")
    if not 0 <= (share := message.sequence_batching.direct.minimum_slot_utilization) <= 1 and share == share:
        yield Finding(("sequence_batching", "direct", "minimum_slot_utilization"), "this is a share from 0 to 1")


@rule(
    "queue-priority",
    reason="With `priority_levels`, the default level and those of the queue policies are from 1 to that number. To "
    "`preserve_ordering`, there is one level, and no request that times out is delayed.",
    bad=model("dynamic_batching { priority_levels: 2 }"),
    good=model("dynamic_batching { priority_levels: 2 default_priority_level: 2 }"),
    fix="Give a level in the range.",
)
def queue_priority(config: Config) -> Findings:
    batcher, top = config.message.dynamic_batching, ("dynamic_batching",)
    levels = batcher.priority_levels
    policies: dict[Place, Any] = {(*top, "default_queue_policy"): batcher.default_queue_policy}
    if levels and not 1 <= batcher.default_priority_level <= levels:
        field = "default_priority_level" if batcher.default_priority_level else "priority_levels"
        yield Finding((*top, field), f"`default_priority_level` must be from 1 to {levels}")
    for level, policy in sorted(batcher.priority_queue_policy.items()):
        policies[*top, "priority_queue_policy", level, "value"] = policy
        if levels and not 1 <= level <= levels:
            yield Finding((*top, "priority_queue_policy", level), f"the level {level} is not from 1 to {levels}")
    if batcher.preserve_ordering and levels > 1:
        yield Finding((*top, "preserve_ordering"), "the order cannot be preserved with several priority levels")
    for place, policy in policies.items() if batcher.preserve_ordering else ():
        if policy.default_timeout_microseconds and policy.timeout_action == _DELAY:
            yield Finding((*place, "timeout_action"), "the order cannot be preserved if requests are delayed")


def _sequences(inside: str) -> str:
    return model("sequence_batching {", f"  {inside}", "}")


_START = 'control_input { name: "start" control { kind: CONTROL_SEQUENCE_START int32_false_true: [%s] } }'


@rule(
    "sequence-control",
    reason="Each control input has a name of its own, and each kind of control comes once. A start, end or ready "
    "signal has one pair of values for false and true. A correlation id has none, and is an integer of 32 or 64 bits "
    "or a string.",
    bad=_sequences(_START % "1"),
    good=_sequences(_START % "0, 1"),
    fix="Give what that kind of control needs.",
)
def sequence_control(config: Config) -> Findings:
    names, kinds = set(), set()
    for index, control_input in enumerate(config.message.sequence_batching.control_input):
        place, name = ("sequence_batching", "control_input", index), control_input.name
        if not name or name in names:
            yield Finding(place, f"the control input `{shorten(name)}` is given twice" if name else "it has no `name`")
        names.add(name)
        for at, control in enumerate(control_input.control):
            kind = enum_name(control, "kind")
            if problem := f"there is another `{kind}`" if kind in kinds else _control_problem(control, kind):
                yield Finding((*place, "control", at), problem)
            kinds.add(kind)


def _control_problem(control: Any, kind: str) -> str:
    given = [field for field in _TRUTH_FIELDS if getattr(control, field)]
    if kind != "CONTROL_SEQUENCE_CORRID":
        if len(given) != 1:
            return f"`{kind}` needs just one of {', '.join(_TRUTH_FIELDS)}"
        return "" if len(getattr(control, given[0])) == 2 else f"`{given[0]}` needs two values: for false and for true"
    if given:
        return f"`{kind}` takes a `data_type`, and no `{given[0]}`"
    return (
        ""
        if enum_name(control, "data_type") in _ID_TYPES
        else f"the `data_type` of `{kind}` is one of {', '.join(_ID_TYPES)}"
    )


_STATE = (
    'state {\n    input_name: "old" output_name: "new" data_type: TYPE_FP32 dims: [-1]\n'
    '    initial_state { name: "zeros" data_type: TYPE_FP32 dims: [%d] zero_data: true }\n  }'
)


@rule(
    "sequence-state",
    reason="A state has at most one `initial_state`. That has a name, the state's data type, fixed dims that fit the "
    "state's, and either `zero_data` or a `data_file`.",
    bad=_sequences(_STATE % -1),
    good=_sequences(_STATE % 4),
    fix="Make the initial state one that the state can hold.",
)
def sequence_state(config: Config) -> Findings:
    started = set()
    for index, state in enumerate(config.message.sequence_batching.state):
        place = ("sequence_batching", "state", index, "initial_state")
        if len(state.initial_state) > 1:
            yield Finding((*place, 1), "a state has at most one `initial_state`")
        elif state.initial_state:
            is_again = state.input_name in started
            if (
                problem := f"another state has the input `{shorten(state.input_name)}`"
                if is_again
                else _state_problem(state)
            ):
                yield Finding((*place, 0), problem)
            started.add(state.input_name)


def _state_problem(state: Any) -> str:
    first = state.initial_state[0]
    if not first.name:
        return "the initial state has no `name`"
    if first.data_type != state.data_type:
        return f"the initial state is {enum_name(first, 'data_type')}, but the state is {enum_name(state, 'data_type')}"
    if -1 in first.dims:
        return "the dims of an initial state cannot vary"
    if len(first.dims) != len(state.dims) or any(b not in (a, -1) for a, b in zip(first.dims, state.dims, strict=True)):
        return f"the initial state is {shorten(str(first.dims))}, but the state is {shorten(str(state.dims))}"
    return "" if first.WhichOneof("state_data") else "the initial state needs `zero_data` or a `data_file`"

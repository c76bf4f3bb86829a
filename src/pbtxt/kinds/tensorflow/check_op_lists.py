"""Running the rules over an op list, an op history, or two versions of an op list."""

import os
from collections.abc import Iterator, Sequence

from pbtxt import wire
from pbtxt.diagnostics import shorten
from pbtxt.kinds.tensorflow.protos import OpDef
from pbtxt.kinds.tensorflow.rules import changes as op_changes
from pbtxt.kinds.tensorflow.rules import ops
from pbtxt.kinds.tensorflow.rules.changes import op_removed, op_renamed
from pbtxt.kinds.tensorflow.rules.ops import duplicate_op
from pbtxt.kinds.tensorflow.rules.subjects import ChangeRule, OpRule
from pbtxt.kinds.tensorflow.settings import HISTORY
from pbtxt.lint.judge import Analysis, Subject
from pbtxt.lint.rule import Finding, rules_in
from pbtxt.slips import nearest

# The findings of each op by its bytes, which an editor keeps from one version of a file to the next.
_Judged = dict[bytes, tuple[OpDef, list[Finding]]]
# How many new ops of a removed op's signature are tried as its new name.
_MOST_ALIKE = 20
_OP_RULES = rules_in(ops, of_class=OpRule)
_CHANGE_RULES = rules_in(op_changes, of_class=ChangeRule)


def _about(op: OpDef) -> str:
    return f"op `{shorten(op.name)}`"


def check_op(op: OpDef) -> list[Finding]:
    return [finding for rule in _OP_RULES for finding in rule.run(op)]


class _ListAnalysis(Analysis):
    def __init__(self, subject: Subject, earlier: _Judged) -> None:
        findings, self.judged = _check_list(subject.data, _is_history(subject), earlier)
        super().__init__(subject, findings)


def analyse_ops(subject: Subject, earlier: Analysis | None) -> Analysis:
    if subject.type_name == "OpDef":
        return Analysis(subject, check_op(OpDef.FromString(subject.data)))
    return _ListAnalysis(subject, earlier.judged if isinstance(earlier, _ListAnalysis) else {})


def _is_history(subject: Subject) -> bool:
    if (given := subject.settings[HISTORY]) is not None or subject.path is None:
        return bool(given)
    return any(part.startswith("ops_history") for part in os.path.abspath(subject.path).split(os.sep)[-2:])


def _check_list(data: bytes, is_history: bool, earlier: _Judged) -> tuple[list[Finding], _Judged]:
    findings: list[Finding] = []
    known: _Judged = {}
    latest: dict[str, tuple[int, OpDef]] = {}
    for index, chunk in enumerate(wire.values(data, 1)):
        if (judged := earlier.get(chunk)) is None:
            op = OpDef.FromString(chunk)
            judged = (op, check_op(op))
        op, own = known[chunk] = judged
        findings += [finding.below(("op", index), _about(op)) for finding in own]
        if op.name in latest:
            findings += _repeated(index, op, *latest[op.name], is_history)
        if is_history or op.name not in latest:
            latest[op.name] = (index, op)
    return findings, known


def _repeated(index: int, op: OpDef, earlier_index: int, earlier: OpDef, is_history: bool) -> list[Finding]:
    place = ("op", earlier_index, "name")
    if not is_history:
        finding = Finding(("op", index, "name"), f"{_about(op)}: the name is taken")
        return [finding._replace(related=((place, "the first of this name"),)).of(duplicate_op)]
    # A history records changed defaults on purpose, and a step that breaks is one finding.
    breaks = [finding for finding in changes(earlier, op) if not finding.rule.startswith("default-")]
    if not breaks:
        return []
    hint = "; ".join(["this breaks graphs of the version before", *[each.message for each in breaks[1:]]])
    first = breaks[0].below(("op", index), _about(op))
    return [first._replace(severity="warning", hint=hint, related=((place, "the version before"),))]


def changes(old: OpDef, new: OpDef) -> list[Finding]:
    return [finding for rule in _CHANGE_RULES for finding in rule.run(old, new)]


def compare_op_lists(old: Sequence[OpDef], new: Sequence[OpDef]) -> Iterator[Finding]:
    """Of ops with one name, as in a history, the last counts."""
    for name, finding in _breaks(old, new):
        # TensorFlow makes no promise about its internal ops.
        yield finding._replace(severity="warning") if name[:1] == "_" else finding


def _breaks(old: Sequence[OpDef], new: Sequence[OpDef]) -> Iterator[tuple[str, Finding]]:
    before = {op.name: op for op in old}
    after = {op.name: (index, op) for index, op in enumerate(new)}
    added: dict[object, list[str]] = {}
    for _, op in after.values():
        if op.name not in before:
            added.setdefault(_nameless(op), []).append(op.name)
    # Where the last op so far that is in both lists stands in the new one.
    index = -1
    for name, op in before.items():
        if name in after:
            index, current = after[name]
            # By their bytes, so that 0.0 differs from -0.0.
            if current.SerializeToString() != op.SerializeToString():
                yield from ((name, finding.below(("op", index), _about(op))) for finding in changes(op, current))
            continue
        alike = added.get(_nameless(op), [])[:_MOST_ALIKE]
        if renamed := next((other for other in alike if _is_variation(name, other)), None):
            message = f"{_about(op)}: it was renamed to `{shorten(renamed)}`"
            yield name, Finding(("op", after[renamed][0], "name"), message).of(op_renamed)
        else:
            hint = f"the new op `{shorten(alike[0])}` has the same arguments and attrs" if alike else ""
            yield name, Finding(("op", index + 1), f"{_about(op)}: it was removed", hint, is_gap=True).of(op_removed)


def _is_variation(old: str, new: str) -> bool:
    """Many unrelated ops have one signature, so a renaming must show in the names too."""
    return old.lower() in new.lower() or new.lower() in old.lower() or nearest(old, [new]) is not None


def _nameless(op: OpDef) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(part.name for part in parts) for parts in (op.input_arg, op.output_arg, op.attr))

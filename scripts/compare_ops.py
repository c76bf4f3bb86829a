"""Compare our shapes and shape errors with TensorFlow's on random graphs of every op, for compare_tensorflow.py."""

import json
import re
from collections import Counter

from shape_judge import WATCHED
from single_ops import walk

from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.shapes.table import COMMON_MODULES, family_among

CONTRADICTIONS = ("false error", "shape contradicted")
# Only ops that touch nothing outside the process are ever run.
_HARMLESS_STATE = re.compile("Variable|Apply|Random|Resource(Gather|Scatter)")


def our_answer(data):
    """The shapes of the watched nodes, or the first ShapeError."""
    body = Graph(data, BUNDLED).body
    evaluations = [body.evaluations[body.index[name]] for name in WATCHED if name in body.index]
    errors = [each.shape_error for each in evaluations if each.shape_error]
    return errors[0] if errors else [tensor.shape for each in evaluations for tensor in each.outputs.tensors or ()]


def compare_shape(ours, theirs):
    if ours == theirs:
        return "same"
    if ours is None or theirs is None:
        return "vaguer" if ours is None else "sharper"
    if len(ours) != len(theirs) or any(a != b and None not in (a, b) for a, b in zip(ours, theirs, strict=True)):
        return "shape contradicted"
    return "vaguer" if any(a is None and b is not None for a, b in zip(ours, theirs, strict=True)) else "sharper"


def may_run(op):
    """Some common families know faults that TensorFlow finds only when it runs the op. No other op may."""
    return family_among(COMMON_MODULES, op) and not (BUNDLED.get(op).op.is_stateful and not _HARMLESS_STATE.search(op))


def verdict(judge, op, data, theirs):
    ours = our_answer(data)
    if isinstance(theirs, str):
        return "missed" if isinstance(ours, list) else "caught", ours
    if not isinstance(ours, list):
        return "fails when run" if may_run(op) and not judge.runs(data) else "false error", ours
    found = set(map(compare_shape, ours, theirs, strict=False))
    return next((each for each in ("shape contradicted", "vaguer", "sharper") if each in found), "same"), ours


def _share(part, whole):
    return f"{part} of {whole} ({part / max(whole, 1):.1%})"


def summary(by_op):
    total = sum(by_op.values(), Counter())
    judged = [counts for counts in by_op.values() if counts]
    reached = [each for each in judged if not any(each[bad] for bad in ("vaguer", *CONTRADICTIONS))]
    good = total["same"] + total["sharper"]
    return {
        "ops with no accepted graph": len(by_op) - len(judged),
        "ops with TensorFlow's shapes on every graph": _share(len(reached), len(judged)),
        "graphs with TensorFlow's shapes": _share(good, good + total["vaguer"] + total["shape contradicted"]),
        "faults caught": _share(total["caught"], total["caught"] + total["missed"]),
        "verdicts": total,
    }


def compare(judge, ops, seeds, shown=CONTRADICTIONS):
    """Prints the cases whose verdict is in `shown`, and the figures. True if TensorFlow was contradicted."""
    by_op = {op: Counter() for op in ops or sorted(judge.ops & set(BUNDLED))}
    for op, counts in by_op.items():
        for seed, case, theirs in [(one, *each) for one in seeds for each in walk(judge, op, one)]:
            found, ours = verdict(judge, op, case.graph(judge.producer), theirs)
            counts[found] += 1
            if found in shown:
                inputs = [[*case.sources.get(at, (None, None))] for at in range(len(case.inputs()))]
                facts = {"op": op, "seed": seed, "attrs": case.attrs, "inputs": inputs, "ours": ours, "theirs": theirs}
                print(json.dumps({"verdict": found, **facts}, default=str))
    print(json.dumps({"all ops": summary(by_op)}))
    print(json.dumps({"public ops": summary({op: counts for op, counts in by_op.items() if op[0] != "_"})}))
    return any(counts[each] for counts in by_op.values() for each in CONTRADICTIONS)

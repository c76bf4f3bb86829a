"""Compare our verdicts and shapes with TensorFlow's on random graphs.

`mutants` spoils real graphs, and `ops` tries every op on its own. Each takes the Python of a TensorFlow.
"""

import argparse
import contextlib
import json
import random
import sys
from collections import Counter

import compare_ops
import mutants
from shape_judge import CRASHED, Judge

import pbtxt
from pbtxt.message.source import Source
from pbtxt.settings import TYPE, Settings
from pbtxt.workspace import Workspace

DISAGREEMENTS = ("false error", "missed", "shape contradicted")


def compare_shapes(by_node, body, result):
    for node, evaluation in zip(body.nodes, body.evaluations, strict=True):
        for ours, theirs in zip(evaluation.outputs.tensors or (), by_node.get(node.name, ()), strict=False):
            outcome = compare_ops.compare_shape(ours.shape, None if theirs is None else tuple(theirs))
            result["shapes"][outcome] += 1
            if outcome == "shape contradicted":
                result.update(verdict=outcome, detail=f"{node.name}: ours {ours.shape}, theirs {theirs}")


def compared(tensorflow, data):
    report = Workspace().check(Source("binpb", None, data=data), Settings().merged({TYPE: "GraphDef"}))
    errors = [f"{each.rule}: {each.message}" for each in report.diagnostics if each.severity == "error"]
    result = {"shapes": Counter(), "detail": "; ".join(errors)}
    theirs = tensorflow.all_shapes(data)
    failure = tensorflow.run_failure(data) if errors and not isinstance(theirs, str) else None
    if CRASHED in (theirs, failure):
        return {**result, "verdict": CRASHED}
    if isinstance(theirs, str):
        return {**result, "verdict": "both refuse"} if errors else {**result, "verdict": "missed", "detail": theirs}
    if errors:
        return {**result, "verdict": "fails when run" if failure else "false error"}
    result["verdict"] = "both accept"
    compare_shapes(theirs, report.analysis.graphs[0][1].body, result)
    return result


def compare_mutants(tensorflow, shared, seeds):
    # Only the C importer takes functions whose arguments have attrs for types.
    graphs = [
        graph
        for graph in mutants.seeds(shared)
        if compared(tensorflow, graph.SerializeToString())["verdict"] == "both accept"
    ]
    verdicts, shapes = Counter(), Counter()
    for seed in seeds:
        label, graph = mutants.mutant(random.Random(seed), graphs)
        result = compared(tensorflow, graph.SerializeToString())
        verdicts[result["verdict"]] += 1
        shapes.update(result["shapes"])
        if result["verdict"] in DISAGREEMENTS:
            text = " ".join(pbtxt.dumps(graph).split())
            print(json.dumps({"seed": seed, "label": label, "graph": text, **result}), flush=True)
    print(json.dumps({"verdicts": verdicts, "output shapes": shapes}))
    return any(verdicts[each] for each in DISAGREEMENTS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = parser.add_subparsers(dest="kind", required=True)
    spoiled, single = kinds.add_parser("mutants"), kinds.add_parser("ops")
    spoiled.add_argument("shared")
    single.add_argument("--op", action="append", help="only this op")
    single.add_argument("--show", action="append", default=[], help="also print the cases of this verdict")
    for each in (spoiled, single):
        each.add_argument("python")
        each.add_argument("count", type=int, help="how many seeds")
        each.add_argument("--first", type=int, default=0, help="the first seed")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    with contextlib.closing(Judge(arguments.python)) as tensorflow:
        if arguments.kind == "mutants":
            return compare_mutants(tensorflow, arguments.shared, seeds)
        return compare_ops.compare(tensorflow, arguments.op, seeds, [*compare_ops.CONTRADICTIONS, *arguments.show])


if __name__ == "__main__":
    sys.exit(main())

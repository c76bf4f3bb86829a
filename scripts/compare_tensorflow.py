"""Compare our verdicts and shapes with TensorFlow's on random graphs.

`mutants` spoils real graphs, and needs a Python that has both tensorflow-cpu and pbtxt. `ops` tries every op on its
own, and takes the Python of any release of TensorFlow.
"""

import argparse
import contextlib
import json
import os
import random
import signal
import subprocess
import sys
from collections import Counter

import compare_ops
import mutants
from shape_judge import Judge, imported, run_failure

import pbtxt
from pbtxt.message.source import Source
from pbtxt.settings import TYPE, Settings
from pbtxt.workspace import Workspace

DISAGREEMENTS = ("false error", "missed", "shape contradicted")


def compare_shapes(graph, body, result):
    for node, evaluation in zip(body.nodes, body.evaluations, strict=True):
        for ours, output in zip(
            evaluation.outputs.tensors or (), graph.get_operation_by_name(node.name).outputs, strict=False
        ):
            theirs = None if output.shape.rank is None else tuple(output.shape.as_list())
            if ours.shape == theirs:
                result["shapes"]["same"] += 1
            elif not output.shape.is_compatible_with(ours.shape):
                result.update(verdict="shape contradicted", detail=f"{node.name}: ours {ours.shape}, theirs {theirs}")
            else:
                is_vaguer = ours.shape is None or (theirs is not None and ours.shape.count(None) > theirs.count(None))
                result["shapes"]["vaguer" if is_vaguer else "sharper"] += 1


def judge(tf, data):
    report = Workspace().check(Source("binpb", None, data=data), Settings().merged({TYPE: "GraphDef"}))
    errors = [f"{each.rule}: {each.message}" for each in report.diagnostics if each.severity == "error"]
    result = {"shapes": Counter(), "detail": "; ".join(errors)}
    try:
        graph = imported(tf, data)
    except Exception as error:
        return {**result, "verdict": "both refuse"} if errors else {**result, "verdict": "missed", "detail": str(error)}
    if errors:
        return {**result, "verdict": "fails when run" if run_failure(tf, graph) else "false error"}
    result["verdict"] = "both accept"
    # TensorFlow can infer a negative size, and then cannot show it.
    with contextlib.suppress(ValueError):
        compare_shapes(graph, report.analysis.graphs[0][1].body, result)
    return result


def work(arguments):
    import tensorflow as tf

    graphs = mutants.seeds(arguments.shared)
    # Only the C importer takes functions whose arguments have attrs for types.
    graphs = [graph for graph in graphs if judge(tf, graph.SerializeToString())["verdict"] == "both accept"]
    for seed in range(arguments.worker, arguments.first + arguments.count):
        rng = random.Random(seed)
        label, graph = mutants.mutant(rng, graphs)
        signal.alarm(30)
        result = judge(tf, graph.SerializeToString())
        text = " ".join(pbtxt.dumps(graph).split()) if result["verdict"] in DISAGREEMENTS else ""
        print(json.dumps({"seed": seed, "label": label, "graph": text, **result}), flush=True)


def results(arguments):
    """TensorFlow aborts or hangs on some graphs, so it runs in a process that can be started again."""
    seed = arguments.first
    while seed < arguments.first + arguments.count:
        command = [sys.executable, *sys.argv, "--worker", str(seed)]
        environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as worker:
            for line in worker.stdout:
                seed += 1
                yield json.loads(line)
        if worker.returncode > 0:
            raise SystemExit(f"an exception at seed {seed}; to see it, add: --worker {seed}")
        if worker.returncode:
            yield {"seed": seed, "verdict": "TensorFlow crashed", "shapes": {}}
            seed += 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = parser.add_subparsers(dest="kind", required=True)
    spoiled, single = kinds.add_parser("mutants"), kinds.add_parser("ops")
    spoiled.add_argument("shared")
    spoiled.add_argument("--worker", type=int, help=argparse.SUPPRESS)
    single.add_argument("python")
    single.add_argument("--op", action="append", help="only this op")
    single.add_argument("--show", action="append", default=[], help="also print the cases of this verdict")
    for each in (spoiled, single):
        each.add_argument("count", type=int, help="how many seeds")
        each.add_argument("--first", type=int, default=0, help="the first seed")
    arguments = parser.parse_args()
    if arguments.kind == "ops":
        with contextlib.closing(Judge(arguments.python)) as tensorflow:
            seeds = range(arguments.first, arguments.first + arguments.count)
            return compare_ops.compare(tensorflow, arguments.op, seeds, [*compare_ops.CONTRADICTIONS, *arguments.show])
    if arguments.worker is not None:
        return work(arguments)
    verdicts, shapes = Counter(), Counter()
    for result in results(arguments):
        verdicts[result["verdict"]] += 1
        shapes.update(result["shapes"])
        if result["verdict"] in DISAGREEMENTS:
            print(json.dumps(result), flush=True)
    print(json.dumps({"verdicts": verdicts, "output shapes": shapes}))
    return any(verdicts[each] for each in DISAGREEMENTS)


if __name__ == "__main__":
    sys.exit(main())

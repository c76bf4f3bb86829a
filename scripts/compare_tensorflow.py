"""Compare our verdicts and shapes with TensorFlow's on random graphs.

Run it with a Python that has both tensorflow-cpu and pbtxt. Usage: compare_tensorflow.py SHARED mutants|ops COUNT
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

import mutants

import pbtxt
from pbtxt.message.source import Source
from pbtxt.settings import TYPE, Settings
from pbtxt.workspace import Workspace

DISAGREEMENTS = ("false error", "missed", "shape contradicted")


def imported(tf, data):
    graph = tf.Graph()
    with graph.as_default():
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(data), name="")
    return graph


def run_failure(tf, graph):
    """What TensorFlow says when every node runs on ones, or None. A variable that is not set yet is no fault."""
    import numpy

    config = tf.compat.v1.ConfigProto(operation_timeout_in_ms=2000)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = -1
    feeds = {}
    for op in graph.get_operations():
        if op.type == "Placeholder" and op.outputs[0].dtype not in (tf.resource, tf.variant):
            shape = op.outputs[0].shape
            sizes = [] if shape.rank is None else [1 if size is None else size for size in shape]
            feeds[op.outputs[0]] = numpy.ones(sizes).astype(op.outputs[0].dtype.as_numpy_dtype)
    for op in [op for op in graph.get_operations() if op.type != "Placeholder"]:
        try:
            with tf.compat.v1.Session(graph=graph, config=config) as session:
                session.run([op, *[each for each in op.outputs if each.dtype not in (tf.resource, tf.variant)]], feeds)
        except (tf.errors.FailedPreconditionError, tf.errors.DeadlineExceededError):
            continue
        except (tf.errors.OpError, ValueError) as error:
            return str(error)
    return None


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

    graphs = mutants.seeds(arguments.shared) if arguments.kind == "mutants" else []
    # Only the C importer takes functions whose arguments have attrs for types.
    graphs = [graph for graph in graphs if judge(tf, graph.SerializeToString())["verdict"] == "both accept"]
    for seed in range(arguments.worker, arguments.first + arguments.count):
        rng = random.Random(seed)
        label, graph = mutants.mutant(rng, graphs) if graphs else mutants.single_op(rng)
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
    parser.add_argument("shared")
    parser.add_argument("kind", choices=("mutants", "ops"))
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--worker", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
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

"""How many of the shapes that TensorFlow wrote into SavedModels we infer without them. It needs no TensorFlow.

It removes `_output_shapes` from every node, and evaluates the graph and each function from its arguments. A tensor
counts if TensorFlow knows at least its rank, and is reached if we know all that TensorFlow does.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from compare_ops import compare_shape

from pbtxt.kinds.tensorflow.budget import Budget
from pbtxt.kinds.tensorflow.bundled import message_class
from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.tensors import shape_of


def take_shapes(nodes):
    recorded = {}
    for node in nodes:
        if "_output_shapes" in node.attr:
            recorded[node.name] = [shape_of(each) for each in node.attr["_output_shapes"].list.shape]
            del node.attr["_output_shapes"]
    return recorded


def bodies(folder):
    """Each body, with the shapes that were recorded for its nodes."""
    proto = message_class("SavedModel").FromString((folder / "saved_model.pb").read_bytes()).meta_graphs[0].graph_def
    outer = take_shapes(proto.node)
    inner = {function.signature.name: take_shapes(function.node_def) for function in proto.library.function}
    data, budget = proto.SerializeToString(), Budget()
    budget.start(len(data))
    graph = Graph(data, BUNDLED, budget=budget)
    return [(graph.body, outer), *[(graph.alone(each), inner[each.name]) for each in graph.library.functions]]


def compare(folder, verbose):
    counts = Counter()
    for body, recorded in bodies(folder):
        for node, evaluation in zip(body.nodes, body.evaluations, strict=True):
            pairs = list(zip(evaluation.outputs.tensors or (), recorded.get(node.name, ()), strict=False))
            verdicts = [compare_shape(ours.shape, theirs) for ours, theirs in pairs if theirs is not None]
            verdicts += ["false error"] * bool(evaluation.shape_error)
            counts.update(verdicts)
            if set(verdicts) & {"false error", "shape contradicted", *["vaguer"] * verbose}:
                inputs = ", ".join([each.with_value() for each in evaluation.tensors[:6]])
                outputs = [(ours.shape, theirs) for ours, theirs in pairs if ours.shape != theirs]
                print(f"  {node.name}: {node.spec.op}({inputs}) -> {evaluation.shape_error or outputs}")
    return counts


def show(name, counts):
    reached, total = counts["same"] + counts["sharper"], counts.total() - counts["false error"]
    print(f"{name}: {reached} of {total} ({reached / max(total, 1):.1%}) {dict(counts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--verbose", action="store_true", help="also print the nodes whose shapes we lack")
    arguments = parser.parse_args()
    total = Counter()
    for folder in arguments.folders:
        show(folder.name, counts := compare(folder, arguments.verbose))
        total += counts
    show("all", total)
    return bool(total["false error"] or total["shape contradicted"])


if __name__ == "__main__":
    sys.exit(main())

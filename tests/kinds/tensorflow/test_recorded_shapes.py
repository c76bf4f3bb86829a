"""TensorFlow's own answers for every op, as scripts/record_shapes.py recorded them."""

import json
import lzma
from collections import defaultdict
from functools import cache
from pathlib import Path

from google.protobuf import text_format

from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.protos import GraphDef
from pbtxt.kinds.tensorflow.shapes.algebra import compatible, merge

FOLDER = Path(__file__).parent
# The ops for which we know less than TensorFlow on some recorded graph, and those of which we miss a fault.
SHORTFALLS = json.loads((FOLDER / "shape_shortfalls.json").read_text())


def our_shapes(text):
    """Of the op's node, and of the node that reads from it if it gives a list. None if we refuse the graph."""
    body = Graph(text_format.Parse(text, GraphDef()).SerializeToString(), BUNDLED).body
    evaluations = [body.evaluations[body.index[name]] for name in ("node", "reader") if name in body.index]
    if any(each.shape_error for each in evaluations):
        return None
    return [tensor.shape for each in evaluations for tensor in each.outputs.tensors]


def verdict(case):
    ours = our_shapes(case["graph"])
    if case["shapes"] is None:
        return "caught" if ours is None else "missed"
    if ours is None:
        return "caught" if case["fails when run"] else "false error"
    pairs = [(a, None if b is None else tuple(b)) for a, b in zip(ours, case["shapes"], strict=True)]
    if not all(compatible(*pair) for pair in pairs):
        return "wrong shape"
    return "reached" if all(merge(a, b) == a for a, b in pairs) else "vaguer"


@cache
def ops_by_verdict():
    found = defaultdict(set)
    for case in map(json.loads, lzma.decompress((FOLDER / "recorded_shapes.jsonl.xz").read_bytes()).splitlines()):
        found[verdict(case)].add(case["op"])
    return found


def test_tensorflow_is_never_contradicted():
    assert ops_by_verdict()["false error"] == set()
    assert ops_by_verdict()["wrong shape"] == set()


def test_its_shapes_are_reached():
    assert sorted(ops_by_verdict()["vaguer"]) == SHORTFALLS["vaguer"]
    assert len(SHORTFALLS["vaguer"]) < 0.05 * len(ops_by_verdict()["reached"])


def test_its_faults_are_caught():
    assert sorted(ops_by_verdict()["missed"]) == SHORTFALLS["missed"]
    assert len(SHORTFALLS["missed"]) < 0.1 * len(ops_by_verdict()["caught"])

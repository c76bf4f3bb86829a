"""TensorFlow's own answers for every shape family, as scripts/record_shapes.py recorded them."""

import json
from collections import Counter
from pathlib import Path

import pytest

import pbtxt
from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.shapes.infer import FAMILIES

CASES = list(map(json.loads, (Path(__file__).parent / "recorded_shapes.jsonl").read_text().splitlines()))
# How many of a family's cases get a shape that fits TensorFlow's, but leaves more or less unknown.
INEXACT = {
    "all_alike": 1,
    "batch_and_space": 3,
    "constant": 1,
    "one_hot": 1,
    "pooling": 2,
    "resize": 1,
    "split": 1,
    "unique": 2,
}


def our_shapes(text):
    evaluation = Graph(pbtxt.loads(text, "GraphDef").SerializeToString(), BUNDLED).body.evaluations[0]
    return [None if each.shape is None else list(each.shape) for each in evaluation.outputs.tensors]


def fits(ours, theirs):
    if ours is None or theirs is None:
        return True
    return len(ours) == len(theirs) and all(
        None in pair or pair[0] == pair[1] for pair in zip(ours, theirs, strict=True)
    )


@pytest.mark.parametrize("family", sorted({each.__name__ for each in FAMILIES.values()}))
def test_a_family_agrees_with_tensorflow(family):
    outcomes = Counter()
    for case in [each for each in CASES if each["family"] == family]:
        errors = [each for each in pbtxt.check(case["graph"], "GraphDef") if each.severity == "error"]
        if case["shapes"] is None:
            assert errors, case["graph"]
            continue
        assert not (errors and case["runs"]), case["graph"]
        shapes = our_shapes(case["graph"])
        assert all(fits(*pair) for pair in zip(shapes, case["shapes"], strict=True)), case["graph"]
        outcomes["exact" if shapes == case["shapes"] else "inexact"] += 1
    assert outcomes["exact"]
    assert outcomes["inexact"] == INEXACT.get(family, 0)

"""Where TensorFlow refuses what is left open. The expected verdicts are those of 2.22."""

import pytest

import pbtxt
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, INT, X, node, source

OPEN = node("block", "Placeholder", dtype=INT)
BATCHED = X + source("paddings", 2, 2, dtype=INT) + node("y", "SpaceToBatchND", "x", "block", "paddings", T=FLOAT)
MATRIX = source("m", dtype="type: DT_VARIANT")


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (OPEN + BATCHED, ["shape-unknown"]),
        (source("block", 2, dtype=INT) + BATCHED, []),
        (
            source("p", 2, dtype=INT)
            + node("block", "EnsureShape", "p", T=INT, shape="shape { unknown_rank: true }")
            + BATCHED,
            [],
        ),
        (MATRIX + node("y", "SparseMatrixNNZ", "m"), ["shape-unknown"]),
        (X + node("y", "Einsum", "x", T=FLOAT, N="i: 1", equation='s: "ab"'), ["shape-argument"]),
        (
            X + node("y", "ParallelConcat", "x", T=FLOAT, N="i: 1", shape="shape { unknown_rank: true }"),
            ["shape-argument"],
        ),
    ],
)
def test_what_is_left_open(text, rules):
    assert [each.rule for each in pbtxt.check(text) if each.severity == "error"] == rules

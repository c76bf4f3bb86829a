"""Damage from freezing, optimising and editing: its cause is named, and one quick fix mends it."""

import pytest

import pbtxt
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, INT, X, dims, function, library, node, source
from pbtxt.text import apply_edits

BOOL, RESOURCE = "type: DT_BOOL", "type: DT_RESOURCE"
FLAG = node("flag", "Placeholder", dtype=BOOL)


def constant(name, *inputs):
    return node(name, "Const", *inputs, dtype=FLOAT, value=f"tensor {{ dtype: DT_FLOAT tensor_shape {dims(2)} }}")


def repaired(text):
    """The graph after the first finding's quick fix, which must leave it sound and with its comments."""
    text = text.replace("node {", "# about a node\nnode {")
    fix = pbtxt.check(text)[0].fix
    assert not fix.safe
    after = apply_edits(text, fix.edits)
    assert pbtxt.check(after) == []
    assert after.count("#") == text.count("#")
    return pbtxt.loads(after)


def wiring(graph):
    return {each.name: " ".join([each.op, *each.input]) for each in graph.node}


def hints_in_binary(text):
    return [each.hint for each in pbtxt.check(pbtxt.loads(text).SerializeToString())]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (X + node("y", "Neg", "x", T=INT), "the producer: `x`"),
        (X + node("set", "Assign", "x", "x", T=FLOAT), "the producer: `x`"),
        (X + source("z") + node("y", "Neg", "x", "z", T=FLOAT), "an input too many comes from `z`"),
        (
            source("left", 2, 3) + source("right", 4, 5) + node("y", "MatMul", "left", "right", T=FLOAT),
            "float[2,3] comes from `left`; float[4,5] comes from `right`",
        ),
        (
            X + node("in", "Enter", "x", T=FLOAT, frame_name='s: "l"') + node("y", "Mul", "in", "x", T=FLOAT),
            "from loop `l`: `in`; from outside any loop: `x`",
        ),
        (library(function(node("n", "Relu", "a", field="node_def", T=INT))), "the input is `a`"),
    ],
)
def test_a_binary_file_names_the_producer(text, words):
    assert words in hints_in_binary(text)[0]
    assert words not in pbtxt.check(text)[0].hint

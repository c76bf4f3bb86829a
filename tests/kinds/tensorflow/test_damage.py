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


COND = FLAG + node("cond", "Switch", "flag", "flag", T=BOOL) + node("then", "Identity", "cond:1", T=BOOL)


def test_all_lost_carets_come_back_at_once_and_each_node_stays_in_its_branch():
    text = COND + constant("a", "cond:1") + constant("b", "cond") + constant("c", "cond:0")
    assert all("has lost its `^`" in each.hint for each in pbtxt.check(text))
    after = wiring(repaired(text))
    assert [after[name] for name in "abc"] == ["Const ^then", "Const ^cond/branch_0", "Const ^cond/branch_0"]
    assert after["cond/branch_0"] == "Identity cond:0"


@pytest.mark.parametrize(
    ("damaged", "mended"),
    [
        (node("y", "Neg", "x", "init", T=FLOAT), "Neg x ^init"),
        (node("y", "Neg", "init", "x", T=FLOAT), "Neg x ^init"),
        (node("y", "Neg", "x", "^init", "then", T=FLOAT), "Neg x ^init ^then"),
        (node("y", "AddN", "x", "x", "cond:1", T=FLOAT, N="i: 2"), "AddN x x ^then"),
        (node("y", "NoOp", "x:0", "init"), "NoOp ^x ^init"),
    ],
)
def test_a_lost_caret_on_any_op(damaged, mended):
    assert wiring(repaired(X + COND + node("init", "NoOp") + damaged))["y"] == mended


def test_a_list_that_is_too_long_is_not_blamed_on_a_caret():
    (finding,) = pbtxt.check(X + node("y", "AddN", "x", "x", "x", T=FLOAT, N="i: 2"))
    assert finding.fix.title == "Set `N` to 3"


def test_a_lost_caret_in_a_function():
    body = node("m", "Neg", "a", field="node_def", T=FLOAT) + node("n", "Relu", "a", "m:y:0", field="node_def", T=FLOAT)
    assert repaired(library(function(body))).library.function[0].node_def[1].input == ["a", "^m"]


def test_ref_ops_on_a_frozen_variable_are_all_rewritten():
    text = X + FLAG + constant("mean") + node("switch", "RefSwitch", "mean", "flag", T=FLOAT)
    text += node("update", "AssignSub", "switch:1", "x", T=FLOAT, use_locking="b: false")
    text += node("set", "Assign", "mean", "x", T=FLOAT, validate_shape="b: true")
    text += node("v", "VariableV2", dtype=FLOAT, shape=f"shape {dims(2)}") + node("live", "Assign", "v", "x", T=FLOAT)
    hint = "freezing made the variable `mean` a `Const`, but left `RefSwitch`, `Assign` and `AssignSub` on it"
    assert [each.hint for each in pbtxt.check(text)] == [hint] * 2
    after = wiring(repaired(text))
    assert [after[name] for name in ("switch", "update", "set", "live")] == [
        "Switch mean flag",
        "Sub switch:1 x",
        "Identity x ^mean",
        "Assign v x",
    ]


def test_resource_ops_on_a_frozen_variable_are_all_rewritten():
    text = X + FLAG + constant("gamma") + node("switch", "Switch", "gamma", "flag", T=RESOURCE)
    text += node("read", "ReadVariableOp", "switch:1", dtype=FLOAT) + node("at", "Placeholder", dtype=INT)
    text += node("rows", "ResourceGather", "gamma", "at", dtype=FLOAT, Tindices=INT, batch_dims="i: 0")
    text += node("update", "AssignSubVariableOp", "gamma", "x", "^read", dtype=FLOAT)
    assert all("freezing made the variable `gamma`" in each.hint for each in pbtxt.check(text))
    after = wiring(repaired(text))
    assert [after[name] for name in ("read", "rows", "update")] == [
        "Identity switch:1",
        "Gather gamma at",
        "NoOp ^gamma ^x ^read",
    ]


def test_an_op_without_a_twin_for_values_gets_the_cause_alone():
    text = constant("w") + node("read", "Identity", "w", T=FLOAT)
    (finding,) = pbtxt.check(text + node("y", "IsVariableInitialized", "read", dtype=FLOAT))
    assert finding.hint.startswith("freezing made the variable `w`")
    assert finding.fix is None


def test_freezing_is_blamed_only_for_a_const():
    (finding,) = pbtxt.check(X + node("set", "Assign", "x", "x", T=FLOAT))
    assert (finding.hint, finding.fix) == ("only a variable gives a reference", None)


def recorded(name, op, *inputs, size, **attrs):
    return node(name, op, *inputs, **attrs, _output_shapes=f"list {{ shape {dims(size)} }}")


def placeholder(name, size, recorded_size):
    return recorded(name, "Placeholder", size=recorded_size, dtype=FLOAT, shape=f"shape {dims(size)}")


def test_one_action_removes_all_stale_shapes_and_keeps_the_sound_ones():
    chain = "".join(recorded(f"n{at + 1}", "Neg", f"n{at}", size=2, T=FLOAT) for at in range(30))
    others = placeholder("also", 5, 2) + placeholder("sound", 2, 2) + recorded("kept", "Neg", "sound", size=2, T=FLOAT)
    after = repaired(placeholder("n0", 4, 2) + chain + others)
    assert [each.name for each in after.node if "_output_shapes" in each.attr] == ["sound", "kept"]


def test_a_stale_shape_that_still_fits_its_placeholder_goes_too():
    after = repaired(placeholder("a", 4, 2) + placeholder("b", -1, 2) + node("y", "Mul", "a", "b", T=FLOAT))
    assert not any("_output_shapes" in each.attr for each in after.node)


def test_stale_shapes_in_a_meta_graph():
    graph = placeholder("x", 4, 2) + recorded("y", "Neg", "x", size=2, T=FLOAT)
    assert not any("_output_shapes" in each.attr for each in repaired(f"graph_def {{\n{graph}}}\n").graph_def.node)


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

import pytest
from messages import EXAMPLES, example, found

import pbtxt
from pbtxt.kinds import all_rules
from pbtxt.kinds.tensorflow.check_op_lists import compare_op_lists
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, INT, X, function, library, node, op, relu, source
from pbtxt.message.source import text_source
from pbtxt.settings import Settings
from pbtxt.text import apply_edits
from pbtxt.workspace import Workspace


def rules_in(rule, text):
    if "old" in rule.manual:
        return {each.rule for each in compare_op_lists(pbtxt.loads(rule.manual["old"]).op, pbtxt.loads(text).op)}
    findings = pbtxt.check(text)
    # A note only explains the errors beside it.
    return {each.rule for each in findings if each.severity == rule.severity or rule.severity != "note"}


@pytest.mark.parametrize("rule", all_rules().values(), ids=lambda rule: rule.name)
def test_the_examples_of_a_rule(rule):
    assert rules_in(rule, rule.manual["bad"]) == {rule.name}
    assert rules_in(rule, rule.manual["good"]) == set()
    for finding in [] if "old" in rule.manual else pbtxt.check(rule.manual["bad"]):
        if finding.fix and finding.rule == rule.name:
            assert rule.name not in rules_in(rule, apply_edits(rule.manual["bad"], finding.fix.edits))


def test_all_faults_are_found_in_one_run():
    assert found(example("faulty.pbtxt")) == [
        ("missing-attr", '"scaled"'),
        ("shape-mismatch", '"product"'),
        ("unknown-op", '"relu"'),
        ("unknown-input", '"activ"'),
    ]


@pytest.mark.parametrize(
    ("first", "rule"),
    [
        (node("a", "Mystery"), "unknown-op"),
        (node("a", "Placeholder"), "missing-attr"),
        (node("a", "Placeholder", dtype="type: DT_FLAOT"), "unknown-enum-value"),
        (node("a", "Placeholder", dtype="i: 1"), "attr-type"),
        ('node { nam: "a" op: "Placeholder" }\n', "unknown-field"),
        ('nod { name: "a" op: "Placeholder" }\n', "unknown-field"),
        ('node { name: "a op: "Placeholder" }\n', "syntax"),
        ('node {\n  name: "a"\n  op: "Placeholder"\n', "syntax"),
        (X + node("a", "Relu", "x", T=INT), "input-type"),
    ],
)
def test_one_fault_gives_one_finding(first, rule):
    consumers = node("b", "Relu", "a", T=FLOAT) + node("c", "Mul", "a", "b", T=FLOAT)
    assert [each for each, _ in found(first + consumers)] == [rule]


def test_a_cycle_is_shown_as_its_path():
    ring = node("a", "Neg", "c", T=FLOAT) + node("b", "Neg", "a", T=FLOAT) + node("c", "Neg", "b", T=FLOAT)
    (finding,) = pbtxt.check(ring + node("after", "Neg", "c", T=FLOAT))
    assert finding.message.endswith("a -> b -> c -> a")


def loop(step_type=FLOAT):
    nodes = [
        node("next", "NextIteration", "step", T=step_type),
        X + node("enter", "Enter", "x", T=FLOAT, frame_name='s: "loop"'),
        node("merge", "Merge", "enter", "next", T=FLOAT, N="i: 2"),
        node("step", "Cast", "merge", SrcT=FLOAT, DstT=step_type),
    ]
    return ["".join(nodes[at:] + nodes[:at]) for at in range(4)]


def test_a_tf1_loop_passes_in_any_order_and_its_back_edge_is_typed():
    assert [found(text) for text in loop()] == [[]] * 4
    assert [found(text) for text in loop(INT)] == [[("input-type", '"next"')]] * 4


@pytest.mark.parametrize("backward", [False, True])
def test_a_long_chain_overflows_no_stack(backward):
    nodes = [f'node {{\n  name: "n{at}"\n  op: "NoOp"\n  input: "^n{at + 1}"\n}}\n' for at in range(200_000)]
    assert found("".join(nodes[::-1] if backward else nodes)) == [("unknown-input", '"^n200000"')]


def test_deep_calls_overflow_no_stack():
    body, ret = node("n", "f%d", "a", field="node_def"), 'ret { key: "r" value: "n:r:0" }'
    functions = [function(body % (at + 1), ret, name=f"f{at}") for at in range(2000)]
    assert found(library(*functions, call=node("call", "f0", "x"))) == [("unknown-op", '"f2000"')]


def severities(text):
    return [(each.rule, each.severity) for each in pbtxt.check(text)]


def test_what_tensorflow_never_runs_is_only_a_warning():
    broken = function(node("n", "Relu", "nowhere", field="node_def", T=FLOAT))
    assert severities(library(broken)) == [("function-input", "error")]
    assert severities(library(broken, call="")) == [("function-input", "warning")]
    unused = node("n", "Relu", "a", field="node_def", T=FLOAT) + node("k", "Const", field="node_def", dtype=FLOAT)
    assert severities(library(function(unused))) == [("missing-attr", "warning")]
    placed = X + node("y", "NoOp", more=' device: "/job:1"', _class='list { s: "loc:@x" }')
    assert severities(placed) == [("device-name", "warning")]


def test_shapes_flow_through_a_call_and_are_checked_inside_it():
    def called(body, ret):
        after = node("out", "Squeeze", "call", T=FLOAT, squeeze_dims="list { i: 0 }")
        return library(function(body, ret)).replace(X, source("x", 2, 3)) + after

    relu_body = node("n", "Relu", "a", field="node_def", T=FLOAT)
    assert found(called(relu_body, 'ret { key: "r" value: "n:activations:0" }')) == [("shape-argument", '"out"')]
    square = node("n", "MatMul", "a", "a", field="node_def", T=FLOAT)
    assert found(called(square, 'ret { key: "r" value: "n:product:0" }')) == [("shape-mismatch", '"n"')]


def test_a_saved_model_is_checked_with_its_own_ops():
    def model(graph, ops):
        return f"meta_graphs {{\nmeta_info_def {{ stripped_op_list {{ {ops} }} }}\ngraph_def {{\n{graph}}}\n}}\n"

    assert found(model(node("y", "Scale"), op())) == []
    assert found(model(X, "") + model(node("y", "Scale"), "")) == [("unknown-op", '"Scale"')]


def test_a_binary_graph_gets_the_same_findings_by_name():
    text = example("faulty.pbtxt")
    findings = pbtxt.check(pbtxt.loads(text).SerializeToString())
    assert {each.message for each in findings} == {each.message for each in pbtxt.check(text)}
    assert {each.line for each in findings} == {0}


def test_custom_ops_add_to_the_bundled_ones_and_a_whole_list_replaces_them(write):
    graph = X + node("y", "Warp", "x", "x", T=FLOAT) + node("z", "AddV2", "y", "y", T=FLOAT)
    assert found(graph, ops=EXAMPLES / "ops.pbtxt") == []
    from pbtxt.kinds.tensorflow.catalogue import BUNDLED

    older = pbtxt.loads(example("ops.pbtxt"))
    older.op.extend(BUNDLED.get(name).op for name in BUNDLED if name != "AddV2")
    assert found(graph, ops=write("older.pb", older.SerializeToString())) == [("unknown-op", '"AddV2"')]


def test_a_history_may_repeat_names():
    history = op() + op('attr { name: "k" type: "int" default_value { i: 1 } }') + op()
    assert [rule for rule, _ in found(history)] == ["duplicate-op"] * 2
    for findings in (pbtxt.check(history, path="ops_history.v1.pbtxt"), pbtxt.check("# pbtxt: history\n" + history)):
        assert [(each.rule, each.severity) for each in findings] == [("attr-removed", "warning")]


@pytest.mark.parametrize(
    ("op", "inputs", "count"),
    [("Relu", [], 1), ("Flatten", ["^x"], 1), ("BiasAdd", ["x"], 1), ("CropAndResize", "xxx", 0)],
)
def test_opencv_needs_some_inputs_but_not_all_of_tensorflows(op, inputs, count):
    assert [rule for rule, _ in found(X + node("y", op, *inputs), dialect="opencv")] == ["input-count"] * count


def test_a_control_input_in_a_function_may_name_an_output():
    for text, expected in [("^n:activations:0", []), ("^n:activations", []), ("^m:y:0", ["function-input"])]:
        body = node("n", "Relu", "a", field="node_def", T=FLOAT) + node("k", "NoOp", text, field="node_def")
        assert [rule for rule, _ in found(library(function(body)))] == expected


def test_a_colocation_is_a_list():
    assert [rule for rule, _ in found(relu("x", _class='s: "loc:@x"'))] == ["colocation"]


def test_opencv_inputs_are_resolved_against_the_weights(write):
    frozen = X + node("w", "Const") + node("w/read", "Identity", "w")
    weights = write("frozen.pb", pbtxt.loads(frozen).SerializeToString())
    for name, expected in [("w", []), ("ww", [("unknown-input", '"ww"')]), ("w/read", [("unknown-input", '"w/read"')])]:
        overlay = X + node("conv", "Conv2D", "x", name, loc_pred_transposed="b: true") + node("flat", "Flatten", "conv")
        assert found(overlay, dialect="opencv") == []
        assert found(overlay, dialect="opencv", weights=weights) == expected


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('node { name: "a" op: "Nope" }  # pbtxt: ignore[unknown-op]\nnode { name: "b" op: "Nope" }\n', 1),
        ('# pbtxt: ignore[cycle, unknown-op]\nnode {\n name: "a"\n op: "Nope"\n}\nnode { name: "b" op: "Nope" }\n', 1),
        ('node {\n name: "a"\n op: "Nope" # pbtxt: ignore[unknown-op]\n}\n', 0),
        ('node { # pbtxt: ignore[unknown-op]\n name: "a"\n op: "Nope"\n}\n', 0),
        ('# pbtxt: ignore-file[unknown-op]\n\nnode { name: "a" op: "Nope" }\nnode { name: "b" op: "Nope" }\n', 0),
        ('node { name: "a" op: "Nope" } # pbtxt: ignore[cycle]\n', 1),
        ('node { name: "a" op: "# pbtxt: ignore[unknown-op]" }\n', 1),
        ('node { name: "a" op: "Nope" } # pbtxt: ignore[unknown-opp]\n', 2),
        ("a: 1.2.3 # pbtxt: ignore[syntax]\n", 1),
    ],
)
def test_a_comment_turns_a_rule_off_at_one_place(text, left):
    assert len(pbtxt.check(text)) == left


def fixed(text):
    return Workspace().fix(text_source(text), Settings())[0].tree.text


def test_fixes_keep_comments_and_layout():
    before = (
        '\ufeffnode {\r\n\tname: “sum”\r\n\top: "AddN"\r\n\t# wait\r\n\tinput: "^x" # first\r\n'
        '\tinput: "x"\r\n\tinput: "x"\r\n}\r\nnode { name: "y" op: "Neg" input: ["^x", "sum",] }\r\n'
    )
    entry = '\tattr {{\r\n\t\tkey: "{}"\r\n\t\tvalue {{\r\n\t\t\t{}\r\n\t\t}}\r\n\t}}\r\n'
    assert fixed(before + X) == (
        'node {\r\n\tname: "sum"\r\n\top: "AddN"\r\n\tinput: "x"\r\n\tinput: "x"\r\n'
        '\t# wait\r\n\tinput: "^x" # first\r\n'
        f"{entry.format('N', 'i: 2')}{entry.format('T', FLOAT)}}}\r\n"
        'node { name: "y" op: "Neg" input: ["sum", "^x"] attr { key: "T" value { type: DT_FLOAT } } }\r\n' + X
    )


def test_any_number_of_control_inputs_moves_down_at_once():
    controls = [f"^c{at}" for at in range(60)]
    others = X + "".join(node(each[1:], "NoOp") for each in controls)
    assert fixed(others + node("y", "Neg", *controls, "x", T=FLOAT)) == others + node(
        "y", "Neg", "x", *controls, T=FLOAT
    )


def test_fixes_reach_the_end_of_a_long_chain():
    chain = X.replace('"x"', '"n0"') + "".join(node(f"n{at + 1}", "Neg", f"n{at}") for at in range(700))
    assert pbtxt.check(fixed(chain)) == []


@pytest.mark.parametrize(
    "text",
    [
        X + node("i", "Placeholder", dtype=INT) + node("y", "Mul", "x", "i"),
        X + node("y", "Mul", "x"),
        X + node("y", "Relu", "x", t=FLOAT),
        X + node("y", "Relu", "gone"),
        relu("xx"),
        X + node("y", "relu", "x", T=FLOAT),
    ],
)
def test_a_guess_is_never_applied(text):
    assert pbtxt.check(text)
    assert fixed(text) == text


def test_findings_are_capped_with_errors_first():
    warnings = "".join(node(f"n{at}", "NoOp", odd="i: 1") for at in range(600))
    *shown, rest = pbtxt.check(warnings + node("last", "Nope"))
    assert (len(shown), shown[-1].rule) == (500, "unknown-op")
    assert (rest.severity, rest.message) == ("note", "101 more findings are not shown")


@pytest.mark.parametrize(
    ("device", "expected"),
    [
        ("/job:localhost/replica:0/task:0/device:CPU", ["warning"]),
        ("/device:CPU/task:0", ["warning"]),
        ("/task:*", ["warning"]),
        ("/cpu:0/device:GPU:0", ["warning"]),
        ("/job:*/device:CPU:*", []),
        ("/gpu0", ["error"]),
    ],
)
def test_a_device_that_one_importer_refuses_is_a_warning(device, expected):
    assert [severity for _, severity in severities(node("x", "NoOp", more=f' device: "{device}"'))] == expected


@pytest.mark.parametrize(
    ("shape", "content", "expected"),
    [
        ("", "float_val: 1", [("tensor-shape", "warning")]),
        ("dim { size: 2 }", 'tensor_content: "12345678"', [("tensor-shape", "warning")]),
        ("", 'tensor_content: "12345678"', [("tensor-shape", "warning"), ("tensor-content", "error")]),
        ("dim { size: -1 }", "", [("tensor-shape", "error")]),
    ],
)
def test_a_constant_of_unknown_rank_goes_by_its_sizes(shape, content, expected):
    value = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ unknown_rank: true {shape} }} {content} }}"
    assert severities(node("k", "Const", dtype=FLOAT, value=value)) == expected

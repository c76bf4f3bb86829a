from functools import reduce

import pytest
from messages import EXAMPLES, example, found

import pbtxt
from pbtxt.kinds.tensorflow import budget
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, INT, X, function, library, node, op, relu, source
from pbtxt.message.source import text_source
from pbtxt.settings import Settings
from pbtxt.workspace import Workspace


def test_all_faults_are_found_in_one_run():
    assert found(example("faulty.pbtxt")) == [
        ("missing-attr", '"scaled"'),
        ("shape-mismatch", '"product"'),
        ("unknown-op", '"relu"'),
        ("unknown-input", '"activ"'),
    ]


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


@pytest.mark.parametrize("steps", range(0, 3000, 100))
def test_a_chain_of_calls_ends_wherever_the_budget_does(monkeypatch, steps):
    body, ret = node("n", "f%d", "a", field="node_def"), 'ret { key: "r" value: "n:r:0" }'
    functions = [function(body % ((at + 1) % 40), ret, name=f"f{at}") for at in range(40)]
    calls = [source(f"x{at}", at) + node(f"c{at}", "f0", f"x{at}") for at in range(30)]
    monkeypatch.setattr(budget, "BASE_STEPS", steps)
    assert "not-checked" in [rule for rule, _ in found(library(*functions, call="".join(calls)))]


def test_deep_calls_overflow_no_stack():
    body, ret = node("n", "f%d", "a", field="node_def"), 'ret { key: "r" value: "n:r:0" }'
    functions = [function(body % (at + 1), ret, name=f"f{at}") for at in range(2000)]
    assert found(library(*functions, call=node("call", "f0", "x"))) == [("unknown-op", '"f2000"')]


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


def test_opencv_inputs_are_resolved_against_the_weights(write):
    frozen = X + node("w", "Const") + node("w/read", "Identity", "w")
    weights = write("frozen.pb", pbtxt.loads(frozen).SerializeToString())
    for name, expected in [("w", []), ("ww", [("unknown-input", '"ww"')]), ("w/read", [("unknown-input", '"w/read"')])]:
        overlay = X + node("conv", "Conv2D", "x", name, loc_pred_transposed="b: true") + node("flat", "Flatten", "conv")
        assert found(overlay, dialect="opencv") == []
        assert found(overlay, dialect="opencv", weights=weights) == expected


def fixed(text):
    return Workspace().fix(text_source(text), Settings())[0].source.text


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


@pytest.mark.parametrize(("attrs", "rules"), [({}, ["missing-attr"]), ({"T": FLOAT}, [])])
def test_a_dtype_number_that_we_do_not_know_fits_any_input(attrs, rules):
    functions = 'library { function { signature { name: "F" output_arg { name: "o" type: 88 } } } }'
    findings = pbtxt.check(node("f", "F") + node("y", "Identity", "f", **attrs) + functions)
    assert [each.rule for each in findings if each.line <= 2] == rules


@pytest.mark.parametrize("kind", ["list(type)", "type", "int", "string", "list(int)", "shape"])
@pytest.mark.parametrize("use", ["type_attr", "type_list_attr", "number_attr"])
def test_an_attr_that_an_op_uses_as_another_kind_is_just_missing(write, kind, use):
    ops = write("ops.pbtxt", op(f'input_arg {{ name: "a" {use}: "T" }}', f'attr {{ name: "T" type: "{kind}" }}'))
    assert [each.rule for each in pbtxt.check(X + node("y", "Scale", "x"), ops=ops)] == ["missing-attr"]


@pytest.mark.parametrize(
    "level",
    ['func { name: "L" attr { key: "g" value { %s } } }', 'list { func { name: "L" attr { key: "g" value { %s } } } }'],
)
@pytest.mark.parametrize(("given", "around", "rules"), [(2, 2, []), (20, 20, ["not-checked"])])
def test_attrs_that_nest_too_deep_once_they_are_bound_are_said_to_be_unchecked(level, given, around, rules):
    def nested(count, inner):
        return reduce(lambda text, _: level % text, range(count), inner)

    body = node("a", "NoOp", field="node_def", _g=nested(around, 'placeholder: "g"'))
    callee = f'function {{ signature {{ name: "F" attr {{ name: "g" type: "func" }} }} {body} }}'
    call = node("x", "F", g=f'func {{ name: "L" attr {{ key: "g" value {{ {nested(given, "i: 1")} }} }} }}')
    text = f'{call} library {{ function {{ signature {{ name: "L" }} }} {callee} }}'
    assert [each.rule for each in pbtxt.check(text)] == rules

import json
import struct
import sys
from xml.etree import ElementTree

import pytest
from messages import EXAMPLES, PROTOS, example

import pbtxt
from pbtxt.draw.dot import to_svg
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, X, dims, function, library, node, op
from pbtxt.syntax.literals import quote, quote_bytes

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def diff(run, write):
    def lines(old, new, *flags):
        result = run("diff", write("old", old), write("new", new), *flags)
        assert result.returncode == (1 if result.out else 0), result.err
        return result.out.splitlines()

    return lines


def constant(values, size=4):
    return node("k", "Const", dtype=FLOAT, value=f"tensor {{ dtype: DT_FLOAT tensor_shape {dims(size)} {values} }}")


def packed(*values):
    return f"tensor_content: {quote_bytes(struct.pack(f'<{len(values)}f', *values))}"


def test_order_layout_form_and_defaults_are_no_difference(diff):
    old = X + node("y", "MatMul", "x", "x", "^k", "^x", T=FLOAT) + constant("float_val: [nan, 2]")
    new = constant(packed(float("nan"), 2, 2, 2)) + node(
        "y", "MatMul", "x:0", "x", "^x", "^k", transpose_a="b: false", T=FLOAT
    )
    assert diff(old + "library {}", pbtxt.loads(new + X).SerializeToString()) == []
    assert diff(op() + op(name="Shift"), op(name="Shift") + op()) == []


def test_each_kind_of_difference_is_one_line(diff):
    old = X + node("y", "MatMul", "x", "k", T=FLOAT) + constant("float_val: 0") + node("gone", "NoOp")
    new = X + node("y", "MatMul", "k", "x", T=FLOAT, transpose_b="b: true") + constant(packed(0, -0.0, 0, 2.5))
    assert diff(old, new + node("z", "Neg", "y")) == [
        '~ rewired node["y"]: (x, k) -> (k, x)',
        '~ changed node["y"].attr["transpose_b"]: false -> true',
        '~ changed node["k"].attr["value"]: float[4] {0.0, 0.0, 0.0, 0.0} -> float[4] {0.0, -0.0, 0.0, 2.5} '
        "(2 of 4 values differ, by at most 2.5)",
        '- removed node["gone"]: NoOp()',
        '+ added node["z"]: Neg(y)',
    ]


def test_a_huge_tensor_of_one_value_is_not_spelled_out(diff):
    (line,) = diff(constant("float_val: 1", 10**12), constant("float_val: [1, 3]", 10**12))
    assert line.endswith("(999999999999 of 1000000000000 values differ, by at most 2)")


def test_functions_are_matched_by_name(diff):
    changed = function().replace('"Relu"', '"Relu6"')
    assert diff(library(function(), function(name="g")), library(function(name="g"), changed)) == [
        '~ changed library.function["f"].node_def["n"].op: "Relu" -> "Relu6"'
    ]


def export(number, inner_op="Relu", swapped=False):
    """As TensorFlow would number it. `swapped` has the two calls exchange their functions."""
    first, second = f"__inference_call_{number + 1}", f"__inference_call_{number + 2}"
    label = f'attr {{ key: "api_implements" value {{ s: "lstm_{number:08}-0000-0000-0000-000000000000" }} }}'
    label += f' arg_attr {{ key: 0 value {{ attr {{ key: "_user_specified_name" value {{ s: "{number}" }} }} }} }}'
    placed = {"_class": f'list {{ s: "loc:@n/{number}" }}'}
    functions = [
        function(node("n", op, "a", field="node_def", T=FLOAT, **placed) + label, name=name)
        for op, name in [(inner_op, first), ("Elu", second), ("Selu", f"unused_{number}")]
    ]
    names = (second, first) if swapped else (first, second)
    calls = node("one", names[0], "x") + node("two", "PartitionedCall", "x", f=f'func {{ name: "{names[1]}" }}')
    objects = f'concrete_functions {{ key: "{first}" }} nodes {{ function {{ concrete_functions: "{first}" }} }}'
    graph = library(*functions, call=calls).replace('"a"', f'"a_{number}"')
    return f"graph_def {{ {graph} }} object_graph_def {{ {objects} }}"


def test_the_numbers_of_an_export_are_no_difference(run, write):
    def lines(new):
        return run("diff", write("old.pbtxt", export(10)), write("new.pbtxt", new)).out.splitlines()

    assert lines(export(70)) == []
    assert lines(export(70, "Relu6")) == [
        '~ changed graph_def.library.function["__inference_call_71"].node_def["n"].op: "Relu" -> "Relu6"'
    ]
    assert any('.op: "Relu" -> "Elu"' in line for line in lines(export(70, swapped=True)))
    assert len(lines(export(10, swapped=True))) == 2


def test_the_made_up_names_of_tables_are_no_difference_unless_their_sharing_changes(diff):
    def tables(number, *names):
        filler = f"key_value_init{number}/Import"
        body = node(filler, "NoOp", field="node_def") + f'control_ret {{ key: "{filler}" value: "{filler}" }}'
        nodes = [node(f"t{at}", "HashTableV2", shared_name=f's: "{name}"') for at, name in enumerate(names)]
        return library(function(body, signature=f' control_output: "{filler}"')) + "".join(nodes)

    assert diff(tables(1, "16", "table_7"), tables(20, "99", "table_8")) == []
    assert len(diff(tables(1, "16", "17"), tables(1, "16", "16"))) == 1
    assert len(diff(tables(1, "words"), tables(1, "letters"))) == 1


def test_a_real_model_exported_twice(run, shared):
    result = run("diff", shared / "faults/graphs/export-first", shared / "faults/graphs/export-second")
    assert (result.returncode, result.out, result.err) == (0, "", "")


def test_any_schema_and_none(diff, run):
    schema = ["--schema", PROTOS / "kitchen.proto", "--type", "Sink"]
    old = "wide: 0 children { i32: 1 } children { i32: 2 } anything { [x/kitchen.Tap] { flow: 1 } }"
    new = "wide: -0.0 children { i32: 2 } anything { [x/kitchen.Tap] { flow: 2 } }"
    assert diff(old, new, *schema) == [
        "~ changed wide: 0 -> -0",
        "- removed children[0]: {i32: 1}",
        "~ changed anything.flow: 1 -> 2",
    ]
    assert json.loads(run("diff", "old", "new", "--output-format", "json", *schema).out)[1] == {
        "kind": "removed",
        "path": "children[0]",
        "old": "{i32: 1}",
        "new": None,
        "detail": "",
    }
    assert diff("a: 0x10 b: ['x']", 'b: "x" # c\na: 16') == []
    assert diff("l { name: 'a' n: 1 } l { name: 'b' }", "l { name: 'b' } l { name: 'a' n: 2 }") == [
        '~ changed l["a"].n: 1 -> 2',
        "~ reordered l",
    ]


def test_trouble_is_status_two(run, write):
    graph = EXAMPLES / "graph.pbtxt"
    for other in (EXAMPLES / "ops.pbtxt", write("broken", "node {"), "gone"):
        assert run("diff", graph, other).returncode == 2


def boxes(svg):
    """Each box's lines, fill and tooltip."""
    found = []
    for group in ElementTree.fromstring(svg).iterfind(f".//{SVG}g[@class='node']"):
        link = group.find(f".//{SVG}a")
        lines = [each.text for each in group.iter(f"{SVG}text")]
        found.append((lines, link[0].get("fill"), link.get("{http://www.w3.org/1999/xlink}title")))
    return found


def test_a_picture_shows_ops_names_shapes_and_faults(run):
    svg = run("draw", "-", stdin=example("graph.pbtxt") + node("done", "Nope", "^logits")).out
    shown = {lines[1]: (lines, fill, tooltip) for lines, fill, tooltip in boxes(svg)}
    assert shown["logits"][0] == ["BiasAdd", "logits", "bias = float[3] {0.1, 0.1, 0.1}"]
    assert "dense/bias" not in shown
    assert shown["done"][1:] == ("#ffd6d6", "node `done`: unknown op `Nope`")
    assert ("float[?,3]" in svg, svg.count("stroke-dasharray")) == (True, 1)


def test_scopes_neighbourhoods_and_functions(run, write):
    chain = X.replace('"x"', '"s/n0"') + "".join(node(f"s/n{at + 1}", "Neg", f"s/n{at}", T=FLOAT) for at in range(9))
    write("g.pbtxt", chain)
    assert run("draw", "g.pbtxt", "-o", "g.dot").returncode == 0
    assert "subgraph cluster" in run("draw", "g.pbtxt", "--to", "dot").out
    assert [lines[1] for lines, _, _ in boxes(run("draw", "g.pbtxt", "--around", "s/n5").out)] == [
        "n3",
        "n4",
        "n5",
        "n6",
        "n7",
    ]
    assert "did you mean `s/n5`?" in run("draw", "g.pbtxt", "--around", "s/n55").err
    assert boxes(run("draw", "-", "--function", "f", stdin=library(function())).out)[0][0] == ["Relu", "n", "← a"]


@pytest.mark.parametrize("pattern", ["n{0}", "block{1}/n{0}", "deep/" * 50 + "{0}"])
def test_a_large_graph_is_collapsed(run, pattern):
    names = [pattern.format(at, at // 100) for at in range(5000)]
    text = "".join(node(name, "NoOp", f"^{names[at // 2]}") for at, name in enumerate(names) if at)
    shown = [lines[-1] for lines, _, _ in boxes(run("draw", "-", stdin=text).out)]
    assert 1 < len(shown) <= 90
    assert sum(int(last.split()[0]) if last.endswith(" nodes") else 1 for last in shown) == 4999


@pytest.mark.parametrize("name", ['"]; a -> b [label="', "<script>alert(1)<b>", "\\N\\G \\", "&lt; &#0;", "{a|b}"])
def test_names_stay_text(run, name):
    ((lines, _, tooltip),) = boxes(run("draw", "-", stdin=f"node {{ name: {quote(name)} op: 'NoOp' }}").out)
    assert (lines, tooltip) == (["NoOp", name], f"node `{name}`: the name is not valid")


def test_without_graphviz_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(pbtxt.Error, match=r"pip install"):
        to_svg("digraph {}")


def test_a_picture_has_every_meta_graph_and_only_the_faults_that_check_reports(run):
    first = "# pbtxt: ignore[unknown-op]\n" + node("mine", "Mine")
    text = "".join(f"meta_graphs {{ graph_def {{\n{graph}}} }}\n" for graph in (first, node("slip", "Nope")))
    fills = {lines[1]: fill for lines, fill, _ in boxes(run("draw", "-", stdin=text).out)}
    assert fills == {"mine": "#f4f6f8", "slip": "#ffd6d6"}
    assert [lines[1] for lines, _, _ in boxes(run("draw", "-", "--around", "slip", stdin=text).out)] == ["slip"]


def test_a_saved_model_is_drawn_as_its_signature_with_the_calls_opened(run):
    inner = function(name="inner")
    outer = function(node("c", "inner", "a", field="node_def"), 'ret { key: "r" value: "c:r:0" }')
    graph = library(outer, inner) + node("y", "Neg", "call", T=FLOAT) + node("saver", "NoOp")
    signature = 'signature_def { key: "serving_default" value { outputs { key: "y" value { name: "y:0" } } } }'
    text = f"meta_graphs {{ graph_def {{\n{graph}}}\n{signature} }}"
    svg = run("draw", "-", stdin=text).out
    assert (sorted(lines[0] for lines, _, _ in boxes(svg)), svg.count('class="edge"')) == (
        ["Neg", "Placeholder", "Relu"],
        2,
    )
    assert len(boxes(run("draw", "-", "--around", "saver", stdin=text).out)) == 1
    assert "It has `serving_default`, `f`, `inner`" in run("draw", "-", "--function", "main", stdin=text).err


def test_the_centre_is_drawn_and_a_hubs_consumers_are_folded(run):
    text = X + "".join(node(f"block{at % 20}/n{at}", "Neg", "x", T=FLOAT) for at in range(500))
    shown = [lines for lines, _, _ in boxes(run("draw", "-", "--around", "block7/n7", stdin=text).out)]
    assert sorted(shown) == [["499 more consumers"], ["Neg", "block7/n7"], ["Placeholder", "x"]]

import json

import pytest
from messages import example

from pbtxt.kinds.tensorflow.rules.examples import FLOAT, INT, dims, node, source
from pbtxt.syntax.literals import quote

X = source("x", -1, 4)
Y = node("y", "Relu", "x", T=FLOAT)
STRING = "type: DT_STRING"


@pytest.fixture
def info(run):
    def facts(text, *flags):
        result = run("info", "-", "--output-format", "json", *flags, stdin=text)
        assert result.returncode == 0, result.err
        return json.loads(result.out)

    return facts


def names(tensors):
    return [each["name"] for each in tensors]


def variable(name, *sizes, op="VariableV2", **attrs):
    return node(name, op, dtype=FLOAT, shape=f"shape {dims(*sizes)}", **attrs)


def constant(name, dtype, *sizes):
    value = f"tensor {{ dtype: {dtype} tensor_shape {dims(*sizes)} }}"
    return node(name, "Const", dtype=f"type: {dtype}", value=value)


def test_a_frozen_graph(info):
    facts = info(example("graph.pbtxt"))
    assert facts["type"] == "tensorflow.GraphDef"
    assert facts["inputs"] == [{"name": "features:0", "dtype": "float", "shape": [None, 4]}]
    assert facts["outputs"] == [{"name": "probabilities:0", "dtype": "float", "shape": [None, 3]}]
    assert facts["ops"] == {"Const": 2, "BiasAdd": 1, "MatMul": 1, "Placeholder": 1, "Softmax": 1}
    assert [facts[key] for key in ("variables", "frozen", "parameters", "parameter_bytes")] == [0, True, 15, 60]
    assert (facts["oldest_tensorflow"], facts["runs_on_cpu"]) == ("1.15", True)


@pytest.mark.parametrize(
    "upkeep",
    [
        variable("w", 2, 4) + node("w/read", "Identity", "w", T=FLOAT),
        variable("w", 2, 4) + node("set", "Assign", "w", "x", T=FLOAT) + node("after", "Neg", "set", T=FLOAT),
        node("gradients/y_grad/Neg", "Neg", "y", T=FLOAT) + node("clipped", "Relu", "gradients/y_grad/Neg", T=FLOAT),
        constant("tag", "DT_STRING") + node("log", "HistogramSummary", "tag", "x", T=FLOAT),
        node("save/Const", "Placeholder", dtype=STRING) + node("save/done", "Identity", "save/Const", T=STRING),
        node("saver_filename", "Placeholder", dtype=STRING) + node("call", "Identity", "saver_filename", T=STRING),
        node("cond/switch_t", "Identity", "x", T=FLOAT),
        node("init", "NoOp", "^y"),
    ],
)
def test_upkeep_is_no_input_or_output(info, upkeep):
    facts = info(X + Y + upkeep)
    assert (names(facts["inputs"]), names(facts["outputs"])) == (["x:0"], ["y:0"])


def test_each_tensor_of_an_output_is_listed(info):
    facts = info(X + constant("k", "DT_INT32") + node("top", "TopKV2", "x", "k", T=FLOAT))
    assert [(each["name"], each["dtype"]) for each in facts["outputs"]] == [("top:0", "float"), ("top:1", "int32")]


def test_parameters(info):
    constants = constant("a", "DT_HALF", 3, 5) + constant("b", "DT_FLOAT") + constant("axes", "DT_INT32", 7)
    assert [info(constants)[key] for key in ("parameters", "parameter_bytes")] == [16, 34]
    handles = "".join(variable(name, 2, 3, op="VarHandleOp", shared_name='s: "v"') for name in ("v", "v_again"))
    facts = info(constants + handles + variable("step"))
    assert [facts[key] for key in ("variables", "frozen", "parameters")] == [2, False, 7]


def test_a_captured_variable_is_no_input(info):
    facts = info(X + Y + node("kernel", "Placeholder", dtype="type: DT_RESOURCE"))
    assert (names(facts["inputs"]), facts["variables"], facts["parameters"]) == (["x:0"], 1, None)


def test_a_name_stays_whole_in_json(info):
    assert names(info(source("##[x"))["inputs"]) == ["##[x:0"]


def test_bytes_of_no_type_are_refused(run, tmp_path):
    (tmp_path / "noise.pb").write_bytes(b"\xff\x00\xfe" * 9)
    result = run("info", tmp_path / "noise.pb")
    assert (bool(result.returncode), result.out) == (True, "")


def test_the_signatures_of_the_served_meta_graph(info, run):
    def meta_graph(tag, output):
        given = f'inputs {{ key: "image" value {{ name: "x:0" dtype: DT_FLOAT tensor_shape {dims(1, 4)} }} }}'
        got = f'outputs {{ key: "scores" value {{ name: "{output}" }} }}'
        signatures = f'signature_def {{ key: "predict" value {{ {given} {got} }} }}'
        signatures += 'signature_def { key: "__saved_model_init_op" value {} }'
        return f'meta_graphs {{ meta_info_def {{ tags: "{tag}" }} graph_def {{ {X + Y} }} {signatures} }}\n'

    text = meta_graph("train", "x:0") + meta_graph("serve", "y:0")
    facts = info(text)
    image = {"name": "x:0", "dtype": "float", "shape": [1, 4]}
    scores = {"name": "y:0", "dtype": "float", "shape": [None, 4]}
    assert facts["signatures"] == {"predict": {"inputs": {"image": image}, "outputs": {"scores": scores}}}
    assert (facts["inputs"], facts["outputs"], facts["other_meta_graphs"]) == ([image], [scores], [["train"]])
    assert "outputs     scores  float[?,4]  (y:0)\n" in run("info", "-", stdin=text).out


@pytest.mark.parametrize(
    ("more", "oldest"),
    [
        (node("z", "Xlog1py", "x", "x", T=FLOAT), "2.2"),
        (node("z", "MatMul", "x", "x", T=FLOAT, transpose_b="b: true", grad_a="b: false"), "2.5"),
        (node("z", "CaseFoldUTF8", "x"), "1.15"),
        (node("z", "Relu", "x", T=INT), None),
    ],
)
def test_the_oldest_tensorflow(info, more, oldest):
    assert info(X + more)["oldest_tensorflow"] == oldest
    assert info(X + more, "--target", "1.15")["oldest_tensorflow"] == oldest


def test_what_else_it_needs(info):
    half = "type: DT_HALF"
    pinned = node("h", "Placeholder", dtype=half, more=' device: "/gpu:0"')
    facts = info(pinned + node("c", "Cholesky", "h", T=half) + node("t", "CaseFoldUTF8", "h"))
    assert (facts["devices"], facts["runs_on_cpu"]) == ({"/gpu:0": 1}, False)
    assert "tensorflow-text" in facts["foreign_ops"]["CaseFoldUTF8"]


def test_any_model_fits_a_screen(run):
    text = "".join(
        source(f"x{n}") + node(f"y{n}", f"Own{n}", f"x{n}", more=f" device: {quote(f'/gpu:{n}')}") for n in range(200)
    )
    lines = run("info", "-", stdin=text).out.splitlines()
    assert len(lines) <= 32
    assert "            and 194 more" in lines


def test_other_files(info, run):
    assert info(example("ops.pbtxt")).keys() == {"type", "reason"}
    assert info("zig: 1")["type"] is None
    result = run("info", "-", stdin=X + "node {")
    assert (result.returncode, result.out) == (1, "")
    assert "error[syntax]" in result.err

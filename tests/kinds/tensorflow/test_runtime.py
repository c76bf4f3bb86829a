"""Targets, kernels and ops from elsewhere. The expected verdicts are those of the real releases."""

import json
from base64 import b64decode
from pathlib import Path

import pytest

import pbtxt
from pbtxt import wire
from pbtxt.kinds.tensorflow.bundled_ops import latest_op
from pbtxt.kinds.tensorflow.release import GRAPH_DEF_VERSION, TENSORFLOW_VERSION
from pbtxt.kinds.tensorflow.releases import latest, releases
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, X, arg, function, library, node, op, source

HALF = "type: DT_HALF"


def found(text, **more):
    return [(each.severity, each.rule) for each in pbtxt.check(text, **more)]


def single(name, *inputs, dtype=FLOAT, more="", **attrs):
    return node("x", "Placeholder", dtype=dtype) + node("y", name, *(inputs or ["x"]), more=more, T=dtype, **attrs)


def product(value="b: false"):
    return single("MatMul", "x", "x", grad_a=value)


def test_every_release_is_there_and_the_latest_is_the_bundled_one():
    assert list(releases()) == ["1.15", *[f"2.{minor}" for minor in range(23)]]
    assert (latest().graph_def_version, latest().name) == (GRAPH_DEF_VERSION, TENSORFLOW_VERSION.rpartition(".")[0])


@pytest.mark.parametrize(
    ("text", "target", "expected", "hint"),
    [
        (product(), "2.4", [("error", "unknown-attr")], "since TensorFlow 2.16, and holds its default"),
        (product("b: true"), "1.15.5", [("error", "unknown-attr")], "does not hold its default"),
        (product(), "2.5", [("warning", "unknown-attr")], "since TensorFlow 2.16"),
        (product(), "2.16", [], ""),
        (single("Xlog1py", "x", "x"), "2.1", [("error", "unknown-op")], "since TensorFlow 2.2"),
        (single("Xlog1py", "x", "x"), "2.2", [], ""),
        (node("x", "Placeholder", dtype="type: DT_INT4"), "2.14", [("error", "attr-dtype")], "since TensorFlow 2.15"),
        (single("Neg", dtype="type: DT_INT8"), "1.15", [("error", "attr-allowed")], "allowed since TensorFlow 2."),
        (X + "versions { producer: 600 min_consumer: 600 }", "2.4", [("error", "versions")], ""),
        (X + "versions { producer: 600 min_consumer: 600 }", "2.5", [], ""),
        (node("y", "Rpc"), None, [("error", "unknown-op")], "only up to TensorFlow 2."),
        (node("y", "GatherTree"), None, [("error", "unknown-op")], "tf.contrib"),
        (node("y", "GatherTree"), "1.15", [("warning", "unknown-op")], "tf.contrib"),
        (node("y", "TFLite_Detection_PostProcess"), None, [("error", "unknown-op")], "only TFLite"),
        (node("y", "Addons>Gelu"), None, [("error", "unknown-op")], "tensorflow-addons"),
    ],
)
def test_a_target_gives_its_own_verdict(text, target, expected, hint):
    assert found(text, target=target) == expected
    assert all(hint in each.hint for each in pbtxt.check(text, target=target))


@pytest.mark.parametrize(
    ("flags", "settings", "words"), [(["--target", "3.0"], "", "from 2.0 to 2.22"), ([], "target = 2.10", "in quotes")]
)
def test_an_unknown_target_is_refused(run, write, flags, settings, words):
    write("pbtxt.toml", settings)
    result = run("check", write("g.pbtxt", X), *flags)
    assert (result.returncode, words in result.err) == (2, True)


@pytest.fixture
def old_ops(write):
    return write("old.pb", b"".join(wire.delimited(b"\n", each) for each in releases()["2.4"].ops.values()))


@pytest.mark.parametrize("by_list", [False, True])
def test_only_a_newer_attr_that_holds_its_default_is_dropped(run, write, old_ops, by_list):
    flags = ["--ops", old_ops] if by_list else ["--target", "2.4"]
    text = product() + node("z", "MatMul", "x", "x", T=FLOAT, grad_b="b: true")
    stripped = run("convert", "-", "--strip-default-attrs", *flags, stdin=text).out
    fixed = run("check", "-", "--fix", *flags, stdin=text)
    assert [("grad_a" in each, "grad_b" in each) for each in (stripped, fixed.out)] == [(False, True)] * 2
    assert fixed.returncode == 1


def test_a_checkpoints_own_defaults_are_dropped_on_import():
    text = "meta_info_def { stripped_op_list { op { name: 'MatMul' } } } graph_def {" + product() + "}"
    assert found(text, target="1.15") == [("warning", "unknown-attr")]
    assert found(f"meta_graphs {{ {text} }}", target="1.15") == [("error", "unknown-attr")]


ON_GPU, ON_CPU, ON_TPU = (f' device: "{each}"' for each in ("/gpu:0", "/job:a/device:CPU:0", "/device:TPU:0"))
ERROR, WARNING, PINNED = [("error", "no-kernel")], [("warning", "no-kernel")], [("error", "device-pin")]


def gpu_only(more=""):
    return single("NcclAllReduce", more=more, reduction='s: "sum"', num_devices="i: 1", shared_name='s: "a"')


@pytest.mark.parametrize(
    ("text", "by_default", "on_cpu", "on_gpu"),
    [
        (single("Cholesky"), [], [], []),
        (single("Cholesky", dtype=HALF), WARNING, ERROR, ERROR),
        (single("Cholesky", dtype=HALF, _XlaMustCompile="b: true"), [], [], []),
        (single("Cholesky", dtype=HALF, _tpu_replicate='s: "cluster"'), [], [], []),
        (single("Cholesky", dtype=HALF, more=ON_TPU), [], PINNED, PINNED),
        (single("Cholesky", more=ON_GPU), [], PINNED, []),
        (gpu_only(), WARNING, ERROR, []),
        (gpu_only(ON_CPU), WARNING, ERROR, ERROR),
        (single("AsString"), [], [], []),
        (single("AsString", more=ON_GPU), [], PINNED, ERROR),
        (single("AccumulateNV2", N="i: 1", shape="shape {}"), [], [], []),
    ],
)
def test_kernels_and_pins(text, by_default, on_cpu, on_gpu):
    assert [found(text, device=each) for each in (None, "cpu", "gpu")] == [by_default, on_cpu, on_gpu]


def test_a_missing_kernel_says_what_would_do():
    tpu = node("y", "InfeedDequeue", dtype=FLOAT, shape="shape {}")
    hints = [pbtxt.check(each)[0].hint for each in (single("Cholesky", dtype=HALF), gpu_only(), tpu)]
    assert hints == ["there is one for float, double, complex64, complex128", "it needs a GPU", "it needs a TPU"]


def test_kernels_are_the_targets():
    text = single("Erf", dtype="type: DT_BFLOAT16")
    # Up to 2.3, every machine has an XLA device to fall back on.
    assert [found(text, target=each) for each in ("2.3", "2.4", "2.22")] == [[], WARNING, []]


def calls(name):
    return function(node("n", name, "a", field="node_def"), 'ret { key: "r" value: "n:r:0" }')


@pytest.mark.parametrize(
    ("attr", "call", "expected"),
    [
        ("", node("call", "f", "x"), ERROR),
        ("", "", []),
        ("", node("call", "f", "x", _XlaMustCompile="b: true"), []),
        ('attr { key: "_XlaMustCompile" value { b: true } }', node("call", "f", "x"), []),
        ('attr { key: "_XlaMustCompile" value { b: false } }', node("call", "f", "x"), ERROR),
        ('attr { key: "api_preferred_device" value { s: "GPU" } }', node("call", "f", "x"), []),
    ],
)
def test_only_functions_that_are_placed_need_kernels(attr, call, expected):
    body = node(
        "n",
        "NcclAllReduce",
        "a",
        field="node_def",
        T=FLOAT,
        reduction='s: "sum"',
        num_devices="i: 1",
        shared_name='s: "a"',
    )
    inner = function(body, 'ret { key: "r" value: "n:data:0" }', name="g")
    outer = calls("g").replace("ret {", attr + " ret {")
    assert found(library(inner, outer, call=call), device="cpu") == expected


def model(name):
    body = node("n", name, "a", field="node_def") + node("m", name, "a", field="node_def")
    ops = "meta_info_def { stripped_op_list {" + op(arg(), name=name) + "} }"
    objects = 'object_graph_def { nodes { function { concrete_functions: "f" } } }'
    graph = library(function(body, 'ret { key: "r" value: "a" }'), call="")
    return f"meta_graphs {{ {ops} graph_def {{ {graph} }} {objects} }}"


def test_an_op_that_only_the_model_lists_is_reported_once(write, old_ops):
    text = model("CaseFoldUTF8")
    [finding] = pbtxt.check(text)
    assert (finding.severity, finding.rule, "tensorflow-text" in finding.hint) == ("warning", "unregistered-op", True)
    assert found(text, target="2.22") == [("error", "unregistered-op")]
    assert found(text, target="2.22", ops=write("text.pbtxt", op(arg(), name="CaseFoldUTF8"))) == []
    [finding] = pbtxt.check(model("DisableCopyOnRead"), ops=old_ops)
    assert (finding.severity, "since TensorFlow 2." in finding.hint) == ("error", True)


@pytest.mark.parametrize(
    "objects",
    [
        'nodes { function { concrete_functions: ["f", "%s"] } }',
        'nodes {} nodes { bare_concrete_function { concrete_function_name: "%s" } }',
        'concrete_functions { key: "%s" }',
    ],
)
def test_the_object_graph_names_only_functions_of_the_library(objects):
    text = f"meta_graphs {{ graph_def {{ {library(function())} }} object_graph_def {{ {objects} }} }}"
    assert (found(text % "f"), found(text % "gone")) == ([], [("error", "object-function")])


@pytest.mark.parametrize("release", ["1.15", "2.4", "2.13", "2.22"])
def test_the_recorded_verdicts_of_real_releases(release):
    cases = map(json.loads, Path(__file__).with_name("recorded_releases.jsonl").read_text().splitlines())
    cases = [case for case in cases if release in case]
    assert len(cases) > 200
    for case in cases:
        findings = found(b64decode(case["graph"]), type="GraphDef", target=release, device="cpu")
        errors = {rule for severity, rule in findings if severity == "error"}
        if case[release] == "refused":
            # The judge had not imported `tf.contrib`, and a user's program may have.
            assert errors or (release, findings) == ("1.15", [("warning", "unknown-op")]), case
        else:
            assert errors == ({"no-kernel"} if case[release] == "unplaced" else set()), case


def test_an_old_op_whose_kernels_ask_for_an_attr_that_it_lacks():
    text = single("TopK", k="i: 1")
    assert [found(text, target=each, device="cpu") for each in ("2.12", "2.13")] == [[], [("error", "no-kernel")]]


@pytest.mark.parametrize(
    ("target", "device", "severities"),
    [("2.4", "cpu", ["error"]), ("1.15", None, ["warning"]), ("2.4", "gpu", []), ("2.5", "cpu", []), (None, "cpu", [])],
)
def test_a_grouped_convolution(target, device, severities):
    conv = node("y", "Conv2D", "x", "w", T=FLOAT, strides="list { i: [1, 1, 1, 1] }", padding='s: "SAME"')
    text = source("x", 1, 8, 8, 4) + source("w", 1, 1, 2, 2) + conv
    assert found(text, target=target, device=device) == [(each, "grouped-convolution") for each in severities]


def test_each_bundled_op_is_found_by_its_name():
    assert all(latest_op(name) == each for name, each in latest().ops.items())
    assert [latest_op(name) for name in ("", "MatMu", "zzz")] == [None] * 3

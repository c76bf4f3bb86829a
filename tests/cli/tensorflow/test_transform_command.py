import os
from pathlib import Path

import pytest
from messages import EXAMPLES

import pbtxt
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, node, source

GRAPH = EXAMPLES / "graph.pbtxt"


@pytest.mark.parametrize("output", ["out.pbtxt", "out.pb", "out.json"])
def test_steps_combine_and_a_node_goes_by_either_name(run, output):
    flags = [
        "--inputs",
        "dense/product",
        "--set-shape",
        "in=8,3",
        "--rename",
        "dense/product=in",
        "--outputs",
        "logits",
    ]
    assert run("transform", GRAPH, output, *flags).returncode == 0
    assert [each.name for each in pbtxt.load(output).node] == ["dense/bias", "in", "logits"]
    assert "logits:0  float[8,3]" in run("info", output).out


def test_a_new_error_names_its_node_and_nothing_is_written(run, write):
    write("out.pbtxt", "old")
    result = run("transform", GRAPH, "out.pbtxt", "--set-shape", "features=?,5")
    assert (result.returncode, Path("out.pbtxt").read_text()) == (1, "old")
    assert "error[shape-mismatch] node `dense/product`" in result.err


def test_a_file_is_changed_in_place_and_keeps_how_it_was_saved(run, write):
    text = "\ufeff# The input\n" + source("x", 1) + node("y", "Neg", "x", T=FLOAT).rstrip()
    path = write("a.pbtxt", text.replace("\n", "\r\n"))
    assert run("transform", path, path, "--rename", "x=z").returncode == 0
    assert path.read_bytes().decode() == text.replace('"x"', '"z"').replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([EXAMPLES / "ops.pbtxt", "out.pb"], "not a TensorFlow graph"),
        ([GRAPH, "out.xyz"], "cannot tell the format"),
        ([GRAPH, "out.pb", "--set-shape", "features=big"], "expected a name and sizes"),
        ([GRAPH, "out.pb", "--rename", "features"], "expected OLD=NEW"),
        ([GRAPH, "out.pb", "--outputs", "logit"], "did you mean `logits`"),
        (["-", "out.pb", "--clear-devices"], "unknown-field"),
    ],
)
def test_what_cannot_be_done_is_refused(run, arguments, words):
    result = run("transform", *arguments, stdin='node { name: "a" op: "NoOp" devise: "x" }')
    assert result.returncode and words in result.err
    assert os.listdir() == [".git"]


def test_a_saved_model_takes_its_variables_along_but_never_another_models(run, write):
    write("model/saved_model.pbtxt", "meta_graphs { graph_def {\n" + source("x", 1) + "} }\n")
    write("model/fingerprint.pb", "old")
    variables = write("model/variables/variables.index", "one")
    for _ in range(2):
        assert run("transform", "model", "copy", "--rename", "x=y").returncode == 0
    assert sorted(os.listdir("copy")) == ["saved_model.pbtxt", "variables"]
    assert Path("copy/variables/variables.index").read_text() == "one"
    variables.write_text("two")
    assert "not that of this model" in run("transform", "model", "copy", "--rename", "x=z").err
    assert pbtxt.load("copy").meta_graphs[0].graph_def.node[0].name == "y"


def test_a_model_is_not_written_where_it_would_be_shadowed_or_get_strange_variables(run, write):
    write("model/saved_model.pbtxt", "meta_graphs { graph_def {\n" + source("x", 1) + "} }\n")
    write("other/variables/variables.index", "")
    assert "not that of this model" in run("transform", "model", "other").err
    assert run("transform", "model", "binary/saved_model.pb").returncode == 0
    assert "would load the saved_model.pb" in run("transform", "model", "binary/saved_model.pbtxt").err

"""A file that was not read, or is not what its name or type says, is never clean."""

import os

import pytest
from messages import example

import pbtxt
from pbtxt.kinds.tensorflow.rules.examples import X, node


def model(graph):
    return "saved_model_schema_version: 1\nmeta_graphs { graph_def {\n" + graph + "} }\n"


def binary(text):
    return pbtxt.loads(text).SerializeToString()


def test_a_saved_models_folder_is_checked(run, write):
    write("models/1/saved_model.pb", binary(model(node("x", "Nope"))))
    assert all("error[unknown-op]" in run("check", each).out for each in ("models/1", "models", "."))
    write("models/1/saved_model.pb", binary(model(X))[:-3])
    assert (run("check", "models/1").returncode, run("fmt", "--check", "models/1").returncode) == (1, 0)


def test_a_named_model_counts_though_its_file_is_an_ignored_link(run, write, git):
    write(".gitignore", "*.pb")
    os.mkdir("model")
    os.symlink(write("blob", binary(model(X))), "model/saved_model.pb")
    assert run("check", "model").out == "Checked 1 file: nothing found.\n"


@pytest.mark.parametrize("command", [["convert"], ["ops", "list"], ["draw", "--to", "dot"], ["diff", "model"]])
def test_the_folder_stands_for_its_file_in_every_command(run, write, command):
    path = write("model/saved_model.pb", binary(model(X)))
    result = run(*command, "model")
    assert (result.returncode, result.out) == (0, run(*command, path).out)
    assert pbtxt.load("model") == pbtxt.load(path)


def test_a_folder_with_nothing_to_read_says_so(run, write):
    write("frozen.pb", binary(X))
    assert run("check").out.startswith("There was no file to check. Folders are searched for .pbtxt,")


@pytest.mark.parametrize(
    ("name", "content", "flags", "words"),
    [
        ("g.pb", binary(X), ["--type", "tensorflow.SavedModel"], "looks like tensorflow.GraphDef"),
        ("g.pb", binary(model(X)), ["--type", "OpList"], "looks like tensorflow.SavedModel"),
        ("g.pb", b"\xc0\x3e\x07", ["--type", "google.protobuf.Duration"], "none of its fields"),
        ("g.pbtxt", X, ["--type", "SavedModel"], "looks like tensorflow.GraphDef"),
        ("saved_model.pb", binary(X), [], "this is tensorflow.GraphDef"),
        ("saved_model.pbtxt", example("ops.pbtxt"), [], "this is tensorflow.OpList"),
        ("saved_model.pbtxt", "item { id: 1 } item { id: 2 }", [], "another message type"),
        ("saved_model.pb", model(X), [], "this is text"),
        ("saved_model.pb", binary(model(X))[:2], [], "no meta graph"),
        ("saved_model.pb", b"", [], "no meta graph"),
        ("saved_model.pbtxt", "", [], "no meta graph"),
        ("g.pbtxt", '{"name": "a"}', [], "this is JSON, not text format; `pbtxt convert`"),
        ("g.pbtxt", binary(X), [], "looks like binary"),
    ],
)
def test_a_file_that_is_something_else_is_an_error_that_says_what(run, write, name, content, flags, words):
    result = run("check", "--output-format", "concise", *flags, write(name, content))
    assert (result.returncode, words in result.out, "1 error." in result.out) == (1, True, True), result.out


def test_convert_mends_json_under_a_text_name(run, write):
    path = write("g.pbtxt", '{"node": [{"name": "a", "op": "NoOp"}]}')
    assert [each.rule for each in pbtxt.check(path.read_bytes(), path=path)] == ["syntax"]
    assert [run(*each).returncode for each in (["convert", path, path], ["check"])] == [0, 0]


def test_a_model_is_no_op_list(run, write):
    other, ops = write("model.pb", binary(model(X))), write("ops.pbtxt", example("ops.pbtxt"))
    assert "looks like tensorflow.SavedModel" in run("compat", other, ops).err
    assert "looks like tensorflow.SavedModel" in run("check", "--ops", other, ops).err


def test_unknown_fields_of_a_binary_file_are_said_to_be_unread(run, write):
    result = run("check", write("g.pb", binary(X) + b"\xc0\x3e\x07"))
    assert (result.returncode, "1 file read only in part: fields that the schema lacks" in result.out) == (0, True)


@pytest.mark.parametrize("command", [["draw", "--to", "dot"], ["info"]])
@pytest.mark.parametrize("fault", ["{ }", "nmae: 1", 'name: "b"', "# pbtxt: ignore=schema\nnmae: 1"])
def test_a_graph_that_was_read_only_in_part_is_not_shown(run, command, fault):
    result = run(*command, "-", "--type", "tensorflow.GraphDef", stdin=f'node {{ name: "a" op: "NoOp"\n{fault}\n}}')
    assert (result.returncode, result.out) == (1, "")

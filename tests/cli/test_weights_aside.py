import os
import struct
from pathlib import Path

import pytest
from google.protobuf import text_format

import pbtxt
from pbtxt.ide import hover
from pbtxt.kinds.tensorflow.protos import GraphDef
from pbtxt.lsp.documents import TextDocument
from pbtxt.workspace import Workspace

# The last is a NaN with a payload, which plain text cannot carry.
FLOATS = struct.pack("<99f", *range(99)) + b"\x01\x00\xc0\x7f"
# Version 1 of the format, which every later release must read.
DIGEST = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
STORED = b"pbtxt weights 1\n" + bytes.fromhex(DIGEST) + b"\x03\0\0\0\0\0\0\0abc"


def model(content=FLOATS):
    graph = GraphDef()
    for name, dtype, size in [
        ("content", 1, 100),
        ("floats", 1, 100),
        ("ints", 9, 100),
        ("text", 7, 2),
        ("small", 1, 1),
    ]:
        attrs = graph.node.add(name=name, op="Const").attr
        attrs["dtype"].type = attrs["value"].tensor.dtype = dtype
        attrs["value"].tensor.tensor_shape.dim.add(size=size)
    tensors = [each.attr["value"].tensor for each in graph.node]
    tensors[0].tensor_content = content
    tensors[1].MergeFromString(b"\x2a\x90\x03" + FLOATS)
    tensors[2].int64_val.extend(range(-100, 0))
    tensors[3].string_val.extend([b"short", b"long" * 100])
    tensors[4].float_val.append(1.5)
    return graph.SerializeToString(deterministic=True)


@pytest.fixture
def small(run, write):
    assert run("convert", write("model.pb", model()), "my model.pbtxt", "--weights-aside").returncode == 0
    return Path("my model.pbtxt")


def test_every_sort_of_tensor_comes_back_bit_for_bit(run, small):
    assert small.read_text().count("${weights:my_model.weights:") == 4 and "1.5" in small.read_text()
    assert [run(*each).returncode for each in [("check", small), ("diff", small, "model.pb")]] == [0, 0]
    assert run("convert", small, "--to", "binpb").stdout == model()
    with pytest.raises(text_format.ParseError):
        text_format.Parse(small.read_text(), GraphDef())


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "changed or cut short"),
        (lambda path: path.write_bytes(path.read_bytes() + b"\n"), "changed or cut short"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"long", b"lang")), "changed or cut short"),
        (lambda path: path.write_bytes(STORED), "not the one"),
        (lambda path: path.write_text("version of Git LFS"), "no weights file"),
    ],
)
def test_a_missing_or_changed_file_is_one_error(run, small, spoil, words):
    spoil(Path("my_model.weights"))
    assert [(each.rule, words in each.message) for each in pbtxt.check(small.read_text())] == [("weights-file", True)]
    for command in [("convert", small, "out.pb"), ("diff", small, "model.pb"), ("transform", small, "out.pb")]:
        assert words in (result := run(*command)).err and result.returncode
    assert not os.path.exists("out.pb")


def test_references_outlast_formatting_edits_and_a_move(run, small):
    text = small.read_text()
    small.write_bytes(("\ufeff# Mine\n" + text).replace("\n", "\r\n").encode())
    os.mkdir("other")
    for command in [
        ("fmt", "--canonical", small),
        ("set", small, "node[0].name=first"),
        ("transform", small, "other/a.pbtxt"),
    ]:
        assert run(*command).returncode == 0
    assert Path("other/a.pbtxt").read_text() == "# Mine\n" + text.replace('"content"', '"first"')
    assert pbtxt.load("other/a.pbtxt").node[0].attr["value"].tensor.tensor_content == FLOATS


def test_other_weights_never_overwrite_those_that_a_copy_names(run, write, small):
    copy = write("copy.pbtxt", small.read_bytes())
    for data in [model(), model(FLOATS[::-1])]:
        assert run("convert", write("model.pb", data), small, "--weights-aside").returncode == 0
    assert sorted(each.name for each in Path().glob("*.weights")) == ["my_model-2.weights", "my_model.weights"]
    assert "values differ" in run("diff", copy, small).out


def test_hover_and_the_checker_see_the_values(small):
    text = small.read_text().replace("size: 100", "size: 99", 1)
    document = TextDocument(Workspace(is_watching=True), "uri", str(small), text, 1, "utf-16")
    editor = document.analyse(document.current)
    assert "0.0, 1.0, 2.0" in hover.hover(editor, text.index("${") + 3)[0]
    assert [each.severity for each in editor.report.diagnostics] == ["error"]


def test_the_stored_format_is_read_and_names_no_other_folder(run, write):
    write("a.weights", STORED)
    text = "# proto-message: google.protobuf.%s\nvalue: ${weights:%s:" + DIGEST + "}"
    assert pbtxt.loads(text % ("BytesValue", "a.weights")).value == b"abc"
    assert [each.rule for each in pbtxt.check(text % ("BytesValue", "./a.weights"))] == ["unfilled-placeholder"]
    assert [each.rule for each in pbtxt.check(text % ("FloatValue", "a.weights"))] == ["value-type"]


@pytest.mark.parametrize("output", ["-", "out.pb"])
def test_the_output_must_be_a_text_file(run, write, output):
    assert "must name a text file" in run("convert", write("model.pb", model()), output, "--weights-aside").err

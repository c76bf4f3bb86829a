"""Real files and TensorFlow's recorded verdicts. These are not part of the project: PBTXT_SHARED says where."""

import csv
import json
import lzma
import shutil
import subprocess
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from messages import example

import pbtxt
from pbtxt.kinds.tensorflow.bundled import BUNDLE
from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.check_op_lists import compare_op_lists
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.tensors import shape_of
from pbtxt.schema.compiler import protoc_command

DESCRIPTORS = Path(pbtxt.__file__).parent / "kinds" / "tensorflow" / "descriptors.binpb"
MODEL_FILE = "tensorflow/core/protobuf/saved_model.proto"
NOT_TEXT_FORMAT = ("graph-malformed.pbtxt", "bad_model_config.txt", "before-syntax-fix/ops.pbtxt")
# TensorFlow 2.22.1 imports these, and fails with the same complaint as ours when they run.
FAIL_WHEN_RUN = {
    "multiple-use-next-iteration.pbtxt": "frame-mismatch",
    "tensor-list.pbtxt": "const-dtype",
    "function_functional_while.pbtxt": "call-signature",
}


def cases(shared, name):
    return [json.loads(line) for line in (shared / "cases" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]


def files(shared, folder=""):
    paths = [
        path
        for path in (shared / "corpus" / folder).rglob("*")
        if path.is_file() and path.suffix not in (".md", ".tsv")
    ]
    assert paths
    return [path for path in sorted(paths) if not path.as_posix().endswith(NOT_TEXT_FORMAT)]


def errors(text, **options):
    return [each for each in pbtxt.check(text, **options) if each.severity == "error"]


def family(rule):
    return "shape" if rule in ("shape-rank", "shape-mismatch", "shape-argument") else rule


@pytest.mark.parametrize("name", ["graphs", "oplists"])
def test_every_case_gets_tensorflows_verdict(shared, name):
    for case in cases(shared, name):
        found = errors(case["text"])
        named = [
            each for each in found if family(each.rule) == family(case["rule"]) and (case["node"] or "") in each.message
        ]
        assert found == [] if case["valid"] else named, case["id"]


def test_every_change_gets_tensorflows_verdict(shared):
    for case in cases(shared, "compat"):
        old, new = (pbtxt.loads(case[side], "OpList").op for side in ("old", "new"))
        assert [each.rule for each in compare_op_lists(old, new)] == [case["rule"]] * (not case["valid"]), case["id"]


FIELD_CASES = {
    "bom": "byte-order-mark 1:1",
    "heredoc": "api-def-op 2:18",
    "curly-quotes": "syntax 2:9",
    "no-break-space": "syntax 2:1",
    "html-page": "syntax 1:1",
    "lfs-pointer": "syntax 1:1",
    "binary-as-text": "syntax 1:1",
    "windows-path-bad-escape": "syntax 1:62",
    "windows-path-silent": "windows-path 1:59",
    "unknown-escape": "syntax 1:59",
    "unclosed-string": "syntax 2:9",
    "missing-brace": "syntax 6:11",
    "extra-brace": "syntax 4:3",
    "slash-comment": "syntax 1:1, syntax 2:31",
    "template-placeholder": "unfilled-placeholder 2:17, unfilled-placeholder 3:27",
    "unescaped-inner-quote": "syntax 6:26",
    "minus-at-end": "syntax 1:22",
    "list-trailing-comma": "syntax 2:27",
    "singular-twice": "duplicate-field 4:3",
    "attr-key-twice": "duplicate-key 5:3",
    "tensor-content-size": "tensor-content 8:21",
    "dangling-input": "unknown-input 9:10",
    "attr-from-newer-version": "unknown-attr 11:15",
    "opencv-overlay": "opencv-graph 2:9, missing-attr 7:9, unknown-input 10:10, unknown-op 16:7",
    "op-not-registered": "unknown-op 8:7, unknown-op 14:7",
    "ref-input-after-freeze": "ref-input 14:10",
    "edge-type-mismatch": "input-type 9:10",
    "input-count": "input-count 7:9",
    "duplicate-node-name": "duplicate-node 13:9",
    "newer-enum-value": "unknown-enum-value 6:39",
    "oplist-history": "duplicate-op 6:9",
    "oplist-semantic-slips": "arg-unknown-attr 3:36, attr-kind 4:30, duplicate-op 7:9",
}


def test_the_cases_from_the_field(shared):
    texts = {case["id"]: case["text"] for case in cases(shared, "field")}
    for name, text in texts.items():
        assert ", ".join(f"{each.rule} {each.line}:{each.column}" for each in pbtxt.check(text)) == FIELD_CASES.get(
            name, ""
        )
        if "syntax" not in FIELD_CASES.get(name, ""):
            formatted = pbtxt.format(text)
            assert (pbtxt.format(formatted), formatted.count("#")) == (formatted, text.count("#"))
    assert [each.rule for each in pbtxt.check(texts["label-map-as-graph"], "GraphDef")] == ["schema"]
    assert pbtxt.check(texts["opencv-overlay"], dialect="opencv") == []


def test_corpus_graphs_get_tensorflows_verdict(shared):
    folder = shared / "corpus" / "graphs"
    for row in csv.DictReader((folder / "verdicts.tsv").read_text().splitlines(), delimiter="\t"):
        path = folder / row["path"]
        found = [each.rule for each in errors(path.read_bytes())]
        if row["imports"] == "yes":
            assert found == list(filter(None, [FAIL_WHEN_RUN.get(path.name)])), path
        else:
            assert found, path
        if "opencv" in row["path"]:
            assert pbtxt.check(path.read_bytes(), dialect="opencv") == []


def test_corpus_op_lists(shared):
    for path in files(shared, "oplists"):
        found = pbtxt.check(path.read_bytes(), path=path)
        if "mmdnn" in path.parts:
            spoiled = {each.message.split("`")[1] for each in found}
            assert spoiled == {"Add", "Crop", "Exp", "Gather", "Log", "Reciprocal", "Unpool", "Sub", "Mul"}
        else:
            assert [each.severity for each in found] == ["warning"] * 13 * (path.name == "ops_history.v0.pbtxt"), path


def test_corpus_files_read_and_print_as_with_protoc(shared):
    for path in files(shared, "graphs") + files(shared, "oplists"):
        message = pbtxt.load(path)
        protoc = [*protoc_command(), f"--descriptor_set_in={DESCRIPTORS}", MODEL_FILE]
        name = message.DESCRIPTOR.full_name
        data = subprocess.run(
            [*protoc, f"--encode={name}"], input=path.read_bytes(), capture_output=True, check=True
        ).stdout
        assert pbtxt.dumps(pbtxt.loads(data)) == pbtxt.dumps(message), path
        text = subprocess.run(
            [*protoc, f"--decode={name}"], input=data, capture_output=True, check=True
        ).stdout.decode()
        readable = pbtxt.dumps(message)
        if "type_url" in text:
            # protoc leaves an Any as bytes, but reads ours to the same.
            again = subprocess.run([*protoc, f"--encode={name}"], input=readable.encode(), capture_output=True)
            assert pbtxt.loads(again.stdout) == message
            continue
        assert "".join(c if c.isascii() else "".join(f"\\{b:o}" for b in c.encode()) for c in readable) == text, path


def test_corpus_files_format_stably(shared):
    for path in files(shared):
        formatted = pbtxt.format(path.read_bytes().decode())
        assert pbtxt.format(formatted) == formatted, path


@pytest.mark.skipif(not shutil.which("txtpbfmt"), reason="txtpbfmt is not installed")
def test_corpus_files_format_as_with_txtpbfmt(shared):
    for path in files(shared):
        text = path.read_text(encoding="utf-8")
        theirs = subprocess.run(["txtpbfmt"], input=text.encode(), capture_output=True, check=False)
        assert (
            pbtxt.format(text) == theirs.stdout.decode() if theirs.returncode == 0 else "<<END" in text or "${" in text
        )


@pytest.mark.parametrize("name", ["resnet50", "densenet201"])
def test_inferred_shapes_are_the_recorded_ones(shared, name):
    graph = pbtxt.loads(lzma.decompress((shared / "workloads" / f"{name}.pbtxt.xz").read_bytes()))
    recorded = [list(map(shape_of, node.attr["_output_shapes"].list.shape)) for node in graph.node]
    for node in graph.node:
        if node.op != "ReadVariableOp":
            del node.attr["_output_shapes"]
    evaluations = Graph(graph.SerializeToString(), BUNDLED).body.evaluations
    assert [[tensor.shape for tensor in each.outputs.tensors] for each in evaluations] == recorded


def test_older_descriptors_agree_with_the_bundle(shared):
    bundle = BUNDLE.schema
    graph, ops = pbtxt.loads(example("graph.pbtxt")), pbtxt.loads(example("ops.pbtxt"))
    samples = {"GraphDef": graph, "NodeDef": graph.node[1], "AttrValue": graph.node[1].attr["value"], "OpList": ops}
    paths = sorted((shared / "descriptors").iterdir())
    assert len(paths) == 5
    for path in paths:
        old, pool = descriptor_pb2.FileDescriptorProto.FromString(path.read_bytes()), descriptor_pool.DescriptorPool()
        messages = [("tensorflow", each) for each in old.message_type]
        for scope, message in messages:
            ours = bundle.pool.FindMessageTypeByName(f"{scope}.{message.name}")
            messages += [(ours.full_name, each) for each in message.nested_type]
            for field in message.field:
                assert (ours.fields_by_name[field.name].number, ours.fields_by_name[field.name].type) == (
                    field.number,
                    field.type,
                )
        sample = next(samples[each.name] for each in old.message_type if each.name in samples)
        # The old file stands in for ours, among our other files.
        own = sample.DESCRIPTOR.file
        old.dependency[:] = [each.name for each in own.dependencies]
        for name in bundle.files:
            if name == own.name:
                break
            pool.AddSerializedFile(bundle.serialized[name])
        pool.Add(old)
        older = message_factory.GetMessageClass(pool.FindMessageTypeByName(sample.DESCRIPTOR.full_name))
        assert pbtxt.loads(older.FromString(sample.SerializeToString()).SerializeToString(), type(sample)) == sample
        assert pbtxt.dumps(older.FromString(sample.SerializeToString())) == pbtxt.dumps(sample)

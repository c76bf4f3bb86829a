import os
import subprocess
import sys
from pathlib import Path

import pytest
from messages import PROTOS

import pbtxt
from pbtxt import api
from pbtxt.schema import compiler
from pbtxt.schema.compiler import protoc_command

SHAPE = (
    'syntax = "proto3";\npackage geo;\nimport "geo/unit.proto";\nmessage Shape { int32 sides = 1; Unit unit = 2; }\n'
)
UNIT = 'syntax = "proto3";\npackage geo;\nenum Unit { METRE = 0; }\n'
HEADER = "# proto-file: geo/shape.proto\n# proto-message: Shape\n"


@pytest.fixture
def geo(run, write):
    write("geo/shape.proto", SHAPE)
    return write("geo/unit.proto", UNIT)


def rules(text, path):
    return [each.rule for each in pbtxt.check(text, path=path)]


@pytest.mark.parametrize("message", ["Shape", "geo.Shape", ".geo.Shape"])
def test_a_header_is_resolved_from_a_parent_folder(geo, message):
    text = f"#proto-file :geo/shape.proto\r\n#  proto-message: {message}\r\nsides: 3"
    assert pbtxt.loads(text, path="data/deep/square.txtpb").sides == 3


def test_the_search_stops_at_the_repository_but_takes_import_paths(geo, tmp_path):
    (tmp_path / "inner" / ".git").mkdir(parents=True)
    (warning,) = pbtxt.check(HEADER + "sides: 3", path="inner/a.txtpb")
    assert (warning.rule, warning.severity, warning.line) == ("schema-not-found", "warning", 1)
    assert warning.message.endswith("looked in: inner")
    assert rules(HEADER + "sides: 1.2.3", "inner/a.txtpb") == ["schema-not-found", "syntax"]
    assert pbtxt.check(HEADER + "sides: 3", path="inner/a.txtpb", import_paths=[tmp_path]) == []


def test_a_bundled_type_needs_no_file(run):
    header = "# proto-file: tensorflow/core/framework/graph.proto\n# proto-message: GraphDef\n"
    assert rules(header + 'node { name: "x" op: "Nope" }', "a.txtpb") == ["unknown-op"]
    assert rules("# proto-file: onnx.proto\n# proto-message: TensorProto\ndims: 1", "a.txtpb") == ["schema-not-found"]


def test_imports_add_extensions_and_any_types(run, write):
    write(
        "base.proto",
        'syntax = "proto2"; import "google/protobuf/any.proto"; '
        "message Base { optional google.protobuf.Any any = 1; extensions 9; }",
    )
    write(
        "more.proto", 'syntax = "proto2"; import "base.proto"; extend Base { optional int32 more = 9; } message Load {}'
    )
    header, body = "# proto-file: base.proto\n# proto-message: Base\n", "[more]: 1 any { [x/Load] {} }"
    # Text without a path belongs to no project, so nothing is looked for.
    assert rules(header + body, None) == ["unknown-field", "unknown-field"]
    assert rules(header + "# proto-import: more.proto\n" + body, None) == []


def test_a_fault_in_a_proto_is_reported_at_its_own_line(geo, run, write):
    geo.write_text(UNIT.replace("METRE = 0", "METRE = "))
    write("a.txtpb", HEADER)
    result = run("check", "a.txtpb", "--output-format", "concise")
    assert result.returncode == 1
    assert "geo/unit.proto:3:21: error[schema] Expected integer." in result.out


@pytest.mark.parametrize("name", ["--plugin=protoc-gen-x=evil.proto", "@arguments.proto", "-Ix.proto"])
def test_a_header_is_never_an_option(run, write, tmp_path, name):
    write(name, 'syntax = "proto3"; message M { int32 n = 1; }')
    for module in ("pbtxt_protoc/grpc_tools/__init__.py", "grpc_tools/__init__.py"):
        write(module, f"open({str(tmp_path / 'ran')!r}, 'w')")
    write("a.txtpb", f"# proto-file: {name}\n# proto-message: M\nn: 1\n")
    command = [os.path.join(os.path.dirname(sys.executable), "pbtxt"), "convert", "a.txtpb", "--to", "binpb"]
    assert subprocess.run(command, capture_output=True, check=False).stdout == b"\x08\x01"
    assert not os.path.exists("ran")


def test_the_cache_follows_content_and_survives_damage(geo, tmp_path, monkeypatch):
    compiles, real = [], compiler._run_protoc
    monkeypatch.setattr(compiler, "_run_protoc", lambda *arguments: compiles.append(1) or real(*arguments))
    monkeypatch.setenv("PBTXT_CACHE_DIR", str(tmp_path / "cache"))

    def check_afresh():
        api._shared_workspace.cache_clear()
        return rules(HEADER + "unit: FOOT", "a.txtpb"), len(compiles)

    assert check_afresh() == check_afresh() == (["unknown-enum-value"], 1)
    geo.write_text(UNIT.replace("}", "FOOT = 1; }"))
    assert check_afresh() == ([], 2)
    (entry,) = [each for each in (tmp_path / "cache" / "schemas").iterdir() if b"FOOT" in each.read_bytes()]
    for count, damaged in enumerate([entry.read_bytes()[:-9], entry.read_bytes().replace(b"FOOT", b"YARD"), b""], 3):
        entry.write_bytes(damaged)
        assert check_afresh() == ([], count)
    monkeypatch.setenv("PBTXT_CACHE_DIR", str(geo))
    assert check_afresh() == ([], 6)


def test_flags_name_a_proto_or_a_descriptor_set(geo, run, write):
    write("a.txtpb", "sides: 3 unit: METRE")
    protoc = [*protoc_command(), "-I.", "geo/shape.proto"]
    subprocess.run([*protoc, "--include_imports", "-owhole.binpb"], check=True)
    subprocess.run([*protoc, "-opart.binpb"], check=True)
    for schema in (["geo/shape.proto", "-I", "."], ["whole.binpb", "--type", "geo.Shape"]):
        result = run("convert", "a.txtpb", "--to", "binpb", "--verbose", "--schema", *schema)
        assert result.stdout == b"\x08\x03"
        assert "a.txtpb: geo.Shape, because" in result.err
    geo.unlink()
    for flags, words in [
        (["--schema", "part.binpb"], "--include_imports"),
        (["--schema", "a.txtpb"], "not a usable descriptor set"),
        (["--schema", "whole.binpb", "--type", "Shap"], "did you mean `geo.Shape`"),
    ]:
        result = run("check", "a.txtpb", *flags)
        assert (result.returncode, words in result.err) == (2, True)


def test_content_picks_among_a_schemas_messages():
    assert pbtxt.loads("flow: 1", schema=PROTOS / "kitchen.proto").DESCRIPTOR.name == "Tap"


@pytest.mark.parametrize(
    ("messages", "text"),
    [
        ("message OpList { repeated string op = 1; }", 'op: "a" op: "b"'),
        ("message OpList { repeated Op op = 1; } message Op { optional int32 name = 1; }", "op { name: 1 }"),
        ("message GraphDef { repeated string node = 1; }", 'node: "a"'),
        ("message NodeDef { optional string name = 1; }", 'name: "a"'),
        ("message SavedModel { optional bytes meta_graphs = 2; }", 'meta_graphs: "\\377"'),
    ],
)
def test_a_type_that_only_shares_tensorflows_name_gets_none_of_its_rules(run, write, messages, text):
    flags = [
        "--schema",
        write("own.proto", f'syntax = "proto2"; package tensorflow; {messages}'),
        "--type",
        messages.split()[1],
    ]
    result = run("check", *flags, path := write("a.txtpb", text))
    assert (result.returncode, "TensorFlow's rules were not applied" in result.out) == (0, True)
    assert run("diff", *flags, path, write("b.txtpb", "")).returncode == 1
    assert [run(*each, *flags, path).returncode for each in (["ops", "list"], ["draw"])] == [2, 2]


def test_a_copy_of_tensorflows_own_schema_gets_its_rules():
    copy = Path(pbtxt.__file__).parent / "kinds" / "tensorflow" / "descriptors.binpb"
    assert [each.rule for each in pbtxt.check('node { name: "x" op: "Nope" }', "GraphDef", schema=copy)] == [
        "unknown-op"
    ]


def test_a_broken_schema_is_compiled_once_for_each_change(write, monkeypatch):
    runs = []
    honest = compiler._run_protoc
    monkeypatch.setattr(compiler, "_run_protoc", lambda *arguments: runs.append(1) or honest(*arguments))
    proto = write("m.proto", 'syntax = "proto3"; import "part.proto"; message M { Part part = 1; }')

    def rules():
        return {
            each.rule
            for _ in range(3)
            for each in pbtxt.check("# proto-file: m.proto\npart { a: 1 }", path=proto.with_name("a"))
        }

    # The second run has a stand-in for the missing type.
    assert (rules(), len(runs)) == ({"schema-not-found"}, 2)
    write("part.proto", 'syntax = "proto3"; message Part {')
    assert (rules(), len(runs)) == ({"schema"}, 3)
    write("part.proto", 'syntax = "proto3"; message Part { int32 a = 1; }')
    assert (rules(), len(runs)) == (set(), 4)


@pytest.mark.parametrize("edition", [2023, 2024])
def test_an_edition_is_read(run, write, edition):
    schema = write("m.proto", f'edition = "{edition}"; message M {{ int32 a = 1; }}')
    assert [run("check", "--schema", schema, "-", stdin=text).returncode for text in ("a: 1", "a: x")] == [0, 1]

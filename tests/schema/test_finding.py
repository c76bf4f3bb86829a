"""Files get their schemas with no settings."""

import json
import os
import subprocess

import pytest

import pbtxt
from pbtxt.schema.compiler import protoc_command

P2, P3 = 'syntax = "proto2"; ', 'syntax = "proto3"; '
SERVER = P3 + "package net; message Server { string host = 1; int32 port = 2; repeated Route route = 3; } "
SERVER += "message Route { string path = 1; int32 timeout = 2; }"
BASE = P2 + 'package app; import "google/protobuf/any.proto"; '
BASE += "message Job { optional string title = 1; repeated google.protobuf.Any step = 2; extensions 9 to 20; }"


@pytest.fixture(autouse=True)
def in_a_project(run):
    pass


def typed(text, path="conf/a.txtpb", **more):
    return pbtxt.parse(text, path=path, **more).type


def found(text, path="conf/a.txtpb", **more):
    return [(each.severity, each.rule) for each in pbtxt.check(text, path=path, **more)]


def generate(write, name, source, folder, *roots):
    """Generated Python that leaves a mark if it is run, and no `.proto` file."""
    proto = write(f".source/{name}", source)
    os.makedirs(folder, exist_ok=True)
    subprocess.run([*protoc_command(), "-I.source", *roots, f"--python_out={folder}", name], check=True)
    path = os.path.join(folder, name.replace(".proto", "_pb2.py"))
    with open(path, "a") as file:
        file.write(f"\nopen({str(proto.parent / 'ran')!r}, 'w')\n")
    return path


ERROR, WARNING = ("error", "unknown-field"), ("warning", "unknown-field")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('host: "a" port: 1', []),
        ('host: "a" prot: 1', [ERROR]),
        ('rout { path: "/" timeout: 1 }', [ERROR]),
        ('host: "a" port: "one" route { path: "/" }', [("error", "value-type")]),
        ('host: "a" port: 1 route { path: "/" colour: 1 } route { colour: 2 } shade: 3', [WARNING, WARNING]),
    ],
)
def test_content_picks_a_message_of_the_project(write, text, expected):
    write("proto/net/server.proto", SERVER)
    write("proto/other.proto", P3 + "message Other { string host = 1; bool up = 2; }")
    assert (typed(text), found(text)) == ("net.Server", expected)


@pytest.mark.parametrize(
    "text",
    [
        *("", 'host: "a"', "host: ALPHA port: 1 zone: 2 rack: 3", "host { port: 1 }", 'host: "a" port: 0.5'),
        'host: "a" port: 1 suite { name: "a" case { given: 1 wanted: 2 } }',
        "up: true down: true",
    ],
)
def test_what_fits_nothing_well_stays_syntax_only(write, text):
    write("proto/net/server.proto", SERVER)
    write("proto/other.proto", P3 + "message Other { oneof state { bool up = 2; bool down = 3; } }")
    assert (typed(text), found(text)) == (None, [])


def test_a_warning_says_whose_schema_was_used_and_how_to_name_another(run, write):
    write("server.proto", SERVER)
    write("a.txtpb", 'host: "a" port: 1 colour: 2')
    result = run("check", "-v", "--output-format", "concise")
    assert "the schema is `server.proto`; if yours differs, name it with `--schema`" in result.out
    assert (result.returncode, "1 file read only in part" in result.out) == (0, True)
    assert "a.txtpb: net.Server, because its content fits this message of `server.proto` best" in result.err
    assert run("convert", "a.txtpb", "--to", "binpb").returncode == 1


def test_the_name_the_folder_and_the_neighbours_settle_a_tie(run, write):
    write("p/a.proto", P3 + "message Cat { string name = 1; int32 age = 2; bool purrs = 3; }")
    write("p/b.proto", P3 + "message Dog { string name = 1; int32 age = 2; bool barks = 3; }")
    text = 'name: "a" age: 1'
    write("home/rex.txtpb", text + " barks: true")
    paths = ["my_dog.txtpb", "cats/x.txtpb", "home/x.txtpb"]
    assert [typed(text, path) for path in paths] == ["Dog", "Cat", "Dog"]
    assert typed("", "home/new.txtpb") == "Dog"


def test_a_tie_is_checked_but_never_converted(run, write):
    write("m.proto", P3 + "message A { string id = 1; } message B { string id = 2; }")
    write("pbtxt.toml", 'schema = ["m.proto"]')
    write("one.txtpb", 'id: "x"')
    write("two.txtpb", "id: 1")
    write("three.txtpb", "colour: 1")
    findings = json.loads(run("check", "--output-format", "json").out)
    assert [(each["path"], each["rule"]) for each in findings] == [
        ("three.txtpb", "schema"),
        ("two.txtpb", "value-type"),
    ]
    result = run("convert", "one.txtpb", "--to", "binpb")
    assert (result.returncode, "it could be A or B" in result.err) == (2, True)


def test_a_stale_copy_that_git_ignores_does_not_count(git, write):
    write(".gitignore", "build/")
    write("build/server.proto", SERVER.replace("port", "prot"))
    write("src/deep/server.proto", SERVER)
    assert found('host: "a" prot: 1', "build/a.txtpb") == [ERROR]


def test_a_new_or_changed_proto_is_seen(write):
    assert typed('host: "a" port: 1') is None
    proto = write("new/server.proto", SERVER)
    assert typed('host: "a" port: 1') == "net.Server"
    proto.write_text(SERVER.replace("net", "web"))
    assert typed('host: "a" port: 1') == "web.Server"


def test_outside_a_repository_the_folder_that_is_named_is_the_project(run, write, tmp_path):
    os.rmdir(".git")
    write("project/proto/server.proto", SERVER)
    write("project/conf/a.txtpb", 'host: "a" prot: 1')
    assert run("check", tmp_path / "project", cwd="/").returncode == 1


def test_the_project_goes_before_the_bundles_but_a_copy_of_tensorflows_schema_does_not(write):
    graph = 'node { name: "x" op: "Mine" }'
    nodes = P3 + "package own; message %s { repeated N node = 1; } message N { string name = 1; string op = 2; }"
    proto = write("graph.proto", nodes % "GraphDef")
    assert typed(graph) == "tensorflow.GraphDef"
    proto.write_text(nodes % "Flow")
    assert typed(graph) == "own.Flow"


@pytest.mark.parametrize(
    ("name", "files", "more"),
    [
        ("unit/unit.proto", {"vendor/lib/unit/unit.proto": "RIGHT"}, {}),
        ("example.com/me/repo/v/unit.proto", {"go.mod": "module example.com/me/repo\r\n", "v/unit.proto": "RIGHT"}, {}),
        ("example.com/me/repo/v/unit.proto", {"v/unit.proto": "RIGHT"}, {}),
        ("unit.proto", {"buf.yaml": "modules:\n  - path: z/y\n", "z/y/unit.proto": "RIGHT", "a/unit.proto": ""}, {}),
        ("unit.proto", {"buf.work.yaml": "directories:\n  - z/y\n", "z/y/unit.proto": "RIGHT", "a/unit.proto": ""}, {}),
        ("lib/unit.proto", {".z/unit.proto": "RIGHT"}, {"import_paths": ["lib=.z"]}),
    ],
)
def test_import_roots_are_worked_out(write, name, files, more):
    write("api/shape.proto", f'{P3} import "{name}"; message Shape {{ int32 sides = 1; Unit unit = 2; }}')
    for path, content in files.items():
        write(path, content.replace("RIGHT", P3 + "enum Unit { METRE = 0; }"))
    assert pbtxt.loads("sides: 3 unit: METRE", path="a.txtpb", **more).sides == 3


def test_two_given_files_share_a_root(write):
    first = write("p/a/a.proto", P3 + "message A { string a = 1; }")
    second = write("p/b/b.proto", P3 + 'import "p/a/a.proto"; message B { A a = 1; }')
    assert pbtxt.loads('a { a: "x" }', schema=[first, second]).a.a == "x"


def test_a_bundled_file_can_be_imported(write):
    write("m.proto", P3 + 'import "tensorflow/core/framework/types.proto"; message M { tensorflow.DataType t = 1; }')
    assert pbtxt.loads("t: DT_INT32", path="x.txtpb").t == 3


def test_an_import_cannot_lead_out_of_the_compilers_folder(write, tmp_path):
    write("outside.proto", P3)
    proto = write("in/m.proto", P3 + 'import "../outside.proto"; message M { int32 a = 1; }')
    assert pbtxt.loads("a: 1", schema=proto).a == 1


def test_a_proto_that_does_not_compile_costs_only_its_own_files(run, write):
    write("server.proto", SERVER)
    write("broken.proto", P3 + "message Broken { int32 left = 1; int32 right = 1; }")
    write("a.txtpb", 'host: "a" prot: 1')
    for name in "bcd":
        write(f"more/{name}.txtpb", "left: 1 right: 2")
    result = run("check", "--output-format", "concise")
    assert "`broken.proto` cannot be used: broken.proto:1:" in result.out
    assert "Checked 4 files: 1 error, 1 warning. Syntax only for 3 files" in result.out


def test_one_missing_proto_is_one_message(run, write):
    for name in ("a", "b/c", "d/e/f"):
        write(f"{name}.txtpb", "# proto-file: gone/m.proto\n# proto-message: M\nid: 1\n")
    result = run("check", "--strict")
    assert (result.returncode, result.out.count("was not found")) == (1, 1)
    assert "Syntax only for 3 files" in result.out


WITH_GAPS = (
    P2
    + """
import "api/annotations.proto"; import "far/vendor.proto";
option (api.owner) = { name: "a;}" };
message Device {
  option (api.kind) = "x";
  optional string serial = 1 [(api.rule).string = { min: 1, in: [1, 2] }, default = "none", (api.more) = 1];
  optional int32 slots = 2 [(api.rule) = 1];
  optional far.Vendor vendor = 3 [default = ACME];
  map<string, far.Part> parts = 4;
}
extend far.Base { optional int32 more = 9; }
service Desk { rpc Ask(Device) returns (far.Reply) { option (api.http) = { get: "/" }; } }
"""
)


def test_a_missing_import_costs_only_the_fields_that_need_it(run, write):
    write("device.proto", WITH_GAPS)
    assert pbtxt.loads("slots: 2", path="a.txtpb").serial == "none"
    for name in "ab":
        write(f"{name}.txtpb", 'serial: "a" vendor: ACME parts { key: "a" value { id: 1 } } slot: 1')
    result = run("check", "--output-format", "concise")
    assert "annotations.proto` was not found, and `device.proto` imports it; nor was `far/vendor.proto`" in result.out
    assert "Checked 2 files: 2 errors, 1 warning. 2 files read only in part" in result.out
    assert run("convert", "-", "--to", "binpb", stdin='serial: "a" vendor: ACME').returncode == 1
    assert run("check", "--schema", "device.proto").returncode == 2


@pytest.fixture
def jobs(write):
    write("proto/app/job.proto", BASE)
    write("x/retry.proto", P2 + 'package app; import "app/job.proto"; extend Job { optional int32 retries = 9; }')
    write("y/copy.proto", P3 + "package steps; message Copy { string source = 1; }")
    write("y/bad.proto", P3 + "package steps; message Bad { int32 a = 0; }")


@pytest.mark.parametrize("header", ["", "# proto-file: proto/app/job.proto\n# proto-message: Job\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('[app.retries]: 1 step { [x/steps.Copy] { source: "a" } }', []),
        ("step { [x/tensorflow.Example] { features {} } }", []),
        ('step { [x/steps.Copy] { sorce: "a" } }', [ERROR]),
        ("[app.retires]: 1", [ERROR]),
        ("step { [x/steps.Cpoy] {} }", [ERROR]),
        ("step { [x/far.Away] {} } step { [y/far.Away] {} } [far.more]: 1", [WARNING, WARNING]),
        (
            "step { [x/steps.Bad] {} } [app.retries]: true",
            [("warning", "schema-not-found"), WARNING, ("error", "value-type")],
        ),
    ],
)
def test_extensions_and_any_types_are_found_by_name(jobs, header, text, expected):
    assert found(f'{header}title: "a" {text}') == expected


def test_definitions_are_found_for_json_binary_and_both_sides_of_a_diff(jobs, run, write):
    write("a.txtpb", 'title: "a" [app.retries]: 1')
    write("b.txtpb", 'title: "a" step { [x/steps.Copy] { source: "s" } }')
    assert run("convert", "a.txtpb", "a.pb").returncode == run("convert", "b.txtpb", "b.json").returncode == 0
    assert "[app.retries]: 1" in run("convert", "a.pb", "--type", "app.Job").out
    assert 'source: "s"' in run("convert", "b.json").out
    write("c.txtpb", r'title: "a" step { type_url: "type.googleapis.com/steps.Copy" value: "\n\001s" }')
    assert run("convert", "c.txtpb", "c.pb").returncode == 0
    for name in ("c.txtpb", "c.pb"):
        assert '"source": "s"' in run("convert", name, "--type", "app.Job", "--to", "json").out
    assert run("diff", "a.txtpb", "b.json").returncode == 1


def test_a_guess_keeps_nothing_from_being_compared_or_edited(run, write):
    write("server.proto", SERVER)
    result = run(
        "diff", write("a.txtpb", 'host: "a" port: 1 colour: 1'), write("b.txtpb", 'host: "a" port: 1 colour: 2')
    )
    assert (result.returncode, result.out) == (1, "~ changed colour: 1 -> 2\n")
    document = pbtxt.parse('host: "a" port: 1\n', path="a.txtpb")
    document["colour"] = 1
    with pytest.raises(pbtxt.Error, match="did you mean `port`"):
        document["prot"] = 1
    assert document["colour"] == 1


@pytest.mark.parametrize(
    "path",
    [
        *("//proto/net/server.proto", "/proto/net/server.proto", "//proto/net:server.proto", "net/server.proto"),
        *("@repo//proto/net:server.proto", "example.com/me/repo/proto/net/server.proto", "server.proto"),
        *("https://example.com/me/repo/blob/main/proto/net/server.proto#L3", "third_party/repo/proto/net/server.proto"),
        *("../proto/net/server.proto", '"proto/net/server.proto";', "proto\\net\\server.proto"),
    ],
)
def test_every_form_of_header_is_resolved(write, path):
    write("proto/net/server.proto", SERVER)
    assert found(f"# proto-file: {path}\n# proto-message: Server\ncolour: 1\n") == [ERROR]


@pytest.mark.parametrize(
    ("header", "expected", "findings"),
    [
        ("# proto-message: net.Server", "net.Server", []),
        ("# proto-message: Server", "net.Server", []),
        ("# proto-message: net::Server", "net.Server", []),
        ("# proto-file: moved/away/server.proto\n# proto-message: Server", "net.Server", []),
        ("# proto-file: server.proto\n# proto-message: old.Server", "net.Server", [("warning", "schema-not-found")]),
        ("# proto-file: server.proto\n# proto-message: Machine", "net.Server", [("warning", "schema-not-found")]),
        ("# proto-file: other/lib.proto\n# proto-message: lib.Server", None, [("warning", "schema-not-found")]),
        ("# proto-file: other/lib.proto", None, [("warning", "schema-not-found")]),
    ],
)
def test_a_header_that_is_partial_or_stale(write, header, expected, findings):
    write("proto/net/server.proto", SERVER)
    text = f'{header}\nhost: "a" port: 1\n'
    assert (typed(text), found(text)) == (expected, findings)


def test_a_header_may_name_protobufs_own_files():
    text = "# proto-file: google/protobuf/descriptor.proto\n# proto-message: FileDescriptorProto\nnmae: 'a'"
    assert found(text) == [ERROR]


def test_a_header_and_a_given_schema_both_count(write):
    write("a.proto", P3 + "message A { string a = 1; }")
    other = write("b.proto", P3 + "message B { string b = 1; }")
    assert typed("# proto-file: a.proto\n# proto-message: A\na: 'x'", "x.txtpb", schema=other) == "A"
    assert typed("# proto-file: a.proto\nb: 'x'", "x.txtpb", schema=other) == "B"


@pytest.mark.parametrize("given", [".protos", ".protos/**/*.proto", ".protos/net/serv*"])
def test_a_schema_may_be_a_folder_or_a_glob(write, given):
    write(".protos/net/server.proto", SERVER)
    write(".protos/broken.proto", "message {")
    assert found('host: "a" port: 1 colour: 2', schema=given) == [ERROR]
    assert typed("", type="Route", schema=given) == "net.Route"
    with pytest.raises(pbtxt.Error, match=r"there is no `\.proto` file"):
        typed("", schema=".protos/*.nothing")


@pytest.mark.parametrize("place", ["project", "environment", "flag"])
def test_generated_python_is_read_and_never_run(run, write, tmp_path, place):
    folder = {"project": "gen", "environment": ".env/lib/python3.9/site-packages", "flag": ".gen"}[place]
    generate(write, "net/unit.proto", P3 + "package net; enum Unit { SECOND = 0; }", folder)
    source = SERVER.replace("package net;", 'package net; import "net/unit.proto";').replace("int32 time", "Unit time")
    module = generate(write, "net/server.proto", source, folder)
    write("a.txtpb", 'host: "a" port: 1 route { path: "/" timeout: HOUR } route { timeout: SECOND }')
    flags = ["--schema", module] if place == "flag" else []
    result = run("check", "-v", *flags, env={**os.environ, "VIRTUAL_ENV": str(tmp_path / ".env")})
    assert "error[unknown-enum-value]" in result.out
    assert "server_pb2.py" in result.err
    assert not os.path.exists(".source/ran")


def test_a_proto_can_import_generated_python_and_goes_before_its_own(write):
    generate(write, "net/server.proto", SERVER, "gen")
    write("site.proto", P3 + 'import "net/server.proto"; message Site { string city = 1; net.Server server = 2; }')
    assert pbtxt.loads('city: "a" server { port: 2 }', path="a.txtpb").server.port == 2
    write("far/server.proto", SERVER.replace("port", "ports"))
    assert found('host: "a" port: 1') == [ERROR]


@pytest.mark.parametrize(("flags", "settings"), [(["--require-schema"], ""), ([], "require-schema = true")])
def test_a_schema_can_be_required(run, write, flags, settings):
    write("server.proto", SERVER)
    write("a.txtpb", 'host: "a" port: 1')
    write("b.txtpb", "colour: 1")
    write("c.txtpb", "# proto-file: gone.proto\ncolour: 1")
    assert run("check").returncode == 0
    write("pbtxt.toml", settings)
    result = run("check", "--output-format", "json", *flags)
    errors = [(each["path"], each["rule"]) for each in json.loads(result.out) if each["severity"] == "error"]
    assert (result.returncode, errors) == (1, [("b.txtpb", "no-schema"), ("c.txtpb", "no-schema")])


def test_a_wrong_value_does_not_hand_a_file_to_a_rival(write):
    fields = "string name = 1; string host = 2; int32 port = 3;"
    write("p/a.proto", f"{P3} message Database {{ {fields} int32 timeout = 4; }}")
    write("p/b.proto", f"{P3} message Site {{ {fields} string theme = 4; }}")
    assert found('name: "d" host: "h" port: 1 timeout: "30s"') == [("error", "value-type")]


@pytest.mark.parametrize("text", ['host: "a" ports: 1', 'hots: "a" ports: 1 zone: 2'])
def test_nor_does_a_broken_schema(write, text):
    write("p/one.proto", P3 + "message Server { string host = 1; repeated int32 ports = 2; int32 zone = 3 }")
    write("p/two.proto", P3 + "message Client { string host = 1; int32 port = 2; bool a = 3; bool b = 4; bool c = 5; }")
    assert found(text) == [("warning", "schema-not-found")]


def test_a_usual_name_settles_a_tie_with_a_bundled_type(write):
    text, fields = 'name: "a" backend: "python"', "{ string name = 1; string backend = 2; }"
    proto = write("p/a.proto", f"{P3} message Route {fields}")
    assert (typed(text, "m/config.pbtxt"), typed(text, "m/x.pbtxt")) == ("inference.ModelConfig", "Route")
    proto.write_text(f"{P3} message Config {fields}")
    assert typed(text, "m/config.pbtxt") == "Config"


def test_a_weak_guess_rewrites_no_value(run, write):
    write("p/a.proto", P3 + "message Point { float x = 1; float y = 2; int32 z = 3; }")
    geo = write("geo.txtpb", text := "x: 37.774929123\ny: 1\nz: 0\n")
    assert (run("fmt", "--canonical", geo).returncode, geo.read_text()) == (2, text)
    assert run("fmt", "--canonical", write("point.txtpb", text)).returncode == 0


@pytest.mark.parametrize(
    ("path", "name", "text"),
    [
        ("example.com/other/tool/server.proto", "Server", 'rules { pattern: "a" } verbose: true'),
        ("example.com/other/tool/server.proto", "tool.Server", 'host: "a" port: 1'),
        ("acme/graph.proto", "GraphDef", "vertex { id: 1 }"),
        ("config.proto", "Config", "id: 1"),
        ("graph.proto", "GraphDef", "vertex { id: 1 }"),
        ("acme/schema.proto", "Schema", "table { id: 1 }"),
    ],
)
def test_another_projects_file_of_the_same_name_is_not_found(write, path, name, text):
    write("svc/server.proto", SERVER)
    text = f"# proto-file: {path}\n# proto-message: {name}\n{text}"
    assert (typed(text), found(text)) == (None, [("warning", "schema-not-found")])

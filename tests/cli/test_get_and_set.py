import json

import pytest

import pbtxt

CONFIG = """\
# The model.
name: "resnet"  # as its folder
max_batch_size: 0x10
input [
  {
    name: "image"  # RGB
    data_type: TYPE_FP32
    dims: [ 3, 224 ]
  }
]
dynamic_batching {
  # In microseconds.
  max_queue_delay_microseconds: 100
}
parameters { key: "a=b" value { string_value: "c" } }
"""


@pytest.fixture
def config(run, write):
    return write("config.pbtxt", CONFIG)


@pytest.mark.parametrize(
    ("path", "text", "value"),
    [
        ("name", "resnet\n", "resnet"),
        ("max_batch_size", "0x10\n", 16),
        ('input["image"].dims', "3\n224\n", [3, 224]),
        ("input[0].dims[-1]", "224\n", 224),
        ("input.data_type", "TYPE_FP32\n", ["TYPE_FP32"]),
        (
            "dynamic_batching",
            "# In microseconds.\nmax_queue_delay_microseconds: 100\n",
            {"max_queue_delay_microseconds": 100},
        ),
        ("parameters", 'parameters { key: "a=b" value { string_value: "c" } }\n', {"a=b": {"string_value": "c"}}),
    ],
)
def test_get(run, config, path, text, value):
    assert run("get", config, path).out == text
    assert json.loads(run("get", config, path, "--output-format", "json").out) == value


def test_get_gives_valid_json_for_any_value(run):
    result = run("get", "-", "a", "--output-format", "json", stdin=r'a { b: "\377" c: -inf d: 1 d: 2 }')
    assert json.loads(result.out) == {"b": "/w==", "c": "-Infinity", "d": [1, 2]}


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("backend", 1, "there is no `backend`"),
        ("input.dim", 1, "did you mean `dims`"),
        ("a..b", 2, "cannot read the path"),
    ],
)
def test_get_says_why_there_is_nothing(run, config, path, status, words):
    result = run("get", config, path)
    assert (result.returncode, result.out, words in result.err) == (status, "", True)


@pytest.mark.parametrize(
    ("arguments", "old", "new"),
    [
        (["name=8"], '"resnet"', '"8"'),
        (['name="a\\tb"'], '"resnet"', '"a\\tb"'),
        (['name=a" } # {[x]'], '"resnet"', '"a\\" } # {[x]"'),
        (["name=[1]"], '"resnet"', '"[1]"'),
        (["name="], '"resnet"', '""'),
        (["max_batch_size=010"], "0x10", "010"),
        (['input["image"].data_type=TYPE_INT8'], "TYPE_FP32", "TYPE_INT8"),
        (["input[0].dims=[-1, 2, 3]"], "3, 224", "-1, 2, 3"),
        (["input[0].dims+=7"], "3, 224", "3, 224, 7"),
        (['parameters["a=b"].value.string_value=d=e'], '"c"', '"d=e"'),
        (["input[0].dims[1]=5", "--remove", "input[0].dims[0]"], "3, 224", "5"),
        (["--remove", "max_batch_size", "--remove", "max_batch_size"], "max_batch_size: 0x10\n", ""),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_set_changes_only_the_value(run, config, arguments, old, new, line_end):
    config.write_bytes(CONFIG.replace("\n", line_end).encode())
    assert run("set", config, *arguments).returncode == 0
    assert config.read_bytes().decode() == CONFIG.replace(old, new).replace("\n", line_end)


def test_set_adds_messages_and_switches_a_oneof(run, config):
    arguments = ["sequence_batching.max_sequence_idle_microseconds=5", 'output+={ name: "y" dims: 1 }']
    assert run("set", config, *arguments).returncode == 1
    assert run("set", config, *arguments, "--remove", "dynamic_batching").returncode == 0
    message = pbtxt.load(config)
    assert (message.sequence_batching.max_sequence_idle_microseconds, message.output[0].name) == (5, "y")


@pytest.mark.parametrize(
    ("argument", "status", "words"),
    [
        ("max_batch_size=many", 1, "expected an integer"),
        ("max_batch_size=1 backend: 'x'", 1, "is not one value"),
        ("max_batch_size=1 # hidden", 1, "is not one value"),
        ("max_batch_size=${size}", 1, "is not one value"),
        ("max_batch_size=[1, 2]", 1, "not repeated"),
        ("max_bach_size=1", 1, "did you mean `max_batch_size`"),
        ("colour=1", 1, "has no field `colour`"),
        ("input[0].data_type=FLOAT", 1, "TYPE_FP32"),
        ("input[3].name=x", 1, "there is no `input[3]`"),
        ("--remove=backend", 1, "there is no `backend`"),
        ("name", 2, "PATH=VALUE"),
    ],
)
def test_set_writes_nothing_if_one_value_is_refused(run, config, argument, status, words):
    result = run("set", config, "name=other", argument)
    assert (result.returncode, words in result.err, config.read_text()) == (status, True, CONFIG)


def test_without_a_schema_the_old_value_tells_the_form(run):
    result = run("set", "-", "a=2", "b=FAST", "c=2", "d=word", "e=true", stdin='a: "1"\nb: SLOW\nc: 1\n')
    assert result.out == 'a: "2"\nb: FAST\nc: 2\nd: "word"\ne: true\n'


def test_a_file_with_a_syntax_error_is_refused(run):
    assert [run(*each, stdin="a: 1 b {").returncode for each in (["get", "-", "a"], ["set", "-", "a=2"])] == [1, 1]


def test_binary_files_are_read_and_changed_and_json_is_only_read(run, write):
    graph = write("g.pb", pbtxt.loads('node { name: "x" op: "NoOp" }').SerializeToString())
    assert run("set", graph, 'node["x"].device=/cpu:0').returncode == run("convert", graph, "g.json").returncode == 0
    assert pbtxt.load(graph).node[0].device == "/cpu:0"
    assert run("get", "g.json", "node[0].device").out == "/cpu:0\n"
    assert run("set", "g.json", "node[0].device=a").returncode == 2


def test_set_finds_an_extension_that_the_file_does_not_have_yet(run, write):
    write("a.proto", 'syntax = "proto2"; message Job { optional int32 id = 1; optional int32 age = 2; extensions 9; }')
    write("b.proto", 'syntax = "proto2"; package p; import "a.proto"; extend Job { optional string note = 9; }')
    assert run("set", "-", "[p.note]=1", stdin="id: 1\nage: 2\n").out == 'id: 1\nage: 2\n[p.note]: "1"\n'


def test_a_map_is_set_by_its_keys(run, write):
    write("m.proto", 'syntax = "proto3"; message M { map<int32, string> ports = 1; map<string, bytes> env = 2; }')
    path = write("m.txtpb", 'ports { key: 7 value: "a" }\nports { key: 0 value: "b" }\nports { key: 9 value: "c" }\n')
    assert (
        run("set", path, "ports[0]=zero", "ports[1].value=1", 'env["B"]=\udcff', "--remove", "ports[9]").returncode == 0
    )
    message = pbtxt.loads(path.read_text(), path=path)
    assert (dict(message.ports), dict(message.env)) == ({7: "a", 0: "zero", 1: "1"}, {"B": b"\xff"})
    assert run("get", path, "ports[7].value").out == "a\n"


def test_set_says_when_it_could_not_check(run, write):
    path = write("a.txtpb", "# proto-file: gone.proto\nport: 1\n")
    result = run("set", path, "port=2")
    assert (result.returncode, "`gone.proto` was not found" in result.err) == (0, True)
    write("pbtxt.toml", "require-schema = true")
    assert (run("set", path, "port=3").returncode, pbtxt.parse(path.read_text())["port"]) == (1, 2)

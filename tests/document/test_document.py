import random
import subprocess
import sys

import pytest
from messages import EXAMPLES, example, sink_class
from texts import spoiled_text, valid_text

import pbtxt

GRAPH = example("graph.pbtxt")


def test_any_text_is_spelled_back():
    for seed in range(200):
        text = spoiled_text(random.Random(seed))
        assert str(pbtxt.parse(text)) == text


def test_values_are_read_by_path_and_key():
    graph = pbtxt.parse(GRAPH)
    assert graph['node["logits"].input'] == ["dense/product", "dense/bias"]
    assert graph["node[logits].attr"] == {"T": {"type": "DT_FLOAT"}}
    assert graph['node[op="MatMul"].name'] == "dense/product"
    assert graph["node[1].attr['value'].value.tensor.float_val[-1]"] == -2.0
    assert (graph.get('node["nope"].op', 7), "versions.producer" in graph) == (7, True)
    assert [(each.value, each.line) for each in graph.find_all("node.op")][-1] == ("Softmax", 56)
    with pytest.raises(KeyError):
        graph["library"]
    with pytest.raises(pbtxt.Error, match="has 6 values"):
        graph["node.op"]


def test_without_a_schema_values_go_by_their_spelling():
    document = pbtxt.parse("a: 0x10 b: -1.5f c: 'x' \"y\" d: KIND e: true f: [1] g: 1 g: 2 h: '\\377'")
    assert [document[name] for name in "abcdefgh"] == [16, -1.5, "xy", "KIND", True, [1], [1, 2], b"\xff"]


EDITS = [
    ("a:   1  # why\nb: 2", ("set", "a", 5), "a:   5  # why\nb: 2"),
    ("a: 'x'\n", ("set", "a", "it's\n"), "a: 'it\\'s\\n'\n"),
    ("kind: CPU\n", ("set", "kind", "GPU"), "kind: GPU\n"),
    ("a: 1\n", ("set", "kind", pbtxt.Enum("GPU")), "a: 1\nkind: GPU\n"),
    ("a: 1", ("set", "b", True), "a: 1\nb: true"),
    (
        "m {\r\n\ta: 1\r\n\t# end\r\n}\r\n",
        ("set", "m.n.b", 2.5),
        "m {\r\n\ta: 1\r\n\tn {\r\n\t\tb: 2.5\r\n\t}\r\n\t# end\r\n}\r\n",
    ),
    ("m {}\n", ("set", "m.a", b"\xff"), 'm { a: "\\377" }\n'),
    ("a: 1\nb: 0\na: 2\nc: 0\n", ("add", "a", 3), "a: 1\nb: 0\na: 2\na: 3\nc: 0\n"),
    ("a: [1, 2]\n", ("add", "a", 3), "a: [1, 2, 3]\n"),
    ("a: []\n", ("add", "a", [1, 2]), "a: [1, 2]\n"),
    (
        "a [\n  {\n    b: 1\n  } # one\n]\n",
        ("add", "a", {"b": 2}),
        "a [\n  {\n    b: 1\n  }, # one\n  {\n    b: 2\n  }\n]\n",
    ),
    ("a: [1, 2, 3]\n", ("set", "a", [1, 5]), "a: [1, 5]\n"),
    ("a: 1 # one\n", ("set", "a", [7, 8]), "a: 7 # one\na: 8\n"),
    ("a: [1, 2, 3]\n", ("remove", "a[0]"), "a: [2, 3]\n"),
    ("# head\na: 1 # gone\nb: 2\n", ("remove", "a"), "# head\nb: 2\n"),
    ("m { a: 1, b: 2 }\n", ("remove", "m.a"), "m { b: 2 }\n"),
    ("a: 1 b: 2 # kept\n", ("remove", "a"), "b: 2 # kept\n"),
    ("m {\n  # inside\n  a: 1\n}\n", ("set", "m", {"b": 2}), "# inside\nm {\n  b: 2\n}\n"),
    ("a: true\n", ("set", "a", "hello"), 'a: "hello"\n'),
    ("a: inf\n", ("set", "a", "hello"), 'a: "hello"\n'),
    ('i:1 s:"a"l:3', ("remove", "s"), "i:1 l:3"),
    ("i:1 m{}l:3", ("remove", "m"), "i:1 l:3"),
    ('m { key: "k" } n: 1 m { key: "k" }', ("remove", 'm["k"]'), "n: 1"),
    ("a: 1\n\n# section\n\n# about b\nb: 2\nc: 3\n", ("remove", "b"), "a: 1\n\n# section\n\nc: 3\n"),
    ("a: 1\n\nb: 2\n\nb: 2\n\nc: 3\n", ("remove", "b"), "a: 1\n\nc: 3\n"),
    ("a: 1\n# txtpbfmt: off\nb: 2\n", ("remove", "b"), "a: 1\n# txtpbfmt: off\n"),
    ("r: [1,  # one\n 2]\n", ("remove", "r[0]"), "r: [\n 2]\n"),
    ("r: [\n  1,\n  2,  # two\n  3\n]\n", ("remove", "r[2]"), "r: [\n  1,\n  2  # two\n]\n"),
    ("a: t\n", ("set", "a", "hello"), 'a: "hello"\n'),
    ('a:"x"b:1', ("set", "a", 5), "a:5 b:1"),
    ("m {\n  a { k: 1 }\n}\n", ("add", "m.a", {"k": 2}), "m {\n  a { k: 1 }\n  a { k: 2 }\n}\n"),
    (
        "m {\n  a: < k: 'x' >\n}\nm {\n  n: 1\n}\n",
        ("add", "m[1].a", {"k": "y"}),
        "m {\n  a: < k: 'x' >\n}\nm {\n  n: 1\n  a: < k: 'y' >\n}\n",
    ),
    (
        "a {\n    k: 1\n    v { i: 1 }\n}\n",
        ("add", "a", {"k": 2, "v": {"f": 2}}),
        "a {\n    k: 1\n    v { i: 1 }\n}\na {\n    k: 2\n    v { f: 2 }\n}\n",
    ),
    ("a: ${x}\n", ("set", "a", 8), "a: 8\n"),
]


@pytest.mark.parametrize(("before", "edit", "after"), EDITS)
def test_only_the_edited_lines_change(before, edit, after):
    document = pbtxt.parse(before)
    getattr(document, edit[0])(*edit[1:])
    assert str(document) == after


def test_random_edits_keep_the_text_valid_and_the_other_values():
    for seed in range(300):
        rng = random.Random(seed)
        document = pbtxt.parse(valid_text(rng))
        if fields := [each for path in ("a", "b", "node.a", "a.b", "n") for each in document.find_all(path)]:
            others = document.get("key")
            field = rng.choice(fields)
            field.value = {"z": 1} if isinstance(field.value, dict) else 5
            assert field.value in ({"z": 1}, 5)
            document.add("added", [field.value] * 2)
            field.delete()
            assert [each for each in document.diagnostics if each.rule == "syntax"] == []
            assert document.get("key") == others


def test_a_schema_guides_what_is_written():
    document = pbtxt.parse("", sink_class())
    document["colour"] = "RED"
    document['by_name["k"].value.text'] = "RED"
    document["tap"] = sink_class()(tap={"flow": 2}).tap
    sink = pbtxt.loads(str(document), sink_class())
    assert (sink.colour, sink.by_name["k"].text, sink.tap.flow) == (1, "RED", 2)


@pytest.mark.parametrize(
    "edit",
    [
        ("set", "i32", "text"),
        ("set", "i32", 2**31),
        ("set", "i32", None),
        ("set", "colour", "PINK"),
        ("set", "nope", 1),
        ("set", "right.i32", 1),
        ("set", "numbers", [3, "x"]),
        ("set", "numbers", 3),
        ("set", "inner", {"i32: 1 flag": True}),
        ("set", 'children["absent"].i32', 1),
        ("add", "i32", 2),
        ("remove", "tap.flow"),
        ("remove", "flag"),
    ],
)
def test_what_does_not_fit_is_refused_and_changes_nothing(edit):
    text = "i32: 1 left: 1 numbers: [1, 2] tap { flow: 1 }"
    document = pbtxt.parse(text, sink_class())
    with pytest.raises(pbtxt.Error):
        getattr(document, edit[0])(*edit[1:])
    assert str(document) == text


def test_values_and_keys_read_as_the_message_has_them():
    text = 'flag: 0x1 by_name { value { i32: 1 } } by_number { key: 0x10 value: "a" } by_number {}'
    document, sink = pbtxt.parse(text, sink_class()), pbtxt.loads(text, sink_class())
    assert (document["flag"], document['by_name[""].value.i32'], document['by_number["16"].value']) == (True, 1, "a")
    assert document["by_number"] == dict(sink.by_number)
    document['by_name[""].value.i32'] = 2
    assert str(document) == text.replace("i32: 1", "i32: 2")


@pytest.mark.parametrize("remove", [lambda each, path: each.remove(path), lambda each, path: each.find(path).delete()])
def test_removing_a_key_leaves_no_older_entry_of_it(remove):
    document = pbtxt.parse('by_name { key: "k" }\nby_name { key: "j" }\nby_name { key: "k" }\n', sink_class())
    remove(document, 'by_name["k"]')
    assert str(document) == 'by_name { key: "j" }\n'


def test_a_field_follows_later_edits():
    graph = pbtxt.parse(GRAPH)
    first, last = graph.find('node["features"]'), graph.find('node["probabilities"]')
    first.delete()
    last["op"] = "Sigmoid"
    assert graph["node[-1].op"] == "Sigmoid"
    with pytest.raises(pbtxt.Error, match="removed"):
        first["op"] = "Const"


def test_a_field_is_found_by_its_new_name_among_many():
    document = pbtxt.parse("".join(f'node {{ name: "n{at}" }}\n' for at in range(40)))
    document['node["n3"].name'] = "three"
    document.add("node", {"name": "n3", "op": "New"})
    del document['node["n4"]']
    assert [document.get(f'node["{name}"]') for name in ("three", "n3", "n4")] == [
        {"name": "three"},
        {"name": "n3", "op": "New"},
        None,
    ]
    assert document.find('node["n3"]').line == 40


def test_a_field_newer_than_the_schema_can_still_be_set():
    document = pbtxt.parse("newer: 1\n", sink_class())
    document["newer"] = 2
    assert str(document) == "newer: 2\n"


def run_example(script, *arguments):
    return subprocess.run(
        [sys.executable, EXAMPLES / script, *arguments], capture_output=True, check=True
    ).stdout.decode()


def test_the_example_scripts():
    config = run_example("configure_pipeline.py", EXAMPLES / "pipeline.txtpb", "3", "ckpt/7")
    assert config == example("pipeline.txtpb").replace("90", "3").replace("PATH_TO_BE_CONFIGURED/model.ckpt", "ckpt/7")
    graph = run_example("replace_node.py", EXAMPLES / "graph.pbtxt")
    assert (pbtxt.check(graph), graph.count("#")) == ([], GRAPH.count("#"))
    assert [(node.op, node.input) for node in pbtxt.loads(graph).node[-2:]] == [
        ("Sigmoid", ["clipped"]),
        ("Relu6", ["logits"]),
    ]


@pytest.mark.parametrize("key", ["[]", "{}"])
def test_a_map_whose_key_is_not_one_value_is_not_read(key):
    document = pbtxt.parse(f"node {{ attr {{ key: {key} }} }}", "tensorflow.GraphDef")
    with pytest.raises(pbtxt.Error, match="not one value"):
        document["node[0]"]


def test_binary_cannot_be_parsed_for_editing():
    with pytest.raises(pbtxt.Error, match="only text"):
        pbtxt.parse(b"\x0a\x00")

import math
import struct

import pytest
from google.protobuf import descriptor_pb2, duration_pb2
from messages import example, found, sink_class

import pbtxt
from pbtxt import wire
from pbtxt.kinds.tensorflow.bundled import message_class
from pbtxt.kinds.tensorflow.catalogue import BUNDLED


def loads(text):
    return pbtxt.loads(text, sink_class())


def test_every_kind_of_field_is_read():
    sink = loads(
        """i32: - 0x10 u64: 18446744073709551615 s32: -3 single: 1e39 wide: -Infinity flag: True colour: 1
        text: "a" 'b' data: "\\377" Drawer { spoons: 2 } drawer {} [kitchen.plug]: 7 gone: [1, 2]
        by_name { key: "k" value { left: 1 } } pan { Handle { length: 4 } maker: "\\377" } jar { lid: 9 }
        anything { [type.googleapis.com/google.protobuf.Duration] { seconds: 3 } }"""
    )
    assert (sink.i32, sink.u64, sink.s32, sink.single, sink.wide) == (-16, 2**64 - 1, -3, math.inf, -math.inf)
    assert (sink.flag, sink.colour, sink.text, sink.data, len(sink.drawer)) == (True, 1, "ab", b"\xff", 2)
    assert (sink.by_name["k"].left, sink.pan.handle.length, sink.jar.lid) == (1, 4, 9)
    assert sink.anything.value == duration_pb2.Duration(seconds=3).SerializeToString()
    assert "[kitchen.plug]: 7\n" in pbtxt.dumps(sink)


@pytest.mark.parametrize(
    ("text", "rule", "span"),
    [
        ("i33: 1", "unknown-field", "i33"),
        ("[kitchen.plugg]: 1", "unknown-field", "[kitchen.plugg]"),
        ("anything { [x.com/kitchen.Nope] {} }", "unknown-field", "[x.com/kitchen.Nope]"),
        ("i32: 2147483648", "value-range", "2147483648"),
        ("u32: -0", "value-range", "-0"),
        ("i32: " + "9" * 5000, "value-range", "9" * 5000),
        ("i32: 1.0", "value-type", "1.0"),
        ("single: 0x10", "value-type", "0x10"),
        ("flag: TRUE", "value-type", "TRUE"),
        ("text: word", "value-type", "word"),
        ('text: "\\ud800"', "value-type", '"\\ud800"'),
        ("inner: 1", "value-type", "1"),
        ("i32 {}", "value-type", "{"),
        ("i32: [1]", "value-type", "["),
        ('colour: "" "^x"', "value-type", '"" "^x"'),
        ("colour: 3", "unknown-enum-value", "3"),
        ('jar { label: "\\377" }', "invalid-utf8", '"\\377"'),
        ("i32: 1 i32: 2", "duplicate-field", "i32"),
        ("left: 1 right {}", "oneof-conflict", "right"),
        ("tap {}", "missing-field", "tap"),
        ("counts: 1\n" * 30 + "counts: -1\n" + "counts: 1\n" * 30, "value-range", "-1"),
        ("children {\n  i32: 1\n}\n" * 9 + "children {\n  i32: 1e9\n}\n", "value-type", "1e9"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_has_its_rule_and_its_exact_span(text, rule, span):
    assert found(text, type=sink_class()) == [(rule, span)]
    with pytest.raises(pbtxt.Error) as raised:
        loads(text)
    assert [each.rule for each in raised.value.diagnostics] == [rule]


def test_what_protoc_tolerates_is_a_warning():
    text = 'jar { grams: 0 grams: 2 } by_number { key: 0 value: "a" } by_number { value: "b" }'
    assert [(each.rule, each.severity) for each in pbtxt.check(text, sink_class())] == [
        ("duplicate-field", "warning"),
        ("duplicate-key", "warning"),
    ]
    assert (loads(text).jar.grams, loads(text).by_number[0]) == (2, "b")


@pytest.mark.parametrize(("text", "meant"), [("numbres: 1", "numbers"), ("colour: red", "RED"), ('i32: "1"', "1")])
def test_a_near_miss_gets_a_suggestion(text, meant):
    (finding,) = pbtxt.check(text, sink_class())
    assert finding.fix.edits[0].text == meant


def test_floats_survive_bit_for_bit():
    patterns = [0x80000000, 1, 0x7F7FFFFF, 0x3DCCCCCD, 0x7FC00000, 0xFFC00000, 0xFF800000, 0x3F800001]
    data = b"\x8a\x01\x20" + struct.pack("<8I", *patterns)
    assert loads(pbtxt.dumps(sink_class().FromString(data))).SerializeToString() == data


def test_a_nan_payload_is_refused_and_placed():
    with pytest.raises(pbtxt.Error, match=r"children\[1\]\.single holds a NaN with a payload \(0x7fc00001\)"):
        pbtxt.dumps(sink_class().FromString(b"\x9a\x01\x00\x9a\x01\x05\x4d\x01\x00\xc0\x7f"))


def test_unknown_fields_are_printed_by_dumps_and_refused_by_dump(tmp_path):
    # The second is a value that the closed enum lacks, and the third a map entry with a field too many.
    message = sink_class().FromString(b"\xc0\x3e\x07\x70\x09")
    assert pbtxt.dumps(message) == "1000: 7\n14: 9\n"
    with pytest.raises(pbtxt.Error, match="field number 1000"):
        pbtxt.dump(message, tmp_path / "out.txtpb")
    assert list(tmp_path.iterdir()) == []
    assert "9: " in pbtxt.dumps(sink_class().FromString(b"\xea\x01\x042\x02J\x00"))


def test_a_generated_class_gives_its_own_instances():
    file = pbtxt.loads('name: "a.proto"', descriptor_pb2.FileDescriptorProto)
    assert file == descriptor_pb2.FileDescriptorProto(name="a.proto")


def test_dump_and_load_agree(tmp_path):
    graph = pbtxt.loads(example("graph.pbtxt"))
    pbtxt.dump(graph, tmp_path / "graph.pb")
    assert pbtxt.load(tmp_path / "graph.pb") == graph
    with pytest.raises(pbtxt.Error, match=r"missing\.pbtxt: cannot read"):
        pbtxt.load(tmp_path / "missing.pbtxt")


@pytest.mark.parametrize(("depth", "status"), [(100, 0), (101, 1), (104, 1)])
def test_a_large_binary_is_converted_only_if_protobuf_can_read_its_depth(run, write, depth, status):
    schema = write("m.proto", 'syntax = "proto3"; message M { M inner = 1; bytes data = 2; }')
    data = wire.delimited(b"\x12", bytes(100_000))
    for _ in range(depth):
        data = wire.delimited(b"\x0a", data)
    schema.with_name("m.pb").write_bytes(data)
    assert run("convert", "m.pb", "out.pb", "--schema", "m.proto", "--type", "M").returncode == status


def test_the_deepest_text_loads_and_prints():
    text = pbtxt.dumps(loads("inner {" * 100 + "}" * 100))
    assert text.count("inner {") == 100
    assert pbtxt.format(text + "# c\n", canonical=True, type=sink_class()) == text + "# c\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('node { nme: "x" op: "NoOp" }', "GraphDef"),
        ('nod { name: "x" op: "NoOp" }', "GraphDef"),
        ('node { name: "x" opp: "NoOp" }', "GraphDef"),
        ('node [ { name: "x" op: "NoOp" } ]', "GraphDef"),
        ("versions { producer: 1 }", "GraphDef"),
        ('op { name: "A" }', "OpList"),
        ('op { graph_op_name: "A" }', "ApiDefs"),
        ("meta_graphs { graph_def {} }", "SavedModel"),
        ('graph_def { node { op: "NoOp" } }', "MetaGraphDef"),
        ('name: "x" op: "NoOp"', "NodeDef"),
        ("# proto-message: tensorflow.AttrValue\ni: 1", "AttrValue"),
        ('node { name: "n" colour: "red" }', None),
        ("", None),
    ],
)
def test_content_tells_the_type(text, expected):
    assert pbtxt.parse(text).type == (expected and f"tensorflow.{expected}")


def test_content_tells_a_binary_type():
    graph, ops = pbtxt.loads(example("graph.pbtxt")), pbtxt.loads(example("ops.pbtxt"))
    model = message_class("SavedModel")(saved_model_schema_version=1, meta_graphs=[{"graph_def": graph}])
    for message in (graph, ops, model, model.meta_graphs[0]):
        assert pbtxt.loads(message.SerializeToString()) == message
    with pytest.raises(pbtxt.Error, match=r"could be tensorflow\.GraphDef or tensorflow\.OpList"):
        pbtxt.loads(b"\n\x03\n\x01A")


def test_the_bundled_ops_are_whole_valid_and_without_prose():
    ops = message_class("OpList")(op=[BUNDLED.get(name).op for name in BUNDLED])
    assert len(ops.op) == 1909
    assert pbtxt.check(ops.SerializeToString()) == []
    assert not any(word in pbtxt.dumps(ops) for word in ("summary:", "description:", "explanation:"))


@pytest.mark.parametrize(("line", "count"), [("secs: 1\n", 30), ("seconds: 1\n", 29), ("nanos: 0.5\n", 59)])
def test_each_line_of_a_run_has_its_own_faults(line, count):
    assert len(pbtxt.check(line * 30, "google.protobuf.Duration")) == count


def test_one_entry_text_in_two_maps_has_two_keys(write):
    maps = "message A { map<sint32, int32> m = 1; } message B { map<int32, int32> m = 1; }"
    schema = write("k.proto", 'syntax = "proto3"; message K { A a = 1; B b = 2; } ' + maps)
    text = "a {\n  m { key:1 }\n  m { key:5 }\n}\nb {\n  m { key:1 }\n  m { key:2 }\n}\n"
    assert pbtxt.check(text, "K", schema=schema) == []

import json
import random

import pytest
from google.protobuf import json_format, struct_pb2, timestamp_pb2
from google.protobuf.any_pb2 import Any
from google.protobuf.duration_pb2 import Duration
from messages import example, random_sink, sink_class

import pbtxt
from pbtxt.message.bridge import write_message


def as_json(message):
    return b"".join(write_message(message, "json"))


def from_json(text, kind=None):
    return pbtxt.loads(text.encode(), kind or sink_class())


@pytest.mark.parametrize(
    ("member", "rule", "span"),
    [
        ('"data": "!!!!"', "value-type", '"!!!!"'),
        ('"data": "QQ="', "value-type", '"QQ="'),
        ('"data": "a+_b"', "value-type", '"a+_b"'),
        ('"colour": 1.5', "value-type", "1.5"),
        ('"colour": true', "value-type", "true"),
        ('"colour": "PINK"', "unknown-enum-value", '"PINK"'),
        ('"colour": 9', "unknown-enum-value", "9"),
        ('"inner": ""', "value-type", '""'),
        ('"inner": []', "value-type", "["),
        ('"byName": {}, "by_name": {}', "duplicate-field", '"by_name"'),
        ('"byNumber": {"1": "a", "1.0": "b"}', "duplicate-field", '"1.0"'),
        ('"byNumber": {"x": "a"}', "value-type", '"x"'),
        ('"left": 1, "right": {}', "oneof-conflict", '"right"'),
        ('"i32": " 1"', "value-type", '" 1"'),
        ('"i32": "1_0"', "value-type", '"1_0"'),
        ('"i32": 2147483648', "value-range", "2147483648"),
        ('"i64": 1e999999999', "value-range", "1e999999999"),
        ('"single": 3.5e38', "value-range", "3.5e38"),
        ('"single": NaN', "value-type", "NaN"),
        ('"wide": "inf"', "value-type", '"inf"'),
        ('"flag": "true"', "value-type", '"true"'),
        ('"text": 1', "value-type", "1"),
        ('"text": "\\ud800"', "invalid-utf8", '"\\ud800"'),
        ('"numbers": [1, null]', "value-type", "null"),
        ('"numbers": 1', "value-type", "1"),
        ('"children": [{}, {"nope": 1}]', "unknown-field", '"nope"'),
        ('"tap": {}', "missing-field", "{"),
        ('"anything": {"flow": 1}', "value-type", "{"),
        ('"anything": {"@type": "x/Nope"}', "unknown-field", '"x/Nope"'),
    ],
)
def test_what_the_specification_refuses_is_refused_at_its_line(member, rule, span):
    text = '\ufeff{\r\n  "u32": 1,\r\n  ' + member + "\r\n}"
    (found,) = pbtxt.check(text.encode(), sink_class())
    assert (found.rule, found.line, text[found.start : found.end]) == (rule, 3, span)
    with pytest.raises(pbtxt.Error, match=r"^3:"):
        from_json(text)


def test_what_it_allows_is_read_exactly():
    text = '{"i64": 9007199254740993.0, "i32": "1e2", "data": "-_8", "colour": 2, "by_name": null, "wide": -0}'
    assert (
        pbtxt.dumps(from_json(text)) == 'i32: 100\ni64: 9007199254740993\nwide: -0\ndata: "\\373\\377"\ncolour: GREEN\n'
    )


def test_a_rules_finding_has_its_line_too():
    text = as_json(pbtxt.loads(example("faulty.pbtxt"))).decode()
    spans = [text[each.start : each.end] for each in pbtxt.check(text.encode())]
    assert spans == ['"scaled"', '"product"', '"relu"', '"activ"']


def test_fields_are_written_in_order_and_map_entries_by_key():
    message = pbtxt.loads("by_number { key: 10 } by_number { key: 9 } text: 'é' i64: 1 i32: 1", sink_class())
    expected = {"i32": 1, "i64": "1", "text": "é", "byNumber": {"9": "", "10": ""}}
    assert as_json(message).decode() == json.dumps(expected, indent=2, ensure_ascii=False) + "\n"


@pytest.mark.filterwarnings("ignore::FutureWarning:google.protobuf")
def test_protobuf_and_we_read_each_others_json():
    pool = sink_class().DESCRIPTOR.file.pool
    for seed in range(200):
        message = random_sink(random.Random(seed))
        theirs = json_format.MessageToJson(message, descriptor_pool=pool)
        read = [json_format.Parse(as_json(message), sink_class()(), descriptor_pool=pool), from_json(theirs)]
        assert [pbtxt.dumps(each) for each in read] == [pbtxt.dumps(message)] * 2, seed


def test_the_largest_float_survives():
    tensor = pbtxt.loads("float_val: [3.40282347e+38, -3.40282347e+38]", "tensorflow.TensorProto")
    assert pbtxt.loads(as_json(tensor), "tensorflow.TensorProto") == tensor


def test_well_known_types_have_their_own_forms():
    struct = struct_pb2.Struct()
    struct.update({"a": [1.5, None, "x", {"b": True}]})
    for held in (struct, Duration(seconds=-1, nanos=-123456789), timestamp_pb2.Timestamp(seconds=1, nanos=5)):
        packed = Any()
        packed.Pack(held, deterministic=True)
        assert json.loads(as_json(packed)) == json_format.MessageToDict(packed)
        assert pbtxt.loads(as_json(packed), Any) == packed


def test_an_any_whose_map_is_in_another_order_is_written():
    entries = [struct_pb2.Struct(fields={key: struct_pb2.Value(bool_value=True)}).SerializeToString() for key in "bca"]
    packed = Any(type_url="type.googleapis.com/google.protobuf.Struct", value=b"".join(entries))
    assert json.loads(as_json(packed))["value"] == dict.fromkeys("abc", True)


def test_json_can_have_the_proto_names(run):
    text = 'max_batch_size: 8 input { data_type: TYPE_FP32 } parameters { key: "a_b" value { string_value: "c" } }'
    written = run("convert", "-", "--to", "json", "--proto-names", stdin=text).out
    assert json.loads(written) == {
        "max_batch_size": 8,
        "input": [{"data_type": "TYPE_FP32"}],
        "parameters": {"a_b": {"string_value": "c"}},
    }
    assert pbtxt.loads(written.encode()) == pbtxt.loads(text)


def test_a_json_file_that_opens_with_a_comment_is_refused_as_json(run, write):
    result = run("check", "--type", "tensorflow.GraphDef", write("a.json", '// exported\n{"node": []}'))
    assert (result.returncode, "a.json:1:1: error[syntax] invalid JSON" in result.out) == (1, True)

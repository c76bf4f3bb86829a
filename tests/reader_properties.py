"""Damaged input to each reader gives the right result or a `pbtxt.Error`, and never any other exception."""

import contextlib
import re
import tempfile
from functools import cache
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from messages import EXAMPLES, random_sink, sink_class
from texts import SHRAPNEL

import pbtxt
import pbtxt.tensorflow
from pbtxt.message import weights
from pbtxt.message.bridge import write_message
from pbtxt.text import decode, encode

JSON_PIECES = [*'{}[],:"\\-.e', "null", "true", "1e999", '"NaN"', "\\ud800", '"@type"', "9" * 30, "[" * 300, "\ufeff"]
PATH_PIECES = [
    *".[]=\"'\\- ",
    *("node", "attr", "value", "input", "name", "type", "tensor", "versions", "nope", "op", "é"),
    *("[0]", "[-1]", "[99]", f"[{'9' * 5000}]", '["T"]', '["logits"]', '[op="Const"]', '["\\x"]', '["\\400"]', "[a.b]"),
]
VALUES = [1, -1, 2**70, 0.5, True, "x", "", b"\xff", "\udc80", None, [], [1, "x"], {}, {"name": 1}, pbtxt.Enum("a b")]
OTHER_CONFIGS = [
    'layer { name: "x" top: "a" include { phase: TEST } } layer { bottom: "a" top: "a" } input: "b" input_dim: 1',
    'item { id: 1 name: "a" } item { id: 2 name: "b" }',
    'model { ssd { num_classes: 2 } } train_input_reader { label_map_path: "a" }',
]


def damaged(rng, data, pieces):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randint(0, len(data))
        new = rng.choice([encode(rng.choice(pieces)), rng.randbytes(1), b"", data[rng.randint(0, at) :][:20]])
        data[at : at + rng.choice([0, 1, 1, 5])] = new
    return bytes(data)


def damaged_json_is_read_or_refused(rng):
    with contextlib.suppress(pbtxt.Error):
        data = damaged(rng, b"".join(write_message(random_sink(rng), "json")), JSON_PIECES)
        faults = [each for each in pbtxt.check(data, sink_class()) if each.severity == "error"]
        message = pbtxt.loads(data, sink_class())
        # What no longer starts like JSON is read as binary.
        assert not faults or not data.startswith(b"{")
        assert pbtxt.dumps(pbtxt.loads(pbtxt.dumps(message), sink_class())) == pbtxt.dumps(message)


@cache
def pipeline_descriptor():
    file = FileDescriptorProto()
    pbtxt.load(EXAMPLES / "pipeline.txtpb").DESCRIPTOR.file.CopyToProto(file)
    return file.SerializeToString()


def damaged_generated_code_is_read_or_refused(rng):
    descriptor = pipeline_descriptor()
    if rng.random() < 0.7:
        descriptor = damaged(rng, descriptor, ["\n", ".", "\x12\x00"])
    source = f"DESCRIPTOR = pool.AddSerializedFile({descriptor!r})\n".encode()
    if descriptor == pipeline_descriptor():
        source = damaged(rng, source, [*"'\"\\()\n", "\\x", "\\N{", "' b'", "' '", "\r\n"])
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / ".git").mkdir()
        (schema := Path(folder) / "pipeline_pb2.py").write_bytes(source)
        text = "model { num_classes: 3 }\ntrain_config { batch_size: 1 }\n"
        # Found by a search, it may only be passed over.
        pbtxt.check(text, path=Path(folder) / "pipeline.txtpb")
        with contextlib.suppress(pbtxt.Error):
            assert "3" in pbtxt.dumps(pbtxt.loads(text, "Pipeline", schema=schema))


def damaged_weights_are_refused_or_whole(rng):
    value = rng.randbytes(4 * rng.randint(1, 9))
    digest = weights.digest_of(value)
    text = f"tensor_content: {weights.reference('a.weights', digest)}\n".encode()
    content = b"".join(weights.file_content({weights.digest_of(b"x"): b"x", digest: value}))
    if rng.random() < 0.5:
        content = damaged(rng, content, ["\r\n", "\xff" * 8])
    else:
        text = damaged(rng, text, [*SHRAPNEL, "../", "\0", ":"])
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "a.weights").write_bytes(content)
        (path := Path(folder) / "a.pbtxt").write_bytes(text)
        with contextlib.suppress(pbtxt.Error):
            tensor = pbtxt.load(path, "tensorflow.TensorProto")
            assert tensor.tensor_content == value or b"#" in text or b"${weights:" not in text or not text.isascii()


def any_path_is_followed_or_refused(rng):
    text = (EXAMPLES / "graph.pbtxt").read_text()
    document = pbtxt.parse(text)
    start = rng.choice(["", "node[0].", 'node["logits"].attr["T"].', "versions.", "node"])
    path = start + "".join(rng.choices(PATH_PIECES, k=rng.choice([1, 1, 2, 4])))
    value = rng.choice(VALUES)
    try:
        document.get(path)
        rng.choice(
            [lambda: document.set(path, value), lambda: document.add(path, value), lambda: document.remove(path)]
        )()
    except pbtxt.Error, KeyError:
        assert str(document) == text
    else:
        pbtxt.loads(str(document), "tensorflow.GraphDef")


def swapped_values(rng, text):
    """Most such texts still fit the schema, and so reach the rules."""
    for _ in range(rng.choice([1, 2, 4])):
        form = rng.choice([r'"[^"\n]*"', r"(?<![\w\"])-?\d+\b", r"(?m)^ *\w+: .*\n"])
        if found := list(re.finditer(form, text)):
            old = rng.choice(found)
            new = rng.choice(
                [rng.choice(found)[0], rng.choice(['""', '":"', '"A:9:"', '"^"', r'"\377"', "0", "-2", ""])]
            )
            text = text[: old.start()] + new + text[old.end() :]
    return text


def any_config_gets_findings_with_a_place(rng):
    path = rng.choice(
        [*sorted(EXAMPLES.glob("triton/*/config.pbtxt")), *sorted(EXAMPLES.glob("mediapipe/*")), None, None]
    )
    text = swapped_values(rng, path.read_text() if path else rng.choice(OTHER_CONFIGS))
    text = decode(damaged(rng, encode(text), SHRAPNEL)) if rng.random() < 0.2 else text
    for each in pbtxt.check(text, path=path or EXAMPLES / "config.pbtxt"):
        assert each.path or 0 <= each.start <= each.end <= len(text) + 1


def a_transform_gives_no_new_error_or_is_refused(rng):
    text = swapped_values(rng, (EXAMPLES / "graph.pbtxt").read_text())
    with contextlib.suppress(pbtxt.Error):
        graph = pbtxt.tensorflow.loads(text)
        first, second = rng.choices([*graph.nodes, "logits:1", ""], k=2)
        steps = [
            lambda: graph.extract(outputs=first, inputs=second),
            lambda: graph.set_shapes({first: [2, None]}),
            lambda: graph.rename({first: second + rng.choice(["", "x"])}),
            lambda: graph.lower("1.15"),
            graph.add_shapes,
            graph.remove_identities,
        ]
        result = rng.choice(steps)().text
        had_error, has_error = (any(each.severity == "error" for each in pbtxt.check(it)) for it in (text, result))
        assert had_error or not has_error


READERS = [
    damaged_json_is_read_or_refused,
    damaged_generated_code_is_read_or_refused,
    damaged_weights_are_refused_or_whole,
    any_path_is_followed_or_refused,
    any_config_gets_findings_with_a_place,
    a_transform_gives_no_new_error_or_is_refused,
]

"""The test schema, random messages of it, and random graphs."""

import struct
from functools import cache
from pathlib import Path

import pbtxt
from pbtxt.message import fields as field_types
from pbtxt.schema.loading import read_proto
from pbtxt.schema.pool import class_of

PROTOS = Path(__file__).parent / "protos"
PROJECT = Path(__file__).parent.parent
EXAMPLES = PROJECT / "examples"
WORDS = ["", "a", "b", "scope/x", "it's", 'say "hi"', "tab\t", "100%", "# no", "a: 1 ", "\\"]
BITS = {
    field_types.INT32: 31,
    field_types.SINT32: 31,
    field_types.UINT32: 32,
    field_types.FIXED32: 32,
    field_types.UINT64: 64,
}


@cache
def sink_class():
    return class_of(read_proto(str(PROTOS / "kitchen.proto")).find("kitchen.Sink"))


def random_value(rng, field, ascii_only):
    if field.type in (field_types.FLOAT, field_types.DOUBLE):
        code = "f" if field.type == field_types.FLOAT else "d"
        (value,) = struct.unpack(code, rng.randbytes(struct.calcsize(code)))
        special = [
            0.0,
            -0.0,
            0.1,
            1e10,
            1e-45,
            float("inf"),
            float("nan"),
            3.4028234663852886e38,
            rng.randint(-9, 9) / 4,
        ]
        return rng.choice(special) if value != value or rng.random() < 0.5 else value
    if field.type == field_types.STRING:
        return rng.choice(WORDS + ([] if ascii_only else ["é😀", "\u2028\x7f"]))
    if field.type == field_types.BYTES:
        return rng.randbytes(rng.choice([0, 3, 3, 600]))
    if field.type == field_types.ENUM:
        return rng.choice(field.enum_type.values).number
    if field.type == field_types.BOOL:
        return rng.random() < 0.5
    top = 2 ** BITS.get(field.type, 63)
    signed = field.type not in (field_types.UINT32, field_types.FIXED32, field_types.UINT64)
    return rng.choice([0, 1, 300, top - 1, -top * signed, rng.randrange(-top * signed, top)])


def fill(rng, message, ascii_only=False, depth=0):
    descriptor = message.DESCRIPTOR
    for field in [*descriptor.fields, *descriptor.file.pool.FindAllExtensions(descriptor)]:
        if not field.is_required and (
            rng.random() > 4 / (len(descriptor.fields) + 4) or (field.message_type and depth > 2)
        ):
            continue
        held = message.Extensions[field] if field.is_extension else getattr(message, field.name)
        count = rng.choice([1, 2, 5, 1 if field.message_type else 30]) if field.is_repeated else 1
        for _ in range(count):
            if field.message_type and field.message_type.GetOptions().map_entry:
                key, value = field.message_type.fields
                if value.message_type:
                    fill(rng, held[random_value(rng, key, ascii_only)], ascii_only, depth + 1)
                else:
                    held[random_value(rng, key, ascii_only)] = random_value(rng, value, ascii_only)
            elif field.message_type and field.name == "anything":
                held.type_url, held.value = "type.googleapis.com/kitchen.Tap", b"\x08\x01"
            elif field.message_type:
                fill(rng, held.add() if field.is_repeated else held, ascii_only, depth + 1)
            elif field.is_repeated:
                held.append(random_value(rng, field, ascii_only))
            elif field.is_extension:
                message.Extensions[field] = random_value(rng, field, ascii_only)
            else:
                setattr(message, field.name, random_value(rng, field, ascii_only))
    return message


def random_sink(rng, ascii_only=False):
    return fill(rng, sink_class()(), ascii_only)


@cache
def graph_texts():
    """The examples and the rules' own examples, on few lines and on many."""
    from pbtxt.kinds.tensorflow.kind import TensorFlow

    texts = [example(name) for name in ("graph.pbtxt", "faulty.pbtxt", "ops.pbtxt")]
    texts += [
        text
        for rule in sorted(TensorFlow.rules(), key=lambda rule: rule.name)
        if hasattr(rule, "check")
        for text in (rule.manual["bad"], rule.manual["good"])
    ]
    texts += [pbtxt.format("# txtpbfmt: expand_all_children\n" + text).partition("\n")[2] for text in texts]
    # Long enough for an edit to reuse parts of the tree.
    long = "".join(texts[0].replace('"dense/', f'"{index}/').partition("versions")[0] for index in range(12))
    return [*texts, *[long, "graph_def {\n" + long + "}\n"] * 20]


def example(name):
    return (EXAMPLES / name).read_text(encoding="utf-8")


def found(text, **options):
    """Each finding as its rule and the text that it points at."""
    return [(each.rule, text[each.start : each.end]) for each in pbtxt.check(text, **options)]

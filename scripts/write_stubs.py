"""Write the types of the TensorFlow messages that we read, from the bundled descriptors. `make stubs` runs this."""

from pathlib import Path

from pbtxt.kinds.tensorflow.bundled import BUNDLE
from pbtxt.message.fields import message_info

STUB = Path(__file__).parent.parent / "src" / "pbtxt" / "kinds" / "tensorflow" / "protos.pyi"
# A field of any other type is just a Message.
TYPED = """
    ApiDef ApiDefs AttrValue FunctionDef FunctionDefLibrary GradientDef GraphDef MetaGraphDef NameAttrList NodeDef OpDef
    OpDeprecation OpList SavedModel SignatureDef TensorInfo TensorProto TensorShapeProto VersionDef
""".split()  # noqa: SIM905
HEAD = """\
# Written by scripts/write_stubs.py.
from typing import Any

from google.protobuf.internal import containers as c
from google.protobuf.message import Message

class _Message(Message):
    def __init__(self, **fields: Any) -> None: ...
"""
SCALARS = {"double": "float", "float": "float", "bool": "bool", "string": "str", "bytes": "bytes"}


def value_type(field):
    if not field.is_message:
        return SCALARS.get(field.type_name, "int")
    name = field.message.name.removeprefix("tensorflow.")
    return name if name.partition(".")[0] in TYPED else "Message"


def field_type(field):
    if field.is_map:
        key, value = field.message.declared
        return f"c.{'MessageMap' if value.is_message else 'ScalarMap'}[{value_type(key)}, {value_type(value)}]"
    if field.repeated:
        return f"c.Repeated{'Composite' if field.is_message else 'Scalar'}FieldContainer[{value_type(field)}]"
    return value_type(field)


def class_lines(descriptor):
    nested = [each for each in descriptor.nested_types if not each.GetOptions().map_entry]
    body = [line for each in nested for line in [*class_lines(each), ""]]
    body += [f"{field.name}: {field_type(field)}" for field in message_info(descriptor).declared]
    return [f"class {descriptor.name}(_Message):", *[f"    {line}".rstrip() for line in body]]


def stub():
    classes = ["\n".join(class_lines(BUNDLE.descriptor(name))) + "\n" for name in TYPED]
    return "\n".join([HEAD, *classes])


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")

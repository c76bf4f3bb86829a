"""Message classes that read only a few fields and leave the rest as bytes, which is far quicker than `wire.records`."""

from collections.abc import Sequence
from typing import Any

from google.protobuf import descriptor_pool, message_factory

from pbtxt.wire import delimited

# The wire bytes of a FieldDescriptorProto's label and type: `string`, `repeated string`, `repeated bytes`.
# They are spelled out since importing descriptor_pb2 would slow every check down.
STRING = b"\x20\x01\x28\x09"
STRINGS = b"\x20\x03\x28\x09"
CHUNKS = b"\x20\x03\x28\x0c"


def shallow_class(fields: Sequence[tuple[str, int, bytes]]) -> Any:
    """Each field is a name, a number below 128, and one of the kinds above."""
    protos = [delimited(b"\x0a", name.encode()) + bytes([0x18, number]) + kind for name, number, kind in fields]
    message = delimited(b"\x0a", b"Shallow") + b"".join([delimited(b"\x12", proto) for proto in protos])
    file = delimited(b"\x0a", b"shallow.proto") + delimited(b"\x22", message) + delimited(b"\x62", b"proto3")
    added = descriptor_pool.DescriptorPool().AddSerializedFile(file)
    return message_factory.GetMessageClass(added.message_types_by_name["Shallow"])

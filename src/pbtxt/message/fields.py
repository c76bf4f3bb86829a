"""What binding and printing need to know of a descriptor, in plain attributes."""

from functools import lru_cache

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor

from pbtxt import wire

DOUBLE, FLOAT, INT64, UINT64, INT32, FIXED64, FIXED32, BOOL, STRING = range(1, 10)
GROUP, MESSAGE, BYTES, UINT32, ENUM, SFIXED32, SFIXED64, SINT32, SINT64 = range(10, 19)
_TYPE_NAMES = (
    "double float int64 uint64 int32 fixed64 fixed32 bool string "
    "group message bytes uint32 enum sfixed32 sfixed64 sint32 sint64"
)

# The `array` and `struct` codes of the types that have a fixed width.
FIXED_CODES = {DOUBLE: "d", FLOAT: "f", FIXED64: "Q", FIXED32: "I", SFIXED32: "i", SFIXED64: "q"}
_WIRE_TYPES = {
    **dict.fromkeys((DOUBLE, FIXED64, SFIXED64), wire.FIXED64),
    **dict.fromkeys((FLOAT, FIXED32, SFIXED32), wire.FIXED32),
    **dict.fromkeys((STRING, BYTES, MESSAGE), wire.LENGTH),
    GROUP: wire.START_GROUP,
}


class FieldInfo:
    def __init__(self, descriptor: FieldDescriptor) -> None:
        self.descriptor = descriptor
        self.name = text_name(descriptor)
        self.number: int = descriptor.number
        self.type: int = descriptor.type
        self.repeated: bool = descriptor.is_repeated
        self.wire_type = _WIRE_TYPES.get(self.type, wire.VARINT)
        self.tag = wire.tag(self.number, self.wire_type)
        self.is_message = self.type in (GROUP, MESSAGE)
        self.is_map = self.repeated and self.is_message and _has_option(descriptor.message_type, "map_entry")
        oneof = descriptor.containing_oneof
        # Fields with the same slot exclude each other.
        self.slot: str | None = None if self.repeated else oneof.full_name if oneof else descriptor.full_name
        self.is_extension = bool(descriptor.is_extension)
        self.in_message_set = self.is_extension and _has_option(descriptor.containing_type, "message_set_wire_format")
        self._message: MessageInfo | None = None
        self._enum_numbers: dict[str, int] = {}
        self._enum_names: dict[int, str] = {}

    @property
    def message(self) -> MessageInfo:
        if self._message is None:
            assert self.descriptor.message_type
            self._message = message_info(self.descriptor.message_type)
        return self._message

    @property
    def enum(self) -> EnumDescriptor:
        assert self.descriptor.enum_type
        return self.descriptor.enum_type

    @property
    def enum_numbers(self) -> dict[str, int]:
        if not self._enum_numbers:
            self._enum_numbers = {value.name: value.number for value in self.enum.values}
        return self._enum_numbers

    @property
    def enum_names(self) -> dict[int, str]:
        if not self._enum_names:
            self._enum_names = {number: name for name, number in reversed(self.enum_numbers.items())}
        return self._enum_names

    @property
    def is_deprecated(self) -> bool:
        return _has_option(self.descriptor, "deprecated")

    @property
    def json_name(self) -> str:
        return f"[{self.descriptor.full_name}]" if self.descriptor.is_extension else str(self.descriptor.json_name)

    def nested(self, parts: list[bytes]) -> bytes:
        """A message's bytes as a value of this field."""
        if self.type == GROUP:
            return b"".join([self.tag, *parts, wire.tag(self.number, wire.END_GROUP)])
        if self.in_message_set:
            return b"\x0b\x10" + wire.varint(self.number) + wire.delimited(b"\x1a", b"".join(parts)) + b"\x0c"
        return b"".join([self.tag, wire.varint(sum(map(len, parts))), *parts])

    @property
    def type_name(self) -> str:
        if self.is_map:
            return f"map<{self.message.fields['key'].type_name}, {self.message.fields['value'].type_name}>"
        named = self.descriptor.message_type or self.descriptor.enum_type
        return str(named.full_name) if named else _TYPE_NAMES.split()[self.type - 1]


def _has_option(message: Descriptor | FieldDescriptor | None, option: str) -> bool:
    return bool(message and message.has_options and getattr(message.GetOptions(), option))


def text_name(field: FieldDescriptor) -> str:
    """A group goes by the name of its type, and an extension by its full name in brackets."""
    message = field.message_type
    if field.is_extension:
        stands_for_type = field.extension_scope is message is not None
        in_set = stands_for_type and _has_option(field.containing_type, "message_set_wire_format")
        return f"[{message.full_name if message and in_set else field.full_name}]"
    if field.type == GROUP and message and message.name.lower() == field.name:
        return message.name if message.containing_type is field.containing_type else field.name
    return field.name


class MessageInfo:
    def __init__(self, descriptor: Descriptor) -> None:
        self.descriptor = descriptor
        self.name: str = descriptor.full_name
        self.declared = [FieldInfo(field) for field in descriptor.fields]
        self.required = [field for field in self.declared if field.descriptor.is_required]
        # Extensions join these as they are met.
        self.fields = {name: field for field in self.declared for name in (field.descriptor.name, field.name)}
        self.by_number = {field.number: field for field in self.declared}
        self._by_json_key: dict[str, FieldInfo] = {}
        self._reserved_names: frozenset[str] | None = None

    def find(self, name: str) -> FieldInfo | None:
        field = self.fields.get(name)
        if field is None and name[:1] == "[":
            field = next((each for each in self.extensions() if name[1:-1] == each.descriptor.full_name), None)
            field = field or self.fields.get(name)
        return field

    def json_field(self, key: str) -> FieldInfo | None:
        if not self._by_json_key:
            by_name = {field.descriptor.name: field for field in self.declared}
            self._by_json_key = by_name | {field.json_name: field for field in self.declared}
        return self.find(key) if key[:1] == "[" else self._by_json_key.get(key)

    def numbered(self, number: int) -> FieldInfo | None:
        if number not in self.by_number:
            self.extensions()
        return self.by_number.get(number)

    def extensions(self) -> list[FieldInfo]:
        found = self.descriptor.file.pool.FindAllExtensions(self.descriptor) if self.descriptor.is_extendable else []
        for descriptor in found:
            if descriptor.number not in self.by_number:
                field = self.by_number[descriptor.number] = FieldInfo(descriptor)
                self.fields[field.name] = field
        return [self.by_number[descriptor.number] for descriptor in found]

    @property
    def reserved_names(self) -> frozenset[str]:
        if self._reserved_names is None:
            self._reserved_names = _reserved_names(self.descriptor)
        return self._reserved_names


def _reserved_names(descriptor: Descriptor) -> frozenset[str]:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

    # From the file, since `CopyToProto` fails on protobuf's pure Python back end.
    file = FileDescriptorProto.FromString(descriptor.file.serialized_pb)
    messages = file.message_type
    for name in descriptor.full_name.removeprefix(f"{file.package}.").split("."):
        message = next(each for each in messages if each.name == name)
        messages = message.nested_type
    return frozenset(message.reserved_name)


@lru_cache(maxsize=4096)
def message_info(descriptor: Descriptor) -> MessageInfo:
    return MessageInfo(descriptor)

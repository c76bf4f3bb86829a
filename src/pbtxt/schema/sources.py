"""Where a field, message or enum value is declared in its `.proto` file, and the comment there."""

from functools import lru_cache
from typing import NamedTuple, cast

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import Message

from pbtxt.schema.pool import Schema

# For each kind of scope: the fields that hold what is declared in it, and the kind of scope that each is in turn.
_MEMBERS: dict[str, dict[str, str]] = {
    "file": {"message_type": "message", "enum_type": "enum", "extension": ""},
    "message": {"field": "", "nested_type": "message", "enum_type": "enum", "extension": ""},
    "enum": {"value": ""},
    "": {},
}


class Declaration(NamedTuple):
    """`line` and the columns of the name are protoc's, which count from 0. A descriptor set has no `path`."""

    path: str | None
    line: int
    column: int
    end_column: int
    comment: str


def declaration(schema: Schema | None, descriptor: Descriptor | FieldDescriptor) -> Declaration | None:
    # A field has a file too, though protobuf's types do not say so.
    file = cast("Descriptor", descriptor).file
    return _declarations(schema, file.name).get(descriptor.full_name) if schema else None


def value_declaration(schema: Schema | None, enum: EnumDescriptor, name: str) -> Declaration | None:
    return _declarations(schema, enum.file.name).get(f"{enum.full_name}.{name}") if schema else None


@lru_cache(maxsize=256)
def _declarations(schema: Schema, file_name: str) -> dict[str, Declaration]:
    file = FileDescriptorProto.FromString(schema.serialized.get(file_name, b""))
    locations = {tuple(location.path): location for location in file.source_code_info.location}
    found = {}
    scopes: list[tuple[Message, str, str, tuple[int, ...]]] = [(file, "file", file.package, ())] if locations else []
    for scope, kind, scope_name, scope_path in scopes:
        for field, inner_kind in _MEMBERS[kind].items():
            for index, member in enumerate(getattr(scope, field)):
                name = f"{scope_name}.{member.name}".lstrip(".")
                path = (*scope_path, scope.DESCRIPTOR.fields_by_name[field].number, index)
                scopes.append((member, inner_kind, name, path))
                # The name is field 1 of every kind of declaration.
                if (whole := locations.get(path)) and (label := locations.get((*path, 1))):
                    lines = f"{whole.leading_comments}\n{whole.trailing_comments}".splitlines()
                    comment = "\n".join([line.strip() for line in lines]).strip()
                    span = label.span
                    found[name] = Declaration(schema.paths.get(file_name), span[0], span[1], span[-1], comment)
    return found

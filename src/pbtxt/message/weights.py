"""Weights files, and the references by which a text names the values in them. docs/graphs.md has the format."""

import os
import re
from collections.abc import Iterator, Mapping
lazy from hashlib import sha256

from pbtxt import wire
from pbtxt.diagnostics import CannotRun
from pbtxt.files import FileCache, read_bytes
from pbtxt.message import fields
from pbtxt.message.fields import FieldInfo
from pbtxt.syntax.notices import WEIGHTS_REFERENCE

SUFFIX = ".weights"
_MAGIC = b"pbtxt weights 1\n"
_DIGEST_BYTES, _SIZE_BYTES = 32, 8

Values = Mapping[str, bytes | memoryview]


def digest_of(value: bytes | memoryview) -> str:
    return sha256(value).hexdigest()


def reference(file_name: str, digest: str) -> str:
    return f"${{weights:{file_name}:{digest}}}"


def references_in(text: str) -> dict[str, str]:
    """The name of the file for each digest."""
    return {digest: name for name, digest in re.findall(WEIGHTS_REFERENCE, text)} if "${weights:" in text else {}


def holds(field: FieldInfo, value: bytes | memoryview) -> bool:
    """Whether a reference can stand in this field, which need not be the one that it was written for."""
    if field.wire_type == wire.LENGTH:
        return field.type == fields.BYTES
    if field.wire_type == wire.VARINT:
        return re.search(rb"[\x80-\xff](?:[\x80-\xff]{9}|\Z)", value) is None
    return len(value) % (4 if field.wire_type == wire.FIXED32 else 8) == 0


def file_content(values: Values) -> Iterator[bytes]:
    yield _MAGIC
    for digest, value in values.items():
        yield bytes.fromhex(digest) + len(value).to_bytes(_SIZE_BYTES, "little")
        yield bytes(value)


class Weights:
    """The weights files in a text's folder. Each is read and verified once, for as long as it stays the same."""

    def __init__(self, text_path: str | None) -> None:
        self.folder = os.path.dirname(text_path or "")
        self._cache = FileCache()

    def value(self, literal: str) -> bytes | memoryview:
        """That of a reference. Raises CannotRun."""
        [(digest, name)] = references_in(literal).items()
        if (value := self.values(name).get(digest)) is None:
            raise CannotRun(f"the weights file `{name}` is not the one that this text was written with")
        return value

    def values(self, name: str) -> Values:
        path = os.path.join(self.folder, name)
        return self._cache.get(name, [path], lambda _: _read(path, name))


def _read(path: str, name: str) -> Values:
    if not os.path.isfile(path):
        raise CannotRun(f"the weights file `{name}` is missing; it belongs in the folder of this text")
    data = memoryview(read_bytes(path))
    if data[: len(_MAGIC)] != _MAGIC:
        raise CannotRun(f"`{name}` is no weights file, or is one of a newer pbtxt")
    values, offset = {}, len(_MAGIC)
    while offset < len(data):
        start = offset + _DIGEST_BYTES + _SIZE_BYTES
        digest = data[offset : offset + _DIGEST_BYTES].hex()
        offset = start + int.from_bytes(data[offset + _DIGEST_BYTES : start], "little")
        values[digest] = data[start:offset]
        if offset > len(data) or digest_of(values[digest]) != digest:
            raise CannotRun(f"the weights file `{name}` has been changed or cut short")
    return values

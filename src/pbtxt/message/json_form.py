"""Messages from and to protobuf's JSON form."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError

from pbtxt.diagnostics import Error, shorten
from pbtxt.message.printer import print_chunks
from pbtxt.schema.bundled import is_bundled
from pbtxt.schema.pool import Descriptor, Proto, class_of
from pbtxt.syntax.tree import MAX_DEPTH

_LARGE = 2**16


def from_json(value: Any, descriptor: Descriptor) -> Proto:
    message = class_of(descriptor)()
    try:
        return json_format.ParseDict(value, message, False, descriptor.file.pool, MAX_DEPTH + 1)
    except (json_format.Error, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise Error(f"not a {descriptor.full_name} in JSON: {shorten(str(error).splitlines()[0], 300)}") from None


def json_chunks(message: Proto) -> Iterator[str]:
    """Raises Error, before it gives anything, if JSON cannot carry the whole message."""
    # What text cannot carry, JSON cannot either, and the printer names it.
    chunks = print_chunks(message, unknown_fields=False)
    # Reading JSON back is slow, and without these TensorFlow's types have nothing else that it loses.
    is_doubtful = not is_bundled(message.DESCRIPTOR) or any("-nan" in each or "type_url" in each for each in chunks)
    lines = "".join(chunks).split("\n") if is_doubtful else []
    del chunks
    try:
        value = _as_dict(message) if is_doubtful else _by_parts(message)
    except (json_format.Error, DecodeError, TypeError, ValueError) as error:
        raise Error(f"JSON cannot carry this message: {error}") from None
    if is_doubtful:
        again = "".join(print_chunks(from_json(value, message.DESCRIPTOR), unknown_fields=False)).split("\n")
        if lost := next((was for was, now in zip(lines, again, strict=False) if was != now), None):
            raise Error(f"JSON cannot carry `{shorten(lost.strip())}`")
    # Maps come in no fixed order, so keys are sorted.
    encoder = json.JSONEncoder(indent=2, ensure_ascii=False, sort_keys=True, default=_by_parts)
    return chain(encoder.iterencode(value), "\n")


def _as_dict(message: Proto) -> Any:
    return json_format.MessageToDict(message, descriptor_pool=message.DESCRIPTOR.file.pool)


def _by_parts(message: Proto) -> Any:
    """The messages inside a large one are left for the encoder to ask for, so that its dict is never held whole."""
    if message.ByteSize() < _LARGE or not is_bundled(message.DESCRIPTOR):
        return _as_dict(message)
    inner, own = {}, {}
    for field, value in message.ListFields():
        if field.message_type and not field.message_type.GetOptions().map_entry:
            inner[field.json_name] = list(value) if field.is_repeated else value
        else:
            own[field.name] = value
    return _as_dict(type(message)(**own)) | inner

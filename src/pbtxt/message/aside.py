"""Taking large tensors out of a message, so that its text can name them by reference."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

from pbtxt import wire
from pbtxt.message.change_text import text_edits
from pbtxt.message.changes import Replace
from pbtxt.message.fields import FieldInfo, MessageInfo, message_info
from pbtxt.message.locate import Locator
from pbtxt.message.place import Place
from pbtxt.message.weights import digest_of, reference
from pbtxt.syntax.parse import parse
from pbtxt.text import apply_edits

# The names that TensorFlow, ONNX and Caffe give their tensors.
_TENSORS = ("TensorProto", "BlobProto")
# A smaller value would take no more text than a few references.
_FEWEST_BYTES = 256


class Aside:
    """`take` leaves a small stand-in for each value, which `refer` replaces in the text of that message."""

    def __init__(self, is_wanted: Callable[[str], bool] = lambda digest: True) -> None:
        self._is_wanted = is_wanted
        self.values: dict[str, bytes] = {}
        self._digests: dict[Place, str] = {}

    def take(self, message: Message) -> None:
        for place, tensor in _tensors_in(message, ()):
            info = message_info(tensor.DESCRIPTOR)
            for descriptor, _ in tensor.ListFields():
                if (field := info.numbered(descriptor.number)) and not field.is_message:
                    self._take_field(tensor, field, (*place, field.name))

    def _take_field(self, tensor: Any, field: FieldInfo, place: Place) -> None:
        held = getattr(tensor, field.name)
        if field.wire_type != wire.LENGTH:
            if field.repeated and len(held) > _FEWEST_BYTES // 8 and self._takes(_packed(tensor, field), (*place, 0)):
                del held[1:]
                held[0] = 0
        elif isinstance(held, bytes):
            if self._takes(held, place):
                setattr(tensor, field.name, b"?")
        elif field.repeated:
            for index, each in enumerate(held):
                if isinstance(each, bytes) and self._takes(each, (*place, index)):
                    held[index] = b"?"

    def _takes(self, value: bytes, place: Place) -> bool:
        if len(value) < _FEWEST_BYTES or not self._is_wanted(digest := digest_of(value)):
            return False
        self.values[digest], self._digests[place] = value, digest
        return True

    def refer(self, text: str, descriptor: Descriptor, file_for: Callable[[str], str]) -> str:
        changes = [Replace(place, reference(file_for(digest), digest)) for place, digest in self._digests.items()]
        return apply_edits(text, text_edits(Locator(parse(text), descriptor), changes)) if changes else text


def _packed(tensor: Message, field: FieldInfo) -> bytes:
    """A repeated number's values as they lie on the wire. Python's floats would not keep the bits of every NaN."""
    data = tensor.SerializePartialToString()
    return b"".join(
        [data[start:end] for key, start, end in wire.records(data) if key >> wire.TYPE_BITS == field.number]
    )


def _tensors_in(message: Any, place: Place) -> Iterator[tuple[Place, Message]]:
    info = message_info(message.DESCRIPTOR)
    if info.descriptor.name in _TENSORS:
        yield place, message
        return
    for field in _ways_to_tensors(info):
        held = getattr(message, field.descriptor.name)
        if field.is_map:
            for key in sorted(held):
                yield from _tensors_in(held[key], (*place, field.name, key, "value"))
        elif field.repeated:
            for index, each in enumerate(held):
                yield from _tensors_in(each, (*place, field.name, index))
        elif message.HasField(field.descriptor.name):
            yield from _tensors_in(held, (*place, field.name))


@cache
def _ways_to_tensors(info: MessageInfo) -> list[FieldInfo]:
    return [field for field in info.declared if field.is_message and _holds_tensors(field.message)]


def _holds_tensors(info: MessageInfo) -> bool:
    found = [info]
    for each in found:
        found += {field.message for field in each.declared if field.is_message}.difference(found)
    return any(each.descriptor.name in _TENSORS for each in found)

"""The messages that a google.protobuf.Any holds."""

import re

from google.protobuf.message import Message

from pbtxt import wire
from pbtxt.message.fields import MessageInfo, message_info
from pbtxt.schema.pool import DECODE_ERRORS, class_of, find_message
from pbtxt.syntax.tables import TERMINALS
from pbtxt.syntax.tokens import bare_name

ANY = "google.protobuf.Any"


def payload_type(info: MessageInfo, url: str) -> MessageInfo | None:
    """The type that `host/package.Type` stands for inside an Any."""
    if info.name != ANY or "/" not in url or not url.isascii():
        return None
    descriptor = find_message(info.descriptor.file.pool, url.rpartition("/")[2])
    return message_info(descriptor) if descriptor else None


def any_payload(info: MessageInfo, name: str) -> MessageInfo | None:
    """The same for a field's name, which has the URL in brackets."""
    return payload_type(info, name[1:-1])


def is_type_url(url: str) -> bool:
    """Whether text can spell it: it has a prefix, and two hex digits after every percent sign."""
    name = f"[{url}]"
    is_one_token = re.fullmatch(TERMINALS["EXTENSION"], name) and bare_name(name) == name
    return bool(is_one_token) and url[0] != "/" and not re.search("%(?![0-9A-Fa-f]{2})", url)


def pack(url: str, payload: MessageInfo, data: bytes) -> bytes:
    """An Any's bytes. The payload is put in its one encoding, since here bytes are the value."""
    value = class_of(payload.descriptor).FromString(data).SerializePartialToString(deterministic=True)
    return wire.delimited(wire.tag(1, wire.LENGTH), url.encode()) + wire.delimited(wire.tag(2, wire.LENGTH), value)


def unpacked(payload: MessageInfo, value: bytes, *, any_order: bool = False) -> Message | None:
    """The message in an Any, if packing its fields would give these bytes again, or with `any_order` reordered."""
    try:
        message = class_of(payload.descriptor).FromString(value)
    except DECODE_ERRORS:
        return None
    message.DiscardUnknownFields()
    again = message.SerializePartialToString(deterministic=True)
    is_same = again == value or (any_order and len(again) == len(value))
    return message if is_same and message.IsInitialized() else None

"""Rules that look at one message at a time, which is all that most kinds need."""

from collections.abc import Iterator, Sequence
from typing import Any, Unpack

from google.protobuf.message import Message

from pbtxt.diagnostics import Manual
from pbtxt.lint.rule import CheckedRule, Finding
from pbtxt.message.fields import message_info
from pbtxt.message.place import Place
from pbtxt.schema.bundle import Bundle


class MessageRule(CheckedRule[[Any]]):
    """Given each message in the file whose type, without its package, is `of`. Places start from that message."""

    def __init__(self, name: str, *, of: str, **manual: Unpack[Manual]) -> None:
        super().__init__(name, **manual)
        self.type_name = of


def findings_in(root: Message, rules: Sequence[MessageRule], bundle: Bundle) -> list[Finding]:
    return [
        finding.below(place)
        for place, message in _messages_in(root, ())
        for rule in rules
        if rule.type_name == bundle.short_name(message.DESCRIPTOR)
        for finding in rule.run(message)
    ]


def _messages_in(message: Message, place: Place) -> Iterator[tuple[Place, Message]]:
    yield place, message
    info = message_info(message.DESCRIPTOR)
    for descriptor, value in message.ListFields():
        field = info.numbered(descriptor.number)
        if field is None or not field.is_message:
            continue
        if not field.repeated:
            yield from _messages_in(value, (*place, field.name))
        elif not field.is_map:
            for index, each in enumerate(value):
                yield from _messages_in(each, (*place, field.name, index))
        elif field.message.fields["value"].is_message:
            for key in sorted(value):
                yield from _messages_in(value[key], (*place, field.name, key, "value"))

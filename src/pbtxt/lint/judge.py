"""What the checker asks of a kind of file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Unpack

from pbtxt.diagnostics import Diagnostic, Manual, Rule
from pbtxt.lint.rule import CheckedRule, Finding
from pbtxt.message.place import Place
from pbtxt.schema.bundle import Bundle
from pbtxt.settings import Settings

if TYPE_CHECKING:
    from google.protobuf.descriptor import Descriptor
    from google.protobuf.message import Message

    from pbtxt.message.source import Source


class Subject(NamedTuple):
    """A file that is of one of the kind's types. `data` is its message's bytes, less whatever has a fault."""

    type_name: str
    data: bytes
    path: str | None
    # With those of the file's own comments.
    settings: Settings


class Analysis:
    """What was found in one version of a file. A kind may keep more in a subclass."""

    def __init__(self, subject: Subject, findings: Sequence[Finding] = (), unread: Sequence[str] = ()) -> None:
        self.subject = subject
        self.findings = findings
        # What was passed over, with the reason and the remedy.
        self.unread = unread


class MessageRule(CheckedRule[[Any]]):
    """Given each message in the file whose type, without its package, is `of`. Places start from that message."""

    def __init__(self, name: str, *, of: str, **manual: Unpack[Manual]) -> None:
        super().__init__(name, **manual)
        self.type_name = of


class Judge:
    bundle: ClassVar[Bundle]
    # The messages, by field name, within which a syntax error makes other findings suspect. By default the outermost.
    units: ClassVar[tuple[str, ...]] = ()
    # The fields whose strings never define a name, so that damage beside them hides no finding about that name.
    mentioning_fields: ClassVar[tuple[str, ...]] = ()
    # The types whose real reader takes here-documents.
    heredoc_types: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def rules(cls) -> Sequence[Rule]:
        """Import them here, so that they are loaded only if they are needed."""
        return ()

    def message_of(self, subject: Subject) -> Any:
        return self.bundle.message_class(subject.type_name).FromString(subject.data)

    def analyse(self, subject: Subject, earlier: Analysis | None) -> Analysis:
        """By default, runs each MessageRule. `earlier` is of the same file before an edit, and may only save work."""
        rules = [rule for rule in self.rules() if isinstance(rule, MessageRule)]
        findings = [
            finding.below(place)
            for place, message in (_messages_in(self.message_of(subject), ()) if rules else ())
            for rule in rules
            if rule.type_name == self.bundle.short_name(message.DESCRIPTOR)
            for finding in rule.run(message)
        ]
        return Analysis(subject, findings)

    def name_faults(self, source: Source, descriptor: Descriptor, data: bytes) -> list[Diagnostic]:
        """How a sound file, of any type, belies its name."""
        return []


def _messages_in(message: Message, place: Place) -> Iterator[tuple[Place, Message]]:
    from pbtxt.message.fields import message_info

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

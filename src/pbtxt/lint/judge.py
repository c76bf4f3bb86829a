"""What the checker asks of a kind of file."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

lazy from google.protobuf.descriptor import Descriptor

from pbtxt.diagnostics import Diagnostic, Rule
from pbtxt.schema.bundle import Bundle
from pbtxt.settings import Settings
lazy from pbtxt.lint.message_rules import MessageRule, findings_in
lazy from pbtxt.lint.rule import Finding
lazy from pbtxt.message.source import Source
lazy from pbtxt.syntax.tree import Tree


class Subject(NamedTuple):
    """A file that is of one of the kind's types. `data` is its message's bytes, less whatever has a fault."""

    type_name: str
    data: bytes
    path: str | None
    # With those of the file's own comments.
    settings: Settings
    # Whether nothing was left out for an error.
    is_whole: bool = True


class Analysis:
    """What was found in one version of a file. A kind may keep more in a subclass."""

    def __init__(self, subject: Subject, findings: Sequence[Finding] = (), unread: Sequence[str] = ()) -> None:
        self.subject = subject
        self.findings = findings
        # What was passed over, with the reason and the remedy.
        self.unread = unread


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
        """Import them lazily, so that they are loaded only if they are needed."""
        return ()

    def message_of(self, subject: Subject) -> Any:
        return self.bundle.message_class(subject.type_name).FromString(subject.data)

    def analyse(self, subject: Subject, earlier: Analysis | None) -> Analysis:
        """By default, runs each MessageRule. `earlier` is of the same file before an edit, and may only save work."""
        rules = [rule for rule in self.rules() if isinstance(rule, MessageRule)]
        return Analysis(subject, findings_in(self.message_of(subject), rules, self.bundle) if rules else ())

    def explained(self, faults: list[Diagnostic], tree: Tree) -> list[Diagnostic]:
        """A text's faults of syntax and schema. A kind may put one that names their cause in the place of several."""
        return faults

    def name_faults(self, source: Source, descriptor: Descriptor, data: bytes) -> list[Diagnostic]:
        """How a sound file, of any type, belies its name."""
        return []

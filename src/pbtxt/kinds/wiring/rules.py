"""Rules that look at a whole file, with its nets and the files near it."""

from collections.abc import Sequence
from typing import Any, Unpack

from pbtxt.diagnostics import Manual
from pbtxt.lint.judge import Analysis, Subject
from pbtxt.lint.rule import CheckedRule
lazy from pbtxt.kinds.kind import Neighbours
lazy from pbtxt.kinds.wiring.kind import WiredKind


class Config:
    """A rule adds to `unread` what it had to pass over."""

    def __init__(self, kind: WiredKind, subject: Subject) -> None:
        self.kind, self.path = kind, subject.path
        self.message: Any = kind.message_of(subject)
        self.nets = kind.nets(self.message)
        self.unread: list[str] = []

    @property
    def neighbours(self) -> Neighbours:
        return self.kind.files.neighbours


class FileRule(CheckedRule[[Config]]):
    """For files of the type `of`. One that `needs_all` would be misled if a field were left out for an error."""

    def __init__(self, name: str, *, of: str, needs_all: bool = False, **manual: Unpack[Manual]) -> None:
        super().__init__(name, **manual)
        self.type_name, self.needs_all = of, needs_all


def analysed(kind: WiredKind, subject: Subject, rules: Sequence[FileRule]) -> Analysis:
    config = Config(kind, subject)
    rules = [each for each in rules if each.type_name == subject.type_name and (subject.is_whole or not each.needs_all)]
    # Nets that are views of one file share most of their faults.
    findings = {(found.rule, found.place, found.message): found for rule in rules for found in rule.run(config)}
    return Analysis(subject, list(findings.values()), config.unread)

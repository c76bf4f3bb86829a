"""What a rule is, and what it reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypeVar

from pbtxt.diagnostics import Severity
from pbtxt.message.changes import Change
from pbtxt.message.place import Place

# What a rule's function is given. Places in its findings start from there.
#   text:   nothing; the parser, the binder or the engine reports it
#   call:   a node's op and attrs, and the RuleContext
#   node:   those with the tensors that reach the node, and the RuleContext
#   body:   the nodes of a graph or function, and the RuleContext
#   graph:  a whole graph, and the RuleContext
#   op:     an OpDef
#   change: an old and a new OpDef
Subject = Literal["text", "call", "node", "body", "graph", "op", "change"]


class Repair(NamedTuple):
    """A fix, as changes to the message. Only a safe one, which cannot alter what the author meant, is automatic."""

    title: str
    changes: tuple[Change, ...]
    safe: bool = False


class Finding(NamedTuple):
    """A fault at a place in a message. `severity` may only lower the rule's own."""

    place: Place
    message: str
    hint: str = ""
    repair: Repair | None = None
    related: tuple[tuple[Place, str], ...] = ()
    severity: Severity = "error"
    # The name of a node or function that is absent, which may be only because its text has an error.
    absent: str = ""
    rule: str = ""
    # Whether it is about a value that is gone from a repeated field, and that stood just before `place`.
    is_gap: bool = False

    def below(self, prefix: Place, about: str = "", dropping: int = 0) -> Finding:
        """With `prefix` in place of the first `dropping` steps of each place, and led by what it is `about`."""

        def move(place: Place) -> Place:
            return prefix + place[dropping:]

        repair = self.repair and self.repair._replace(
            changes=tuple([each._replace(place=move(each.place)) for each in self.repair.changes])
        )
        message = f"{about}: {self.message}" if about else self.message
        related = tuple([(move(place), note) for place, note in self.related])
        return self._replace(place=move(self.place), message=message, repair=repair, related=related)


class Rule(NamedTuple):
    """The examples are whole files, and run as tests. For a change to an op, both are new versions of `old`."""

    name: str
    subject: Subject
    reason: str
    bad: str
    good: str
    fix: str
    severity: Severity = "error"
    old: str = ""
    check: Callable[..., Iterable[Finding]] | None = None

    def run(self, *subjects: Any) -> Iterator[Finding]:
        for finding in self.check(*subjects) if self.check else ():
            yield self.stamp(finding)

    def stamp(self, finding: Finding) -> Finding:
        severity = self.severity if finding.severity == "error" else finding.severity
        return finding._replace(rule=self.name, severity=severity)


RULES: dict[str, Rule] = {}
_Check = TypeVar("_Check", bound=Callable[..., Iterable[Finding]])


def declare(
    name: str,
    subject: Subject,
    *,
    reason: str,
    bad: str,
    good: str,
    fix: str,
    severity: Severity = "error",
    old: str = "",
) -> Rule:
    RULES[name] = Rule(name, subject, reason, bad, good, fix, severity, old)
    return RULES[name]


def rule(name: str, subject: Subject, **manual: Any) -> Callable[[_Check], _Check]:
    """Declare a rule that the decorated function checks."""

    def register(check: _Check) -> _Check:
        RULES[name] = declare(name, subject, **manual)._replace(check=check)
        return check

    return register


def rules_for(subject: Subject) -> list[Rule]:
    return [each for each in RULES.values() if each.subject == subject]

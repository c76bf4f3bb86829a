"""What a rule is, and what it reports."""

from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import NamedTuple, Self

from pbtxt.diagnostics import Rule, Severity
from pbtxt.message.changes import Change
from pbtxt.message.place import Place


class Repair(NamedTuple):
    """A fix, as changes to the message. Only a safe one, which cannot alter what the author meant, is automatic."""

    title: str
    changes: tuple[Change, ...]
    safe: bool = False


class Finding(NamedTuple):
    """A fault at a place in a message. `severity` may only lower the rule's own, unless it `is_certain`."""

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
    # It is an error even if its rule is a warning, since the settings leave no doubt.
    is_certain: bool = False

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

    def of(self, rule: Rule) -> Finding:
        is_the_rules = self.severity == "error" and not self.is_certain
        return self._replace(rule=rule.name, severity=rule.severity if is_the_rules else self.severity)


Findings = Iterator[Finding]


class CheckedRule[**P](Rule):
    """Decorates the function that finds the fault. A subclass says what that is given, and where the rule applies."""

    check: Callable[P, Iterable[Finding]]
    # Whether its findings would be false if a file that the settings name could not be read.
    needs_settings = False

    def __call__(self, check: Callable[P, Iterable[Finding]]) -> Self:
        self.check = check
        return self

    def run(self, *subject: P.args, **named: P.kwargs) -> list[Finding]:
        return [finding.of(self) for finding in self.check(*subject, **named)]


def rules_in[R: Rule](*modules: ModuleType, of_class: type[R]) -> list[R]:
    """Those that the modules declare, in order. One that is only imported may not be loaded yet."""
    return list({each: None for module in modules for each in vars(module).values() if isinstance(each, of_class)})

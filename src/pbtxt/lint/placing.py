"""Findings, which name places in a message, as diagnostics with spans and text edits."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

from pbtxt.diagnostics import LONGEST, Diagnostic, Fix, Related, shorten
from pbtxt.lint.judge import Judge
from pbtxt.lint.rule import Finding, Repair
from pbtxt.message.change_text import NoSuchPlace, text_edits
from pbtxt.message.changes import Change
from pbtxt.message.locate import Locator, headline
from pbtxt.message.place import Place
from pbtxt.message.source import Source
from pbtxt.text import Edit
lazy from pbtxt.message.bridge import from_binary, read_message
lazy from pbtxt.message.json_reader import JsonLocator

# Only so many errors, and in messages of so many fields, are searched for the names that they may hide.
_MOST_SEARCHED = 100


class Placer:
    """`faults` are those of syntax and schema. A finding that may be only their echo is dropped."""

    def __init__(
        self, source: Source, descriptor: Descriptor, faults: list[Diagnostic], judge: Judge | None = None
    ) -> None:
        self._units, self._mentioning = (judge.units, judge.mentioning_fields) if judge else ((), ())
        self._locator = Locator(source.tree, descriptor) if source.tree else None
        self._json, self._descriptor = source.json, descriptor
        self._source = source
        errors = [each for each in faults if each.severity == "error" and each.rule != "nonstandard-syntax"]
        self._errors = sorted(each.start for each in errors if not each.path)
        self.repairs: dict[Diagnostic, Repair] = {}

    def diagnostic(self, finding: Finding) -> Diagnostic | None:
        plain = Diagnostic(finding.rule, finding.message, severity=finding.severity, hint=finding.hint)
        if self._locator is None:
            plain = plain._replace(hint=self._with_related(finding))
        if self._json:
            start, end = JsonLocator(self._json, self._descriptor).span(finding.place[: 1 if finding.is_gap else None])
            return plain._replace(start=start, end=end)
        if self._locator is None:
            return plain
        nodes = self._locator.trail(finding.place)
        if self._errors:
            units = (
                [node for node in nodes[1:] if node.is_block and node.name in self._units]
                if self._units
                else nodes[1:2]
            )
            unit = units[-1] if units else nodes[0]
            in_damage = bisect_left(self._errors, unit.start) < bisect_left(self._errors, unit.value_end)
            if (in_damage and (unit.parent or len(nodes) < 3)) or finding.absent in self._damaged_names:
                return None
        start, end = self._locator.gap(finding.place) if finding.is_gap else headline(nodes[-1])
        related = tuple([Related(*self._locator.span(place), message) for place, message in finding.related])
        diagnostic = plain._replace(start=start, end=end, related=related)
        if finding.repair:
            self.repairs[diagnostic] = finding.repair
        return diagnostic

    def _with_related(self, finding: Finding) -> str:
        """The hint, and the names of the related messages: in a binary file there is no line to link to."""
        names: dict[str, list[str]] = {}
        for place, note in finding.related:
            if name := getattr(_value_at(self._message, place), "name", ""):
                names.setdefault(note, []).append(f"`{shorten(str(name), LONGEST)}`")
        notes = [
            (note.removesuffix("here") if note.endswith(" here") else f"{note}: ") + ", ".join(named)
            for note, named in names.items()
        ]
        field = finding.place[-2] if len(finding.place) > 1 else None
        # An input may also come from what is no message of its own. One that names nothing is quoted already.
        if not notes and field in self._mentioning and not finding.absent:
            notes = [f"the {field} is `{shorten(str(_value_at(self._message, finding.place)), LONGEST)}`"]
        return "; ".join(filter(None, [finding.hint, *notes]))

    @cached_property
    def _message(self) -> Message:
        if self._json:
            return read_message(self._source, self._descriptor)
        return from_binary(self._source.data, self._descriptor)

    @cached_property
    def _damaged_names(self) -> set[str]:
        """Whatever may be the name of something whose text has an error."""
        assert self._locator
        names: set[str] = set()
        for offset in self._errors[:_MOST_SEARCHED]:
            node = self._locator.root.child_at(offset)
            while node:
                if node.is_block and len(node.items()) < _MOST_SEARCHED:
                    names.update(child.scalar() for child in node.children() if child.name not in self._mentioning)
                elif node.owner and node.owner.parent is None and node.name not in self._mentioning:
                    names.add(node.scalar())
                node = node.child_at(offset)
        # A string that lost its closing quote runs on past the name, and a tag may stand before it.
        return names.union(*[each.replace(":", " ").split() for each in names]) - {""}

    def with_fix(self, diagnostic: Diagnostic) -> Diagnostic:
        repair = self.repairs.get(diagnostic)
        edits = repair and self.edits(repair.changes)
        return diagnostic._replace(fix=Fix(repair.title, tuple(edits), repair.safe)) if repair and edits else diagnostic

    def edits(self, changes: Iterable[Change]) -> list[Edit]:
        """Empty if the text lacks a place that the changes need."""
        try:
            return text_edits(self._locator, changes) if self._locator else []
        except NoSuchPlace:
            return []


def _value_at(message: Message, place: Place) -> object:
    """None where the place is not there, or leads through a map."""
    value: Any = message
    for step in place:
        if isinstance(step, str):
            value = getattr(value, step, None) if isinstance(value, Message) else None
        else:
            value = value[step] if isinstance(value, Sequence) and step < len(value) else None
    return value

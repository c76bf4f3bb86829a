"""One file checked: syntax, schema and TensorFlow's rules. The command, the library and the server all come here."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pbtxt.diagnostics import Diagnostic, Error, located
from pbtxt.kinds.tensorflow.context import Context
from pbtxt.kinds.tensorflow.saved_model import name_faults
from pbtxt.layout.options import DEFAULTS, with_directives
from pbtxt.lint.comments import Directives
from pbtxt.message.rules import MISSING_FIELD
from pbtxt.message.source import Source
from pbtxt.schema import detect
from pbtxt.schema.choose import SCHEMA, Choice
from pbtxt.syntax.mistakes import SYNTAX

if TYPE_CHECKING:
    from pbtxt.kinds.tensorflow.containers import EmbeddedGraph
    from pbtxt.kinds.tensorflow.graph import Graph
    from pbtxt.lint.placing import Placer
    from pbtxt.lint.rule import Finding
    from pbtxt.message.json_text import JsonText

# More findings than this in one file are only counted.
LIMIT = 500
_UNKNOWN_FIELDS = "fields that the schema lacks were passed over; name a newer schema with `--schema`"
_OTHER_SHAPE = "its schema differs from TensorFlow's of that name, so TensorFlow's rules were not applied"
_ORDER = {"note": 0, "error": 1, "warning": 2}


class Report:
    """`earlier` is the report on the same file before an edit, which only saves work."""

    def __init__(
        self, source: Source, choice: Choice, context: Context, earlier: Report | None = None, limit: int = LIMIT
    ) -> None:
        self.source, self.choice = source, choice
        self._directives = source.tree and Directives(source.tree)
        self.context = self._directives.applied_to(context) if self._directives else context
        self.graphs: list[tuple[EmbeddedGraph, Graph]] = []
        self.findings: list[Finding] = []
        self.placer: Placer | None = None
        self.unshown = 0
        # What was passed over, with the reason and the remedy.
        self.unread: list[str] = []
        self._ops: Any = {}
        # The message's bytes, less whatever has a fault.
        self.data = source.data
        faults = self._read()
        if choice.descriptor and not any(each.severity == "error" for each in faults):
            faults += name_faults(source, choice.descriptor, self.data)
        if choice.descriptor and self.data and self._is_tensorflows():
            self._judge(earlier if earlier and earlier.context == self.context else None)
        self.diagnostics = self._gathered(faults, limit)

    def _read(self) -> list[Diagnostic]:
        source, descriptor = self.source, self.choice.descriptor
        faults = list(self.choice.faults)
        if source.tree is None and descriptor:
            faults += self._read_json(source.json) if source.json else self._read_binary()
        if source.tree is None:
            return faults
        tree = source.tree
        assert self._directives
        if tree.foreign:
            return tree.faults
        self.unread += ["reading stopped at a syntax error; mend those shown, and run again"] if tree.cut_short else []
        faults += with_directives(tree.text, DEFAULTS)[1] + self._directives.faults
        takes_heredocs = descriptor is None or descriptor.full_name == "tensorflow.ApiDefs"
        faults += [
            each
            for each in tree.faults
            if not (takes_heredocs and tree.text.startswith("<<", each.start)) or each.rule == "syntax"
        ]
        if descriptor is None:
            return faults
        if detect.is_another_type(sketch := detect.sketch_of_tree(tree.root), descriptor):
            start = len(tree.root.opener + tree.root.items[0].lead)
            other = detect.bundled_type(sketch)
            what = other.full_name if other else "another message type"
            message = f"this looks like {what}: none of its fields is in {descriptor.full_name}"
            return [*faults, SCHEMA.at(message, start, start + len(tree.root.items[0].name))]
        from pbtxt.message.binder import bind

        self.data, bound = bind(tree, descriptor)
        return faults + bound

    def _read_json(self, json: JsonText) -> list[Diagnostic]:
        from pbtxt.message.json_reader import bind_json

        data, faults = bind_json(json, self.choice.descriptor)
        # A rule's findings in what is left would be echoes of these faults.
        self.data = b"" if faults else data
        return faults

    def _read_binary(self) -> list[Diagnostic]:
        from pbtxt.message.bridge import read_known_fields

        try:
            message, has_unknown = read_known_fields(self.data, self.choice.descriptor)
        except Error as error:
            self.data = b""
            return [SYNTAX.at(str(error))]
        self.unread += [_UNKNOWN_FIELDS] if has_unknown else []
        return [MISSING_FIELD.at(f"`{name}` is required") for name in message.FindInitializationErrors()]

    def _is_tensorflows(self) -> bool:
        from pbtxt.kinds.tensorflow.bundled import is_bundled, message_class, short_name
        from pbtxt.message.bridge import from_binary

        descriptor = self.choice.descriptor
        assert descriptor
        name = short_name(descriptor)
        if name and not is_bundled(descriptor):
            try:
                # A user's copy of the schema may allow more, such as a name that is not UTF-8.
                from_binary(self.data, message_class(name).DESCRIPTOR)
            except Error:
                name = ""
        if not name and descriptor.full_name in [f"tensorflow.{each}" for each in detect.ROOT_TYPES]:
            self.unread.append(_OTHER_SHAPE)
        return bool(name)

    def _judge(self, earlier: Report | None) -> None:
        from pbtxt.kinds.tensorflow.analysis import judge

        graphs = [graph for _, graph in earlier.graphs] if earlier else []
        self.findings, self.graphs, self._ops = judge(
            self.data, self.choice.descriptor, self.context, graphs, earlier._ops if earlier else {}
        )
        self.unread += [
            f"{each.message}; see `pbtxt rule {each.rule}`" for each in self.findings[-1:] if each.rule == "not-checked"
        ]

    def _is_wanted(self, diagnostic: Diagnostic) -> bool:
        if diagnostic.rule == "syntax":
            return True
        return diagnostic.rule not in self.context.ignore and not (
            self._directives and self._directives.ignores(diagnostic)
        )

    def _gathered(self, faults: list[Diagnostic], limit: int) -> list[Diagnostic]:
        """Errors go before warnings where there is not room for all."""
        kept = sorted(filter(self._is_wanted, faults), key=lambda each: (_ORDER[each.severity], each.start))
        findings = [finding for finding in self.findings if finding.rule not in self.context.ignore]
        unseen: list[Finding] = []
        if findings:
            from pbtxt.lint.placing import Placer

            self.placer = Placer(self.source, self.choice.descriptor, faults)
            findings.sort(key=lambda each: _ORDER[each.severity])
            placed: list[Diagnostic] = []
            for index, finding in enumerate(findings):
                if len(placed) == limit:
                    unseen = findings[index:]
                    break
                if (diagnostic := self.placer.diagnostic(finding)) and self._is_wanted(diagnostic):
                    placed.append(diagnostic)
            kept = sorted(kept + placed, key=lambda each: _ORDER[each.severity])
        more = self.unshown = len(kept[limit:]) + len(unseen)
        kept = sorted(kept[:limit], key=lambda each: each.start)
        if more:
            last = kept[-1]
            kept.append(
                Diagnostic("too-many-findings", f"{more} more findings are not shown", last.start, last.end, "note")
            )
        return kept

    def is_reported(self, finding: Finding) -> bool:
        """Whether a finding counts: no setting or comment turns it off, and it is no echo of another fault."""
        diagnostic = self.placer.diagnostic(finding) if self.placer else None
        return diagnostic is not None and self._is_wanted(diagnostic)

    def with_fixes(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        """A rule's fix is worked out as text only when it is wanted."""
        return [self.placer.with_fix(each) if self.placer else each for each in diagnostics]

    def is_fixable(self, diagnostic: Diagnostic) -> bool:
        repair = diagnostic.fix or (self.placer and self.placer.repairs.get(diagnostic))
        return bool(repair and repair.safe)

    def located(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        """With lines and columns. In a binary file those stay 0."""
        return list(diagnostics) if self.source.text is None else located(self.source.text, diagnostics)

"""One file checked: syntax, schema and its kind's rules. The command, the library and the server all come here."""

# Otherwise a NamedTuple would load the lazy imports that it names.
from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

lazy from google.protobuf.descriptor import Descriptor

from pbtxt.diagnostics import Diagnostic, Error, located
from pbtxt.layout.options import DEFAULTS, with_directives
from pbtxt.lint.comments import Directives, Vocabulary
from pbtxt.lint.judge import Analysis, Judge, Subject
from pbtxt.message.source import Source
from pbtxt.schema.bundle import Bundle, bundle_of
from pbtxt.schema.choice import NO_SCHEMA, SCHEMA, STILL_SEARCHING, Choice
from pbtxt.schema.marks import bundled_type, is_another_type
from pbtxt.schema.sketch import sketch_of_tree
from pbtxt.settings import IGNORE, REQUIRE_SCHEMA, Settings
from pbtxt.syntax.mistakes import SYNTAX
from pbtxt.syntax.tree import Tree
lazy from pbtxt.lint.placing import Placer
lazy from pbtxt.lint.rule import Finding
lazy from pbtxt.message.binder import bind
lazy from pbtxt.message.bridge import from_binary, read_known_fields
lazy from pbtxt.message.doubt import UNKNOWN_FIELDS, weighed
lazy from pbtxt.message.json_reader import bind_json
lazy from pbtxt.message.json_text import JsonText
lazy from pbtxt.message.rules import MISSING_FIELD
lazy from pbtxt.message.weights import Weights

# More findings than this in one file are only counted.
LIMIT = 500
_OTHER_SHAPE = "its schema differs from {0}'s of that name, so {0}'s rules were not applied"
_ORDER = {"note": 0, "error": 1, "warning": 2}


class Criteria(NamedTuple):
    """What a check goes by, apart from the file and its type."""

    settings: Settings
    judge: Judge | None
    bundles: Sequence[Bundle]
    vocabulary: Vocabulary


class Kept(NamedTuple):
    """What a report leaves for that on the next version of its file. It only saves work.

    An empty one says that edits will follow.
    """

    judge: Judge | None = None
    settings: Settings | None = None
    weights: Weights | None = None
    analysis: Analysis | None = None


class Report:
    def __init__(
        self, source: Source, choice: Choice, criteria: Criteria, earlier: Kept | None = None, limit: int = LIMIT
    ) -> None:
        self.source, self.choice, self.judge = source, choice, criteria.judge
        self._bundles, self._is_edited = criteria.bundles, earlier is not None
        self._directives = source.tree and Directives(source.tree, criteria.vocabulary)
        self.settings = criteria.settings.merged(self._directives.settings if self._directives else {})
        self._ignored = frozenset(self.settings[IGNORE])
        self.analysis: Analysis | None = None
        self.placer: Placer | None = None
        self.unshown = 0
        # What was passed over, with the reason and the remedy.
        self.unread: list[str] = []
        # The message's bytes, less whatever has a fault.
        self.data = source.data
        self.weights: Weights | None = earlier.weights if earlier else None
        faults = self._read()
        if self.judge and choice.descriptor:
            if not any(each.severity == "error" for each in faults):
                faults += self.judge.name_faults(source, choice.descriptor, self.data)
            elif source.tree:
                faults = self.judge.explained(faults, source.tree)
        self._faults = faults
        self._weighed_faults = self._weighed(faults)
        if self.judge and choice.descriptor:
            self._analyse(self.judge, earlier)
        self.findings: Sequence[Finding] = self.analysis.findings if self.analysis else ()
        self.diagnostics = self._gathered(self._weighed_faults, limit)

    @property
    def kept(self) -> Kept:
        return Kept(self.judge, self.settings, self.weights, self.analysis)

    def require_whole(self) -> None:
        """Raises Error if a fault of syntax or schema kept part of the file from being read, ignored or not."""
        if errors := [each for each in self._weighed_faults if each.severity == "error"]:
            raise Error(diagnostics=self.located(sorted(errors, key=lambda each: each.start)))

    def _read(self) -> list[Diagnostic]:
        source, descriptor = self.source, self.choice.descriptor
        faults = list(self.choice.faults)
        if source.tree is None and descriptor:
            faults += self._read_json(source.json, descriptor) if source.json else self._read_binary(descriptor)
        if source.tree is None:
            return faults
        tree = source.tree
        assert self._directives
        if tree.foreign:
            return tree.faults
        self.unread += ["reading stopped at a syntax error; mend those shown, and run again"] if tree.cut_short else []
        faults += with_directives(tree.text, DEFAULTS)[1] + self._directives.faults
        takes_heredocs = descriptor is None or (self.judge and descriptor.full_name in self.judge.heredoc_types)
        faults += [
            each
            for each in tree.faults
            if not (takes_heredocs and tree.text.startswith("<<", each.start)) or each.rule == "syntax"
        ]
        if descriptor is None:
            if self.settings[REQUIRE_SCHEMA] and self.choice.reason != STILL_SEARCHING:
                hint = "name it in a `# proto-file:` header, with `--schema` or in the settings"
                faults.append(NO_SCHEMA.at(f"this file got no schema, because {self.choice.reason}", hint=hint))
            return faults
        return faults + self._bind(tree, descriptor)

    def _bind(self, tree: Tree, descriptor: Descriptor) -> list[Diagnostic]:
        self.weights = self.weights or Weights(self.source.path)
        data, faults = bind(tree, descriptor, self.weights, self._is_edited)
        if faults and is_another_type(sketch := sketch_of_tree(tree.root), descriptor, self._bundles):
            start = len(tree.root.opener + tree.root.items[0].lead)
            other = bundled_type(sketch, self._bundles)
            what = other.descriptor.full_name if other else "another message type"
            message = f"this looks like {what}: none of its fields is in {descriptor.full_name}"
            return [SCHEMA.at(message, start, start + len(tree.root.items[0].name))]
        self.data = data
        return faults

    def _weighed(self, faults: list[Diagnostic]) -> list[Diagnostic]:
        text, choice = self.source.text, self.choice
        if not faults or text is None or choice.descriptor is None:
            return faults
        faults, unread = weighed(faults, text, choice)
        self.unread += unread
        return faults

    def _read_json(self, json: JsonText, descriptor: Descriptor) -> list[Diagnostic]:
        data, faults = bind_json(json, descriptor)
        # A rule's findings in what is left would be echoes of these faults.
        self.data = b"" if faults else data
        return faults

    def _read_binary(self, descriptor: Descriptor) -> list[Diagnostic]:
        try:
            message, has_unknown = read_known_fields(self.data, descriptor, self._bundles)
        except Error as error:
            self.data = b""
            return [SYNTAX.at(str(error))]
        self.unread += [UNKNOWN_FIELDS] if has_unknown else []
        missing = message.FindInitializationErrors()  # type: ignore[attr-defined]
        return [MISSING_FIELD.at(f"`{name}` is required") for name in missing]

    def _analyse(self, judge: Judge, earlier: Kept | None) -> None:
        type_name, data = self._as_bundled(judge.bundle) if self.data else ("", b"")
        if type_name:
            is_alike = earlier is not None and earlier.judge is judge and earlier.settings == self.settings
            is_whole = not any(each.severity == "error" for each in self._weighed_faults)
            subject = Subject(type_name, data, self.source.path, self.settings, is_whole)
            self.analysis = judge.analyse(subject, earlier.analysis if earlier and is_alike else None)
            self.unread += self.analysis.unread

    def _as_bundled(self, bundle: Bundle) -> tuple[str, bytes]:
        """The name of the file's type in the bundle, which is empty if it has none there; and its bytes as that."""
        descriptor = self.choice.descriptor
        assert descriptor
        name = bundle.short_name(descriptor)
        if name and bundle_of(descriptor) is not bundle:
            try:
                # A user's copy of the schema may allow more, such as a name that is not UTF-8.
                from_binary(self.data, bundle.descriptor(name))
            except Error:
                name = ""
        if not name and bundle.has_package_of(descriptor) and (root := bundle.root_named(descriptor.full_name)):
            if self.source.tree and not bundle.is_exact:
                # Forks number their own fields as they like. Text goes by names, and so reads the same.
                return root.name, bind(self.source.tree, bundle.descriptor(root.name))[0]
            self.unread.append(_OTHER_SHAPE.format(bundle.title))
        return name, self.data

    def _is_wanted(self, diagnostic: Diagnostic) -> bool:
        if diagnostic.rule == "syntax":
            return True
        return diagnostic.rule not in self._ignored and not (self._directives and self._directives.ignores(diagnostic))

    def _gathered(self, faults: list[Diagnostic], limit: int) -> list[Diagnostic]:
        """Errors go before warnings where there is not room for all."""
        kept = sorted(filter(self._is_wanted, faults), key=lambda each: (_ORDER[each.severity], each.start))
        findings = [finding for finding in self.findings if finding.rule not in self._ignored]
        unseen: list[Finding] = []
        if findings and self.choice.descriptor:
            self.placer = Placer(self.source, self.choice.descriptor, self._faults, self.judge)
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

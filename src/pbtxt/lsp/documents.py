"""The open documents: their text, their tree after each edit, and the settings that apply to them."""

from collections.abc import Sequence
from contextlib import suppress

from lsprotocol import types

from pbtxt.diagnostics import Error
from pbtxt.ide.completion import complete, name_being_typed
from pbtxt.ide.cursor import Cursor
from pbtxt.ide.editor import Editor
from pbtxt.ide.items import Completion
from pbtxt.ide.snapshot import Known
from pbtxt.kinds.kind import Kind
from pbtxt.layout.options import with_directives
from pbtxt.lint.engine import Kept, Report
from pbtxt.lsp.environment import Environment, environment_for
from pbtxt.lsp.lines import Lines
from pbtxt.message.source import Source
from pbtxt.schema.choice import Choice
from pbtxt.schema.choose import content_of
from pbtxt.settings import LAYOUT
from pbtxt.syntax.parse import parse, reparse
from pbtxt.syntax.tree import Tree
from pbtxt.text import common_ends
from pbtxt.workspace import Workspace

# Up to this size, completion takes the time to analyse the current text.
_SMALL = 100_000


class Version:
    """One state of a document. `path` is where it is saved or, for an unsaved buffer, would be."""

    def __init__(self, workspace: Workspace, number: int, lines: Lines, tree: Tree, path: str) -> None:
        self.workspace = workspace
        self.number = number
        self.lines = lines
        self.source = Source("txtpb", path, tree)
        self.tree = tree
        self.environment: Environment | None = None
        self.report: Report | None = None

    def surroundings(self) -> Environment:
        self.environment = self.environment or environment_for(self.workspace, self.source)
        return self.environment

    def is_outdated(self) -> bool:
        """Whether settings, op lists or schemas have changed since they were read."""
        return self.environment is not None and environment_for(self.workspace, self.source) != self.environment

    def editor(self, report: Report | None) -> Editor:
        environment = self.surroundings()
        return self._editor(environment.choice, environment.kind, report)

    def _editor(self, choice: Choice, kind: Kind | None, report: Report | None) -> Editor:
        usable = self.surroundings().usable
        search = self.workspace.search(self.source.path, usable)
        known = Known(self.tree, choice, report.settings if report else usable, report, search, self.source.path)
        return kind.editor(known) if kind else Editor(known)

    def complete(self, report: Report | None, offset: int) -> tuple[Cursor | None, list[Completion], bool]:
        _, usable, choice, kind, *_ = self.surroundings()
        if (choice.descriptor is None or choice.is_doubtful) and (name := name_being_typed(self.tree, offset)):
            with suppress(Error):
                without = self.workspace.choose_for(content_of(self.tree, self.source.path, name), usable)
                choice = without if without.descriptor else choice
                kind = self.workspace.kind_of(self.source, choice, usable)
        return complete(self._editor(choice, kind, report), offset)


class TextDocument:
    def __init__(self, workspace: Workspace, uri: str, path: str, text: str, number: int, encoding: str) -> None:
        self._workspace = workspace
        self.uri = uri
        self._path = path
        self._encoding = encoding
        self.current = Version(
            workspace, number, Lines(text, encoding), parse(text, self._has_triple_quotes(text)), path
        )
        # The latest analysis, which may be of an earlier version.
        self.report: Report | None = None

    def _has_triple_quotes(self, text: str) -> bool:
        try:
            options = self._workspace.settings_for(self._path)[LAYOUT]
        except Error:
            options = LAYOUT.default
        return with_directives(text, options)[0].allow_triple_quoted_strings

    def change(self, changes: Sequence[types.TextDocumentContentChangeEvent], number: int) -> None:
        lines, old = self.current.lines, self.current.tree
        # How much of the text's start and end no change has touched.
        head = tail = len(old.text)
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                start, end = sorted(
                    lines.offset(each.line, each.character) for each in (change.range.start, change.range.end)
                )
                replacement = change.text
            else:
                start, end, replacement = _difference(lines.text, change.text)
            head, tail = min(head, start), min(tail, len(lines.text) - end)
            lines = lines.edited(start, end, replacement)
        text, tail = lines.text, min(tail, len(old.text) - head)
        triple_quotes = self._has_triple_quotes(text)
        if triple_quotes == old.triple_quotes:
            tree = reparse(old, text, head, len(old.text) - tail, len(text) - tail)
        else:
            tree = parse(text, triple_quotes)
        self.current = Version(self._workspace, number, lines, tree, self._path)

    def analyse(self, version: Version) -> Editor:
        """Only ever called on the one worker thread, since analyses share what they keep."""
        if version.report is None:
            environment = version.surroundings()
            criteria = self._workspace.criteria(environment.usable, environment.kind)
            kept = self.report.kept if self.report else Kept()
            version.report = self.report = Report(version.source, environment.choice, criteria, kept)
        return version.editor(version.report)

    @property
    def is_small(self) -> bool:
        return len(self.current.tree.text) < _SMALL


def _difference(old: str, new: str) -> tuple[int, int, str]:
    """The one replacement that turns a text into another, for clients that send all of it."""
    head, tail = common_ends(old, new)
    return head, len(old) - tail, new[head : len(new) - tail]

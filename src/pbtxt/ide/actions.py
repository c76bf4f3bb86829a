"""Quick fixes and refactorings."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pbtxt.diagnostics import Diagnostic, Error, Fix
from pbtxt.ide.editor import Editor, Refactoring
from pbtxt.ide.headers import header_fixes
from pbtxt.message.change_text import NoSuchPlace
from pbtxt.text import Edit

_MOST_FIXES = 50
# In a longer text, the edits of a costly refactoring are worked out only once it is chosen.
_SMALL = 100_000


class Action(NamedTuple):
    """One that is deferred has no edits yet, and `deferred_edits` gives them."""

    fix: Fix
    # What it mends. A refactoring has none.
    diagnostic: Diagnostic | None = None
    kind: str = "quickfix"
    is_deferred: bool = False


def actions(editor: Editor, start: int, end: int) -> Iterator[Action]:
    report = editor.report
    if report is None:
        return
    touched = [each for each in report.diagnostics if each.start <= end and start <= each.end and not each.path][
        :_MOST_FIXES
    ]
    yield from (Action(each.fix, each) for each in report.with_fixes(touched) if each.fix)
    for title, kind, edits, is_costly in _refactorings(editor, start):
        # Findings point at names, and there a cut would only be in the way of the fix.
        if touched and kind == "refactor.extract":
            continue
        if is_costly and len(editor.text) > _SMALL:
            yield Action(Fix(title, ()), kind=kind, is_deferred=True)
            continue
        with suppress(Error, NoSuchPlace):
            if found := edits():
                yield Action(Fix(title, tuple(found)), kind=kind)
    # On the first line or field, or where a guessed schema gave a finding.
    first = next(editor.root.children(), None)
    is_at_top = start <= (first.name_end if first else len(editor.text)) or editor.text.find("\n", 0, start) < 0
    if is_at_top or (touched and editor.choice.is_doubtful):
        yield from (Action(fix, kind="refactor.rewrite") for fix in header_fixes(editor))


def deferred_edits(editor: Editor, offset: int, title: str) -> list[Edit]:
    """Raises Error if the refactoring cannot be done."""
    return next((each.edits() for each in _refactorings(editor, offset) if each.title == title), [])


def _refactorings(editor: Editor, offset: int) -> Iterator[Refactoring]:
    path = editor.path_to(offset)
    return editor.refactorings(path[-1]) if path else iter(())

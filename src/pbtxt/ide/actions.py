"""Quick fixes and refactorings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pbtxt.diagnostics import Diagnostic, Fix
from pbtxt.ide.editor import Editor
from pbtxt.ide.headers import header_fixes
from pbtxt.message.change_text import text_edits

_MOST_FIXES = 50


class Action(NamedTuple):
    fix: Fix
    # What it mends. A refactoring has none.
    diagnostic: Diagnostic | None = None
    kind: str = "refactor.inline"


def actions(editor: Editor, start: int, end: int) -> Iterator[Action]:
    report = editor.report
    if report is None:
        return
    touched = [each for each in report.diagnostics if each.start <= end and start <= each.end and not each.path][
        :_MOST_FIXES
    ]
    yield from (Action(each.fix, each) for each in report.with_fixes(touched) if each.fix)
    path = editor.path_to(start)
    for repair in editor.refactorings(path[-1]) if path else ():
        yield Action(Fix(repair.title, tuple(text_edits(editor.locator, repair.changes))))
    # On the first line or field, or where a guessed schema gave a finding.
    first = next(editor.root.children(), None)
    is_at_top = start <= (first.name_end if first else len(editor.text)) or editor.text.find("\n", 0, start) < 0
    if is_at_top or (touched and editor.choice.is_doubtful):
        yield from (Action(fix, kind="refactor.rewrite") for fix in header_fixes(editor))

"""Applying the safe fixes."""

from collections.abc import Callable

from pbtxt.diagnostics import Error, Fix
from pbtxt.lint.engine import Report
from pbtxt.text import Edit, apply_edits
lazy from pbtxt.syntax.comments import all_comments

# One fix can uncover another, as mending a node's quotes lets its attrs be checked.
_ROUNDS = 50


def safe_edits(report: Report) -> tuple[list[Edit], int]:
    """The edits of one round of safe fixes, and how many fixes those are. The syntax is mended first."""
    fixable = list(filter(report.is_fixable, report.diagnostics))
    if fixes := [each.fix for each in fixable if each.fix]:
        return _without_overlaps(fixes)
    if report.placer is None:
        return [], 0
    changes = [change for each in fixable for change in report.placer.repairs[each].changes]
    return report.placer.edits(changes), len(fixable)


def _without_overlaps(fixes: list[Fix]) -> tuple[list[Edit], int]:
    edits: list[Edit] = []
    count = reached = 0
    for fix in sorted(fixes, key=lambda fix: min(fix.edits)[:2]):
        if min(fix.edits).start >= reached:
            edits += fix.edits
            reached = max(edit.end for edit in fix.edits)
            count += 1
    return edits, count


def fixed(report: Report, check_text: Callable[[str], Report]) -> tuple[Report, int]:
    """The report on the text with every safe fix applied, and how many there were."""
    total = 0
    assert report.source.tree
    before = report.source.tree
    for _ in range(_ROUNDS):
        edits, count = safe_edits(report)
        if not edits:
            break
        report = check_text(apply_edits(before.text, edits))
        after = report.source.tree
        assert after
        if not before.errors and (after.errors or len(all_comments(after.root)) < len(all_comments(before.root))):
            raise Error("a fix would damage the file, so nothing was written; this is a fault in pbtxt")
        before, total = after, total + count
    return report, total

"""What `check` and `compat` share: printing each file's findings, and the summary."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO

from pbtxt.cli import render
from pbtxt.cli.console import CANNOT_RUN, CLEAN, FINDINGS, say, wants_colour, write
from pbtxt.cli.render import Shown
from pbtxt.diagnostics import plural


class Result(NamedTuple):
    findings: Sequence[Shown] = ()
    # Why the file could not be judged.
    failure: str = ""
    remark: str = ""
    strict: bool = False
    has_schema: bool = True
    fixed: int = 0
    unshown: int = 0
    # What was passed over in it, with the reason and the remedy.
    unread: Sequence[str] = ()


def report(
    results: Iterable[Result],
    output_format: str,
    stream: TextIO,
    left_out: str = "",
    if_none: str = "There was no file to check.",
) -> int:
    """Print the results as they come, and return the exit status. `left_out` ends the summary."""
    status = CLEAN
    kept: list[Shown] = []
    said: set[str] = set()
    counts: Counter[str] = Counter()
    unread: Counter[str] = Counter()
    for result in results:
        for remark in {result.remark, result.failure} - said - {""}:
            said.add(remark)
            say(remark, sys.stderr)
        failing = ("error", "warning") if result.strict else ("error",)
        if any(each.diagnostic.severity in failing for each in result.findings):
            status = max(status, FINDINGS)
        status = CANNOT_RUN if result.failure else status
        findings = list(_unsaid(result.findings, said))
        _count(result, findings, counts)
        unread.update(result.unread)
        if not findings:
            continue
        if output_format == "full":
            write(stream, "".join([render.full(each, wants_colour(stream)) for each in findings]))
        elif output_format in ("concise", "github"):
            write(stream, "".join(map(render.concise if output_format == "concise" else render.github, findings)))
        else:
            kept += findings
    if output_format in ("json", "sarif"):
        write(stream, render.as_json(kept) if output_format == "json" else render.sarif(kept))
    stream.flush()
    say(
        f"{_summary(counts, unread, if_none)} {left_out}".rstrip(),
        stream if output_format in ("full", "concise") else sys.stderr,
    )
    return status


def _count(result: Result, findings: Sequence[Shown], counts: Counter[str]) -> None:
    counts["failed" if result.failure else "files"] += 1
    counts["fixed"] += result.fixed
    counts["schemaless"] += not result.has_schema
    counts["unshown"] += result.unshown
    for each in findings:
        counts[each.diagnostic.severity] += 1
        counts["fixable"] += each.fixable


def _unsaid(findings: Iterable[Shown], said: set[str]) -> Iterator[Shown]:
    """A schema that is missing or broken is reported once, with the first file that needs it."""
    for each in findings:
        if each.cause not in said:
            said.update(filter(None, [each.cause]))
            yield each


def _summary(counts: Counter[str], unread: Counter[str], if_none: str) -> str:
    found = [plural(counts[severity], severity) for severity in ("error", "warning") if counts[severity]]
    found += [f"{counts['unshown']} more not shown"] if counts["unshown"] else []
    sentences = []
    if counts["files"]:
        sentences.append(f"Checked {plural(counts['files'], 'file')}: {', '.join(found) or 'nothing found'}.")
    elif not counts["failed"]:
        sentences.append(if_none)
    if counts["fixed"]:
        sentences.append(f"Fixed {counts['fixed']}.")
    if counts["fixable"]:
        sentences.append(f"`--fix` mends {counts['fixable']}.")
    if counts["schemaless"]:
        remedy = "Name one with `--schema` or a `# proto-file:` header."
        sentences.append(f"Syntax only for {plural(counts['schemaless'], 'file')}: no schema was applied. {remedy}")
    sentences += [f"{plural(count, 'file')} read only in part: {reason}." for reason, count in unread.items()]
    if counts["failed"]:
        sentences.append(f"{plural(counts['failed'], 'file')} could not be checked.")
    return " ".join(sentences)

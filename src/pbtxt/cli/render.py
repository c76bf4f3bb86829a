"""Findings as people and programs read them."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple
lazy import json
lazy from pathlib import Path
lazy from unicodedata import combining, east_asian_width
lazy from urllib.parse import quote

from pbtxt import __version__
from pbtxt.cli.console import flat, inert, one_line
from pbtxt.cli.inputs import STDIN_NAME
from pbtxt.diagnostics import Diagnostic, located
from pbtxt.files import relative, repository_of
from pbtxt.text import BYTE_ORDER_MARK, encode, positions, printable
lazy from pbtxt.kinds import all_rules

_COLOURS = {"error": "1;31", "warning": "1;33", "note": "1;36", "frame": "1;34", "bold": "1"}
# Of a longer line, only the part around the fault is shown.
_BEFORE, _AFTER = 60, 100


class Shown(NamedTuple):
    """A located diagnostic with its path, and what the formats need of its file."""

    diagnostic: Diagnostic
    # Each related place, as its line and what is there.
    related: list[tuple[int, str]]
    # The source line before, within and after the span.
    excerpt: tuple[str, str, str] | None
    fixable: bool = False
    # Set if the fault is a schema's, and so the same for many files.
    cause: str = ""

    @property
    def message(self) -> str:
        """All that there is to say, for a format that has one line for it."""
        related = [f"{note}: line {line}" for line, note in self.related] if len(self.related) < 3 else []
        return "; ".join(filter(None, [self.diagnostic.message, self.diagnostic.hint, *related]))


def prepare(path: str, text: str | None, diagnostics: Sequence[Diagnostic], fixable: Sequence[bool]) -> list[Shown]:
    """The diagnostics are in file order. A binary file has no text."""
    if text is None:
        return [Shown(each._replace(path=each.path or path), [], None) for each in diagnostics]
    lines = positions(text, {related.start for each in diagnostics for related in each.related})
    return [
        Shown(each._replace(path=relative(each.path)), [], None)
        if each.path
        else Shown(
            each._replace(path=path),
            [(lines[related.start][0], related.message) for related in each.related],
            _excerpt(text, each.start, each.end),
            can_fix,
        )
        for each, can_fix in zip(located(text, diagnostics), fixable, strict=True)
    ]


def _excerpt(text: str, start: int, end: int) -> tuple[str, str, str]:
    before = text[max(start - _BEFORE, 0) : start].rpartition("\n")[2].removeprefix(BYTE_ORDER_MARK)
    rest = text[start : start + _AFTER].partition("\n")[0].removesuffix("\r")
    lead, tail = "..." if len(before) == _BEFORE else "", "..." if len(rest) == _AFTER else ""
    return lead + before, rest[: end - start], rest[end - start :] + tail


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(each) else 2 if east_asian_width(each) in "WF" else 1 for each in text)


def full(shown: Shown, colour: bool) -> str:
    def paint(text: str, style: str) -> str:
        return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if colour else text

    each = shown.diagnostic
    where = ":".join([str(part) for part in (each.path, each.line, each.column) if part])
    lines = [
        f"{paint(flat(where), 'bold')}: {paint(f'{each.severity}[{each.rule}]', each.severity)} {flat(each.message)}"
    ]
    margin = " " * len(str(each.line))
    if shown.excerpt:
        before, inside, after = (printable(part).replace("\t", "    ") for part in shown.excerpt)
        carets = " " * _width(before) + paint("^" * max(_width(inside), 1), each.severity)
        lines += [
            f"{paint(f'{each.line} |', 'frame')} {before}{inside}{after}",
            f"{paint(f'{margin} |', 'frame')} {carets}",
        ]
    notes = [("line " + str(line), note) for line, note in shown.related]
    notes += [("hint", each.hint)] if each.hint else []
    notes += [("fix", "`--fix` mends this")] if shown.fixable else []
    lines += [f"{paint(f'{margin} =', 'frame')} {paint(label, 'bold')}: {flat(note)}" for label, note in notes]
    return inert("\n".join(lines)) + "\n\n"


def concise(shown: Shown) -> str:
    return inert(one_line(shown.diagnostic._replace(message=shown.message, hint=""))) + "\n"


def _from_repository(path: str) -> str:
    """Code hosts want paths from the top of the repository, wherever in it we run."""
    top = repository_of(os.getcwd())
    if top is None or path == STDIN_NAME:
        return path
    # The current folder is known without its links, so the file's folder must be too.
    folder, name = os.path.split(path)
    inside = relative(os.path.join(os.path.realpath(folder), name), top)
    return path if inside.startswith(os.pardir + os.sep) else inside.replace(os.sep, "/")


def github(shown: Shown) -> str:
    def escaped(text: str, also: str = "") -> str:
        return printable("".join([f"%{ord(each):02X}" if each in "%\r\n" + also else each for each in text]))

    each = shown.diagnostic
    properties: dict[str, object] = {"title": f"pbtxt ({each.rule})", "file": _from_repository(each.path)}
    if each.line:
        properties.update(line=each.line, endLine=each.end_line)
    if each.line and each.line == each.end_line:
        properties.update(col=each.column, endColumn=each.end_column)
    listed = ",".join([f"{key}={escaped(str(value), ':,')}" for key, value in properties.items()])
    return f"::{'notice' if each.severity == 'note' else each.severity} {listed}::{escaped(shown.message)}\n"


def _valid(text: str) -> str:
    """Many JSON readers refuse the lone surrogates that stand for bytes which are not UTF-8."""
    return text if text.isascii() else encode(text).decode(errors="replace")


def as_json(findings: Sequence[Shown]) -> str:
    records = [
        {
            "path": _valid(each.diagnostic.path),
            **{key: getattr(each.diagnostic, key) or None for key in ("line", "column", "end_line", "end_column")},
            "severity": each.diagnostic.severity,
            "rule": each.diagnostic.rule,
            "message": _valid(each.message),
        }
        for each in findings
    ]
    return "[" + ",".join(["\n  " + json.dumps(record) for record in records]) + ("\n]\n" if records else "]\n")


def sarif(findings: Sequence[Shown]) -> str:
    used = sorted({each.diagnostic.rule for each in findings} & all_rules().keys())
    rules = [
        {
            "id": name,
            "shortDescription": {"text": all_rules()[name].manual["reason"]},
            "help": {"text": all_rules()[name].manual["fix"]},
        }
        for name in used
    ]
    run = {
        "tool": {"driver": {"name": "pbtxt", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_sarif_result, findings)),
    }
    return (
        json.dumps(
            {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}, indent=2
        )
        + "\n"
    )


def _sarif_result(shown: Shown) -> dict[str, Any]:
    each = shown.diagnostic
    path = _from_repository(each.path)
    uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path.replace(os.sep, "/")))
    location: dict[str, Any] = {"artifactLocation": {"uri": uri}}
    if each.line:
        keys = ("startLine", "startColumn", "endLine", "endColumn")
        location["region"] = dict(zip(keys, (each.line, each.column, each.end_line, each.end_column), strict=True))
    # In SARIF, brackets make links and braces make placeholders.
    text = _valid(shown.message).translate(
        {ord(mark): before + mark for mark, before in zip("\\[]{}", "\\\\\\{}", strict=True)}
    )
    return {
        "ruleId": each.rule,
        "level": each.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
    }

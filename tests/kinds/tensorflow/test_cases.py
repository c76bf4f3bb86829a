"""Each file in cases/ is checked. A comment that starts with `#>` points at a finding in the line above it."""

import re
from pathlib import Path

import pytest

import pbtxt

CASES = sorted((Path(__file__).parent / "cases").glob("*.pbtxt"))


def annotated(text):
    lines = text.splitlines(keepends=True)
    for each in pbtxt.check(text):
        width = each.end_column - each.column if each.end_line == each.line else 1
        carets = (" " * (each.column - 1) + "^" * width)[len("#>") :]
        lines[each.line - 1] += f"#>{carets} {each.severity}[{each.rule}] {each.message}\n"
    return "".join(lines)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_findings(path):
    expected = path.read_text(encoding="utf-8")
    assert annotated(re.sub(r"(?m)^#>.*\n", "", expected)) == expected

"""The grammar is the only definition of the syntax: a copy of the package follows a changed one."""

import shutil
import subprocess
import sys

import pytest
from messages import PROJECT

from pbtxt.syntax.compile import tables_module

GRAMMAR = (PROJECT / "grammar" / "pbtxt.lark").read_text(encoding="utf-8")
BLOCK = 'node {\n  name: "n%d"%s\n  op: "NoOp"\n}\n'


@pytest.fixture
def with_grammar(tmp_path):
    def build(old, new):
        assert old in GRAMMAR
        package = shutil.copytree(PROJECT / "src" / "pbtxt", tmp_path / "pbtxt")
        (package / "syntax" / "tables.py").write_text(tables_module(GRAMMAR.replace(old, new)), encoding="utf-8")
        return lambda text, *arguments: subprocess.run(
            [sys.executable, "-m", "pbtxt", *arguments, "-"], input=text, cwd=tmp_path, capture_output=True, text=True
        )

    return build


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("COMMENT: /#", r"COMMENT: /\/\/[^\n]*+/ | /#"),
        ("%ignore COMMENT", "%ignore COMMENT\nSLASHES: /\\/\\/[^\\n]*+/\n%ignore SLASHES"),
    ],
)
def test_a_new_form_of_comment_is_kept(with_grammar, old, new):
    run = with_grammar(old, new)
    blocks = "".join(f"// above {at}\n" + BLOCK % (at, f"  // beside {at} }}") for at in range(200))
    tidy = f"{blocks}versions {{\n  bad_consumers: [\n    1,  // one\n    2\n  ]\n  // last\n}}  // closes\n// end\n"
    assert run(tidy.replace(": ", ":  "), "fmt").stdout == tidy
    assert run(tidy, "fmt", "--canonical").stdout.count("//") == tidy.count("//")
    assert run(tidy, "check").returncode == 0


def test_a_separator_that_is_gone_is_refused_by_the_shortcuts_too(with_grammar):
    run = with_grammar("COMMA | SEMICOLON", "COMMA")
    for text in ("a: 1; b: 2\n", "a: 1;\n" * 30, "".join(BLOCK % (at, ";") for at in range(20)), "m {}\nm {};\n"):
        # A tiny text is read without the shortcuts.
        text += " " * 5000
        assert run(text, "check", "--output-format", "concise").stdout.count("error[syntax]") == text.count(";")
        assert run(text.replace(";", ","), "check").returncode == 0

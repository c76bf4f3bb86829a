"""The examples in the README and the manual run, and print what the pages say."""

import doctest
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pbtxt
from pbtxt.layout.options import LayoutOptions

PROJECT = Path(__file__).parent.parent
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [each for each in PAGES if blocks(each, language)], ids=lambda each: each.name
    )


@pytest.fixture
def in_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PROJECT / "examples", tmp_path / "examples"))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])


@pages_with("console")
def test_commands_print_what_is_shown(page, in_examples):
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = example.partition("\n")
        result = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
        # Graphviz's font library complains about the settings of some systems.
        printed = re.sub("Fontconfig .*\n", "", result.stdout) + f"[exit {result.returncode}]\n" * bool(
            result.returncode
        )
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"{command}\n{printed}"


@pages_with("pycon")
def test_python_prints_what_is_shown(page, in_examples):
    examples = doctest.DocTestParser().get_doctest("".join(blocks(page, "pycon")), {}, page.name, None, 0)
    assert doctest.DocTestRunner().run(examples) == (0, len(examples.examples))


def test_the_settings_example_applies(run, write):
    (settings,) = blocks(PROJECT / "docs" / "settings.md", "toml")
    write("pbtxt.toml", settings)
    for name in ("ops.pbtxt", "pipeline.proto"):
        write(name, (PROJECT / "examples" / name).read_bytes())
    write("third_party/broken.pbtxt", "{")
    write("configs/a.txtpb", "model { colour: 1 }")
    assert "a.txtpb:1:9: error[unknown-field] example.Model" in (result := run("check")).out
    assert "Checked 2 files: 1 error." in result.out


def test_the_header_example_applies(in_examples):
    (header,) = blocks(PROJECT / "docs" / "schemas.md", "textproto")
    assert pbtxt.parse(header).type == "example.Pipeline"


def test_every_directive_is_documented():
    directives = (PROJECT / "docs" / "txtpbfmt.md").read_text(encoding="utf-8")
    assert [name for name in LayoutOptions._fields if f"| `{name}" not in directives] == []


def test_the_types_of_tensorflows_messages_are_current():
    script = runpy.run_path(str(PROJECT / "scripts" / "write_stubs.py"))
    assert script["STUB"].read_text(encoding="utf-8") == script["stub"](), "run `make stubs`"


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(PROJECT / "scripts" / "write_docs.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda each: each.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        content = (page.parent / target if target else page).read_bytes().lower()
        assert not anchor or f"# {anchor}\n".encode() in re.sub(rb"(?<=\w) ", b"-", content), (target, anchor)

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from messages import example

PROJECT = Path(__file__).parent.parent
OPS = example("ops.pbtxt")
BROKEN = OPS.replace('default_value { s: "CLAMP" }', 'default_value { s: "ZERO" }')


def test_each_break_is_reported_at_its_line_in_the_new_file(run, write):
    new = write("new.pbtxt", BROKEN.partition('op {\n  name: "Blend"')[0])
    result = run("compat", write("old.pbtxt", OPS), new, "--output-format", "json")
    assert result.returncode == 1
    assert [(each["rule"], each["line"]) for each in json.loads(result.out)] == [
        ("op-removed", 4),
        ("default-changed", 16),
    ]
    assert run("compat", new, new).returncode == 0
    assert run("compat", new).returncode == 2


def test_the_old_side_comes_from_git(run, write, git):
    write("sub/ops.pbtxt", OPS)
    write("graph.pbtxt", example("graph.pbtxt"))
    assert run("compat", "--against", "HEAD").returncode == 0
    git("add", ".")
    git("commit", "-qm", "Add")
    write("new.pbtxt", OPS)
    assert run("compat", "--against", "HEAD").returncode == 0
    for text in (BROKEN, "", "op {"):
        write("sub/ops.pbtxt", text)
        assert run("compat", "--against", "HEAD", "sub/ops.pbtxt").returncode == 1
    assert [run("compat", f"--against={each}").returncode for each in ("no-such-branch", "--output=x")] == [2, 2]


def test_git_diff_shows_a_binary_graph_as_text(run, write, git, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    page = (PROJECT / "docs" / "commands.md").read_text(encoding="utf-8")
    setup = [line for line in page.splitlines() if "diff=pbtxt" in line or "diff.pbtxt.textconv" in line]
    subprocess.run("\n".join(setup), shell=True, check=True)
    run("convert", write("g.txt", example("graph.pbtxt")), "g.pb")
    git("add", "g.pb")
    run("convert", write("g.txt", example("graph.pbtxt").replace('"Softmax"', '"Sigmoid"')), "g.pb")
    assert '-  op: "Softmax"\n+  op: "Sigmoid"\n' in git("diff")


@pytest.mark.installs
def test_the_hooks_run_under_real_pre_commit(run, write, git, tmp_path_factory, monkeypatch):
    hooks = tmp_path_factory.mktemp("hooks")
    for name in ("pyproject.toml", "README.md", "LICENSE", "NOTICE", ".pre-commit-hooks.yaml", "src", "grammar"):
        (shutil.copytree if (PROJECT / name).is_dir() else shutil.copy)(PROJECT / name, hooks / name)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Hooks"]):
        git("-C", hooks, *arguments)
    page = (PROJECT / "docs" / "pre-commit.md").read_text(encoding="utf-8")
    config = page.partition("```yaml\n")[2].partition("```")[0]
    write(
        ".pre-commit-config.yaml",
        config.replace("/path/to/pbtxt", str(hooks)).replace("COMMIT", git("-C", hooks, "rev-parse", "HEAD").strip()),
    )
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("home")))

    def failing(text):
        path = write("ops.pbtxt", text)
        git("add", ".")
        output = subprocess.run(
            [sys.executable, "-m", "pre_commit", "run"], capture_output=True, text=True, check=False
        ).stdout
        assert output.count("Passed") + output.count("Failed") == 3, output
        return [line.split()[-1] for line in output.splitlines() if line.startswith("- hook id")], path.read_text()

    assert failing(OPS.replace("op {", "op{")) == (["pbtxt-fmt"], OPS)
    assert failing(OPS) == ([], OPS)
    git("commit", "-qm", "Add ops")
    assert failing(OPS + 'op { name: "lower" }\n')[0] == ["pbtxt-check"]
    assert failing(BROKEN)[0] == ["pbtxt-compat"]

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from messages import PROJECT, example

from pbtxt import wire
from pbtxt.kinds.tensorflow.releases import releases

OPS = example("ops.pbtxt")
BROKEN = OPS.replace('default_value { s: "CLAMP" }', 'default_value { s: "ZERO" }')


def test_each_break_is_reported_at_its_line_in_the_new_file(run, write):
    new = write("new.pbtxt", BROKEN.partition('op {\n  name: "Blend"')[0])
    result = run("compat", write("old.pbtxt", OPS), new, "--output-format", "json")
    assert result.returncode == 1
    assert [(each["rule"], each["line"]) for each in json.loads(result.out)] == [
        ("default-changed", 16),
        ("op-removed", 21),
    ]
    assert run("compat", new, new).returncode == 0
    assert run("compat", new).returncode == 2


def test_a_removed_op_is_reported_where_it_stood(run, write):
    def lines(names):
        return "".join(f'op {{ name: "{name}" attr {{ name: "{name.lower()}" type: "int" }} }}\n' for name in names)

    old = write("old.pbtxt", lines("ABCDE"))
    for left, expected in [("BCDE", [1]), ("ABDE", [3]), ("ADE", [2, 2]), ("ABCD", [4])]:
        found = json.loads(run("compat", old, write("new.pbtxt", lines(left)), "--output-format", "json").out)
        assert [each["line"] for each in found] == expected


@pytest.mark.parametrize(("name", "rule"), [("TreeHandleV2", "op-renamed"), ("StubHandle", "op-removed")])
def test_one_signature_under_an_unlike_name_is_no_renaming(run, write, name, rule):
    text = 'op { name: "TreeHandle" output_arg { name: "resource" type: DT_RESOURCE } }'
    old, new = write("old.pbtxt", text), write("new.pbtxt", text.replace("TreeHandle", name))
    (found,) = json.loads(run("compat", old, new, "--output-format", "json").out)
    assert (found["rule"], name in found["message"]) == (rule, True)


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


@pytest.fixture
def against(run, write, git):
    """Commits `ops/all.pbtxt`, and gives the status and rules of `compat --against`."""
    git("add", write("ops/all.pbtxt", OPS))
    git("commit", "-qm", "Add")

    def compare(*arguments, **options):
        result = run("compat", "--output-format", "json", "--against", *(arguments or ["HEAD"]), **options)
        return result.returncode, [each["rule"] for each in json.loads(result.out or "[]")]

    return compare


CLEAN, BREAK = (0, []), (1, ["default-changed"])
ALL_REMOVED = (1, ["op-removed"] * 2)


@pytest.mark.parametrize("padding", ["", "# So unlike the old file that git sees no move.\n" * 99])
@pytest.mark.parametrize("staged", [True, False])
def test_a_moved_op_list_is_compared_with_its_old_self(against, write, git, padding, staged):
    os.remove("ops/all.pbtxt")
    for text, expected in [(OPS, CLEAN), (BROKEN, BREAK)]:
        write("moved.pbtxt", text + padding)
        if staged:
            git("add", "-A")
        assert [against("HEAD", *paths) for paths in ([], ["moved.pbtxt"], ["ops/all.pbtxt"], ["ops"])] == [
            expected
        ] * 4


def test_an_op_list_may_be_split(against, write):
    first, mark, second = OPS.partition('op {\n  name: "Blend"')
    os.remove("ops/all.pbtxt")
    write("warp.pbtxt", first)
    assert against() == against("HEAD", "warp.pbtxt") == (1, ["op-removed"])
    write("blend.pbtxt", mark + second)
    assert against() == CLEAN


def test_a_deleted_op_list_has_lost_its_ops(against, write, git):
    git("rm", "-q", "ops/all.pbtxt")
    write("untracked-copy.pbtxt", OPS)
    other = write("other.pbtxt", "a: 1")
    assert against() == against("HEAD", "ops/all.pbtxt") == against("HEAD", "--deleted", other) == ALL_REMOVED
    assert (against("HEAD", other), against("HEAD", "never-there.pbtxt")) == (CLEAN, (2, []))
    write("pbtxt.toml", 'exclude = ["ops/"]')
    assert against() == CLEAN


def test_the_old_side_goes_through_filters(against, write, git):
    git("config", "filter.rot.clean", "tr a-zA-Z n-za-mN-ZA-M")
    git("config", "filter.rot.smudge", "tr a-zA-Z n-za-mN-ZA-M")
    git("add", "--renormalize", write(".gitattributes", "*.pbtxt filter=rot").parent)
    git("commit", "-qm", "Filter")
    assert "Warp" not in git("show", "HEAD:ops/all.pbtxt")
    write("ops/all.pbtxt", BROKEN)
    assert against() == BREAK


def test_an_old_side_that_cannot_be_had_is_not_clean(against, run, write, git):
    blob = git("rev-parse", "HEAD:ops/all.pbtxt").strip()
    os.remove(f".git/objects/{blob[:2]}/{blob[2:]}")
    write("ops/all.pbtxt", BROKEN)
    result = run("compat", "--against", "HEAD")
    assert (result.returncode, blob in result.err) == (2, True)
    git(
        "commit", "-qm", "Pointer", write("ops/all.pbtxt", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n")
    )
    write("ops/all.pbtxt", BROKEN)
    assert "at HEAD this is a Git LFS pointer" in run("compat", "--against", "HEAD").err


def test_the_sound_ops_of_a_damaged_old_side_are_compared(against, run, write, git):
    git("commit", "-qm", "Damage", write("ops/all.pbtxt", OPS.replace('name: "Blend"', 'name: "Blend" oops: 1')))
    write("ops/all.pbtxt", OPS)
    assert (against(), "read only in part" in run("compat", "--against", "HEAD").out) == (CLEAN, True)
    write("ops/all.pbtxt", BROKEN)
    assert against() == BREAK


def test_a_branch_is_compared_with_where_it_forked(against, write, git, tmp_path_factory):
    git("branch", "topic")
    git("commit", "-qm", "Gain", write("ops/all.pbtxt", OPS + 'op { name: "Later" }\n'))
    git("checkout", "-q", "topic")
    assert (against("main"), against("main^{tree}")) == (CLEAN, (1, ["op-removed"]))
    git("commit", "-qm", "Break", write("ops/all.pbtxt", BROKEN))
    assert against("main") == BREAK
    shallow = tmp_path_factory.mktemp("shallow")
    git("clone", "-q", "--depth=1", "--no-single-branch", Path.cwd().as_uri(), shallow)
    assert against("origin/main", cwd=shallow) == (2, [])


@pytest.mark.parametrize("smudge", ["false", None])
def test_a_filter_that_fails_or_is_not_set_up_is_not_clean(against, write, git, smudge):
    git("config", "filter.wrap.clean", "base64")
    git("add", "--renormalize", write(".gitattributes", "*.pbtxt filter=wrap").parent)
    git("commit", "-qm", "Filter")
    if smudge:
        git("config", "filter.wrap.smudge", smudge)
    write("ops/all.pbtxt", BROKEN)
    assert against() == (2, [])
    os.remove("ops/all.pbtxt")
    assert against() == (2, [])


def test_the_hook_sees_a_deletion_that_leaves_the_file_on_disk(against, git):
    git("rm", "-q", "--cached", "ops/all.pbtxt")
    assert (against("HEAD", "--deleted"), against()) == (ALL_REMOVED, CLEAN)


def test_ops_do_not_move_to_a_list_that_had_them_all_along(against, write, git):
    git("add", write("copy.pbtxt", OPS))
    git("commit", "-qm", "Copy")
    git("rm", "-q", "ops/all.pbtxt")
    write("copy.pbtxt", OPS + "# changed\n")
    assert against() == ALL_REMOVED


@pytest.mark.parametrize(("text", "expected"), [(OPS + "# changed\n", CLEAN), (BROKEN, BREAK)], ids=["same", "broken"])
def test_what_a_sparse_checkout_leaves_out_is_read_from_the_index(against, write, git, text, expected):
    git("checkout", "-qb", "topic")
    git("commit", "-qm", "Change", write("ops/all.pbtxt", text))
    git("sparse-checkout", "set", "elsewhere")
    assert (os.path.exists("ops"), against("main")) == (False, expected)


def test_submodules_are_left_out(against, git):
    git("submodule", "add", "-q", Path.cwd().as_uri(), "library")
    git("commit", "-qm", "Add a submodule")
    assert against(git("rev-parse", "HEAD").strip()) == CLEAN


def test_git_diff_shows_a_binary_graph_as_text(run, write, git, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    page = (PROJECT / "docs" / "commands.md").read_text(encoding="utf-8")
    setup = [
        line.removeprefix("$ ") for line in page.splitlines() if "diff=pbtxt" in line or "diff.pbtxt.textconv" in line
    ]
    subprocess.run("\n".join(setup), shell=True, check=True)
    run("convert", write("g.txt", example("graph.pbtxt")), "g.pb")
    git("add", "g.pb")
    run("convert", write("g.txt", example("graph.pbtxt").replace('"Softmax"', '"Sigmoid"')), "g.pb")
    assert '-  op: "Softmax"\n+  op: "Sigmoid"\n' in git("diff")
    git("add", write("odd.pb", b"\xc0\x3e\x07"), write("junk.pb", b"\0\xff"), write("text.pb", "name: 1\n"))
    assert all(each in git("diff", "--cached") for each in ("+1000: 7\n", "+# 2 bytes", "+name: 1\n"))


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
    git("rm", "-qf", "ops.pbtxt")
    assert b"op-removed" in subprocess.run([sys.executable, "-m", "pre_commit", "run"], capture_output=True).stdout


def test_the_old_side_may_be_a_folder_and_internal_ops_only_warn(run, write):
    write("history/A.pbtxt", 'op { name: "A" } op { name: "A" attr { name: "k" type: "int" default_value { i: 1 } } }')
    write("history/B.pbtxt", 'op { name: "_B" attr { name: "k" type: "int" } }')
    result = run(
        "compat", "--output-format", "json", "history", write("new.pbtxt", 'op { name: "A" } op { name: "_B" }')
    )
    assert [(each["severity"], each["rule"]) for each in json.loads(result.out)] == [
        ("error", "attr-removed"),
        ("warning", "attr-removed"),
    ]
    os.mkdir("empty")
    assert run("compat", "empty", "new.pbtxt").returncode == 2


def test_the_old_side_may_be_a_release(run, write):
    ops = [wire.delimited(b"\n", op) for name, op in releases()["2.21"].ops.items() if name[0] != "_"]
    assert run("compat", "2.21", write("same.pb", b"".join(ops))).returncode == 0
    assert "Checked 1 file: 1 error." in run("compat", "2.21", write("less.pb", b"".join(ops[1:]))).out
    assert "a release from 2.0" in run("compat", "1.4", "same.pb").err

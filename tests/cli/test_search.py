"""Which files a folder stands for."""

import os
import random
import shutil
import subprocess

import pytest

from pbtxt.cli.flags import Arguments
from pbtxt.cli.search import find_files
from pbtxt.workspace import Workspace

MESSY = "a:1"


@pytest.fixture
def listed(run):
    def would_reformat(*arguments, **options):
        lines = run("fmt", "--check", *arguments, **options).out.splitlines()
        return [line.removeprefix("would reformat ") for line in lines]

    return would_reformat


@pytest.mark.parametrize("in_repository", [True, False])
def test_folders_are_searched_by_suffix_honouring_gitignore_and_excludes(listed, write, request, in_repository):
    if in_repository:
        request.getfixturevalue("git")
    write(".gitignore", "build/\r\n*.gen.txtpb\r\n")
    write("sub/.gitignore", "!kept.gen.txtpb\n")
    write("pbtxt.toml", 'exclude = ["vendor"]')
    wanted = ["a.prototxt", "sub/b.textproto", "sub/kept.gen.txtpb", "é ü/c.textpb"]
    for name in [*wanted, "notes.txt", "build/d.pbtxt", "sub/e.gen.txtpb", "vendor/f.pbtxt"]:
        write(name, MESSY)
    assert listed() == wanted
    assert listed("sub") == wanted[1:3]
    assert listed("notes.txt", "vendor/f.pbtxt", "build") == ["notes.txt", "vendor/f.pbtxt", "build/d.pbtxt"]
    assert listed("--force-exclude", "vendor/f.pbtxt") == []


@pytest.mark.parametrize(
    ("patterns", "wanted"),
    [
        ("*\n!*.*\n!*/\n", ["a.pbtxt", "build/src/b.pbtxt", "data/c.pbtxt", "data/keep.pbtxt"]),
        ("data/**\n!data/keep.pbtxt\n", ["a.pbtxt", "build/src/b.pbtxt", "data/keep.pbtxt"]),
        ("build/\n!src/\n", ["a.pbtxt", "data/c.pbtxt", "data/keep.pbtxt"]),
        ("[[:alpha:]].pbtxt\n", ["data/keep.pbtxt"]),
    ],
)
def test_patterns_mean_what_they_mean_to_git(listed, write, git, patterns, wanted):
    write(".gitignore", patterns)
    for name in ("a.pbtxt", "build/src/b.pbtxt", "data/c.pbtxt", "data/keep.pbtxt"):
        write(name, MESSY)
    assert listed() == wanted


def test_a_tracked_file_counts_though_it_is_ignored_unless_it_is_gone(listed, run, write, git):
    write(".gitignore", "*.pbtxt\n")
    git("add", "-f", write("a.pbtxt", MESSY), gone := write("gone.pbtxt", MESSY))
    gone.unlink()
    assert (listed(), run("fmt").returncode) == (["a.pbtxt"], 0)


def test_ignore_files_outside_the_tree_and_submodules_count(listed, write, git, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    git("add", write("a.pbtxt", MESSY))
    git("commit", "-qm", "Add")
    git("clone", "-q", ".", outside / "library")
    git("worktree", "add", "-q", linked := outside / "linked")
    git("-C", linked, "submodule", "add", "-q", outside / "library")
    write(".git/info/exclude", "local.pbtxt\n")
    (outside / "git").mkdir()
    (outside / "git" / "ignore").write_text("global.pbtxt\n")
    for name in ("local.pbtxt", "global.pbtxt"):
        (linked / name).write_text(MESSY)
    assert listed(cwd=linked, env={**os.environ, "XDG_CONFIG_HOME": str(outside)}) == ["a.pbtxt"]
    assert listed("library", cwd=linked) == ["library/a.pbtxt"]


def test_git_is_asked_about_each_repository_below_a_plain_folder(listed, write):
    write("one/.gitignore", "*.pbtxt\n")
    write("one/tracked.pbtxt", MESSY)
    write("one/ignored.pbtxt", MESSY)
    subprocess.run("git init -q && git add -f tracked.pbtxt", shell=True, cwd="one", check=True)
    assert listed() == ["one/tracked.pbtxt"]


def test_no_program_from_the_folders_settings_runs(listed, write, git):
    git("add", write("sub/a.pbtxt", MESSY))
    write("monitor", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    git("config", "core.fsmonitor", os.path.abspath("monitor"))
    assert (listed("sub"), os.path.exists("ran")) == (["sub/a.pbtxt"], False)
    git("ls-files", "--others")
    assert os.path.exists("ran")


def test_a_repository_that_git_cannot_read_is_not_clean(run, write, git):
    write("a.pbtxt", MESSY)
    write(".git/index", "damaged")
    result = run("check")
    assert (result.returncode, "index" in result.err) == (2, True)


def test_without_git_patterns_are_matched(listed, write, git):
    write(".gitignore", "b.pbtxt\n")
    write("a.pbtxt", MESSY)
    write("b.pbtxt", MESSY)
    assert listed(env={**os.environ, "PATH": ""}) == ["a.pbtxt"]


@pytest.mark.parametrize("in_repository", [True, False])
def test_only_links_given_by_name_are_followed(run, write, request, in_repository):
    target = write("outside/a.pbtxt", MESSY)
    write("inside/was-a-folder/a.pbtxt", MESSY)
    if in_repository:
        request.getfixturevalue("git")("add", "inside")
    shutil.rmtree("inside/was-a-folder")
    os.symlink("../outside", "inside/was-a-folder")
    os.symlink("../outside/a.pbtxt", "inside/link.pbtxt")
    assert "1 link not followed, such as inside/link.pbtxt" in run("fmt", "inside").err
    assert "1 link not followed" in run("check", "inside").out
    assert "link" not in run("check").out
    assert target.read_text() == MESSY
    run("fmt", "inside/link.pbtxt")
    assert (target.read_text(), os.path.islink("inside/link.pbtxt")) == ("a: 1\n", True)


def random_pattern(rng):
    steps = ["a", "b", "src", "*", "**", "?", "[ab]", "[!a]*", "[[:alpha:]]", "*.pbtxt", "a.*", "*.*", "\\a"]
    path = "/".join(rng.choices(steps, k=rng.randint(1, 3)))
    return rng.choice(["", "", "!"]) + rng.choice(["", "", "/"]) + path + rng.choice(["", "", "/", " "])


def test_our_choice_of_files_is_gits_on_random_patterns(write, git):
    folders = ["", "a/", "a/b/", "src/", "src/a/"]
    names = [f"{folder}{stem}.pbtxt" for folder in folders for stem in ("a", "b", "x1")]
    for name in names:
        write(name, "")
    git("add", *names[::7])
    counts = set()
    for seed in range(150):
        rng = random.Random(seed)
        for file in (".gitignore", "a/.gitignore", ".git/info/exclude"):
            write(file, "".join(random_pattern(rng) + "\n" for _ in range(rng.randint(0, 4))))
        ours = find_files(Arguments(paths=[], force_exclude=False, workspace=Workspace())).paths
        assert sorted(ours) == sorted(git("ls-files", "-co", "--exclude-standard", "*.pbtxt").splitlines()), seed
        counts.add(len(ours))
    assert len(counts) > 5

import os
import time

import pytest

from pbtxt.schema import index, outline
from pbtxt.schema.index import Area, Index


@pytest.fixture
def names(tmp_path, monkeypatch, tmp_path_factory):
    """The messages that a new run finds, and how many files it had to read."""
    monkeypatch.setenv("PBTXT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr(index, "_SETTLING_NANOSECONDS", 0)
    read, real = [], outline.outline_of
    monkeypatch.setattr(index, "outline_of", lambda *arguments: read.append(1) or real(*arguments))

    def found():
        read.clear()
        # Past the tick of the file system's clock, here and for the next change.
        time.sleep(0.02)
        return sorted(Index(Area(str(tmp_path))).update().names()), len(read)

    return found


def test_only_what_changed_is_read_again(names, write):
    first = write("a/one.proto", "message One {}")
    write("a/two.proto", "message Two {}")
    os.makedirs(first.parent / "empty" / "deep")
    assert [names(), names()] == [(["One", "Two"], 2), (["One", "Two"], 0)]
    first.write_text("message Uno {}")
    assert names() == (["Two", "Uno"], 1)
    write("a/empty/deep/three.proto", "message Three {}")
    assert names() == (["Three", "Two", "Uno"], 1)
    first.unlink()
    assert names() == (["Three", "Two"], 0)


def test_a_damaged_entry_only_costs_time(names, write):
    write("one.proto", "message One {}")
    names()
    [entry] = os.scandir(os.path.join(os.environ["PBTXT_CACHE_DIR"], "indexes"))
    with open(entry.path, "rb") as file:
        sound = file.read()
    for damaged in (b"", sound[:-3], sound.replace(b"One", b"Two"), os.urandom(99)):
        write(entry.path, damaged)
        assert names() == (["One"], 1)


def test_environments_links_and_pipes_are_passed_over(names, write, tmp_path):
    for folder in ("node_modules/a", ".hidden", "env/lib"):
        write(f"{folder}/other.proto", "message Other {}")
    write("env/pyvenv.cfg", "")
    os.symlink(tmp_path, tmp_path / "loop")
    os.mkfifo(tmp_path / "pipe.proto")
    write("one.proto", "message One {}")
    assert names() == (["One"], 1)


def test_the_deepest_folders_are_left_out_past_the_limit(write, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "MOST_FOLDERS", 3)
    write("a/b/near.proto", "message Near {}")
    write("a/b/c/far.proto", "message Far {}")
    shelf = Index(Area(str(tmp_path))).update()
    assert (shelf.names(), shelf.is_partial) == (["Near"], True)


def test_an_entry_from_another_locale_is_not_used(run, write, tmp_path):
    write("é/m.proto", 'syntax = "proto3"; message M { int32 zork = 1; }')
    write("m.txtpb", "zork: x")
    for path in [tmp_path, *tmp_path.rglob("*")]:
        os.utime(path, (0, 0))
    in_ascii = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0"}
    assert ["value-type" in run("check", "m.txtpb", env=each).out for each in (None, in_ascii)] == [True, True]

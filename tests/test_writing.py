"""Every command writes whole files, keeps what is attached to them, and loses nobody's work."""

import os
import resource
import signal
import stat
import subprocess
import sys
import time

import pytest
from messages import example

import pbtxt
from pbtxt.cli import batch, workers
from pbtxt.kinds.tensorflow.rules.examples import X, node

PBTXT = [sys.executable, "-m", "pbtxt"]
NOBODY = 65534
UNTIDY = X + "".join(node(f"y{at}", "Neg", "x").replace(" {", "{") for at in range(200))
each_writer = pytest.mark.parametrize(
    "arguments",
    [["fmt", "g.pbtxt"], ["check", "--fix", "g.pbtxt"], ["convert", "g.pbtxt", "g.pbtxt"]],
    ids=lambda each: each[0],
)
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's file")


def run_with_fsync(replacement, arguments):
    """Runs the command with something that happens in mid-write."""
    script = (
        "import os, signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL);"
        f"os.fsync = lambda _: {replacement}; from pbtxt.cli.main import run; run()"
    )
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=False)


@each_writer
def test_a_full_disk_leaves_the_old_file_whole(run, write, arguments, monkeypatch):
    # Under the limit, Python would leave cut-off .pyc files for the other tests.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    path = write("g.pbtxt", UNTIDY)
    result = run(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert (result.returncode, "cannot write" in result.err) == (2, True)
    assert (path.read_text(), sorted(os.listdir())) == (UNTIDY, [".git", "g.pbtxt"])


@each_writer
@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGINT", 130), ("SIGTERM", -15), ("SIGHUP", -1)])
def test_a_signal_in_mid_write_leaves_the_old_file_and_nothing_else(run, write, arguments, name, status):
    path = write("g.pbtxt", UNTIDY)
    result = run_with_fsync(f"signal.raise_signal(signal.{name})", arguments)
    assert (result.returncode, result.stderr, path.read_text()) == (status, "", UNTIDY)
    assert name == "SIGKILL" or sorted(os.listdir()) == [".git", "g.pbtxt"]


@each_writer
def test_a_save_during_the_run_is_kept(run, write, arguments):
    path = write("g.pbtxt", UNTIDY)
    # Size and time stay as they were, so only the content tells.
    times = (path.stat().st_atime_ns, path.stat().st_mtime_ns)
    save = f"(os.write(os.open('g.pbtxt', os.O_WRONLY), b'#'), os.utime('g.pbtxt', ns={times}))"
    result = run_with_fsync(save, arguments)
    assert (result.returncode, "changed while" in result.stderr) == (2, True)
    assert (path.read_text(), sorted(os.listdir())) == ("#" + UNTIDY[1:], [".git", "g.pbtxt"])


def test_a_file_deleted_during_the_run_stays_deleted(run, write):
    write("g.pbtxt", UNTIDY)
    assert (run_with_fsync("os.remove('g.pbtxt')", ["fmt"]).returncode, os.listdir()) == (2, [".git"])


def test_a_read_only_file_is_left_alone(run, write):
    path = write("g.pbtxt", UNTIDY)
    path.chmod(0o444)
    result = run("fmt")
    assert (result.returncode, "read-only" in result.err, path.read_text()) == (2, True, UNTIDY)


@each_writer
def test_hard_links_stay_one_file(run, write, arguments, tmp_path):
    path = write("g.pbtxt", UNTIDY)
    os.link(path, tmp_path / "twin")
    assert run(*arguments).returncode == 0
    assert (path.samefile("twin"), path.read_text() != UNTIDY, len(os.listdir())) == (True, True, 3)


def test_a_failed_write_into_a_hard_link_is_undone(write, tmp_path, monkeypatch):
    path = write("g.pbtxt", UNTIDY)
    os.link(path, tmp_path / "twin")

    def full_once(descriptor):
        if path.read_text() != UNTIDY:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_once)
    with pytest.raises(pbtxt.Error, match="No space"):
        pbtxt.dump(pbtxt.loads(X), path)
    assert path.read_text() == UNTIDY


def test_extended_attributes_are_kept(run, write):
    path = write("g.pbtxt", "a:1")
    try:
        os.setxattr(path, "user.origin", b"lab")
    except AttributeError, OSError:
        pytest.skip("no extended attributes here")
    run("fmt")
    assert (path.read_text(), os.getxattr(path, "user.origin")) == ("a: 1\n", b"lab")


@as_root
@pytest.mark.parametrize("may_chown", [True, False])
def test_the_owner_is_kept(write, monkeypatch, may_chown):
    def refuse(*_):
        raise PermissionError

    path = write("g.pbtxt", "")
    os.chown(path, NOBODY, NOBODY)
    path.chmod(0o664)
    if not may_chown:
        monkeypatch.setattr(os, "chown", refuse)
    pbtxt.dump(pbtxt.loads(X), path)
    status = path.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (NOBODY, NOBODY, 0o664)
    assert pbtxt.load(path) == pbtxt.loads(X)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_by_name_is_appended_to(run, write, name):
    write("g.pbtxt", X)
    with write("log", "before\n").open("a+") as log:
        subprocess.run([*PBTXT, "convert", "g.pbtxt", name, "--to", "txtpb"], stdout=log, check=True)
        log.seek(0)
        assert log.read() == "before\n" + pbtxt.dumps(pbtxt.loads(X))


def test_a_named_pipe_is_streamed_to(run, write):
    os.mkfifo("pipe.pb")
    with subprocess.Popen([*PBTXT, "convert", write("g.pbtxt", X), "pipe.pb"]), open("pipe.pb", "rb") as pipe:
        assert pbtxt.loads(pipe.read()) == pbtxt.loads(X)
    assert stat.S_ISFIFO(os.stat("pipe.pb").st_mode)


@pytest.mark.parametrize(
    "arguments",
    [
        ["draw", "g.pbtxt", "-o", "g.pbtxt", "--to", "dot"],
        ["draw", "g.pbtxt", "-o", "link.dot"],
        ["draw", "g.pbtxt", "--ops", "ops.pbtxt", "-o", "ops.pbtxt", "--to", "dot"],
        ["convert", "g.pbtxt", "g.pbtxt", "--to", "binpb"],
        ["convert", "g.pbtxt", "ops.pbtxt", "--ops", "ops.pbtxt"],
        ["ops", "export", "--library", "g.pbtxt", "-o", "g.pbtxt"],
    ],
)
def test_an_input_is_not_overwritten(run, write, arguments):
    graph, ops = write("g.pbtxt", X), write("ops.pbtxt", example("ops.pbtxt"))
    os.symlink("g.pbtxt", "link.dot")
    result = run(*arguments)
    assert (result.returncode, "input" in result.err) == (2, True)
    assert (graph.read_text(), ops.read_text()) == (X, example("ops.pbtxt"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_stops_the_workers_too(run, write, number):
    paths = [write(f"{at:04}.pbtxt", UNTIDY) for at in range(1500)]
    command = subprocess.Popen(
        [*PBTXT, "fmt"], stdout=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while paths[0].read_text() == UNTIDY:
        time.sleep(0.002)
    command.send_signal(number)
    # The pipe closes when the last worker has ended.
    command.communicate(timeout=60)
    texts = [path.read_text() for path in paths]
    assert set(texts) == {UNTIDY, pbtxt.format(UNTIDY)}
    assert len(os.listdir()) == len(paths) + 1


def test_workers_stay_within_what_windows_allows(monkeypatch):
    def record(count, *_):
        raise LookupError(count)

    monkeypatch.setattr(workers, "ProcessPoolExecutor", record)
    with pytest.raises(LookupError, match="61"), workers.in_workers(str, [["a"]] * 200, 128):
        pass


def test_standard_input_among_many_files_is_read_by_the_command_itself(monkeypatch):
    monkeypatch.setattr(batch, "_CAN_FORK", False)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    paths = ["a", "b", "-"]
    assert list(batch.each_file(lambda _: os.getpid(), paths, dict.fromkeys(paths, 10**7))) == [os.getpid()] * 3


WORKERS = """
import os, sys
from pbtxt.cli import forks, workers

def work(path):
    return os._exit(1) if path == "die" else int(path)

if __name__ == "__main__":
    start = forks.in_forks if sys.argv[1] == "forks" else workers.in_workers
    try:
        with start(work, [each.split(",") for each in sys.argv[2:]], 3) as results:
            print(*results)
    except Exception as error:
        print(error)
"""


@pytest.mark.parametrize("sort", ["forks", "pool"] if sys.platform == "linux" else ["pool"])
@pytest.mark.parametrize(("third", "printed"), [("4", "1 2 3 4 5"), ("die", "was killed"), ("x", "invalid literal")])
def test_workers_keep_the_order_and_pass_on_failures(write, sort, third, printed):
    command = [sys.executable, write("script.py", WORKERS), sort, "1,2", "3", third, "5"]
    assert printed in subprocess.run(command, capture_output=True, text=True, timeout=60).stdout


def test_the_schema_that_a_header_names_is_not_overwritten(run, write):
    schema, config = (write(name, example(name)) for name in ("pipeline.proto", "pipeline.txtpb"))
    assert (run("convert", config, schema, "--to", "json").returncode, schema.read_text()) == (2, example(schema.name))

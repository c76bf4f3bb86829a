"""Files as people save them, and what can go wrong around a run."""

import json
import os
import pty
import resource
import subprocess
import sys

import pytest
from messages import EXAMPLES, example

import pbtxt
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, X, node

PBTXT = [sys.executable, "-m", "pbtxt"]
SAVED_AS = {
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "tabs": lambda data: data.replace(b"\n  ", b"\n\t\t"),
    "no last newline": lambda data: data.rstrip(),
    "byte order mark": lambda data: b"\xef\xbb\xbf" + data,
    "Latin-1 comment": lambda data: data.replace(b"# ", b"# caf\xe9 "),
}


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_every_reader_takes_files_as_they_are_saved(run, write, saved):
    def results(change):
        write("é.pbtxt", change((example("faulty.pbtxt") + node("w", "Warp", "image", "image", T=FLOAT)).encode()))
        write("ops.pbtxt", change(example("ops.pbtxt").encode()))
        findings = json.loads(run("check", "é.pbtxt", "--ops", "ops.pbtxt", "--output-format", "json").out)
        return [each for each in findings if each["rule"] != "byte-order-mark"], run(
            "convert", "é.pbtxt", "--to", "binpb"
        ).stdout

    assert results(saved) == results(lambda data: data)


def test_an_empty_file_is_clean(run, write):
    write("empty.pbtxt", "")
    assert [run(*each).returncode for each in (["check"], ["fmt", "--check"], ["fmt", "--canonical", "--check"])] == [
        0
    ] * 3


def test_a_locale_that_is_not_utf8(run, write):
    path = write("é.pbtxt", 'node { name:"名" op: "NoOp" }')
    locale = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "node `\\u540d`" in run("check", env=locale).out
    assert (run("fmt", env=locale).returncode, path.read_bytes()) == (0, 'node { name: "名" op: "NoOp" }\n'.encode())


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [*PBTXT, "convert", EXAMPLES / "graph.pbtxt"], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize("command", ["fmt", "check", "convert"])
def test_a_file_past_the_limit_is_refused_unread(run, write, command):
    os.truncate(write("huge.pbtxt", ""), 2**31)
    result = run(command, "huge.pbtxt", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)))
    assert (result.returncode, "2 GiB" in result.err) == (2, True)


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    status = subprocess.run([*PBTXT, *map(str, arguments)], stdout=theirs, stderr=theirs, env=environment, check=False)
    os.close(theirs)
    shown = os.read(ours, 100_000)
    os.close(ours)
    return status.returncode, shown


def test_a_terminal_gets_colour_but_no_binary():
    assert b"\x1b[1;31merror" in on_terminal("check", EXAMPLES / "pipeline.txtpb", "--type", "GraphDef")[1]
    status, shown = on_terminal("convert", EXAMPLES / "graph.pbtxt", "--to", "binpb")
    assert (status, b"does not go to a terminal" in shown) == (2, True)


@pytest.mark.parametrize(
    "command", [["check"], ["fmt", "--diff"], ["convert"], ["ops", "list"], ["info"], ["draw", "--to", "dot"]]
)
def test_control_characters_cannot_drive_the_terminal(write, command):
    path = write("g\x1b]0;.pbtxt", 'node{ name: "x" op: "\x1b]0;title\x07\x9b2J" }  # \x1b]0;\n')
    _, shown = on_terminal(*command, path)
    assert b"title" in shown
    assert not any(each in shown for each in (b"\x1b]", b"\x07", "\x9b".encode()))


@pytest.mark.parametrize(
    ("closed", "arguments", "status", "words"),
    [
        (0, ["fmt", "-"], 2, "cannot read standard input: it is closed"),
        (0, ["lsp"], 2, "standard input"),
        (0, ["check", "g.pbtxt"], 0, ""),
        (1, ["convert", "g.pbtxt"], 2, "cannot write standard output: it is closed"),
        (1, ["check", "g.pbtxt"], 2, "cannot write standard output: it is closed"),
        (1, ["fmt", "g.pbtxt"], 0, "1 file reformatted"),
        (2, ["check", "gone.pbtxt"], 2, ""),
    ],
)
def test_a_closed_stream_matters_only_if_it_is_needed(run, write, closed, arguments, status, words):
    write("g.pbtxt", X)
    result = run(*arguments, preexec_fn=lambda: os.close(closed))
    assert (result.returncode, words in result.err) == (status, True)


def test_devices_and_pipes_from_a_checkout_are_not_read(run, write):
    write("g.pbtxt", X)
    os.mkfifo("pipe")
    assert "it is a device" in run("check", "--ops", "/dev/zero").err
    assert run("check", "--ops", os.devnull).returncode == 0
    for settings in ('ops = ["/dev/zero"]', 'weights = "pipe"', 'schema = ["/dev/stdin"]'):
        write("pbtxt.toml", settings)
        result = run("check", timeout=60)
        assert (result.returncode, "is not a regular file" in result.err) == (2, True)


@pytest.mark.parametrize("text", ['tool = "pbtxt"', 'tool = ["pbtxt"]', "[[tool]]\npbtxt = 1"])
def test_a_pyproject_whose_tool_is_no_table_holds_no_settings(run, write, text):
    write("pyproject.toml", text)
    assert run("check", write("g.pbtxt", X)).returncode == 0


@pytest.mark.parametrize("field", ['nmae: "x"', r'name: "\377"', 'name: "x" attr { key: "_a" value { f: -nan } }'])
def test_protobufs_pure_python_back_end_changes_nothing(run, write, field):
    path = write("g.pbtxt", f'node {{ {field} op: "NoOp" }}')
    slow = {**os.environ, "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}
    for command in ("check", "convert"):
        assert run(command, path, env=slow).out == run(command, path).out
    script = "import pbtxt, sys; print(pbtxt.check(open(sys.argv[1]).read()))"
    library = subprocess.check_output([sys.executable, "-c", script, path], env=slow, text=True)
    assert library == f"{pbtxt.check(path.read_text())}\n"

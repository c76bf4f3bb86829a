"""What the server makes of schemas that nobody named."""

import os
import threading

import pytest
from lsp_client import Client

from pbtxt.lsp.documents import TextDocument
from pbtxt.schema import places
from pbtxt.schema.index import Index
from pbtxt.workspace import Workspace

JOB = """syntax = "proto2";
package app;
import "google/protobuf/any.proto";
// One unit of work.
message Job { optional string title = 1; repeated google.protobuf.Any step = 2; extensions 9; }
"""
COPY = """syntax = "proto2";
package steps;
import "job.proto";
// Copies a file.
message Copy { optional string source = 1; }
extend app.Job { optional int32 retries = 9; }
"""
HEADER = "# proto-file: proto/job.proto\n# proto-message: app.Job\n"


@pytest.fixture
def editing(run, write, tmp_path):
    write("proto/job.proto", JOB)
    write("proto/copy.proto", COPY)
    with Client() as client:

        def ask(method, marked, name="conf/a.txtpb", **more):
            uri, offset = (tmp_path / name).as_uri(), marked.index("‸")
            client.open(uri, marked.replace("‸", ""))
            if method == "codeAction":
                actions = client.ask(method, uri, range=client.range(uri, offset, offset), context={"diagnostics": []})
                return [client.applied(uri, each["edit"]["changes"][uri]) for each in actions]
            answer = client.ask(method, uri, offset, **more)
            if method == "completion":
                return [client.applied(uri, [each["textEdit"]]) for each in answer["items"]]
            return answer

        yield ask


@pytest.mark.parametrize(
    ("marked", "completed"),
    [
        ("step { [Cop‸ }", "step { [type.googleapis.com/steps.Copy] { $1 } }"),
        ("step { [x.y/steps.‸] { } }", "step { [x.y/steps.Copy] { } }"),
        ("step { [x/Durat‸] }", "step { [x/google.protobuf.Duration] { $1 } }"),
        ("step { [x/steps.Copy] { sou‸ } }", 'step { [x/steps.Copy] { source: "$1" } }'),
        ("[‸]", "[steps.retries]"),
        ("[steps.retries]: 1 [ret‸]: 2", "[steps.retries]: 1 [steps.retries]: 2"),
    ],
)
def test_names_in_brackets_are_completed(editing, marked, completed):
    start = 'title: "a"\nstep {}\n'
    assert editing("completion", start + marked)[0] == start + completed


def test_a_bracket_opens_the_menu(editing):
    context = {"triggerKind": 2, "triggerCharacter": "["}
    assert len(editing("completion", HEADER + "step { [‸] }", context=context)) > 2


@pytest.mark.parametrize(
    ("marked", "completed"),
    [
        ("# proto-f‸", ["# proto-file: "]),
        ("# proto-file: ‸", ["# proto-file: proto/copy.proto", "# proto-file: proto/job.proto"]),
        ("# proto-file: jo‸b\r\n", ["# proto-file: proto/job.proto\r\n"]),
        ("# proto-file: proto/job.proto\n# proto-message: ‸\n", [HEADER]),
        ("# proto-message: ModelCon‸", ["# proto-message: inference.ModelConfig"]),
        ("# a note on ‸", []),
    ],
)
def test_headers_are_completed(editing, marked, completed):
    assert editing("completion", marked) == completed


@pytest.mark.parametrize(
    ("marked", "words", "file", "line"),
    [
        (HEADER + "step { [x/steps.Co‸py] {} }", "Copies a file.", "copy.proto", 4),
        (HEADER + "[steps.re‸tries]: 1", "int32", "copy.proto", 5),
        (HEADER.replace("Job", "J‸ob"), "One unit of work.", "job.proto", 4),
        (HEADER.replace("job", "j‸ob"), "`proto/job.proto`", "job.proto", 0),
        ('ti‸tle: "a" step {}', "because its content fits this message of `proto/job.proto`", "job.proto", 4),
    ],
)
def test_hover_and_definition(editing, marked, words, file, line):
    assert words in editing("hover", marked)["contents"]["value"]
    [target] = editing("definition", marked)
    assert (os.path.basename(target["uri"]), target["range"]["start"]["line"]) == (file, line)


def test_an_empty_file_completes_the_fields_of_its_likely_type(editing, write):
    assert "max_batch_size: " in editing("completion", "‸", "model/config.pbtxt")
    assert editing("completion", "max_b‸", "model/config.pbtxt")[0] == "max_batch_size: "
    write("given/m.proto", 'syntax = "proto3"; message A { int32 a = 1; } message B { int32 b = 1; }')
    write("given/pbtxt.toml", 'schema = "m.proto"')
    assert editing("completion", "‸", "given/new.txtpb") == ["a: ", "b: "]


@pytest.mark.parametrize(
    ("marked", "written"),
    [
        ('‸title: "a" step {}\n', HEADER + '\ntitle: "a" step {}\n'),
        ('# ‸note\r\ntitle: "a" step {}\r\n', (HEADER + '\n# note\ntitle: "a" step {}\n').replace("\n", "\r\n")),
        ('‸# proto-file: proto/job.proto\ntitle: "a"', HEADER + 'title: "a"'),
        (
            "‸max_batch_size: 1",
            "# proto-file: model_config.proto\n# proto-message: inference.ModelConfig\n\nmax_batch_size: 1",
        ),
    ],
)
def test_an_action_writes_the_header(editing, run, write, marked, written):
    assert editing("codeAction", marked) == [written]
    assert editing("codeAction", "‸" + written) == []
    result = run("check", "-v", "--strict", write("conf/a.txtpb", written))
    assert (result.returncode, "header names it" in result.err) == (0, True)


def test_a_proto_that_appears_is_picked_up(run, write, tmp_path):
    uri = (tmp_path / "a.txtpb").as_uri()
    with Client() as client:
        client.open(uri, 'titel: "a" step {}')
        assert client.diagnostics(uri) == []
        write("new/job.proto", JOB)
        assert [each["code"] for each in client.diagnostics(uri)] == ["unknown-field"]


def test_a_search_that_is_under_way_holds_nothing_up(run, write, tmp_path, monkeypatch):
    write("job.proto", JOB)
    may_end, update = threading.Event(), Index.update
    monkeypatch.setattr(Index, "update", lambda index: may_end.wait(60) and update(index))
    monkeypatch.setattr(places, "_PATIENCE_SECONDS", 0)
    workspace = Workspace(is_watching=True)

    def rules(text):
        document = TextDocument(workspace, "uri", str(tmp_path / "a.txtpb"), text, 1, "utf-16")
        return [each.rule for each in document.analyse(document.current).report.diagnostics]

    before = set(threading.enumerate())
    assert rules('# pbtxt: require-schema\ntitel: "a" step {') == ["syntax"]
    assert rules('node { name: "x" op: "Nope" }') == ["unknown-op"]
    may_end.set()
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert rules('titel: "a" step {}') == ["unknown-field"]

"""The real server process, through the protocol."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from lsp_client import Client, RequestFailed
from messages import PROJECT, example
from properties import spoil_graph

import pbtxt
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, X, function, library, node, relu

URI = "untitled:one"
OPTIONS = {"tabSize": 2, "insertSpaces": True}
PROTO = 'syntax = "proto3";\nmessage M {\n  // How many.\n  int32 count = 1;\n}\n'
HEADER = "# proto-file: m.proto\n# proto-message: M\n"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Client(tmp_path_factory.mktemp("root")) as started:
        yield started


def codes(diagnostics):
    return [each["code"] for each in diagnostics]


def test_completion_while_typing(client):
    client.open(URI, "")
    for typed, expected in [
        ("no", "node"),
        ('de {\n  name: "c"\n  o', "op"),
        ('p: "Conv2', "Conv2D"),
        ('D"\n  attr { key: "pad', "padding"),
        ('ding" value { s: "SAME" } }\n  attr { key: "T" value { type: DT_H', "DT_HALF"),
    ]:
        end = len(client.texts[URI])
        client.edit(URI, (end, end, typed))
        assert client.ask("completion", URI, end + len(typed))["items"][0]["label"] == expected


def test_an_input_is_accepted_within_its_placeholder_and_sets_the_dtype(client):
    half = node("h", "Placeholder", dtype="type: DT_HALF")
    text = half + node("y", "MatMul", "a", "b", T=FLOAT)
    client.open(URI, text)
    found = client.ask("completion", URI, text.index('"a"') + 2)
    item = found["items"][0]
    assert (item["textEdit"]["newText"], item["filterText"], found["isIncomplete"]) == ("h", "a", True)
    accepted = client.applied(URI, [item["textEdit"], *item["additionalTextEdits"]])
    assert accepted == half + node("y", "MatMul", "h", "b", T="type: DT_HALF")


def test_a_dtype_that_another_input_decides_stays(client):
    text = node("h", "Placeholder", dtype="type: DT_HALF") + X + node("y", "MatMul", "x", "", T=FLOAT)
    client.open(URI, text)
    items = client.ask("completion", URI, text.index('""') + 1)["items"]
    assert "h" in [item["label"] for item in items]
    assert not any("additionalTextEdits" in item for item in items)


def test_a_field_with_values_reopens_the_menu_in_a_client_that_can(client):
    def commands(asked):
        asked.open(URI, X + "node {  }")
        items = asked.ask("completion", URI, len(X) + len("node { "))["items"]
        return {item["label"]: item["command"]["command"] for item in items if "command" in item}

    assert commands(client) == {}
    with Client(capabilities={"experimental": {"suggestCommand": "again"}}) as able:
        assert commands(able) == dict.fromkeys(["op", "input", "attr", "device"], "again")


def test_a_client_without_snippets_gets_plain_text():
    with Client(capabilities={}) as plain:
        plain.open(URI, 'node {\r\n  op: "LRN"\r\n  attr {\r\n    key: "bi"\r\n  }\r\n}')
        item = plain.ask("completion", URI, plain.texts[URI].index('bi"') + 2)["items"][0]
        assert item["insertTextFormat"] == 1
        assert '    key: "bias"\r\n    value { f: 1 }\r\n' in plain.applied(URI, [item["textEdit"]])
        assert plain.ask("documentSymbol", URI)[0]["location"]["uri"] == URI


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " "])
def test_both_forms_of_the_outline_keep_odd_names_and_their_places(client, line_end):
    text = r'a {| name: "😀\"\\\n" | b {| key: "</k>" }|}|'.replace("|", line_end) * 2
    client.open(URI, text)
    _, outer = client.ask("documentSymbol", URI)
    start, name = text.rindex("a {"), text.rindex('"😀')
    assert (outer["name"], outer["detail"]) == ('😀"\\', "a")
    assert outer["range"] == client.range(URI, start, text.rindex("}") + 1)
    assert outer["selectionRange"] == client.range(URI, name, name + 9)
    assert [each["name"] for each in outer["children"]] == ["</k>"]
    with Client(capabilities={}) as plain:
        plain.open(URI, text)
        inner = plain.ask("documentSymbol", URI)[-1]
        assert (inner["containerName"], inner["location"]["range"]) == (outer["name"], outer["children"][0]["range"])


def test_a_client_gets_only_the_forms_that_it_declared(client):
    text = X + node("y", "Neg", "x")
    client.open(URI, text)
    assert client.ask("hover", URI, text.index("Neg"))["contents"]["value"].startswith("```\nNeg(x: T)")
    with Client(capabilities={"workspace": {"applyEdit": True}}) as plain:
        plain.open(URI, text)
        shown = plain.ask("hover", URI, text.index("Neg"))["contents"]
        assert (shown["kind"], shown["value"][:9], "```" in shown["value"]) == ("plaintext", "Neg(x: T)", False)
        at = text.index('"y"')
        command, _ = plain.ask("codeAction", URI, range=plain.range(URI, at, at), context={"diagnostics": []})
        plain.request("workspace/executeCommand", command=command["command"], arguments=command["arguments"])
        edit = plain.wait(lambda message: message.get("method") == "workspace/applyEdit")["params"]["edit"]
        assert pbtxt.check(plain.applied(URI, edit["changes"][URI])) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_edits_in_each_encoding_give_the_findings_of_check(encoding):
    rng = random.Random(encoding)
    with Client(encoding=encoding) as client:
        assert client.server["capabilities"]["positionEncoding"] == encoding
        text = example("faulty.pbtxt").replace("\n", "\r\n").replace("  op:", ' device: "" # 😀\x0c\u2028é\r\n  op:')
        client.open(URI, text.replace('name: "active"', 'name: "😀é"').replace('"😀é"\r\n', '"😀é" '))
        for _ in range(25):
            start, end, new = spoil_graph(rng, client.texts[URI])
            client.edit(URI, (*(at - (client.texts[URI][at - 1 : at + 1] == "\r\n") for at in (start, end)), new))
            expected = [(each.rule, client.position(URI, each.start)) for each in pbtxt.check(client.texts[URI])]
            assert [(each["code"], each["range"]["start"]) for each in client.diagnostics(URI)] == expected


def test_formatting_is_small_edits_and_a_range_leaves_the_rest(client):
    text = "a:1\nb: 2\nc:3\nd:4\n"
    client.open(URI, text)
    edits = client.ask("formatting", URI, options=OPTIONS)
    assert (client.applied(URI, edits), [client.covered(URI, each["range"]) for each in edits]) == (
        pbtxt.format(text),
        ["a:1\n", "c:3\n", "d:4\n"],
    )
    edits = client.ask("rangeFormatting", URI, options=OPTIONS, range=client.range(URI, 9, 12))
    assert client.applied(URI, edits) == "a:1\nb: 2\nc: 3\nd:4\n"
    client.edit(URI, (0, 0, "}"))
    assert client.ask("formatting", URI, options=OPTIONS) == []


def test_navigation_and_structure(client):
    text = relu("x")
    client.open(URI, text)
    use = text.rindex('"x"') + 1
    assert [each["range"] for each in client.ask("definition", URI, use)] == [client.range(URI, 14, 15)]
    assert len(client.ask("references", URI, use, context={"includeDeclaration": False})) == 1
    assert [each["kind"] for each in client.ask("documentHighlight", URI, use)] == [3, 2]
    assert client.ask("prepareRename", URI, use)["placeholder"] == "x"
    assert client.applied(URI, client.ask("rename", URI, use, newName="z")["changes"][URI]) == text.replace(
        '"x"', '"z"'
    )
    with pytest.raises(RequestFailed, match="taken"):
        client.ask("rename", URI, use, newName="y")
    everything = client.range(URI, 0, len(text))
    assert [each["label"] for each in client.ask("inlayHint", URI, range=everything)] == ["features: float"]
    assert [each["name"] for each in client.request("workspace/symbol", query="y")] == ["y"]
    assert client.ask("semanticTokens/full", URI)["data"][:10] == [0, 0, 4, 1, 0, 0, 7, 4, 1, 0]
    assert (
        client.covered(URI, client.ask("selectionRange", URI, positions=[client.position(URI, use)])[0]["range"]) == "x"
    )
    assert "<svg" in client.request("pbtxt/draw", textDocument={"uri": URI}, position=client.position(URI, use))["svg"]
    client.open(URI, "a {\n  b: 1\n}\n")
    assert client.ask("foldingRange", URI) == [{"startLine": 0, "endLine": 1}]


def test_quick_fixes_and_fix_all(client):
    text = X + node("y", "Neg", "x") + node("z", "Neg", "y")
    client.open(URI, text)
    at = text.index('"y"')
    quick, everything = client.ask("codeAction", URI, range=client.range(URI, at, at), context={"diagnostics": []})
    assert (quick["kind"], codes(quick["diagnostics"]), everything["kind"]) == (
        "quickfix",
        ["missing-attr"],
        "source.fixAll.pbtxt",
    )
    assert [len(pbtxt.check(client.applied(URI, each["edit"]["changes"][URI]))) for each in (quick, everything)] == [
        1,
        0,
    ]


def test_stale_cancelled_and_failing_requests(client):
    client.open(URI, "".join(node(f"n{at}", "NoOp") for at in range(30_000)))
    stale, cancelled = (client.start("textDocument/documentSymbol", textDocument={"uri": URI}) for _ in range(2))
    client.notify("$/cancelRequest", id=cancelled)
    client.edit(URI, (0, 0, "\n"))
    broken = client.start("pbtxt/draw", textDocument={"uri": URI})
    for number, code in [(stale, "-32801"), (cancelled, "-32800"), (broken, "-32602")]:
        with pytest.raises(RequestFailed, match=code):
            client.result(number)
    assert client.diagnostics(URI) == []
    assert client.ask("hover", "untitled:never-opened", position={"line": 0, "character": 0}) is None
    client.notify("textDocument/didClose", textDocument={"uri": URI})


def test_settings_and_op_lists_are_followed_without_a_restart(run, write, tmp_path):
    path = write("g.pbtxt", X + node("y", "Warp", "x", "x", T=FLOAT, odd="i: 1"))
    with Client(tmp_path) as client:
        client.open(uri := path.as_uri(), path.read_text())
        assert codes(client.diagnostics(uri)) == ["unknown-op"]
        ops = write("ops.txt", example("ops.pbtxt"))
        write("pbtxt.toml", 'ops = ["ops.txt"]')
        from_check = [each["rule"] for each in json.loads(run("check", "--output-format", "json").out)]
        assert codes(client.diagnostics(uri)) == from_check == ["unknown-attr"]
        (target,) = client.ask("definition", uri, path.read_text().index("Warp"))
        assert (target["uri"], target["range"]["start"]["line"]) == (ops.as_uri(), 3)
        write("ops.txt", "op {")
        assert (client.diagnostics(uri), codes(client.diagnostics(ops.as_uri()))) == ([], ["syntax"])
        client.edit(uri, (0, 0, "\n"))
        client.diagnostics(uri)
        (told,) = [each["params"]["message"] for each in client.seen if each.get("method") == "window/showMessage"]
        assert "ops.txt:1:4" in told


@pytest.mark.parametrize(
    ("settings", "line", "left"),
    [
        ('ops = ["ops.txt"]\nstrict = yes', 1, []),
        ('# dialekt\nops = ["ops.txt"]\ndialekt = "opencv"', 2, []),
        ('ops = ["gone.txt"]', 0, ["unknown-input"]),
        ('schema = ["gone.proto"]', 0, []),
    ],
)
def test_broken_settings_get_the_fault_and_the_graph_no_false_one(run, write, tmp_path, settings, line, left):
    write("ops.txt", example("ops.pbtxt"))
    toml = write("pbtxt.toml", settings).as_uri()
    with Client(tmp_path) as client:
        client.open(uri := (tmp_path / "g.pbtxt").as_uri(), X + node("y", "Warp", "x", "gone", T=FLOAT))
        assert codes(client.diagnostics(uri)) == left
        assert [each["range"]["start"]["line"] for each in client.diagnostics(toml)] == [line]
        write("pbtxt.toml", 'ops = ["ops.txt"]\n')
        client.notify("textDocument/didSave", textDocument={"uri": uri})
        assert (codes(client.diagnostics(uri)), client.diagnostics(toml)) == (["unknown-input"], [])


def test_nothing_is_formatted_under_broken_settings(run, write, tmp_path):
    write("pbtxt.toml", "canonical = yes")
    with Client(tmp_path) as client:
        client.open(uri := (tmp_path / "g.pbtxt").as_uri(), X)
        with pytest.raises(RequestFailed, match=r"pbtxt\.toml:1:"):
            client.ask("formatting", uri, options=OPTIONS)


def test_a_changed_schema_is_followed(run, write, tmp_path):
    proto = write("m.proto", PROTO)
    with Client(tmp_path) as client:
        client.open(
            uri := (tmp_path / "a.txtpb").as_uri(), "# proto-file: m.proto\n# proto-message: M\ncount: 1\nsize: 2\n"
        )
        assert codes(client.diagnostics(uri)) == ["unknown-field"]
        (target,) = client.ask("definition", uri, client.texts[uri].index("count"))
        assert (target["uri"], target["range"]["start"]) == (proto.as_uri(), {"line": 3, "character": 8})
        write("m.proto", PROTO.replace("}", "int32 size = 1; }"))
        assert codes(client.diagnostics(uri)) == ["schema"]
        assert client.diagnostics(proto.as_uri())[0]["range"]["start"]["line"] == 4
        write("m.proto", PROTO.replace("}", "int32 size = 2; }"))
        assert client.diagnostics(uri) == client.diagnostics(proto.as_uri()) == []


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 20), ("utf-16", 17), ("utf-32", 16)])
def test_protocs_columns_are_converted(run, write, tmp_path, encoding, column):
    proto = write("m.proto", 'syntax = "proto3";\nmessage M {\n\t/* é😀 */\tint32 count = 1;\n}\n')
    with Client(tmp_path, encoding) as client:
        client.open(uri := (tmp_path / "a.txtpb").as_uri(), HEADER + "count: 1\n")
        (target,) = client.ask("definition", uri, len(HEADER))
        assert [target["range"][end]["character"] for end in ("start", "end")] == [column, column + 5]
        write("m.proto", proto.read_text().replace("count", "= ="))
        client.notify("textDocument/didSave", textDocument={"uri": uri})
        assert client.diagnostics(proto.as_uri())[0]["range"]["start"] == {"line": 2, "character": column}


def test_a_shared_schemas_faults_stay_until_its_last_document_closes(run, write, tmp_path):
    proto = write("m.proto", PROTO.replace("1;", "1")).as_uri()
    with Client(tmp_path) as client:
        for name in "ab":
            client.open((tmp_path / name).as_uri(), HEADER)
            assert codes(client.diagnostics(proto)) == ["schema"]
        for name, left in [("a", ["schema"]), ("b", [])]:
            client.notify("textDocument/didClose", textDocument={"uri": (tmp_path / name).as_uri()})
            assert codes(client.diagnostics(proto)) == left


@pytest.mark.parametrize("params", [{}, {"textDocument": 3}, {"textDocument": {"uri": URI}, "position": {"line": "x"}}])
def test_malformed_parameters_get_an_error(client, params):
    with pytest.raises(RequestFailed, match="-32602"):
        client.request("textDocument/hover", **params)


@pytest.mark.parametrize(("body", "code"), [(b"{", -32700), (b"[]", -32600), (b'{"method": "shutdown"}', -32600)])
def test_what_is_no_message_gets_an_error(client, body, code):
    client.send_bytes(body)
    assert client.wait(lambda message: "error" in message and message["id"] is None)["error"]["code"] == code


def test_a_request_before_initialize_gets_an_error():
    with Client(initialize=False) as client:
        with pytest.raises(RequestFailed, match="-32002"):
            client.request("workspace/symbol", query="")
        assert "capabilities" in client.request("initialize", processId=None, capabilities={})


def test_shutdown_and_exit():
    with Client() as client:
        client.request("shutdown")
        with pytest.raises(RequestFailed, match="-32600"):
            client.request("workspace/symbol", query="")
        client.notify("exit")
        assert client.process.wait(30) == 0


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not installed")
def test_a_network_is_built_from_completions_in_neovim(tmp_path):
    here = Path(__file__).parent
    folders = dict.fromkeys(["HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"], str(tmp_path))
    environment = {**os.environ, **folders, "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    script = [here / "build_network.lua", PROJECT / "editors" / "neovim" / "pbtxt.lua", tmp_path / "net.pbtxt"]
    subprocess.run(["nvim", "--clean", "--headless", "-l", *script], env=environment, check=True, timeout=120)
    text = (tmp_path / "net.pbtxt").read_text()
    assert pbtxt.check(text) == []
    assert [each.op for each in pbtxt.loads(text).node if each.input] == [
        "Conv2D",
        "BiasAdd",
        "Relu",
        "MaxPool",
        "Softmax",
    ]


@pytest.mark.skipif(not (shutil.which("hx") and shutil.which("tmux")), reason="Helix or tmux is not installed")
def test_helix_formats_under_an_override(tmp_path):
    script = PROJECT / "scripts" / "editors" / "drive.sh"
    environment = {**os.environ, "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    assert "formatting work" in subprocess.check_output(["bash", script, "helix", tmp_path], env=environment, text=True)


def test_a_transform_of_a_large_graph_is_worked_out_once_it_is_chosen(tmp_path):
    uri, first = (tmp_path / "large.pbtxt").as_uri(), 'node { name: "first" op: "NoOp" }\n'
    with Client(tmp_path) as large:
        large.open(uri, first + "".join(f'node {{ name: "n{at}" op: "NoOp" }}\n' for at in range(4000)))
        offered = large.ask("codeAction", uri, range=large.range(uri, 15, 15), context={"diagnostics": []})
        (command,) = [each["command"] for each in offered if each["title"] == "Keep only what `first` needs"]
        large.request("workspace/executeCommand", command=command["command"], arguments=command["arguments"])
        edit = large.wait(lambda message: message.get("method") == "workspace/applyEdit")["params"]["edit"]
        assert large.applied(uri, edit["changes"][uri]) == first


@pytest.mark.parametrize("old", ["Scale", "factor"])
def test_a_rename_in_an_op_list_reaches_the_graphs_that_use_it(tmp_path, write, old):
    ops = 'op { name: "Scale" output_arg { name: "y" type: DT_FLOAT } attr { name: "factor" type: "int" } }\n'
    graph = 'node { name: "a" op: "Scale" attr { key: "factor" value { i: 2 } } }\n'
    write("pbtxt.toml", 'ops = ["ops.pbtxt"]')
    write("unrelated/pbtxt.toml", "")
    write("unrelated/graph.pbtxt", graph)
    own, closed, unsaved = (
        write(*each).as_uri() for each in [("ops.pbtxt", ops), ("a/b.pbtxt", graph), ("c.pbtxt", "")]
    )
    with Client(tmp_path) as editor:
        editor.open(own, ops)
        editor.open(unsaved, "# New\n" + graph)
        changes = editor.ask("rename", own, ops.index(old), newName="Other")["changes"]
        editor.texts[closed] = graph
        assert changes.keys() == {own, closed, unsaved}
        for uri, edits in changes.items():
            assert editor.applied(uri, edits) == editor.texts[uri].replace(old, "Other")


def test_a_previews_boxes_lead_to_text_and_open(client):
    text = library(function()) + "".join(node(f"block{at % 20}/n{at}", "Neg", "x", T=FLOAT) for at in range(500))
    client.open(URI, text)

    def boxes(at, **view):
        position = client.position(URI, text.index(at))
        return list(
            client.request("pbtxt/draw", textDocument={"uri": URI}, position=position, **view)["boxes"].values()
        )

    targets = {each["name"]: client.offset(URI, each["position"]) for each in boxes('"call"') if "name" in each}
    assert targets == {"x": text.index('"x"'), "call": text.index('"f"', text.index("signature"))}
    closed = [each["key"] for each in boxes('"block7/n7"', whole=True) if "key" in each]
    assert "block7/n7" in [each.get("name") for each in boxes('"block7/n7"', whole=True)]
    assert closed[0] not in [each.get("key") for each in boxes('"block7/n7"', whole=True, opened=closed[:1])]
    assert len(boxes('"call"', opened=["consumers of x"])) > len(boxes('"call"'))


def test_a_refusal_puts_no_traceback_in_the_log(tmp_path):
    with (tmp_path / "log").open("w") as log, Client(log=log) as editor:
        editor.open("untitled:a", "a: 1")
        with pytest.raises(RequestFailed, match="nothing here"):
            editor.ask("rename", "untitled:a", 0, newName="b")
    assert (tmp_path / "log").read_text() == ""

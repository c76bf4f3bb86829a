"""MediaPipe, Triton, Caffe and detection, beyond the examples of their rules."""

import json
import lzma
import shutil
from pathlib import Path

import pytest
from lsp_client import Client
from messages import EXAMPLES

import pbtxt
from pbtxt.ide import navigation, structure
from pbtxt.lsp.documents import TextDocument
from pbtxt.text import apply_edits
from pbtxt.workspace import Workspace

STEADY = (EXAMPLES / "mediapipe" / "steady.pbtxt").read_text()
ENSEMBLE = (EXAMPLES / "triton" / "recognise" / "config.pbtxt").read_text()
PHASES = """\
layer { name: "train" type: "Data" top: "data" top: "label" include { phase: TRAIN } }
layer { name: "test" type: "Data" top: "data" include { phase: TEST } }
layer { name: "conv" type: "Convolution" bottom: "data" top: "conv" }
layer { name: "relu" type: "ReLU" bottom: "conv" top: "conv" }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "conv" bottom: "label" top: "loss" exclude { phase: TEST } }
"""


def node(calculator, inputs="", outputs="", more=""):
    ports = [
        f'{side}_stream: "{each}"' for side, names in [("input", inputs), ("output", outputs)] for each in names.split()
    ]
    return f'node {{ calculator: "{calculator}" {" ".join(ports)} {more} }}\n'


# Its two inputs never meet.
PAIR = 'type: "Pair" input_stream: ["A:a", "B:b"] output_stream: ["A:c", "B:d"]\n'
PAIR += node("XCalculator", "a", "c") + node("YCalculator", "b", "d")


@pytest.fixture
def project(run, write, tmp_path):
    shutil.copytree(EXAMPLES / "triton", tmp_path / "models")
    write("parts/pair.pbtxt", PAIR)
    return tmp_path


def found(text, path="main.pbtxt"):
    return [(each.severity, each.rule) for each in pbtxt.check(text, path=path)]


def recorded(kind):
    with lzma.open(Path(__file__).with_name(f"recorded_{kind}.jsonl.xz")) as file:
        return list(map(json.loads, file))


@pytest.mark.parametrize(("kind", "path"), [("triton", "models/{}/config.pbtxt"), ("mediapipe", "{}")])
def test_the_recorded_verdicts_of_the_real_loaders(project, kind, path):
    for folder in list(project.glob("models/*")):
        (folder / "1").mkdir()
    cases = recorded(kind)
    refused = [each["text"] for each in cases if each["refusal"]]
    ours = [each["text"] for each in cases if "error" in dict(found(each["text"], path.format(each["name"])))]
    assert len(refused) > 100 and set(ours) <= set(refused)
    assert len(ours) >= 0.98 * len(refused)


def test_a_cycle_is_shown_as_its_path_and_mended_where_it_leads_back():
    text = STEADY.replace('  input_stream_info { tag_index: "LOOP" back_edge: true }\n', "")
    (finding,) = pbtxt.check(text)
    assert finding.message.endswith(
        "PreviousLoopbackCalculator -> previous -> PassThroughCalculator -> current -> MergeCalculator -> shown -> "
        "PreviousLoopbackCalculator"
    )
    assert pbtxt.loads(apply_edits(text, finding.fix.edits)) == pbtxt.loads(STEADY)


@pytest.mark.parametrize(
    ("nodes", "findings"),
    [
        (node("Pair", "A:in B:x", "A:x B:y"), []),
        (node("Pair", "A:x B:in", "A:x B:y"), [("error", "stream-cycle")]),
        (node("BuiltInCppGraph", "x", "x"), [("warning", "stream-cycle")]),
        (node("Pair", "A:1:in A:in"), [("error", "subgraph-tag")]),
        (node("AnyCalculator", "WHATEVER:in", more='input_side_packet: "from_outside"'), []),
        (
            'input_side_packet: "model" ' + node("AnyCalculator", more='input_side_packet: "modle"'),
            [("warning", "unknown-stream")],
        ),
        (node("AnyCalculator", more='output_strem: "x"') + node("AnyCalculator", "x"), [("error", "unknown-field")]),
    ],
)
def test_mediapipe(project, nodes, findings):
    assert found('input_stream: "in"\n' + nodes) == findings


@pytest.mark.parametrize(
    ("old", "new", "findings"),
    [
        ("max_batch_size: 8", "max_batch_size: ${size}", [("error", "unfilled-placeholder")]),
        ('key: "image"', 'key: "imgae"', [("error", "ensemble-step")]),
        ('"classify"', '"recognise"', [("error", "ensemble-model")]),
        ('"classify"', '"built_later"', [("warning", "ensemble-model")]),
        ("dims: [10]", "dims: [11]", [("error", "ensemble-mismatch")]),
        ("dims: [10]", "dims: [-1]", []),
    ],
)
def test_an_ensemble(project, old, new, findings):
    assert found(ENSEMBLE.replace(old, new), "models/recognise/config.pbtxt") == findings


def test_what_the_server_fills_in_is_no_fault_and_what_was_not_resolved_is_said(project, write, run):
    write("models/classify/config.pbtxt", "max_batch_size: 8\n")
    assert "nothing found" in run("check", "models").out
    shutil.rmtree("models/decode")
    assert "not held to their models" in run("check", "models").out
    assert found('name: "other" max_batch_size: 1', "config.pbtxt") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PHASES, None),
        (
            PHASES.replace(" exclude { phase: TEST }", ""),
            "in the phase TEST, `loss` takes the blob `label`, which nothing produces",
        ),
        (PHASES.replace(PHASES.splitlines()[1], ""), None),
        (PHASES.replace('phase: TEST } }\nlayer { name: "conv', 'stage: "val" } }\nlayer { name: "conv'), None),
        (PHASES.replace('bottom: "data"', 'bottom: "conv"'), "`conv` takes the blob `conv`, which nothing produces"),
        (
            PHASES.replace('bottom: "data"', 'bottom: "loss"')
            .replace(" exclude { phase: TEST }", "")
            .replace(' bottom: "label"', ""),
            "`conv` takes the blob `loss` before it is produced",
        ),
        (PHASES.replace(" include { phase: TEST }", ""), "in the phase TRAIN, the blob `data` is produced twice"),
    ],
)
def test_caffes_phases(text, message):
    assert [each.message for each in pbtxt.check(text)] == [message] * bool(message)


def test_a_layer_that_a_stage_may_leave_out_gets_no_error():
    assert found(PHASES.replace("exclude { phase: TEST }", 'include { stage: "train" }')) == [
        ("warning", "unknown-blob")
    ]


def test_a_slip_before_a_layer_that_works_in_place_is_suggested():
    first = pbtxt.check(PHASES.replace('bottom: "data" top: "conv"', 'bottom: "data" top: "cnov"'))[0]
    assert (first.message, first.hint) == (
        "`relu` takes the blob `conv`, which nothing produces",
        "did you mean `cnov`?",
    )


def test_a_forks_own_caffe_schema_keeps_the_rules(project, write):
    layer = "repeated string top = 1; repeated string bottom = 2; optional int32 mine = 3;"
    write(
        "caffe.proto",
        f"package caffe; message NetParameter {{ repeated Layer layer = 1; }} message Layer {{ {layer} }}",
    )
    text = '# proto-file: caffe.proto\n# proto-message: NetParameter\nlayer { top: "a" mine: 1 } layer { bottom: "b" }'
    assert found(text) == [("error", "unknown-blob")]


def test_a_net_in_the_new_style_under_the_old_name_gets_one_error_for_each_layer():
    assert found(PHASES.replace("layer {", "layers {"), "deploy.prototxt") == [("error", "old-layers")] * 5


def test_the_background_may_have_the_id_0():
    assert found('item { id: 0 name: "background" } item { id: 1 name: "otter" }') == []


@pytest.mark.parametrize(
    ("slip", "findings"),
    [
        ('name: "a\\lb"', [("warning", "python-only-syntax")]),
        ('\xa0name: "a"', [("warning", "python-only-syntax")]),
        ('name: "C:\\Users"', [("error", "syntax")]),
    ],
)
def test_what_the_detection_apis_parser_takes_is_no_error(run, write, slip, findings):
    text = f"item {{ id: 1 {slip} }}"
    assert found(text, "labels.pbtxt") == findings
    path = write("labels.pbtxt", text)
    assert [run(*command).returncode for command in [("convert", path, "--to", "json"), ("get", path, "item")]] == [
        1,
        1,
    ]


def test_a_step_with_no_version_asks_for_0(project, write):
    write("models/classify/1/model.onnx", "")
    text = ENSEMBLE.replace("model_version: -1", "")
    assert found(text, "models/recognise/config.pbtxt") == [("warning", "ensemble-model")]


def editing(marked, path):
    document = TextDocument(
        Workspace(is_watching=True), "uri", str(Path(path).absolute()), marked.replace("‸", ""), 1, "utf-16"
    )
    return document, document.analyse(document.current), marked.find("‸")


@pytest.mark.parametrize(
    ("marked", "path", "first"),
    [
        (STEADY + node("AnyCalculator", "IMAGE:fra‸"), "a.pbtxt", "IMAGE:frame"),
        (STEADY + node("Pa‸"), "a.pbtxt", "PassThroughCalculator"),
        (STEADY + node("Pai‸"), "a.pbtxt", "Pair"),
        (STEADY + node("Y‸"), "a.pbtxt", "YCalculator"),
        (STEADY + node("Pair", "‸"), "a.pbtxt", "A:"),
        (STEADY + node("Pair", more='executor: "‸"'), "a.pbtxt", "worker"),
        (ENSEMBLE.replace('"classify"', '"c‸"'), "models/recognise/config.pbtxt", "classify"),
        (ENSEMBLE.replace('"image"', '"‸"'), "models/recognise/config.pbtxt", "image"),
        (
            ENSEMBLE.replace('"image" value: "decoded"', '"image" value: "d‸"'),
            "models/recognise/config.pbtxt",
            "decoded",
        ),
        (PHASES + 'layer { bottom: "la‸" }', "a.prototxt", "label"),
    ],
)
def test_completion(project, marked, path, first):
    document, editor, offset = editing(marked, path)
    assert document.current.complete(editor.report, offset)[1][0].label == first


@pytest.mark.parametrize(
    ("text", "path", "old"),
    [(STEADY, "a.pbtxt", "previous"), (ENSEMBLE, "config.pbtxt", "decoded"), (PHASES, "a.prototxt", "data")],
)
def test_rename_reaches_every_tag_step_and_phase(project, text, path, old):
    _, editor, offset = editing(text.replace(f'{old}"', f'‸{old}"', 1), path)
    assert apply_edits(text, navigation.rename(editor, offset, "new")) == text.replace(f'{old}"', 'new"')


def test_a_subgraph_is_not_renamed_to_another_ones_name(project):
    _, editor, offset = editing(PAIR.replace("Pair", "‸Twin"), "twin.pbtxt")
    with pytest.raises(pbtxt.Error, match="is taken"):
        navigation.rename(editor, offset, "Pair")


def test_definition_and_the_outline(project):
    _, editor, offset = editing(STEADY + node("‸Pair"), "a.pbtxt")
    assert navigation.definition(editor, offset).path == str(project / "parts" / "pair.pbtxt")
    assert [each.name for each in structure.outline(editor)][-2:] == ["MergeCalculator", "Pair"]
    _, editor, offset = editing(PHASES.replace('bottom: "conv" bottom', 'bottom: "‸conv" bottom'), "a.prototxt")
    assert navigation.definition(editor, offset)[0] == PHASES.index('top: "conv"') + len('top: "')
    assert [(each.name, each.detail) for each in structure.outline(editor)][2] == ("conv", "Convolution")


def test_the_server_sees_a_neighbour_change_and_previews_an_ensemble(project, write):
    uri, neighbour = (project / "models/recognise/config.pbtxt").as_uri(), project / "models/classify/config.pbtxt"
    with Client(project) as client:
        client.open(uri, ENSEMBLE)
        assert client.diagnostics(uri) == []
        neighbour.write_text(neighbour.read_text().replace("[10]", "[1000]"))
        assert [each["code"] for each in client.diagnostics(uri)] == ["ensemble-mismatch"]
        picture = client.request(
            "pbtxt/draw", textDocument={"uri": uri}, position=client.position(uri, ENSEMBLE.index("jpeg"))
        )
        assert (picture["node"], len(picture["boxes"])) == ("decoded", 4)


def test_diff_matches_nodes_by_what_they_are(run, write):
    first, second = node("ScaleCalculator", "in", "small"), node("ScaleCalculator", "small", "tiny")
    write("old.pbtxt", first + second)
    assert run("diff", "old.pbtxt", write("new.pbtxt", second + first)).returncode == 0
    new = node("ScaleCalculator", "in", "large") + first + second.replace('"small"', '"large"')
    assert [line.partition(":")[0] for line in run("diff", "old.pbtxt", write("new.pbtxt", new)).out.splitlines()] == [
        '~ rewired node["ScaleCalculator -> tiny"].input_stream',
        '+ added node["ScaleCalculator -> large"]',
    ]


def test_info_and_draw_of_a_caffe_net(run):
    facts = json.loads(run("info", "-", "--output-format", "json", stdin=PHASES).out)
    assert ([each["name"] for each in facts["inputs"]], facts["ops"]["Data"]) == (["data", "label"], 2)
    assert run("draw", "-", "--to", "dot", stdin=PHASES).out.count(" -> ") == 5


def test_a_name_that_is_not_utf_8_is_a_name_like_any_other():
    assert found(PHASES.replace('bottom: "data"', r'bottom: "\377"'))[-1] == ("error", "unknown-blob")
    assert found(r'item { id: 0 name: "\377" }', "labels.pbtxt")[-1] == ("error", "label-id")

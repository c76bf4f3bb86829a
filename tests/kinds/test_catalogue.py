from fnmatch import fnmatch
from itertools import product

import pytest

import pbtxt
from pbtxt.schema.bundle import Bundle, Root
from pbtxt.schema.mark_index import MarkIndex

CAFFE = 'input: "x" layer { name: "a" type: "ReLU" bottom: "x" top: "x" %s }'
MEDIAPIPE = 'node { calculator: "A" %s }'
OPTIONS = "options { [mediapipe.%s.ext] { %s } }"
SAMPLES = {
    "inference.ModelConfig": 'name: "m" backend: "onnxruntime" input { name: "x" data_type: TYPE_FP32 dims: 3 }',
    "mediapipe.CalculatorGraphConfig": MEDIAPIPE % (OPTIONS % ("GateCalculatorOptions", "allow: true")),
    "object_detection.protos.TrainEvalPipelineConfig": "model { center_net { num_classes: 3 } }",
    "object_detection.protos.StringIntLabelMap": "item { id: 1 name: 'cat' } item { id: 2 name: 'dog' }",
    "caffe.NetParameter": CAFFE % "",
    "caffe.SolverParameter": 'net: "a.prototxt" base_lr: 0.1',
    "onnx.ModelProto": 'ir_version: 8 graph { name: "g" }',
    "onnx.GraphProto": 'node { input: "x" output: "y" name: "n" op_type: "Relu" }',
    "tensorflow.serving.ModelServerConfig": 'model_config_list { config { name: "m" base_path: "/m" } }',
    "tensorflow.serving.BatchingParameters": "max_batch_size { value: 8 } num_batch_threads { value: 2 }",
    "tensorflow.serving.MonitoringConfig": 'prometheus_config { enable: true path: "/metrics" }',
    "tensorflow.metadata.v0.Schema": 'feature { name: "age" type: INT presence { min_count: 1 } }',
    "tensorboard.projector.ProjectorConfig": 'embeddings { tensor_name: "a" metadata_path: "a.tsv" }',
    "tensorflow.ConfigProto": "allow_soft_placement: true gpu_options { allow_growth: true }",
    "tensorflow.CheckpointState": 'model_checkpoint_path: "a" all_model_checkpoint_paths: "a"',
    "tensorflow.Example": 'features { feature { key: "a" value { int64_list { value: 1 } } } }',
    "tensorflow.FingerprintDef": "saved_model_checksum: 1 graph_def_program_hash: 2",
    "google.protobuf.FileDescriptorSet": 'file { name: "a.proto" message_type { name: "A" } }',
    "google.protobuf.FileDescriptorProto": 'name: "a.proto" package: "a" message_type { name: "A" }',
    "google.protobuf.Struct": 'fields { key: "a" value { number_value: 1 } }',
}


def found(text, **more):
    return [(each.severity, each.rule) for each in pbtxt.check(text, **more)]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_type_is_known_by_its_content_even_with_a_slip(name):
    text = SAMPLES[name]
    assert (pbtxt.parse(text).type, found(text)) == (name, [])
    assert pbtxt.parse("", name).type == pbtxt.parse(f"# proto-message: {name}").type == name
    assert found(text[:2] + text[1:]) == [("error", "unknown-field")]


@pytest.mark.parametrize(
    ("file_name", "name"),
    [
        ("config.pbtxt", "inference.ModelConfig"),
        ("pipeline.config", "object_detection.protos.TrainEvalPipelineConfig"),
        ("pet_label_map.pbtxt", "object_detection.protos.StringIntLabelMap"),
        ("lenet_solver.prototxt", "caffe.SolverParameter"),
        ("checkpoint", "tensorflow.CheckpointState"),
    ],
)
def test_a_usual_name_tells_an_empty_file_but_not_another_type(run, file_name, name):
    assert pbtxt.parse("", path=file_name).type == name
    assert pbtxt.parse('name: "a" colour: RED shade { id: 1 }', path=file_name).type is None


@pytest.mark.parametrize(
    "text",
    [
        'item { name: "background" label: 0 display_name: "background" }',
        'item { id: "a7" name: "chair" }',
        'name: "a" platform: LINUX',
        'feature { name: "dark mode" type: TOGGLE }',
        'layer { name: "roads" type: VECTOR }',
    ],
)
def test_a_look_alike_stays_syntax_only(text):
    assert pbtxt.parse(text).type is None


@pytest.mark.parametrize(
    ("text", "severities"),
    [
        (CAFFE % "permute_param { order: 0 }" * 3, ["warning"]),
        (CAFFE % "relu6_param {} bn_param {}" + CAFFE % "convolution_param { kernel_d: 3 }", ["warning"] * 3),
        (CAFFE % "convolution_parm {}" * 2, ["error"] * 2),
        (CAFFE % "pooling_param { pool: MAXIMUM }", ["error"]),
        (MEDIAPIPE % (OPTIONS % ("MyOwnOptions", "a: 1")) * 2, ["warning"]),
        (MEDIAPIPE % "node_options { [type.googleapis.com/my.Options] { a: 1 } }" * 2, ["warning"]),
        (MEDIAPIPE % (OPTIONS % ("GateCalculatorOptoins", "")), ["error"]),
        (
            MEDIAPIPE % "node_options { [type.googleapis.com/mediapipe.GateCalculatorOptions] { alow: true } }",
            ["error"],
        ),
        ('node { name: "x" op: "NoOp" colour: 1 }', ["error"]),
    ],
)
def test_only_a_slip_or_a_wrong_value_is_an_error(text, severities):
    assert [each.severity for each in pbtxt.check(text, ignore="duplicate-blob")] == severities


def test_own_options_extend_the_bundled_schema(run, write):
    write(
        "calculators/mine.proto",
        'syntax = "proto2"; package mediapipe; import "mediapipe/framework/calculator.proto"; '
        "message Mine { extend CalculatorOptions { optional Mine ext = 20999; } optional int32 size = 1; }",
    )
    assert found(MEDIAPIPE % (OPTIONS % ("Mine", 'size: "big"')), path="a.pbtxt") == [("error", "value-type")]


@pytest.mark.parametrize(
    ("file_name", "name"), [("a.onnx", "onnx.ModelProto"), ("fingerprint.pb", "tensorflow.FingerprintDef")]
)
def test_a_binary_file_is_known_by_its_name(write, file_name, name):
    message = pbtxt.loads(SAMPLES[name])
    assert pbtxt.load(write(file_name, message.SerializeToString())) == message


@pytest.mark.parametrize("pattern", ["a.b", "*.b", "a*", "a*a", "*ab*b", "a*b*a*"])
def test_usual_names_match_as_globs_do(pattern):
    index = MarkIndex([Bundle("Test", "test", "", [Root("Any", file_names=(pattern,))])])
    names = ["".join(letters) for length in range(6) for letters in product("aB.", repeat=length)]
    assert [name for name in names if index.named(name)] == [name for name in names if fnmatch(name.lower(), pattern)]

"""The schemas that come with pbtxt and have no rules of their own. scripts/bundle_catalogue.py makes the files here."""

from __future__ import annotations

import os

from pbtxt.kinds.catalogue.releases import RELEASES
from pbtxt.schema.bundle import Bundle, Root


def _bundle(name: str, title: str, package: str, *roots: Root) -> Bundle:
    return Bundle(title, package, os.path.join(os.path.dirname(__file__), f"{name}.binpb"), roots, RELEASES[name])


def _each(names: str) -> tuple[str, ...]:
    return tuple(names.split())


CATALOGUE = [
    _bundle(
        "triton",
        "Triton",
        "inference",
        Root(
            "ModelConfig",
            marks=_each(
                "max_batch_size input.dims output.dims instance_group dynamic_batching sequence_batching "
                "ensemble_scheduling version_policy model_warmup default_model_filename model_transaction_policy "
                "model_metrics.metric_control model_repository_agents.agents optimization.execution_accelerators"
            ),
            weak_marks=_each("backend platform parameters.value.string_value response_cache.enable"),
            file_names=_each("config.pbtxt"),
        ),
    ),
    _bundle(
        "mediapipe",
        "MediaPipe",
        "mediapipe",
        Root(
            "CalculatorGraphConfig",
            marks=_each("node.calculator"),
            weak_marks=_each("input_stream output_stream input_side_packet"),
        ),
    ),
    _bundle(
        "detection",
        "TensorFlow's object detection API",
        "object_detection.protos",
        Root(
            "TrainEvalPipelineConfig",
            marks=_each(
                "model.ssd model.faster_rcnn model.center_net train_input_reader eval_input_reader "
                "train_config.fine_tune_checkpoint"
            ),
            file_names=_each("*pipeline*.config"),
            shared_suffix=".config",
        ),
        Root(
            "StringIntLabelMap",
            weak_marks=_each("item.name item.display_name"),
            needs=_each("item.id"),
            file_names=_each("*label*.pbtxt"),
        ),
    ),
    _bundle(
        "caffe",
        "Caffe",
        "caffe",
        Root(
            "NetParameter",
            marks=_each("layer.bottom layer.top layers.bottom layers.top input_dim input_shape.dim"),
            weak_marks=_each("layer.type"),
            file_names=_each("*deploy*.prototxt train_val.prototxt *.caffemodel"),
        ),
        Root(
            "SolverParameter",
            marks=_each("base_lr lr_policy snapshot_prefix solver_mode test_iter"),
            weak_marks=_each("train_net max_iter"),
            file_names=_each("*solver*.prototxt"),
        ),
    ),
    _bundle(
        "onnx",
        "ONNX",
        "onnx",
        Root("ModelProto", marks=_each("ir_version opset_import graph.node.op_type"), file_names=_each("*.onnx")),
        Root("GraphProto", marks=_each("node.op_type")),
        Root("NodeProto", weak_marks=_each("op_type"), needs=_each("output")),
        Root("TensorProto", weak_marks=_each("raw_data float_data int64_data"), needs=_each("data_type")),
    ),
    _bundle(
        "serving",
        "TensorFlow Serving",
        "tensorflow.serving",
        Root("ModelServerConfig", marks=_each("model_config_list"), file_names=_each("models.config")),
        Root(
            "BatchingParameters",
            marks=_each(
                "max_batch_size.value batch_timeout_micros.value max_enqueued_batches.value num_batch_threads.value"
            ),
            file_names=_each("batching_parameters.* batching.config"),
        ),
        Root("MonitoringConfig", marks=_each("prometheus_config.enable prometheus_config.path")),
        Root("PlatformConfigMap", marks=_each("platform_configs.value.source_adapter_config")),
    ),
    _bundle(
        "metadata",
        "tensorflow-metadata",
        "tensorflow.metadata.v0",
        Root(
            "Schema",
            marks=_each(
                "feature.presence feature.value_count feature.int_domain feature.float_domain string_domain.value "
                "tensor_representation_group"
            ),
            weak_marks=_each("feature.type"),
            needs=_each("feature.name"),
            file_names=_each("schema.pbtxt"),
        ),
        Root(
            "DatasetFeatureStatisticsList",
            marks=_each("datasets.features.num_stats datasets.features.string_stats"),
            weak_marks=_each("datasets.num_examples"),
        ),
        Root("Anomalies", marks=_each("anomaly_info anomaly_name_format")),
    ),
    _bundle(
        "tensorboard",
        "TensorBoard",
        "tensorboard.projector",
        Root(
            "ProjectorConfig",
            marks=_each("embeddings.tensor_name embeddings.tensor_path embeddings.metadata_path"),
            file_names=_each("projector_config.pbtxt"),
        ),
    ),
    _bundle(
        "tensorflow",
        "TensorFlow",
        "tensorflow",
        Root(
            "ConfigProto",
            marks=_each(
                "allow_soft_placement log_device_placement gpu_options graph_options.rewrite_options "
                "intra_op_parallelism_threads inter_op_parallelism_threads"
            ),
            weak_marks=_each("device_count graph_options"),
        ),
        Root(
            "CheckpointState",
            marks=_each("all_model_checkpoint_paths"),
            weak_marks=_each("model_checkpoint_path"),
            file_names=_each("checkpoint"),
        ),
        Root("Example", marks=_each("features.feature.key")),
        Root("SequenceExample", marks=_each("feature_lists.feature_list"), weak_marks=_each("context.feature.key")),
        Root(
            "FingerprintDef",
            marks=_each("saved_model_checksum graph_def_program_hash signature_def_hash"),
            file_names=_each("fingerprint.pb fingerprint.pbtxt"),
        ),
        Root("tf2xla.Config", marks=_each("feed.id.node_name fetch.id.node_name")),
    ),
    Bundle(
        "protobuf",
        "google.protobuf",
        "",
        [
            Root("FileDescriptorSet", weak_marks=_each("file.message_type file.enum_type file.syntax")),
            Root("FileDescriptorProto", weak_marks=_each("message_type.name enum_type.value")),
            Root("DescriptorProto", weak_marks=_each("field.number"), needs=_each("name field.label")),
            Root(
                "Struct",
                weak_marks=_each(
                    "fields.value.string_value fields.value.number_value fields.value.bool_value "
                    "fields.value.struct_value fields.value.list_value"
                ),
            ),
        ],
        is_exact=True,
    ),
]

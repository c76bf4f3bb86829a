"""The schemas that come with pbtxt and have no rules of their own. scripts/bundle_catalogue.py makes the files here."""

import os

from pbtxt.kinds.catalogue.releases import RELEASES
from pbtxt.schema.bundle import Bundle, Root


def bundled(path: str, title: str, package: str, *roots: Root) -> Bundle:
    """`path` leads from the folder of the kinds to a descriptor set, and has no suffix."""
    file = os.path.join(os.path.dirname(os.path.dirname(__file__)), f"{path}.binpb")
    return Bundle(title, package, file, roots, RELEASES[os.path.basename(path)])


def words(names: str) -> tuple[str, ...]:
    return tuple(names.split())


CATALOGUE = [
    bundled(
        "catalogue/onnx",
        "ONNX",
        "onnx",
        Root("ModelProto", marks=words("ir_version opset_import graph.node.op_type"), file_names=words("*.onnx")),
        Root("GraphProto", marks=words("node.op_type")),
        Root("NodeProto", weak_marks=words("op_type"), needs=words("output")),
        Root("TensorProto", weak_marks=words("raw_data float_data int64_data"), needs=words("data_type")),
    ),
    bundled(
        "catalogue/serving",
        "TensorFlow Serving",
        "tensorflow.serving",
        Root("ModelServerConfig", marks=words("model_config_list"), file_names=words("models.config")),
        Root(
            "BatchingParameters",
            marks=words(
                "max_batch_size.value batch_timeout_micros.value max_enqueued_batches.value num_batch_threads.value"
            ),
            file_names=words("batching_parameters.* batching.config"),
        ),
        Root("MonitoringConfig", marks=words("prometheus_config.enable prometheus_config.path")),
        Root("PlatformConfigMap", marks=words("platform_configs.value.source_adapter_config")),
    ),
    bundled(
        "catalogue/metadata",
        "tensorflow-metadata",
        "tensorflow.metadata.v0",
        Root(
            "Schema",
            marks=words(
                "feature.presence feature.value_count feature.int_domain feature.float_domain string_domain.value "
                "tensor_representation_group"
            ),
            weak_marks=words("feature.type"),
            needs=words("feature.name"),
            file_names=words("schema.pbtxt"),
        ),
        Root(
            "DatasetFeatureStatisticsList",
            marks=words("datasets.features.num_stats datasets.features.string_stats"),
            weak_marks=words("datasets.num_examples"),
        ),
        Root("Anomalies", marks=words("anomaly_info anomaly_name_format")),
    ),
    bundled(
        "catalogue/tensorboard",
        "TensorBoard",
        "tensorboard.projector",
        Root(
            "ProjectorConfig",
            marks=words("embeddings.tensor_name embeddings.tensor_path embeddings.metadata_path"),
            file_names=words("projector_config.pbtxt"),
        ),
    ),
    bundled(
        "catalogue/tensorflow",
        "TensorFlow",
        "tensorflow",
        Root(
            "ConfigProto",
            marks=words(
                "allow_soft_placement log_device_placement gpu_options graph_options.rewrite_options "
                "intra_op_parallelism_threads inter_op_parallelism_threads"
            ),
            weak_marks=words("device_count graph_options"),
        ),
        Root(
            "CheckpointState",
            marks=words("all_model_checkpoint_paths"),
            weak_marks=words("model_checkpoint_path"),
            file_names=words("checkpoint"),
        ),
        Root("Example", marks=words("features.feature.key")),
        Root("SequenceExample", marks=words("feature_lists.feature_list"), weak_marks=words("context.feature.key")),
        Root(
            "FingerprintDef",
            marks=words("saved_model_checksum graph_def_program_hash signature_def_hash"),
            file_names=words("fingerprint.pb fingerprint.pbtxt"),
        ),
        Root("tf2xla.Config", marks=words("feed.id.node_name fetch.id.node_name")),
    ),
    Bundle(
        "protobuf",
        "google.protobuf",
        "",
        [
            Root("FileDescriptorSet", weak_marks=words("file.message_type file.enum_type file.syntax")),
            Root("FileDescriptorProto", weak_marks=words("message_type.name enum_type.value")),
            Root("DescriptorProto", weak_marks=words("field.number"), needs=words("name field.label")),
            Root(
                "Struct",
                weak_marks=words(
                    "fields.value.string_value fields.value.number_value fields.value.bool_value "
                    "fields.value.struct_value fields.value.list_value"
                ),
            ),
        ],
        is_exact=True,
    ),
]

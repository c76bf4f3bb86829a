"""Regenerate the bundled descriptors. Run it with a Python that has tensorflow-cpu installed."""

import importlib
from pathlib import Path

import tensorflow as tf
from google.protobuf import descriptor_pb2

PACKAGE = Path(__file__).resolve().parent.parent / "src" / "pbtxt" / "kinds" / "tensorflow"
ROOT_MODULES = [
    "tensorflow.core.protobuf.saved_model_pb2",
    "tensorflow.core.framework.api_def_pb2",
    # What collections hold as bytes.
    "tensorflow.core.protobuf.control_flow_pb2",
    "tensorflow.core.protobuf.queue_runner_pb2",
]


def descriptors():
    """Every file follows its imports, so a pool can add them in order."""
    files = {}

    def add(file):
        if file.name not in files:
            for dependency in file.dependencies:
                add(dependency)
            files[file.name] = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)

    for module in ROOT_MODULES:
        add(importlib.import_module(module).DESCRIPTOR)
    return descriptor_pb2.FileDescriptorSet(file=files.values())


def main():
    (PACKAGE / "descriptors.binpb").write_bytes(descriptors().SerializeToString(deterministic=True))
    (PACKAGE / "release.py").write_text(
        '"""The TensorFlow release that the bundled data comes from. Written by scripts/bundle_tensorflow.py."""\n\n'
        f'TENSORFLOW_VERSION = "{tf.__version__}"\n'
        f"GRAPH_DEF_VERSION = {tf.version.GRAPH_DEF_VERSION}\n"
    )
    print(f"bundled the descriptors of TensorFlow {tf.__version__}")


if __name__ == "__main__":
    main()

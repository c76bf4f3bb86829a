"""Regenerate the bundled descriptors and op signatures. Run it with a Python that has tensorflow-cpu installed."""

import importlib
from pathlib import Path

import tensorflow as tf
from google.protobuf import descriptor_pb2
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session as c_api

PACKAGE = Path(__file__).resolve().parent.parent / "src" / "pbtxt" / "kinds" / "tensorflow"
ROOT_MODULES = ["tensorflow.core.protobuf.saved_model_pb2", "tensorflow.core.framework.api_def_pb2"]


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


def signatures():
    ops = op_def_pb2.OpList.FromString(c_api.TF_GetBuffer(c_api.TF_GetAllOpList()))
    for op in ops.op:
        op.ClearField("summary")
        op.ClearField("description")
        if op.HasField("deprecation"):
            op.deprecation.ClearField("explanation")
        for part in (*op.input_arg, *op.output_arg, *op.attr):
            part.ClearField("description")
    ops.op.sort(key=lambda op: op.name)
    return ops


def main():
    ops = signatures()
    (PACKAGE / "descriptors.binpb").write_bytes(descriptors().SerializeToString(deterministic=True))
    (PACKAGE / "ops.binpb").write_bytes(ops.SerializeToString(deterministic=True))
    (PACKAGE / "release.py").write_text(
        '"""The TensorFlow release that the bundled data comes from. Written by scripts/bundle_tensorflow.py."""\n\n'
        f'TENSORFLOW_VERSION = "{tf.__version__}"\n'
        f"GRAPH_DEF_VERSION = {tf.version.GRAPH_DEF_VERSION}\n"
    )
    print(f"bundled {len(ops.op)} ops of TensorFlow {tf.__version__}")


if __name__ == "__main__":
    main()

"""TensorFlow's message types, in a private pool so that TensorFlow itself can be imported beside us."""

from __future__ import annotations

import os
from functools import cache

from pbtxt.schema.pool import Descriptor, Proto, Schema, class_of


@cache
def tensorflow_schema() -> Schema:
    with open(os.path.join(os.path.dirname(__file__), "tensorflow.binpb"), "rb") as file:
        return Schema([file.read()])


@cache
def message_class(name: str) -> Proto:
    """The class of a bundled type, given without its package: `message_class("GraphDef")`."""
    return class_of(tensorflow_schema().pool.FindMessageTypeByName(f"tensorflow.{name}"))


def is_bundled(descriptor: Descriptor) -> bool:
    return descriptor.file.name.startswith("tensorflow/") and descriptor.file.pool is tensorflow_schema().pool

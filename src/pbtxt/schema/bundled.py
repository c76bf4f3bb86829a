"""TensorFlow's message types, in a private pool so that TensorFlow itself can be imported beside us."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Classes built at run time have no static type.
Proto = Any


def pool_of(descriptor_set: bytes) -> descriptor_pool.DescriptorPool:
    """A new pool holding a serialized FileDescriptorSet whose files follow their imports."""
    files = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file:
        files.Add(file)
    return files


@cache
def descriptor_set() -> bytes:
    with open(os.path.join(os.path.dirname(__file__), "tensorflow.binpb"), "rb") as file:
        return file.read()


@cache
def pool() -> descriptor_pool.DescriptorPool:
    return pool_of(descriptor_set())


@cache
def message_class(name: str) -> Proto:
    """The class of a bundled type, given without its package: `message_class("GraphDef")`."""
    return message_factory.GetMessageClass(pool().FindMessageTypeByName(f"tensorflow.{name}"))

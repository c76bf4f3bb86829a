"""TensorFlow's message types, in a private pool so that TensorFlow itself can be imported beside us."""

from __future__ import annotations

import os
from functools import cache, lru_cache

from pbtxt.schema.pool import Descriptor, Proto, Schema, class_of, find_message, is_repeated


@cache
def tensorflow_schema() -> Schema:
    with open(os.path.join(os.path.dirname(__file__), "descriptors.binpb"), "rb") as file:
        return Schema([file.read()])


@cache
def message_class(name: str) -> Proto:
    """The class of a bundled type, given without its package: `message_class("GraphDef")`."""
    return class_of(tensorflow_schema().pool.FindMessageTypeByName(f"tensorflow.{name}"))


# The fields that we go by, all of which TensorFlow has had since before 1.0 or since the type came to be.
_NEEDED = {
    "GraphDef": ("node", "library", "versions"),
    "NodeDef": ("name", "op", "input", "attr"),
    "AttrValue": ("list", "tensor", "shape", "func", "placeholder"),
    "TensorProto": ("dtype", "tensor_shape", "tensor_content"),
    "TensorShapeProto": ("dim", "unknown_rank"),
    "OpList": ("op",),
    "OpDef": ("name", "input_arg", "output_arg", "attr"),
    "FunctionDefLibrary": ("function",),
    "FunctionDef": ("signature",),
    "GradientDef": ("function_name",),
    "ApiDef": ("graph_op_name",),
    "MetaGraphDef": ("meta_info_def", "graph_def"),
    "MetaGraphDef.MetaInfoDef": ("stripped_op_list",),
    "SavedModel": ("meta_graphs",),
}


@lru_cache(maxsize=1024)
def short_name(descriptor: Descriptor) -> str:
    """`GraphDef` for tensorflow.GraphDef of any version and pool. Empty for a type that at most shares its name."""
    package, _, name = str(descriptor.full_name).partition(".")
    return name if package == "tensorflow" and (is_bundled(descriptor) or _agrees_with_bundle(descriptor)) else ""


def _agrees_with_bundle(descriptor: Descriptor) -> bool:
    """Whether its bytes mean the same when they are read as the bundled type."""
    pairs = [(descriptor, find_message(tensorflow_schema().pool, descriptor.full_name))]
    for own, bundled in pairs:
        if bundled is None or own.full_name != bundled.full_name:
            return False
        if not all(name in own.fields_by_name for name in _NEEDED.get(own.full_name.removeprefix("tensorflow."), ())):
            return False
        for field in own.fields:
            other = bundled.fields_by_number.get(field.number) or bundled.fields_by_name.get(field.name)
            if other and _identity(field) != _identity(other):
                return False
            if other and field.message_type and (pair := (field.message_type, other.message_type)) not in pairs:
                pairs.append(pair)
    return True


def _identity(field: Descriptor) -> tuple[object, ...]:
    return field.name, field.number, field.type, is_repeated(field)


def is_bundled(descriptor: Descriptor) -> bool:
    return descriptor.file.name.startswith("tensorflow/") and descriptor.file.pool is tensorflow_schema().pool

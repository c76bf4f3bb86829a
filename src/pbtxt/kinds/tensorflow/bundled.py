"""TensorFlow's message types, in a private pool so that TensorFlow itself can be imported beside us."""

import os

from pbtxt.kinds.tensorflow.release import TENSORFLOW_VERSION
from pbtxt.schema.bundle import Bundle, Root

# In the order in which TensorFlow looks for them.
SAVED_MODEL_NAMES = ("saved_model.pb", "saved_model.pbtxt")
# The number of that field of a SavedModel.
META_GRAPHS = 2
_ROOTS = (
    Root(
        "GraphDef",
        marks=("node.op", "library.function", "versions.producer"),
        weak_marks=("node", "versions", "library"),
        is_binary=True,
        is_offered=True,
    ),
    Root("OpList", marks=("op.input_arg", "op.output_arg"), weak_marks=("op",), is_binary=True, is_offered=True),
    Root("ApiDefs", marks=("op.graph_op_name",), is_binary=True),
    Root(
        "SavedModel", marks=("saved_model_schema_version", "meta_graphs"), is_binary=True, model_files=SAVED_MODEL_NAMES
    ),
    Root("MetaGraphDef", marks=("meta_info_def", "graph_def.node"), is_binary=True),
    Root("FunctionDefLibrary", marks=("function.signature", "function.node_def"), is_binary=True),
    Root("FunctionDef", marks=("node_def.op",), weak_marks=("signature.input_arg", "signature.output_arg")),
    Root("OpDef", marks=("input_arg", "output_arg")),
    Root("NodeDef", weak_marks=("attr.key", "op"), needs=("name", "op")),
)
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
_DESCRIPTORS = os.path.join(os.path.dirname(__file__), "descriptors.binpb")

BUNDLE = Bundle("TensorFlow", "tensorflow", _DESCRIPTORS, _ROOTS, TENSORFLOW_VERSION, _NEEDED, is_exact=True)
message_class = BUNDLE.message_class
short_name = BUNDLE.short_name

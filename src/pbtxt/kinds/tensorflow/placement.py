"""Which nodes TensorFlow's placer sees. What XLA compiles needs no kernel, and nor does what never runs."""

import re
from collections.abc import Iterable

from pbtxt.kinds.tensorflow.functions import Function
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.nodes import NodeSpec

_XLA_SWITCHES = ("_XlaMustCompile", "_XlaCompile")
_XLA_MARKS = ("_tpu_replicate", "_xla_compile_id", "_replication_info", "_xla_compile_device_type")
# These have the functions that they name compiled.
_COMPILING_OPS = ("Xla", "_Xla", "TPU", "_TPU")


def is_compiled(spec: NodeSpec) -> bool:
    attrs = spec.attrs
    return any(name in attrs and attrs[name].b for name in _XLA_SWITCHES) or any(name in attrs for name in _XLA_MARKS)


def device_type(device: str) -> str:
    """Such as "GPU". Empty if a device names none."""
    found = re.search(r"(?i)(?:^|/)(?:device:(\w+)|([cg]pu)\b)", device) if device else None
    return (found[1] or found[2]).upper() if found else ""


def placed_functions(graph: Graph, entry_points: Iterable[str]) -> set[Function]:
    """Those that the graph's nodes or other `entry_points` lead to, other than through compiled code."""
    names = [*entry_points, *_called_by({evaluation.call.spec for evaluation in graph.body.distinct})]
    placed: set[Function] = set()
    for name in names:
        function = graph.library.by_name.get(name)
        if function and function not in placed and not _is_exempt(function):
            placed.add(function)
            names += _called_by(function.specs)
    return placed


def _called_by(specs: Iterable[NodeSpec]) -> list[str]:
    plain = [spec for spec in specs if not (is_compiled(spec) or spec.op.startswith(_COMPILING_OPS))]
    return [name for spec in plain for name in spec.mentions]


def _is_exempt(function: Function) -> bool:
    attrs = function.proto.attr
    # Keras saves a layer once for each device, and TensorFlow picks the function that the machine can run.
    is_an_alternative = "api_preferred_device" in attrs and attrs["api_preferred_device"].s != b"CPU"
    return is_an_alternative or any(name in attrs and attrs[name].b for name in _XLA_SWITCHES)

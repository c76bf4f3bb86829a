"""The facts about a model that `pbtxt info` prints."""

from math import prod
from typing import NamedTuple

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph, commonest_first, tags_of
from pbtxt.kinds.tensorflow.graph import Graph, resolve
from pbtxt.kinds.tensorflow.nodes import Node
from pbtxt.kinds.tensorflow.protos import MetaGraphDef, TensorInfo
from pbtxt.kinds.tensorflow.provenance import home_of
from pbtxt.kinds.tensorflow.summary.ends import VARIABLE_OPS, Ends, is_captured_variable
from pbtxt.kinds.tensorflow.tensors import Shape, element_width, shape_of, shape_of_tensor

# These signatures are the loader's, and not for callers.
LOADERS_SIGNATURES = ("__saved_model_init_op", "__saved_model_train_op")
# Constants of other dtypes are sizes, axes and names.
_WEIGHT_DTYPES = {
    dtypes.NUMBERS[name]
    for name in (
        "float",
        "double",
        "half",
        "bfloat16",
        "int8",
        "uint8",
        "qint8",
        "quint8",
        "qint16",
        "quint16",
        "qint32",
    )
}


class NamedTensor(NamedTuple):
    name: str
    dtype: int
    shape: Shape


class Entry(NamedTuple):
    """A signature: its tensors by their keys."""

    inputs: dict[str, NamedTensor]
    outputs: dict[str, NamedTensor]


class Model:
    def __init__(self, held: EmbeddedGraph, graph: Graph) -> None:
        self._graph = graph
        self.tags = tags_of(held)
        self.functions = list(graph.library.by_name)
        nodes = [*graph.body.nodes, *[node for function in graph.library.functions for node in function.nodes]]
        self.ops = commonest_first(node.spec.op for node in nodes)
        self.devices = commonest_first(node.spec.device for node in nodes if node.spec.device)
        signatures = sorted(MetaGraphDef.FromString(held.signatures).signature_def.items())
        self.signatures = {
            name: Entry(self._keyed(dict(each.inputs)), self._keyed(dict(each.outputs)))
            for name, each in signatures
            if name not in LOADERS_SIGNATURES
        }
        self.inputs, self.outputs = self._ends_of_signatures() if self.signatures else self._likely_ends()
        variables = _variables(nodes)
        self.variables = len(variables)
        # In a graph that was dumped from a running session, variables come as arguments.
        self.is_frozen = not variables and "ReadVariableOp" not in self.ops
        self.parameters, self.parameter_bytes = _totals(variables or _constants(nodes))
        # Each with where it is to be had, if that is known.
        self.foreign_ops = {op: home_of(op, None) for op in self.ops if self._is_foreign(op)}

    def _is_foreign(self, op: str) -> bool:
        signature = self._graph.scope.catalogue.get(op)
        return op not in self._graph.library.by_name and (signature is None or signature.is_embedded)

    def _keyed(self, infos: dict[str, TensorInfo]) -> dict[str, NamedTensor]:
        """A sparse or ragged tensor is given as its parts."""
        found: dict[str, NamedTensor] = {}
        for key, info in sorted(infos.items()):
            if info.HasField("composite_tensor"):
                found |= self._keyed({f"{key}[{at}]": each for at, each in enumerate(info.composite_tensor.components)})
            elif info.HasField("coo_sparse"):
                for field, name in info.coo_sparse.ListFields():
                    found[f"{key}.{field.name.removesuffix('_tensor_name')}"] = self._inferred(name)
            elif info.HasField("tensor_shape"):
                found[key] = NamedTensor(info.name, info.dtype, shape_of(info.tensor_shape))
            else:
                found[key] = self._inferred(info.name)
        return found

    def _inferred(self, name: str) -> NamedTensor:
        tensors = resolve(self._graph.body, name)[1]
        return NamedTensor(name, tensors[0].dtype, tensors[0].shape) if tensors else NamedTensor(name, 0, None)

    def _ends_of_signatures(self) -> tuple[list[NamedTensor], list[NamedTensor]]:
        inputs = {each.name: each for entry in self.signatures.values() for each in entry.inputs.values()}
        outputs = {each.name: each for entry in self.signatures.values() for each in entry.outputs.values()}
        return list(inputs.values()), list(outputs.values())

    def _likely_ends(self) -> tuple[list[NamedTensor], list[NamedTensor]]:
        body = self._graph.body

        def tensors_of(index: int) -> list[NamedTensor]:
            count = len(body.evaluations[index].outputs.tensors or ()) or 1
            return [self._inferred(f"{body.names[index]}:{port}") for port in range(count)]

        ends = Ends(body)
        inputs = [each for index in ends.inputs for each in tensors_of(index)]
        return inputs, [each for index in ends.outputs for each in tensors_of(index)]


def _totals(tensors: list[tuple[int, Shape]]) -> tuple[int | None, int | None]:
    """How many values and bytes they hold, if every shape is known."""
    values = size = 0
    for dtype, shape in tensors:
        if shape is None or None in shape:
            return None, None
        count = prod([each or 0 for each in shape])
        values, size = values + count, size + count * (element_width(dtype) or 0)
    return values, size


def _variables(nodes: list[Node]) -> list[tuple[int, Shape]]:
    """Handles of one shared name are one variable."""
    found: dict[bytes | str, tuple[int, Shape]] = {}
    for node in nodes:
        if is_captured_variable(node):
            found[node.name] = (dtypes.UNKNOWN, None)
        elif node.spec.op in VARIABLE_OPS:
            attrs = node.spec.attrs
            name = ("shared_name" in attrs and attrs["shared_name"].s) or node.name
            is_whole = "dtype" in attrs and "shape" in attrs
            found[name] = (attrs["dtype"].type, shape_of(attrs["shape"].shape)) if is_whole else (0, None)
    return list(found.values())


def _constants(nodes: list[Node]) -> list[tuple[int, Shape]]:
    values = [node.spec.attrs.get("value") for node in nodes if node.spec.op == "Const"]
    tensors = [value.tensor for value in values if value is not None]
    return [(each.dtype, shape_of_tensor(each)) for each in tensors if each.dtype in _WEIGHT_DTYPES]

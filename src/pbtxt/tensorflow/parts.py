"""The nodes, edges and tensors of a graph, as the library shows them."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.nodes import CONTROL
from pbtxt.kinds.tensorflow.protos import AttrValue
from pbtxt.kinds.tensorflow.tensors import Shape


class Tensor(NamedTuple):
    """None stands for what is unknown: the dtype, the rank, or a size."""

    name: str
    dtype: str | None
    shape: Shape


class Node(NamedTuple):
    """`inputs` are spelled as in the file. `outputs` is empty for an op that is not known. `attrs` are for reading."""

    name: str
    op: str
    device: str
    inputs: tuple[str, ...]
    outputs: tuple[Tensor, ...]
    attrs: Mapping[str, AttrValue]


class Edge(NamedTuple):
    """`position` is the index among the inputs of `target`. A control edge has no tensor."""

    source: str
    target: str
    position: int
    tensor: Tensor | None


def tensor(name: str, dtype: int, shape: Shape) -> Tensor:
    return Tensor(name, dtypes.name(dtypes.base(dtype)) if dtype else None, shape)


def nodes_of(body: Body) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for node, evaluation in zip(body.nodes, body.evaluations, strict=True):
        tensors = enumerate(evaluation.outputs.tensors or ())
        outputs = tuple([tensor(f"{node.name}:{port}", each.dtype, each.shape) for port, each in tensors])
        spec = node.spec
        found.setdefault(
            node.name, Node(node.name, spec.op, spec.device, tuple(node.inputs), outputs, MappingProxyType(spec.attrs))
        )
    return found


def edges_of(body: Body) -> list[Edge]:
    edges = []
    for node, evaluation in zip(body.nodes, body.evaluations, strict=True):
        carried = dict(zip(evaluation.positions, evaluation.tensors, strict=True))
        for position, (source, port) in enumerate(zip(node.sources, node.wiring.ports, strict=True)):
            name = f"{source}:{port}" if isinstance(port, int) else source + port
            known = None if port == CONTROL else carried.get(position)
            edges.append(Edge(source, node.name, position, known and tensor(name, known.dtype, known.shape)))
    return edges

"""The names by which users point at a graph's tensors."""

from typing import NamedTuple

from pbtxt.diagnostics import LONGEST, Error, plural, shorten
from pbtxt.kinds.tensorflow.graph import resolve
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.nodes import split_input
from pbtxt.kinds.tensorflow.values import UNKNOWN_TENSOR, Tensor
from pbtxt.slips import did_you_mean


class NoSuchName(Error):
    """Another meta graph of the file may have it."""


class TensorName(NamedTuple):
    node: str
    port: int

    def __str__(self) -> str:
        return f"{self.node}:{self.port}"


def tensor_name(text: str) -> TensorName:
    """The port of a control input is CONTROL."""
    node, port = split_input(text, in_function=False)
    return TensorName(node, int(port))


def find_tensor(nodes: NodeList, text: str) -> TensorName:
    """By `node`, `node:1`, or its key in a signature."""
    index, name = nodes.body.index, tensor_name(text.removeprefix("^"))
    if name.node not in index:
        name = tensor_name(_signature_keys(nodes).get(text, text))
    if name.node not in index or not name.node:
        raise NoSuchName(f"there is no node `{shorten(name.node, LONGEST)}`{_where_else(nodes, name.node)}")
    tensors = nodes.body.outputs[name.node].tensors
    if tensors is not None and name.port >= max(len(tensors), 1):
        raise Error(f"there is no `{name}`: that node has {plural(len(tensors), 'output')}")
    return name


def tensor_of(nodes: NodeList, name: TensorName) -> Tensor:
    return (resolve(nodes.body, str(name))[1] or [UNKNOWN_TENSOR])[0]


def _signature_keys(nodes: NodeList) -> dict[str, str]:
    """Those of the default signature win."""
    signatures = sorted(
        nodes.meta_graph.signature_def.items(), key=lambda pair: (pair[0] == "serving_default", pair[0])
    )
    return {
        key: info.name for _, each in signatures for side in (each.inputs, each.outputs) for key, info in side.items()
    }


def _where_else(nodes: NodeList, name: str) -> str:
    for function in nodes.graph.library.functions:
        if any(node.name == name for node in function.nodes):
            return f" in the graph itself, only in its function `{function.name}`"
    endings = [each for each in nodes.body.index if each.endswith(f"/{name}") or each.startswith(f"{name}/")]
    near = did_you_mean(name, [*nodes.body.index, *_signature_keys(nodes)])
    return near or (f"; did you mean `{endings[-1]}`?" if endings else "")

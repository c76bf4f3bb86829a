"""Giving placeholders new shapes, and bringing the shapes that are recorded downstream up to date."""

from collections.abc import Iterator, Mapping
from functools import cache

from pbtxt.diagnostics import Error
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.consumers import downstream
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.nodes import Node, NodeSpec, Wiring
from pbtxt.kinds.tensorflow.protos import TensorShapeProto
from pbtxt.kinds.tensorflow.shapes.algebra import compatible, merge
from pbtxt.kinds.tensorflow.summary.ends import PLACEHOLDERS
from pbtxt.kinds.tensorflow.tensors import Shape
from pbtxt.kinds.tensorflow.transform.names import TensorName, find_tensor, tensor_of
from pbtxt.kinds.tensorflow.transform.recorded_shapes import ATTR, recorded, stripped
from pbtxt.kinds.tensorflow.transform.signatures import follow_shapes
from pbtxt.kinds.tensorflow.transform.spelling import set_attr, shape_text, shapes_text
from pbtxt.kinds.tensorflow.values import Outputs
from pbtxt.message.changes import Change, Remove


def set_shapes(graph: NodeList, shapes: Mapping[str, Shape]) -> Iterator[Change]:
    by_index = {_placeholder(graph, name): shape for name, shape in shapes.items()}
    old = {index: tensor_of(graph, TensorName(graph.nodes[index].name, 0)).shape for index in by_index}
    # If sizes are only filled in, all that was recorded still holds.
    only_adds = all(compatible(old[at], new) and merge(old[at], new) == new for at, new in by_index.items())
    affected = sorted(downstream(graph.body, by_index))
    nodes = [_with_shape(graph.nodes[at], by_index[at]) if at in by_index else graph.nodes[at] for at in affected]
    fresh = graph.graph.afresh(nodes)

    def updated(inferred: Shape, was: Shape) -> Shape:
        return merge(inferred, was) if only_adds and compatible(inferred, was) else inferred

    @cache
    def new_value(spec: NodeSpec, outputs: Outputs) -> str | None:
        """Empty where the attr must go, and None where it stays."""
        if (was := recorded(spec)) is None or (outputs.tensors is None and only_adds):
            return None
        if outputs.tensors is None or len(outputs.tensors) != len(was):
            return ""
        now = [updated(tensor.shape, shape) for tensor, shape in zip(outputs.tensors, was, strict=True)]
        return None if now == was else shapes_text(now)

    def new_shape(name: TensorName, was: Shape) -> Shape:
        if name.node not in fresh.index:
            return was
        tensors = fresh.outputs[name.node].tensors or ()
        return updated(tensors[name.port].shape if 0 <= name.port < len(tensors) else None, was)

    yield from (set_attr(graph, at, "shape", f"shape {shape_text(new)}") for at, new in by_index.items())
    for index, node, evaluation in zip(affected, nodes, fresh.evaluations, strict=True):
        if (value := new_value(node.spec, evaluation.outputs)) is not None:
            yield set_attr(graph, index, ATTR, value) if value else Remove(graph.place_of(index, "attr", ATTR))
    yield from follow_shapes(graph, new_shape)
    if not only_adds:
        yield from _forget_in_functions(
            graph, {name for spec in {node.spec for node in nodes} for name in spec.mentions}
        )


def _placeholder(graph: NodeList, name: str) -> int:
    index = graph.body.index[find_tensor(graph, name).node]
    if (op := graph.nodes[index].spec.op) not in PLACEHOLDERS:
        raise Error(f"`{name}` is a {op}, not a placeholder; to make it one, name it among the inputs too")
    return index


def _with_shape(node: Node, shape: Shape) -> Node:
    proto = node.spec.to_proto()
    sizes = [{"size": -1 if size is None else size} for size in shape or ()]
    proto.attr["shape"].shape.CopyFrom(TensorShapeProto(dim=sizes, unknown_rank=shape is None))
    wiring = Wiring(NodeSpec(proto.SerializeToString()), node.wiring.ports)
    return Node(node.name, node.inputs, node.sources, wiring, node.well_named)


def _forget_in_functions(graph: NodeList, called: set[str]) -> Iterator[Change]:
    """Other callers may share a function, so its shapes are removed rather than replaced."""
    reached = graph.graph.library.reachable(called)
    for nodes in graph.with_functions():
        if nodes.function is None or nodes.function not in reached:
            continue
        proto = nodes.function.proto
        yield from stripped(nodes)
        if "_input_shapes" in proto.attr:
            yield Remove((*nodes.owner, "attr", "_input_shapes"))
        for index, arg in enumerate(proto.signature.input_arg):
            if index in proto.arg_attr and ATTR in proto.arg_attr[index].attr and arg.type != dtypes.RESOURCE:
                yield Remove((*nodes.owner, "arg_attr", index, "value", "attr", ATTR))

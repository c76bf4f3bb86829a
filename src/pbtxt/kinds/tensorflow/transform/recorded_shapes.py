"""Adding and removing `_output_shapes`."""

from collections.abc import Iterator, Sequence
from functools import cache

from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.nodes import NodeSpec
from pbtxt.kinds.tensorflow.tensors import Shape, shape_of
from pbtxt.kinds.tensorflow.transform.spelling import set_attr, shapes_text
from pbtxt.message.changes import Change, Remove

ATTR = "_output_shapes"


def recorded(spec: NodeSpec) -> Sequence[Shape] | None:
    return [shape_of(each) for each in spec.attrs[ATTR].list.shape] if ATTR in spec.attrs else None


def strip_shapes(top: NodeList) -> Iterator[Change]:
    return (change for nodes in top.with_functions() for change in stripped(nodes))


def stripped(nodes: NodeList) -> Iterator[Change]:
    holders = [index for index, node in enumerate(nodes.nodes) if ATTR in node.spec.attrs]
    return (Remove(nodes.place_of(index, "attr", ATTR)) for index in holders)


def add_shapes(top: NodeList) -> Iterator[Change]:
    """A function gets only what holds whoever calls it."""

    @cache
    def new_value(evaluation: Evaluation) -> str:
        shapes = [each.shape for each in evaluation.outputs.tensors or ()]
        is_news = shapes and not evaluation.shape_error and shapes != recorded(evaluation.call.spec)
        return shapes_text(shapes) if is_news else ""

    for nodes in top.with_functions():
        body = top.graph.alone(nodes.function) if nodes.function else nodes.body
        yield from (
            set_attr(nodes, index, ATTR, new_value(evaluation)) for index, _, evaluation in body.where(new_value)
        )

"""Attrs and shapes as text format, for changes to carry."""

from collections.abc import Iterable

from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.tensors import Shape
from pbtxt.message.changes import Append, Change, Replace
from pbtxt.syntax.literals import quote


def shape_text(shape: Shape) -> str:
    if shape is None:
        return "{ unknown_rank: true }"
    return "{ " + "".join([f"dim {{ size: {-1 if size is None else size} }} " for size in shape]) + "}"


def shapes_text(shapes: Iterable[Shape]) -> str:
    return "list { " + "".join([f"shape {shape_text(each)} " for each in shapes]) + "}"


def attr_text(key: str, value: str) -> str:
    return f"attr {{ key: {quote(key)} value {{ {value} }} }}"


def set_attr(nodes: NodeList, index: int, key: str, value: str) -> Change:
    """`value` is the inside of an AttrValue."""
    if key in nodes.nodes[index].spec.attrs:
        return Replace(nodes.place_of(index, "attr", key), f"{{ key: {quote(key)} value {{ {value} }} }}")
    return Append(nodes.place_of(index), attr_text(key, value))

"""What counts as a difference between graphs and op lists."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import Message

from pbtxt.kinds.tensorflow import attrs, numbering, tensors
from pbtxt.kinds.tensorflow.bundled import short_name
from pbtxt.kinds.tensorflow.catalogue import Catalogue, Signature
from pbtxt.kinds.tensorflow.protos import NodeDef, TensorProto
from pbtxt.message.diff import Differ, Difference
from pbtxt.message.fields import FieldInfo

_UNORDERED = ("NodeDef", "FunctionDef", "GradientDef", "OpDef", "OpDef.AttrDef", "ApiDef")
_INPUTS_SHOWN = 12
_VALUES_SHOWN = 4


def _type_name(value: Any) -> str:
    return short_name(value.DESCRIPTOR) if isinstance(value, Message) else ""


class GraphDiffer(Differ):
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        # Nodes that differ in the same way, but for their names and inputs, are compared once.
        self._known: dict[tuple[bytes, ...], list[Difference]] = {}

    def key(self, value: Any) -> str | None:
        name = _type_name(value)
        if name == "NodeDef":
            return str(value.name)
        if name == "FunctionDef":
            return str(value.signature.name)
        if name in ("GradientDef", "ApiDef"):
            return str(value.function_name if name == "GradientDef" else value.graph_op_name)
        return super().key(value)

    def order_matters(self, value: Any) -> bool:
        return _type_name(value) not in _UNORDERED

    def show(self, value: Any, field: FieldInfo | None) -> str:
        name = _type_name(value)
        if name == "NodeDef":
            return f"{value.op}({', '.join(value.input[:_INPUTS_SHOWN])})"
        if name in ("OpDef", "FunctionDef"):
            return Signature(value if name == "OpDef" else value.signature).one_line()
        if name == "AttrValue":
            return attrs.show(value)
        return tensors.describe(value) if name == "TensorProto" else super().show(value, field)

    def messages(self, old: Any, new: Any, path: str) -> Iterator[Difference]:
        name = _type_name(old)
        if name == "NodeDef":
            yield from self._nodes(old, new, path)
        elif name == "TensorProto" and (summary := _tensor_summary(old, new)) is not None:
            if summary:
                yield Difference(
                    "changed",
                    path,
                    tensors.describe(old, _VALUES_SHOWN),
                    tensors.describe(new, _VALUES_SHOWN),
                    summary.strip(),
                )
        elif name == "AttrValue" and old.HasField("tensor") and new.HasField("tensor"):
            yield from self.messages(old.tensor, new.tensor, path)
        elif name == "AttrValue" and attrs.show(old) != attrs.show(new):
            yield Difference("changed", path, attrs.show(old), attrs.show(new))
        elif name != "AttrValue" or {attrs.kind_of(old), attrs.kind_of(new)} != {"nothing", "an empty list"}:
            if name in ("GraphDef", "MetaGraphDef"):
                _even_names(old, new)
            if name == "FunctionDef":
                numbering.even_function(old, new)
            if name == "GraphDef":
                # An empty library is as good as none.
                for graph in (old, new):
                    graph.library.SetInParent()
                    graph.versions.SetInParent()
            yield from super().messages(old, new, path)

    def _nodes(self, old: NodeDef, new: NodeDef, path: str) -> Iterator[Difference]:
        if _wiring(old) != _wiring(new):
            yield Difference("rewired", path, f"({', '.join(old.input)})", f"({', '.join(new.input)})")
        if old.name != new.name:
            yield Difference("changed", f"{path}.name".lstrip("."), old.name, new.name)
        for node in (old, new):
            node.ClearField("name")
            node.ClearField("input")
        key = (old.SerializeToString(deterministic=True), new.SerializeToString(deterministic=True))
        if key not in self._known:
            self._even_defaults(old, new)
            self._known[key] = list(super().messages(old, new, ""))
        yield from (each._replace(path=f"{path}.{each.path}".strip(".")) for each in self._known[key])

    def _even_defaults(self, *nodes: NodeDef) -> None:
        """An attr that one side leaves out has its default there."""
        for node, other in (nodes, nodes[::-1]):
            signature = self._catalogue.get(node.op)
            for name, default in signature.defaults if signature else ():
                if name not in node.attr and name in other.attr:
                    node.attr[name].MergeFromString(default.SerializeToString())
                elif name in node.attr and node.op != other.op and name not in other.attr:
                    if attrs.same_value(node.attr[name], default):
                        del node.attr[name]


def _even_names(old: Any, new: Any) -> None:
    """Gives the old side's functions and tables the names that they have on the new side."""
    is_meta = _type_name(old) == "MetaGraphDef"
    graphs = (old.graph_def, new.graph_def) if is_meta else (old, new)
    if names := numbering.counterparts(*graphs):
        numbering.rename_in_graph(graphs[0], names)
        if is_meta:
            numbering.rename_in_objects(old, names)
    numbering.even_table_names(*graphs)


def _wiring(node: NodeDef) -> tuple[list[str], set[str]]:
    """`x` and `x:0` are one input, and control inputs have no order."""
    data = [each.removesuffix(":0") if each.count(":") == 1 else each for each in node.input if each[:1] != "^"]
    return data, {each for each in node.input if each[:1] == "^"}


def _tensor_summary(old: TensorProto, new: TensorProto) -> str | None:
    """Empty if the values are the same, blank if the shapes say it all, and None if the values cannot be read."""
    if old.dtype != new.dtype or tensors.shape_of(old.tensor_shape) != tensors.shape_of(new.tensor_shape):
        return " "
    pair = tensors.comparable_values(old, new)
    if pair is None:
        return None
    left, right, repeats = pair
    unequal = [(a, b) for a, b in zip(left, right, strict=True) if (a != b or not a) and tensors.differ(a, b)]
    if not unequal:
        return ""
    count = len(unequal) + (repeats if tensors.differ(left[-1], right[-1]) else 0)
    summary = f"{count} of {tensors.element_count(old)} values differ"
    gaps = [] if isinstance(left[0], bytes | bool) else [gap for a, b in unequal if (gap := abs(a - b)) == gap]
    return f"{summary}, by at most {max(gaps):.6g}" if gaps else summary

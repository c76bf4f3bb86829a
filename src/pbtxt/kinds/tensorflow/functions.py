"""A graph's function library."""

from functools import cached_property

from google.protobuf.message import DecodeError

from pbtxt.kinds.reach import reached_from
from pbtxt.kinds.tensorflow.attrs import nested_values
from pbtxt.kinds.tensorflow.catalogue import Signature
from pbtxt.kinds.tensorflow.nodes import Node, NodeReader, NodeSpec, Wiring
from pbtxt.kinds.tensorflow.protos import AttrValue, FunctionDef, GradientDef
from pbtxt.schema.shallow import CHUNKS, shallow_class

DIRECT_CALLS = ("PartitionedCall", "StatefulPartitionedCall")
_LibraryParts = shallow_class([("function", 1, CHUNKS), ("gradient", 2, CHUNKS)])
_FunctionParts = shallow_class([("signature", 1, CHUNKS), ("node_def", 3, CHUNKS)])


class Function:
    def __init__(self, chunk: bytes, reader: NodeReader) -> None:
        self.chunk = chunk
        parts = _FunctionParts.FromString(chunk)
        self.nodes = reader.read(parts.node_def[:])
        self.signature_bytes = b"".join(parts.signature)
        parts.ClearField("node_def")
        # Everything but the nodes.
        self.proto = FunctionDef.FromString(parts.SerializeToString())
        self.signature = Signature(self.proto.signature, is_function=True)
        self.name = self.signature.name
        self.specs = list(dict.fromkeys([node.wiring.spec for node in self.nodes]))
        self.edge_count = sum([len(node.inputs) for node in self.nodes])

    @cached_property
    def placeholders(self) -> set[str]:
        return {name for spec in self.specs for _, name in spec.placeholders}

    @cached_property
    def mentions(self) -> set[str]:
        return {name for spec in self.specs for name in spec.mentions}

    @cached_property
    def outright_calls(self) -> list[str]:
        """The ops and functions that it runs whatever its inputs are."""
        return [name for spec in self.specs for name in spec.mentions[: 2 if spec.op in DIRECT_CALLS else 1]]

    def bound_size(self, bindings: dict[str, AttrValue]) -> int:
        """About how many bytes `bound_nodes` copies."""
        if not bindings:
            return 0
        sizes: dict[str, int] = {name: value.ByteSize() for name, value in bindings.items()}
        generic = [spec for spec in self.specs if spec.placeholders] if self.placeholders & sizes.keys() else []
        filled = sum(sizes.get(name, 0) for spec in generic for _, name in spec.placeholders)
        return sum(sizes.values()) + filled + sum(len(spec.data) for spec in generic)

    def bound_nodes(self, bindings: dict[str, AttrValue]) -> list[Node] | None:
        """The nodes with the caller's attrs in place of placeholders. None if they would nest too deep for protobuf."""
        if not bindings or not self.placeholders & bindings.keys():
            return self.nodes
        try:
            specs = {spec: _bound_spec(spec, bindings) for spec in self.specs if spec.placeholders}
        except DecodeError:
            return None
        return [
            Node(node.name, node.inputs, node.sources, Wiring(specs[node.spec], node.wiring.ports), node.well_named)
            if node.spec in specs
            else node
            for node in self.nodes
        ]

    def is_same_as(self, other: Function) -> bool:
        first, second = (FunctionDef.FromString(each.chunk) for each in (self, other))
        for proto in (first, second):
            proto.node_def.sort(key=lambda node: node.name)
        return bool(first == second)


def _bound_spec(spec: NodeSpec, bindings: dict[str, AttrValue]) -> NodeSpec:
    proto = spec.to_proto()
    for value in [each for outer in proto.attr.values() for each in nested_values(outer)]:
        if value.HasField("placeholder") and value.placeholder in bindings:
            value.CopyFrom(bindings[value.placeholder])
    return NodeSpec(proto.SerializeToString())


class Library:
    def __init__(self, data: bytes, reader: NodeReader, earlier: Library | None) -> None:
        self.data = data
        parts = _LibraryParts.FromString(data)
        known = {function.chunk: function for function in earlier.functions} if earlier else {}
        self.functions: list[Function] = [
            known.pop(chunk) if chunk in known else Function(chunk, reader) for chunk in parts.function
        ]
        self.by_name = {function.name: function for function in reversed(self.functions)}
        self.positions = {function: index for index, function in enumerate(self.functions)}
        self.gradients = [GradientDef.FromString(chunk) for chunk in parts.gradient]

    def reachable(self, names: set[str]) -> set[Function]:
        return reached_from(self._named(names), lambda function: self._named(function.mentions))

    def reaching_changes(self, earlier: Library) -> set[str] | None:
        """The names of the functions that are edited, or use one that is. None if placeholders could hide a use."""
        if earlier is self:
            return set()
        if any(function.placeholders for function in [*self.functions, *earlier.functions]):
            return None
        edited = {each.name for each in self.positions.keys() ^ earlier.positions.keys()}
        edited |= {name for name, function in self.by_name.items() if earlier.by_name.get(name) is not function}
        users: dict[str, list[str]] = {}
        for function in self.functions:
            for name in function.mentions & self.by_name.keys():
                users.setdefault(name, []).append(function.name)
        return reached_from(edited, lambda name: users.get(name, ()))

    def _named(self, names: set[str]) -> list[Function]:
        return [self.by_name[name] for name in names if name in self.by_name]

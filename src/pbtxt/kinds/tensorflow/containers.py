"""The graphs and nodes inside a message."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

from google.protobuf.message import Message

from pbtxt import wire
from pbtxt.kinds.tensorflow.bundled import META_GRAPHS, message_class, short_name
from pbtxt.kinds.tensorflow.catalogue import Catalogue
from pbtxt.kinds.tensorflow.protos import GraphDef, NodeDef, OpList
from pbtxt.message.place import Place
lazy from pbtxt.kinds.tensorflow.protos import MetaGraphDef, SavedModel

GRAPH_TYPES = ("GraphDef", "MetaGraphDef", "SavedModel", "FunctionDefLibrary", "FunctionDef", "NodeDef")
# Field numbers, with which messages are cut and wrapped as bytes. Decoding a large graph would copy it for nothing.
_NODE, _LIBRARY = 1, 2
_FUNCTION = 1
_META_INFO, _GRAPH_DEF, _SIGNATURE_DEF = 1, 2, 5
_STRIPPED_OP_LIST, _TAGS = 2, 4


class EmbeddedGraph(NamedTuple):
    """A graph's bytes. `place` leads to it, and `wrapping` is the part of a place within it that the file lacks."""

    data: bytes
    place: Place = ()
    wrapping: Place = ()
    # Of a MetaGraphDef: its place, and the bytes of its stripped op list, of its `signature_def` entries and of it all.
    meta_place: Place = ()
    ops: bytes = b""
    signatures: bytes = b""
    meta_graph: bytes = b""

    def in_file(self, place: Place) -> Place:
        """Where a place in the GraphDef is."""
        return self.place + place[len(self.wrapping) :]


def graphs_in(data: bytes, type_name: str) -> list[EmbeddedGraph]:
    if type_name == "GraphDef":
        return [EmbeddedGraph(data)]
    if type_name == "NodeDef":
        return [EmbeddedGraph(_as_field(_NODE, data), wrapping=("node", 0))]
    if type_name == "FunctionDefLibrary":
        return [EmbeddedGraph(_as_field(_LIBRARY, data), wrapping=("library",))]
    if type_name == "FunctionDef":
        return [EmbeddedGraph(_as_field(_LIBRARY, _as_field(_FUNCTION, data)), wrapping=("library", "function", 0))]
    if type_name == "MetaGraphDef":
        return [_meta_graph(data, ())]
    if type_name == "SavedModel":
        return [_meta_graph(each, ("meta_graphs", index)) for index, each in enumerate(wire.values(data, META_GRAPHS))]
    return []


def _as_field(number: int, data: bytes) -> bytes:
    return wire.delimited(wire.tag(number, wire.LENGTH), data)


def without_nodes(graph: bytes) -> GraphDef:
    """Nor has its library any functions. What is left takes little room."""
    rest = _without(graph, _NODE, _LIBRARY)
    libraries = [_as_field(_LIBRARY, _without(each, _FUNCTION)) for each in wire.values(graph, _LIBRARY)]
    return GraphDef.FromString(b"".join([rest, *libraries]))


def _without(data: bytes, *numbers: int) -> bytes:
    """The other strings and messages of a message."""
    fields = [(key >> wire.TYPE_BITS, a, b) for key, a, b in wire.records(data) if key & wire.TYPE_MASK == wire.LENGTH]
    return b"".join([_as_field(number, data[start:end]) for number, start, end in fields if number not in numbers])


def _meta_info(meta_graph: bytes) -> bytes:
    return b"".join(wire.values(meta_graph, _META_INFO))


def tags_of(held: EmbeddedGraph) -> list[str]:
    return [each.decode() for each in wire.values(_meta_info(held.meta_graph), _TAGS)]


def served(graphs: list[EmbeddedGraph]) -> int:
    """The index of the meta graph that is served, or else of the first."""
    return next((index for index, each in enumerate(graphs) if "serve" in tags_of(each)), 0)


def around_graph(held: EmbeddedGraph) -> MetaGraphDef:
    """The signatures, saver, collections and objects. Empty for a graph that stands alone."""
    meta_graph = cast("MetaGraphDef", message_class("MetaGraphDef").FromString(held.meta_graph))
    meta_graph.ClearField("graph_def")
    meta_graph.ClearField("meta_info_def")
    return meta_graph


def _meta_graph(data: bytes, place: Place) -> EmbeddedGraph:
    ops = b"".join(wire.values(_meta_info(data), _STRIPPED_OP_LIST))
    signatures = b"".join([_as_field(_SIGNATURE_DEF, entry) for entry in wire.values(data, _SIGNATURE_DEF)])
    return EmbeddedGraph(
        b"".join(wire.values(data, _GRAPH_DEF)), (*place, "graph_def"), (), place, ops, signatures, data
    )


def with_own_ops(catalogue: Catalogue, ops: bytes) -> Catalogue:
    """A stripped op list defines the ops that we lack. For the others, TensorFlow goes by its own."""
    new = [op for op in OpList.FromString(ops).op if not catalogue.get(op.name)]
    return catalogue.adding(new, is_embedded=True) if new else catalogue


def nodes_in(message: Message) -> Iterator[NodeDef]:
    """Every node of a message of one of the GRAPH_TYPES, function bodies included."""
    return (node for _, node in placed_nodes(message))


def placed_nodes(message: Message, place: Place = ()) -> Iterator[tuple[Place, NodeDef]]:
    if short_name(message.DESCRIPTOR) == "NodeDef":
        yield place, cast("NodeDef", message)
        return
    for field, value in message.ListFields():
        if not field.message_type or short_name(field.message_type) not in GRAPH_TYPES:
            continue
        if not field.is_repeated:
            yield from placed_nodes(value, (*place, field.name))
            continue
        places = [((*place, field.name, index), each) for index, each in enumerate(value)]
        if short_name(field.message_type) == "NodeDef":
            yield from places
        else:
            yield from (found for inner, each in places for found in placed_nodes(each, inner))


def commonest_first(names: Iterable[str]) -> dict[str, int]:
    """How many nodes have each op or device. Equal counts go by name."""
    return dict(sorted(Counter(names).items(), key=lambda pair: (-pair[1], pair[0])))


def catalogue_for(message: Message, catalogue: Catalogue) -> Catalogue:
    """The catalogue with the ops that a SavedModel or MetaGraphDef brings along."""
    name = short_name(message.DESCRIPTOR)
    meta_graphs = [cast("MetaGraphDef", message)] if name == "MetaGraphDef" else []
    for meta_graph in cast("SavedModel", message).meta_graphs if name == "SavedModel" else meta_graphs:
        catalogue = with_own_ops(catalogue, meta_graph.meta_info_def.stripped_op_list.SerializeToString())
    return catalogue

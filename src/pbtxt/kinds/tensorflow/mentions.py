"""Every place where a node, a function or an op's attr is named."""

from __future__ import annotations

import re
from collections.abc import Iterator

from google.protobuf.message import Message

from pbtxt.kinds.tensorflow.bundled import short_name
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph
from pbtxt.kinds.tensorflow.editor.snapshot import GraphSnapshot
from pbtxt.kinds.tensorflow.functions import Function
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.nodes import Node, split_input
from pbtxt.kinds.tensorflow.protos import MetaGraphDef, OpDef
from pbtxt.kinds.tensorflow.rules.ops import REFERENCES, arguments
from pbtxt.message.names import Mention, Symbol
from pbtxt.message.place import Place
from pbtxt.schema.pool import is_repeated

# The fields of a MetaGraphDef, outside its graph, that name a tensor or node, and those that name a function.
_TENSOR_FIELDS = {
    *("TensorInfo.name", "CollectionDef.NodeList.value", "SaverDef.filename_tensor_name"),
    *("SaverDef.save_tensor_name", "SaverDef.restore_op_name", "TensorInfo.CooSparse.values_tensor_name"),
    *("TensorInfo.CooSparse.indices_tensor_name", "TensorInfo.CooSparse.dense_shape_tensor_name"),
}
_FUNCTION_FIELDS = {
    *(
        "NameAttrList.name",
        "GradientDef.function_name",
        "GradientDef.gradient_func",
        "SavedFunction.concrete_functions",
    ),
    *("SavedBareConcreteFunction.concrete_function_name", "SavedObjectGraph.concrete_functions"),
    *("CapturedTensor.concrete_function", "SavedResource.concrete_function"),
}


def mentions(snapshot: GraphSnapshot, name: str) -> list[Mention]:
    """Of every symbol that has this name."""
    if not name:
        return []
    found: list[Mention] = []
    for held, graph in snapshot.graphs:
        dropped = len(held.wrapping)
        own = [each._replace(place=held.place + each.place[dropped:]) for each in _in_graph(graph, name, held.place)]
        found += own + list(_in_meta_graph(held, name))
    if snapshot.type_name(snapshot.root) in ("OpList", "OpDef"):
        whole = snapshot.message_at(snapshot.root)
        for place, op in (
            [(("op", at), op) for at, op in enumerate(whole.op)] if hasattr(whole, "op") else [((), whole)]
        ):
            found += _in_signature(op, place, Symbol("attr", name, place))
            if op.name == name:
                found.append(Mention(Symbol("op", name, place), (*place, "name"), defines=True))
    return found


def _strings(message: Message, place: Place) -> Iterator[tuple[Place, str, str | bytes]]:
    """Each string in a message, with its place and the name of its field. A map's keys go by the map's name."""
    for field, value in message.ListFields():
        label = f"{short_name(field.containing_type)}.{field.name}"
        is_map = field.message_type is not None and field.message_type.GetOptions().map_entry
        for key, each in value.items() if is_map else enumerate(value) if is_repeated(field) else [(None, value)]:
            at = (*place, field.name) if key is None else (*place, field.name, key)
            if is_map:
                yield (*at, "key"), label, str(key)
                at = (*at, "value")
            if isinstance(each, str | bytes):
                yield at, f"{label}.value" if is_map else label, each
            elif hasattr(each, "ListFields") and short_name(each.DESCRIPTOR) != "TensorProto":
                yield from _strings(each, at)


def _tensor_mention(symbol: Symbol, place: Place, text: str, in_function: bool) -> list[Mention]:
    if split_input(text, in_function)[0] != symbol.name:
        return []
    before = "^" if text[:1] == "^" and not text.startswith(symbol.name) else ""
    return [Mention(symbol, place, before, text[len(before) + len(symbol.name) :])]


def _in_nodes(nodes: list[Node], place: Place, symbol: Symbol, in_function: bool) -> Iterator[Mention]:
    name = symbol.name
    for index, node in enumerate(nodes):
        if node.name == name:
            yield Mention(symbol, (*place, index, "name"), defines=True)
        for position, text in enumerate(node.inputs) if name in node.sources else ():
            yield from _tensor_mention(symbol, (*place, index, "input", position), text, in_function)
        for position, other in node.wiring.spec.colocations:
            if other == name:
                yield Mention(symbol, (*place, index, "attr", "_class", "value", "list", "s", position), "loc:@")


def _calls(nodes: list[Node], place: Place, graph: Graph, name: str, scope: Place) -> Iterator[Mention]:
    """The function of this name where nodes call it, and its attrs of this name where they set those."""
    functions = graph.library.by_name
    specs = {node.wiring.spec for node in nodes}
    calling = {spec for spec in specs if not functions.keys().isdisjoint(spec.mentions)}
    for index, node in enumerate(nodes) if calling else ():
        if node.spec not in calling:
            continue
        strings = {at: (label, text) for at, label, text in _strings(node.spec.proto, (*place, index))}
        for at, (label, text) in strings.items():
            if text != name:
                continue
            if label in ("NodeDef.op", "NameAttrList.name") and name in functions:
                yield Mention(Symbol("function", name, scope), at)
            elif label in ("NodeDef.attr", "NameAttrList.attr"):
                callee = str(strings.get((*at[:-3], "op" if label == "NodeDef.attr" else "name"), ("", ""))[1])
                if callee in functions and name in functions[callee].signature.attrs:
                    yield Mention(Symbol("attr", name, _function_place(graph, functions[callee], scope)), at)


def _function_place(graph: Graph, function: Function, scope: Place = ()) -> Place:
    return (*scope, "library", "function", graph.library.positions[function])


def _in_graph(graph: Graph, name: str, scope: Place) -> Iterator[Mention]:
    yield from _in_nodes(graph.body.nodes, ("node",), Symbol("node", name, scope), in_function=False)
    yield from _calls(graph.body.nodes, ("node",), graph, name, scope)
    for function in graph.library.functions:
        place = _function_place(graph, function)
        if function.name == name:
            yield Mention(Symbol("function", name, scope), (*place, "signature", "name"), defines=True)
        yield from _in_function(function, place, name, scope + place)
        yield from _calls(function.nodes, (*place, "node_def"), graph, name, scope)
    for index, gradient in enumerate(graph.library.gradients):
        places = [at for at, _, text in _strings(gradient, ("library", "gradient", index)) if text == name]
        yield from (Mention(Symbol("function", name, scope), at) for at in places)


def _in_function(function: Function, place: Place, name: str, scope: Place) -> Iterator[Mention]:
    node, attr, proto = Symbol("node", name, scope), Symbol("attr", name, scope), function.proto
    for index, arg in enumerate(proto.signature.input_arg):
        if arg.name == name:
            yield Mention(node, (*place, "signature", "input_arg", index, "name"), defines=True)
    yield from _in_nodes(function.nodes, (*place, "node_def"), node, in_function=True)
    for field in ("ret", "control_ret"):
        for key, text in getattr(proto, field).items():
            yield from _tensor_mention(node, (*place, field, key, "value"), text, in_function=True)
    yield from _in_signature(proto.signature, (*place, "signature"), attr)
    for index, each in enumerate(function.nodes) if name in function.placeholders else ():
        strings = _strings(each.spec.proto, (*place, "node_def", index))
        yield from (
            Mention(attr, at) for at, label, text in strings if (label, text) == ("AttrValue.placeholder", name)
        )


def _in_signature(op: OpDef, place: Place, symbol: Symbol) -> Iterator[Mention]:
    for index, attr in enumerate(op.attr):
        if attr.name == symbol.name:
            yield Mention(symbol, (*place, "attr", index, "name"), defines=True)
    for at, arg in arguments(op):
        yield from (Mention(symbol, (*place, *at, key)) for key in REFERENCES if getattr(arg, key) == symbol.name)


def _meta_strings(held: EmbeddedGraph) -> Iterator[tuple[Place, str, str | bytes]]:
    meta_graph = MetaGraphDef.FromString(held.meta_graph)
    meta_graph.ClearField("graph_def")
    meta_graph.ClearField("meta_info_def")
    return _strings(meta_graph, held.meta_place)


def _in_meta_graph(held: EmbeddedGraph, name: str) -> Iterator[Mention]:
    for place, label, text in _meta_strings(held):
        if label in _TENSOR_FIELDS and isinstance(text, str):
            yield from _tensor_mention(Symbol("node", name, held.place), place, text, in_function=False)
        elif label in _FUNCTION_FIELDS and text == name:
            yield Mention(Symbol("function", name, held.place), place)


def is_named_in_bytes(snapshot: GraphSnapshot, symbol: Symbol) -> bool:
    """Whether a collection holds serialized messages, such as variables, that name the node."""
    pattern = re.compile(rb"(?s)[\0-\x7f]" + re.escape(symbol.name.encode()) + rb"(?::[0-9]|[\0-\x2c]|\Z)")
    helds = [held for held, _ in snapshot.graphs if held.place == symbol.scope]
    blobs = [
        text for held in helds for _, label, text in _meta_strings(held) if label == "CollectionDef.BytesList.value"
    ]
    return symbol.kind == "node" and any(isinstance(blob, bytes) and pattern.search(blob) for blob in blobs)

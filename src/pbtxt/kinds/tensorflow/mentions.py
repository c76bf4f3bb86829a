"""Every place where a node, a function or an op's attr is named."""

from collections.abc import Iterator, Set

from google.protobuf.message import Message

from pbtxt.kinds.tensorflow.functions import Function
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.nodes import split_input
from pbtxt.kinds.tensorflow.protos import ApiDefs, OpDef
from pbtxt.kinds.tensorflow.rules.ops import REFERENCES, arguments
from pbtxt.message.names import Mention, Symbol
from pbtxt.message.place import Place
from pbtxt.message.strings import String, strings_in

COLOCATED = "loc:@"
# The fields of a MetaGraphDef, outside its graph, that name a tensor or node, and those that name a function.
_TENSOR_FIELDS = {
    *("TensorInfo.name", "CollectionDef.NodeList.value", "SaverDef.filename_tensor_name"),
    *("SaverDef.save_tensor_name", "SaverDef.restore_op_name", "TensorInfo.CooSparse.values_tensor_name"),
    *("TensorInfo.CooSparse.indices_tensor_name", "TensorInfo.CooSparse.dense_shape_tensor_name"),
    "SavedConstant.operation",
}
_FUNCTION_FIELDS = {
    *("NameAttrList.name", "SavedFunction.concrete_functions", "SavedBareConcreteFunction.concrete_function_name"),
    *("SavedObjectGraph.concrete_functions", "CapturedTensor.concrete_function", "SavedResource.concrete_function"),
}


def mentions_in(top: NodeList, name: str) -> Iterator[Mention]:
    """Of every symbol that has this name, in a graph and its functions."""
    for nodes in top.with_functions():
        yield from node_mentions(nodes, {name})
        yield from _calls(nodes, name)
        if nodes.function:
            yield from _in_function(nodes, nodes.function, name)
    function = Symbol("function", name, top.held.place)
    for index, gradient in enumerate(top.graph.library.gradients):
        strings = _strings(gradient, top.held.in_file(("library", "gradient", index)))
        yield from (Mention(function, each.place) for each in strings if each.text == name)
    for place, field, text in _strings(top.meta_graph, top.held.meta_place):
        if field in _FUNCTION_FIELDS and text == name:
            yield Mention(function, place)


def node_mentions(nodes: NodeList, names: Set[str]) -> Iterator[Mention]:
    """Of these nodes, or a function's arguments. What collections hold as bytes is left to `serialized.py`."""
    for index, node in enumerate(nodes.nodes):
        if node.name in names:
            yield Mention(Symbol("node", node.name, nodes.owner), nodes.place_of(index, "name"), defines=True)
        for position, source in () if names.isdisjoint(node.sources) else enumerate(node.sources):
            if source in names:
                yield _tensor_mention(nodes, source, nodes.place_of(index, "input", position), node.inputs[position])
        for position, other in node.wiring.spec.colocations:
            if other in names:
                place = nodes.place_of(index, "attr", "_class", "value", "list", "s", position)
                yield Mention(Symbol("node", other, nodes.owner), place, COLOCATED)
    for index, arg in enumerate(nodes.function.proto.signature.input_arg) if nodes.function else ():
        if arg.name in names:
            place = (*nodes.owner, "signature", "input_arg", index, "name")
            yield Mention(Symbol("node", arg.name, nodes.owner), place, defines=True)
    yield from (each for each in outside_mentions(nodes) if each.symbol.name in names)


def outside_mentions(nodes: NodeList) -> list[Mention]:
    """Those that are in no node: a function's results, or a meta graph's signatures, saver and collections."""
    if nodes.function:
        results = [(field, getattr(nodes.function.proto, field)) for field in ("ret", "control_ret")]
        found = [((*nodes.owner, field, key, "value"), texts[key]) for field, texts in results for key in texts]
    else:
        strings = _strings(nodes.meta_graph, nodes.held.meta_place)
        found = [(place, str(text)) for place, field, text in strings if field in _TENSOR_FIELDS]
    in_function = nodes.function is not None
    return [_tensor_mention(nodes, split_input(text, in_function)[0], place, text) for place, text in found]


def _tensor_mention(nodes: NodeList, name: str, place: Place, text: str) -> Mention:
    before = "^" if text[:1] == "^" and not text.startswith(name) else ""
    return Mention(Symbol("node", name, nodes.owner), place, before, text[len(before) + len(name) :])


def _strings(message: Message, place: Place) -> Iterator[String]:
    return strings_in(message, place, skipped_types=("TensorProto",))


def _calls(nodes: NodeList, name: str) -> Iterator[Mention]:
    """The function of this name where nodes call it, and its attrs of this name where they set those."""
    functions = nodes.graph.library.by_name
    specs = {node.wiring.spec for node in nodes.nodes}
    calling = {spec for spec in specs if not functions.keys().isdisjoint(spec.mentions)}
    for index, node in enumerate(nodes.nodes) if calling else ():
        if node.spec not in calling:
            continue
        strings = {at: (label, text) for at, label, text in _strings(node.spec.to_proto(), nodes.place_of(index))}
        for at, (label, text) in strings.items():
            if text != name:
                continue
            if label in ("NodeDef.op", "NameAttrList.name") and name in functions:
                yield Mention(Symbol("function", name, nodes.held.place), at)
            elif label in ("NodeDef.attr", "NameAttrList.attr"):
                callee = str(strings.get((*at[:-3], "op" if label == "NodeDef.attr" else "name"), ("", ""))[1])
                if callee in functions and name in functions[callee].signature.attrs:
                    owner = NodeList(nodes.held, nodes.graph, functions[callee]).owner
                    yield Mention(Symbol("attr", name, owner), at)


def _in_function(nodes: NodeList, function: Function, name: str) -> Iterator[Mention]:
    signature, attr = (*nodes.owner, "signature"), Symbol("attr", name, nodes.owner)
    if function.name == name:
        yield Mention(Symbol("function", name, nodes.held.place), (*signature, "name"), defines=True)
    yield from attr_mentions(function.proto.signature, signature, attr)
    for index, each in enumerate(nodes.nodes) if name in function.placeholders else ():
        for place, field, text in _strings(each.spec.to_proto(), nodes.place_of(index)):
            if (field, text) == ("AttrValue.placeholder", name):
                yield Mention(attr, place)


def attr_mentions(op: OpDef, place: Place, symbol: Symbol) -> Iterator[Mention]:
    for index, attr in enumerate(op.attr):
        if attr.name == symbol.name:
            yield Mention(symbol, (*place, "attr", index, "name"), defines=True)
    for at, arg in arguments(op):
        yield from (Mention(symbol, (*place, *at, key)) for key in REFERENCES if getattr(arg, key) == symbol.name)


def op_mentions(top: NodeList, symbol: Symbol) -> Iterator[Mention]:
    """Of a custom op or one of its attrs, in a graph. The symbol's scope is the op's name."""
    for nodes in top.with_functions():
        for index, node in enumerate(nodes.nodes):
            if (node.spec.op,) != symbol.scope:
                continue
            if symbol.kind == "op":
                yield Mention(symbol, nodes.place_of(index, "op"))
            elif symbol.name in node.spec.attrs:
                yield Mention(symbol, nodes.place_of(index, "attr", symbol.name, "key"))


def api_def_mentions(api_defs: ApiDefs, symbol: Symbol) -> Iterator[Mention]:
    for index, op in enumerate(api_defs.op):
        if (op.graph_op_name,) != symbol.scope:
            continue
        if symbol.kind == "op":
            yield Mention(symbol, ("op", index, "graph_op_name"))
        else:
            positions = [at for at, attr in enumerate(op.attr) if attr.name == symbol.name]
            yield from (Mention(symbol, ("op", index, "attr", at, "name")) for at in positions)

"""Keeping what some outputs need, and cutting at inputs."""

from collections.abc import Iterator, Sequence, Set
from itertools import count

from pbtxt.diagnostics import Error
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.mentions import node_mentions, outside_mentions
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.serialized import serialized_in
from pbtxt.kinds.tensorflow.transform.names import TensorName, find_tensor, tensor_name, tensor_of
from pbtxt.kinds.tensorflow.transform.needs import Needs
from pbtxt.kinds.tensorflow.transform.signatures import follow_cut
from pbtxt.kinds.tensorflow.transform.spelling import attr_text, set_attr, shape_text
from pbtxt.message.changes import Append, Change, Remove, Replace
from pbtxt.syntax.literals import quote


def extract(
    graph: NodeList, outputs: Sequence[str] = (), inputs: Sequence[str] = (), fed_as: dict[str, str] | None = None
) -> Iterator[Change]:
    """Without `outputs`, only what served the `inputs` alone goes. `fed_as` gets each input's placeholder."""
    wanted = [find_tensor(graph, each) for each in outputs]
    fed = list(dict.fromkeys([find_tensor(graph, each) for each in inputs]))
    needs = Needs(graph, set(fed))
    if wanted:
        needs.add(wanted)
    else:
        upstream = Needs(graph)
        upstream.add(fed)
        needs.add_nodes(graph.body.index.keys() - upstream.nodes)
        needs.add(tensor_name(each.text) for each in outside_mentions(graph) if "outputs" in each.place)
    needs.add_upkeep()
    placeholders = _placeholder_names(graph, fed, needs.nodes)
    if fed_as is not None:
        fed_as.update({str(tensor): name for tensor, name in placeholders.items()})
    gone = graph.body.index.keys() - needs.nodes - set(placeholders.values())
    yield from (Remove(graph.place_of(index)) for index, node in enumerate(graph.nodes) if node.name in gone)
    for tensor, name in placeholders.items():
        yield from _as_placeholder(graph, tensor, name)
    yield from _unused_functions(graph, needs, all_unused=bool(wanted))
    yield from _stale_colocations(graph, needs.nodes, gone)
    yield from _stale_collections(graph, gone)
    yield from follow_cut(graph, gone, placeholders, wanted)


def _placeholder_names(graph: NodeList, fed: list[TensorName], kept: Set[str]) -> dict[TensorName, str]:
    """A node becomes the placeholder for its first output, unless it must stay for another."""
    names: dict[TensorName, str] = {}
    for tensor in fed:
        if tensor.port == 0 and tensor.node not in kept:
            names[tensor] = tensor.node
        else:
            candidates = (f"{tensor.node}_{tensor.port}" + (f"_{number}" if number else "") for number in count())
            names[tensor] = next(each for each in candidates if each not in graph.body.index)
    return names


def _as_placeholder(graph: NodeList, tensor: TensorName, name: str) -> Iterator[Change]:
    index, known = graph.body.index[tensor.node], tensor_of(graph, tensor)
    node = graph.nodes[index]
    if node.spec.op == "Placeholder":
        return
    if not known.dtype:
        raise Error(f"cannot cut at `{tensor}`: it has no dtype that is known; for a custom op, give `--ops`")
    if known.dtype == dtypes.RESOURCE:
        raise Error(f"cannot cut at `{tensor}`: it is a handle, which cannot be fed; name the node that reads it")
    if graph.body.outputs[tensor.node].frame:
        raise Error(f"cannot cut at `{tensor}`: it is inside a loop, where nothing can be fed")
    attrs = {
        "dtype": f"type: {dtypes.ENUM_NAMES[dtypes.base(known.dtype)]}",
        "shape": f"shape {shape_text(known.shape)}",
    }
    if name == tensor.node:
        yield Replace(graph.place_of(index, "op"), '"Placeholder"')
        yield from [Remove(graph.place_of(index, "input"))] if node.inputs else []
        yield from [
            Remove(graph.place_of(index, field))
            for field in ["experimental_type"]
            if node.spec.to_proto().HasField(field)
        ]
        yield from (Remove(graph.place_of(index, "attr", key)) for key in node.spec.attrs if key not in attrs)
        yield from (set_attr(graph, index, key, value) for key, value in attrs.items())
        return
    spelled = " ".join([attr_text(key, value) for key, value in attrs.items()])
    yield Append(graph.owner, f'node {{ name: {quote(name)} op: "Placeholder" {spelled} }}')
    for use in node_mentions(graph, {tensor.node}):
        if use.place[-2:-1] == ("input",) and tensor_name(use.text) == tensor:
            yield Replace(use.place, quote(name))


def _unused_functions(graph: NodeList, needs: Needs, all_unused: bool) -> Iterator[Change]:
    library = graph.graph.library
    unused = (set(library.functions) if all_unused else graph.graph.called) - needs.functions()
    names = {function.name for function in unused}
    for index, function in enumerate(library.functions):
        if function in unused:
            yield Remove(graph.held.in_file(("library", "function", index)))
    for index, gradient in enumerate(library.gradients):
        if gradient.function_name in names or gradient.gradient_func in names:
            yield Remove(graph.held.in_file(("library", "gradient", index)))


def _stale_colocations(graph: NodeList, kept: Set[str], gone: Set[str]) -> Iterator[Change]:
    for index, node, _ in graph.body.where(lambda evaluation: evaluation.call.spec.colocations):
        stale = [position for position, other in node.spec.colocations if other in gone] if node.name in kept else []
        if len(stale) == len(node.spec.attrs["_class"].list.s):
            yield Remove(graph.place_of(index, "attr", "_class"))
        else:
            yield from (Remove(graph.place_of(index, "attr", "_class", "value", "list", "s", at)) for at in stale)


def _stale_collections(graph: NodeList, gone: Set[str]) -> Iterator[Change]:
    """An importer fails on any entry that names a node which is not there."""
    for each in outside_mentions(graph):
        if each.symbol.name in gone and "collection_def" in each.place:
            yield Remove(each.place)
        elif each.symbol.name in gone and "saver_def" in each.place:
            yield Remove(each.place[:-1])
    yield from (Remove(each.place) for each in serialized_in(graph) if not gone.isdisjoint(each.nodes))

"""Renaming nodes."""

from collections import Counter
from collections.abc import Iterator, Mapping

from pbtxt.diagnostics import Error
from pbtxt.kinds.tensorflow.mentions import node_mentions
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.nodes import is_valid_name
from pbtxt.kinds.tensorflow.serialized import serialized_in
from pbtxt.message.changes import Change


def rename(nodes: NodeList, names: Mapping[str, str]) -> Iterator[Change]:
    """All at once, so two nodes can swap their names."""
    after = Counter(names.get(node.name, node.name) for node in nodes.nodes)
    for new in names.values():
        if not is_valid_name(new):
            raise Error(f"`{new}` is not a valid name for a node")
        if after[new] > 1:
            raise Error(f"the name `{new}` is taken")
    yield from (each.renamed(names[each.symbol.name]) for each in node_mentions(nodes, names.keys()))
    yield from rename_in_collections(nodes, names)


def rename_in_collections(nodes: NodeList, names: Mapping[str, str]) -> Iterator[Change]:
    for each in serialized_in(nodes):
        for name in filter(each.may_hide, names):
            raise Error(f"`{name}` is also named inside a serialized collection of a type that pbtxt does not know")
        yield from each.renamed(lambda name: names.get(name, name))

"""Letting the runtime place every node."""

from collections.abc import Iterator

from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.message.changes import Change, Remove


def clear_devices(top: NodeList) -> Iterator[Change]:
    for nodes in top.with_functions():
        yield from (
            Remove(nodes.place_of(index, "device")) for index, node in enumerate(nodes.nodes) if node.spec.device
        )

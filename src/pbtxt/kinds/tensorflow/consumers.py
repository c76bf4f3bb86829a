"""A graph's data edges, followed forwards."""

from collections import defaultdict
from collections.abc import Iterable

from pbtxt.kinds.reach import reached_from
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.nodes import CONTROL


def consumers_in(body: Body) -> dict[str, list[tuple[int, int]]]:
    """For each node's name: the index of each node that takes one of its outputs, and the position of that input."""
    consumers = defaultdict(list)
    for index, node in enumerate(body.nodes):
        for position, (source, port) in enumerate(zip(node.sources, node.wiring.ports, strict=True)):
            if port != CONTROL:
                consumers[source].append((index, position))
    return consumers


def downstream(body: Body, starts: Iterable[int]) -> set[int]:
    """With the starts themselves."""
    consumers = consumers_in(body)
    return reached_from(starts, lambda index: [consumer for consumer, _ in consumers[body.names[index]]])

"""Nets as nodes and edges to draw."""

from collections.abc import Sequence

from pbtxt.draw.diagram import Diagram, Edge
from pbtxt.kinds.wiring.net import Link, Net
from pbtxt.message.diff import numbered
from pbtxt.message.place import Place


class NetDiagram(Diagram):
    """Nets that are views of one file, such as its phases, are drawn as one."""

    control_edge = "back edge"

    def __init__(self, nets: Sequence[Net]) -> None:
        boxes: dict[Place, tuple[str, str]] = {}
        links: dict[tuple[Place, Place, Place], Link] = {}
        for net in nets:
            boxes |= {port.place: ("input", port.name) for port in net.inputs}
            boxes |= {
                part.place: (part.op, part.name or (part.outputs[0].name if part.outputs else part.op))
                for part in net.parts
            }
            for link in net.links:
                if link.source is None:
                    continue
                if link.part is None:
                    boxes[link.port.place] = ("output", link.port.name)
                start = link.source.port.place if link.source.part is None else net.parts[link.source.part].place
                end = link.port.place if link.part is None else net.parts[link.part].place
                links[start, end, link.port.place] = link
        self._places, self._links = list(boxes), list(links.values())
        indexes = {place: index for index, place in enumerate(boxes)}
        edges = [(indexes[start], indexes[end], at) for at, (start, end, _) in enumerate(links)]
        super().__init__((), numbered([name for _, name in boxes.values()]), [op for op, _ in boxes.values()], edges)

    def place_of(self, index: int) -> Place:
        return self._places[index]

    def is_control(self, edge: Edge) -> bool:
        return self._links[edge[2]].port.is_back_edge

    def edge_label(self, edge: Edge) -> str:
        return self._links[edge[2]].port.name

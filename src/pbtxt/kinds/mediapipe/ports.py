"""A graph's streams and side packets, which are written `TAG:index:name`."""

import re
from collections.abc import Iterable
from typing import Any

from pbtxt.kinds.wiring.net import Net, Part, Port
from pbtxt.message.names import Symbol
from pbtxt.message.place import Place

STREAM, SIDE_PACKET = "stream", "side packet"
FIELDS = {
    "input_stream": STREAM,
    "output_stream": STREAM,
    "input_side_packet": SIDE_PACKET,
    "output_side_packet": SIDE_PACKET,
}
NAME, TAG, INDEX = "[a-z_][a-z0-9_]*", "[A-Z_][A-Z0-9_]*", "(?:0|[1-9][0-9]{0,3}|10000)"
_PORT = re.compile(f"(?:({TAG}):(?:({INDEX}):)?)?{NAME}")
_TAG_INDEX = re.compile(f"({TAG})?(?::({INDEX}))?")
# The repeated fields that hold parts, each with the field that says what a part is.
PARTS = {"node": "calculator", "packet_generator": "packet_generator", "status_handler": "status_handler"}

# A tag, which may be empty, and an index.
Slot = tuple[str, int]


def slots_of(texts: Iterable[str]) -> list[Slot | None]:
    """None for one that is malformed. Those without a tag are numbered in order."""
    slots: list[Slot | None] = []
    untagged = 0
    for text in texts:
        if (found := _PORT.fullmatch(text)) is None:
            slots.append(None)
        elif found[1]:
            slots.append((found[1], int(found[2] or 0)))
        else:
            slots.append(("", untagged))
            untagged += 1
    return slots


def slot_named(tag_index: str) -> Slot | None:
    found = _TAG_INDEX.fullmatch(tag_index)
    return found and (found[1] or "", int(found[2] or 0))


def show(slot: Slot) -> str:
    """As `tag_index` has it."""
    return f"{slot[0]}:{slot[1]}" if slot[1] or not slot[0] else slot[0]


def ports_of(message: Any, field: str, place: Place) -> list[Port]:
    ports = []
    for index, text in enumerate(getattr(message, field, ())):
        tag, colon, name = text.rpartition(":")
        # Whoever starts the graph may give any side packet.
        is_optional = field == "input_side_packet"
        ports.append(Port(Symbol(FIELDS[field], name), (*place, field, index), tag + colon, is_optional=is_optional))
    return ports


def part_of(message: Any, op_field: str = "calculator", place: Place = ()) -> Part:
    streams = ports_of(message, "input_stream", place)
    if back := {slot_named(each.tag_index) for each in getattr(message, "input_stream_info", ()) if each.back_edge}:
        slots = slots_of(message.input_stream)
        # Where a slot is in doubt, so is the cycle.
        in_doubt = None in slots or not back <= set(slots)
        streams = [
            port._replace(is_back_edge=in_doubt or slot in back) for port, slot in zip(streams, slots, strict=True)
        ]
    inputs = streams + ports_of(message, "input_side_packet", place)
    outputs = ports_of(message, "output_stream", place) + ports_of(message, "output_side_packet", place)
    return Part(place, getattr(message, op_field), getattr(message, "name", ""), inputs, outputs)


def net_of(graph: Any) -> Net:
    parts = [
        part_of(each, op_field, (field, index))
        for field, op_field in PARTS.items()
        for index, each in enumerate(getattr(graph, field))
    ]
    inputs = ports_of(graph, "input_stream", ()) + ports_of(graph, "input_side_packet", ())
    return Net(parts, inputs, ports_of(graph, "output_stream", ()) + ports_of(graph, "output_side_packet", ()))

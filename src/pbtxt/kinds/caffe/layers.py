"""A net's layers and blobs, in each phase in which it can be loaded."""

from typing import Any

from pbtxt.kinds.wiring.net import Net, Part, Port
from pbtxt.message.names import Symbol
from pbtxt.message.place import Place
from pbtxt.message.strings import as_text

PHASES = ("TRAIN", "TEST")


def layers_of(net: Any) -> list[tuple[Place, Any]]:
    return [((field, index), each) for field in ("layer", "layers") for index, each in enumerate(getattr(net, field))]


def _blob(name: str | bytes) -> Symbol:
    return Symbol("blob", as_text(name))


def part_of(layer: Any, place: Place = ()) -> Part:
    bottoms = [Port(_blob(name), (*place, "bottom", at)) for at, name in enumerate(layer.bottom)]
    shapes = [tuple(each.dim) for each in layer.input_param.shape] if hasattr(layer, "input_param") else []
    tops = [
        Port(
            _blob(name),
            (*place, "top", at),
            # A layer works in place if a top has the name of the bottom at the same position.
            is_optional=layer.bottom[at : at + 1] == [name] or has_stages(layer),
            shape=shapes[min(at, len(shapes) - 1)] if shapes else None,
        )
        for at, name in enumerate(layer.top)
    ]
    # The old `layers` has an enum for the type.
    types = layer.DESCRIPTOR.fields_by_name["type"].enum_type
    op = types.values_by_number[layer.type].name if types else as_text(layer.type)
    return Part(place, op, as_text(layer.name), bottoms, tops)


def has_stages(layer: Any) -> bool:
    """Whether it also depends on stages or levels, which whoever loads the net chooses."""
    return any(field.name != "phase" for rule in [*layer.include, *layer.exclude] for field, _ in rule.ListFields())


def _may_be_in(layer: Any, phase: int) -> bool:
    if layer.include:
        return any(not rule.HasField("phase") or rule.phase == phase for rule in layer.include)
    return has_stages(layer) or not any(not rule.HasField("phase") or rule.phase == phase for rule in layer.exclude)


def nets_of(net: Any) -> list[Net]:
    """One for each phase, unless they are the same. A phase that gets no data is one that the file is not for."""
    shapes = [tuple(each.dim) for each in net.input_shape] or [
        tuple(net.input_dim[at : at + 4]) for at in range(0, len(net.input_dim), 4)
    ]
    inputs = [
        Port(_blob(name), ("input", at), shape=shapes[at] if at < len(shapes) else None)
        for at, name in enumerate(net.input)
    ]
    layers = [(part_of(layer, place), layer) for place, layer in layers_of(net)]
    phases = [[part for part, layer in layers if _may_be_in(layer, phase)] for phase in range(len(PHASES))]
    fed = [parts for parts in phases if inputs or any(not part.inputs for part in parts)] or phases
    return [Net(parts, inputs, [], is_ordered=True) for parts in (fed[:1] if fed[0] == fed[-1] else fed)]

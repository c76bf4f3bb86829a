"""Nodes read from their bytes. What nodes have in common is shared, so that it is judged once."""

import re
from sys import intern
from typing import Any, Final

from pbtxt.kinds.tensorflow.attrs import funcs_in, is_open, nested_values
from pbtxt.kinds.tensorflow.bundled import message_class
from pbtxt.kinds.tensorflow.protos import AttrValue, NodeDef
from pbtxt.memo import keep
from pbtxt.schema.shallow import CHUNKS, STRING, STRINGS, shallow_class

# Which output an input names: an index, CONTROL, or in a function the text after the node's name.
Port = int | str
CONTROL: Final = -1

_NodeParts = shallow_class([("name", 1, STRING), ("input", 3, STRINGS), ("debug_info", 6, CHUNKS)])
_SpecParts = shallow_class([("op", 2, STRING), ("device", 4, STRING), ("attr", 5, CHUNKS)])
_AttrEntry: Any = message_class("NodeDef.AttrEntry")
_NAME_PART = r"[A-Za-z0-9.][A-Za-z0-9_./\-]*+"
is_valid_name = re.compile(f"{_NAME_PART}(?:|(?:>{_NAME_PART})+)").fullmatch
_MERGES: Final = ("Merge", "RefMerge", "_XlaMerge")
_NEXT_ITERATIONS: Final = ("NextIteration", "RefNextIteration")
_LOCATION = b"loc:@"
# Python refuses to convert thousands of digits, and so many are already past every output.
_MOST_DIGITS = 18
_MOST_NAMES: Final = 2**15
_LONGEST_SHARED_ATTR: Final = 2**10


def is_valid_body_name(name: str) -> bool:
    return bool(is_valid_name("x" + name[1:] if name[:1] == "_" else name))


class _Attr:
    """An entry of a node's `attr`."""

    def __init__(self, chunk: bytes) -> None:
        entry = _AttrEntry.FromString(chunk)
        self.key: str = intern(entry.key)
        self.value: AttrValue = entry.value
        self.is_open = is_open(self.value)


def _attr_from(chunk: bytes, known: dict[bytes, _Attr]) -> _Attr:
    if len(chunk) > _LONGEST_SHARED_ATTR:
        return _Attr(chunk)
    return known.get(chunk) or keep(known, chunk, _Attr(chunk))


class NodeSpec:
    """All of a node but its name and inputs, from the bytes of such a NodeDef. Specs share the `known` attrs."""

    def __init__(self, data: bytes, known: dict[bytes, _Attr] | None = None) -> None:
        self.data = data
        parts = _SpecParts.FromString(data)
        self.op: str = intern(parts.op)
        self.is_merge, self.is_next_iteration = self.op in _MERGES, self.op in _NEXT_ITERATIONS
        self.device: str = parts.device
        read = [_Attr(chunk) if known is None else _attr_from(chunk, known) for chunk in parts.attr[:]]
        by_key = {each.key: each for each in read}
        self.attrs: dict[str, AttrValue] = {key: by_key[key].value for key in sorted(by_key)}
        # The nodes that it is placed with, each after its index in the attr.
        self.colocations = _colocations(self.attrs["_class"]) if "_class" in self.attrs else ()
        # Those that are empty, are a placeholder or name a function. Most nodes have none.
        self.open_attrs = tuple([(key, value) for key, value in self.attrs.items() if by_key[key].is_open])
        self._placeholders: list[tuple[str, str]] | None = None
        self._mentions: list[str] | None = None

    def to_proto(self) -> NodeDef:
        """A new message each time."""
        return NodeDef.FromString(self.data)

    @property
    def placeholders(self) -> list[tuple[str, str]]:
        """Each placeholder's name, after the key of the attr that holds it."""
        if self._placeholders is None:
            values = [(key, each) for key, value in self.open_attrs for each in nested_values(value)]
            self._placeholders = [(key, each.placeholder) for key, each in values if each.HasField("placeholder")]
        return self._placeholders

    @property
    def empty_attrs(self) -> list[str]:
        return [key for key, value in self.open_attrs if value.WhichOneof("value") is None]

    @property
    def mentions(self) -> list[str]:
        """Every name by which it could call a function."""
        if self._mentions is None:
            values = [each for _, value in self.open_attrs for each in nested_values(value)]
            self._mentions = [self.op, *[func.name for value in values for func in funcs_in(value)]]
        return self._mentions


def _colocations(value: AttrValue) -> tuple[tuple[int, str], ...]:
    entries = [(at, each) for at, each in enumerate(value.list.s) if each.startswith(_LOCATION)]
    return tuple([(at, each.removeprefix(_LOCATION).decode(errors="replace")) for at, each in entries])


class Wiring:
    """A spec, and which outputs of its producers it takes."""

    __slots__ = ("ports", "spec")

    def __init__(self, spec: NodeSpec, ports: tuple[Port, ...]) -> None:
        self.spec = spec
        self.ports = ports


class Node:
    """`sources` has the name of the producer of each of `inputs`."""

    __slots__ = ("inputs", "name", "sources", "well_named", "wiring")

    def __init__(self, name: str, inputs: list[str], sources: list[str], wiring: Wiring, well_named: bool) -> None:
        self.name = name
        self.inputs = inputs
        self.sources = sources
        self.wiring = wiring
        self.well_named = well_named

    @property
    def spec(self) -> NodeSpec:
        return self.wiring.spec


def split_input(text: str, in_function: bool) -> tuple[str, Port]:
    if text[:1] == "^" and (in_function or not text.rpartition(":")[2].isdigit() or ":" not in text):
        # In a function, a control input may also name one of the node's outputs.
        through_output = in_function and re.fullmatch(r"\^([^:]+):[a-z]\w*(?::[0-9]+)?", text)
        return through_output[1] if through_output else text[1:], CONTROL
    if in_function:
        name, colon, rest = text.partition(":")
        return name, colon + rest
    name, _, index = text.rpartition(":")
    return (name, int(index[:_MOST_DIGITS])) if name and index.isascii() and index.isdigit() else (text, 0)


class NodeReader:
    """Nodes that are alike but for their names and inputs get one spec."""

    def __init__(self, in_function: bool) -> None:
        self._in_function = in_function
        self._nodes: dict[bytes, Node] = {}
        self._names: dict[str, str] = {}
        self._attrs: dict[bytes, _Attr] = {}
        self._specs: dict[bytes, NodeSpec] = {}
        self._wirings: dict[tuple[bytes, int | tuple[Port, ...]], Wiring] = {}

    def __len__(self) -> int:
        return len(self._wirings)

    def read(self, chunks: list[bytes]) -> list[Node]:
        """Mostly gives the same Node for the same bytes, which functions often share."""
        return [self._nodes.get(chunk) or keep(self._nodes, chunk, self.read_new(chunk)) for chunk in chunks]

    def forget_names(self) -> None:
        self._names.clear()

    def _shared(self, name: str) -> str:
        """An input is mostly the name of a node close by, and then needs no string of its own."""
        return self._names.get(name) or keep(self._names, name, name, _MOST_NAMES)

    def read_new(self, chunk: bytes) -> Node:
        parts = _NodeParts.FromString(chunk)
        name, inputs = self._shared(parts.name), [self._shared(each) for each in parts.input[:]]
        parts.name = ""
        parts.ClearField("input")
        parts.ClearField("debug_info")
        rest = parts.SerializeToString()
        joined = "".join(inputs)
        ports: int | tuple[Port, ...] = len(inputs)
        sources = inputs
        if inputs and (self._in_function or ":" in joined or "^" in joined):
            pairs = [split_input(each, self._in_function) for each in inputs]
            sources, ports = [self._shared(source) for source, _ in pairs], tuple([port for _, port in pairs])
        if (wiring := self._wirings.get((rest, ports))) is None:
            if (spec := self._specs.get(rest)) is None:
                spec = self._specs[rest] = NodeSpec(rest, self._attrs)
            wiring = self._wirings[rest, ports] = Wiring(spec, (0,) * ports if isinstance(ports, int) else ports)
        well_named = is_valid_name(name) is not None or (self._in_function and is_valid_body_name(name))
        return Node(name, inputs, sources, wiring, well_named)

"""Parts that produce and consume named things, such as streams, tensors or blobs."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pbtxt.message.names import Mention, Symbol
from pbtxt.message.place import Place


class Port(NamedTuple):
    """The string at `place`, which is `before` and then the symbol's name."""

    symbol: Symbol
    place: Place
    before: str = ""
    # An input that may come from further on, and so closes no cycle.
    is_back_edge: bool = False
    # An input that nothing need produce, or an output that something else may produce as well.
    is_optional: bool = False
    dtype: str | None = None
    shape: tuple[int | None, ...] | None = None

    @property
    def name(self) -> str:
        return self.symbol.name


class Part(NamedTuple):
    """`op` says what it is, and `name` may be empty."""

    place: Place
    op: str
    name: str
    inputs: Sequence[Port]
    outputs: Sequence[Port]

    @property
    def title(self) -> str:
        return self.name or self.op


class Source(NamedTuple):
    """`part` is an index, or None for an input of the whole net."""

    part: int | None
    port: Port


class Link(NamedTuple):
    """`part` is an index, or None for an output of the whole net."""

    part: int | None
    port: Port
    source: Source | None


class Net:
    """If it `is_ordered`, a part takes only what is produced before it, and from the last part that did."""

    def __init__(
        self, parts: Sequence[Part], inputs: Sequence[Port], outputs: Sequence[Port], is_ordered: bool = False
    ) -> None:
        self.parts, self.inputs, self.outputs, self.is_ordered = parts, inputs, outputs, is_ordered

    @property
    def given(self) -> Sequence[Port]:
        """Its inputs or, if it declares none, the outputs of the parts that take nothing."""
        return self.inputs or [port for part in self.parts if not part.inputs for port in part.outputs]

    @property
    def results(self) -> Sequence[Port]:
        """Its outputs or, if it declares none, what no part takes."""
        taken = {link.source.port.place for link in self.links if link.source}
        return self.outputs or [port for part in self.parts for port in part.outputs if port.place not in taken]

    @cached_property
    def sources(self) -> dict[Symbol, list[Source]]:
        """All that produce each symbol, in order."""
        found: dict[Symbol, list[Source]] = {}
        produced = [Source(index, port) for index, part in enumerate(self.parts) for port in part.outputs]
        for source in [*[Source(None, port) for port in self.inputs], *produced]:
            found.setdefault(source.port.symbol, []).append(source)
        return found

    @cached_property
    def links(self) -> list[Link]:
        """One for each input of a part, and for each output of the net."""
        if self.is_ordered:
            known = {port.symbol: Source(None, port) for port in self.inputs}
        else:
            known = {symbol: sources[0] for symbol, sources in self.sources.items()}
        links = []
        for index, part in enumerate(self.parts):
            links += [Link(index, port, known.get(port.symbol)) for port in part.inputs]
            if self.is_ordered:
                known.update({port.symbol: Source(index, port) for port in part.outputs})
        return links + [Link(None, port, known.get(port.symbol)) for port in self.outputs]


def mentions_in(nets: Sequence[Net]) -> Iterator[Mention]:
    """Of nets that are views of one file. What only writes a name again, or in another view, does not define it."""
    defined: set[Symbol] = set()
    seen: set[Place] = set()
    for net in nets:
        produced = [source.port for sources in net.sources.values() for source in sources]
        earlier = set(defined)
        for port, is_output in [*[(port, True) for port in produced], *[(link.port, False) for link in net.links]]:
            if port.place not in seen:
                is_again = port.symbol in earlier or (port.is_optional and port.symbol in defined)
                yield Mention(port.symbol, port.place, port.before, defines=is_output and not is_again)
            seen.add(port.place)
            defined.update([port.symbol] if is_output else [])

"""The outline in the protocol's two forms. It is written as text, since dicts would take several times as long."""

from collections.abc import Iterable, Iterator
from json.encoder import encode_basestring_ascii as quoted
from typing import Final

from lsprotocol.types import SymbolKind

from pbtxt.ide.structure import Heading
from pbtxt.lsp.lines import Lines
from pbtxt.lsp.payloads import Encoded

_KINDS: Final[dict[str, int]] = {
    "node": SymbolKind.Variable.value,
    "op": SymbolKind.Function.value,
    "attr": SymbolKind.Property.value,
    "message": SymbolKind.Struct.value,
}


def as_trees(lines: Lines, headings: list[Heading]) -> Encoded:
    return Encoded(f"[{','.join([_tree(lines, each) for each in headings])}]")


def as_list(found: Iterable[tuple[str, Lines, Heading, str]]) -> Encoded:
    """Each heading comes after its document's URI and lines, and before the name of its container."""
    return Encoded(f"[{','.join([_flat(uri, lines, each, container) for uri, lines, each, container in found])}]")


def flattened(headings: list[Heading], container: str = "") -> Iterator[tuple[Heading, str]]:
    for heading in headings:
        yield heading, container
        if heading.children:
            yield from flattened(heading.children, heading.name)


def _tree(lines: Lines, heading: Heading) -> str:
    # In the order of the text, in which positions are found soonest.
    start = _position(lines, heading.span[0])
    name = _range(_position(lines, heading.name_span[0]), _position(lines, heading.name_span[1]))
    children = f',"children":{as_trees(lines, heading.children).json}' if heading.children else ""
    whole = _range(start, _position(lines, heading.span[1]))
    return f'{{{_named(heading)},"detail":{quoted(heading.detail)},"range":{whole},"selectionRange":{name}{children}}}'


def _flat(uri: str, lines: Lines, heading: Heading, container: str) -> str:
    whole = _range(_position(lines, heading.span[0]), _position(lines, heading.span[1]))
    location = f'{{"uri":{quoted(uri)},"range":{whole}}}'
    return f'{{{_named(heading)},"location":{location},"containerName":{quoted(container)}}}'


def _named(heading: Heading) -> str:
    return f'"name":{quoted(heading.name)},"kind":{_KINDS[heading.kind]}'


def _range(start: str, end: str) -> str:
    return f'{{"start":{start},"end":{end}}}'


def _position(lines: Lines, offset: int) -> str:
    line, column = lines.position(offset)
    return f'{{"line":{line},"character":{column}}}'

"""Changes that drop or spell out the attrs that hold their default."""

from collections.abc import Iterator
from functools import cache

from google.protobuf.message import Message

from pbtxt.kinds.tensorflow.attrs import same_value
from pbtxt.kinds.tensorflow.catalogue import BUNDLED, Catalogue
from pbtxt.kinds.tensorflow.containers import placed_nodes
from pbtxt.kinds.tensorflow.protos import AttrValue
from pbtxt.message.changes import Append, Change, Remove
from pbtxt.message.printer import print_line
from pbtxt.syntax.literals import quote


def strip_default_attrs(message: Message, catalogue: Catalogue) -> Iterator[Change]:
    """Also the attrs that are newer than the catalogue's release, by the defaults that they came with."""

    @cache
    def defaults_of(op: str) -> list[tuple[str, AttrValue]]:
        if (signature := catalogue.get(op)) is None:
            return []
        newest = BUNDLED.get(op) if catalogue.release else None
        return signature.defaults + [
            each for each in (newest.defaults if newest else ()) if each[0] not in signature.attrs
        ]

    for place, node in placed_nodes(message):
        attrs = node.attr
        for name, default in defaults_of(node.op):
            if name in attrs and same_value(attrs[name], default):
                yield Remove((*place, "attr", name))


def add_default_attrs(message: Message, catalogue: Catalogue) -> Iterator[Change]:
    entries: dict[tuple[str, str], str] = {}
    signature_of = cache(catalogue.get)
    for place, node in placed_nodes(message):
        for name, default in signature.defaults if (signature := signature_of(node.op)) else ():
            if name not in node.attr:
                if (node.op, name) not in entries:
                    entries[node.op, name] = f"attr {{ key: {quote(name)} value {{ {print_line(default)} }} }}"
                yield Append(place, entries[node.op, name])

"""Changes that drop or spell out the attrs that hold their default."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from google.protobuf.message import Message

from pbtxt.kinds.tensorflow.attrs import same_value
from pbtxt.kinds.tensorflow.catalogue import Catalogue
from pbtxt.kinds.tensorflow.containers import placed_nodes
from pbtxt.kinds.tensorflow.protos import AttrValue, NodeDef
from pbtxt.message.changes import Append, Change, Remove
from pbtxt.message.place import Place
from pbtxt.message.printer import print_line
from pbtxt.syntax.literals import quote


def strip_default_attrs(message: Message, catalogue: Catalogue) -> Iterator[Change]:
    for place, node, defaults in _nodes_with_defaults(message, catalogue):
        attrs = node.attr
        for name, default in defaults:
            if name in attrs and same_value(attrs[name], default):
                yield Remove((*place, "attr", name))


def add_default_attrs(message: Message, catalogue: Catalogue) -> Iterator[Change]:
    entries: dict[tuple[str, str], str] = {}
    for place, node, defaults in _nodes_with_defaults(message, catalogue):
        for name, default in defaults:
            if name not in node.attr:
                if (node.op, name) not in entries:
                    entries[node.op, name] = f"attr {{ key: {quote(name)} value {{ {print_line(default)} }} }}"
                yield Append(place, entries[node.op, name])


def _nodes_with_defaults(
    message: Message, catalogue: Catalogue
) -> Iterator[tuple[Place, NodeDef, list[tuple[str, AttrValue]]]]:
    signature_of = cache(catalogue.get)
    for place, node in placed_nodes(message):
        if (signature := signature_of(node.op)) and signature.defaults:
            yield place, node, signature.defaults

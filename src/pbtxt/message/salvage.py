"""What can still be trusted of a text that has errors."""

from bisect import bisect_left
from typing import Any

from google.protobuf.descriptor import Descriptor

from pbtxt.message.binder import bind
from pbtxt.message.bridge import from_binary
from pbtxt.syntax.tree import Tree
from pbtxt.syntax.view import SyntaxNode


def sound_values(tree: Tree, descriptor: Descriptor, field: str) -> list[Any]:
    """The messages of a repeated field of the root, less those that have an error in their text."""
    data, faults = bind(tree, descriptor)
    errors = sorted(each.start for each in [*tree.faults, *faults] if each.severity == "error")
    values = zip(SyntaxNode(tree.root).all(field), getattr(from_binary(data, descriptor), field), strict=False)
    return [value for node, value in values if bisect_left(errors, node.start) == bisect_left(errors, node.end)]

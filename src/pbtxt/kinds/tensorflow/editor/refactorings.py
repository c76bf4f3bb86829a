"""The transforms that fit the place of the cursor."""

from __future__ import annotations

from collections.abc import Iterator

from pbtxt.kinds.tensorflow.editor.snapshot import GraphSnapshot
from pbtxt.kinds.tensorflow.transform.bypass import PASS_THROUGH, bypass_node
from pbtxt.lint.rule import Repair
from pbtxt.syntax.view import SyntaxNode


def refactorings(snapshot: GraphSnapshot, inside: SyntaxNode) -> Iterator[Repair]:
    node, nodes = snapshot.enclosing(inside, "NodeDef"), snapshot.nodes_at(inside)
    if node and node.parent and nodes and node.text_of("op") in PASS_THROUGH and not node.item.flawed:
        if changes := bypass_node(nodes, node.text_of("name")):
            yield Repair(f"Remove `{node.text_of('name')}` and rewire its consumers", tuple(changes))

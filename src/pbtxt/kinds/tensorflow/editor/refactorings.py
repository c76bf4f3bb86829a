"""The transforms that fit the place of the cursor."""

from collections.abc import Iterator
from functools import partial

from pbtxt.ide.editor import Refactoring
from pbtxt.kinds.tensorflow.editor.readable import readable_values
from pbtxt.kinds.tensorflow.editor.snapshot import GraphSnapshot
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.transform.bypass import PASS_THROUGH, bypass_node, remove_identities
from pbtxt.kinds.tensorflow.transform.devices import clear_devices
from pbtxt.kinds.tensorflow.transform.extract import extract
from pbtxt.kinds.tensorflow.transform.lower import lower
from pbtxt.kinds.tensorflow.transform.recorded_shapes import ATTR, add_shapes, strip_shapes
from pbtxt.kinds.tensorflow.transform.surgery import Step
from pbtxt.message.change_text import text_edits
from pbtxt.syntax.view import SyntaxNode


def refactorings(snapshot: GraphSnapshot, inside: SyntaxNode) -> Iterator[Refactoring]:
    yield from readable_values(snapshot, inside)
    node, nodes = snapshot.enclosing(inside, "NodeDef"), snapshot.nodes_at(inside)
    if node is None or node.parent is None or nodes is None or node.item.flawed:
        return

    def refactoring(title: str, kind: str, step: Step, of: NodeList) -> Refactoring:
        return Refactoring(title, kind, lambda: text_edits(snapshot.locator, step(of)), is_costly=of is not nodes)

    name = node.text_of("name")
    if node.text_of("op") in PASS_THROUGH:
        step = partial(bypass_node, name=name)
        yield refactoring(f"Remove `{name}` and rewire its consumers", "refactor.inline", step, nodes)
    # What a syntax error hides would be taken for unused.
    if not snapshot.tree.errors:
        top = NodeList(nodes.held, nodes.graph)
        yield from (refactoring(*each, top) for each in _of_whole_graph(snapshot, inside, node, nodes))


def _of_whole_graph(
    snapshot: GraphSnapshot, inside: SyntaxNode, node: SyntaxNode, nodes: NodeList
) -> Iterator[tuple[str, str, Step]]:
    """Each is offered on the field that it is about."""
    name, (field, *within) = node.text_of("name"), snapshot.place_of(inside)[len(snapshot.place_of(node)) :] or ("",)
    if field == "name" and nodes.function is None:
        yield f"Keep only what `{name}` needs", "refactor.extract", partial(extract, outputs=[name])
        if node.has("input"):
            yield f"Cut here: make `{name}` a placeholder", "refactor.extract", partial(extract, inputs=[name])
    if field == "op" and node.text_of("op") == "Identity":
        yield "Remove all identities that can go", "refactor.rewrite", remove_identities
    if field == "op" and (target := snapshot.catalogue.target):
        yield f"Lower the graph to {target}", "refactor.rewrite", partial(lower, target=target)
    if field == "device":
        yield "Clear all devices", "refactor.rewrite", clear_devices
    if within[:1] == [ATTR]:
        yield f"Remove all `{ATTR}`", "refactor.rewrite", strip_shapes
    if within[:1] in ([ATTR], ["shape"]):
        yield f"Write the inferred shapes into all `{ATTR}`", "refactor.rewrite", add_shapes

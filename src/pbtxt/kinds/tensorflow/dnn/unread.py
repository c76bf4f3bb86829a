"""Findings about the parts of a graph that OpenCV never reads."""

from collections.abc import Iterator

from pbtxt.kinds.tensorflow import opencv
from pbtxt.kinds.tensorflow.dnn.net import PASSED_OVER, Net
from pbtxt.kinds.tensorflow.nodes import Node
from pbtxt.lint.rule import Finding

# How many inputs it looks at. Of other ops it may read all.
_INPUTS_READ = {
    "Placeholder": 0,
    **dict.fromkeys([*PASSED_OVER, "Flatten", "LRN", "Softmax", "Squeeze"], 1),
    **dict.fromkeys(["Abs", "Elu", "Exp", "LeakyRelu", "Relu", "Relu6", "Sigmoid", "Tanh"], 1),
    **dict.fromkeys([*opencv.CONVOLUTIONS, "Max", "Mean", "MirrorPad", "Pad", "Reshape", "Sum", "Transpose"], 2),
}


def weighed(findings: list[Finding], net: Net) -> Iterator[Finding]:
    """A node that it drops, or reads as a part of another layer, may have any op. A stray input is only a warning."""
    nodes = net.body.nodes
    doubtful_cycles = {members[0] for members, _ in net.body.cycles if any(_may_cut(nodes[at], net) for at in members)}
    for finding in findings:
        index = int(finding.place[1])
        node, is_unread = nodes[index], False
        if finding.rule == "unknown-op" and node.name not in net.layers:
            continue
        if finding.rule == "input-count":
            is_unread = bool(node.inputs) and node.name not in net.layers
        elif finding.rule == "unknown-input":
            is_unread = int(finding.place[3]) >= _INPUTS_READ.get(node.spec.op, len(node.inputs))
        elif finding.rule == "cycle":
            is_unread = index in doubtful_cycles
        yield finding._replace(severity="warning") if is_unread else finding


def _may_cut(node: Node, net: Net) -> bool:
    """Whether an edge may go with the node."""
    return node.name not in net.layers and not (node.spec.op in PASSED_OVER and len(node.inputs) == 1)

"""A node, as OpenCV's importer sees it."""

from typing import NamedTuple

from pbtxt.kinds.tensorflow.nodes import Node
from pbtxt.kinds.tensorflow.protos import AttrValue
from pbtxt.kinds.tensorflow.rules.wiring import about
from pbtxt.lint.rule import Finding


class Input(NamedTuple):
    """`position` indexes the node's `input` field. `source` is the producer, past the nodes that OpenCV skips."""

    position: int
    source: str


class Layer(NamedTuple):
    # Its index among the graph's nodes.
    rank: int
    node: Node
    # The data inputs.
    inputs: list[Input]

    @property
    def op(self) -> str:
        return self.node.spec.op

    @property
    def attrs(self) -> dict[str, AttrValue]:
        return self.node.spec.attrs

    @property
    def is_training(self) -> bool:
        """Whether it is a batch norm that takes its mean and variance from the image."""
        return "is_training" in self.attrs and self.attrs["is_training"].b

    def placed(self, finding: Finding) -> Finding:
        """A finding whose places start from the node, with places that start from the graph."""
        return finding.below(("node", self.rank), about(self.node))

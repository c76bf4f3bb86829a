"""What the check of a graph goes by, apart from the graph itself."""

from typing import NamedTuple

from pbtxt.kinds.tensorflow.catalogue import Catalogue
from pbtxt.kinds.tensorflow.protos import NodeDef


class Context(NamedTuple):
    catalogue: Catalogue
    dialect: str
    # The nodes of the binary graph that an OpenCV text graph goes with, by name.
    weights: dict[str, NodeDef] | None
    # "cpu" or "gpu", if the user said what the graph is to run on.
    device: str = ""

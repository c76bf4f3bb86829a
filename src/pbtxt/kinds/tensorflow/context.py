"""What the check of a graph goes by, apart from the graph itself."""

from __future__ import annotations

from typing import NamedTuple

from pbtxt.kinds.tensorflow.catalogue import Catalogue


class Context(NamedTuple):
    catalogue: Catalogue
    dialect: str
    # The op of each node in the binary graph that an OpenCV text graph goes with.
    weights: dict[str, str] | None

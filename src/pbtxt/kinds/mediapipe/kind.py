"""MediaPipe's calculator graphs, as a kind of file."""

from __future__ import annotations

from pbtxt.kinds.catalogue import bundled, words
from pbtxt.kinds.kind import Kind
from pbtxt.schema.bundle import Root


class MediaPipe(Kind):
    bundle = bundled(
        "mediapipe/mediapipe",
        "MediaPipe",
        "mediapipe",
        Root(
            "CalculatorGraphConfig",
            marks=words("node.calculator"),
            weak_marks=words("input_stream output_stream input_side_packet"),
        ),
    )

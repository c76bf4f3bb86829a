"""The label maps and pipelines of TensorFlow's object detection API, as a kind of file."""

from __future__ import annotations

from pbtxt.kinds.catalogue import bundled, words
from pbtxt.kinds.kind import Kind
from pbtxt.schema.bundle import Root


class Detection(Kind):
    bundle = bundled(
        "detection/detection",
        "TensorFlow's object detection API",
        "object_detection.protos",
        Root(
            "TrainEvalPipelineConfig",
            marks=words(
                "model.ssd model.faster_rcnn model.center_net train_input_reader eval_input_reader "
                "train_config.fine_tune_checkpoint"
            ),
            file_names=words("*pipeline*.config"),
            shared_suffix=".config",
        ),
        Root(
            "StringIntLabelMap",
            weak_marks=words("item.name item.display_name"),
            needs=words("item.id"),
            file_names=words("*label*.pbtxt"),
        ),
    )

"""The label maps and pipelines of TensorFlow's object detection API, as a kind of file."""

from collections.abc import Sequence

from pbtxt.diagnostics import Diagnostic, Rule
from pbtxt.kinds.catalogue import bundled, words
from pbtxt.kinds.wiring.kind import WiredKind
from pbtxt.schema.bundle import Root
lazy from pbtxt.kinds.detection import rules
lazy from pbtxt.kinds.detection.rules import as_python_reads
lazy from pbtxt.lint.rule import rules_in
lazy from pbtxt.syntax.tree import Tree


class Detection(WiredKind):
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

    @classmethod
    def rules(cls) -> Sequence[Rule]:
        return rules_in(rules, of_class=Rule)

    def explained(self, faults: list[Diagnostic], tree: Tree) -> list[Diagnostic]:
        return [as_python_reads(each, tree.text) for each in faults]

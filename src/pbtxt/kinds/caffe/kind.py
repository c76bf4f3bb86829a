"""Caffe's nets and solvers, as a kind of file."""

from collections.abc import Sequence
from typing import Any

from pbtxt.diagnostics import Diagnostic, Rule
from pbtxt.kinds.catalogue import bundled, words
from pbtxt.kinds.wiring.kind import WiredKind
from pbtxt.schema.bundle import Root
lazy from pbtxt.kinds.caffe import rules
lazy from pbtxt.kinds.caffe.layers import nets_of, part_of
lazy from pbtxt.kinds.caffe.rules import with_old_layers
lazy from pbtxt.kinds.wiring.net import Net, Part
lazy from pbtxt.lint.rule import rules_in
lazy from pbtxt.message.fields import message_info
lazy from pbtxt.syntax.tree import Tree


class Caffe(WiredKind):
    bundle = bundled(
        "caffe/caffe",
        "Caffe",
        "caffe",
        Root(
            "NetParameter",
            marks=words("layer.bottom layer.top layers.bottom layers.top input_dim input_shape.dim"),
            weak_marks=words("layer.type"),
            file_names=words("*deploy*.prototxt train_val.prototxt *.caffemodel"),
        ),
        Root(
            "SolverParameter",
            marks=words("base_lr lr_policy snapshot_prefix solver_mode test_iter"),
            weak_marks=words("train_net max_iter"),
            file_names=words("*solver*.prototxt"),
        ),
    )
    part_types = ("LayerParameter", "V1LayerParameter")
    op_field = "type"
    is_ordered = True
    mentioning_fields = ("bottom",)

    @classmethod
    def rules(cls) -> Sequence[Rule]:
        return rules_in(rules, of_class=Rule)

    def nets(self, message: Any) -> Sequence[Net]:
        return nets_of(message) if message.DESCRIPTOR.name == "NetParameter" else []

    def part_of(self, message: Any) -> Part:
        return part_of(message)

    def explained(self, faults: list[Diagnostic], tree: Tree) -> list[Diagnostic]:
        new, old = (message_info(self.bundle.descriptor(name)) for name in self.part_types)
        return with_old_layers(faults, tree, old, new)

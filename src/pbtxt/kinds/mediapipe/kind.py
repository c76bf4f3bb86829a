"""MediaPipe's calculator graphs, as a kind of file."""

from collections.abc import Iterator, Sequence
from typing import Any

from pbtxt.diagnostics import Rule
from pbtxt.kinds.catalogue import bundled, words
from pbtxt.kinds.wiring.kind import WiredKind
from pbtxt.schema.bundle import Root
lazy from pbtxt.ide.editor import Editor
lazy from pbtxt.ide.snapshot import Known
lazy from pbtxt.kinds.mediapipe import rules
lazy from pbtxt.kinds.mediapipe.editor import GraphEditor
lazy from pbtxt.kinds.mediapipe.ports import net_of, part_of
lazy from pbtxt.kinds.wiring.net import Net, Part
lazy from pbtxt.lint.rule import rules_in
lazy from pbtxt.message.names import Mention, Symbol


class MediaPipe(WiredKind):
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
    part_types = ("CalculatorGraphConfig.Node",)
    op_field = "calculator"
    mentioning_fields = ("input_stream", "input_side_packet")

    @classmethod
    def rules(cls) -> Sequence[Rule]:
        return rules_in(rules, of_class=Rule)

    def nets(self, message: Any) -> Sequence[Net]:
        return [net_of(message)] if message.DESCRIPTOR.name == "CalculatorGraphConfig" else []

    def part_of(self, message: Any) -> Part:
        return part_of(message)

    def mentions(self, message: Any) -> Iterator[Mention]:
        yield from super().mentions(message)
        yield Mention(Symbol("subgraph", message.type), ("type",), defines=True)
        for index, each in enumerate(message.executor):
            yield Mention(Symbol("executor", each.name), ("executor", index, "name"), defines=True)
        for index, node in enumerate(message.node):
            yield Mention(Symbol("subgraph", node.calculator), ("node", index, "calculator"))
            yield Mention(Symbol("executor", node.executor), ("node", index, "executor"))

    def editor(self, known: Known) -> Editor:
        return GraphEditor(known, self)

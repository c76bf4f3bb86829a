"""A kind whose files are nets. From `nets` come its names, outline, picture, summary and diff."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar
lazy from collections import Counter

lazy from google.protobuf.message import Message

from pbtxt.kinds.kind import Kind
from pbtxt.lint.judge import Analysis, Subject
lazy from pbtxt.draw.diagram import Diagram, Focus
lazy from pbtxt.ide.editor import Editor
lazy from pbtxt.ide.snapshot import Known
lazy from pbtxt.kinds.wiring.diagram import NetDiagram
lazy from pbtxt.kinds.wiring.diff import NetDiffer
lazy from pbtxt.kinds.wiring.editor import NetEditor
lazy from pbtxt.kinds.wiring.net import Net, Part, mentions_in
lazy from pbtxt.kinds.wiring.rules import FileRule, analysed
lazy from pbtxt.message.diff import Differ
lazy from pbtxt.message.names import Mention


class WiredKind(Kind):
    """Its rules are FileRules."""

    # The types that are parts, and their field that says what a part is.
    part_types: ClassVar[tuple[str, ...]] = ()
    op_field: ClassVar[str] = ""
    # Whether the order of parts matters.
    is_ordered: ClassVar[bool] = False

    def nets(self, message: Any) -> Sequence[Net]:
        """Of a whole file. There are several if it can be loaded in several ways, and none if it is no net."""
        return ()

    def part_of(self, message: Any) -> Part:
        """For a message of one of the `part_types`. Places start from it."""
        raise NotImplementedError

    def analyse(self, subject: Subject, earlier: Analysis | None) -> Analysis:
        return analysed(self, subject, [rule for rule in self.rules() if isinstance(rule, FileRule)])

    def mentions(self, message: Any) -> Iterable[Mention]:
        return mentions_in(self.nets(message))

    def editor(self, known: Known) -> Editor:
        return NetEditor(known, self)

    def diagrams(self, analysis: Analysis, focus: Focus) -> list[Diagram]:
        nets = self.nets(self.message_of(analysis.subject))
        return [NetDiagram(nets)] if any(net.parts for net in nets) else []

    def summary(self, analysis: Analysis) -> dict[str, Any]:
        if not (nets := self.nets(self.message_of(analysis.subject))):
            return {}
        ops = Counter({part.place: part.op for net in nets for part in net.parts}.values())
        ends = {
            "inputs": [each for net in nets for each in net.given],
            "outputs": [each for net in nets for each in net.results],
        }
        tensors = {
            side: list(
                {each.name: {"name": each.name, "dtype": each.dtype, "shape": each.shape} for each in ports}.values()
            )
            for side, ports in ends.items()
        }
        return {**tensors, "ops": dict(ops.most_common())}

    def differ(self, new: Message) -> Differ:
        def part_of(message: Any) -> Part | None:
            name = message.DESCRIPTOR.full_name.removeprefix(f"{self.bundle.package}.")
            return self.part_of(message) if name in self.part_types else None

        return NetDiffer(part_of, self.mentioning_fields, self.is_ordered)

"""What the editor shows of a net, beyond what its names give."""

from pbtxt.ide.editor import Editor, Label
from pbtxt.ide.snapshot import Known
from pbtxt.message.names import Symbol
from pbtxt.syntax.view import SyntaxNode
lazy from pbtxt.kinds.wiring.kind import WiredKind


class NetEditor(Editor):
    def __init__(self, known: Known, kind: WiredKind) -> None:
        super().__init__(known, kind.bundle, kind.mentions)
        self.kind = kind

    def is_valid_name(self, symbol: Symbol, name: str) -> bool:
        return bool(name)

    def label(self, message: SyntaxNode, type_name: str) -> Label | None:
        if type_name not in self.kind.part_types:
            return super().label(message, type_name)
        name, op = message.text_of("name").strip(), message.text_of(self.kind.op_field).strip()
        return Label(name or op or message.name, op if name else message.name, message, "node", has_children=False)

"""An ensemble's models, and their inputs and outputs, in the editor."""

from functools import partial

from pbtxt.ide import markup
from pbtxt.ide.cursor import Cursor
from pbtxt.ide.editor import Elsewhere
from pbtxt.ide.items import Completion, strings
from pbtxt.kinds.triton.ensemble import CONFIG, Repository, net_of
from pbtxt.kinds.wiring.editor import NetEditor
from pbtxt.message.fields import FieldInfo
from pbtxt.syntax.view import SyntaxNode

_STEP = "ModelEnsembling.Step"


class ConfigEditor(NetEditor):
    listed_fields = (f"inference.{_STEP}.model_name",)

    def _named(self, node: SyntaxNode) -> tuple[str, str]:
        """The model that a step's `model_name` or a map's `key` is about; and for a key, `input` or `output`."""
        step = self.enclosing(node, _STEP)
        if step is None or node.owner is None or node.name not in ("model_name", "key"):
            return "", ""
        return step.text_of("model_name"), node.owner.name.removesuffix("_map") if node.name == "key" else ""

    def complete_value(self, cursor: Cursor, field: FieldInfo) -> list[Completion] | None:
        repository = Repository(self.kind, self.path)
        if field.name == "model_name":
            return strings(cursor, repository.models())
        model, side = self._named(cursor.node) if cursor.node else ("", "")
        if side and (config := repository.config_of(model)):
            return strings(cursor, [each.name for each in getattr(config, side)])
        return super().complete_value(cursor, field)

    def defined_elsewhere(self, node: SyntaxNode) -> Elsewhere | None:
        repository, (model, side) = Repository(self.kind, self.path), self._named(node)
        if repository.config_of(model) is None:
            return None
        return Elsewhere(repository.path_of(model, CONFIG), partial(_find_tensor, side, node.scalar()))

    def hover_on_value(self, node: SyntaxNode) -> str:
        if (config := Repository(self.kind, self.path).config_of(self._named(node)[0])) is None:
            return ""
        net = net_of(config)
        ports = [*net.inputs, *net.outputs]
        return markup.block(
            "\n".join([f"{p.place[0]} {p.name}: {p.dtype}{[size or -1 for size in p.shape or ()]}" for p in ports])
        )


def _find_tensor(side: str, name: str, config: SyntaxNode) -> SyntaxNode | None:
    return next((each for each in config.all(side) if each.text_of("name") == name), config) if side else config

import os

from pbtxt.kinds.kind import Kind
from pbtxt.message.names import Mention, Symbol
from pbtxt.schema.bundle import Bundle, Root

_SCHEMA = os.path.join(os.path.dirname(__file__), "recipe.proto")


class Recipe(Kind):
    bundle = Bundle("Recipe", "cooking", _SCHEMA, [Root("Recipe", marks=("step.makes",))])

    @classmethod
    def rules(cls):
        from pbtxt.kinds.recipe.rules import negative_time

        return [negative_time]

    def editor(self, known):
        from pbtxt.kinds.recipe.editor import RecipeEditor

        return RecipeEditor(known, self.bundle, self.mentions)

    def mentions(self, message):
        for index, step in enumerate(message.step):
            yield Mention(Symbol("dish", step.makes), ("step", index, "makes"), defines=True)
            for position, name in enumerate(step.needs):
                yield Mention(Symbol("dish", name), ("step", index, "needs", position))

    def diagrams(self, analysis, focus):
        from pbtxt.draw.diagram import Diagram

        steps = self.message_of(analysis.subject).step
        names = [step.makes for step in steps]
        edges = [
            (names.index(name), index, position)
            for index, step in enumerate(steps)
            for position, name in enumerate(step.needs)
            if name in names
        ]
        return [Diagram(("step",), names, [step.tool for step in steps], edges)]

from pbtxt.ide.editor import Editor
from pbtxt.ide.items import strings


class RecipeEditor(Editor):
    def complete_value(self, cursor, field):
        if (self.type_name(cursor.message), field.name) == ("Step", "tool"):
            return strings(cursor, ["kettle", "oven", "pan"])
        return super().complete_value(cursor, field)

"""Writing changes into the text of a message, in the file's own style."""

from collections.abc import Iterable
from functools import partial

from pbtxt.message.alike import Alike
from pbtxt.message.changes import Append, Change, Remove, Reorder, Replace, effective
from pbtxt.message.locate import Locator
from pbtxt.message.place import Place
from pbtxt.syntax import edit
from pbtxt.syntax.comments import blanked
from pbtxt.syntax.style import parse_field
from pbtxt.syntax.tokens import bare_name
from pbtxt.syntax.tree import Block, Scalar, exterior
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit

_MANY = 16


class NoSuchPlace(LookupError):
    """The text lacks a place that a change needs."""


def text_edits(locator: Locator, changes: Iterable[Change]) -> list[Edit]:
    """Edits that do not overlap. Raises NoSuchPlace."""
    changes = effective(changes)
    if len(changes) < _MANY:
        return _edits(locator, changes)
    alike = Alike(locator, changes)
    return [*alike.edits(partial(_edits, locator)), *_edits(locator, alike.others)]


def _edits(locator: Locator, changes: list[Change]) -> list[Edit]:
    writer = _TextChanger(locator)
    for change in changes:
        writer.write(change)
    return writer.edits()


class _TextChanger:
    def __init__(self, locator: Locator) -> None:
        self._locator, self._text = locator, locator.text
        self._edits: list[Edit] = []
        self._holders: dict[tuple[int, bool], edit.Items] = {}
        self._last_of_name: dict[Place, dict[str, int]] = {}

    def edits(self) -> list[Edit]:
        # Of insertions at one offset, a comma must come before the comment that a reordering brings.
        return [each for items in self._holders.values() for each in items.edits()] + self._edits

    def write(self, change: Change) -> None:
        match change:
            case Replace(place, value):
                self._edits += edit.replace(self._text, self._values(place)[-1], parse_field(f"value: {value}"))
            case Reorder(place, order):
                self._edits += edit.reorder(self._text, self._values(place), order)
            case Append(place, field):
                self._append(place, parse_field(field))
            case Remove(place):
                for node in self._values(place):
                    assert node.parent
                    self._items_of(node.parent).remove(node)

    def _values(self, place: Place) -> list[SyntaxNode]:
        if not (nodes := self._locator.nodes(place)):
            raise NoSuchPlace(place)
        return nodes

    def _items_of(self, holder: SyntaxNode) -> edit.Items:
        # The root starts where its first field does.
        key = (holder.start, holder.parent is None)
        if key not in self._holders:
            self._holders[key] = edit.Items(self._text, holder)
        return self._holders[key]

    def _append(self, place: Place, new: Scalar | Block) -> None:
        """After the last field of its name, or else at the end."""
        message = self._values(place)[-1]
        if not message.is_block:
            raise NoSuchPlace(place)
        if place not in self._last_of_name:
            self._last_of_name[place] = {bare_name(item.name): index for index, item in enumerate(message.items())}
        index = self._last_of_name[place].get(new.name)
        if index is not None and _takes(last := message.child(index), new):
            self._items_of(last).add(new, len(last.items()) - 1)
        else:
            self._items_of(message).add(new, len(message.items()) - 1 if index is None else index)


def _takes(field: SyntaxNode, new: Scalar | Block) -> bool:
    """Whether a field is a list that can hold the new one's value."""
    block = field.item
    if not isinstance(block, Block) or not block.is_list or (isinstance(new, Block) and new.is_list):
        return False
    if block.items:
        return isinstance(exterior(block.items[0]), Block) == isinstance(new, Block)
    return isinstance(new, Block) or ":" in blanked(block.joint)

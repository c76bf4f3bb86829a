"""From places in a message to the text that spells them, and back."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from pbtxt import wire
from pbtxt.layout.options import LayoutOptions
from pbtxt.layout.standard import format_standard
from pbtxt.message.anys import any_payload
from pbtxt.message.fields import FieldInfo, MessageInfo, message_info
from pbtxt.message.place import Append, Change, Move, Place, Replace
from pbtxt.message.scalars import encode_scalar, numbers
from pbtxt.schema.pool import Descriptor
from pbtxt.syntax import edit
from pbtxt.syntax.comments import all_comments, comments_in
from pbtxt.syntax.literals import LiteralError
from pbtxt.syntax.tree import Garbled, Scalar, Tree
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit, line_end_near


def entry_key(entry: SyntaxNode, field: FieldInfo) -> str | int:
    key, key_field = entry.get("key"), field.message.by_number[1]
    if key_field.wire_type == wire.LENGTH:
        return key.scalar() if key else ""
    if key is None or not isinstance(key.item, Scalar) or isinstance(key.item, Garbled):
        return 0
    try:
        return int(numbers(key_field, encode_scalar(key_field, key.item)[1:])[0])
    except LiteralError:
        return key.scalar()


def inner_type(info: MessageInfo | None, name: str) -> MessageInfo | None:
    """The type of the message that a field of this name holds."""
    field = info and info.find(name)
    if field:
        return field.message if field.is_message else None
    return info and any_payload(info, name)


class Locator:
    def __init__(self, tree: Tree, descriptor: Descriptor) -> None:
        self._text = tree.text
        self.root = SyntaxNode(tree.root)
        self._info = message_info(descriptor)
        self._found: dict[Place, SyntaxNode | None] = {}
        self._entries: dict[Place, dict[str | int, SyntaxNode]] = {}

    def trail(self, place: Place) -> tuple[list[SyntaxNode], bool]:
        """The nodes on the way to a place, as far as the text has them; and whether that is all the way."""
        nodes, at = [self.root], 0
        info: MessageInfo | None = self._info
        while at < len(place):
            name = str(place[at])
            field = info and info.find(name)
            subscripted = field if field and field.repeated and at + 1 < len(place) else None
            at += 2 if subscripted else 1
            if place[:at] not in self._found:
                self._found[place[:at]] = self._step(nodes[-1], place[:at], name, subscripted)
            if (node := self._found[place[:at]]) is None:
                return nodes, False
            nodes.append(node)
            info = inner_type(info, name)
        return nodes, True

    def _step(self, node: SyntaxNode, place: Place, name: str, field: FieldInfo | None) -> SyntaxNode | None:
        if not node.is_block:
            return None
        if field is None:
            return node.get(name)
        if not field.is_map:
            return node.get(name, int(place[-1]))
        if place[:-1] not in self._entries:
            self._entries[place[:-1]] = {entry_key(entry, field): entry for entry in node.all(name) if entry.is_block}
        return self._entries[place[:-1]].get(place[-1])

    def node(self, place: Place) -> SyntaxNode | None:
        nodes, whole = self.trail(place)
        return nodes[-1] if whole else None

    def span(self, place: Place) -> tuple[int, int]:
        return headline(self.trail(place)[0][-1])

    def gap(self, place: Place) -> tuple[int, int]:
        """The empty span where a value would go to have this index: before the next one, or after the last."""
        index = int(place[-1])
        if following := self.node(place):
            return following.name_start, following.name_start
        last = self.node((*place[:-1], index - 1)) if index else None
        return (last.value_end, last.value_end) if last else (0, 0)

    def edits(self, changes: Iterable[Change]) -> list[Edit] | None:
        """None if the text does not have a place that the changes need."""
        edits: list[Edit] = []
        for change in changes:
            node = self.node(change.place)
            if node is None:
                return None
            if isinstance(change, Replace):
                edits.append(edit.replace_value(self._text, node, change.value))
            elif isinstance(change, Append):
                edits += append_field(self._text, node, change.field)
            elif isinstance(change, Move):
                if (after := self.node(change.after)) is None:
                    return None
                edits += edit.move(self._text, node, after)
            else:
                edits += remove_field(self._text, node)
        return edits


def headline(node: SyntaxNode) -> tuple[int, int]:
    """The span to point at for a field: a scalar's value, or what a message goes by."""
    if node.parent is None:
        label = node.get("name") or (node.child(0) if node.items() else None)
        return headline(label) if label else (0, 0)
    if span := node.leading_span("name"):
        return span
    label = node if not node.is_block else node.get("name") or node.get("key")
    if label and not label.is_block and label.value_end > label.value_start:
        return label.value_start, label.value_end
    return node.name_start, max(node.name_end, node.name_start + 1)


@lru_cache(maxsize=256)
def expanded(field: str) -> str:
    """A field on one line, laid out over many."""
    return format_standard(field, LayoutOptions(expand_all_children=True)).rstrip("\n")


def remove_field(text: str, node: SyntaxNode) -> list[Edit]:
    """Remove a field, but not the comments in and beside it."""
    kept = all_comments(node.field)[len(comments_in(node.field.lead)) :]
    if not edit.has_own_lines(text, node):
        kept = kept[: len(kept) - len(comments_in(node.field.trail))]
    *commas, removal = edit.remove(text, node)
    indent = edit.indent_of(text, node)
    lines = "".join(
        [
            (" " if indent is None else indent) + comment.rstrip("\r") + line_end_near(text, node.start)
            for comment in kept
        ]
    )
    return [*commas, removal._replace(text=lines or removal.text)]


def append_field(text: str, message: SyntaxNode, *fields: str) -> list[Edit]:
    """Add fields of one name, each given on one line, after the last of that name or else at the end."""
    head = fields[0].split(None, 1)[0]
    name, items = head.rstrip(":"), message.items()
    index = next((at for at in reversed(range(len(items))) if items[at].name == name), len(items) - 1)
    after = message.child(index) if items else None
    short, long = list(fields), list(map(expanded, fields))
    if after and after.name == name and after.is_list:
        count = len(after.items())
        short, long = ([each[len(head) + 1 :] for each in forms] for forms in (short, long))
        return edit.insert(text, after, after.child(count - 1) if count else None, short, long)
    return edit.insert(text, message, after, short, long)

"""From places in a message to the text that spells them, and back."""

from google.protobuf.descriptor import Descriptor

from pbtxt import wire
from pbtxt.message.anys import any_payload
from pbtxt.message.fields import FieldInfo, MessageInfo, message_info
from pbtxt.message.place import Place
from pbtxt.message.scalars import encode_scalar, numbers
from pbtxt.syntax.literals import LiteralError
from pbtxt.syntax.tree import Garbled, Scalar, Tree
from pbtxt.syntax.view import SyntaxNode


def entry_key(entry: SyntaxNode, field: FieldInfo) -> str | int:
    is_string = field.message.by_number[1].wire_type == wire.LENGTH
    return entry.text_of("key") if is_string else map_key(entry.get("key"), field)


def map_key(key: SyntaxNode | None, field: FieldInfo) -> str | int:
    """`key` is that field of an entry of the map `field`, if the entry has it."""
    key_field = field.message.by_number[1]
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
    """Without a descriptor, a number in a place counts a field's values as they are written, be they map entries."""

    def __init__(self, tree: Tree, descriptor: Descriptor | None) -> None:
        self.text = tree.text
        self.root = SyntaxNode(tree.root)
        self._info = message_info(descriptor) if descriptor else None
        self._found: dict[Place, list[SyntaxNode]] = {(): [self.root]}
        self._entries: dict[Place, dict[str | int, list[SyntaxNode]]] = {}

    def remember(self, place: Place, node: SyntaxNode) -> None:
        """Spares the search for a node that the caller has already."""
        self._found[place] = [node]

    def forget(self, place: Place) -> None:
        self._found.pop(place, None)

    def nodes(self, place: Place) -> list[SyntaxNode]:
        """All that the text has for a place: each value of a field, or each entry with a key. The last one counts."""
        if place not in self._found:
            self.trail(place)
        return self._found.get(place, [])

    def node(self, place: Place) -> SyntaxNode | None:
        nodes = self.nodes(place)
        return nodes[-1] if nodes else None

    def trail(self, place: Place) -> list[SyntaxNode]:
        """The nodes on the way to a place, as far as the text has them."""
        nodes, at, info = [self.root], 0, self._info
        while at < len(place):
            name = str(place[at])
            field = info.find(name) if info else None
            is_subscripted = at + 1 < len(place) and (field.repeated if field else isinstance(place[at + 1], int))
            at += 2 if is_subscripted else 1
            if (found := self._found.get(place[:at])) is None:
                found = self._picked(nodes[-1], place[:at], field) if is_subscripted else list(nodes[-1].all(name))
                self._found[place[:at]] = found
            if not found:
                break
            nodes.append(found[-1])
            info = inner_type(info, name)
        return nodes

    def _picked(self, message: SyntaxNode, place: Place, field: FieldInfo | None) -> list[SyntaxNode]:
        name, subscript = str(place[-2]), place[-1]
        if field is None or not field.is_map:
            return list(filter(None, [message.get(name, int(subscript))]))
        if place[:-1] not in self._entries:
            by_key = self._entries[place[:-1]] = {}
            for entry in message.all(name):
                if entry.is_block:
                    by_key.setdefault(entry_key(entry, field), []).append(entry)
        return self._entries[place[:-1]].get(subscript, [])

    def span(self, place: Place) -> tuple[int, int]:
        return headline(self.trail(place)[-1])

    def gap(self, place: Place) -> tuple[int, int]:
        """The empty span where a value would go to have this index: before the next one, or after the last."""
        index = int(place[-1])
        if following := self.node(place):
            return following.name_start, following.name_start
        last = self.node((*place[:-1], index - 1)) if index else None
        return (last.value_end, last.value_end) if last else (0, 0)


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

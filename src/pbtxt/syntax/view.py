"""Throwaway views that give the tree's nodes a position and a parent."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from pbtxt.syntax.literals import LiteralError, is_string, string_bytes, word
from pbtxt.syntax.tokens import bare_name
from pbtxt.syntax.tree import Block, Garbled, Item, Run, Scalar, Variant
from pbtxt.text import decode


class Node:
    """A field or list item at a place in the text. `start` and `end` include its lead and trail."""

    __slots__ = ("_by_name", "_field", "_items", "_starts", "index", "item", "parent", "start")

    def __init__(self, item: Scalar | Block | Variant, start: int = 0, parent: Node | None = None, index: int = 0):
        self.item = item
        self.start = start
        self.parent = parent
        self.index = index
        self._field: Scalar | Block | None = None
        self._items: list[Scalar | Block | Variant] | None = None
        self._starts: list[int] = []
        self._by_name: dict[str, list[tuple[Node, int]]] = {}

    @property
    def field(self) -> Scalar | Block:
        if self._field is None:
            self._field = self.item.block() if isinstance(self.item, Variant) else self.item
        return self._field

    @property
    def _outline(self) -> Scalar | Block:
        """The field, but perhaps with holes in its items."""
        return self.item.template if isinstance(self.item, Variant) and not self.item.comments else self.field

    @property
    def name(self) -> str:
        """The field's name. A list item has that of its list."""
        return self.parent.name if self.parent and self.parent.is_list else bare_name(self.item.name)

    @property
    def is_block(self) -> bool:
        return not isinstance(self.item, Scalar)

    @property
    def is_list(self) -> bool:
        return isinstance(self.item, Block) and self.item.is_list

    @property
    def owner(self) -> Node | None:
        """The message that this is a field of."""
        return self.parent.parent if self.parent and self.parent.is_list else self.parent

    @property
    def end(self) -> int:
        return self.start + self.item.width

    @property
    def name_start(self) -> int:
        return self.start + len(self._outline.lead)

    @property
    def name_end(self) -> int:
        return self.name_start + len(self.item.name)

    @property
    def value_start(self) -> int:
        return self.name_end + len(self._outline.joint)

    @property
    def value_end(self) -> int:
        return self.end - len(self._outline.trail)

    @property
    def body_end(self) -> int:
        """Where a block's last item ends."""
        block = self._outline
        assert isinstance(block, Block)
        return self.value_end - len(block.closer) - len(block.gap)

    def items(self) -> list[Scalar | Block | Variant]:
        if self._items is None:
            field = self.field
            items: list[Item] = list(field.items) if isinstance(field, Block) else []
            if Run in map(type, items):
                items = [each for item in items for each in (item.scalars() if isinstance(item, Run) else [item])]
            self._items = items  # type: ignore[assignment]
            first = self.value_start + (len(field.opener) if isinstance(field, Block) else 0)
            self._starts = list(accumulate([item.width for item in items], initial=first))
        assert self._items is not None
        return self._items

    def child(self, index: int) -> Node:
        return Node(self.items()[index], self._starts[index], self, index)

    def children(self) -> Iterator[Node]:
        return map(self.child, range(len(self.items())))

    def flawed_children(self) -> list[Node]:
        if not self.item.flawed:
            return []
        return [self.child(index) for index, item in enumerate(self.items()) if item.flawed]

    def previous(self) -> Node | None:
        return self.parent.child(self.index - 1) if self.parent and self.index else None

    def child_at(self, offset: int) -> Node | None:
        """The child whose text, with lead and trail, holds the character at `offset`."""
        count = len(self.items())
        index = bisect_right(self._starts, offset) - 1
        return self.child(index) if 0 <= index < count else None

    def _slots(self, name: str) -> list[tuple[Node, int]]:
        if name not in self._by_name:
            slots = self._by_name[name] = []
            for index, item in enumerate(self.items()):
                if item.name == name or (name[0] == "[" and bare_name(item.name) == name):
                    if type(item) is Block and item.is_list:
                        holder = self.child(index)
                        slots += [(holder, position) for position in range(len(holder.items()))]
                    else:
                        slots.append((self, index))
        return self._by_name[name]

    def count(self, name: str) -> int:
        return len(self._slots(name))

    def all(self, name: str) -> Iterator[Node]:
        """The values of a field, whether it is repeated or written as a list."""
        return (holder.child(index) for holder, index in self._slots(name))

    def get(self, name: str, index: int = -1) -> Node | None:
        slots = self._slots(name)
        if not -len(slots) <= index < len(slots):
            return None
        holder, position = slots[index]
        return holder.child(position)

    def rank(self) -> int:
        """Which value of its field this is."""
        owner, parent = self.owner, self.parent
        assert owner and parent
        before = owner.items()[: parent.index if parent.is_list else self.index]
        name = self.name
        rank = self.index if parent.is_list else 0
        for item in before:
            if item.name == name:
                rank += len(item.fields()) if type(item) is Block and item.is_list else 1
        return rank

    def scalar(self) -> str:
        """A scalar's text: a string's contents, however it is spelled or garbled, or any other value as written."""
        field = self.item
        if not isinstance(field, Scalar):
            return ""
        if not is_string(field.value):
            return field.value if isinstance(field, Garbled) else word(field)
        try:
            return field.value.strip("\"'") if isinstance(field, Garbled) else decode(string_bytes(field))
        except LiteralError:
            return field.value[1:-1]

    def text_of(self, name: str) -> str:
        """The `scalar` of a field, or "" if it is absent."""
        if isinstance(self.item, Variant) and (string := self.item.leading_string(name)) is not None:
            return string
        child = self.get(name)
        return child.scalar() if child else ""

"""Throwaway views that give the tree's nodes a position and a parent."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import cast

from pbtxt.syntax.fast import Run, Variant
from pbtxt.syntax.literals import LiteralError, is_string, string_bytes, word
from pbtxt.syntax.tokens import bare_name
from pbtxt.syntax.tree import Block, Garbled, Scalar, exterior
from pbtxt.text import decode


class SyntaxNode:
    """A field or list item at a place in the text. `start` and `end` include its lead and trail."""

    __slots__ = ("_by_name", "_field", "_items", "_starts", "index", "item", "parent", "start")

    def __init__(
        self, item: Scalar | Block | Variant, start: int = 0, parent: SyntaxNode | None = None, index: int = 0
    ):
        self.item = item
        self.start = start
        self.parent = parent
        self.index = index
        self._field: Scalar | Block | None = None
        self._items: Sequence[Scalar | Block | Variant] | None = None
        self._starts: Sequence[int] = ()
        self._by_name: dict[str, list[tuple[SyntaxNode | None, int]]] | None = None

    @property
    def field(self) -> Scalar | Block:
        if self._field is None:
            self._field = self.item.block() if isinstance(self.item, Variant) else self.item
        return self._field

    @property
    def _exterior(self) -> Scalar | Block:
        """The field, but perhaps with holes in its items."""
        return self.item.template if isinstance(self.item, Variant) and not self.item.comment_holes else self.field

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
    def owner(self) -> SyntaxNode | None:
        """The message that this is a field of."""
        return self.parent.parent if self.parent and self.parent.is_list else self.parent

    @property
    def end(self) -> int:
        return self.start + self.item.width

    @property
    def name_start(self) -> int:
        return self.start + len(self._exterior.lead)

    @property
    def name_end(self) -> int:
        return self.name_start + len(self.item.name)

    @property
    def value_start(self) -> int:
        return self.name_end + len(self._exterior.joint)

    @property
    def value_end(self) -> int:
        return self.end - len(self._exterior.trail)

    @property
    def body_end(self) -> int:
        """Where a block's last item ends."""
        block = self._exterior
        assert isinstance(block, Block)
        return self.value_end - len(block.closer) - len(block.gap)

    def items(self) -> Sequence[Scalar | Block | Variant]:
        if self._items is None:
            block = _without_runs(self.field) if isinstance(self.field, Block) else None
            self._items = cast("Sequence[Scalar | Block | Variant]", block.items if block else ())
            self._starts = block.offsets if block else []
        return self._items

    def child(self, index: int) -> SyntaxNode:
        return SyntaxNode(self.items()[index], self.start + self._starts[index], self, index)

    def children(self) -> Iterator[SyntaxNode]:
        return map(self.child, range(len(self.items())))

    def children_between(self, start: int, end: int) -> Iterator[SyntaxNode]:
        """Those that overlap a stretch of text."""
        count, start, end = len(self.items()), start - self.start, end - self.start
        return map(
            self.child,
            range(max(bisect_right(self._starts, start) - 1, 0), min(bisect_right(self._starts, end), count)),
        )

    def messages_between(self, start: int, end: int) -> Iterator[SyntaxNode]:
        """The same for the children that are messages, be they in a list."""
        for child in self.children_between(start, end):
            if child.is_list:
                yield from child.messages_between(start, end)
            elif child.is_block:
                yield child

    def flawed_children(self) -> list[SyntaxNode]:
        if not self.item.flawed:
            return []
        return [self.child(index) for index, item in enumerate(self.items()) if item.flawed]

    def previous(self) -> SyntaxNode | None:
        return self.parent.child(self.index - 1) if self.parent and self.index else None

    def child_at(self, offset: int) -> SyntaxNode | None:
        """The child whose text, with lead and trail, holds the character at `offset`."""
        count = len(self.items())
        index = bisect_right(self._starts, offset - self.start) - 1
        return self.child(index) if 0 <= index < count else None

    def _slots(self, name: str) -> list[tuple[SyntaxNode | None, int]]:
        """For each value of a field: the list that holds it, if any, and its index."""
        if self._by_name is None:
            self._by_name = {}
        if name not in self._by_name:
            items = self.items()
            names = [bare_name(item.name) for item in items] if name[:1] == "[" else [item.name for item in items]
            slots: list[tuple[SyntaxNode | None, int]] = [
                (None, index) for index, each in enumerate(names) if each == name
            ]
            if any(item.is_list for item in items if type(item) is Block):
                slots = [slot for _, index in slots for slot in self._slots_in(index)]
            self._by_name[name] = slots
        return self._by_name[name]

    def _slots_in(self, index: int) -> list[tuple[SyntaxNode | None, int]]:
        child = self.child(index)
        return [(child, position) for position in range(len(child.items()))] if child.is_list else [(None, index)]

    def has(self, name: str) -> bool:
        """Quicker than `get`, since no variant is spelled out."""
        block = exterior(self.item)
        return isinstance(block, Block) and any(item.name == name for item in block.items)

    def count(self, name: str) -> int:
        return len(self._slots(name))

    def all(self, name: str) -> Iterator[SyntaxNode]:
        """The values of a field, whether it is repeated or written as a list."""
        for holder, index in self._slots(name):
            yield (holder or self).child(index)

    def get(self, name: str, index: int = -1) -> SyntaxNode | None:
        slots = self._slots(name)
        if not -len(slots) <= index < len(slots):
            return None
        holder, position = slots[index]
        return (holder or self).child(position)

    def rank(self) -> int:
        """Which value of its field this is."""
        owner, parent = self.owner, self.parent
        assert owner and parent
        before = owner.items()[: parent.index if parent.is_list else self.index]
        name = self.name
        named = [item for item in before if item.name == name]
        lists = [item for item in named if type(item) is Block and item.is_list] if Block in map(type, named) else []
        return len(named) + sum(len(each.fields()) - 1 for each in lists) + (self.index if parent.is_list else 0)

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

    def leading_span(self, name: str) -> tuple[int, int] | None:
        """Where a field's value is, if that can be told without spelling out a variant."""
        found = self.item.leading_string(name) if isinstance(self.item, Variant) else None
        return found and (self.start + found[0], self.start + found[0] + len(found[1]))

    def text_of(self, name: str) -> str:
        """The `scalar` of a field, or "" if it is absent."""
        if isinstance(self.item, Variant) and (found := self.item.leading_string(name)):
            return found[1][1:-1]
        child = self.get(name)
        return child.scalar() if child else ""


def _without_runs(block: Block) -> Block:
    """Each field needs a node of its own. A variant is one field, and is spelled out only if it is entered."""
    if Run not in set(map(type, block.items)):
        return block
    items = [each for item in block.items for each in (item.scalars() if isinstance(item, Run) else [item])]
    return Block(block.lead, block.name, block.joint, block.opener, items, block.gap, block.closer, block.trail)

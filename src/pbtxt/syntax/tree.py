"""The syntax tree. Nodes are immutable and know their width but not their position, so equal text can share one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from pbtxt.diagnostics import Diagnostic

# As deep as protobuf's own binary reader goes.
MAX_DEPTH = 100
# Longer fields are not shared, and no guess at an end looks further ahead, so wrong guesses stay linear.
WINDOW = 8192

# A name that stands for what varies in the template of a `Variant`. Text that holds it gets no variants.
HOLE = "_0hole0_"


class Element:
    """A field or list item, spelled `lead + name + joint + value + trail`.

    `lead` is the white space and comments before it, `joint` holds the colon, and `trail` holds a separator and
    the rest of the line if that is only a comment. Text that the parser had to skip lies in these too.
    """

    __slots__ = ("flawed", "joint", "lead", "memo", "name", "trail", "width")
    lead: str
    name: str
    joint: str
    trail: str
    width: int
    # Whether the parser reported anything inside it. Only a node that is not flawed parses alike in every context.
    flawed: bool
    # One result derived from this node alone, after the key that it is valid for. It dies with the node.
    memo: tuple[Any, Any]


NO_MEMO = (None, None)


class Scalar(Element):
    """`value` is the literal as written, and empty where it is missing."""

    __slots__ = ("value",)
    height = 0

    def __init__(self, lead: str, name: str, joint: str, value: str, trail: str, width: int) -> None:
        self.lead = lead
        self.name = name
        self.joint = joint
        self.value = value
        self.trail = trail
        self.width = width
        self.flawed = False
        self.memo = NO_MEMO

    def with_value(self, value: str) -> Scalar:
        width = self.width - len(self.value) + len(value)
        return type(self)(self.lead, self.name, self.joint, value, self.trail, width)


class Compound(Scalar):
    """A scalar with gaps between its tokens: adjacent strings, or a minus sign apart from its number."""

    __slots__ = ()


class Garbled(Scalar):
    """A scalar whose value is missing or has a syntax error."""

    __slots__ = ()


class Block(Element):
    """A message or list, whose value is spelled `opener + items + gap + closer`.

    `opener` includes the rest of its line if that is blank or a comment. `closer` is empty where it is missing.
    The root has no brackets; its `opener` holds the byte order mark, if there is one.
    """

    __slots__ = ("_offsets", "closer", "gap", "height", "items", "opener")

    def __init__(
        self, lead: str, name: str, joint: str, opener: str, items: Sequence[Item], gap: str, closer: str, trail: str
    ) -> None:
        self.lead = lead
        self.name = name
        self.joint = joint
        self.opener = opener
        self.items = items
        self.gap = gap
        self.closer = closer
        self.trail = trail
        self.flawed = False
        self.memo = NO_MEMO
        self._offsets: list[int] | None = None
        width = len(lead) + len(name) + len(joint) + len(opener) + len(gap) + len(closer) + len(trail)
        height = 0
        for item in items:
            width += item.width
            if item.height > height:
                height = item.height
        self.width = width
        # How many messages deep it is.
        self.height: int = height if opener[:1] == "[" else height + 1

    @property
    def is_list(self) -> bool:
        return self.opener[:1] == "["

    @property
    def offsets(self) -> list[int]:
        """Where each item starts, counted from the block's own start, and where the last one ends."""
        if self._offsets is None:
            first = len(self.lead) + len(self.name) + len(self.joint) + len(self.opener)
            self._offsets = list(accumulate([item.width for item in self.items], initial=first))
        return self._offsets

    def without_runs(self) -> Block:
        if Run not in set(map(type, self.items)):
            return self
        items = [each for item in self.items for each in (item.scalars() if isinstance(item, Run) else [item])]
        return Block(self.lead, self.name, self.joint, self.opener, items, self.gap, self.closer, self.trail)

    def fields(self) -> list[Scalar | Block]:
        """The items with variants and runs spelled out."""
        fields: list[Scalar | Block] = []
        for item in self.items:
            if isinstance(item, Run):
                fields += item.scalars()
            else:
                fields.append(item.block() if isinstance(item, Variant) else item)
        return fields


class Variant:
    """A block that is a shared template with `holes` filled in. Most nodes of a graph are such.

    A hole is a whole number or double-quoted string, or the text of a comment. `comments` indexes the latter.
    """

    __slots__ = ("comments", "height", "holes", "memo", "name", "template", "width")
    flawed = False

    def __init__(self, template: Block, comments: frozenset[int], holes: tuple[str, ...], width: int) -> None:
        self.template = template
        self.comments = comments
        self.holes = holes
        self.width = width
        self.name = template.name
        self.height: int = template.height
        self.memo: tuple[Any, Any] = NO_MEMO

    @property
    def lead(self) -> str:
        return filled(self.template.lead, iter(self.holes))

    @property
    def values(self) -> tuple[str, ...]:
        """The holes that are not comments."""
        if not self.comments:
            return self.holes
        return tuple([hole for at, hole in enumerate(self.holes) if at not in self.comments])

    def block(self) -> Block:
        return _filled_block(self.template, iter(self.holes))

    def leading_string(self, name: str) -> tuple[int, str] | None:
        """The offset and literal of a plain string among the values that open the block."""
        block = self.template
        offset = len(block.lead) + len(block.name) + len(block.joint) + len(block.opener)
        for item, value in zip(() if self.comments else block.items, self.holes, strict=False):
            if not isinstance(item, Scalar) or item.value != HOLE:
                break
            offset += item.width - len(HOLE) + len(value)
            if item.name == name and value[0] == '"' and "\\" not in value:
                return offset - len(item.trail) - len(value), value
        return None


def holes_to_pattern(text: str) -> str:
    """Text made from a template, as a pattern for the `%` operator."""
    return text.replace("%", "%%").replace(HOLE, "%s")


def filled(text: str, holes: Iterator[str]) -> str:
    if HOLE not in text:
        return text
    first, *rest = text.split(HOLE)
    return first + "".join([next(holes) + piece for piece in rest])


def _filled_block(block: Block, holes: Iterator[str]) -> Block:
    lead, name, joint, opener = [filled(part, holes) for part in (block.lead, block.name, block.joint, block.opener)]
    items: list[Item] = []
    for item in block.items:
        if isinstance(item, Block):
            item = _filled_block(item, holes)
        elif isinstance(item, Scalar) and HOLE in spell(item):
            parts = [filled(part, holes) for part in (item.lead, item.name, item.joint, item.value, item.trail)]
            item = type(item)(parts[0], parts[1], parts[2], parts[3], parts[4], sum(map(len, parts)))
        items.append(item)
    return Block(lead, name, joint, opener, items, filled(block.gap, holes), block.closer, filled(block.trail, holes))


class Run:
    """Scalars that are all spelled like `first` but for their decimal numbers, which are `values`."""

    __slots__ = ("first", "memo", "name", "values", "width")
    flawed = False
    height = 0

    def __init__(self, first: Scalar, values: list[str], width: int) -> None:
        self.first = first
        self.values = values
        self.width = width
        self.name = first.name
        self.memo: tuple[Any, Any] = NO_MEMO

    @property
    def lead(self) -> str:
        return self.first.lead

    def scalars(self) -> list[Scalar]:
        return [self.first.with_value(value) for value in self.values]

    def fill(self, text: str) -> str:
        """Repeat something made from `first.with_value(HOLE)` for every value."""
        before, after = text.split(HOLE)
        return before + (after + before).join(self.values) + after


Item = Scalar | Block | Variant | Run


def exterior(item: Item) -> Scalar | Block:
    """What has the item's lead, name and trail."""
    if isinstance(item, Variant):
        return item.template
    return item.first if isinstance(item, Run) else item


def spell(item: Item) -> str:
    """The text that `item` was parsed from."""
    if isinstance(item, Scalar):
        return item.lead + item.name + item.joint + item.value + item.trail
    if isinstance(item, Block):
        inner = "".join([spell(each) for each in item.items])
        return item.lead + item.name + item.joint + item.opener + inner + item.gap + item.closer + item.trail
    if isinstance(item, Variant):
        return filled(spell(item.template), iter(item.holes))
    return item.fill(spell(item.first.with_value(HOLE)))


class Tree:
    """A parsed file. `faults` has its syntax errors, and notices of what is readable but not standard."""

    __slots__ = ("cut_short", "faults", "foreign", "root", "text", "triple_quotes")

    def __init__(
        self,
        text: str,
        root: Block,
        faults: list[Diagnostic],
        triple_quotes: bool = False,
        foreign: bool = False,
        cut_short: bool = False,
    ) -> None:
        self.text = text
        self.root = root
        self.faults = faults
        self.triple_quotes = triple_quotes
        # The text is something else altogether, such as HTML. It lies in `root.gap`, and one fault says what it is.
        self.foreign = foreign
        # The parser stopped at the last of the errors, and passed over all that follows.
        self.cut_short = cut_short

    @property
    def errors(self) -> list[Diagnostic]:
        """The faults that leave the structure or a value in doubt."""
        return [fault for fault in self.faults if fault.rule == "syntax"]

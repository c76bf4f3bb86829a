"""Nodes that stand for many like fields: one template, and the values that differ."""

from collections.abc import Iterator
from typing import Final

from pbtxt.syntax.tree import NOT_ENCODED, Block, Item, Scalar, Shorthand, spell

# In a template, this name stands for what varies. Text that holds it already gets no shorthand.
HOLE: Final = "_0hole0_"


def pattern_of(text: str) -> str:
    """Text that was made from a template, as a pattern for `Shorthand.fill`."""
    return text.replace("%", "%%").replace(HOLE, "%s")


class Variant(Shorthand):
    """A block that is a shared template with its `holes` filled in. Most nodes of a graph are such.

    A hole is a whole number or double-quoted string, or the text of a comment. `comment_holes` indexes the latter.
    They are kept as the lines of one string, which takes half the memory.
    """

    __slots__ = ("comment_holes", "hole_lines", "template_block")

    def __init__(self, template: Block, comment_holes: frozenset[int], hole_lines: str, width: int) -> None:
        # Under a second name, since compiled code cannot narrow the type of an attribute.
        self.template = self.template_block = template
        self.count = 1
        self.comment_holes = comment_holes
        self.hole_lines = hole_lines
        self.width = width
        self.name = template.name
        self.height = template.height
        self.encoded = NOT_ENCODED

    @property
    def holes(self) -> list[str]:
        return self.hole_lines.split("\n") if self.hole_lines else []

    @property
    def lead(self) -> str:
        lead = self.template_block.lead
        return _filled(lead, iter(self.holes)) if self.comment_holes else lead

    @property
    def values(self) -> list[str]:
        if not self.comment_holes:
            return self.holes
        return [hole for at, hole in enumerate(self.holes) if at not in self.comment_holes]

    def fill(self, pattern: str) -> str:
        # The comments above the block are no part of the pattern.
        return pattern % tuple(self.holes[self.template_block.lead.count(HOLE) :] if self.comment_holes else self.holes)

    def fill_comments(self, comments: list[str]) -> list[str]:
        holes = self.holes if self.comment_holes else []
        texts = iter([holes[at] for at in sorted(self.comment_holes)])
        return [_filled(comment, texts) for comment in comments]

    def fields(self) -> list[Scalar | Block]:
        return [self.block()]

    def block(self) -> Block:
        return _filled_block(self.template_block, iter(self.holes))

    def text(self) -> str:
        return _filled(spell(self.template_block), iter(self.holes))

    def anchor(self, offset: int) -> tuple[int, int]:
        """For an offset from its start, in no hole: how many holes, and how many other characters, come before it."""
        count = reached = 0
        for piece, hole in zip(spell(self.template_block).split(HOLE), self.holes, strict=False):
            if (reached := reached + len(piece) + len(hole)) > offset:
                break
            count += 1
        return count, offset - len("".join(self.holes[:count]))

    def offset_of(self, anchor: tuple[int, int]) -> int:
        """Where the anchor of any variant of the same template is in this one."""
        return anchor[1] + len("".join(self.holes[: anchor[0]]))

    def leading_string(self, name: str) -> tuple[int, str] | None:
        """The offset and literal of a plain string among the values that open the block, such as a node's name."""
        block = self.template_block
        offset = len(block.lead) + len(block.name) + len(block.joint) + len(block.opener)
        lines, start = self.hole_lines + "\n", 0
        for item in () if self.comment_holes else block.items:
            if not isinstance(item, Scalar) or item.value != HOLE:
                break
            value = lines[start : lines.find("\n", start)]
            start += len(value) + 1
            offset += item.width - len(HOLE) + len(value)
            if item.name == name and value.startswith('"') and "\\" not in value:
                # Of a field that is set twice, the last value counts.
                is_alone = [each.name for each in block.items].count(name) == 1
                return (offset - len(item.trail) - len(value), value) if is_alone else None
        return None


class Run(Shorthand):
    """Scalars in a row that are spelled alike but for their decimal numbers, as the values of a tensor are."""

    __slots__ = ("_number_lines", "template_scalar")

    def __init__(self, like: Scalar, number_lines: str) -> None:
        self.template = self.template_scalar = like.with_value(HOLE)
        self.count = number_lines.count("\n") + 1
        self._number_lines = number_lines
        self.width = len(number_lines) - (self.count - 1) + self.count * (like.width - len(like.value))
        self.name = like.name
        self.height = 0
        self.encoded = NOT_ENCODED

    @property
    def lead(self) -> str:
        return self.template.lead

    @property
    def values(self) -> list[str]:
        return self._number_lines.split("\n")

    def fill(self, pattern: str) -> str:
        before, after = (pattern % HOLE).split(HOLE)
        return before + self._number_lines.replace("\n", after + before) + after

    def fill_comments(self, comments: list[str]) -> list[str]:
        return []

    def fields(self) -> list[Scalar | Block]:
        return [*self.scalars()]

    def scalars(self) -> list[Scalar]:
        return [self.template_scalar.with_value(number) for number in self.values]

    def text(self) -> str:
        return self.fill(pattern_of(spell(self.template)))


def _filled(text: str, holes: Iterator[str]) -> str:
    if HOLE not in text:
        return text
    if text.count(HOLE) == 1:
        return text.replace(HOLE, next(holes))
    first, *rest = text.split(HOLE)
    return first + "".join([next(holes) + piece for piece in rest])


def _filled_block(block: Block, holes: Iterator[str]) -> Block:
    lead, name = _filled(block.lead, holes), _filled(block.name, holes)
    joint, opener = _filled(block.joint, holes), _filled(block.opener, holes)
    if block.varying is None:
        block.varying = [at for at, item in enumerate(block.items) if HOLE in spell(item)]
    items: list[Item] = list(block.items)
    for at in block.varying:
        if isinstance(item := items[at], Block):
            items[at] = _filled_block(item, holes)
        elif isinstance(item, Scalar):
            parts = [_filled(part, holes) for part in (item.lead, item.name, item.joint, item.value, item.trail)]
            items[at] = type(item)(parts[0], parts[1], parts[2], parts[3], parts[4], sum(map(len, parts)))
    return Block(lead, name, joint, opener, items, _filled(block.gap, holes), block.closer, _filled(block.trail, holes))

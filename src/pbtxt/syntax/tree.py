"""The syntax tree. Nodes are immutable and know their width but not their position, so equal text can share one."""

from collections.abc import Sequence
from itertools import accumulate
from typing import ClassVar, Final

from pbtxt.diagnostics import Diagnostic

# As deep as protobuf's own binary reader goes.
MAX_DEPTH: Final = 100
# In characters: the longest field that is shared, and so the furthest that a shortcut looks ahead for a field's end.
WINDOW: Final = 8192

# A node's cached wire bytes: what they are valid for, and then the bytes. The first is the FieldInfo that the binder
# took the node for, or the type `bytes` where the parser has already unescaped a long string.
Encoded = tuple[object, bytes]
NOT_ENCODED: Final[Encoded] = (None, b"")


class Element:
    """A field or list item, spelled `lead + name + joint + value + trail`.

    `lead` is the white space and comments before it, `joint` holds the colon, and `trail` holds a separator and
    the rest of the line if that is only a comment. Text that the parser had to skip lies in these too.
    """

    __slots__ = ("encoded", "flawed", "joint", "lead", "name", "trail", "width")
    lead: str
    name: str
    joint: str
    trail: str
    width: int
    # Whether the parser reported anything inside it. Only a node that is not flawed parses alike in every context.
    flawed: bool
    # Kept here because it dies with the node, and survives any edit that the node does.
    encoded: Encoded


class Scalar(Element):
    """`value` is the literal as written, and empty where it is missing."""

    __slots__ = ("value",)
    height: ClassVar[int] = 0

    def __init__(self, lead: str, name: str, joint: str, value: str, trail: str, width: int) -> None:
        self.lead = lead
        self.name = name
        self.joint = joint
        self.value = value
        self.trail = trail
        self.width = width
        self.flawed = False
        self.encoded = NOT_ENCODED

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

    __slots__ = ("_offsets", "closer", "gap", "height", "items", "opener", "varying")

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
        self.encoded = NOT_ENCODED
        self._offsets: list[int] | None = None
        # In a template: the indexes of the items that have holes, once those are needed.
        self.varying: list[int] | None = None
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

    def fields(self) -> list[Scalar | Block]:
        """The items, with shorthands spelled out."""
        return [each for item in self.items for each in (item.fields() if isinstance(item, Shorthand) else [item])]


class Shorthand:
    """Stands for `count` fields that are spelled like `template` but for their `values`. See `fast/`.

    Work that is done once for the template holds for them all: `fill` puts the values into its result.
    """

    __slots__ = ("count", "encoded", "height", "name", "template", "width")
    template: Scalar | Block
    name: str
    width: int
    height: int
    encoded: Encoded
    count: int
    flawed: ClassVar[bool] = False

    @property
    def lead(self) -> str:
        raise NotImplementedError

    @property
    def values(self) -> list[str]:
        raise NotImplementedError

    def fill(self, pattern: str) -> str:
        """`pattern` is `fast.pattern_of` a text that has the template's values and comments from its name on."""
        raise NotImplementedError

    def fill_comments(self, comments: list[str]) -> list[str]:
        """Its own comments, given those of the template."""
        raise NotImplementedError

    def fields(self) -> list[Scalar | Block]:
        raise NotImplementedError

    def text(self) -> str:
        raise NotImplementedError


Item = Scalar | Block | Shorthand


def exterior(item: Item) -> Scalar | Block:
    """What has the item's name and punctuation, if perhaps not its values."""
    return item.template if isinstance(item, Shorthand) else item


def spell(item: Item) -> str:
    """The text that `item` was parsed from."""
    if isinstance(item, Scalar):
        return item.lead + item.name + item.joint + item.value + item.trail
    if isinstance(item, Block):
        inner = "".join([spell(each) for each in item.items])
        return item.lead + item.name + item.joint + item.opener + inner + item.gap + item.closer + item.trail
    return item.text()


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

"""A document's fields as they are after its edits. The text is brought up to date only when it is asked for."""

from collections.abc import Callable, Hashable, Iterator

from pbtxt.message.change_text import text_edits
from pbtxt.message.changes import Append, Change, Remove, Replace
from pbtxt.message.fields import MessageInfo
from pbtxt.message.locate import Locator, inner_type
from pbtxt.message.place import Place
from pbtxt.syntax.parse import parse
from pbtxt.syntax.style import parse_field
from pbtxt.syntax.tree import Block
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit, apply_edits

# A field with more values than this is searched through an index.
_FEW = 16


class LiveNode:
    """One value of a field, or the root. It is read from `syntax`, but for the fields that have been looked at."""

    __slots__ = (
        "_edited",
        "_has_removed",
        "_indexes",
        "_position",
        "_unwritten",
        "_values",
        "is_removed",
        "name",
        "owner",
        "syntax",
    )

    def __init__(self, syntax: SyntaxNode, name: str = "", owner: LiveNode | None = None, position: int | None = None):
        self.syntax, self.name, self.owner = syntax, name, owner
        self.is_removed = False
        # Which value of its field it is in the text, unless it is new.
        self._position = position
        # The whole field, if it is new or has a new value.
        self._unwritten = ""
        self._values: dict[str, list[LiveNode]] = {}
        # The values that differ from the text. A dict keeps their order.
        self._edited: dict[LiveNode, None] = {}
        self._indexes: dict[Hashable, _Index] = {}
        # The names in `_values` under which a removed value still stands.
        self._has_removed: tuple[str, ...] = ()

    @property
    def is_block(self) -> bool:
        return self.syntax.is_block

    @property
    def is_edited(self) -> bool:
        return bool(self._edited)

    def way(self) -> list[LiveNode]:
        """From a value of the root down to this one."""
        return [*self.owner.way(), self] if self.owner else []

    def type_within(self, root: MessageInfo | None) -> MessageInfo | None:
        return inner_type(self.owner.type_within(root), self.name) if self.owner and root else root

    def names(self) -> list[str]:
        written = [child.name for child in self.syntax.children() if child.name]
        return [name for name in dict.fromkeys([*written, *self._values]) if self.all(name) or self.has_list(name)]

    def has_list(self, name: str) -> bool:
        return any(isinstance(item, Block) and item.is_list and item.name == name for item in self.syntax.items())

    def _all_ever(self, name: str) -> list[LiveNode]:
        if name not in self._values:
            self._values[name] = [LiveNode(each, name, self, at) for at, each in enumerate(self.syntax.all(name))]
        return self._values[name]

    def all(self, name: str) -> list[LiveNode]:
        """Not to be changed, nor kept over an edit."""
        if name in self._has_removed:
            self._values[name] = [each for each in self._all_ever(name) if not each.is_removed]
            self._has_removed = tuple([each for each in self._has_removed if each != name])
        return self._all_ever(name)

    def last(self, name: str) -> LiveNode | None:
        return next((each for each in reversed(self._all_ever(name)) if not each.is_removed), None)

    def last_syntax(self, name: str) -> SyntaxNode | None:
        if name not in self._values:
            return self.syntax.get(name)
        child = self.last(name)
        return child.syntax if child else None

    def text_of(self, name: str) -> str:
        if name not in self._values:
            return self.syntax.text_of(name)
        child = self.last_syntax(name)
        return child.scalar() if child else ""

    def labelled(self, name: str, by: str, label_of: Callable[[LiveNode], Hashable], label: Hashable) -> list[LiveNode]:
        """The values of a field that have a label. `by` tells one kind of label from another."""
        if len(self._all_ever(name)) <= _FEW:
            return [each for each in self.all(name) if label_of(each) == label]
        if (name, by) not in self._indexes:
            self._indexes[name, by] = _Index(name, self.all(name))
        found = self._indexes[name, by].find(label_of, label)
        return list(found) if len(found) < 2 else [each for each in self.all(name) if each in found]

    def remove(self) -> None:
        assert self.owner
        self.is_removed = True
        if self.name not in self.owner._has_removed:
            self.owner._has_removed += (self.name,)
        self._note_edit()

    def replace(self, field: str) -> None:
        for values in self._values.values():
            for each in values:
                each.is_removed = True
        self.syntax, self._unwritten = SyntaxNode(parse_field(field)), field
        self._values, self._edited, self._indexes = {}, {}, {}
        self._note_edit()

    def add(self, name: str, field: str) -> None:
        new = LiveNode(self.syntax, name, self)
        self._all_ever(name).append(new)
        new.replace(field)

    def _note_edit(self) -> None:
        node = self
        while owner := node.owner:
            owner._edited[node] = None
            for index in owner._indexes.values():
                index.note_edit(node)
            node = owner

    @property
    def place(self) -> Place:
        """For a locator without a descriptor, once the edits have been taken."""
        return (*self.owner.place, self.name, self._position) if self.owner and self._position is not None else ()

    def take_edits(self, locator: Locator) -> list[Edit]:
        """What brings the root's text up to date, which from then on it is taken to be."""
        return text_edits(locator, list(self._take_changes(locator, (), self.syntax is locator.root)))

    def _take_changes(self, locator: Locator, place: Place, shares_nodes: bool) -> Iterator[Change]:
        renumbered = set()
        for child in self._edited:
            if child.is_removed or child._position is None:
                renumbered.add(child.name)
            if child._position is None:
                yield from [] if child.is_removed else [Append(place, child._take_field())]
                continue
            inner = (*place, child.name, child._position)
            if shares_nodes and not child._unwritten:
                locator.remember(inner, child.syntax)
            if child.is_removed:
                yield Remove(inner)
            elif child._unwritten:
                yield Replace(inner, child._take_field()[len(child.name) :].lstrip(": "))
            else:
                yield from child._take_changes(locator, inner, shares_nodes)
        self._edited = {}
        for name in renumbered:
            for position, each in enumerate(self.all(name)):
                each._position = position

    def _take_field(self) -> str:
        """The unwritten field, with the edits that were made inside it since."""
        field, self._unwritten = self._unwritten, ""
        if not self._edited:
            return field
        locator = Locator(parse(field), None)
        return apply_edits(field, text_edits(locator, list(self._take_changes(locator, (self.name, 0), False))))


class _Index:
    """The values of one field by label. One that is edited is filed again, and may linger under its old label."""

    def __init__(self, name: str, values: list[LiveNode]) -> None:
        self._name = name
        self._unfiled = set(values)
        self._by_label: dict[Hashable, set[LiveNode]] = {}

    def note_edit(self, node: LiveNode) -> None:
        if node.name == self._name:
            self._unfiled.add(node)

    def find(self, label_of: Callable[[LiveNode], Hashable], label: Hashable) -> set[LiveNode]:
        for node in self._unfiled:
            self._by_label.setdefault(label_of(node), set()).add(node)
        self._unfiled = set()
        return {each for each in self._by_label.get(label, ()) if not each.is_removed and label_of(each) == label}

"""A text whose fields can be read and changed by path. Only the edited lines change."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any

from google.protobuf.descriptor import Descriptor

from pbtxt.collector import collector_paused
from pbtxt.diagnostics import Diagnostic, Error, located
from pbtxt.document import values
from pbtxt.document.fit import count_faults, value_faults
from pbtxt.document.live import LiveNode
from pbtxt.document.paths import Step, entries_with_key, key_of, parse_path, show_path
from pbtxt.document.values import Enum as Enum
from pbtxt.message.binder import bind
from pbtxt.message.doubt import may_be_a_forks
from pbtxt.message.fields import MessageInfo, message_info
from pbtxt.message.locate import Locator, inner_type
from pbtxt.message.weights import Weights
from pbtxt.syntax.literals import is_string
from pbtxt.syntax.parse import reparse
from pbtxt.syntax.tree import Scalar, Tree
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import apply_edits, positions

_ABSENT: Any = object()


class _Message:
    """What a document and a message in it have in common. Paths start from there."""

    _document: Document

    def _node(self) -> LiveNode:
        raise NotImplementedError

    def _walk(self, steps: Sequence[Step]) -> tuple[LiveNode, Sequence[Step]]:
        """The one message that the steps lead to as far as they can, and the steps that are left."""
        node = self._node()
        for done, step in enumerate(steps):
            found = self._select(step, node)
            if len(found) > 1:
                raise Error(f"`{show_path(steps[: done + 1])}` has {len(found)} values; pick one by index or key")
            if not found:
                return node, steps[done:]
            node = found[0]
            if not node.is_block:
                raise Error(f"`{show_path(steps[: done + 1])}` is not a message")
        return node, ()

    def find_all(self, path: str) -> list[Field]:
        """Every field that the path matches, through repeated fields too."""
        return [Field(self._document, node) for node in self._find_all(path, shadowed=False)]

    def _find_all(self, path: str, shadowed: bool) -> list[LiveNode]:
        *way, last = parse_path(path)
        nodes = [self._node()]
        with collector_paused():
            for step in way:
                nodes = [found for node in nodes for found in self._select(step, node)]
            return [found for node in nodes for found in self._select(last, node, shadowed)]

    def _select(self, step: Step, message: LiveNode, shadowed: bool = False) -> list[LiveNode]:
        return step.select(message, self._document._type_of(message), shadowed)

    def find(self, path: str) -> Field | None:
        """The first field that the path matches."""
        return next(iter(self.find_all(path)), None)

    def get(self, path: str, default: Any = None) -> Any:
        """A Python value: a dict for a message or map, and a list for a repeated field."""
        *way, last = parse_path(path)
        message, left = self._walk(way)
        found = [] if left else self._select(last, message)
        if not found:
            return default
        info = self._document._type_of(message)
        return values.read_field(message, last.name, info) if last.which is None else values.read(found[0], info)

    def set(self, path: str, value: Any) -> None:
        """Change a field, or add it and the messages on the way to it. A list sets all of a repeated field."""
        self._put(path, value, replace=True)

    def add(self, path: str, value: Any) -> None:
        """Add a value to a repeated field, after its last one."""
        self._put(path, value, replace=False)

    def remove(self, path: str) -> None:
        """Remove every field that the path matches, with its comments."""
        # An older entry of a map's key would else come to light.
        found = self._find_all(path, shadowed=True)
        if not found:
            raise Error(f"there is no `{path}`")
        self._document._remove(found)

    def __getitem__(self, path: str) -> Any:
        if (value := self.get(path, _ABSENT)) is _ABSENT:
            raise KeyError(path)
        return value

    def __contains__(self, path: str) -> bool:
        return self.find(path) is not None

    __setitem__ = set
    __delitem__ = remove

    def _put(self, path: str, value: Any, replace: bool) -> None:
        document = self._document
        *way, last = parse_path(path)
        message, left = self._walk(way)
        info = document._type_of(message)
        old = [] if left else self._select(last, message)
        if last.which is not None and (not replace or len(old) > 1):
            raise Error(f"`{path}` must name " + ("just one value" if replace else "a field, without an index or key"))
        if left or (last.which is not None and not old):
            last, value = Step((*left, last)[0].name), _nested([*left, last], value, info)
        new = [value] if last.which is not None else values.each_value(last.name, value, info)
        if replace and len(old) > 1 and not isinstance(value, list | tuple) and new == [value]:
            raise Error(f"`{path}` has {len(old)} values; pick one by index or key, or give a list")
        bare = bool(old) and values.holds_enum(old[0])
        fields = [values.spell_field(last.name, each, info, bare) for each in new]
        document._write(message, last.name, old if replace and not left else [], fields)


def _nested(steps: Sequence[Step], value: Any, info: MessageInfo | None) -> Any:
    """The value for the first step that puts `value` at the last. By key, only map entries are made."""
    step, *rest = steps
    inner = {rest[0].name: _nested(rest, value, inner_type(info, step.name))} if rest else value
    if step.which is None:
        return inner
    field = info and info.find(step.name)
    if not (field and field.is_map and isinstance(step.which, str) and isinstance(inner, dict)):
        raise Error(f"there is no `{step}`; use `add` to make one")
    return {"key": values.key_value(step.which, field), **inner}


class Field(_Message):
    """One field of a document. It follows the field through later edits. If it is a message, paths start from it."""

    def __init__(self, document: Document, node: LiveNode) -> None:
        self._document = document
        self._live = node

    def _node(self) -> LiveNode:
        if self.is_removed:
            raise Error("this field has been removed from the document")
        return self._live

    def _owner(self) -> LiveNode:
        owner = self._node().owner
        assert owner
        return owner

    @property
    def is_removed(self) -> bool:
        return any(each.is_removed for each in self._live.way())

    @property
    def name(self) -> str:
        return self._node().name

    @property
    def line(self) -> int:
        """Counted from 1."""
        start = self._document._syntax_of(self._node()).name_start
        return positions(self._document.text, [start])[start][0]

    @property
    def literal(self) -> str:
        """The value as it is written."""
        node = self._document._syntax_of(self._node())
        return self._document.text[node.value_start : node.value_end]

    @property
    def is_string(self) -> bool:
        item = self._node().syntax.item
        return isinstance(item, Scalar) and is_string(item.value)

    @property
    def value(self) -> Any:
        return values.read(self._live, self._document._type_of(self._owner()))

    @value.setter
    def value(self, value: Any) -> None:
        node, owner = self._live, self._owner()
        field = values.spell_field(node.name, value, self._document._type_of(owner), values.holds_enum(node))
        self._document._write(owner, node.name, [node], [field])

    def delete(self) -> None:
        node, owner = self._live, self._owner()
        info = self._document._type_of(owner)
        field = info and info.find(node.name)
        # An older entry of a map's key would else come to light.
        entries = entries_with_key(owner, field, key_of(node, field)) if field and field.is_map else [node]
        self._document._remove(entries[: entries.index(node) + 1])

    def __str__(self) -> str:
        node = self._document._syntax_of(self._node())
        return self._document.text[node.name_start : node.value_end]


class Document(_Message):
    """Made by `pbtxt.parse`. An edit that does not fit the schema raises Error and changes nothing.

    `takes_unknown`: the schema is a guess, so a field that it lacks may be written, unless its name is a plain slip.
    """

    def __init__(
        self, tree: Tree, descriptor: Descriptor | None, takes_unknown: bool = False, weights: Weights | None = None
    ) -> None:
        self._weights = weights
        self._takes_unknown = takes_unknown
        self._document = self
        self._descriptor = descriptor
        self._info = message_info(descriptor) if descriptor else None
        self._first_tree = self._tree = tree
        self._locator = Locator(tree, None)
        self._root = LiveNode(self._locator.root)
        # The text runs ahead of the tree, which is made only if it is needed. They differ in this span of the tree.
        self._text = tree.text
        self._unparsed: tuple[int, int] | None = None

    @property
    def text(self) -> str:
        if self._root.is_edited:
            with collector_paused():
                self._parse_edited()
                edits = self._root.take_edits(self._locator)
            if edits:
                self._text = apply_edits(self._text, edits)
                self._unparsed = min(each.start for each in edits), max(each.end for each in edits)
        return self._text

    def __str__(self) -> str:
        return self.text

    @property
    def type(self) -> str | None:
        """The full name of the message type, if one is known."""
        return self._descriptor.full_name if self._descriptor else None

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The faults of syntax and schema."""
        text = self.text
        self._parse_edited()
        return located(text, self._faults(self._tree))

    def _faults(self, tree: Tree) -> list[Diagnostic]:
        if self._descriptor is None:
            return tree.faults
        return tree.faults + bind(tree, self._descriptor, self._weights, is_edited=True)[1]

    def _node(self) -> LiveNode:
        return self._root

    def _type_of(self, message: LiveNode) -> MessageInfo | None:
        return message.type_within(self._info)

    def _parse_edited(self) -> None:
        if self._unparsed:
            start, end = self._unparsed
            self._tree = reparse(self._tree, self._text, start, end, end + len(self._text) - len(self._tree.text))
            self._locator, self._unparsed = Locator(self._tree, None), None

    def _syntax_of(self, node: LiveNode) -> SyntaxNode:
        """Where a field is in the text as it is now."""
        if self.text is not self._tree.text:
            self._parse_edited()
        found = self._locator.node(node.place)
        assert found
        return found

    def _write(self, message: LiveNode, name: str, old: list[LiveNode], fields: list[str]) -> None:
        """Put fields in place of some of a field's values. Those that are left over are added, or removed."""
        info, pairs = self._type_of(message), list(zip_longest(old, fields))
        faults = [each for node, field in pairs if field for each in value_faults(message, info, field, node)]
        if len(fields) != len(old):
            faults += count_faults(message, info, name, len(message.all(name)) + len(fields) - len(old))
        self._refuse(faults)
        for node, field in pairs:
            if node is None:
                message.add(name, field)
            elif field is None:
                node.remove()
            else:
                node.replace(field)

    def _remove(self, nodes: list[LiveNode]) -> None:
        faults: list[Diagnostic] = []
        for (owner, name), count in Counter((node.owner, node.name) for node in nodes).items():
            if owner and (info := self._type_of(owner)) and info.required:
                faults += count_faults(owner, info, name, len(owner.all(name)) - count)
        self._refuse(faults)
        for node in nodes:
            node.remove()

    def _refuse(self, faults: list[Diagnostic]) -> None:
        """A fault that the text came with, such as a field newer than the schema, does not count."""
        if errors := self._first_tree.errors:
            raise Error(diagnostics=located(self._text, errors))
        faults = [fault for fault in faults if not (self._takes_unknown and may_be_a_forks(fault))]
        if new := [fault for fault in faults if fault.message not in self._first_faults]:
            raise Error(f"the edit does not fit: {new[0]}", new)

    @cached_property
    def _first_faults(self) -> frozenset[str]:
        return frozenset(fault.message for fault in self._faults(self._first_tree))

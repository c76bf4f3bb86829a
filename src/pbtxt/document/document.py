"""A text whose fields can be read and changed by path. Only the edited lines change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pbtxt.diagnostics import Diagnostic, Error, located
from pbtxt.document import values
from pbtxt.document.paths import Step, parse_path, show_path
from pbtxt.document.values import Enum as Enum
from pbtxt.message.binder import bind
from pbtxt.message.fields import MessageInfo, message_info
from pbtxt.message.locate import append_field, entry_key, expanded, inner_type
from pbtxt.message.source import Source, choose_type
from pbtxt.schema.choose import Request
from pbtxt.syntax import edit
from pbtxt.syntax.comments import all_comments, comments_in
from pbtxt.syntax.parse import reparse
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit, apply_edits, positions

_ABSENT: Any = object()


class _Message:
    """What a document and a message in it have in common. Paths start from there."""

    _document: Document

    def _node(self) -> SyntaxNode:
        raise NotImplementedError

    def _walk(self, steps: Sequence[Step]) -> tuple[SyntaxNode, Sequence[Step]]:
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
        return self._find_all(path, shadowed=False)

    def _find_all(self, path: str, shadowed: bool) -> list[Field]:
        *way, last = parse_path(path)
        nodes = [self._node()]
        for step in way:
            nodes = [found for node in nodes for found in self._select(step, node)]
        return [Field(self._document, found) for node in nodes for found in self._select(last, node, shadowed)]

    def _select(self, step: Step, message: SyntaxNode, shadowed: bool = False) -> list[SyntaxNode]:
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
        return values.read_field(found, last.name, info) if last.which is None else values.read(found[0], info)

    def set(self, path: str, value: Any) -> None:
        """Change a field, or add it and the messages on the way to it. A list sets all of a repeated field."""
        self._put(path, value, replace=True)

    def add(self, path: str, value: Any) -> None:
        """Add a value to a repeated field, after its last one."""
        self._put(path, value, replace=False)

    def remove(self, path: str) -> None:
        """Remove every field that the path matches, with the comments in and beside it."""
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
        fields = [Field(document, node) for node in old] if replace else []
        holder = Field(document, message) if message.parent else document
        with document._transaction():
            for field, each in zip(fields, new, strict=False):
                document._replace(field._node(), values.spell(last.name, each, info, bare))
            for field in reversed(fields[len(new) :]):
                document._apply(edit.remove(document.text, field._node()))
            if spelled := [values.spell_field(last.name, each, info, bare) for each in new[len(fields) :]]:
                document._apply(append_field(document.text, holder._node(), *spelled))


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

    def __init__(self, document: Document, node: SyntaxNode) -> None:
        self._document = document
        self._offset = node.name_start
        self._version = len(document._history)

    def _node(self) -> SyntaxNode:
        offset = self._offset
        for edits in self._document._history[self._version :]:
            # A list item starts where its value does, and lives on when that is replaced.
            if any(start <= offset < end and (start < offset or not text) for start, end, text in edits):
                raise Error("this field has been removed from the document")
            offset += sum(len(text) - (end - start) for start, end, text in edits if end <= offset)
        node = self._document._root
        while node.parent is None or node.name_start != offset:
            if (child := node.child_at(offset)) is None:
                raise Error("this field has been removed from the document")
            node = child
        return node

    @property
    def name(self) -> str:
        return self._node().name

    @property
    def line(self) -> int:
        """Counted from 1."""
        start = self._node().name_start
        return positions(self._document.text, [start])[start][0]

    @property
    def value(self) -> Any:
        node = self._node()
        return values.read(node, self._document._type_of(node.owner))

    @value.setter
    def value(self, value: Any) -> None:
        node, document = self._node(), self._document
        bare = not node.is_block and isinstance(self.value, Enum)
        with document._transaction():
            document._replace(node, values.spell(node.name, value, document._type_of(node.owner), bare))

    def delete(self) -> None:
        node, document = self._node(), self._document
        assert node.owner
        info = document._type_of(node.owner)
        field = info and info.find(node.name)
        doomed = [self]
        if field and field.is_map and node.is_block:
            key = entry_key(node, field)
            earlier = [each for each in node.owner.all(node.name) if each.start < node.start and each.is_block]
            doomed[:0] = [Field(document, each) for each in earlier if entry_key(each, field) == key]
        document._remove(doomed)

    def __str__(self) -> str:
        node = self._node()
        return self._document.text[node.name_start : node.value_end]


class Document(_Message):
    """Made by `pbtxt.parse`. An edit that does not fit the schema raises Error and changes nothing."""

    def __init__(self, source: Source, request: Request) -> None:
        assert source.tree
        self._document = self
        self._tree = source.tree
        self._root = SyntaxNode(self._tree.root)
        self._descriptor = choose_type(source, request).descriptor
        self._history: list[list[Edit]] = []

    @property
    def text(self) -> str:
        return self._tree.text

    def __str__(self) -> str:
        return self.text

    @property
    def type(self) -> str | None:
        """The full name of the message type, if one is known."""
        return self._descriptor.full_name if self._descriptor else None

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The faults of syntax and schema."""
        return located(self.text, self._faults())

    def _faults(self) -> list[Diagnostic]:
        return self._tree.faults + (bind(self._tree, self._descriptor)[1] if self._descriptor else [])

    def _node(self) -> SyntaxNode:
        return self._root

    def _type_of(self, message: SyntaxNode | None) -> MessageInfo | None:
        if message is None or message.parent is None:
            return message_info(self._descriptor) if self._descriptor else None
        return inner_type(self._type_of(message.owner), message.name)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        if self._tree.errors:
            raise Error(diagnostics=located(self.text, self._tree.errors))
        before = (self._tree, self._root, len(self._history))
        known = [fault.message for fault in self._faults()]
        try:
            yield
            faults = [fault for fault in self._faults() if fault.severity == "error"]
            if new := [fault for fault in faults if fault.message not in known]:
                raise Error(f"the edit does not fit: {new[0]}", located(self.text, new))
        except Error:
            self._tree, self._root = before[:2]
            del self._history[before[2] :]
            raise

    def _remove(self, fields: list[Field]) -> None:
        with self._transaction():
            for field in reversed(fields):
                self._apply(edit.remove(self.text, field._node()))

    def _replace(self, node: SyntaxNode, spelled: str) -> None:
        old = self.text[node.value_start : node.value_end]
        if spelled[0] == "{" and node.is_block and "\n" in old:
            spelled = expanded(f"a {spelled}")[2:]
        elif spelled[0] == '"' and old[0] == "'" and '\\"' not in spelled:
            spelled = f"'{spelled[1:-1]}'"
        edits = [edit.replace_value(self.text, node, spelled)]
        field = node.field
        before, after = comments_in(field.lead + field.name + field.joint), comments_in(field.trail)
        inside = all_comments(field)[len(before) : -len(after) or None]
        self._apply(edits + edit.comments_above(self.text, node, inside))

    def _apply(self, edits: list[Edit]) -> None:
        text = apply_edits(self.text, edits)
        start, end = min(each.start for each in edits), max(each.end for each in edits)
        self._tree = reparse(self._tree, text, start, end, end + len(text) - len(self.text))
        self._root = SyntaxNode(self._tree.root)
        self._history.append(edits)

"""What the editor's features ask of a kind of file. The defaults suit any file, and make the most of its names."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from google.protobuf.message import Message

from pbtxt.ide.cursor import Cursor
from pbtxt.ide.items import Completion, best, string_at
from pbtxt.ide.snapshot import Known, Snapshot
from pbtxt.message.changes import Change
from pbtxt.message.fields import FieldInfo
from pbtxt.message.names import Mention, Symbol
from pbtxt.message.place import Place
from pbtxt.schema.bundle import Bundle
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit


class Label(NamedTuple):
    """How a message shows in the outline. `named` is the message that holds its name."""

    name: str
    detail: str
    named: SyntaxNode
    icon: Literal["node", "op", "attr", "message"] = "message"
    has_children: bool = True


class Elsewhere(NamedTuple):
    """A definition in another text file. `find` is given that file's root."""

    path: str
    find: Callable[[SyntaxNode], SyntaxNode | None]


class Refactoring(NamedTuple):
    """`edits` is called only when they are wanted, if it `is_costly`. It may raise Error, or give none."""

    title: str
    kind: str
    edits: Callable[[], list[Edit]]
    is_costly: bool = False


class Editor(Snapshot):
    """`mentions_in` is given the file's message."""

    # The full names of the string and map fields for which `complete_value` has a list.
    listed_fields: tuple[str, ...] = ()

    def __init__(
        self,
        known: Known,
        bundle: Bundle | None = None,
        mentions_in: Callable[[Message], Iterable[Mention]] | None = None,
    ) -> None:
        super().__init__(known, bundle)
        self._mentions_in = mentions_in

    @cached_property
    def _all_mentions(self) -> dict[Place, Mention]:
        if self._mentions_in is None or (message := self.bundled_message()) is None:
            return {}
        return {each.place: each for each in self._mentions_in(message)}

    @cached_property
    def _defined_in(self) -> dict[Place, str]:
        """The first name that each message's own fields define."""
        defining = [each for each in reversed(self._all_mentions.values()) if each.defines]
        return {each.place[: -1 if isinstance(each.place[-1], str) else -2]: each.symbol.name for each in defining}

    def mentions(self, name: str) -> list[Mention]:
        """Of every symbol that has this name."""
        return [each for each in self._all_mentions.values() if name and each.symbol.name == name]

    def mention_at(self, node: SyntaxNode) -> Mention | None:
        return self._all_mentions.get(self.place_of(node)) if self._all_mentions else None

    def is_valid_name(self, symbol: Symbol, name: str) -> bool:
        return re.fullmatch(r"[\w.][\w./>-]*", name, re.ASCII) is not None

    def is_taken(self, symbol: Symbol, name: str, definition: SyntaxNode) -> bool:
        return any(each.defines and each.symbol == symbol._replace(name=name) for each in self.mentions(name))

    def hidden_renames(self, symbol: Symbol, name: str) -> Iterable[Change]:
        """What must change besides the text's mentions. Raises Error if it cannot."""
        return ()

    def exported(self, symbol: Symbol) -> Symbol | None:
        """What other files know a symbol of this one as, if they can use it."""
        return None

    def imported(self, path: str, symbol: Symbol) -> list[Mention]:
        """Where this file names a symbol that the file at `path` has `exported`."""
        return []

    def defined_elsewhere(self, node: SyntaxNode) -> Elsewhere | None:
        return None

    def complete_value(self, cursor: Cursor, field: FieldInfo) -> list[Completion] | None:
        """None leaves it to the schema. By default, where a name is mentioned, those that are defined."""
        here = self.mention_at(cursor.node) if cursor.node else None
        if here is None or here.defines:
            return None
        defined = [each.symbol for each in self._all_mentions.values() if each.defines and each.symbol.name]
        texts = [
            here.before + each.name + here.after
            for each in defined
            if each._replace(name=here.symbol.name) == here.symbol
        ]
        return best(
            [Completion(text, "node", [string_at(cursor, text)], here.symbol.kind) for text in texts], cursor.prefix
        )

    def likely_fields(self, cursor: Cursor) -> list[str]:
        """The names to offer first."""
        return []

    def with_more_fields(self, cursor: Cursor, items: list[Completion]) -> list[Completion]:
        """Where a whole field can go, the schema's items with any of the kind's own."""
        return items

    def hover_on_name(self, node: SyntaxNode) -> str:
        """Markdown, to go above what the schema says. See `markup`."""
        return ""

    def hover_on_value(self, node: SyntaxNode) -> str:
        """Markdown, to go in place of what the schema says."""
        return ""

    def hints(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        """Offsets within a stretch of text, and what to show at each."""
        return iter(())

    def label(self, message: SyntaxNode, type_name: str) -> Label | None:
        """None leaves the message out of the outline."""
        name = (message.text_of("name") or message.text_of("key")).strip()
        if not name and self._defined_in:
            name = self._defined_in.get(self.place_of(message), "").strip()
        return Label(name or message.name or "{}", message.name if name else "", message)

    def string_token(self, node: SyntaxNode, owner_type: str) -> tuple[str, str]:
        """The semantic token's type and modifier."""
        return "string", ""

    def refactorings(self, node: SyntaxNode) -> Iterator[Refactoring]:
        return iter(())

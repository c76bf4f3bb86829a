"""The names that strings in a message define or mention."""

from typing import NamedTuple

from pbtxt.message.changes import Replace
from pbtxt.message.place import Place
from pbtxt.syntax.literals import quote


class Symbol(NamedTuple):
    """`kind` is a word for people, such as `node` or `stream`. `scope` is the place of what the name belongs to."""

    kind: str
    name: str
    scope: Place = ()


class Mention(NamedTuple):
    """The string at `place` is `before`, the symbol's name, and `after`."""

    symbol: Symbol
    place: Place
    before: str = ""
    after: str = ""
    defines: bool = False

    @property
    def text(self) -> str:
        return self.before + self.symbol.name + self.after

    def renamed(self, name: str) -> Replace:
        return Replace(self.place, quote(self.before + name + self.after))

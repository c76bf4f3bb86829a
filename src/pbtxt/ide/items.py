"""Completion items, and the snippets in them."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from pbtxt.ide.cursor import Cursor
from pbtxt.syntax.literals import quote
from pbtxt.text import Edit

CompletionKind = Literal["field", "enum", "op", "attr", "node", "value"]
# No more than this many are sent, and the client asks again as more is typed.
LIMIT = 100


class Stop(NamedTuple):
    """A place in a snippet that the cursor visits. Those with the same `link` are typed in together."""

    default: str = ""
    link: str = ""


Parts = list[str | Stop]


class Completion(NamedTuple):
    """`parts` replaces the cursor's text. Lines after the first are indented relative to the cursor's."""

    label: str
    kind: CompletionKind
    parts: Parts
    detail: str = ""
    documentation: str = ""
    deprecated: bool = False
    # What a client without snippets gets, where that is not just `parts` with their defaults.
    plain: str | None = None
    # Whether it is offered although it does not match what stands before the cursor.
    ignores_prefix: bool = False
    # Whether it leaves the cursor where there are values to choose from.
    opens_values: bool = False
    # What else changes when it is accepted.
    other_edits: tuple[Edit, ...] = ()

    def snippet(self) -> str:
        pieces = []
        numbers: dict[str | int, int] = {}
        for at, part in enumerate(self.parts):
            if isinstance(part, Stop):
                number = numbers.setdefault(part.link or at, len(numbers) + 1)
                pieces.append(f"${{{number}:{_escaped(part.default, '}')}}}" if part.default else f"${number}")
            else:
                pieces.append(_escaped(part))
        return "".join(pieces)

    def plain_text(self) -> str:
        return self.plain or "".join([part.default if isinstance(part, Stop) else part for part in self.parts])


def _escaped(text: str, also: str = "") -> str:
    # Emacs's snippets run what stands between backquotes, and in a string an octal escape says the same.
    return re.sub(f"[\\\\${also}]", r"\\\g<0>", text.replace("`", "\\140"))


def string_at(cursor: Cursor, value: str) -> str:
    """A string literal, less the opening quote if that has been typed."""
    literal = quote(value)
    return literal[1:-1] + cursor.quote if cursor.quote else literal


def match_rank(label: str, prefix: str) -> int | None:
    """0 for the best match with what has been typed, and None for no match."""
    lowered, typed = label.lower(), prefix.lower()
    if lowered.startswith(typed):
        return 0 if lowered == typed else 1
    if typed in lowered:
        return 2
    letters = iter(lowered)
    return 3 if lowered[:1] == typed[0] and all(letter in letters for letter in typed) else None


def matching(labels: Iterable[str], prefix: str) -> list[str]:
    """The labels that match, the best first and otherwise in the order given."""
    ranked = [(rank, label) for label in labels if (rank := match_rank(label, prefix)) is not None]
    return [label for _, label in sorted(ranked, key=lambda pair: pair[0])]


def best(items: Iterable[Completion], prefix: str) -> list[Completion]:
    by_label = {item.label: item for item in items}
    return [by_label[label] for label in matching(by_label, prefix)]


def strings(cursor: Cursor, choices: Iterable[str]) -> list[Completion]:
    """Those of the choices for a string that match what has been typed."""
    return best([Completion(each, "value", [string_at(cursor, each)]) for each in choices], cursor.prefix)

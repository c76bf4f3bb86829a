"""Regular expressions assembled from the grammar's terminals."""

import re
from collections.abc import Iterator
from typing import Final

from pbtxt.syntax.tables import COMMENT, SEPARATORS, TERMINALS, TOKENS

# Kind, start and end. A missing token that error recovery supplies is empty.
Token = tuple[str, int, int]


def part(terminal: str) -> str:
    """A terminal as one part of a larger pattern."""
    return f"(?:{TERMINALS[terminal]})"


GAP: Final = f"(?:{part('SPACE')}|{COMMENT})*+"
LINE_REST: Final = rf"(?:[ \t\r]*+(?:\n|{COMMENT}(?:\n|\Z))|)"
SEPARATOR: Final = f"[{re.escape(''.join(SEPARATORS))}]"

# An extension name starts like a list, so the parser asks for it only where no list can stand.
_ALTERNATIVES: Final = "|".join(f"(?P<{kind}>{TERMINALS[kind]})" for kind in TOKENS if kind != "EXTENSION")

# JUNK matches nothing where no token does; `mistakes` says how far it goes.
TOKEN: Final = re.compile(rf"{GAP}(?:{_ALTERNATIVES}|(?P<END>\Z)|(?P<JUNK>))")
REST_OF_LINE: Final = re.compile(LINE_REST)
ITEM_TRAIL: Final = re.compile(f"(?:{GAP}{part('COMMA')})?{LINE_REST}")
CLOSERS: Final = {"{": "RBRACE", "<": "RANGLE", "[": "RSQUARE"}
TRIPLE_QUOTES: Final = ('"""', "'''")


def token_at(text: str, offset: int) -> Token:
    match = TOKEN.match(text, offset)
    assert match
    kind = match.lastgroup
    assert kind
    return kind, match.start(kind), match.end()


def end_of(pattern: re.Pattern[str], text: str, offset: int) -> int:
    """Where `pattern` stops matching, or `offset` if it does not match."""
    match = pattern.match(text, offset)
    return match.end() if match else offset


def pieces(value: str) -> Iterator[tuple[str, str]]:
    """Each token of a `Compound` value, after the gap before it."""
    done = 0
    while done < len(value):
        kind, start, end = token_at(value, done)
        end = len(value) if kind == "JUNK" else end
        yield value[done:start], value[start:end]
        done = end


def strings_in(value: str) -> list[str]:
    """The same for adjacent strings, without the gaps."""
    return re.findall(f"{GAP}({TERMINALS['PLAIN_STRING']}|{TERMINALS['STRING']})", value)


def bare_name(name: str) -> str:
    """A field name without the white space and comments that brackets may hold."""
    return re.sub(f"{part('SPACE')}|{COMMENT}", "", name) if name[:1] == "[" else name

"""Regular expressions assembled from the grammar's terminals."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pbtxt.syntax.tables import TERMINALS

# Kind, start and end. A token that recovery made up is empty.
Token = tuple[str, int, int]

GAP = f"(?:{TERMINALS['SPACE']}|{TERMINALS['COMMENT']})*+"
LINE_REST = rf"(?:[ \t\r]*+(?:\n|{TERMINALS['COMMENT']}(?:\n|\Z)))?"

# An extension name starts like a list, so the parser asks for it only where no list can stand.
_KINDS = [kind for kind in TERMINALS if kind not in ("SPACE", "COMMENT", "EXTENSION")]
_ALTERNATIVES = "|".join(f"(?P<{kind}>{TERMINALS[kind]})" for kind in _KINDS)

# JUNK matches nothing where no token does; `mistakes` says how far it goes.
TOKEN = re.compile(rf"{GAP}(?:{_ALTERNATIVES}|(?P<END>\Z)|(?P<JUNK>))")
REST_OF_LINE = re.compile(LINE_REST)
ITEM_TRAIL = re.compile(f"(?:{GAP},)?{LINE_REST}")
CLOSERS = {"{": "RBRACE", "<": "RANGLE", "[": "RSQUARE"}
TRIPLE_QUOTES = ('"""', "'''")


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


def comments_in(gap: str) -> list[str]:
    """The comments in text that holds no strings."""
    return re.findall(TERMINALS["COMMENT"], gap) if "#" in gap else []


def bare_name(name: str) -> str:
    """A field name without the white space and comments that brackets may hold."""
    return re.sub(f"{TERMINALS['SPACE']}|{TERMINALS['COMMENT']}", "", name) if name[:1] == "[" else name

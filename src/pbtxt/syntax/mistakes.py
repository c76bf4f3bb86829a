"""Plain words for text that is no token at all, and what the author probably meant it to be."""

import re
import unicodedata
from typing import NamedTuple

from pbtxt.diagnostics import Diagnostic, Fix, Rule, shorten
from pbtxt.syntax.notices import double_backslashes
from pbtxt.syntax.tokens import TRIPLE_QUOTES, end_of, token_at
from pbtxt.text import Edit

# These are compiled only if a file has a mistake.
_ANY_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_CURLY_STRING = r"""[“”„][^“”"\n]{0,2000}+[“”"]|[‘’][^‘’'\n]{0,2000}+[‘’']"""
# The longest escape, `\U0010FFFF`, has nine characters after its backslash.
_ESCAPE_OR_NUL = r"\\(?:[^\\][0-9A-Za-z]{0,8}|\\)|\0"
_WORD = r"""[^\s{}<>\[\],;:#"']*"""
_LINE = r"[^\r\n]*"
_INVISIBLE = r"[\x85\xa0\u1680\u2000-\u200f\u2028-\u202f\u205f\u2060\u3000\ufeff]+"

SYNTAX = Rule(
    "syntax",
    reason="The file is not text format, so no parser reads it. This rule cannot be turned off.",
    bad='item { name: "x id: 1 }\n',
    good='item { name: "x" id: 1 }\n',
    fix="`--fix` mends typographic quotes, odd spaces, `//` comments and a comma at the end of a list.",
)
# Searches are bounded, so that a text with many mistakes still takes linear time.
_BRACKET_REACH, _LONGEST_COMMENT = 500, 5000


class Mistake(NamedTuple):
    """`kind` is the token to take the text for, and empty where it is to be passed over like a comment."""

    kind: str
    end: int
    fault: Diagnostic


def error(message: str, start: int, end: int, hint: str = "", fix: Fix | None = None) -> Diagnostic:
    return SYNTAX.at(message, start, end, hint, fix)


def explain(text: str, start: int, triple_quotes: bool) -> Mistake:
    first = text[start]
    if triple_quotes and text.startswith(TRIPLE_QUOTES, start):
        return Mistake("STRING", len(text), error("this triple-quoted string is never closed", start, start + 3))
    if curly := re.compile(_CURLY_STRING).match(text, start):
        return _curly_quotes(text, start, curly.end())
    if first in "\"'":
        whole = re.compile(_ANY_STRING).match(text, start)
        return _bad_escape(text, start, whole.end()) if whole else _open_string(text, start)
    if text.startswith(("//", "/*"), start):
        return _slash_comment(text, start)
    if invisible := re.compile(_INVISIBLE).match(text, start):
        end = invisible.end()
        fix = Fix("Replace with ordinary spaces", (Edit(start, end, " " * (end - start)),), safe=True)
        return Mistake("", end, error(f"{_character(first)} is not white space in text format", start, end, fix=fix))
    if first == "=":
        fix = Fix("Replace `=` with `:`", (Edit(start, start + 1, ":"),))
        return Mistake("COLON", start + 1, error("unexpected `=`", start, start + 1, "a value follows a colon", fix))
    end = end_of(re.compile(_WORD), text, start + 1)
    if first in "0123456789" or (first == "." and text[start + 1 : start + 2].isdigit()):
        message = f"`{shorten(text[start:end])}` is not a valid number"
        return Mistake("NUMBER", end, error(message, start, end, "if it is text, put it in quotes"))
    return Mistake("NUMBER", end, error(f"unexpected {_character(first)}", start, start + 1))


def _character(character: str) -> str:
    if " " < character <= "~":
        return f"`{character}`"
    if "\udc80" <= character <= "\udcff":
        return f"byte 0x{ord(character) & 0xFF:02X}, which is not UTF-8"
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()


def _curly_quotes(text: str, start: int, end: int) -> Mistake:
    straight = '"' + text[start + 1 : end - 1] + '"'
    valid = token_at(straight, 0) == ("STRING", 0, len(straight))
    fix = Fix("Use straight quotes", (Edit(start, end, straight),), safe=valid)
    return Mistake("STRING", end, error("typographic quotes cannot enclose a string", start, end, 'use "', fix))


def _bad_escape(text: str, start: int, end: int) -> Mistake:
    suspects = re.compile(_ESCAPE_OR_NUL).finditer(text, start, end)
    at = next((each.start() for each in suspects if token_at(f'"{each[0]}"', 0)[0] != "STRING"), start)
    if text[at] == "\0":
        return Mistake("STRING", end, error("a string cannot hold a NUL byte", at, at + 1, "write \\000"))
    is_path = text.startswith(":\\", start + 2)
    hint = "double the backslashes, or use forward slashes" if is_path else "for a backslash, write \\\\"
    fix = double_backslashes(text, start, end) if is_path else Fix("Double the backslash", (Edit(at, at, "\\"),))
    return Mistake("STRING", end, error(f"`{text[at : at + 2]}` is not a valid escape", at, at + 2, hint, fix))


def _open_string(text: str, start: int) -> Mistake:
    """The string runs to the end of its line, or to a bracket there that it did not open."""
    end = end_of(re.compile(_LINE), text, start)
    if curly := re.compile(r"[^“”‘’]*[“”‘’](?=[\s}>\],;]*\Z)").match(text, start, end):
        return _curly_quotes(text, start, curly.end())
    depth = 0
    for bracket in re.compile(r"[{}\[\]]").finditer(text, max(start, end - _BRACKET_REACH), end):
        depth += 1 if bracket[0] in "{[" else -1
        if depth < 0:
            end = start + len(text[start : bracket.start()].rstrip())
            break
    fix = Fix("Close the string", (Edit(end, end, text[start]),))
    return Mistake("STRING", end, error("this string has no closing quote on its line", start, end, fix=fix))


def _slash_comment(text: str, start: int) -> Mistake:
    fix = None
    if text[start + 1] == "*" and (close := text.find("*/", start + 2, start + _LONGEST_COMMENT)) > 0:
        end = close + 2
    else:
        end = end_of(re.compile(_LINE), text, start)
        fix = Fix("Start the comment with `#`", (Edit(start, start + 2, "#"),), safe=text[start + 1] == "/")
    message = f"comments in text format start with `#`, not `{text[start : start + 2]}`"
    return Mistake("", end, error(message, start, start + 2, fix=fix))

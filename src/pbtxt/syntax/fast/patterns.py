"""The shortcuts' regular expressions. Whatever they accept as a token is one of the grammar's terminals."""

import re
from functools import cache

from pbtxt.syntax.tables import COMMENT, COMMENT_MARKS, LITERALS, SEPARATORS, TERMINALS
from pbtxt.syntax.tokens import GAP, LINE_REST, SEPARATOR, part

COLON, LBRACE, RBRACE = (LITERALS[name] for name in ("COLON", "LBRACE", "RBRACE"))
_COLON, _LBRACE, _RBRACE, _COMMA, _MINUS = map(part, ("COLON", "LBRACE", "RBRACE", "COMMA", "MINUS"))
_NAME, _PLAIN_STRING = part("NAME"), part("PLAIN_STRING")
# An empty branch is quicker than `?` after a group.
_SIGN = f"(?:{_MINUS}|)"
_DECIMAL = f"{_SIGN}{part('DECIMAL')}{part('NUMBER_END')}"
_BLANKS = r"[ \t]*+"
_LINE_END = r"\r?\n"

FIELD_TRAIL = re.compile(f"{SEPARATOR}?{LINE_REST}")
# The start of a field: its lead and name, and then one of three endings, which `lastindex` tells apart.
# Spaces and a line feed are tried first, since they are the usual lead and trail, and quicker to match.
HEAD = re.compile(
    f"( *+|{GAP})({_NAME})(?:{_BLANKS}{_COLON}{_BLANKS}"
    rf'(?:({_PLAIN_STRING}|{_NAME}|{_SIGN}{part("NUMBER")})(\n|{FIELD_TRAIL.pattern})|("))'
    f"|{_BLANKS}(?:{_COLON}{_BLANKS}|)({_LBRACE}{LINE_REST}))"
)
LEAD, NAME, VALUE, TRAIL, QUOTE, OPENER = range(1, 7)
CLOSING = re.compile(f"{GAP}{_RBRACE}")
# What shows that the field before it is finished: neither a separator nor another string follows.
NEXT_FIELD = re.compile(rf"{GAP}(?:{_NAME}|{_RBRACE}|{part('RANGLE')}|{part('LSQUARE')}|\Z)")

STRING_RUN = f"(?:(?:{part('SPACE')}|){_PLAIN_STRING}|(?!))*+"

# Numbers in a row. Group 1 is what stands before each, and group 2 what stands after it.
SHORTEST_RUN, _LONGEST_RUN = 8, 4096
_MORE = rf"(?:\1{_DECIMAL}\2){{{SHORTEST_RUN},{_LONGEST_RUN}}}"
FIELD_RUN = f"({_BLANKS}{_NAME} *+{_COLON} *+){_DECIMAL}({SEPARATOR}?(?:{_LINE_END})?){_MORE}"
LIST_RUN = f"({_BLANKS}){_DECIMAL}({_COMMA}(?:{_LINE_END})?){_MORE}"

# What becomes a hole of a template. Strings that the parser has a notice for, such as "C:\temp", stay in the template,
# and so do those with so many escapes that they are a tensor.
_FEW_ESCAPES = r'(?="(?!.:\\)(?:[^"\\]*+\\.){1,64}[^"\\]*+")'
_AFTER_VALUE = f"[ \r\n{re.escape(''.join([*SEPARATORS, RBRACE]))}]"
_HOLE = f"(?:{_PLAIN_STRING}|{_SIGN}{part('DECIMAL')}|{_FEW_ESCAPES}{part('STRING')})(?={_AFTER_VALUE})"
_NO_KEY = f"(?<!key{_COLON} )"


@cache
def value_holes(with_keys: bool) -> re.Pattern[str]:
    return re.compile(f"{_COLON} {'' if with_keys else _NO_KEY}({_HOLE})")


@cache
def value_and_comment_holes(with_keys: bool) -> re.Pattern[str]:
    """Group 1 is the colon or the comment's mark, and group 2 the hole. A directive stays in the template."""
    marks = [(re.escape(mark[0]), re.escape(mark[1:])) for mark in (f"{COLON} ", *COMMENT_MARKS)]
    # Python's regex search is much quicker for a pattern that starts with one class of characters.
    start = f"[{''.join(first for first, _ in marks)}](?:{'|'.join(f'(?<={first}){rest}' for first, rest in marks)})"
    after_mark = "|".join(f"(?<={re.escape(mark)})" for mark in COMMENT_MARKS)
    # Asking the terminal which characters it refuses is far quicker than matching it at every comment.
    is_comment, ascii_characters = re.compile(COMMENT).fullmatch, map(chr, range(0x80))
    refused = [each for each in ascii_characters if not all(is_comment(mark + each) for mark in COMMENT_MARKS)]
    text = rf"(?![^\n]*txtpbfmt)[^\r{re.escape(''.join(refused))}]++(?!\r.)"
    return re.compile(rf"({start})((?<= ){'' if with_keys else _NO_KEY}{_HOLE}|(?:{after_mark}){text})")


@cache
def rest_of_block(depth: int = 10) -> re.Pattern[str]:
    """A guess at a block's end by counting braces, blind to strings and comments."""
    other = f"[^{TERMINALS['LBRACE']}{TERMINALS['RBRACE']}]*+"
    pattern = other + _RBRACE
    for _ in range(depth - 1):
        pattern = f"{other}(?:{_LBRACE}{pattern}{other})*+{_RBRACE}"
    return re.compile(pattern)

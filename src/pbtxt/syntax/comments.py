"""Finding comments. Nothing else knows how one starts: that comes from the grammar. A comment ends with its line."""

import re
from collections.abc import Callable
from operator import methodcaller
from typing import Final

from pbtxt.syntax.tables import COMMENT, COMMENT_MARKS
from pbtxt.syntax.tokens import pieces
from pbtxt.syntax.tree import Block, Compound, Item, Scalar, Shorthand

_COMMENT: Final = re.compile(COMMENT)
_LINE: Final = re.compile(rf"([ \t]*+[^\n]*?)({COMMENT})?\n")
# What a comment starts with when it speaks of the whole file, rather than of the field below it.
_ABOUT_FILE: Final = r"\W[ \t]*(?:!|proto-|txtpbfmt|pbtxt:(?![ \t]*ignore\[))"
# Whether a gap, which is text that holds no strings, has a comment. Of any other text, only a no is sure.
has_comment: Callable[[str], object] = re.compile("|".join(map(re.escape, COMMENT_MARKS))).search
if len(COMMENT_MARKS) == 1:
    # The same, several times as fast. It is asked of nearly every field.
    has_comment = methodcaller("__contains__", *COMMENT_MARKS)


def comments_in(gap: str) -> list[str]:
    return _COMMENT.findall(gap) if gap else []


def lines_of(gap: str) -> list[tuple[str, str]]:
    """For each line that ends in the gap: what is before its comment, and the comment if it has one."""
    return _LINE.findall(gap, 0, gap.rfind("\n") + 1)


def comment_spans(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Those in the gap from `start` to `end`."""
    return [found.span() for found in _COMMENT.finditer(text, start, end)]


def blanked(gap: str) -> str:
    """With spaces in place of the comments, so that the punctuation keeps its offsets."""
    return _COMMENT.sub(lambda found: " " * len(found[0]), gap) if has_comment(gap) else gap


def is_about_file(comment: str) -> bool:
    return re.match(_ABOUT_FILE, comment) is not None


def comments_in_value(field: Scalar | Block, known: dict[Item, list[str]] | None = None) -> list[str]:
    """Those between a block's brackets, or between the pieces of a scalar."""
    if isinstance(field, Scalar):
        return comments_in("".join([gap for gap, _ in pieces(field.value)])) if isinstance(field, Compound) else []
    known = {} if known is None else known
    found = comments_in(field.opener)
    for item in field.items:
        found += all_comments(item, known)
    return found + comments_in(field.gap)


def all_comments(item: Item, known: dict[Item, list[str]] | None = None) -> list[str]:
    """Those above, in and beside an item, in order. `known` spares the work for a node that is shared."""
    known = {} if known is None else known
    if isinstance(item, Shorthand):
        return item.fill_comments(all_comments(item.template, known))
    if (found := known.get(item)) is None:
        before = comments_in(item.lead + item.name + item.joint)
        found = known[item] = before + comments_in_value(item, known) + comments_in(item.trail)
    return found

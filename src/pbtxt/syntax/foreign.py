"""Files that are not text format at all, so that each gets one message and no cascade of errors."""

import re

from pbtxt.diagnostics import Diagnostic
from pbtxt.syntax.mistakes import SYNTAX
from pbtxt.syntax.tables import COMMENT_MARKS
from pbtxt.text import BYTE_ORDER_MARK

_COMPRESSED = ("\x1f\udc8b", "PK\x03\x04", "\udcfd7zXZ")
# In characters: how much of a text is looked at, and how soon binary data shows itself.
_HEAD, _OPENING = 4096, 300
_CONFLICT_MARK = "<<<<<<<"
# What a template engine replaces. A doubled brace before a field, as in `{{ id: 1 }}`, is none.
_ACTION = r"\{\{(?!\s*\w+\s*[:{])-?\s*[\w.$(/\"][^{}]*\}\}|\{%[^{}]*%\}"
_LONGEST_ACTION, _ERRORS_SEARCHED = 300, 5


def _is_wide(head: str) -> bool:
    return bool(re.match(r"\udcff\udcfe|\udcfe\udcff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4}", head))


def is_binary(head: str) -> bool:
    """Whether a text starts as binary protobuf does: with a control character outside any string or comment."""
    if not re.search(r"[\0-\x08\x0e-\x1f]", head[:_OPENING]) or _is_wide(head) or head.startswith(_COMPRESSED):
        return False
    # Lines like fields show that it is text with a stray character, as from a terminal.
    if len(re.findall(r"(?m)^[ \t]*\w+(?:: | \{)", head[:_OPENING])) > 1:
        return False
    return bool(re.search(r"""(?m)^[^"'#\n\0-\x08\x0e-\x1f]*+[\0-\x08\x0e-\x1f]""", head[:_OPENING]))


def identify(text: str, errors: list[Diagnostic]) -> Diagnostic | None:
    """What a text with syntax `errors` really is, if that can be told."""
    head = text[:_HEAD].removeprefix(BYTE_ORDER_MARK)
    opening = head.lstrip()[:_OPENING].lower()
    start = 0
    if _is_wide(head):
        message, hint = "this file is UTF-16 (or UTF-32), and text format is UTF-8", "save it as UTF-8"
    elif opening.startswith(("<!doctype html", "<html")):
        message, hint = "this is an HTML page, not text format", "download the raw file, not the page that shows it"
    elif opening.startswith("version https://git-lfs"):
        message, hint = "this is a Git LFS pointer, not the file itself", "run `git lfs pull`"
    elif head.startswith(_COMPRESSED):
        message, hint = "this is a compressed file, not text format", "unpack it first"
    elif is_binary(head) or (head[:1] == "\n" and errors[0].start < _OPENING and "\0" in head):
        message, hint = "this looks like binary protobuf, not text format", "`pbtxt convert` turns it into text"
    elif re.match(r'\{\s*"[^"\n]*"\s*:', opening):
        message, hint = "this is JSON, not text format", "`pbtxt convert` turns it into text"
    elif any(text.startswith("=======", each.start) for each in errors) and (
        marker := re.search(f"(?m)^{_CONFLICT_MARK}", text)
    ):
        message, hint, start = "this file has merge conflict markers", "resolve the conflict", marker.start()
    else:
        return _template_action(text, errors)
    return SYNTAX.at(message, start, start + (len(_CONFLICT_MARK) if start else 1), hint=hint)


def _template_action(text: str, errors: list[Diagnostic]) -> Diagnostic | None:
    """Only one that an error lies in counts, since in a string or a comment it is just text."""
    for error in errors[:_ERRORS_SEARCHED]:
        around = max(error.start - _LONGEST_ACTION, 0), error.start + _LONGEST_ACTION
        for action in re.compile(_ACTION).finditer(text, *around):
            if action.start() <= error.end and error.start < action.end():
                message = "this is a Go or Jinja template, which is not text format until it is filled in"
                return SYNTAX.at(message, *action.span(), hint="check what it gives, and `exclude` the template")
    return None


def swallowed_lines(text: str) -> Diagnostic | None:
    """With lone carriage returns for line ends, the first comment would silently take the rest of the file."""
    if "\n" in text or "\r" not in text:
        return None
    mark = "|".join(map(re.escape, COMMENT_MARKS))
    if not (comment := re.search(rf"""(?:^|\r)(?:(?!{mark})[^"'\r]|"[^"\r]*")*({mark})[^\r]*+\r\s*+\S""", text)):
        return None
    start = comment.start(1)
    message = "lines end with a lone carriage return, so this comment runs to the end of the file"
    return SYNTAX.at(message, start, start + 1, hint="save the file with LF or CRLF line ends")

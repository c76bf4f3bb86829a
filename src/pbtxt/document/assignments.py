"""`PATH=VALUE`, as it is typed in a shell, where strings have lost their quotes."""

import re
from typing import NamedTuple

from pbtxt import wire
from pbtxt.diagnostics import CannotRun, Error, shorten
from pbtxt.document.document import Document
from pbtxt.document.paths import field_at, parse_path, with_keys
from pbtxt.document.values import Enum, Verbatim, word_value
from pbtxt.message.fields import FieldInfo, MessageInfo
from pbtxt.syntax.comments import has_comment
from pbtxt.syntax.literals import is_string
from pbtxt.syntax.parse import parse
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import encode

# The path ends at the first `=` outside its brackets.
_ASSIGNMENT = r"""((?:[^\[=+]|\[(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[^\]"'])*+\])++)(\+?)=(.*)"""
# Makes a field of a value, for the parser.
_PREFIX = "value: "


class Assignment(NamedTuple):
    path: str
    value: str
    # Written `+=`.
    adds: bool

    def apply(self, document: Document, root: MessageInfo | None) -> None:
        path = with_keys(self.path, root)
        field = field_at(steps := parse_path(path), root)
        if field and field.is_map and steps[-1].which is not None:
            path, field = f"{path}.value", field.message.fields["value"]
        old = document.find(path)
        value = _value(self.value, field, old_is_string=old is not None and old.is_string)
        if self.adds:
            document.add(path, value)
        else:
            document.set(path, value)


def read_assignment(argument: str) -> Assignment:
    if not (found := re.fullmatch(_ASSIGNMENT, argument, re.DOTALL)):
        raise CannotRun(f"`{shorten(argument)}` is not of the form PATH=VALUE")
    return Assignment(found[1], found[3], bool(found[2]))


def _value(typed: str, field: FieldInfo | None, old_is_string: bool) -> object:
    """Where a string is wanted, whatever is not in quotes is the string itself."""
    wants_string = old_is_string if field is None else field.wire_type == wire.LENGTH and not field.is_message
    if re.search("[\udc80-\udcff]", typed):
        # Bytes that are not UTF-8 are written as escapes.
        return encode(typed)
    node = _as_value(typed)
    if node is None:
        if not wants_string and (field or typed.lstrip().startswith(("{", "["))):
            raise Error(f"`{shorten(typed)}` is not one value of text format")
        return typed
    if node.is_list and (field is None or field.repeated or not wants_string):
        return [Verbatim((_PREFIX + typed)[each.value_start : each.value_end]) for each in node.children()]
    if not node.is_block and is_string(typed):
        return Verbatim(typed.strip())
    # Without a schema, a word is an enum value only in place of one, and the document knows which those are.
    is_word = field is None and not node.is_block and isinstance(word_value(node.scalar(), None), Enum)
    return typed if wants_string or is_word else Verbatim(typed.strip())


def _as_value(typed: str) -> SyntaxNode | None:
    tree = parse(_PREFIX + typed)
    nodes = list(SyntaxNode(tree.root).children())
    if any(fault.severity == "error" for fault in tree.faults) or len(nodes) != 1:
        return None
    is_all = not tree.text[nodes[0].value_end :].strip() and not has_comment(tree.text[: nodes[0].value_start])
    return nodes[0] if is_all else None

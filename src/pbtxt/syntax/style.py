"""How a file spells its fields, and new fields spelled alike."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from pbtxt.syntax.comments import blanked
from pbtxt.syntax.parse import parse
from pbtxt.syntax.tree import Block, Scalar
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import BYTE_ORDER_MARK, line_end_near

# How many neighbours on each side are searched for a field to imitate.
_NEIGHBOURS = 8
_SINGLE_QUOTED = re.compile(r"'[^'\\]*'")
_FITS_SINGLE_QUOTES = re.compile(r""""(?:[^"'\\]|\\[^"])*+\"""")


class Indentation(NamedTuple):
    """How to write on lines of their own: the first one's indentation, that of a level, and the line end."""

    indent: str
    step: str
    end: str


@lru_cache(maxsize=256)
def parse_field(text: str) -> Scalar | Block:
    """Raises ValueError unless the text is just one field."""
    tree = parse(text)
    fields = tree.root.fields()
    if tree.errors or len(fields) != 1:
        raise ValueError(tree.errors[0].message if tree.errors else f"`{text}` is not one field")
    return fields[0]


def starts_line(text: str, offset: int) -> bool:
    return text[offset - 1 : offset] in ("", "\n", BYTE_ORDER_MARK)


def indent_of(text: str, node: SyntaxNode) -> str | None:
    """The indentation of a field that starts its line."""
    # Going back only over blanks keeps this quick on a line that holds a whole graph.
    start = end = node.name_start
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start:end] if starts_line(text, start) else None


def ends_line(text: str, node: SyntaxNode) -> bool:
    return node.end == len(text) or text[node.end - 1] == "\n"


def has_own_lines(text: str, node: SyntaxNode) -> bool:
    return ends_line(text, node) and indent_of(text, node) is not None


def is_on_one_line(text: str, node: SyntaxNode) -> bool:
    return text.find("\n", node.value_start, node.value_end) < 0


def lines_at(text: str, node: SyntaxNode) -> Indentation:
    """For lines that go beside a field."""
    outer: SyntaxNode | None = node
    while outer and indent_of(text, outer) is None:
        outer = outer.parent
    indent = indent_of(text, outer) if outer and outer.parent else ""
    return Indentation(indent or "", _indent_step(text, node), _line_end(text, node))


def _line_end(text: str, node: SyntaxNode) -> str:
    return line_end_near(text, max(node.end - 1, 0) if ends_line(text, node) else node.name_start)


def _indent_step(text: str, node: SyntaxNode) -> str:
    """What the file indents a level by, going by the nearest field that shows it."""
    inner = node.child(0) if node.items() else node
    while inner.parent and inner.parent.parent:
        if step := _step_into(text, inner.parent, inner):
            return step
        inner = inner.parent
    root = inner.parent or inner
    blocks = [each for each in _neighbours(root, inner.index) if each.items()]
    return next(filter(None, (_step_into(text, each, each.child(0)) for each in blocks)), "  ")


def _step_into(text: str, outer: SyntaxNode, inner: SyntaxNode) -> str:
    deep, shallow = indent_of(text, inner), indent_of(text, outer)
    return deep[len(shallow) :] if deep and shallow is not None and deep.startswith(shallow) else ""


def _neighbours(parent: SyntaxNode, index: int) -> Iterator[SyntaxNode]:
    """The children around an index, from the nearest."""
    nearby = range(max(index - _NEIGHBOURS, 0), min(index + _NEIGHBOURS + 1, len(parent.items())))
    return map(parent.child, sorted(nearby, key=lambda at: abs(at - index)))


def model_for(text: str, message: SyntaxNode, name: str, is_message: bool) -> SyntaxNode | None:
    """A field of this name for a new one to imitate. A message may also take after one in a neighbour."""
    if (model := message.get(name)) or not is_message:
        return model
    others = _neighbours(message.parent, message.index) if message.parent else ()
    models = filter(None, (each.get(name) for each in others if each.name == message.name and each.has(name)))
    # A field that shares its line says nothing of how to lay out one that has lines of its own.
    return next((each for each in models if has_own_lines(text, each) or is_on_one_line(text, message)), None)


def field_like(text: str, new: Scalar | Block, model: SyntaxNode | None, lines: Indentation | None) -> str:
    """A new field, with the colon, brackets, quotes and line breaks of the model. Without `lines` it takes one."""
    is_message = isinstance(new, Block) and not new.is_list
    has_colon = not is_message or (model is not None and model.is_block and ":" in blanked(model.field.joint))
    return new.name + (": " if has_colon else " ") + value_like(text, new, model, lines)


def value_like(text: str, new: Scalar | Block, model: SyntaxNode | None, lines: Indentation | None) -> str:
    if isinstance(new, Scalar):
        in_single_quotes = model and _SINGLE_QUOTED.fullmatch(text, model.value_start, model.value_end)
        return f"'{new.value[1:-1]}'" if in_single_quotes and _FITS_SINGLE_QUOTES.fullmatch(new.value) else new.value
    if new.is_list:
        return "[" + ", ".join([value_like(text, each, None, None) for each in new.fields()]) + "]"
    model = model if model and model.is_block else None
    opener, closer = "<>" if model and text.startswith("<", model.value_start) else "{}"
    if not new.items:
        return opener + closer
    if lines is None or (model and model.items() and is_on_one_line(text, model)):
        fields = [field_like(text, each, model and model.get(each.name), None) for each in new.fields()]
        return " ".join([opener, *fields, closer])
    inner = lines._replace(indent=lines.indent + lines.step)
    fields = [inner.indent + field_like(text, each, model and model.get(each.name), inner) for each in new.fields()]
    return lines.end.join([opener, *fields, lines.indent + closer])

"""The check, made before anything is written, that formatting kept every value and comment."""

import re
from typing import Final

from pbtxt.layout.options import LayoutOptions
from pbtxt.syntax.comments import all_comments
from pbtxt.syntax.fast import HOLE, Run, Variant, pattern_of
from pbtxt.syntax.literals import LiteralError, is_string, string_bytes, word
from pbtxt.syntax.tokens import bare_name, pieces
from pbtxt.syntax.tree import WINDOW, Block, Item, Scalar, Shorthand
from pbtxt.text import decode

_NEEDS_ESCAPE: Final = re.compile(rb'["\\\n\0]|' + HOLE.encode())


def same_comments(before: Block, after: Block, *, ordered: bool) -> bool:
    old, new = all_comments(before), all_comments(after)
    return old == new if ordered else sorted(old) == sorted(new)


def same_values(before: Block, after: Block, options: LayoutOptions) -> bool:
    return _Essence(options).is_same(before, after)


class _Essence:
    """A spelling of the values alone, in which only the order and repeats that the options may change are evened."""

    def __init__(self, options: LayoutOptions) -> None:
        self._options = options
        self._known: dict[Item, str] = {}
        self._patterns: dict[Item, str] = {}
        self._literals: dict[str, str] = {}
        self._keeps_order = not options.rearranges
        self._templates: dict[Item, Item] = {}

    def is_same(self, old: Item, new: Item) -> bool:
        """Most fields keep their place and their very literals, and then need no spelling."""
        return (self._keeps_order and self._is_copy(old, new)) or self.of(old) == self.of(new)

    def _is_copy(self, old: Item, new: Item) -> bool:
        if old is new:
            return True
        if old.name != new.name:
            return False
        if isinstance(old, Scalar) and isinstance(new, Scalar):
            return old.value == new.value
        if isinstance(old, Block) and isinstance(new, Block):
            if old.is_list != new.is_list or len(old.items) != len(new.items):
                return False
            return all(self.is_same(item, new.items[index]) for index, item in enumerate(old.items))
        if isinstance(old, Variant) and isinstance(new, Variant):
            return old.hole_lines == new.hole_lines and self._is_same_template(old, new)
        return isinstance(old, Run) and isinstance(new, Run) and old.values == new.values

    def _is_same_template(self, old: Variant, new: Variant) -> bool:
        if self._templates.get(old.template) is not new.template:
            if old.comment_holes != new.comment_holes or not self.is_same(old.template, new.template):
                return False
            self._templates[old.template] = new.template
        return True

    def of(self, item: Item) -> str:
        if isinstance(item, Shorthand):
            if (pattern := self._patterns.get(item.template)) is None:
                pattern = self._patterns[item.template] = pattern_of(self.of(item.template))
            if item.count > 1:
                return item.fill(pattern)
            text = pattern % tuple(item.values)
            return pattern % tuple(map(self._of_literal, item.values)) if "\\" in text else text
        if (known := self._known.get(item)) is None:
            known = self._block(item) if isinstance(item, Block) else f"{bare_name(item.name)}:{_value(item)};"
            self._known[item] = known
        return known

    def _of_literal(self, literal: str) -> str:
        if "\\" in literal and literal not in self._literals:
            self._literals[literal] = _value(Scalar("", "", "", literal, "", 0))
        return self._literals.get(literal, literal)

    def _block(self, block: Block) -> str:
        options = self._options
        if options.rearranges:
            fields = block.fields()
            if options.use_short_repeated_primitive_fields:
                fields = [each for field in fields for each in _unlisted(field)]
            if options.sort_fields_by_field_name:
                fields.sort(key=lambda field: bare_name(field.name))
            parts = [self.of(field) for field in fields]
            if options.remove_duplicate_values_for_repeated_fields and not block.is_list:
                first = {part: index for index, part in reversed(list(enumerate(parts)))}
                parts = [part for index, part in enumerate(parts) if part[-1] == "}" or first[part] == index]
            if block.is_list and len(fields) == 1 and isinstance(fields[0], Scalar):
                # `a: [1]` is a duplicate of `a: 1`.
                return bare_name(block.name) + parts[0]
            if options.sorts_values:
                parts.sort()
        else:
            parts = [self.of(item) for item in block.items]
        opener, closer = "[]" if block.is_list else "{}"
        return bare_name(block.name) + opener + "".join(parts) + closer


def _unlisted(field: Scalar | Block) -> list[Scalar | Block]:
    """`a: [1, 2]` as `a: 1 a: 2`."""
    items = field.fields() if isinstance(field, Block) and field.is_list else []
    scalars = [type(each)("", field.name, "", each.value, "", 0) for each in items if isinstance(each, Scalar)]
    return [*scalars] or [field]


def _value(scalar: Scalar) -> str:
    """A string that needs no escapes is spelled as a plain literal would be, and any other by its hash."""
    if not is_string(scalar.value):
        return word(scalar)
    try:
        value = string_bytes(scalar)
    except LiteralError:
        value = ascii([re.sub(r"""[\\"']""", "", token) for _, token in pieces(scalar.value)]).encode()
    if len(value) <= 4 * WINDOW and not _NEEDS_ESCAPE.search(value):
        return f'"{decode(value)}"'
    return f"<{len(value)} {hash(value)}>"

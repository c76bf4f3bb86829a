"""The check, made before anything is written, that formatting kept every value and comment."""

from __future__ import annotations

import re

from pbtxt.format.options import Options
from pbtxt.syntax.literals import LiteralError, is_string, string_bytes, word
from pbtxt.syntax.tokens import bare_name, comments_in, pieces
from pbtxt.syntax.tree import HOLE, Block, Compound, Item, Run, Scalar, Variant, holes_to_pattern

_PLAIN = re.compile(rb"[ !#-~]{0,8192}")


def comments(item: Item, known: dict[Item, list[str]] | None = None) -> list[str]:
    """Every comment in an item, in order."""
    known = {} if known is None else known
    if isinstance(item, Run):
        return []
    field = item.template if isinstance(item, Variant) else item
    if (found := known.get(field)) is None:
        found = comments_in(field.lead + field.name + field.joint)
        if isinstance(field, Block):
            found += comments_in(field.opener)
            for child in field.items:
                found += comments(child, known)
            found += comments_in(field.gap)
        elif isinstance(field, Compound):
            found += comments_in("".join([gap for gap, _ in pieces(field.value)]))
        found += comments_in(field.trail)
        known[field] = found
    return found


def same_comments(before: Block, after: Block, *, ordered: bool) -> bool:
    old, new = comments(before), comments(after)
    return old == new if ordered else sorted(old) == sorted(new)


def same_values(before: Block, after: Block, options: Options) -> bool:
    return _Essence(options).of(before) == _Essence(options).of(after)


class _Essence:
    """A spelling of the values alone, in which only the order and repeats that the options may change are evened."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._known: dict[Item, str] = {}
        self._patterns: dict[Block, str | None] = {}

    def of(self, item: Item) -> str:
        if isinstance(item, Variant):
            template = item.template
            if template not in self._patterns:
                text = self.of(template)
                self._patterns[template] = holes_to_pattern(text) if text.count(HOLE) == len(item.strings) else None
            pattern = self._patterns[template]
            return item.fill(pattern) if pattern else self.of(item.block())
        if isinstance(item, Run):
            return item.fill(f"{item.name}:{HOLE};")
        if (known := self._known.get(item)) is None:
            known = self._known[item] = self._block(item) if isinstance(item, Block) else _scalar(item)
        return known

    def _block(self, block: Block) -> str:
        options = self._options
        if options.rearranges:
            fields = block.fields()
            if options.sort_fields_by_field_name:
                fields.sort(key=lambda field: bare_name(field.name))
            parts = [self.of(field) for field in fields]
            if options.remove_duplicate_values_for_repeated_fields and not block.is_list:
                first = {part: index for index, part in reversed(list(enumerate(parts)))}
                parts = [part for index, part in enumerate(parts) if part[-1] == "}" or first[part] == index]
            if options.sorts_values:
                parts.sort()
        else:
            parts = [self.of(item) for item in block.items]
        opener, closer = "[]" if block.is_list else "{}"
        return bare_name(block.name) + opener + "".join(parts) + closer


def _scalar(scalar: Scalar) -> str:
    name = bare_name(scalar.name)
    if not is_string(scalar.value):
        return f"{name}:{word(scalar)};"
    try:
        value = string_bytes(scalar)
    except LiteralError:
        value = ascii([re.sub(r"""[\\"']""", "", token) for _, token in pieces(scalar.value)]).encode()
    if _PLAIN.fullmatch(value) or value == HOLE.encode():
        return f'{name}:"{value.decode()}";'
    return f"{name}:<{len(value)} {hash(value)}>;"

"""A template's wire bytes with gaps, so that a variant is encoded without being spelled out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import getitem, itemgetter
from typing import Any

from pbtxt import wire
from pbtxt.message import fields as field_types
from pbtxt.message.fields import FieldInfo
from pbtxt.message.scalars import encode_scalar
from pbtxt.syntax.fast import HOLE
from pbtxt.syntax.tree import Block, Item, Scalar


class _Values(dict[str, bytes]):
    """One field's bytes, by its literal. Raises LiteralError."""

    def __init__(self, field: FieldInfo) -> None:
        self._field = field
        self._text_tag = field.tag if field.wire_type == wire.LENGTH else None

    def __missing__(self, literal: str) -> bytes:
        if self._text_tag and literal[0] == '"' and "\\" not in literal and literal.isascii():
            text = literal[1:-1].encode()
            encoded = self._text_tag + wire.varint(len(text)) + text
        else:
            encoded = encode_scalar(self._field, Scalar("", "", "", literal, "", 0))
        self[literal] = encoded
        return encoded


class EncodedTemplate(dict[tuple[str, ...], bytes]):
    """A block's bytes, by the literals in its holes. Raises LiteralError."""

    def __init__(self, tag: bytes, pattern: bytes, gaps: Sequence[tuple[int | slice, dict[Any, bytes]]], count: int):
        self.count = count
        self._tag = tag
        self._pattern = pattern
        # `pattern` has a `%b` for each gap, which says which literals fill it and has a table from them to bytes.
        # The empty slices only make `itemgetter` give a tuple, however few gaps there are.
        self._keys = itemgetter(*[index for index, _ in gaps], slice(0), slice(0))
        self._tables = [table for _, table in gaps]

    def fill(self, literals: tuple[str, ...]) -> bytes:
        body = self._pattern % tuple(map(getitem, self._tables, self._keys(literals)))
        return self._tag + wire.varint(len(body)) + body if self._tag else body

    def __missing__(self, literals: tuple[str, ...]) -> bytes:
        encoded = self[literals] = self.fill(literals)
        return encoded


class EncodedTemplates:
    """`encode` gives the bytes of a part of a template, or None if that has a fault whatever fills its holes."""

    def __init__(self, encode: Callable[[Item, FieldInfo], bytes | None]) -> None:
        self._encode = encode
        self._templates: dict[tuple[Block, FieldInfo], EncodedTemplate | None] = {}
        self._values: dict[FieldInfo, _Values] = {}

    def of(self, block: Block, field: FieldInfo) -> EncodedTemplate | None:
        """If it could not make a gap for every hole, its `count` is too low, and the caller must not use it."""
        try:
            return self._templates[block, field]
        except KeyError:
            is_plain = block.is_list or (field.type == field_types.MESSAGE and not field.in_message_set)
            sound = is_plain and self._encode(block, field) is not None
            template = self._templates[block, field] = self._build(block, field) if sound else None
            return template

    def _build(self, block: Block, owner: FieldInfo) -> EncodedTemplate | None:
        pattern, count = b"", 0
        gaps: list[tuple[int | slice, dict[Any, bytes]]] = []
        for item in block.items:
            field = owner if block.is_list else owner.message.fields.get(item.name)
            if field is None:
                return None
            if isinstance(item, Scalar) and item.value == HOLE:
                if field not in self._values:
                    self._values[field] = _Values(field)
                gaps.append((count, self._values[field]))
                pattern, count = pattern + b"%b", count + 1
            elif field.is_map and _has_varying_key(item):
                # It may equal the key of another entry, which only the block in full shows.
                return None
            elif isinstance(item, Block) and (inner := self.of(item, field)) is not None and inner.count:
                gaps.append((slice(count, count + inner.count), inner))
                pattern, count = pattern + b"%b", count + inner.count
            else:
                pattern += (self._encode(item, field) or b"").replace(b"%", b"%%")
        return EncodedTemplate(b"" if block.is_list else owner.tag, pattern, gaps, count)


def _has_varying_key(entry: Item) -> bool:
    fields = entry.items if isinstance(entry, Block) else ()
    return any(isinstance(each, Scalar) and each.name == "key" and each.value == HOLE for each in fields)

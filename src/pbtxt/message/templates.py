"""A template's wire bytes with gaps, so that a variant is encoded without being spelled out."""

from collections.abc import Callable
from typing import Final

from pbtxt import wire
from pbtxt.memo import keep
from pbtxt.message import fields as field_types
from pbtxt.message.fields import FieldInfo
from pbtxt.message.scalars import encode_scalar
from pbtxt.syntax.fast import HOLE
from pbtxt.syntax.tree import Block, Item, Scalar

# Longer literals, such as names, seldom come again.
_LONGEST_KEPT: Final = 24


class _Values:
    """One field's bytes, by its literal."""

    def __init__(self, field: FieldInfo) -> None:
        self._field = field
        self._is_text = field.wire_type == wire.LENGTH
        self._known: dict[str, bytes] = {}

    def encode(self, literal: str) -> bytes:
        if len(literal) > _LONGEST_KEPT:
            return self._encode(literal)
        return self._known.get(literal) or keep(self._known, literal, self._encode(literal))

    def _encode(self, literal: str) -> bytes:
        if self._is_text and literal.startswith('"') and "\\" not in literal and literal.isascii():
            return wire.delimited(self._field.tag, literal[1:-1].encode())
        return encode_scalar(self._field, Scalar("", "", "", literal, "", 0))


class EncodedTemplate:
    """A block's bytes, by the literals in its `count` holes. Raises LiteralError."""

    def __init__(self, tag: bytes, parts: list[bytes | _Values | EncodedTemplate]) -> None:
        self._tag = tag
        # Bytes that never vary, a hole, or a block with holes.
        self._parts = parts
        self.count: int = sum(
            [each.count if isinstance(each, EncodedTemplate) else isinstance(each, _Values) for each in parts]
        )
        self._known: dict[str, bytes] = {}

    def fill(self, literals: list[str], at: int = 0, is_outermost: bool = True) -> bytes:
        """Its literals start at `at`. The blocks just inside the outermost, such as attrs, are often met again."""
        filled: list[bytes] = []
        for part in self._parts:
            if isinstance(part, _Values):
                filled.append(part.encode(literals[at]))
                at += 1
            elif isinstance(part, EncodedTemplate):
                filled.append(part._recall(literals, at) if is_outermost else part.fill(literals, at, False))
                at += part.count
            else:
                filled.append(part)
        return wire.delimited(self._tag, b"".join(filled)) if self._tag else b"".join(filled)

    def _recall(self, literals: list[str], at: int) -> bytes:
        key = "\n".join(literals[at : at + self.count])
        return self._known.get(key) or keep(self._known, key, self.fill(literals, at, False))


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
        parts: list[bytes | _Values | EncodedTemplate] = []
        for item in block.items:
            field = owner if block.is_list else owner.message.fields.get(item.name)
            # A key may equal that of another entry, which only the block in full shows.
            if field is None or (field.is_map and _has_varying_key(item)):
                return None
            if isinstance(item, Scalar) and item.value == HOLE:
                parts.append(self._values.get(field) or self._values.setdefault(field, _Values(field)))
            elif isinstance(item, Block) and (inner := self.of(item, field)) is not None and inner.count:
                parts.append(inner)
            else:
                parts.append(self._encode(item, field) or b"")
        return EncodedTemplate(b"" if block.is_list else owner.tag, parts)


def _has_varying_key(entry: Item) -> bool:
    fields = entry.items if isinstance(entry, Block) else ()
    return any(isinstance(each, Scalar) and each.name == "key" and each.value == HOLE for each in fields)

"""A tree and a descriptor to wire bytes, with every fault. Protobuf's own reader then builds the message."""

import re
from collections.abc import Sequence
from typing import Final

from google.protobuf.descriptor import Descriptor

from pbtxt import wire
from pbtxt.collector import collector_paused
from pbtxt.diagnostics import CannotRun, Diagnostic
from pbtxt.message.anys import any_payload, is_type_url, pack
from pbtxt.message.faults import Complaints
from pbtxt.message.fields import FieldInfo, MessageInfo, message_info
from pbtxt.message.scalars import encode_decimals, encode_scalar
from pbtxt.message.templates import EncodedTemplates
from pbtxt.message.weights import Weights, holds
from pbtxt.syntax.fast import HOLE, Run, Variant
from pbtxt.syntax.literals import LiteralError, is_string
from pbtxt.syntax.notices import WEIGHTS_REFERENCE
from pbtxt.syntax.parse import parse
from pbtxt.syntax.tokens import bare_name
from pbtxt.syntax.tree import NOT_ENCODED, WINDOW, Block, Garbled, Item, Scalar, Shorthand, Tree
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import encode

# By which item, and where, each singular field, oneof and map key of a message was set.
Seen = dict[object, tuple[Item, int]]
# A large message with more fields than this keeps their bytes, so that an edit encodes only one again.
_FEW_FIELDS: Final = 64
_LARGE_TREE: Final = 2**20
_SELDOM_SHARED: Final = 2**10
# Many small byte strings take far more room than one.
_PARTS_JOINED: Final = 512


def bind(
    tree: Tree, descriptor: Descriptor, weights: Weights | None = None, is_edited: bool = False
) -> tuple[bytes, list[Diagnostic]]:
    """Faulty fields are left out, or left empty where they repeat, so that indexes still match the tree.

    In a tree that `is_edited`, all fields keep their bytes for the next time. Otherwise that memory is saved.
    """
    binder = _Binder(message_info(descriptor), weights, is_edited or tree.root.width < _LARGE_TREE)
    with collector_paused():
        return b"".join(binder.message(tree.root, message_info(descriptor), 0)), binder.complain.faults


def bind_field(text: str, info: MessageInfo) -> tuple[bytes, list[Diagnostic]]:
    """The same for one field that is to join a message, with only its errors."""
    tree, binder = parse(text), _Binder(info)
    data = b"".join(binder.message(tree.root, info, 0, is_whole=False))
    return data, [fault for fault in tree.faults + binder.complain.faults if fault.severity == "error"]


class _Binder:
    def __init__(self, root: MessageInfo | None, weights: Weights | None = None, keeps_all: bool = True) -> None:
        self.complain = Complaints(root)
        self._keeps_all = keeps_all
        self._weights = weights
        self._templates: EncodedTemplates | None = None
        self._keys: dict[tuple[Item, FieldInfo], list[bytes]] = {}

    def message(self, block: Block, info: MessageInfo, start: int, is_whole: bool = True) -> list[bytes]:
        parts: list[bytes] = []
        fields, joins, joined = info.fields, not self._keeps_all, 0
        seen: Seen = {}
        at = start + len(block.lead) + len(block.name) + len(block.joint) + len(block.opener)
        # The latest field that may simply be repeated. After an edit, nearly all items are encoded as that already.
        repeated: object = info
        for item in block.items:
            key, encoded = item.encoded
            if key is repeated:
                parts.append(encoded)
            elif (field := fields.get(item.name) or info.find(bare_name(item.name))) is None:
                parts.append(self._unlisted(item, info, at, seen))
            elif field.slot and type(item) is Run:
                parts.append(self._singular_run(item, field, at, seen, info))
            else:
                encoded = encoded if key is field else self._field(item, field, at)
                if field.slot:
                    self._set(item, field, at, seen, info)
                elif not field.is_map:
                    repeated = field
                elif len(block.items) > 1:
                    self._note_key(item, field, encoded, at, seen)
                parts.append(encoded)
            at += item.width
            if joins and len(parts) - joined == _PARTS_JOINED:
                parts[joined:] = [b"".join(parts[joined:])]
                joined += 1
        if info.required and is_whole and not block.flawed:
            self._check_required(block, info, start)
        if block.width > WINDOW and len(block.items) < _FEW_FIELDS:
            _forget_large_values(block)
        return parts

    def _check_required(self, block: Block, info: MessageInfo, start: int) -> None:
        present = {info.find(bare_name(item.name)) for item in block.items}
        self.complain.missing(block, start, info, [field for field in info.required if field not in present])

    def _field(self, item: Item, field: FieldInfo, at: int) -> bytes:
        if isinstance(item, Variant):
            return self._variant(item, field, at)
        count = self.complain.count
        if isinstance(item, Scalar):
            encoded = self._scalar(item, field, at)
        elif isinstance(item, Shorthand):
            encoded = encode_decimals(field, item.values) or self._each(item.fields(), field, at)
        elif item.is_list:
            encoded = self._list(item, field, at)
        elif field.is_message:
            encoded = field.nested(self.message(item, field.message, at))
        else:
            encoded = self._misfit(item, field, at, "expected a value after a colon, not a message")
        if self.complain.count == count and (self._keeps_all or item.width < _SELDOM_SHARED):
            item.encoded = (field, encoded)
        return encoded

    def _scalar(self, scalar: Scalar, field: FieldInfo, at: int) -> bytes:
        if isinstance(scalar, Garbled) or (scalar.flawed and not is_string(scalar.value)):
            # The parser has reported it. The best guess at a name keeps its users from being reported too.
            guess = encode(SyntaxNode(scalar).scalar()).decode(errors="replace") if not field.is_message else ""
            return wire.delimited(field.tag, guess.encode()) if field.wire_type == wire.LENGTH else b""
        if field.is_message:
            return self._misfit(scalar, field, at, "expected a message in braces")
        try:
            return encode_scalar(field, scalar)
        except LiteralError as error:
            if (field.repeated or field.wire_type == wire.LENGTH) and re.fullmatch(WEIGHTS_REFERENCE, scalar.value):
                return self._referred_to(scalar, field, at)
            self.complain.bad_literal(scalar, at, field, error)
            return _stand_in(field)

    def _referred_to(self, reference: Scalar, field: FieldInfo, at: int) -> bytes:
        try:
            if self._weights is None:
                raise CannotRun("weights files are not read here")
            value = self._weights.value(reference.value)
            if not holds(field, value):
                raise CannotRun(f"these weights are no value for `{field.name}`")
        except CannotRun as error:
            self.complain.no_weights(reference, at, str(error))
            return _stand_in(field)
        # Like a fault, this keeps the bytes from being cached on the nodes: the file may change while they live.
        self.complain.count += 1
        return b"".join([wire.tag(field.number, wire.LENGTH), wire.varint(len(value)), value])

    def _misfit(self, item: Scalar | Block, field: FieldInfo, at: int, expected: str) -> bytes:
        self.complain.misfit(item, at, field, expected)
        return _stand_in(field)

    def _singular_run(self, run: Run, field: FieldInfo, at: int, seen: Seen, info: MessageInfo) -> bytes:
        parts = []
        for scalar in run.scalars():
            parts.append(self._field(scalar, field, at))
            self._set(scalar, field, at, seen, info)
            at += scalar.width
        return b"".join(parts)

    def _each(self, items: Sequence[Item], field: FieldInfo, at: int) -> bytes:
        parts = []
        seen: Seen = {}
        for item in items:
            key, encoded = item.encoded
            parts.append(encoded if key is field else self._field(item, field, at))
            if field.is_map:
                self._note_key(item, field, parts[-1], at, seen)
            at += item.width
        return b"".join(parts)

    def _list(self, block: Block, field: FieldInfo, at: int) -> bytes:
        if not field.repeated:
            return self._misfit(block, field, at, "it is not repeated, so it cannot take a list")
        if not field.is_message and not block.items and ":" not in block.joint:
            self.complain.misfit(block, at, field, "expected `:` before the list")
        return self._each(block.items, field, at + len(block.lead + block.name + block.joint + block.opener))

    def _unlisted(self, item: Item, info: MessageInfo, at: int, seen: Seen) -> bytes:
        if isinstance(item, Run):
            for scalar in item.scalars():
                self.complain.unknown(scalar, at, info)
                at += scalar.width
            return b""
        name = bare_name(item.name)
        payload = any_payload(info, name)
        item = item.block() if payload and isinstance(item, Variant) else item
        if payload is None or not isinstance(item, Block) or item.is_list or not is_type_url(name[1:-1]):
            self.complain.unknown(item, at, info)
            return b""
        for field in info.declared:
            if field.slot in seen:
                self._set_again(item, field, at, seen, info)
                break
        seen.update({field.slot: (item, at) for field in info.declared})
        return pack(name[1:-1], payload, b"".join(self.message(item, payload, at)))

    def _set(self, item: Item, field: FieldInfo, at: int, seen: Seen, info: MessageInfo) -> None:
        if field.slot in seen:
            self._set_again(item, field, at, seen, info)
        seen[field.slot] = (item, at)

    def _set_again(self, item: Item, field: FieldInfo, at: int, seen: Seen, info: MessageInfo) -> None:
        earlier = seen[field.slot]
        self.complain.repeated(item, at, field, earlier, info.find(bare_name(earlier[0].name)) or field)

    def _note_key(self, entry: Item, field: FieldInfo, encoded: bytes, at: int, seen: Seen) -> None:
        if entry.flawed or isinstance(entry, Scalar | Run):
            return
        if (keys := self._keys.get((entry, field))) is None:
            keys = self._keys[entry, field] = [
                _entry_key(encoded, start, end) for _, start, end in wire.records(encoded)
            ]
        for key in keys:
            first = seen.setdefault((field, key), (entry, at))
            if first[1] != at:
                self.complain.repeated_key(entry, at, field, first)

    def _variant(self, variant: Variant, field: FieldInfo, at: int) -> bytes:
        self._templates = self._templates or EncodedTemplates(_TemplateBinder().encode)
        template, literals = self._templates.of(variant.template_block, field), variant.values
        try:
            if template is not None and template.count == len(literals):
                encoded = template.fill(literals)
                if self._keeps_all:
                    variant.encoded = (field, encoded)
                return encoded
        except LiteralError:
            pass
        # Something is amiss, and the block in full says what and where.
        count = self.complain.count
        encoded = self._field(variant.block(), field, at)
        variant.encoded = (field, encoded) if self.complain.count == count else NOT_ENCODED
        return encoded


class _TemplateBinder(_Binder):
    """Takes a hole for a good value. It only counts faults, since a template has no place in the text."""

    def __init__(self) -> None:
        super().__init__(None)

    def encode(self, item: Item, field: FieldInfo) -> bytes | None:
        key, encoded = item.encoded
        count = self.complain.count
        result: bytes = encoded if key is field else self._field(item, field, 0)
        return result if self.complain.count == count else None

    def _scalar(self, scalar: Scalar, field: FieldInfo, at: int) -> bytes:
        return b"" if scalar.value == HOLE and not field.is_message else super()._scalar(scalar, field, at)


def _forget_large_values(block: Block) -> None:
    """Their bytes would else be held once for each level around them."""
    for item in block.items:
        if item.width > WINDOW:
            item.encoded = NOT_ENCODED


def _entry_key(data: bytes, start: int, end: int) -> bytes:
    """A key that is absent equals one that is zero or empty."""
    key = b"".join([data[a:b] for tag, a, b in wire.records(data, start, end) if tag >> wire.TYPE_BITS == 1])
    return key if key.strip(b"\0") else b""


def _stand_in(field: FieldInfo) -> bytes:
    return field.tag + b"\0" if field.repeated and field.wire_type == wire.LENGTH else b""

"""The binder's findings, in plain words and with their spans."""

import re
from collections.abc import Collection

from google.protobuf.descriptor import Descriptor

from pbtxt.diagnostics import LONGEST, SHORT, Diagnostic, Fix, Related, Rule, Severity, shorten
from pbtxt.message import fields as field_types
from pbtxt.message.anys import any_payload
from pbtxt.message.fields import FieldInfo, MessageInfo
from pbtxt.message.hints import home_hint, values_hint
from pbtxt.message.rules import (
    DUPLICATE_FIELD,
    DUPLICATE_KEY,
    INVALID_UTF8,
    MISSING_FIELD,
    ONEOF_CONFLICT,
    RESERVED_FIELD,
    UNKNOWN_ENUM_VALUE,
    UNKNOWN_FIELD,
    VALUE_RANGE,
    VALUE_TYPE,
    WEIGHTS_FILE,
)
from pbtxt.message.scalars import NotUtf8, OutOfRange, UnknownEnumValue, encode_scalar
from pbtxt.schema.bundle import bundle_of
from pbtxt.schema.choice import MISSING_TYPE, SCHEMA_NOT_FOUND
from pbtxt.slips import is_plain_slip, nearest
from pbtxt.syntax.literals import LiteralError, is_string
from pbtxt.syntax.parse import parse
from pbtxt.syntax.tokens import bare_name
from pbtxt.syntax.tree import Block, Garbled, Item, Scalar, Shorthand
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit

# Suggestions are slow to find, and nobody reads more than this many.
_SUGGESTIONS = 200


def _node(item: Item, at: int) -> SyntaxNode:
    return SyntaxNode(item.fields()[0] if isinstance(item, Shorthand) else item, at)


def _name_span(item: Item, at: int) -> tuple[int, int]:
    node = _node(item, at)
    return node.name_start, max(node.name_end, node.name_start + 1)


def _release(descriptor: Descriptor | None) -> str:
    bundle = bundle_of(descriptor) if descriptor else None
    return f" in {bundle}" if bundle and bundle.is_exact and bundle.release else ""


def _unreadable(start: int, end: int) -> Diagnostic:
    message = "this cannot be read, since its type is in a `.proto` file that was not found"
    return SCHEMA_NOT_FOUND.at(message, start, end, "`pbtxt check` names that file")._replace(severity="error")


def rule_for(error: LiteralError) -> Rule:
    return {OutOfRange: VALUE_RANGE, NotUtf8: INVALID_UTF8}.get(type(error), VALUE_TYPE)


class Complaints:
    """Collects the faults in a message of the type `root`. Without one it only counts them."""

    def __init__(self, root: MessageInfo | None) -> None:
        self.faults: list[Diagnostic] = []
        self.count = 0
        self._nearest: dict[tuple[str, str], str | None] = {}
        self._field_names: dict[MessageInfo, list[str]] = {}
        self._root = root
        self._weights_problems: set[str] = set()

    def _add(self, fault: Diagnostic) -> None:
        self.count += 1
        if self._root:
            self.faults.append(fault)

    def no_weights(self, scalar: Scalar, at: int, problem: str) -> None:
        """Once for each problem, since a missing file is missed by every reference."""
        self.count += 1
        if problem not in self._weights_problems:
            self._weights_problems.add(problem)
            node = SyntaxNode(scalar, at)
            self._add(WEIGHTS_FILE.at(problem, node.value_start, node.value_end))

    def _suggesting(self, fault: Diagnostic, name: str, scope: str, candidates: Collection[str]) -> Diagnostic:
        if (name, scope) not in self._nearest and len(self._nearest) < _SUGGESTIONS and self._root:
            self._nearest[name, scope] = nearest(name, candidates)
        if near := self._nearest.get((name, scope)):
            fix = Fix(f"Change to `{near}`", (Edit(fault.start, fault.end, near),))
            return fault._replace(hint=f"did you mean `{near}`?", fix=fix)
        return fault

    def unknown(self, item: Item, at: int, info: MessageInfo) -> None:
        name, span = bare_name(item.name), _name_span(item, at)
        if not name or (isinstance(item, Garbled) and not item.value):
            return
        if info.name == MISSING_TYPE:
            self._add(_unreadable(*span))
        elif name in info.reserved_names:
            message = f"`{name}` is a reserved name in {info.name}, so its value is ignored"
            self._add(RESERVED_FIELD.at(message, *span))
        elif "/" in name and info.name == "google.protobuf.Any":
            is_known = any_payload(info, name) is not None
            problem = "must be a URL, and be followed by a message" if is_known else "names no known message type"
            message = f"`{shorten(name, LONGEST)}` {problem}"
            self._add(
                UNKNOWN_FIELD.at(message, *span, hint="" if is_known else "import its file with `# proto-import:`")
            )
        else:
            what = "extension" if name[0] == "[" else "field"
            message = f"{info.name} has no {what} `{shorten(name, LONGEST)}`{_release(info.descriptor)}"
            if info not in self._field_names:
                self._field_names[info] = [field.name for field in [*info.declared, *info.extensions()]]
            fault = self._suggesting(UNKNOWN_FIELD.at(message, *span), name, info.name, self._field_names[info])
            is_slip = fault.fix and is_plain_slip(name, fault.fix.edits[0].text)
            if self._root and not is_slip and (home := home_hint(name, info, self._root)):
                fault = fault._replace(hint=home, fix=None)
            self._add(fault)

    def misfit(self, item: Scalar | Block, at: int, field: FieldInfo, expected: str) -> None:
        node = SyntaxNode(item, at)
        end = node.value_start + 1 if node.is_block else node.value_end
        if field.type_name == MISSING_TYPE:
            self._add(_unreadable(node.value_start, end))
        else:
            self._add(VALUE_TYPE.at(f"`{field.name}` is {field.type_name}: {expected}", node.value_start, end))

    def bad_literal(self, scalar: Scalar, at: int, field: FieldInfo, error: LiteralError) -> None:
        node = SyntaxNode(scalar, at)
        span, value = (node.value_start, node.value_end), shorten(scalar.value, SHORT)
        if isinstance(error, UnknownEnumValue):
            message = f"`{value}` is not a value of {field.type_name}{_release(field.descriptor.containing_type)}"
            fault = UNKNOWN_ENUM_VALUE.at(message, *span)
            self._add(self._suggesting_enum(fault, value, field))
            return
        fault = rule_for(error).at(f"`{field.name}` is {field.type_name}: {error}, found `{value}`", *span)
        is_text = field.type in (field_types.STRING, field_types.BYTES)
        if is_text != is_string(scalar.value) and len(scalar.value) < SHORT:
            other = f'"{node.scalar()}"' if is_text else node.scalar()
            if re.fullmatch(r'"?[-\w.]+"?', other, re.ASCII) and _fits(field, other):
                fault = fault._replace(fix=Fix(f"Change to `{other}`", (Edit(*span, other),)), hint=f"write `{other}`")
        self._add(fault)

    def _suggesting_enum(self, fault: Diagnostic, value: str, field: FieldInfo) -> Diagnostic:
        ending = [name for name in field.enum_numbers if name.partition("_")[2].lower() == value.lower()]
        fault = self._suggesting(fault, ending[0] if ending else value, field.type_name, field.enum_numbers)
        values = values_hint(field)
        return fault._replace(hint=f"{fault.hint} T{values[1:]}" if fault.hint else values)

    def missing(self, block: Block, at: int, info: MessageInfo, fields: list[FieldInfo]) -> None:
        for field in fields:
            message = f"{info.name} lacks its required field `{field.name}`"
            self._add(MISSING_FIELD.at(message, *_name_span(block, at)))

    def repeated(self, item: Item, at: int, field: FieldInfo, earlier: tuple[Item, int], other: FieldInfo) -> None:
        if isinstance(item, Garbled) or isinstance(earlier[0], Garbled):
            return
        related = (Related(*_name_span(*earlier), "first set here"),)
        if other is not field:
            message = f"`{field.name}` cannot be set beside `{other.name}`: both are in one oneof"
            self._add(ONEOF_CONFLICT.at(message, *_name_span(item, at))._replace(related=related))
            return
        # Without presence, protobuf cannot tell that a zero was set, and lets it be replaced.
        severity: Severity = "warning" if not field.descriptor.has_presence and _is_zero(earlier[0], field) else "error"
        message = f"`{field.name}` is set twice, but is not repeated"
        self._add(DUPLICATE_FIELD.at(message, *_name_span(item, at))._replace(severity=severity, related=related))

    def repeated_key(self, entry: Item, at: int, field: FieldInfo, earlier: tuple[Item, int]) -> None:
        key = shorten(_node(entry, at).text_of("key"))
        message = f"`{field.name}` has the key {f'`{key}` ' if key else ''}twice; the last entry wins"
        related = (Related(*_name_span(*earlier), "first set here"),)
        self._add(DUPLICATE_KEY.at(message, *_name_span(entry, at))._replace(related=related))


def _encoded(field: FieldInfo, scalar: Scalar) -> bytes | None:
    try:
        return encode_scalar(field, scalar)
    except ValueError:
        return None


def _fits(field: FieldInfo, literal: str) -> bool:
    tree = parse(f"a: {literal}")
    scalar = None if tree.faults else tree.root.items[0]
    return isinstance(scalar, Scalar) and _encoded(field, scalar) is not None


def _is_zero(item: Item, field: FieldInfo) -> bool:
    encoded = _encoded(field, item) if isinstance(item, Scalar) and not field.is_message else None
    return encoded is not None and not encoded[len(field.tag) :].strip(b"\0")

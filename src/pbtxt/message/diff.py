"""The differences in meaning between two messages, or between two texts of no known type."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from pbtxt.diagnostics import LONG, shorten
from pbtxt.message import fields as field_types
from pbtxt.message.fields import FieldInfo, message_info
from pbtxt.message.scalars import float_literals
from pbtxt.schema.pool import DECODE_ERRORS, class_of, find_message
from pbtxt.syntax.literals import floating, integer, is_string, quote, quote_bytes
from pbtxt.syntax.tree import Scalar
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import encode

Verb = Literal["added", "removed", "changed", "rewired", "reordered"]
# Aligning longer lists by content could take quadratic time, so they are compared by position.
_LONGEST_ALIGNED = 2000
_LONGEST_SHOWN = 12


class Difference(NamedTuple):
    kind: Verb
    path: str
    old: str | None = None
    new: str | None = None
    detail: str = ""


def numbered(names: list[str]) -> list[str]:
    """Made distinct: the second `a` becomes `a #2`."""
    if len(set(names)) == len(names):
        return names
    seen: Counter[str] = Counter()
    found = []
    for name in names:
        seen[name] += 1
        found.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return found


def plain_data(node: SyntaxNode) -> Any:
    """A message of no known type, as a dict of lists, with each scalar in one spelling."""
    if node.is_block:
        names = dict.fromkeys(child.name for child in node.children())
        return {name: [plain_data(each) for each in node.all(name)] for name in sorted(names) if name}
    text = node.scalar()
    if isinstance(node.field, Scalar) and is_string(node.field.value):
        return quote(text) if text.isprintable() else quote_bytes(encode(text))
    for number in (integer, floating):
        try:
            return repr(number(text)).removesuffix(".0")
        except ValueError:
            continue
    return {"True": "true", "False": "false"}.get(text, text)


class Differ:
    """Compares field by field. A subclass can say what things go by, and how to compare and show its own types."""

    def key(self, value: Any) -> str | None:
        """What a message in a repeated field goes by."""
        if isinstance(value, dict):
            label = value.get("name") or value.get("key")
            return str(label[0]).strip('"') if label and isinstance(label[0], str) else None
        name = getattr(value, "name", None) if isinstance(value, Message) else None
        return name if isinstance(name, str) and name else None

    def order_matters(self, value: Any) -> bool:
        return not (isinstance(value, dict) and "key" in value)

    def show(self, value: Any, field: FieldInfo | None) -> str:
        if isinstance(value, Message | dict):
            parts = [f"{name}: {self._show_all(held, inner)}" for name, (held, inner) in _fields(value).items()]
            return shorten("{" + ", ".join(parts) + "}", LONG)
        if field is None:
            return shorten(str(value), LONG)
        if field.type == field_types.ENUM:
            return field.enum_names.get(value, str(value))
        if isinstance(value, float):
            return float_literals([value], field.type == field_types.FLOAT)[0]
        if isinstance(value, str | bytes):
            return shorten(quote(value[:LONG]) if isinstance(value, str) else quote_bytes(value[:LONG]), LONG)
        return str(value).lower()

    def _show_all(self, values: Sequence[Any] | dict[Any, Any], field: FieldInfo | None) -> str:
        if isinstance(values, dict):
            return "{" + ", ".join(map(str, sorted(values)[:_LONGEST_SHOWN])) + "}"
        if len(values) == 1 and not (field and field.repeated):
            return self.show(values[0], field)
        shown = [self.show(each, field) for each in values[:_LONGEST_SHOWN]]
        return "[" + ", ".join(shown) + (f", ... {len(values)} values]" if len(values) > len(shown) else "]")

    def messages(self, old: Any, new: Any, path: str) -> Iterator[Difference]:
        if isinstance(old, Message) and (unpacked := _unpacked(old, new)):
            old, new = unpacked
        before, after = _fields(old), _fields(new)
        for name in {**before, **after}:
            field = (before.get(name) or after[name])[1]
            was, now = (side[name][0] if name in side else () for side in (before, after))
            yield from self.field(was, now, field, f"{path}.{name}" if path else name)
        if isinstance(old, Message) and _unknown(old) != _unknown(new):
            yield Difference("changed", path or ".", detail="fields that the schema does not know differ")

    def field(self, old: Any, new: Any, field: FieldInfo | None, path: str) -> Iterator[Difference]:
        if field and field.is_map:
            old, new = (dict(sorted(dict(side).items())) for side in (old, new))
            yield from self._by_key(old, new, field.message.fields["value"], path)
        elif field and not field.repeated:
            # Without presence, a field that is absent is its zero.
            zero = [] if field.descriptor.has_presence else [field.descriptor.default_value]
            yield from self._pair(next(iter(old or zero), None), next(iter(new or zero), None), field, path)
        elif any(isinstance(each, Message | dict) for each in [*old[:1], *new[:1]]):
            yield from self._repeated_messages(old, new, field, path)
        else:
            yield from self._scalars(list(old), list(new), field, path)

    def _repeated_messages(self, old: Any, new: Any, field: FieldInfo | None, path: str) -> Iterator[Difference]:
        if matched := self.matched(old, new):
            before, after = matched
            yield from self._by_key(before, after, field, path)
            kept = [key for key in before if key in after]
            if kept and self.order_matters(before[kept[0]]) and kept != [key for key in after if key in before]:
                yield Difference("reordered", path)
        elif field is None and len(old) == len(new) == 1:
            yield from self._pair(old[0], new[0], field, path)
        else:
            yield from self._aligned(old, new, field, path)

    def matched(self, old: Sequence[Any], new: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]] | None:
        """Both sides' messages of a repeated field, where those under one key are the same thing."""
        before, after = self._keyed(old), self._keyed(new)
        return None if before is None or after is None else (before, after)

    def _keyed(self, values: Sequence[Any]) -> dict[str, Any] | None:
        keys = list(map(self.key, values))
        if None in keys:
            return None
        return dict(zip(numbered(list(map(str, keys))), values, strict=True))

    def _by_key(
        self, old: dict[Any, Any], new: dict[Any, Any], field: FieldInfo | None, path: str
    ) -> Iterator[Difference]:
        for key in {**old, **new}:
            before, after = old.get(key), new.get(key)
            if not _same(before, after):
                yield from self._pair(before, after, field, f"{path}[{quote(key) if isinstance(key, str) else key}]")

    def _pair(self, old: Any, new: Any, field: FieldInfo | None, path: str) -> Iterator[Difference]:
        if old is None or new is None:
            shown = self.show(new if old is None else old, field)
            yield Difference("added", path, new=shown) if old is None else Difference("removed", path, shown)
        elif _same(old, new):
            return
        elif isinstance(old, Message | dict) and isinstance(new, Message | dict):
            yield from self.messages(old, new, path)
        else:
            yield Difference("changed", path, self.show(old, field), self.show(new, field))

    def _scalars(self, old: list[Any], new: list[Any], field: FieldInfo | None, path: str) -> Iterator[Difference]:
        unequal = [at for at, pair in enumerate(zip(old, new, strict=False)) if not _same(*pair)]
        if unequal or len(old) != len(new):
            kind: Verb = "changed" if old and new else "added" if new else "removed"
            detail = ""
            if unequal and max(len(old), len(new)) > _LONGEST_SHOWN:
                detail = f"{len(unequal)} values differ, the first at index {unequal[0]}"
            shown = [self._show_all(side, field) if side else None for side in (old, new)]
            yield Difference(kind, path, shown[0], shown[1], detail)

    def _aligned(
        self, old: Sequence[Any], new: Sequence[Any], field: FieldInfo | None, path: str
    ) -> Iterator[Difference]:
        stretches = [(0, len(old), 0, len(new))]
        if max(len(old), len(new)) <= _LONGEST_ALIGNED:
            matcher = SequenceMatcher(None, list(map(_identity, old)), list(map(_identity, new)))
            stretches = [(a, b, c, d) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]
        for old_start, old_end, new_start, new_end in stretches:
            for step in range(max(old_end - old_start, new_end - new_start)):
                before = old[old_start + step] if old_start + step < old_end else None
                after = new[new_start + step] if new_start + step < new_end else None
                yield from self._pair(
                    before, after, field, f"{path}[{(old_start if after is None else new_start) + step}]"
                )


def _identity(value: Any) -> object:
    return value.SerializePartialToString(deterministic=True) if isinstance(value, Message) else repr(value)


def _same(old: Any, new: Any) -> bool:
    """NaN equals NaN, and 0.0 is not -0.0."""
    if isinstance(old, Message) and isinstance(new, Message):
        return _identity(old) == _identity(new)
    return repr(old) == repr(new) if isinstance(old, float) else old is not None and bool(old == new)


def _fields(message: Any) -> dict[str, tuple[Any, FieldInfo | None]]:
    if isinstance(message, dict):
        return {name: (values, None) for name, values in message.items()}
    info, found = message_info(message.DESCRIPTOR), {}
    for descriptor, value in message.ListFields():
        field = info.numbered(descriptor.number)
        assert field
        found[field.name] = (dict(value) if field.is_map else value if field.repeated else [value], field)
    return dict(found)


def _unknown(message: Message) -> list[Any]:
    def plain(fields: Any) -> list[Any]:
        return [(f.field_number, plain(f.data) if isinstance(f.data, UnknownFieldSet) else f.data) for f in fields]

    return plain(UnknownFieldSet(message))


def _unpacked(old: Any, new: Any) -> tuple[Message, Message] | None:
    if old.DESCRIPTOR.full_name != "google.protobuf.Any" or old.type_url != new.type_url:
        return None
    descriptor = find_message(old.DESCRIPTOR.file.pool, old.type_url.rpartition("/")[2])
    if descriptor is None:
        return None
    try:
        return class_of(descriptor).FromString(old.value), class_of(descriptor).FromString(new.value)
    except DECODE_ERRORS:
        return None

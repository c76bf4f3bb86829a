"""Applying changes to a message, in place."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from google.protobuf.message import Message

from pbtxt.message.anys import any_payload
from pbtxt.message.binder import bind_field
from pbtxt.message.changes import Append, Change, Remove, Reorder, Replace, effective
from pbtxt.message.fields import FieldInfo, MessageInfo, message_info
from pbtxt.schema.pool import class_of


def change_message(message: Message, changes: Iterable[Change]) -> None:
    """Raises ValueError for a value that does not fit its field."""
    _change(message, message_info(message.DESCRIPTOR), effective(changes), 0)


def _change(message: Message, info: MessageInfo, changes: list[Change], depth: int) -> None:
    """`depth` is how many steps of each place lead to the message."""
    added = []
    by_name = defaultdict(list)
    for change in changes:
        if isinstance(change, Append) and len(change.place) == depth:
            added.append(_encoded(info, change.field))
        else:
            by_name[str(change.place[depth])].append(change)
    for name, own in by_name.items():
        if field := info.find(name):
            _change_field(message, info, field, own, depth + 1)
        else:
            _change_payload(message, info, name, own, depth + 1)
    if added:
        message.MergeFromString(b"".join(added))


def _change_field(message: Any, info: MessageInfo, field: FieldInfo, changes: list[Change], depth: int) -> None:
    whole = changes[0] if _is_about(changes[0], depth) else None
    descriptor = field.descriptor
    if isinstance(whole, Remove | Replace):
        message.ClearExtension(descriptor) if descriptor.is_extension else message.ClearField(descriptor.name)
        if isinstance(whole, Replace):
            message.MergeFromString(_encoded(info, f"{field.name}: {whole.value}"))
    elif isinstance(whole, Reorder):
        _keep(_held(message, field), field, whole.order)
    elif not field.repeated:
        _change(_held(message, field), field.message, changes, depth)
    else:
        by_subscript = defaultdict(list)
        for change in changes:
            by_subscript[change.place[depth]].append(change)
        (_change_entries if field.is_map else _change_values)(message, info, field, by_subscript, depth + 1)


def _change_values(
    message: Message, info: MessageInfo, field: FieldInfo, changes: dict[Any, list[Change]], depth: int
) -> None:
    values, removed = _held(message, field), set()
    for index, own in changes.items():
        if not _is_about(own[0], depth):
            _change(values[index], field.message, own, depth)
        elif isinstance(own[0], Replace):
            [new] = _held(class_of(info.descriptor).FromString(_encoded(info, f"{field.name}: {own[0].value}")), field)
            if field.is_message:
                values[index].CopyFrom(new)
            else:
                values[index] = new
        else:
            removed.add(index)
    if removed:
        _keep(values, field, [index for index in range(len(values)) if index not in removed])


def _keep(values: Any, field: FieldInfo, indexes: Iterable[int]) -> None:
    """Leave just these of a repeated field's values, in this order."""
    old = list(values)
    kept = [old[index] for index in indexes]
    if not field.is_message:
        values[:] = kept
        return
    # Sorting moves messages without copying them.
    ranks = {id(each): rank for rank, each in enumerate(kept)}
    values.sort(key=lambda each: ranks.get(id(each), len(kept)))
    del values[len(kept) :]


def _change_entries(
    message: Message, info: MessageInfo, field: FieldInfo, changes: dict[Any, list[Change]], depth: int
) -> None:
    entries, added = _held(message, field), []
    for key, own in changes.items():
        if not _is_about(own[0], depth):
            # Its key may change too, so the entry is made anew.
            entry_class: Any = class_of(field.message.descriptor)
            entry = entry_class(key=key, value=entries[key])
            _change(entry, field.message, own, depth)
            added.append(field.nested([entry.SerializePartialToString()]))
        elif isinstance(own[0], Replace):
            added.append(_encoded(info, f"{field.name}: {own[0].value}"))
        del entries[key]
    if added:
        message.MergeFromString(b"".join(added))


def _change_payload(message: Any, info: MessageInfo, name: str, changes: list[Change], depth: int) -> None:
    """The message in an Any, which a place names as text does."""
    if (payload := any_payload(info, name)) is None:
        raise ValueError(f"{info.name} has no field `{name}`")
    if _is_about(changes[0], depth):
        message.Clear()
        if isinstance(changes[0], Replace):
            message.MergeFromString(_encoded(info, f"{name}: {changes[0].value}"))
        return
    inner = class_of(payload.descriptor).FromString(message.value)
    _change(inner, payload, changes, depth)
    message.value = inner.SerializePartialToString(deterministic=True)


def _is_about(change: Change, depth: int) -> bool:
    """Whether it changes what so many steps lead to as a whole, rather than something in it."""
    return len(change.place) == depth and not isinstance(change, Append)


def _held(message: Any, field: FieldInfo) -> Any:
    descriptor = field.descriptor
    return message.Extensions[descriptor] if descriptor.is_extension else getattr(message, descriptor.name)


@lru_cache(maxsize=256)
def _encoded(info: MessageInfo, field: str) -> bytes:
    data, faults = bind_field(field, info)
    if faults:
        raise ValueError(faults[0].message)
    return data

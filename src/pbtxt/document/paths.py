"""Paths such as `node["x"].attr["T"].value.type`."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from pbtxt.diagnostics import Error
from pbtxt.document.live import LiveNode
from pbtxt.document.values import key_value
from pbtxt.message.fields import FieldInfo, MessageInfo
from pbtxt.message.locate import inner_type, map_key
from pbtxt.syntax.literals import token_bytes
from pbtxt.text import decode

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_STEP = re.compile(
    rf"([A-Za-z_]\w*|\[[^\]]+\])(?:\[(?:(-?[0-9]{{1,20}})|(?:(\w+)=)?({_QUOTED}|[^\]\"']+))\])?(?:\.(?!\Z)|\Z)",
    re.ASCII,
)


class Step(NamedTuple):
    """A field, and which of its values: by index, or by what its `name` or `key` is, or the field `by`."""

    name: str
    which: int | str | None = None
    by: str = ""

    def __str__(self) -> str:
        which = f'"{self.which}"' if isinstance(self.which, str) else self.which
        by = f"{self.by}=" if self.by else ""
        return self.name if which is None else f"{self.name}[{by}{which}]"

    def select(self, message: LiveNode, info: MessageInfo | None, shadowed: bool = False) -> list[LiveNode]:
        """Of map entries with one key the last counts, and the others are given only if `shadowed` is asked for."""
        if self.which is None:
            return list(message.all(self.name))
        if isinstance(self.which, int):
            values = message.all(self.name)
            return [values[self.which]] if -len(values) <= self.which < len(values) else []
        field = info and info.find(self.name)
        if field and field.is_map and not self.by:
            found = entries_with_key(message, field, key_value(self.which, field))
            return found if shadowed else found[-1:]
        found = message.labelled(self.name, self.by, self._label, self.which)
        is_map = field is None and found and found[-1].last("key") and not self.by
        return found[-1:] if is_map and not shadowed else found

    def _label(self, node: LiveNode) -> str:
        if not node.is_block:
            return node.syntax.scalar()
        if self.by:
            return node.text_of(self.by)
        if label := node.text_of("name") or node.text_of("key"):
            return label
        signature = node.last("signature")
        return signature.text_of("name") if signature else ""


def key_of(entry: LiveNode, field: FieldInfo) -> str | int | None:
    if not entry.is_block:
        return None
    return map_key(entry.last_syntax("key"), field)


def entries_with_key(message: LiveNode, field: FieldInfo, key: str | int | None) -> list[LiveNode]:
    return message.labelled(field.name, "", lambda entry: key_of(entry, field), key)


@lru_cache(maxsize=256)
def parse_path(path: str) -> tuple[Step, ...]:
    steps: list[Step] = []
    done = 0
    while done < len(path) or not steps:
        if not (match := _STEP.match(path, done)):
            raise Error(f"cannot read the path `{path}` from character {done + 1}")
        name, index, by, key = match.groups()
        if key and key[0] in "\"'":
            key = decode(token_bytes(key))
        steps.append(Step(name, key if index is None else int(index), by or ""))
        done = match.end()
    return tuple(steps)


def with_keys(path: str, root: MessageInfo | None) -> str:
    """A map has no order, so on a command line a number in its brackets is a key, as it is in JSON."""
    pieces, info = [], root
    for step, written in zip(parse_path(path), _STEP.finditer(path), strict=True):
        field = info and info.find(step.name)
        is_key = field and field.is_map and isinstance(step.which, int)
        pieces.append(f'{step.name}["{step.which}"]' if is_key else written[0].removesuffix("."))
        info = inner_type(info, step.name)
    return ".".join(pieces)


def field_at(steps: Sequence[Step], root: MessageInfo | None) -> FieldInfo | None:
    info = root
    for step in steps[:-1]:
        info = inner_type(info, step.name)
    return info.find(steps[-1].name) if info else None


def show_path(steps: Sequence[Step]) -> str:
    return ".".join(map(str, steps))

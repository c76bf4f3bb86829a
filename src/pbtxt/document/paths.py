"""Paths such as `node["x"].attr["T"].value.type`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from pbtxt.diagnostics import Error
from pbtxt.document.values import key_value
from pbtxt.message.fields import MessageInfo
from pbtxt.message.locate import entry_key
from pbtxt.syntax.literals import token_bytes
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import decode

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_STEP = re.compile(
    rf"([A-Za-z_]\w*|\[[^\]]+\])(?:\[(?:(-?[0-9]+)|(?:(\w+)=)?({_QUOTED}|[^\]\"']+))\])?(?:\.(?!\Z)|\Z)", re.ASCII
)


class Step(NamedTuple):
    """A field, and which of its values: by index, or by what its `name` or `key` is, or the field `by`."""

    name: str
    which: int | str | None = None
    by: str = ""

    def __str__(self) -> str:
        which = f'"{self.which}"' if isinstance(self.which, str) else self.which
        return self.name if which is None else f"{self.name}[{self.by}{'=' * bool(self.by)}{which}]"

    def select(self, message: SyntaxNode, info: MessageInfo | None, shadowed: bool = False) -> list[SyntaxNode]:
        """Of map entries with one key the last counts, and the others are given only if `shadowed` is asked for."""
        if isinstance(self.which, int):
            return list(filter(None, [message.get(self.name, self.which)]))
        if self.which is None:
            return list(message.all(self.name))
        field = info and info.find(self.name)
        if field and field.is_map and not self.by:
            key = key_value(self.which, field)
            found = [node for node in message.all(self.name) if node.is_block and entry_key(node, field) == key]
            return found if shadowed else found[-1:]
        found = [node for node in message.all(self.name) if self._matches(node)]
        is_map = field is None and found and found[-1].get("key") and not self.by
        return found[-1:] if is_map and not shadowed else found

    def _matches(self, node: SyntaxNode) -> bool:
        if not node.is_block:
            return node.scalar() == self.which
        if self.by:
            return node.text_of(self.by) == self.which
        signature = node.get("signature")
        label = node.text_of("name") or node.text_of("key") or (signature.text_of("name") if signature else "")
        return label == self.which


def parse_path(path: str) -> list[Step]:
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
    return steps


def show_path(steps: Sequence[Step]) -> str:
    return ".".join(map(str, steps))

"""The outlines of one place's schema files, and finding among them by name."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from pbtxt.slips import is_near


class Outline(NamedTuple):
    path: str
    # What generated code says that its `.proto` file was called. Empty for a `.proto` file.
    name: str
    # For each full name, the names of its fields, each between spaces.
    messages: dict[str, str]
    # For each full name, the last part of the name of the message that it extends.
    extensions: dict[str, str]
    # Git ignores it, or it lies in a submodule: it may be a stale copy of another.
    is_spare: bool = False

    @property
    def is_original(self) -> bool:
        return not (self.name or self.is_spare)

    @property
    def parts(self) -> list[str]:
        """The folders and the name by which it could be imported."""
        return self.name.split("/") if self.name else self.path.split(os.sep)


class Declared(NamedTuple):
    """A message or an extension."""

    full_name: str
    outline: Outline


class Shelf:
    """`is_partial`: the place has more folders than are searched."""

    def __init__(self, outlines: Sequence[Outline] = (), is_partial: bool = False) -> None:
        self.outlines, self.is_partial = outlines, is_partial
        self._holders: dict[tuple[str, bool], list[int]] = {}
        self._declaring: dict[str, list[Outline]] = {}

    def declaring(self, full_name: str) -> list[Outline]:
        """Generated code and spare copies count only if there is no original."""
        if full_name not in self._declaring:
            found = [each for each in self.outlines if full_name in each.messages or full_name in each.extensions]
            self._declaring[full_name] = [each for each in found if each.is_original] or found
        return self._declaring[full_name]

    def messages_called(self, name: str) -> list[Declared]:
        """By a full name, or else by the end of one."""
        ending = f".{name}"
        names = [name.lstrip(".")] if self.declaring(name.lstrip(".")) else []
        names = names or sorted({each for each in self.message_names if each.endswith(ending)})
        return [
            Declared(each, outline) for each in names for outline in self.declaring(each) if each in outline.messages
        ]

    def files_called(self, base_name: str) -> list[Outline]:
        return [
            each
            for each in self.outlines
            if (each.name or each.path).endswith(base_name) and each.parts[-1] == base_name
        ]

    def names(self) -> list[str]:
        """Of all messages and extensions."""
        return self.message_names + [name for outline in self.outlines for name in outline.extensions]

    def holding(self, fields: Sequence[str], with_slips: bool) -> list[tuple[int, Declared]]:
        """The messages that have at least half of some fields, each after how many it has."""
        counts = Counter([index for name in fields for index in self._holders_of(name, with_slips)])
        found = [(count, self._declared(index)) for index, count in counts.items() if 2 * count >= len(fields)]
        return [(count, each) for count, each in found if self._counts(each)]

    def _counts(self, declared: Declared) -> bool:
        return declared.outline.is_original or declared.outline in self.declaring(declared.full_name)

    def _declared(self, index: int) -> Declared:
        return Declared(self.message_names[index], self._message_files[index])

    def _holders_of(self, name: str, with_slips: bool) -> list[int]:
        if (name, with_slips) not in self._holders:
            spellings = [each for each in self._field_names if is_near(name, each)] if with_slips else [name]
            found = {index for each in spellings for index in self._having(f" {each} ")}
            self._holders[name, with_slips] = sorted(found)
        return self._holders[name, with_slips]

    def _having(self, spaced: str) -> Iterable[int]:
        if spaced not in self._all_fields:
            return []
        return [index for index, fields in enumerate(self._message_fields) if spaced in fields]

    # Three lists of one length are far quicker to make than one list of records, and every run makes them.
    @cached_property
    def message_names(self) -> list[str]:
        return [name for outline in self.outlines for name in outline.messages]

    @cached_property
    def _message_fields(self) -> list[str]:
        return [fields for outline in self.outlines for fields in outline.messages.values()]

    @cached_property
    def _message_files(self) -> list[Outline]:
        return [outline for outline in self.outlines for _ in outline.messages]

    @cached_property
    def _all_fields(self) -> str:
        return "".join(self._message_fields)

    @cached_property
    def _field_names(self) -> set[str]:
        return set(self._all_fields.split())


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    """How many parts two paths have in common before they differ."""
    differing = (at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(first), len(second)))


def shared_end(first: Sequence[str], second: Sequence[str]) -> int:
    return shared_start(first[::-1], second[::-1])


def nearness(outline: Outline, folder: str) -> tuple[int, ...]:
    """Greater for the likelier of two files that would both do."""
    parts = outline.path.split(os.sep)
    return outline.is_original, shared_start(parts[:-1], folder.split(os.sep)), -len(parts)

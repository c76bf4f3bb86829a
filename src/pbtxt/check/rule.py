"""What a rule is, and what it reports."""

from __future__ import annotations

from typing import NamedTuple

from pbtxt.diagnostics import Severity
from pbtxt.message.place import Change, Place


class Rule(NamedTuple):
    """A rule's manual entry. The examples are whole files, and run as tests."""

    name: str
    reason: str
    bad: str
    good: str
    fix: str
    severity: Severity = "error"
    # For `compat` rules: the op list that `bad` and `good` are new versions of.
    old: str = ""


class Repair(NamedTuple):
    """A fix, as changes to the message. Only a safe one, which cannot alter what the author meant, is automatic."""

    title: str
    changes: tuple[Change, ...]
    safe: bool = False


class Finding(NamedTuple):
    """A fault at a place in a message. The text of `message` names the node or op, as binary files have no lines."""

    rule: str
    place: Place
    message: str
    severity: Severity = "error"
    hint: str = ""
    related: tuple[tuple[Place, str], ...] = ()
    repair: Repair | None = None

"""All that is read from disk for a document. What cannot be read is a fault of its own file, not of the document."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple

from pbtxt import project
from pbtxt.diagnostics import Diagnostic, Error
from pbtxt.kinds import all_rules
from pbtxt.kinds.tensorflow.context import Context
from pbtxt.lint.engine import LIMIT
from pbtxt.lint.rule import CheckedRule
from pbtxt.message.source import Source, choose_type
from pbtxt.schema.choose import Choice
from pbtxt.schema.pool import Proto
from pbtxt.settings import Settings, nearest_file, settings_for


class Environment(NamedTuple):
    # None if they cannot be read.
    settings: Settings | None
    choice: Choice
    context: Context
    prose: Mapping[str, Proto]
    # One line for each thing that could not be read, and the faults in those files.
    problems: tuple[str, ...]
    faults: list[Diagnostic]

    def is_same_as(self, other: Environment) -> bool:
        own, theirs = (
            (each.settings, each.choice[:3], each.context, each.problems, each.faults) for each in (self, other)
        )
        return own == theirs and self.prose is other.prose


def environment_for(source: Source) -> Environment:
    """Rules that depend on something unreadable are turned off, since their findings would be false."""
    errors: list[Error] = []
    unfounded: set[str] = set()
    try:
        settings = settings_for(source.path)
        known: Settings | None = settings
    except Error as error:
        settings, known = Settings(), None
        errors.append(error)
        unfounded.update(all_rules())
    try:
        choice = choose_type(source, settings.request)
    except Error as error:
        choice = Choice(None, "the schema or type that the settings name cannot be used")
        errors.append(error)
    try:
        context = project.context_for(settings, source.path)
    except Error as error:
        context = project.context_for(settings._replace(ops=(), weights="", bundled_ops=None), source.path)
        errors.append(error)
        unfounded.update(
            name for name, rule in all_rules().items() if isinstance(rule, CheckedRule) and rule.needs_settings
        )
    try:
        prose = project.api_defs_for(settings)
    except Error as error:
        prose = project.api_defs_for(Settings())
        errors.append(error)
    faults = [fault for error in errors for fault in error.diagnostics[:LIMIT] or _in_settings(error, source)]
    context = context._replace(ignore=context.ignore | unfounded)
    return Environment(known, choice, context, prose, tuple(map(str, errors)), faults)


def _in_settings(error: Error, source: Source) -> list[Diagnostic]:
    """A fault without a place, such as a file that is missing, is shown in the settings that lead to it."""
    try:
        file = nearest_file(os.path.dirname(os.path.abspath(source.path or "-")))
    except Error:
        return []
    return [Diagnostic("settings", str(error), path=file.path).at(1, 1)] if file else []

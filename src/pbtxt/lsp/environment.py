"""All that is read from disk for a document. What cannot be read is a fault of its own file, not of the document."""

from typing import NamedTuple

from pbtxt.diagnostics import Diagnostic, Error
from pbtxt.kinds import all_rules
from pbtxt.kinds.kind import Kind
from pbtxt.lint.engine import LIMIT
from pbtxt.lint.rule import CheckedRule
from pbtxt.message.source import Source
from pbtxt.schema.choice import Choice
from pbtxt.settings import COMMON_SETTINGS, IGNORE, Settings
from pbtxt.workspace import Workspace


class Environment(NamedTuple):
    # None if they cannot be read.
    settings: Settings | None
    # Those to check by: without what is unusable, and with the rules that depend on that turned off.
    usable: Settings
    choice: Choice
    kind: Kind | None
    # One line for each thing that could not be read, and the faults in those files.
    problems: tuple[str, ...]
    faults: list[Diagnostic]
    # It differs once a file has changed that a kind read beside a document.
    neighbours_version: int


def environment_for(workspace: Workspace, source: Source) -> Environment:
    workspace.expire()
    errors: list[Error] = []
    try:
        settings: Settings | None = workspace.settings_for(source.path)
    except Error as error:
        settings = None
        errors.append(error)
    usable = settings or Settings().merged({IGNORE: tuple(all_rules())})
    try:
        choice = workspace.choose_type(source, usable)
    except Error as error:
        choice = Choice(None, "the schema or type that the settings name cannot be used")
        errors.append(error)
    for fall_back in _FALLBACKS:
        try:
            workspace.kind_of(source, choice, usable)
            break
        except Error as error:
            errors.append(error)
            usable = fall_back(usable)
    by_message = {str(error): error for error in errors}
    faults = [
        each
        for error in by_message.values()
        for each in error.diagnostics[:LIMIT] or _in_settings(error, workspace, source)
    ]
    kind = workspace.kind_of(source, choice, usable)
    return Environment(settings, usable, choice, kind, tuple(by_message), faults, workspace.neighbours.version)


def _without_editors(settings: Settings) -> Settings:
    return settings.only(lambda setting: not setting.for_editor)


def _without_kinds(settings: Settings) -> Settings:
    """What a comment could set names no file, so it can stay."""
    unfounded = [name for name, rule in all_rules().items() if isinstance(rule, CheckedRule) and rule.needs_settings]
    return settings.only(lambda setting: setting in COMMON_SETTINGS or setting.in_comment).merged(
        {IGNORE: tuple(unfounded)}
    )


_FALLBACKS = (_without_editors, _without_kinds)


def _in_settings(error: Error, workspace: Workspace, source: Source) -> list[Diagnostic]:
    """A fault without a place, such as a file that is missing, is shown in the settings that lead to it."""
    try:
        file = workspace.settings_file(source.path)
    except Error:
        return []
    return [Diagnostic("settings", str(error), path=file.path).at(1, 1)] if file else []

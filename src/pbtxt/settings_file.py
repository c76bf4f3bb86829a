"""`pbtxt.toml` and `[tool.pbtxt]`. The nearest file wins whole, and its paths are relative to itself."""

import os
import re
from collections.abc import Callable
from typing import Any
lazy import tomllib
lazy from fnmatch import translate

lazy from pathspec import GitIgnoreSpec

from pbtxt import kinds
from pbtxt.diagnostics import CannotRun, Diagnostic, Error
from pbtxt.files import TEXT_SUFFIXES, read_bytes
from pbtxt.settings import IGNORE, Given, Settings, of_type
from pbtxt.slips import did_you_mean
from pbtxt.text import decode, line_start, positions

NAMES = ("pbtxt.toml", "pyproject.toml")


class SettingsFile:
    def __init__(self, path: str, table: dict[str, Any]) -> None:
        self.path = path
        self._folder = os.path.dirname(path)
        table = dict(table)
        overrides = table.pop("override", [])
        if not isinstance(overrides, list) or not all(isinstance(each, dict) and "files" in each for each in overrides):
            raise _fault(path, "each `[[override]]` must be a table with `files`")
        try:
            self._is_excluded = _matcher("exclude", table.pop("exclude", []))
            self._inclusions = _inclusions(table.pop("include", []), [each["files"] for each in overrides])
            self._base = Settings().merged(self._read(table, "exclude", "include", "override"))
            self._overrides = [(_matcher("files", each.pop("files")), self._read(each, "files")) for each in overrides]
        except (ValueError, Error) as error:
            raise _fault(path, f"{error}") from None

    def excludes(self, path: str) -> bool:
        return self._is_excluded(os.path.relpath(path, self._folder))

    @property
    def includes_any(self) -> bool:
        return bool(self._inclusions)

    def includes(self, path: str) -> bool:
        """Whether a file counts in a folder, whatever its suffix."""
        name, inner = os.path.basename(path), os.path.relpath(path, self._folder)
        return any(names.match(name) and matches(inner) for names, matches in self._inclusions)

    def for_path(self, path: str) -> Settings:
        settings = self._base
        for matches, given in self._overrides:
            if matches(os.path.relpath(path, self._folder)):
                settings = settings.merged(given)
        return settings

    def _read(self, table: dict[str, Any], *other_keys: str) -> Given:
        given: dict[Any, Any] = {}
        for key, value in table.items():
            if (setting := kinds.setting_named(key)) is None:
                known = [*[each.key for each in kinds.all_settings()], *other_keys]
                raise ValueError(f"unknown key `{key}`{did_you_mean(key, known)}")
            given[setting] = setting.read(value, self._absolute)
        kinds.require_rules(given.get(IGNORE, ()))
        return given

    def _absolute(self, path: str) -> str:
        if "\0" in path:
            raise ValueError("a path holds a NUL character")
        absolute = os.path.normpath(os.path.join(self._folder, path))
        # Settings come with a checkout, and must not make us wait on a pipe or read a device for ever.
        if os.path.exists(absolute) and not (os.path.isfile(absolute) or os.path.isdir(absolute)):
            raise ValueError(f"`{path}` is not a regular file")
        return absolute


def _matcher(key: str, given: object) -> Callable[[str], bool]:
    if not (patterns := of_type(key, given, list)):
        return lambda _: False
    return GitIgnoreSpec.from_lines(patterns).match_file


def _inclusions(include: object, overrides: list[object]) -> list[tuple[re.Pattern[str], Callable[[str], bool]]]:
    """Each is a test of a file's name, and one of its path."""
    patterns = [f"*{each}" if re.fullmatch(r"(\.\w+)+", each) else each for each in of_type("include", include, list)]
    found = [(re.compile(""), _matcher("include", patterns))] if patterns else []
    for files in overrides:
        # An override for a folder, or for `*`, is not meant for the pictures and scripts there.
        names = [each.rpartition("/")[2] for each in of_type("files", files, list) if not each.startswith("!")]
        if names := [each for each in names if each and not each.endswith(("*", *TEXT_SUFFIXES))]:
            found.append((re.compile("|".join(map(translate, names))), _matcher("files", files)))
    return found


def _fault(path: str, message: str) -> CannotRun:
    """TOML's reader says where a syntax error is. Any other fault is placed at the first word that it quotes."""
    line = column = 1
    if place := re.search(r"\(at line (\d+), column (\d+)\)", message):
        line, column = int(place[1]), int(place[2])
    elif quoted := re.search(r"`([^`]+)`", message):
        text = decode(read_bytes(path))
        start = max(text.find("tool.pbtxt"), 0)
        if word := re.compile(rf"(?m)^[^#\n]*?(?<![\w-])({re.escape(quoted[1])})(?![\w-])").search(
            text, line_start(text, start)
        ):
            line, column = positions(text, [word.start(1)])[word.start(1)]
    return CannotRun(diagnostics=[Diagnostic("settings", message, path=path).at(line, column)])


def read_settings_file(path: str) -> SettingsFile | None:
    """None for a `pyproject.toml` that has no table of ours."""
    data, is_shared = read_bytes(path), path.endswith("pyproject.toml")
    if is_shared and not re.search(rb"tool\W+pbtxt|\[\s*tool\s*\]", data):
        return None
    try:
        table: object = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise _fault(path, "the file is not UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise _fault(path, f"{error}") from None
    for key in ("tool", "pbtxt") if is_shared else ():
        table = table.get(key) if isinstance(table, dict) else None
    if not isinstance(table, dict | None):
        raise _fault(path, "`tool.pbtxt` must be a table")
    return None if table is None else SettingsFile(path, table)

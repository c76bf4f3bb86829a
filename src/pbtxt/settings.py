"""`pbtxt.toml` and `[tool.pbtxt]`. The nearest file wins whole, and its paths are relative to itself."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from pbtxt.diagnostics import CannotRun, Diagnostic, Error
from pbtxt.files import folders_upward, read_bytes, stamp
from pbtxt.kinds.tensorflow.context import DIALECTS
from pbtxt.layout.options import DEFAULTS, LayoutOptions
from pbtxt.slips import did_you_mean
from pbtxt.text import decode, line_start, positions

if TYPE_CHECKING:
    from pbtxt.schema.choose import Request


class Settings(NamedTuple):
    """What applies to one file. Paths are absolute."""

    type: str = ""
    schema: tuple[str, ...] = ()
    import_paths: tuple[str, ...] = ()
    ops: tuple[str, ...] = ()
    # None leaves it to the op lists: one that holds a whole TensorFlow version replaces the bundled ops.
    bundled_ops: bool | None = None
    api_defs: tuple[str, ...] = ()
    dialect: str = "tensorflow"
    weights: str = ""
    history: bool | None = None
    ignore: tuple[str, ...] = ()
    strict: bool = False
    canonical: bool = False
    format: LayoutOptions = DEFAULTS
    excluded: bool = False
    # The keys that flags set, which not even a file's header overrides.
    fixed: frozenset[str] = frozenset()

    @property
    def request(self) -> Request:
        from pbtxt.schema.choose import Request

        return Request(self.type, self.schema, self.import_paths)

    def with_flags(self, flags: dict[str, Any]) -> Settings:
        return self.merged(flags)._replace(fixed=frozenset(_with_implied(flags)))

    def merged(self, values: dict[str, Any]) -> Settings:
        added = {key: getattr(self, key) + values[key] for key in _ADDED_UP if key in values}
        options = self.format._replace(**values.get("format", {}))
        return self._replace(**{**_with_implied(values), **added, "format": options})


def _with_implied(values: dict[str, Any]) -> dict[str, Any]:
    """Only an OpenCV graph has its weights in another file."""
    return {"dialect": "opencv", **values} if values.get("weights") else values


_ADDED_UP = ("ops", "api_defs", "import_paths", "ignore")
_PATH_KEYS = ("schema", "import-paths", "ops", "api-defs", "weights")
_KEYS: dict[str, type] = {
    **dict.fromkeys(("type", "dialect", "weights"), str),
    **dict.fromkeys(("schema", "import-paths", "ops", "api-defs", "ignore"), list),
    **dict.fromkeys(("bundled-ops", "history", "strict", "canonical"), bool),
    "format": dict,
}
_FORMAT_KEYS = {
    name.replace("_", "-"): list if isinstance(value, tuple) else type(value)
    for name, value in DEFAULTS._asdict().items()
}
_KIND_NAMES = {str: "a string", list: "a list of strings", bool: "true or false", int: "a number", dict: "a table"}


class SettingsFile:
    def __init__(self, path: str, table: dict[str, Any]) -> None:
        self.path = path
        self._folder = os.path.dirname(path)
        table = dict(table)
        overrides = table.pop("override", [])
        if not isinstance(overrides, list) or not all(isinstance(each, dict) and "files" in each for each in overrides):
            raise _fault(path, "each `[[override]]` must be a table with `files`")
        values = self._read(table, {"exclude": list, "override": list})
        self._is_excluded = self._matcher(values.pop("exclude", ()))
        self._base = Settings().merged(values)
        parsed = [self._read(each, {"files": list}) for each in overrides]
        self._overrides = [(self._matcher(each.pop("files")), each) for each in parsed]

    def for_path(self, path: str) -> Settings:
        relative = os.path.relpath(path, self._folder)
        settings = self._base._replace(excluded=self._is_excluded(relative))
        for matches, values in self._overrides:
            if matches(relative):
                settings = settings.merged(values)
        return settings

    def _matcher(self, patterns: tuple[str, ...]) -> Callable[[str], bool]:
        if not patterns:
            return lambda _: False
        from pathspec import GitIgnoreSpec

        try:
            return GitIgnoreSpec.from_lines(patterns).match_file
        except ValueError as error:
            raise _fault(self.path, f"{error}") from None

    def _read(self, table: dict[str, Any], more_keys: dict[str, type]) -> dict[str, Any]:
        values = self._typed(table, {**_KEYS, **more_keys})
        if "format" in values:
            values["format"] = {
                key.replace("-", "_"): v for key, v in self._typed(values["format"], _FORMAT_KEYS).items()
            }
        for key in values.keys() & _PATH_KEYS:
            value = values[key]
            values[key] = tuple(map(self._absolute, value)) if isinstance(value, tuple) else self._absolute(value)
        if values.get("dialect", DIALECTS[0]) not in DIALECTS:
            raise _fault(self.path, f"`dialect` must be {' or '.join(DIALECTS)}")
        try:
            require_rules(values.get("ignore", ()))
        except Error as error:
            raise _fault(self.path, f"{error}") from None
        return {key.replace("-", "_"): value for key, value in values.items()}

    def _absolute(self, path: str) -> str:
        if "\0" in path:
            raise _fault(self.path, "a path holds a NUL character")
        absolute = os.path.normpath(os.path.join(self._folder, path))
        # Settings come with a checkout, and must not make us wait on a pipe or read a device for ever.
        if os.path.exists(absolute) and not (os.path.isfile(absolute) or os.path.isdir(absolute)):
            raise _fault(self.path, f"`{path}` is not a regular file")
        return absolute

    def _typed(self, table: dict[str, Any], kinds: dict[str, type]) -> dict[str, Any]:
        values = {}
        for key, value in table.items():
            if key not in kinds:
                raise _fault(self.path, f"unknown key `{key}`{did_you_mean(key, kinds)}")
            value = [value] if kinds[key] is list and isinstance(value, str) else value
            if type(value) is not kinds[key] or (
                isinstance(value, list) and not all(type(each) is str for each in value)
            ):
                raise _fault(self.path, f"`{key}` must be {_KIND_NAMES[kinds[key]]}")
            values[key] = tuple(value) if isinstance(value, list) else value
        return values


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


def require_rules(names: tuple[str, ...]) -> None:
    for name in names:
        from pbtxt.kinds import all_rules

        if name not in all_rules():
            raise CannotRun(f"unknown rule `{name}`{did_you_mean(name, all_rules())}")


_files: dict[str, tuple[object, SettingsFile | None]] = {}


def _load(path: str) -> SettingsFile | None:
    now = stamp(path)
    if now is None or not os.path.isfile(path):
        return None
    if path not in _files or _files[path][0] != now:
        data, is_shared = read_bytes(path), path.endswith("pyproject.toml")
        table = None
        if not is_shared or re.search(rb"tool\W+pbtxt|\[\s*tool\s*\]", data):
            import tomllib

            try:
                table = tomllib.loads(data.decode("utf-8-sig"))
            except UnicodeDecodeError:
                raise _fault(path, "the file is not UTF-8") from None
            except (tomllib.TOMLDecodeError, RecursionError) as error:
                raise _fault(path, f"{error}") from None
            if is_shared:
                table = tools.get("pbtxt") if isinstance(tools := table.get("tool"), dict) else None
        if not isinstance(table, dict | None):
            raise _fault(path, "`tool.pbtxt` must be a table")
        _files[path] = (now, None if table is None else SettingsFile(path, table))
    return _files[path][1]


def nearest_file(folder: str) -> SettingsFile | None:
    for each in folders_upward(folder):
        if found := _load(os.path.join(each, "pbtxt.toml")) or _load(os.path.join(each, "pyproject.toml")):
            return found
    return None


def settings_for(path: str | None, find: Callable[[str], SettingsFile | None] = nearest_file) -> Settings:
    """Without a path, as for standard input, those of the current folder."""
    absolute = os.path.abspath(path or "-")
    file = find(os.path.dirname(absolute))
    return file.for_path(absolute) if file else Settings()

"""Each setting is declared once. Flags, keys of settings files, library keywords and the manual come from that."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pbtxt.layout.options import DEFAULTS, LayoutOptions
from pbtxt.slips import did_you_mean

# Makes a path absolute, from wherever it was given.
Resolve = Callable[[str], str]
_TYPE_NAMES = {str: "a string", list: "a list of strings", bool: "true or false", int: "a number", dict: "a table"}


class Flag(NamedTuple):
    """One without a `metavar` takes no value, and sets `value`."""

    name: str
    help: str
    metavar: str = ""
    value: bool = True


class Setting[T]:
    """`meaning` is its row in the manual. The commands that are named take its flags.

    `implies` sets others with it. `in_comment`: a file can set it by `# pbtxt: key=value`. `in_library`: `pbtxt.check`
    takes it as a keyword. `for_editor`: it only adds prose, and checks have no use for it.
    """

    is_list = False

    def __init__(
        self,
        key: str,
        default: T,
        meaning: str,
        *flags: Flag,
        commands: Sequence[str] = (),
        choices: Sequence[str] = (),
        implies: Mapping[Setting[Any], object] | None = None,
        in_comment: bool = False,
        in_library: bool = False,
        for_editor: bool = False,
        adds_up: bool = False,
    ) -> None:
        self.key, self.default, self.meaning = key, default, meaning
        self.flags, self.commands, self.choices = flags, commands, choices
        self.implies, self.adds_up = implies or {}, adds_up
        self.in_comment, self.in_library, self.for_editor = in_comment, in_library, for_editor

    def read(self, given: object, resolve: Resolve) -> object:
        """From a value as TOML has it. Raises ValueError."""
        raise NotImplementedError

    def combined(self, earlier: T, later: Any) -> Any:
        return earlier + later if self.adds_up else later

    def paths(self, value: T) -> Sequence[str]:
        """The files and folders that a value names."""
        return ()


def of_type(key: str, given: object, wanted: type) -> Any:
    """One string stands for a list of it."""
    value = [given] if wanted is list and isinstance(given, str) else given
    if type(value) is not wanted or (isinstance(value, list) and not all(type(each) is str for each in value)):
        raise ValueError(f"`{key}` must be {_TYPE_NAMES[wanted]}")
    return tuple(value) if isinstance(value, list) else value


class Switch(Setting[bool | None]):
    def read(self, given: object, resolve: Resolve) -> object:
        return of_type(self.key, given, bool)


class Word(Setting[str]):
    def read(self, given: object, resolve: Resolve) -> object:
        word = of_type(self.key, given, str)
        if self.choices and word not in self.choices:
            raise ValueError(f"`{self.key}` must be {' or '.join(self.choices)}")
        return word


class Words(Setting[tuple[str, ...]]):
    is_list = True

    def read(self, given: object, resolve: Resolve) -> object:
        return of_type(self.key, given, list)


class OnePath(Setting[str]):
    def read(self, given: object, resolve: Resolve) -> object:
        return resolve(of_type(self.key, given, str))

    def paths(self, value: str) -> Sequence[str]:
        return [value] if value else []


class PathList(Setting[tuple[str, ...]]):
    is_list = True

    def read(self, given: object, resolve: Resolve) -> object:
        return tuple(map(resolve, of_type(self.key, given, list)))

    def paths(self, value: tuple[str, ...]) -> Sequence[str]:
        return value


class ImportPaths(PathList):
    """Each is a folder, or `prefix=folder` as for protoc."""

    def read(self, given: object, resolve: Resolve) -> object:
        def resolved(value: str) -> str:
            prefix, is_mapped, folder = value.partition("=")
            if not is_mapped or os.path.isabs(prefix) or os.path.isdir(resolve(value)):
                return resolve(value)
            return f"{prefix}={resolve(folder)}"

        return tuple(map(resolved, of_type(self.key, given, list)))


class _Layout(Setting[LayoutOptions]):
    """What is given is a dict of just the options that change."""

    def read(self, given: object, resolve: Resolve) -> object:
        defaults = {name.replace("_", "-"): value for name, value in DEFAULTS._asdict().items()}
        options = {}
        for key, value in of_type(self.key, given, dict).items():
            if key not in defaults:
                raise ValueError(f"unknown key `{key}`{did_you_mean(key, defaults)}")
            wanted = list if isinstance(defaults[key], tuple) else type(defaults[key])
            options[key.replace("-", "_")] = of_type(key, value, wanted)
        return options

    def combined(self, earlier: LayoutOptions, later: Any) -> LayoutOptions:
        return earlier._replace(**later)


Given = Mapping[Setting[Any], object]


class Settings:
    """What applies to one file: `settings[STRICT]`. Paths are absolute. It never changes."""

    def __init__(self) -> None:
        self._values: dict[Setting[Any], Any] = {}
        # Those that flags set, which not even a file's own comments override.
        self._fixed: frozenset[Setting[Any]] = frozenset()

    def __getitem__[T](self, setting: Setting[T]) -> T:
        value: T = self._values.get(setting, setting.default)
        return value

    def __contains__(self, setting: Setting[Any]) -> bool:
        return setting in self._values

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and vars(self) == vars(other)

    def paths(self) -> Iterator[str]:
        return (path for setting, value in self._values.items() for path in setting.paths(value))

    def merged(self, given: Given, fix: bool = False) -> Settings:
        if not given:
            return self
        implied = {other: value for setting in given if given[setting] for other, value in setting.implies.items()}
        changed = {
            each: value for each, value in {**implied, **given}.items() if each not in self._fixed or each.adds_up
        }
        settings = Settings()
        settings._values = self._values | {each: each.combined(self[each], value) for each, value in changed.items()}
        settings._fixed = self._fixed.union(changed) if fix else self._fixed
        return settings

    def only(self, wanted: Callable[[Setting[Any]], bool]) -> Settings:
        settings = Settings()
        settings._values = {setting: value for setting, value in self._values.items() if wanted(setting)}
        return settings


# The commands that read a file as a message.
_READERS = ("fmt", "check", "convert", "diff", "get", "set", "info", "transform", "draw", "ops list")

TYPE = Word(
    "type",
    "",
    "The [message type](schemas.md)",
    Flag("--type", "the message type; by default its header or content tells", "NAME"),
    commands=_READERS,
)
SCHEMAS = PathList(
    "schema",
    (),
    "`.proto` files, `_pb2.py` files or descriptor sets; or folders or globs of them",
    Flag("--schema", "a .proto file, _pb2.py file or descriptor set, or a folder or glob of them", "PATH"),
    commands=_READERS,
)
IMPORT_PATHS = ImportPaths(
    "import-paths",
    (),
    "More places to look for imports and `# proto-file:` headers: folders, or `prefix=folder` as for protoc",
    Flag("-I", "where imports are found", "DIR"),
    commands=_READERS,
    adds_up=True,
)
IGNORE = Words(
    "ignore",
    (),
    "[Rules](rules.md) to turn off",
    Flag("--ignore", "turn rules off; commas part several", "RULE"),
    commands=("check", "compat"),
    in_library=True,
    adds_up=True,
)
STRICT = Switch(
    "strict", False, "Whether warnings fail `check`", Flag("--strict", "fail on warnings too"), commands=("check",)
)
REQUIRE_SCHEMA = Switch(
    "require-schema",
    False,
    "Whether a file that gets no schema is an error",
    Flag("--require-schema", "fail on a file that gets no schema"),
    commands=("check",),
    in_comment=True,
    in_library=True,
)
CANONICAL = Switch(
    "canonical",
    False,
    "Whether `fmt` and the editor write the canonical form",
    Flag("--canonical", "the one text for the message: fields in order, and values as protoc prints them"),
    commands=("fmt",),
)
LAYOUT = _Layout("format", DEFAULTS, "A table of [layout options](txtpbfmt.md#directives)")
# Each kind of file may add its own.
COMMON_SETTINGS: tuple[Setting[Any], ...] = (
    TYPE,
    SCHEMAS,
    IMPORT_PATHS,
    IGNORE,
    STRICT,
    REQUIRE_SCHEMA,
    CANONICAL,
    LAYOUT,
)

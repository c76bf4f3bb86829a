"""The flags that commands share, and the settings that they make."""

import os
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from pbtxt.diagnostics import CannotRun
from pbtxt.kinds import require_rules, setting_named
from pbtxt.settings import IGNORE, TYPE, Setting
from pbtxt.workspace import Workspace

OUTPUT_FORMATS = ("full", "concise", "json", "github", "sarif")
# Sets the flags of settings apart from a command's own.
_SETTING = "setting "


class CommandLine(ArgumentParser):
    def __init__(self, prog: str, description: str = "", epilog: str = "", **more: Any) -> None:
        # With a width given, argparse does not import shutil.
        formatter: Any = partial(RawDescriptionHelpFormatter, width=100, max_help_position=32)
        super().__init__(prog, None, description, epilog, formatter_class=formatter, allow_abbrev=False, **more)
        self._has_actions = False
        # Flags that are written as in Go: alone, or with a value after `=` but never after a space.
        self.go_switches: set[str] = set()

    def action(self, title: str) -> Any:
        self._has_actions = True
        return self.add_subparsers(dest="action", required=True, metavar=title)

    def read(self, words: Sequence[str]) -> Arguments:
        """Flags may stand between paths."""
        words = [f"{each}=true" if self._is_go_switch(each) else each for each in words]
        if self._has_actions or "--" in words:
            arguments = self.parse_args(words, Arguments())
        else:
            arguments, rest = self.parse_known_args(words, Arguments())
            arguments = self.parse_intermixed_args(words, Arguments()) if rest else arguments
        arguments.open_workspace()
        return arguments

    def _is_go_switch(self, argument: str) -> bool:
        return argument.startswith("-") and argument.lstrip("-").replace("-", "_") in self.go_switches

    def flag(self, name: str, help: str) -> None:
        self.add_argument(name, action="store_true", default=None, help=help)

    def path_flags(self) -> None:
        self.add_argument("paths", nargs="*", metavar="PATH", help="files, folders, or - for standard input; default .")
        self.add_argument("--stdin-filename", metavar="NAME", help="the path whose settings apply to standard input")
        self.flag("--force-exclude", "apply the `exclude` setting even to files given by name")

    def setting_flags(self, command: str, settings: Iterable[Setting[Any]]) -> None:
        """The flags of those settings that the command takes."""
        for setting in [each for each in settings if command in each.commands]:
            for flag in setting.flags:
                how: dict[str, Any] = {"action": "store_const", "const": flag.value}
                if flag.metavar:
                    how = {"action": "append" if setting.is_list else "store", "metavar": flag.metavar}
                    how["choices"] = setting.choices or None
                self.add_argument(flag.name, dest=_SETTING + setting.key, help=flag.help, **how)
            if setting is TYPE:
                self.add_argument("-v", "--verbose", action="store_true", help="say which type was chosen, and why")

    def report_flags(self) -> None:
        self.add_argument("--output-format", choices=OUTPUT_FORMATS, default="full", help="default: full")


class Arguments(Namespace):
    """A command line as it was read, and the workspace that goes by its flags."""

    workspace: Workspace

    def open_workspace(self) -> None:
        flags: dict[Setting[Any], Any] = {}
        for name, value in vars(self).items():
            if (
                name.startswith(_SETTING)
                and value is not None
                and (setting := setting_named(name.removeprefix(_SETTING)))
            ):
                try:
                    given = ",".join(value).split(",") if setting is IGNORE else value
                    flags[setting] = setting.read(given, os.path.abspath)
                except ValueError as error:
                    raise CannotRun(str(error)) from None
        require_rules(flags.get(IGNORE, ()))
        self.workspace = Workspace(flags)
        with suppress(OSError):
            self.workspace.opened += map(
                os.path.abspath, [".", *filter(os.path.isdir, getattr(self, "paths", None) or ())]
            )

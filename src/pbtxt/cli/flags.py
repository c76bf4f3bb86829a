"""The flags that commands share, and the settings that they make."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from pbtxt.settings import Settings, nearest_file, require_rules, settings_for

OUTPUT_FORMATS = ("full", "concise", "json", "github", "sarif")
_PATH_FLAGS = ("schema", "import_paths", "ops")
_PLAIN_FLAGS = ("type", "dialect", "strict", "canonical", "bundled_ops", "history")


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

    def read(self, arguments: Sequence[str]) -> Namespace:
        """Flags may stand between paths."""
        arguments = [f"{each}=true" if self._is_go_switch(each) else each for each in arguments]
        if self._has_actions or "--" in arguments:
            return self.parse_args(arguments)
        found, rest = self.parse_known_args(arguments)
        return self.parse_intermixed_args(arguments) if rest else found

    def _is_go_switch(self, argument: str) -> bool:
        return argument.startswith("-") and argument.lstrip("-").replace("-", "_") in self.go_switches

    def flag(self, name: str, help: str) -> None:
        self.add_argument(name, action="store_true", default=None, help=help)

    def path_flags(self) -> None:
        self.add_argument("paths", nargs="*", metavar="PATH", help="files, folders, or - for standard input; default .")
        self.add_argument("--stdin-filename", metavar="NAME", help="the path whose settings apply to standard input")
        self.flag("--force-exclude", "apply the `exclude` setting even to files given by name")

    def schema_flags(self) -> None:
        self.add_argument("--type", metavar="NAME", help="the message type; by default its header or content tells")
        self.add_argument("--schema", action="append", metavar="FILE", help="a .proto file or a descriptor set")
        self.add_argument("-I", dest="import_paths", action="append", metavar="DIR", help="where imports are found")
        self.add_argument("-v", "--verbose", action="store_true", help="say which type was chosen, and why")

    def ops_flags(self) -> None:
        self.add_argument(
            "--ops", action="append", metavar="FILE", help="custom ops, or all those of another TensorFlow"
        )
        for flag, action, help in [
            ("--bundled-ops", "store_true", "keep the bundled ops, whatever --ops holds"),
            ("--no-bundled-ops", "store_false", "know only the ops from --ops"),
        ]:
            self.add_argument(flag, dest="bundled_ops", action=action, default=None, help=help)

    def dialect_flags(self) -> None:
        self.add_argument("--dialect", choices=("tensorflow", "opencv"), help="whose rules apply to graphs")
        self.add_argument("--weights", metavar="FILE", help="the frozen graph that an OpenCV text graph goes with")

    def report_flags(self) -> None:
        self.add_argument("--output-format", choices=OUTPUT_FORMATS, default="full", help="default: full")
        self.add_argument("--ignore", action="append", metavar="RULE", help="turn rules off; commas part several")


# One command sees each settings file once.
_nearest_file = cache(nearest_file)


def settings_of(path: str | None, arguments: Namespace) -> Settings:
    """The settings file that is nearest to `path`, overridden by the flags."""
    given = {key: value for key, value in vars(arguments).items() if value is not None}
    flags = {key: given[key] for key in _PLAIN_FLAGS if key in given}
    flags.update({key: tuple(map(os.path.abspath, given[key])) for key in _PATH_FLAGS if key in given})
    if "weights" in given:
        flags["weights"] = os.path.abspath(given["weights"])
    if "ignore" in given:
        flags["ignore"] = tuple(",".join(given["ignore"]).split(","))
        require_rules(flags["ignore"])
    return settings_for(path, _nearest_file).with_flags(flags)

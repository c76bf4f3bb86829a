"""`pbtxt completion`. The script is static, so pressing Tab starts no Python."""

from argparse import ArgumentParser, _SubParsersAction

import shtab

from pbtxt.cli.commands import COMMANDS, module_of
from pbtxt.cli.console import CLEAN, say
from pbtxt.cli.flags import Arguments, CommandLine

EXAMPLE = "pbtxt completion bash >~/.local/share/bash-completion/completions/pbtxt"
# How arguments that take a file or a folder are shown in the help.
_PATHS = {"PATH", "FILE", "DIR", "IN", "OUT", "OLD", "NEW", "A", "B", "GRAPH", "MODEL"}


def configure(parser: CommandLine) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(arguments: Arguments) -> int:
    parser = CommandLine("pbtxt")
    commands = parser.action("COMMAND")
    for name, summary in COMMANDS.items():
        module_of(name).configure(commands.add_parser(name, help=summary))
    _complete_paths(parser)
    say(shtab.complete(parser, arguments.shell))
    return CLEAN


def _complete_paths(parser: ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for inner in action.choices.values():
                _complete_paths(inner)
        elif action.metavar in _PATHS:
            action.complete = shtab.FILE  # type: ignore[attr-defined]

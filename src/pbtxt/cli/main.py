"""The entry point: picks the command, and turns whatever ends it into an exit status."""

import gc
import os
import sys
lazy import argparse
lazy import errno
lazy from collections.abc import Sequence

from pbtxt import __version__
from pbtxt.cli.environment import BACK_END_VARIABLE, defer_imports
lazy from pbtxt.cli.commands import COMMANDS, GROUPS, module_of
lazy from pbtxt.cli.console import CANNOT_RUN, complain, status_of
lazy from pbtxt.cli.flags import CommandLine
lazy from pbtxt.diagnostics import Error

# As a shell reports an end by SIGINT and by SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def _top_parser() -> CommandLine:
    groups = [
        "\n".join([f"{title}:", *[f"  {name:12}{summary}" for name, summary in group.items()]])
        for title, group in GROUPS.items()
    ]
    epilog = "\n\n".join([*groups, "example:\n  pbtxt check graph.pbtxt"])
    parser = CommandLine("pbtxt", "Format, check, convert and edit protobuf text format and TensorFlow graphs.", epilog)
    parser.add_argument("--version", action="version", version=f"pbtxt {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="`pbtxt COMMAND --help` says more")
    return parser


def main(arguments: Sequence[str]) -> int:
    # Only the command that is asked for is loaded, since start-up is most of a small file's time.
    name = arguments[0] if arguments and arguments[0] in COMMANDS else _top_parser().parse_args(arguments[:1]).command
    command, summary = module_of(name), COMMANDS[name]
    parser = CommandLine(f"pbtxt {name}", f"{summary[0].upper()}{summary[1:]}.", f"example:\n  {command.EXAMPLE}")
    command.configure(parser)
    try:
        return int(command.run(parser.read(arguments[1:])))
    except Error as error:
        complain(error)
        return status_of(error)


def _fill_closed_streams() -> None:
    """Opened the wrong way round, closed input and output fail only if they are used. Messages are dropped."""
    for name, flags, mode in [("stdin", os.O_WRONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")]:
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode))


def run() -> None:
    # A command is too short-lived to need the collector. The server turns it back on.
    gc.disable()
    # The server lives long, and would gain nothing.
    if sys.argv[1:2] != ["lsp"]:
        defer_imports()
    _fill_closed_streams()
    # Our messages have no translations, and looking for those of argparse takes a twentieth of a small file's time.
    vars(argparse)["_"] = lambda message: message
    # People set this for an old TensorFlow. The slow back end that it picks would also lose the sign of a NaN.
    os.environ.pop(BACK_END_VARIABLE, None)
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        status = _PIPE_CLOSED
    except (OSError, MemoryError) as error:
        is_closed = isinstance(error, OSError) and error.errno == errno.EBADF
        complain(Error("cannot write standard output: it is closed" if is_closed else str(error) or "out of memory"))
        status = CANNOT_RUN
    sys.stderr.flush()
    # Freeing a large tree object by object would take a tenth of the run.
    os._exit(status)

"""`pbtxt lsp`."""

import sys

from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.diagnostics import CannotRun
from pbtxt.lsp.server import serve

EXAMPLE = "pbtxt lsp --stdio"


def configure(parser: CommandLine) -> None:
    parser.flag("--stdio", "talk over standard input and output, which is the only way")


def run(arguments: Arguments) -> int:
    if sys.__stdin__ is None or sys.__stdout__ is None:
        raise CannotRun("the server talks over standard input and output, and one of them is closed")
    return serve()

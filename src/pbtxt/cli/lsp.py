"""`pbtxt lsp`."""

from __future__ import annotations

from argparse import Namespace

from pbtxt.cli.flags import Parser
from pbtxt.lsp.server import serve

EXAMPLE = "pbtxt lsp --stdio"


def configure(parser: Parser) -> None:
    parser.flag("--stdio", "talk over standard input and output, which is the only way")


def run(arguments: Namespace) -> int:
    return serve()

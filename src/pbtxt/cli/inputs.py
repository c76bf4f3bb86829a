"""Naming and opening the files that a command is given."""

import errno
import sys

from pbtxt.cli.console import flat, say
from pbtxt.cli.flags import Arguments
from pbtxt.diagnostics import CannotRun
from pbtxt.files import read_bytes, read_stream
lazy from pbtxt.schema.choice import Choice

STDIN = "-"
STDIN_NAME = "<stdin>"


def real_path(path: str, arguments: Arguments) -> str | None:
    """The path that settings and headers go by."""
    return getattr(arguments, "stdin_filename", None) if path == STDIN else path


def shown_path(path: str, arguments: Arguments) -> str:
    return real_path(path, arguments) or STDIN_NAME


def read_input(path: str) -> bytes:
    if path != STDIN:
        return read_bytes(path)
    try:
        return read_stream(sys.stdin.fileno())
    except OSError as error:
        reason = "it is closed" if error.errno == errno.EBADF else error.strerror
        raise CannotRun(f"cannot read standard input: {reason}") from None


def explanation(name: str, choice: Choice) -> str:
    chosen = choice.descriptor.full_name if choice.descriptor else "no schema"
    return flat(f"{name}: {chosen}, because {choice.reason}")


def explain(name: str, choice: Choice, arguments: Arguments) -> None:
    if arguments.verbose:
        say(explanation(name, choice), sys.stderr)

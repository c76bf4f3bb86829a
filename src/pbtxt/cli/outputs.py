"""Where a command's product goes: to standard output, or to a file that is none of its inputs."""

import os
import stat
import sys
from collections.abc import Iterable

from pbtxt.cli import console
from pbtxt.diagnostics import CannotRun
from pbtxt.settings import Settings
lazy from pbtxt.schema.choice import Choice
lazy from pbtxt.writing import write_file

STDOUT = "-"


def write_output(path: str, chunks: Iterable[bytes], was: Iterable[bytes] | None = None) -> None:
    if path == STDOUT:
        console.write_content(chunks)
    else:
        write_file(path, chunks, was)


def is_same_file(output: str, input_path: str) -> bool:
    """Under whatever names. `-` as the input stands for what standard input was redirected from."""
    try:
        written = os.stat(output)
        read = os.fstat(sys.stdin.fileno()) if input_path == "-" else os.stat(input_path)
    except OSError:
        return False
    return output != STDOUT and stat.S_ISREG(written.st_mode) and os.path.samestat(written, read)


def refuse_to_overwrite(output: str, inputs: Iterable[str], settings: Settings) -> None:
    """The files that the settings name are inputs too."""
    if any(is_same_file(output, each) for each in [*inputs, *settings.paths()]):
        raise CannotRun(f"{output}: it is an input of this command, so it is not overwritten")


def schema_files(choice: Choice) -> list[str]:
    """Those that a header leads to are known only once the file has been read."""
    return list(choice.schema.paths.values()) if choice.schema else []


def is_terminal(path: str) -> bool:
    if path == STDOUT:
        return sys.stdout.isatty()
    # Opening a named pipe, even to look, would end its reader's input.
    if not os.path.exists(path) or not stat.S_ISCHR(os.stat(path).st_mode):
        return False
    with open(path, "ab") as device:
        return device.isatty()

"""Writing to standard output and error, where a file's bytes must not drive the terminal."""

import os
import re
import sys
from collections.abc import Iterable
from typing import TextIO

from pbtxt.diagnostics import CannotRun, Diagnostic, Error
from pbtxt.text import decode, encode, printable

CLEAN, FINDINGS, CANNOT_RUN = 0, 1, 2
_MOST_ERRORS = 100


def status_of(error: Error) -> int:
    return CANNOT_RUN if isinstance(error, CannotRun) else FINDINGS


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def write(stream: TextIO, text: str) -> None:
    """For text that is safe already. What the locale cannot show is spelled out."""
    stream.buffer.write(text.encode(stream.encoding, "backslashreplace"))
    if stream is sys.stderr or stream.isatty():
        stream.buffer.flush()


def flat(text: str) -> str:
    """Users' text, such as a file's name, kept to one line."""
    return printable(text).replace("\n", "\\n")


def inert(text: str) -> str:
    """GitHub Actions takes a line of any log that starts with `::`, or holds `##[`, for a command."""
    if "::" not in text and "##[" not in text:
        return text
    return re.sub(r"(?m)^(\s*):(?=:)", r"\1\\x3a", text).replace("##[", "##\\x5b")


def say(text: str, stream: TextIO | None = None) -> None:
    write(stream or sys.stdout, inert(printable(text)) + "\n")


def write_content(chunks: Iterable[bytes]) -> None:
    """A file's content, byte for byte, unless a terminal would act on it."""
    if sys.stdout.isatty():
        chunks = (encode(printable(decode(chunk).replace("\r\n", "\n"))) for chunk in chunks)
    sys.stdout.buffer.writelines(chunks)


def one_line(diagnostic: Diagnostic) -> str:
    hint = f"; {diagnostic.hint}" if diagnostic.hint else ""
    return flat(f"{diagnostic.prefix}{diagnostic.severity}[{diagnostic.rule}] {diagnostic.message}{hint}")


def error_text(error: Error) -> str:
    lines = list(map(one_line, error.diagnostics[:_MOST_ERRORS])) or [flat(f"error: {error}")]
    if len(error.diagnostics) > _MOST_ERRORS:
        lines.append(f"and {len(error.diagnostics) - _MOST_ERRORS} more")
    return "\n".join(lines)


def complain(error: Error) -> None:
    say(error_text(error), sys.stderr)

"""The one record for everything that we report, and the exception that carries it."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, NotRequired, TypedDict, Unpack

from pbtxt.text import Edit, positions

Severity = Literal["error", "warning", "note"]
# How many characters of a user's text a message quotes: of a value, of most things, of a signature, and of a name.
SHORT, USUAL, LONG, LONGEST = 60, 80, 120, 200


class Fix(NamedTuple):
    """Only a safe fix, which cannot alter what the author meant, is applied by `--fix`."""

    title: str
    edits: tuple[Edit, ...]
    safe: bool = False


class Related(NamedTuple):
    start: int
    end: int
    message: str


class Diagnostic(NamedTuple):
    """`start` and `end` are character offsets. Lines and columns count from 1, and are 0 until `located`."""

    rule: str
    message: str
    start: int = 0
    end: int = 0
    severity: Severity = "error"
    hint: str = ""
    fix: Fix | None = None
    related: tuple[Related, ...] = ()
    line: int = 0
    column: int = 0
    end_line: int = 0
    end_column: int = 0
    # Set only where the fault is in another file than the one being read, such as its `.proto`.
    path: str = ""

    @property
    def prefix(self) -> str:
        """`path:line:column: `, as far as those are known."""
        where = ":".join([str(part) for part in (self.path, self.line, self.column) if part])
        return where and f"{where}: "

    def at(self, line: int, column: int) -> Diagnostic:
        """For a fault in a file of which only lines and columns are known."""
        return self._replace(line=line, column=column, end_line=line, end_column=column + 1)

    def __str__(self) -> str:
        return f"{self.prefix}{self.message}" + (f" ({self.hint})" if self.hint else "")


class Manual(TypedDict):
    """A rule's page. The examples are whole files, and run as tests."""

    reason: str
    bad: str
    good: str
    fix: str
    # For a rule about a change: the version that both examples come after.
    old: NotRequired[str]
    # What the examples need that no comment can set. The reason says it in words.
    settings: NotRequired[dict[str, str]]
    # For a rule that looks at other files: where the examples lie, and the content of the others by their paths.
    path: NotRequired[str]
    files: NotRequired[dict[str, str]]
    severity: NotRequired[Severity]


class Rule:
    """A kind of fault. It is declared beside the code that finds it."""

    def __init__(self, name: str, **manual: Unpack[Manual]) -> None:
        self.name = name
        self.manual = manual
        self.severity: Severity = manual.get("severity", "error")

    def at(self, message: str, start: int = 0, end: int = 0, hint: str = "", fix: Fix | None = None) -> Diagnostic:
        return Diagnostic(self.name, message, start, end, self.severity, hint, fix)


class Error(Exception):
    """The base of everything that pbtxt raises. `diagnostics` holds the faults that have a place."""

    def __init__(self, message: str = "", diagnostics: Sequence[Diagnostic] = ()) -> None:
        self.diagnostics = list(diagnostics)
        if not message:
            more = len(diagnostics) - 1
            message = str(diagnostics[0]) + (f", and {more} more" if more else "")
        super().__init__(message)


class CannotRun(Error):
    """The trouble is not in the file's content, but in reaching it, its schema or its settings."""


def located(text: str, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics in file order, with their lines and columns."""
    ordered = sorted(diagnostics, key=lambda diagnostic: diagnostic.start)
    at = positions(text, {offset for each in ordered for offset in (each.start, each.end)})
    return [
        each
        if each.path
        else each._replace(
            line=at[each.start][0], column=at[each.start][1], end_line=at[each.end][0], end_column=at[each.end][1]
        )
        for each in ordered
    ]


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def shorten(text: str, limit: int = USUAL) -> str:
    """Users' text, cut to a length that fits in a message."""
    return text if len(text) <= limit else text[: limit - 3] + "..."

"""`pbtxt set`."""

from collections.abc import Iterable

from pbtxt.cli import console
from pbtxt.cli.documents import Opened, open_document, require_paths
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.cli.inputs import STDIN, read_input, shown_path
from pbtxt.cli.outputs import is_terminal, write_output
from pbtxt.diagnostics import CannotRun, Error
from pbtxt.document.assignments import Assignment, read_assignment
from pbtxt.document.document import Field
from pbtxt.document.paths import parse_path, with_keys
from pbtxt.files import naming
from pbtxt.kinds import model_file
from pbtxt.message.bridge import binary_of
from pbtxt.message.source import Source
from pbtxt.settings import COMMON_SETTINGS
from pbtxt.syntax.parse import parse
from pbtxt.text import encoded_chunks

EXAMPLE = "pbtxt set config.pbtxt max_batch_size=8 name=resnet --remove dynamic_batching"


def configure(parser: CommandLine) -> None:
    parser.add_argument("file", metavar="FILE", type=model_file, help="text or binary; - goes to standard output")
    parser.add_argument("assignments", nargs="*", metavar="PATH=VALUE", help="PATH+=VALUE adds to a repeated field")
    parser.add_argument("--remove", action="append", default=[], metavar="PATH", help="remove all that matches")
    parser.setting_flags("set", COMMON_SETTINGS)


def run(arguments: Arguments) -> int:
    assignments = list(map(read_assignment, arguments.assignments))
    if not assignments and not arguments.remove:
        raise CannotRun("there is nothing to do; give PATH=VALUE or `--remove PATH`")
    require_paths([*[each.path for each in assignments], *arguments.remove])
    with naming(shown_path(arguments.file, arguments)):
        old = read_input(arguments.file)
        opened = open_document(old, arguments, [*arguments.assignments, *arguments.remove])
        text = opened.document.text
        # A text need not be held twice.
        was = encoded_chunks(text) if opened.format == "txtpb" else [old]
        del old
        if opened.format == "json":
            raise CannotRun("it is JSON, whose layout would be lost; `pbtxt convert` turns it into text")
        if opened.format == "binpb" and is_terminal(arguments.file):
            raise CannotRun("binary output does not go to a terminal; redirect it")
        _edit(opened, assignments, arguments.remove)
        new = _content(opened)
    if arguments.file == STDIN:
        write_output(STDIN, new)
    elif opened.document.text != text:
        write_output(arguments.file, new, was)
    return console.CLEAN


def _edit(opened: Opened, assignments: list[Assignment], removals: list[str]) -> None:
    """A field goes first, so that another of its oneof can be set. One value of several goes last, so indexes hold."""
    document, removals = opened.document, [with_keys(path, opened.root) for path in removals]
    if absent := [path for path in removals if path not in document]:
        raise Error(f"there is no `{absent[0]}`")
    values: list[Field] = []
    for path in removals:
        if parse_path(path)[-1].which is not None:
            values += document.find_all(path)
        elif path in document:
            document.remove(path)
    for assignment in assignments:
        try:
            assignment.apply(document, opened.root)
        except Error as error:
            # The library's words, as they are for the command.
            reason = str(error).removeprefix("the edit does not fit: ").replace("use `add`", "use `+=`")
            raise Error(f"cannot set `{assignment.path}`: {reason}") from None
    for field in values:
        if not field.is_removed:
            field.delete()


def _content(opened: Opened) -> Iterable[bytes]:
    if opened.format == "txtpb":
        return encoded_chunks(opened.document.text)
    assert opened.root
    return binary_of(Source("txtpb", None, parse(opened.document.text)), opened.root.descriptor)

"""`pbtxt diff`."""

import json
import sys
from typing import Any

from pbtxt.cli import console
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.cli.inputs import explain, read_input, real_path, shown_path
from pbtxt.diagnostics import CannotRun, Error, located
from pbtxt.files import naming
from pbtxt.kinds import all_settings, model_file
from pbtxt.message.bridge import read_message
from pbtxt.message.diff import Differ, Difference, plain_data
from pbtxt.message.source import Source, content_in, open_source, require_type
from pbtxt.schema.choice import Choice
from pbtxt.settings import LAYOUT, Settings
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import printable

EXAMPLE = "pbtxt diff before.pb after.pbtxt"
_RED, _GREEN, _YELLOW = 31, 32, 33
_MARKS = {"added": ("+", _GREEN), "removed": ("-", _RED)}


def configure(parser: CommandLine) -> None:
    parser.add_argument("old", metavar="A", type=model_file, help="text, binary or JSON; - for standard input")
    parser.add_argument("new", metavar="B", type=model_file)
    parser.add_argument("--output-format", choices=("full", "json"), default="full", help="default: full")
    parser.setting_flags("diff", all_settings())


def run(arguments: Arguments) -> int:
    try:
        differences = _differences(arguments)
    except Error as error:
        # As with diff, 1 means only that the files differ.
        raise CannotRun(str(error), error.diagnostics) from None
    if arguments.output_format == "json":
        console.write(sys.stdout, json.dumps([each._asdict() for each in differences], indent=2) + "\n")
    else:
        console.write(sys.stdout, "".join([_line(each, console.wants_colour(sys.stdout)) for each in differences]))
    return console.FINDINGS if differences else console.CLEAN


def _differences(arguments: Arguments) -> list[Difference]:
    opened = []
    for path in (arguments.old, arguments.new):
        name, settings = shown_path(path, arguments), arguments.workspace.settings_for(real_path(path, arguments))
        with naming(name):
            source = open_source(read_input(path), real_path(path, arguments), None, settings[LAYOUT])
        opened.append((name, source, content_in(source), settings))

    def bracketed() -> set[str]:
        """One schema must read both."""
        return {each for _, _, content, _ in opened for each in content.bracketed()}

    sides = []
    for name, source, content, settings in opened:
        with naming(name):
            choice = arguments.workspace.choose_for(content._replace(bracketed=bracketed), settings)
        explain(name, choice, arguments)
        sides.append((name, source, choice))
    try:
        return _compared(sides, arguments, settings)
    except Error:
        # A schema that was only guessed must not keep two texts from being compared.
        if not all(source.tree and (choice.is_doubtful or not choice.descriptor) for _, source, choice in sides):
            raise
    return _compared([(name, source, Choice(None, "")) for name, source, _ in sides], arguments, settings)


def _compared(sides: list[tuple[str, Source, Choice]], arguments: Arguments, settings: Settings) -> list[Difference]:
    descriptors = [choice.descriptor for _, _, choice in sides if choice.descriptor]
    if len({each.full_name for each in descriptors}) > 1:
        raise Error(f"cannot compare {descriptors[0].full_name} with {descriptors[1].full_name}")
    values: list[Any] = []
    for name, source, choice in sides:
        with naming(name):
            if not descriptors and source.tree is None:
                require_type(source, choice)
            values.append(read_message(source, descriptors[0]) if descriptors else _without_schema(source))
    kind = arguments.workspace.kind_of(source, Choice(descriptors[0], ""), settings) if descriptors else None
    differ = kind.differ(values[1]) if kind and kind.bundle.name_of(descriptors[0]) else Differ()
    return list(differ.messages(values[0], values[1], ""))


def _without_schema(source: Source) -> object:
    assert source.tree
    if errors := source.tree.errors or [each for each in source.tree.faults if each.rule == "unnamed-message"]:
        raise Error(diagnostics=located(source.tree.text, errors))
    return plain_data(SyntaxNode(source.tree.root))


def _line(difference: Difference, colour: bool) -> str:
    mark, code = _MARKS.get(difference.kind, ("~", _YELLOW))
    values = " -> ".join([each for each in (difference.old, difference.new) if each is not None])
    text = f"{mark} {difference.kind} {difference.path}" + (f": {values}" if values else "")
    text = printable(f"{text} ({difference.detail})" if difference.detail else text).replace("\n", "\\n")
    return f"\x1b[{code}m{text}\x1b[0m\n" if colour else text + "\n"

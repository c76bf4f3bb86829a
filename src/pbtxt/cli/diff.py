"""`pbtxt diff`."""

from __future__ import annotations

import json
import sys
from argparse import Namespace

from pbtxt.cli import console
from pbtxt.cli.flags import CommandLine, settings_of
from pbtxt.cli.inputs import explain, read_input, real_path, shown_path
from pbtxt.diagnostics import CannotRun, Error, located
from pbtxt.files import model_file, naming
from pbtxt.kinds.tensorflow import containers
from pbtxt.kinds.tensorflow.bundled import short_name
from pbtxt.kinds.tensorflow.diff import GraphDiffer
from pbtxt.message.bridge import read_message
from pbtxt.message.diff import Differ, Difference, plain_data
from pbtxt.message.source import Source, choose_type, open_source, require_type
from pbtxt.project import catalogue_for
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import printable

EXAMPLE = "pbtxt diff before.pb after.pbtxt"
_MARKS = {"added": ("+", 32), "removed": ("-", 31)}


def configure(parser: CommandLine) -> None:
    parser.add_argument("old", metavar="A", type=model_file, help="text, binary or JSON; - for standard input")
    parser.add_argument("new", metavar="B", type=model_file)
    parser.add_argument("--output-format", choices=("full", "json"), default="full", help="default: full")
    parser.ops_flags()
    parser.schema_flags()


def run(arguments: Namespace) -> int:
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


def _differences(arguments: Namespace) -> list[Difference]:
    sides = []
    for path in (arguments.old, arguments.new):
        name, settings = shown_path(path, arguments), settings_of(real_path(path, arguments), arguments)
        with naming(name):
            source = open_source(read_input(path), real_path(path, arguments), None, settings.format)
            choice = choose_type(source, settings.request)
        explain(name, choice, arguments)
        sides.append((name, source, choice.descriptor))
    descriptors = [descriptor for _, _, descriptor in sides if descriptor]
    if len({each.full_name for each in descriptors}) > 1:
        raise Error(f"cannot compare {descriptors[0].full_name} with {descriptors[1].full_name}")
    values = []
    for name, source, _ in sides:
        with naming(name):
            if not descriptors and source.tree is None:
                require_type(source, settings.request)
            values.append(read_message(source, descriptors[0]) if descriptors else _without_schema(source))
    differ = Differ()
    if descriptors and short_name(descriptors[0]):
        differ = GraphDiffer(containers.catalogue_for(values[1], catalogue_for(settings)))
    return list(differ.messages(values[0], values[1], ""))


def _without_schema(source: Source) -> object:
    assert source.tree
    if errors := source.tree.errors or [each for each in source.tree.faults if each.rule == "unnamed-message"]:
        raise Error(diagnostics=located(source.tree.text, errors))
    return plain_data(SyntaxNode(source.tree.root))


def _line(difference: Difference, colour: bool) -> str:
    mark, code = _MARKS.get(difference.kind, ("~", 33))
    values = " -> ".join([each for each in (difference.old, difference.new) if each is not None])
    text = f"{mark} {difference.kind} {difference.path}" + f": {values}" * bool(values)
    text = printable(text + f" ({difference.detail})" * bool(difference.detail)).replace("\n", "\\n")
    return f"\x1b[{code}m{text}\x1b[0m\n" if colour else text + "\n"

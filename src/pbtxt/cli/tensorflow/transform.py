"""`pbtxt transform`."""

import re
import sys
from argparse import ArgumentTypeError

from pbtxt.cli import console
from pbtxt.cli.batch import progress
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.cli.inputs import STDIN, explain, read_input, real_path, shown_path
from pbtxt.cli.outputs import is_same_file, refuse_to_overwrite, schema_files
from pbtxt.diagnostics import CannotRun, Diagnostic, plural
from pbtxt.files import naming
from pbtxt.kinds import all_settings, model_file
from pbtxt.kinds.tensorflow.settings import TARGET
from pbtxt.kinds.tensorflow.tensors import Dims
from pbtxt.message.source import format_of_name, open_source
from pbtxt.settings import LAYOUT, Settings
from pbtxt.tensorflow.graph import Graph

EXAMPLE = "pbtxt transform model.pb small.pb --inputs resized --outputs logits --set-shape resized=1,224,224,3"
_MOST_FINDINGS = 5
_UNKNOWN_SIZES = ("?", "-1", "None")


def configure(parser: CommandLine) -> None:
    parser.add_argument("input", metavar="IN", type=model_file, help="a graph, a .meta file or a SavedModel")
    parser.add_argument("output", metavar="OUT", help="its suffix tells the format; - prints text")
    for name, how, metavar, summary in [
        ("--outputs", _names, "NAME", "keep only what these need; commas part several"),
        ("--inputs", _names, "NAME", "cut here: these become placeholders"),
        ("--set-shape", _shape, "NAME=1,224,224,3", "of a placeholder; ? is an unknown size"),
        ("--rename", _renaming, "OLD=NEW", "rename a node wherever it is named"),
    ]:
        parser.add_argument(name, action="extend", type=how, default=[], metavar=metavar, help=summary)
    parser.flag("--remove-identities", "remove the nodes that only pass a tensor on, where that is safe")
    parser.flag("--clear-devices", "remove every `device`")
    parser.flag("--strip-shapes", "remove every `_output_shapes`")
    parser.flag("--add-shapes", "write the inferred shapes into `_output_shapes`")
    parser.add_argument("--target", metavar="VERSION", help="lower the graph to this release, such as 1.15")
    parser.setting_flags("transform", all_settings())


def _names(word: str) -> list[str]:
    return [name.strip() for name in word.split(",")]


def _shape(word: str) -> list[tuple[str, Dims]]:
    name, equals, shape = word.partition("=")
    sizes = [each.strip() for each in shape.strip("[]() ").split(",") if shape.strip("[]() ")]
    if not equals or not all(each in _UNKNOWN_SIZES or re.fullmatch("[0-9]{1,18}", each) for each in sizes):
        raise ArgumentTypeError(f"expected a name and sizes, as in x=1,224,224,3 or x=?,8, but found `{word}`")
    return [(name, tuple([None if each in _UNKNOWN_SIZES else int(each) for each in sizes]))]


def _renaming(word: str) -> list[tuple[str, str]]:
    old, equals, new = word.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected OLD=NEW, but found `{word}`")
    return [(old, new)]


def run(arguments: Arguments) -> int:
    name, path = shown_path(arguments.input, arguments), real_path(arguments.input, arguments)
    # Otherwise what the target lacks would count as a fault that the input had already.
    settings = arguments.workspace.settings_for(path).merged({TARGET: ""})
    schemas: list[str] = []
    with naming(name), progress(lambda: f"transforming {name}"):
        was = [read_input(arguments.input)] if is_same_file(model_file(arguments.output), arguments.input) else None
        graph = _transformed(_read(arguments, settings, was, schemas), arguments)
        findings = graph.new_findings
    if _tell(findings, name):
        return console.FINDINGS
    refuse_to_overwrite(model_file(arguments.output), schemas, settings)
    if arguments.output == STDIN:
        console.write_content(graph.content("txtpb"))
    else:
        graph.save(arguments.output, was)
    return console.CLEAN


def _read(arguments: Arguments, settings: Settings, was: list[bytes] | None, schemas: list[str]) -> Graph:
    """`was` is the content of an input that is also the output. The files of its schema are added to `schemas`."""
    path, output = real_path(arguments.input, arguments), model_file(arguments.output)
    source = open_source(was[0] if was else read_input(arguments.input), path, None, settings[LAYOUT])
    report = arguments.workspace.check(source, settings)
    explain(shown_path(arguments.input, arguments), report.choice, arguments)
    graph = Graph.of_report(arguments.workspace, report, settings)
    if was and source.tree and format_of_name(output) != "txtpb":
        raise CannotRun("it is the input too, and would lose its comments and layout; name another output")
    schemas += schema_files(report.choice)
    return graph


def _transformed(graph: Graph, arguments: Arguments) -> Graph:
    """Renaming comes last. Until then a node may go by either name."""
    old_names: dict[str, str] = {new: old for old, new in arguments.rename if new not in graph}

    def known(name: str) -> str:
        node, colon, port = name.partition(":")
        return old_names.get(node, node) + colon + port

    outputs, inputs = list(map(known, arguments.outputs)), list(map(known, arguments.inputs))
    if outputs or inputs:
        graph = graph.extract(outputs, inputs)
    if arguments.set_shape:
        graph = graph.set_shapes({known(name): shape for name, shape in arguments.set_shape})
    if arguments.remove_identities:
        graph = graph.remove_identities(keep=[*outputs, *[old for old, _ in arguments.rename]])
    if arguments.clear_devices:
        graph = graph.clear_devices()
    if arguments.strip_shapes:
        graph = graph.strip_shapes()
    if arguments.add_shapes:
        graph = graph.add_shapes()
    if arguments.target:
        graph = graph.lower(arguments.target)
    return graph.rename(dict(arguments.rename)) if arguments.rename else graph


def _tell(findings: list[Diagnostic], name: str) -> bool:
    """Gives whether there are errors. If so, the warnings are left out."""
    errors = [each for each in findings if each.severity == "error"]
    for each in (errors or findings)[:_MOST_FINDINGS]:
        console.say(console.one_line(each._replace(path=name)), sys.stderr)
    if errors:
        console.say(f"Nothing was written: the result would have {plural(len(errors), 'new error')}.", sys.stderr)
    return bool(errors)

"""`pbtxt draw`."""

from __future__ import annotations

from argparse import Namespace

from pbtxt.cli import console
from pbtxt.cli.batch import progress
from pbtxt.cli.flags import CommandLine, settings_of
from pbtxt.cli.inputs import STDIN, explain, read_input, real_path, shown_path
from pbtxt.cli.outputs import refuse_to_overwrite, schema_files, write_output
from pbtxt.diagnostics import CannotRun, Error
from pbtxt.draw.dot import draw, to_svg
from pbtxt.files import model_file, naming
from pbtxt.message.source import open_source
from pbtxt.project import check_source

EXAMPLE = "pbtxt draw graph.pbtxt --around logits -o graph.svg"
_SUFFIXES = {".svg": "svg", ".dot": "dot", ".gv": "dot"}


def configure(parser: CommandLine) -> None:
    parser.add_argument("graph", metavar="GRAPH", type=model_file, help="text or binary; - for standard input")
    parser.add_argument("-o", "--output", metavar="FILE", default=STDIN, help="default: standard output")
    parser.add_argument("--to", choices=("svg", "dot"), help="by default FILE's suffix tells; SVG for standard output")
    parser.add_argument("--around", metavar="NODE", help="show only this node's neighbourhood")
    parser.add_argument("--radius", metavar="N", type=int, default=2, help="how many edges from it; default 2")
    parser.add_argument("--function", metavar="NAME", help="draw the body of this function")
    parser.ops_flags()
    parser.dialect_flags()
    parser.schema_flags()


def run(arguments: Namespace) -> int:
    named = [form for suffix, form in _SUFFIXES.items() if arguments.output.lower().endswith(suffix)]
    if not (arguments.to or named or arguments.output == STDIN):
        raise CannotRun(f"cannot tell the format from the name `{arguments.output}`; use .svg or .dot, or give `--to`")
    name, path = shown_path(arguments.graph, arguments), real_path(arguments.graph, arguments)
    settings = settings_of(path, arguments)
    with naming(name), progress(lambda: f"drawing {name}"):
        report = check_source(open_source(read_input(arguments.graph), path, None, settings.format), settings)
        explain(name, report.choice, arguments)
        if errors := [each for each in report.diagnostics if each.rule in ("syntax", "schema")]:
            raise Error(diagnostics=report.located(errors))
        picture = draw(report, arguments.around, arguments.radius, arguments.function)
    refuse_to_overwrite(arguments.output, [arguments.graph, *schema_files(report.choice)], settings)
    if (arguments.to or (named[0] if named else "svg")) == "svg":
        picture = to_svg(picture)
    write_output(arguments.output, [picture.encode()])
    return console.CLEAN

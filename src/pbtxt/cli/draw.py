"""`pbtxt draw`."""

from pbtxt.cli import console
from pbtxt.cli.batch import progress
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.cli.inputs import STDIN, explain, read_input, real_path, shown_path
from pbtxt.cli.outputs import refuse_to_overwrite, schema_files, write_output
from pbtxt.diagnostics import CannotRun
from pbtxt.draw.diagram import Focus
from pbtxt.draw.dot import View, draw, to_svg
from pbtxt.files import naming
from pbtxt.kinds import all_settings, model_file
from pbtxt.message.source import open_source
from pbtxt.settings import LAYOUT

EXAMPLE = "pbtxt draw graph.pbtxt --around logits -o graph.svg"
_SUFFIXES = {".svg": "svg", ".dot": "dot", ".gv": "dot"}


def configure(parser: CommandLine) -> None:
    parser.add_argument("graph", metavar="GRAPH", type=model_file, help="text or binary; - for standard input")
    parser.add_argument("-o", "--output", metavar="FILE", default=STDIN, help="default: standard output")
    parser.add_argument("--to", choices=("svg", "dot"), help="by default FILE's suffix tells; SVG for standard output")
    parser.add_argument("--around", metavar="NODE", help="show only this node's neighbourhood")
    parser.add_argument("--radius", metavar="N", type=int, default=2, help="how many edges from it; default 2")
    parser.add_argument("--function", metavar="NAME", help="draw this function or signature")
    parser.setting_flags("draw", all_settings())


def run(arguments: Arguments) -> int:
    named = [form for suffix, form in _SUFFIXES.items() if arguments.output.lower().endswith(suffix)]
    if not (arguments.to or named or arguments.output == STDIN):
        raise CannotRun(f"cannot tell the format from the name `{arguments.output}`; use .svg or .dot, or give `--to`")
    name, path = shown_path(arguments.graph, arguments), real_path(arguments.graph, arguments)
    settings = arguments.workspace.settings_for(path)
    with naming(name), progress(lambda: f"drawing {name}"):
        report = arguments.workspace.check(
            open_source(read_input(arguments.graph), path, None, settings[LAYOUT]), settings
        )
        explain(name, report.choice, arguments)
        report.require_whole()
        kind = arguments.workspace.kind_of(report.source, report.choice, settings)
        diagrams = (
            kind.diagrams(report.analysis, Focus(arguments.function, None, arguments.around))
            if kind and report.analysis
            else []
        )
        picture = draw(report, diagrams, View(arguments.around, arguments.radius)).dot
    refuse_to_overwrite(arguments.output, [arguments.graph, *schema_files(report.choice)], settings)
    if (arguments.to or (named[0] if named else "svg")) == "svg":
        picture = to_svg(picture)
    write_output(arguments.output, [picture.encode()])
    return console.CLEAN

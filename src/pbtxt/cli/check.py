"""`pbtxt check`."""

import sys
from collections.abc import Iterable
from functools import partial

from pbtxt.cli import console, render
from pbtxt.cli.batch import each_file
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.cli.inputs import STDIN, explanation, read_input, real_path, shown_path
from pbtxt.cli.outputs import write_output
from pbtxt.cli.reporting import Result, report
from pbtxt.cli.search import find_files, is_excluded
from pbtxt.diagnostics import CannotRun, Error
from pbtxt.kinds import all_settings
from pbtxt.lint.engine import LIMIT, Report
from pbtxt.message.source import Source, open_as_named
from pbtxt.schema.choice import shared_cause
from pbtxt.settings import LAYOUT, STRICT, Settings
from pbtxt.syntax.mistakes import SYNTAX
from pbtxt.text import encoded_chunks

EXAMPLE = "pbtxt check --ops custom_ops.pbtxt graph.pbtxt"
# The report on a file that is the only one. Freeing it would take up to a tenth of the run.
_never_freed: list[Report] = []


def configure(parser: CommandLine) -> None:
    parser.path_flags()
    parser.flag("--fix", "apply the fixes that cannot change what the author meant")
    parser.report_flags()
    parser.setting_flags("check", all_settings())


def run(arguments: Arguments) -> int:
    found = find_files(arguments, with_models=True)
    if found.paths == [STDIN] and arguments.force_exclude and is_excluded(real_path(STDIN, arguments), arguments):
        console.write_content([read_input(STDIN)] if arguments.fix else [])
        return report([], arguments.output_format, sys.stderr if arguments.fix else sys.stdout)
    # The fixed text of standard input goes to standard output.
    stream = sys.stderr if arguments.fix and found.paths == [STDIN] else sys.stdout
    return report(
        each_file(partial(_check_file, arguments, len(found.paths) == 1), found.paths, found.sizes),
        arguments.output_format,
        stream,
        found.remark,
    )


def _check_file(arguments: Arguments, is_only: bool, path: str) -> Result:
    name = shown_path(path, arguments)
    try:
        settings = arguments.workspace.settings_for(real_path(path, arguments))
        source = open_as_named(read_input(path), real_path(path, arguments), settings[LAYOUT])
        checked, fixed = _fix_file(path, source, arguments, settings) if arguments.fix else (None, 0)
        if checked is None or len(checked.diagnostics) > LIMIT:
            checked = arguments.workspace.check(checked.source if checked else source, settings)
        if source.tree is None and checked.choice.descriptor is None:
            raise CannotRun(f"{name}: cannot tell the message type: {checked.choice.reason}. Name it with `--type`")
    except CannotRun as error:
        return Result(failure=console.error_text(error))
    except Error as error:
        return Result(render.prepare(name, None, error.diagnostics or [SYNTAX.at(str(error))], []))
    if is_only:
        _never_freed.append(checked)
    return result_of(checked, name, arguments)._replace(strict=bool(settings[STRICT]), fixed=fixed)


def _fix_file(path: str, source: Source, arguments: Arguments, settings: Settings) -> tuple[Report | None, int]:
    """Standard input always comes out again, since an editor puts that in place of its text."""
    checked, count = arguments.workspace.fix(source, settings) if source.tree else (None, 0)
    content = _content(checked.source if checked else source)
    if path == STDIN:
        console.write_content(content)
    elif count:
        write_output(path, content, was=_content(source))
    return checked, count


def _content(source: Source) -> Iterable[bytes]:
    return [source.data] if source.text is None else encoded_chunks(source.text)


def result_of(checked: Report, name: str, arguments: Arguments) -> Result:
    fixable = list(map(checked.is_fixable, checked.diagnostics))
    shown = render.prepare(name, checked.source.text, checked.diagnostics, fixable)
    return Result(
        [each._replace(cause=shared_cause(fault)) for each, fault in zip(shown, checked.diagnostics, strict=True)],
        remark=explanation(name, checked.choice) if arguments.verbose else "",
        has_schema=checked.choice.descriptor is not None,
        unshown=checked.unshown,
        unread=checked.unread,
    )

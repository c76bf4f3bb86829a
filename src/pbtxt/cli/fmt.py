"""`pbtxt fmt`."""

import sys
from functools import partial
from typing import NamedTuple

from pbtxt.cli import console
from pbtxt.cli.batch import each_file
from pbtxt.cli.console import CLEAN, FINDINGS, say
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.cli.inputs import STDIN, explanation, read_input, real_path, shown_path
from pbtxt.cli.search import find_files
from pbtxt.diagnostics import Error, plural
from pbtxt.files import named
from pbtxt.settings import COMMON_SETTINGS
from pbtxt.text import decode, encoded_chunks
lazy from pbtxt.layout.line_edits import unified_diff
lazy from pbtxt.writing import write_file

EXAMPLE = "pbtxt fmt --check ."


class Formatted(NamedTuple):
    status: int = CLEAN
    changed: bool = False
    output: str = ""
    remark: str = ""


def configure(parser: CommandLine) -> None:
    parser.path_flags()
    parser.flag("--check", "change nothing, and exit with 1 if a file would change")
    parser.flag("--diff", "like --check, and show the changes")
    parser.setting_flags("fmt", COMMON_SETTINGS)


def run(arguments: Arguments) -> int:
    found = find_files(arguments)
    paths = found.paths
    only_look = arguments.check or arguments.diff
    status = changed = failed = 0
    remarks = set()
    for path, result in zip(paths, each_file(partial(_format_file, arguments), paths, found.sizes), strict=True):
        if result is None:
            continue
        if result.remark and result.remark not in remarks:
            remarks.add(result.remark)
            say(result.remark, sys.stderr)
        if result.output:
            console.write_content(encoded_chunks(result.output))
        if result.changed and arguments.check and not arguments.diff:
            say(console.flat(f"would reformat {shown_path(path, arguments)}"))
        status, changed, failed = max(status, result.status), changed + result.changed, failed + bool(result.status)
    if paths != [STDIN]:
        counts = {"would change" if only_look else "reformatted": changed, "unchanged": len(paths) - changed - failed}
        parts = [f"{plural(count, 'file')} {what}" for what, count in {**counts, "failed": failed}.items() if count]
        sys.stdout.flush()
        say(". ".join(filter(None, [", ".join(parts) or "no files found", found.remark])), sys.stderr)
    return max(status, FINDINGS if changed and only_look else CLEAN)


def _format_file(arguments: Arguments, path: str) -> Formatted | None:
    """None for a file that is as it should be. Most are, and that is the quickest answer for a worker to send."""
    name, real, choice = shown_path(path, arguments), real_path(path, arguments), None
    try:
        settings = arguments.workspace.settings_for(real)
        try:
            text = new = decode(read_input(path))
            if not (arguments.force_exclude and arguments.workspace.excludes(real)):
                new, choice = arguments.workspace.format(
                    text, real, settings, bool(arguments.diff or not arguments.check)
                )
        except Error as error:
            raise named(error, name) from None
        if new == text and path != STDIN and choice is None:
            return None
        remark = explanation(name, choice) if choice and arguments.verbose else ""
        if arguments.diff:
            return Formatted(CLEAN, new != text, _diff(text, new, name), remark)
        if path == STDIN or arguments.check:
            return Formatted(CLEAN, new != text, "" if arguments.check else new, remark)
        if new != text:
            write_file(path, encoded_chunks(new), was=encoded_chunks(text))
        return Formatted(CLEAN, new != text, remark=remark)
    except Error as error:
        return Formatted(console.status_of(error), remark=console.error_text(error))


def _diff(old: str, new: str, name: str) -> str:
    return unified_diff(old, new, name) if old != new else ""

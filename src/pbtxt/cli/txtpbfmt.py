"""`pbtxt txtpbfmt`: the formatter behind txtpbfmt's command line, so that a script can switch by one word."""

import sys
from argparse import SUPPRESS
from functools import partial
from typing import Any

from pbtxt.cli import console
from pbtxt.cli.batch import each_file
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.cli.inputs import STDIN, STDIN_NAME, read_input
from pbtxt.cli.outputs import write_output
from pbtxt.diagnostics import Error
from pbtxt.files import naming
from pbtxt.layout.options import DEFAULTS
from pbtxt.settings import LAYOUT
from pbtxt.text import decode, encoded_chunks

EXAMPLE = "pbtxt txtpbfmt -dry_run -sort_fields_by_field_name config.txtpb"
# The flag of each layout option.
_FLAGS = {option: "smart_quotes" if option == "smartquotes" else option for option in DEFAULTS._fields}
del _FLAGS["disable"]
# txtpbfmt has these from its logging library. They change nothing here.
_LOG_SWITCHES = ("logtostderr", "alsologtostderr")
_LOG_FLAGS = ("v", "vmodule", "stderrthreshold", "log_dir", "log_link", "log_backtrace_at", "logbuflevel")
_TRUE, _FALSE = ("1", "t", "T", "true", "TRUE", "True"), ("0", "f", "F", "false", "FALSE", "False")


def configure(parser: CommandLine) -> None:
    def add(name: str, **how: Any) -> None:
        spellings = dict.fromkeys([f"-{name}", f"--{name}", "--" + name.replace("_", "-")])
        parser.add_argument(*spellings, **{"dest": name, **how})

    def switch(name: str, **how: Any) -> None:
        parser.go_switches.add(name)
        add(name, type=_boolean, metavar="", **how)

    parser.add_argument("paths", nargs="*", metavar="FILE", help="files to format in place; default: standard input")
    parser.add_argument("-help", action="help", help=SUPPRESS)
    switch("dry_run", help="print the files that would change, and write none")
    add("stdin_display_path", metavar="PATH", help="the name of standard input, for messages and settings")
    for option, name in _FLAGS.items():
        if isinstance(default := getattr(DEFAULTS, option), bool):
            switch(name, dest=option)
        else:
            add(name, type=int if isinstance(default, int) else _comma_list, metavar="VALUE")
    for name in _LOG_SWITCHES:
        switch(name, help=SUPPRESS)
    for name in _LOG_FLAGS:
        add(name, help=SUPPRESS)


def _boolean(word: str) -> bool:
    if word not in _TRUE + _FALSE:
        raise ValueError(word)
    return word in _TRUE


def _comma_list(words: str) -> tuple[str, ...]:
    return tuple(filter(None, words.split(",")))


def run(arguments: Arguments) -> int:
    status = console.CLEAN
    for output, complaint in each_file(partial(_format_file, arguments), arguments.paths or [STDIN], {}):
        console.write_content(encoded_chunks(output))
        if complaint:
            console.say(complaint, sys.stderr)
            # txtpbfmt has this one status for every failure.
            status = console.FINDINGS
    return status


def _format_file(arguments: Arguments, path: str) -> tuple[str, str]:
    """What to print, and what went wrong."""
    name = arguments.stdin_display_path if path == STDIN else path
    options = {option: value for option in _FLAGS if (value := getattr(arguments, option)) is not None}
    try:
        settings = arguments.workspace.settings_for(name).merged({LAYOUT: options})
        with naming(name or STDIN_NAME):
            text = decode(read_input(path))
            new, _ = arguments.workspace.format(text, name, settings)
        if path == STDIN:
            return new, ""
        if new != text and arguments.dry_run:
            return new + "\n", ""
        if new != text:
            write_output(path, encoded_chunks(new), was=encoded_chunks(text))
    except Error as error:
        return "", console.error_text(error)
    return "", ""

"""`pbtxt rule`."""

from pbtxt.cli.console import CLEAN, say
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.diagnostics import shorten
from pbtxt.kinds import all_rules, require_rules
from pbtxt.lint.manual import page

EXAMPLE = "pbtxt rule missing-attr"
# With the name and the severity, a line then has at most 120 characters.
_REASON_WIDTH = 84


def configure(parser: CommandLine) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="without it, all rules are listed")


def run(arguments: Arguments) -> int:
    if arguments.name is None:
        for name, rule in all_rules().items():
            first_sentence = rule.manual["reason"].partition(". ")[0].rstrip(".")
            say(f"{name:27}{rule.severity:8}{shorten(first_sentence, _REASON_WIDTH)}")
    else:
        require_rules((arguments.name,))
        say(page(all_rules()[arguments.name]).rstrip("\n"))
    return CLEAN

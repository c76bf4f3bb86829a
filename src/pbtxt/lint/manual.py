"""The rules that hold for every file, and a rule's page of the manual."""

from textwrap import fill

from pbtxt.diagnostics import Rule
from pbtxt.layout import options
from pbtxt.lint.rule import rules_in
from pbtxt.message import rules
from pbtxt.schema import choice
from pbtxt.syntax import mistakes, notices
from pbtxt.text import BYTE_ORDER_MARK

COMMON_RULES = rules_in(mistakes, notices, options, choice, rules, of_class=Rule)
WIDTH = 120


def page(rule: Rule) -> str:
    manual = rule.manual
    where = f", as `{manual['path']}`" if "path" in manual else ""
    examples: list[tuple[str, str | None]] = [(f"In `{path}`", text) for path, text in manual.get("files", {}).items()]
    examples += [("Before", manual.get("old")), (f"Bad{where}", manual["bad"]), ("Good", manual["good"])]
    # An invisible character would make an example say nothing.
    blocks = [
        f"{title}:\n\n```textproto\n{text.replace(BYTE_ORDER_MARK, '<U+FEFF>')}```" for title, text in examples if text
    ]
    reason, fix = f"{rule.severity.capitalize()}. {manual['reason']}", f"Fix: {manual['fix']}"
    return "\n\n".join([f"## {rule.name}", fill(reason, WIDTH), *blocks, fill(fix, WIDTH)]) + "\n"

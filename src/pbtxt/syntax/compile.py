"""Turn the grammar into the module `tables`. Usage: python -m pbtxt.syntax.compile GRAMMAR > tables.py"""

import re
import sys
from pathlib import Path
from pprint import pformat
from string import punctuation
from typing import Any

from lark import Lark
from lark.parsers.lalr_analysis import Shift

_ESCAPE_OR_CLASS = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"


def tables_module(grammar: str) -> str:
    lark: Any = Lark(grammar, parser="lalr")
    table = lark.parser.parser._parse_table
    # Lark numbers its states differently from run to run, so number them in the order of a walk.
    order = [table.start_states["start"]]
    shifts, reductions = [], []
    for state in order:
        actions = sorted(table.states[state].items())
        targets = {str(symbol): target for symbol, (action, target) in actions if action is Shift}
        order += [target for target in dict.fromkeys(targets.values()) if target not in order]
        shifts.append({symbol: order.index(target) for symbol, target in targets.items()})
        rules = {rule for _, (action, rule) in actions if action is not Shift}
        if len(rules) > 1:
            raise ValueError(f"the parser needs at most one reduction in a state: {rules}")
        reductions.append(_reduction(rules.pop()) if rules else None)
    by_priority = sorted(lark.terminals, key=lambda terminal: (-terminal.priority, terminal.name))
    # Also those that only other terminals are made of.
    named = lark.grammar.compile(["start"], "*")[0]
    patterns = {str(terminal.name): _quicker(terminal.pattern.to_regexp()) for terminal in named}
    literals = {str(terminal.name): terminal.pattern.value for terminal in named if terminal.pattern.type == "str"}
    separators = [literals[rule.expansion[0].name] for rule in lark.rules if rule.origin.name == "_separator"]
    comment = "(?:" + "|".join([patterns[name] for name in lark.ignore_tokens if name != "SPACE"]) + ")"
    tokens = [str(terminal.name) for terminal in by_priority if terminal.name not in lark.ignore_tokens]
    return (
        '"""Generated from grammar/pbtxt.lark by `make tables`."""\n\n'
        f"TERMINALS: dict[str, str] = {pformat(patterns, width=1000)}\n\n"
        "# The terminals that are one fixed text.\n"
        f"LITERALS: dict[str, str] = {pformat(literals)}\n\n"
        "# The terminals that the parser is given, in the order in which they are tried.\n"
        f"TOKENS: tuple[str, ...] = {tuple(tokens)}\n\n"
        f"SEPARATORS: tuple[str, ...] = {tuple(separators)}\n"
        f"COMMENT = {comment!r}\n"
        f"COMMENT_MARKS: tuple[str, ...] = {_marks(comment)}\n\n"
        "# For each state: the state that a symbol leads to.\n"
        f"SHIFTS: list[dict[str, int]] = {pformat(shifts, width=300)}\n\n"
        "# For each state: the rule to reduce when no shift applies, its length, and which symbol is the value.\n"
        f"REDUCTIONS: list[tuple[str, int, int] | None] = {pformat(reductions)}\n"
    )


def _marks(comment: str) -> tuple[str, ...]:
    """The one or two characters that a comment can start with."""
    single = [mark for mark in punctuation if re.fullmatch(comment, f"{mark} x")]
    pairs = [first + second for first in punctuation for second in punctuation if first not in single]
    marks = (*single, *[mark for mark in pairs if re.fullmatch(comment, f"{mark} x")])
    if not marks:
        raise ValueError("a comment must start with one or two marks, and end with its line")
    return marks


def _quicker(pattern: str) -> str:
    """Python matches a group with an empty last branch sooner than an optional one."""
    return re.sub(rf"(?s){_ESCAPE_OR_CLASS}|(\)\?)(?![?+])", lambda found: "|)" if found[1] else found[0], pattern)


def _reduction(rule: Any) -> tuple[str, int, int]:
    symbols = [symbol.name for symbol in rule.expansion]
    return str(rule.origin.name), len(symbols), -2 if symbols[-1:] == ["_separator"] else -1


if __name__ == "__main__":
    sys.stdout.write(tables_module(Path(sys.argv[1]).read_text(encoding="utf-8")))

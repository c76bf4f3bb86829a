"""Turn the grammar into the module `tables`. Usage: python -m pbtxt.syntax.compile GRAMMAR > tables.py"""

from __future__ import annotations

import re
import sys
from pathlib import Path
from pprint import pformat
from typing import Any

from lark import Lark
from lark.parsers.lalr_analysis import Shift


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
    terminals = {str(terminal.name): _portable(terminal.pattern.to_regexp()) for terminal in by_priority}
    return (
        '"""Generated from grammar/pbtxt.lark by `make tables`."""\n\n'
        f"TERMINALS: dict[str, str] = {pformat(terminals, width=1000, sort_dicts=False)}\n\n"
        "# For each state: the state that a symbol leads to.\n"
        f"SHIFTS: list[dict[str, int]] = {pformat(shifts, width=300)}\n\n"
        "# For each state: the rule to reduce when no shift applies, its length, and which symbol is the value.\n"
        f"REDUCTIONS: list[tuple[str, int, int] | None] = {pformat(reductions)}\n"
    )


def _portable(pattern: str) -> str:
    """Before 3.11.5, Python lets a possessive group keep a failed round's text unless its last branch is empty."""
    escape_or_class = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"
    return re.sub(
        rf"(?s){escape_or_class}|\)([*+]\+)", lambda found: f"|(?!)){found[1]}" if found[1] else found[0], pattern
    )


def _reduction(rule: Any) -> tuple[str, int, int]:
    symbols = [symbol.name for symbol in rule.expansion]
    return str(rule.origin.name), len(symbols), -2 if symbols[-1:] == ["_separator"] else -1


if __name__ == "__main__":
    sys.stdout.write(tables_module(Path(sys.argv[1]).read_text(encoding="utf-8")))

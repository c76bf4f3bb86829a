"""The kinds of file that we know more of than their schema."""

from __future__ import annotations

from functools import cache

from pbtxt.diagnostics import Rule


@cache
def all_rules() -> dict[str, Rule]:
    from pbtxt.kinds.tensorflow.rules.listing import RULES
    from pbtxt.lint.manual import COMMON_RULES

    return {rule.name: rule for rule in sorted([*COMMON_RULES, *RULES], key=lambda rule: rule.name)}

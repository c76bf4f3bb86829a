"""Every rule, and its page of the manual. `python -m pbtxt.lint.manual` prints docs/rules.md."""

from __future__ import annotations

import importlib
from functools import cache
from textwrap import fill

from pbtxt.lint.rule import RULES, Rule

_MODULES = ("lint.text_rules", "kinds.tensorflow.check_graphs", "kinds.tensorflow.check_op_lists")


@cache
def all_rules() -> dict[str, Rule]:
    for module in _MODULES:
        importlib.import_module(f"pbtxt.{module}")
    return dict(sorted(RULES.items()))


def page(rule: Rule) -> str:
    examples = [("Before", rule.old), ("Bad", rule.bad), ("Good", rule.good)]
    # An invisible character would make an example say nothing.
    blocks = [
        f"{title}:\n\n```textproto\n{text.replace(chr(0xFEFF), '<U+FEFF>')}```" for title, text in examples if text
    ]
    prose = [fill(each, 120) for each in (f"{rule.severity.capitalize()}. {rule.reason}", f"Fix: {rule.fix}")]
    return "\n\n".join([f"## {rule.name}", prose[0], *blocks, prose[1]]) + "\n"


def manual() -> str:
    introduction = (
        "An error means that TensorFlow or protobuf refuses the file, on import or when it first runs. What they only "
        "tolerate is at most a warning, and so is any fault in a function that nothing calls. "
        "[Settings](settings.md) says how to turn a rule off. `make docs` generates this page from the rules."
    )
    index = fill(" · ".join([f"[{name}](#{name})" for name in all_rules()]), 120, break_on_hyphens=False)
    return "\n".join(["# Rules\n", fill(introduction, 120) + "\n", index + "\n", *map(page, all_rules().values())])


if __name__ == "__main__":
    print(manual(), end="")

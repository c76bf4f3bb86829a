"""Write the pages of the manual that come from the code. `make docs` runs this."""

import re
from pathlib import Path
from textwrap import fill

from pbtxt.kinds import all_kinds, all_settings
from pbtxt.lint.manual import COMMON_RULES, WIDTH, page

DOCS = Path(__file__).parent.parent / "docs"
TITLES = {"Detection": "Object detection"}


def rules_page():
    introduction = (
        "An error means that the real loader refuses the file: protobuf, TensorFlow on import or when it first runs, "
        "Triton, and so on. What it only tolerates is at most a warning, and so is any fault in a function that "
        "nothing calls. [Settings](settings.md) says how to turn a rule off. `make docs` generates this page."
    )
    groups = {"Every file": COMMON_RULES} | {
        TITLES.get(kind.__name__, kind.__name__): kind.rules() for kind in all_kinds()
    }
    groups = {title: sorted(rules, key=lambda rule: rule.name) for title, rules in groups.items()}
    lines = ["# Rules\n", fill(introduction, WIDTH) + "\n"]
    for title, rules in groups.items():
        links = " · ".join([f"[{rule.name}](#{rule.name})" for rule in rules])
        lines.append(fill(f"**{title}:** {links}", WIDTH, break_on_hyphens=False) + "\n")
    for title, rules in groups.items():
        lines += [f"## {title}\n", *[f"#{page(rule)}" for rule in rules]]
    return "\n".join(lines)


def settings_page():
    """Only its table of keys is generated."""
    rows = ["| Key | Flag | Meaning |", "|---|---|---|"]
    for setting in all_settings():
        flags = ", ".join(f"`{flag.name}`" for flag in setting.flags)
        marks = "".join(mark for mark, holds in [(" +", setting.adds_up), (" L", setting.in_library)] if holds)
        rows.append(f"| `{setting.key}`{marks} | {flags} | {setting.meaning} |")
    text = (DOCS / "settings.md").read_text(encoding="utf-8")
    return re.sub(r"\| Key \|.*\n(\|.*\n)+", lambda _: "\n".join(rows) + "\n", text)


def pages():
    return {DOCS / "rules.md": rules_page(), DOCS / "settings.md": settings_page()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")

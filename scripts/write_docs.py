"""Write the pages of the manual that come from the code. `make docs` runs this."""

import re
from pathlib import Path
from textwrap import fill

from pbtxt.kinds import all_rules, all_settings
from pbtxt.lint.manual import WIDTH, page

DOCS = Path(__file__).parent.parent / "docs"


def rules_page():
    introduction = (
        "An error means that TensorFlow or protobuf refuses the file, on import or when it first runs. What they only "
        "tolerate is at most a warning, and so is any fault in a function that nothing calls. "
        "[Settings](settings.md) says how to turn a rule off. `make docs` generates this page from the rules."
    )
    index = fill(" · ".join([f"[{name}](#{name})" for name in all_rules()]), WIDTH, break_on_hyphens=False)
    return "\n".join(["# Rules\n", fill(introduction, WIDTH) + "\n", index + "\n", *map(page, all_rules().values())])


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

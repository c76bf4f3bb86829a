"""Write the pages of the manual that come from the code. `make docs` runs this."""

from pathlib import Path
from textwrap import fill

from pbtxt.kinds import all_rules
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


def pages():
    return {DOCS / "rules.md": rules_page()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")

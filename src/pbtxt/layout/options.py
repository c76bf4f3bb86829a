"""Layout options, named as txtpbfmt's directives are, and the header comments that set them."""

import re
from typing import Any, NamedTuple

from pbtxt.diagnostics import Diagnostic, Rule, shorten
from pbtxt.slips import nearest
from pbtxt.syntax.tables import COMMENT
lazy from pbtxt.syntax.tokens import end_of


class LayoutOptions(NamedTuple):
    disable: bool = False
    allow_triple_quoted_strings: bool = False
    allow_unnamed_nodes_everywhere: bool = False
    expand_all_children: bool = False
    skip_all_colons: bool = False
    preserve_angle_brackets: bool = False
    smartquotes: bool = False
    sort_fields_by_field_name: bool = False
    sort_repeated_fields_by_content: bool = False
    sort_repeated_fields_by_subfield: tuple[str, ...] = ()
    reverse_sort: bool = False
    dns_sort_order: bool = False
    use_short_repeated_primitive_fields: bool = False
    remove_duplicate_values_for_repeated_fields: bool = False
    wrap_strings_at_column: int = 0
    wrap_html_strings: bool = False
    wrap_strings_after_newlines: bool = False
    wrap_strings_without_wordwrap: bool = False

    @property
    def sorts_values(self) -> bool:
        return self.sort_repeated_fields_by_content or bool(self.sort_repeated_fields_by_subfield)

    @property
    def rearranges(self) -> bool:
        merges = self.remove_duplicate_values_for_repeated_fields or self.use_short_repeated_primitive_fields
        return self.sorts_values or self.sort_fields_by_field_name or merges

    @property
    def wraps(self) -> bool:
        return self.wrap_strings_at_column > 0 or self.wrap_strings_after_newlines


DEFAULTS = LayoutOptions()
_LONG_HEADER = 2**14
DIRECTIVE = Rule(
    "directive",
    reason="A `# txtpbfmt:` or `# pbtxt:` comment that is misspelt would silently have no effect.",
    bad="# txtpbfmt: smart_quotes\nid: 1\n",
    good="# txtpbfmt: smartquotes\nid: 1\n",
    fix="Correct the directive.",
)


def with_directives(text: str, options: LayoutOptions) -> tuple[LayoutOptions, list[Diagnostic]]:
    """Apply the `# txtpbfmt:` lines among the comments that open the file. Also returns those that make no sense."""
    faults: list[Diagnostic] = []
    # Searching a short text is quicker than finding the end of its header.
    header = _header(text) if len(text) > _LONG_HEADER or "txtpbfmt" in text else ""
    if "txtpbfmt" not in header:
        return options, faults
    for line in re.finditer(r"^\ufeff?#[ \t]*txtpbfmt[ \t]*:([^\r\n]*)", header, re.MULTILINE):
        for directive in line[1].split(","):
            key, _, argument = directive.strip().partition("=")
            try:
                options = options._replace(**_setting(options, key, argument))
            except ValueError as error:
                near = None if key in LayoutOptions._fields else nearest(key, LayoutOptions._fields)
                hint = f"did you mean `{near}`?" if near else ""
                faults.append(DIRECTIVE.at(str(error), *line.span(), hint=hint))
    return options, faults


def _header(text: str) -> str:
    """Of a very long one that has no directive, only the start."""
    pattern = re.compile(rf"\ufeff?(?:{COMMENT}\n?|\r?\n)*")
    end = end_of(pattern, text[: 2 * _LONG_HEADER], 0)
    return text[: end_of(pattern, text, 0) if end > _LONG_HEADER and "txtpbfmt" in text else end]


def _setting(options: LayoutOptions, key: str, argument: str) -> dict[str, Any]:
    if key in ("on", "off"):
        return {}
    if key not in LayoutOptions._fields:
        raise ValueError(f"unknown txtpbfmt directive `{shorten(key)}`")
    current = getattr(options, key)
    if isinstance(current, bool):
        return {key: True}
    if isinstance(current, int):
        if not re.fullmatch(r"\s*[-+]?[0-9]{1,9}", argument):
            raise ValueError(f"`{key}` needs a number, as in `{key}=80`")
        return {key: int(argument)}
    if not argument:
        raise ValueError(f"`{key}` needs a field, as in `{key}=name`")
    return {key: (*current, argument)}

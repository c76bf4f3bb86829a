"""Text to its standard form."""

import re

from pbtxt.collector import collector_paused
from pbtxt.diagnostics import Diagnostic, Error, located
from pbtxt.layout.layout import lay_out
from pbtxt.layout.options import DEFAULTS, LayoutOptions, with_directives
from pbtxt.syntax.comments import has_comment
from pbtxt.syntax.parse import parse
from pbtxt.syntax.tree import Tree
from pbtxt.text import BYTE_ORDER_MARK, Edit, apply_edits, line_end_of
lazy from pbtxt.layout import proof
lazy from pbtxt.layout.line_edits import line_edits

UNSAFE = "formatting would change a value or a comment, so nothing was written; this is a fault in pbtxt"
# Sorting and wrapping can move a comment to where the next round groups it differently.
_ROUNDS = 5


def format_standard(text: str, settings: LayoutOptions = DEFAULTS, is_kept: bool = True) -> str:
    """A result that is not kept, but only compared with the text, needs no proof."""
    options, faults = with_directives(text, settings)
    if options.disable:
        return text
    if faults:
        raise Error(diagnostics=located(text, faults))
    with collector_paused():
        clean = with_line_feeds(text)
        # A last line of blanks is a blank line, whether or not a line end follows it.
        if clean.endswith((" ", "\t")) and clean.rstrip(" \t").endswith("\n"):
            clean += "\n"
        tree = parse(clean, options.allow_triple_quoted_strings)
        if errors := _refusals(tree, options):
            if clean is not text:
                errors = _refusals(parse(text, options.allow_triple_quoted_strings), options) or errors
            raise Error(diagnostics=located(text, errors))
        if not (is_kept or options.rearranges or options.wraps):
            return with_line_end(lay_out(tree.root, options), line_end_of(text))
        result = _settled(tree, options)
        if options.rearranges and options != (left := with_directives(result.text, settings)[0]):
            result = _with_header_in_place(tree, result, options, left)
        return with_line_end(result.text, line_end_of(text))


def range_edits(text: str, start: int, end: int, settings: LayoutOptions) -> list[Edit]:
    """The edits of `format_standard` that touch a stretch of text. None are given if they could not stand alone."""
    formatted = format_standard(text, settings)
    edits = [each for each in line_edits(text, formatted) if each.start < max(end, start + 1) and each.end > start]
    # Sorting moves a field by two edits, of which the range may hold only one.
    try:
        return edits if format_standard(apply_edits(text, edits), settings) == formatted else []
    except Error:
        return []


def with_line_feeds(text: str) -> str:
    text = text.removeprefix(BYTE_ORDER_MARK)
    if "\r" in text:
        text = text.replace("\r\n", "\n")
        if "\r" in text:
            text = re.sub(r"(?<!\r)\r++(?:\n|\Z)", "\n", text) if "\n" in text else text
    return text


def with_line_end(text: str, line_end: str) -> str:
    return text if line_end == "\n" else text.replace("\n", line_end)


def _refusals(tree: Tree, options: LayoutOptions) -> list[Diagnostic]:
    unnamed = [fault for fault in tree.faults if fault.rule == "unnamed-message"]
    is_sequence = len(unnamed) == len(tree.root.items) and not any(item.name for item in tree.root.items)
    return tree.errors or ([] if is_sequence or options.allow_unnamed_nodes_everywhere else unnamed)


def _settled(tree: Tree, options: LayoutOptions) -> Tree:
    for _ in range(_ROUNDS):
        text = lay_out(tree.root, options)
        if text == tree.text:
            break
        tree = _proven(tree, text, options)
        if not (options.rearranges or options.wraps):
            break
    return tree


def _with_header_in_place(tree: Tree, result: Tree, options: LayoutOptions, left: LayoutOptions) -> Tree:
    """Sorting moves the directives too, as in txtpbfmt. They stay on top if a run without them would undo this one."""
    if lay_out(result.root, left) == result.text:
        return result
    header = re.match(r"\n*((?:#.*\n|\n)*#\s*txtpbfmt\s*:(?! o(?:n|ff)\n).*\n\n?)", tree.text)
    assert header
    rest = _settled(parse(tree.text[header.end() :], tree.triple_quotes), options)
    return _proven(tree, re.sub("\n{3,}", "\n\n", header[1]) + rest.text, options)


def _proven(before: Tree, text: str, options: LayoutOptions) -> Tree:
    after = parse(text, before.triple_quotes)
    if after.errors or not proof.same_values(before.root, after.root, options):
        raise Error(UNSAFE)
    ordered = not (options.rearranges or options.wraps)
    if (has_comment(before.text) or has_comment(text)) and not proof.same_comments(
        before.root, after.root, ordered=ordered
    ):
        raise Error(UNSAFE)
    return after

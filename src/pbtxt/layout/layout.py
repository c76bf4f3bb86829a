"""The standard layout, which is txtpbfmt's: the author's line breaks decide between one line and many."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Final

from pbtxt.layout.arrange import arranged
from pbtxt.layout.entries import Entry, Verbatim, entries_of, holds_messages, opening_comments, split_trail
from pbtxt.layout.options import LayoutOptions
from pbtxt.layout.values import Value, values_of, wrapped
from pbtxt.syntax.comments import blanked, comments_in, has_comment
from pbtxt.syntax.fast import pattern_of
from pbtxt.syntax.tokens import bare_name, strings_in
from pbtxt.syntax.tree import WINDOW, Block, Compound, Item, Scalar, Shorthand, exterior

INDENT: Final = "  "
# The depth of a field inside a block that stays on one line.
_INLINE: Final = -1


def lay_out(root: Block, options: LayoutOptions) -> str:
    """The text of a tree that has no syntax errors and LF line ends."""
    writer = _Writer(options)
    writer.fields(root, 0)
    return "".join(writer.out)


def _on_one_line(block: Block) -> bool:
    """Adjacent strings go on lines of their own, so they count as a line break."""
    if "\n" in block.opener or "\n" in block.gap:
        return False
    for item in block.items:
        field = exterior(item)
        if "\n" in field.lead or "\n" in field.trail or "\n" in field.joint or "\n" in field.name:
            return False
        if isinstance(field, Block):
            if not _on_one_line(field):
                return False
        elif "\n" in field.value or (type(field) is Compound and field.value[0] != "-"):
            return False
    return True


def _is_plain_strings(scalar: Scalar) -> bool:
    """Adjacent ones, with no comment among them and no quote to change."""
    is_quoted = type(scalar) is Compound and scalar.value.startswith('"') and "'" not in scalar.value
    return is_quoted and not has_comment(scalar.value) and not has_comment(scalar.joint)


def _value_count(entries: list[Entry]) -> int:
    return sum(held.has_fields if isinstance(held, Verbatim) else bool(held) for _, held in entries)


class _Writer:
    def __init__(self, options: LayoutOptions) -> None:
        self.options = options
        self.out: list[str] = []
        self._rearranges = options.rearranges
        # Options that look at values cannot work on a template that has holes for them.
        self._spell_out = options.rearranges or options.wraps or options.smartquotes
        self._written: defaultdict[int, dict[Item, str]] = defaultdict(dict)
        self._patterns: defaultdict[int, dict[Item, str]] = defaultdict(dict)

    def _items(self, block: Block) -> Sequence[Item]:
        return block.fields() if self._spell_out else block.items

    def fields(self, block: Block, depth: int) -> None:
        """The inside of a message, or of a list of messages."""
        out, written, patterns = self.out, self._written[depth], self._patterns[depth]
        indent, line_end = (" ", "") if depth == _INLINE else (INDENT * depth, "\n")
        entries = entries_of(block, self._items(block))
        commas = _value_count(entries) - 1 if block.is_list else 0
        if self._rearranges and not (block.is_list and any(isinstance(held, Verbatim) for _, held in entries)):
            entries = arranged(entries, self.options, lambda field, below: self._sole_value(field, depth, below))
        for above, item in entries:
            if above:
                self._lines_above(above, depth)
            if type(item) is Scalar and self._is_plain(item):
                out.append(f"{indent}{item.name}: {item.value}{line_end}")
            elif isinstance(item, Shorthand):
                template = item.template
                if (pattern := patterns.get(template)) is None:
                    pattern = patterns[template] = pattern_of(self._capture(template, depth))
                out.append(item.fill(pattern))
            elif item is None:
                continue
            elif isinstance(item, Verbatim):
                out.append(item.text if out else item.text.lstrip("\n"))
                commas -= item.has_fields
            elif (text := written.get(item)) is not None:
                out.append(text)
            elif item.width > WINDOW or not item.name:
                self._field(item, depth, "," if commas > 0 else "")
                commas -= 1
            else:
                text = written[item] = self._capture(item, depth)
                out.append(text)

    def _is_plain(self, scalar: Scalar) -> bool:
        """Most are: they have no comment, and no quote or name to write anew."""
        if self._spell_out or scalar.joint != ": " or (scalar.trail != "\n" and has_comment(scalar.trail)):
            return False
        # A tensor's line would be one more copy of it.
        return scalar.width <= WINDOW and not (scalar.value.startswith("'") or scalar.name.startswith("["))

    def _lines_above(self, lines: Sequence[str], depth: int) -> None:
        """Blank lines in a row become one."""
        out = self.out
        indent, line_end = (" ", "") if depth == _INLINE else (INDENT * depth, "\n")
        for line in lines:
            if line:
                out.append(indent + line + line_end)
            elif out and not (out[-1] if len(out[-1]) > 1 else "".join(out[-2:])).endswith("\n\n"):
                out.append("\n")

    def _capture(self, field: Scalar | Block, depth: int) -> str:
        start = len(self.out)
        self._field(field, depth, "")
        text = "".join(self.out[start:])
        del self.out[start:]
        return text

    def _field(self, field: Scalar | Block, depth: int, comma: str) -> None:
        out, name = self.out, field.name
        indent, line_end = (" ", "") if depth == _INLINE else (INDENT * depth, "\n")
        beside = split_trail(field)[0] if field.trail != "\n" and has_comment(field.trail) else ""
        is_message = isinstance(field, Block) and not field.is_list
        is_simple_joint = field.joint == " " or field.joint == ": "
        if name.startswith("[") or (not is_simple_joint and has_comment(field.joint)):
            misplaced = comments_in(name) + comments_in(field.joint if is_message else "")
            out += [f"{indent}{comment}\n" for comment in misplaced]
            name = bare_name(name)
        if isinstance(field, Scalar):
            self._scalar(field, f"{indent}{name}:", beside, depth)
            out.append(line_end)
            return
        has_colon = ":" in (field.joint if is_simple_joint else blanked(field.joint))
        if has_colon and not (is_message and self.options.skip_all_colons):
            name += ":"
        out.append(f"{indent}{name} " if name else indent)
        if is_message or holds_messages(field):
            self._messages(field, depth)
        else:
            self._scalar_list(field, depth)
        out.append(f"{comma}{INDENT}{beside}\n" if beside else comma + line_end)

    def _messages(self, block: Block, depth: int) -> None:
        opener, closer = "{}"
        if block.is_list or (block.closer == ">" and self.options.preserve_angle_brackets):
            opener, closer = block.opener[0], block.closer
        expand = has_comment(block.joint) if block.is_list else self.options.expand_all_children
        if depth == _INLINE or (not expand and _on_one_line(block)):
            self.out.append(opener)
            self.fields(block, _INLINE)
            self.out.append(" " + closer if block.items else closer)
        else:
            self.out.append(opener + "\n")
            self.fields(block, depth + 1)
            self.out.append(INDENT * depth + closer)

    def _values(self, scalar: Scalar, beside: str, depth: int) -> tuple[list[Value], list[str]]:
        values = values_of(scalar, beside, self.options.smartquotes)
        if self.options.wraps and depth != _INLINE:
            return wrapped(bare_name(scalar.name), values, depth, self.options)
        return values, []

    def _sole_value(self, field: Scalar | Block, depth: int, below: int) -> str | None:
        if isinstance(field, Block):
            items = field.fields() if field.is_list else []
            return self._sole_value(items[0], _INLINE, 0) if len(items) == 1 else None
        values, _ = self._values(field, "", depth if depth == _INLINE else depth + below)
        return values[0].text if len(values) == 1 else None

    def _scalar(self, scalar: Scalar, head: str, beside: str, depth: int) -> None:
        below = "\n" + INDENT * (depth + 1)
        if not (beside or self._spell_out) and _is_plain_strings(scalar):
            self.out += (head, below, below.join(strings_in(scalar.value)))
            return
        values, left_over = self._values(scalar, beside, depth)
        first = values[0]
        self.out.append(head)
        self._write_values(values, below if len(values) > 1 or first.above or first.below_name else " ", "")
        self.out += ["\n" + INDENT * depth + comment for comment in left_over]

    def _write_values(self, values: list[Value], before: str, comma: str) -> None:
        out = self.out
        for value in values:
            for comment in value.above:
                out += (before, comment)
            out += (before, value.text, comma if value is values[-1] else "")
            if value.beside:
                out += (INDENT, value.beside)

    def _scalar_list(self, block: Block, depth: int) -> None:
        out = self.out
        one_line = not has_comment(block.joint) and _on_one_line(block)
        before = " " if one_line else "\n" + INDENT * (depth + 1)
        rows: list[list[Value]] = []
        above = opening_comments(block)
        for item in self._items(block):
            scalar = exterior(item)
            assert isinstance(scalar, Scalar)
            # A comma before the line's end does not part a value from the comment beside it.
            rest_of_line, _, later = scalar.trail.partition("\n")
            values = values_of(scalar, "".join(comments_in(rest_of_line)), self.options.smartquotes)
            values[0].above[:0] = above + comments_in(scalar.lead if rows else "")
            if isinstance(item, Shorthand):
                values[0].text = ("," + before).join(item.values)
            rows.append(values)
            above = comments_in(later)
        if self.options.sort_repeated_fields_by_content:
            rows.sort(key=lambda row: row[0].text, reverse=self.options.reverse_sort)
        out.append("[")
        start = len(out)
        for row in rows:
            self._write_values(row, before, "" if row is rows[-1] else ",")
        if one_line and rows:
            out[start] = ""
        out += [before + comment for comment in above + comments_in(block.gap if rows else "")]
        out.append("]" if one_line else "\n" + INDENT * depth + "]")

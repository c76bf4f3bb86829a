"""Where a brace was really lost or added, going by indentation. Asked only once the braces do not balance."""

from collections.abc import Iterator

from pbtxt.syntax.tree import Block, Item, Scalar
from pbtxt.syntax.view import SyntaxNode

_MOST_STRAYS = 100
_LONGEST_INDENT = 400


class BraceRepairs:
    """Offsets of the tokens before which to supply closing braces, and of closing braces to pass over."""

    def __init__(self) -> None:
        self.lost: dict[int, int] = {}
        self.extra: set[int] = set()

    def take_lost(self, offset: int) -> bool:
        if self.lost.get(offset, 0) <= 0:
            return False
        self.lost[offset] -= 1
        return True


def find_repairs(text: str, root: Block, strays: list[int]) -> BraceRepairs:
    repairs = BraceRepairs()
    top = SyntaxNode(root)
    for unclosed in _outermost_unclosed(top):
        _place_lost(text, unclosed, repairs)
    after = 0
    for stray in strays[:_MOST_STRAYS]:
        if (extra := _place_extra(text, top, after, stray)) is not None:
            repairs.extra.add(extra)
        after = stray
    return repairs


def _indent_before(text: str, offset: int) -> int | None:
    """The indentation of a token that starts its line."""
    window = text[max(offset - _LONGEST_INDENT, 0) : offset]
    rest = window.rstrip(" \t")
    return len(window) - len(rest) if rest[-1:] in ("\n", "\ufeff", "") else None


def _line_indent(text: str, offset: int) -> int:
    line = text[max(offset - _LONGEST_INDENT, 0) : offset].rpartition("\n")[2]
    return len(line) - len(line.lstrip(" \t"))


def _is_unclosed(item: Item) -> bool:
    return isinstance(item, Block) and not item.closer and not item.is_list


def _outermost_unclosed(node: SyntaxNode) -> Iterator[SyntaxNode]:
    for child in node.flawed_children():
        if _is_unclosed(child.item):
            yield child
        else:
            yield from _outermost_unclosed(child)


def _count_unclosed(node: SyntaxNode) -> int:
    return _is_unclosed(node.item) + sum(_count_unclosed(child) for child in node.flawed_children())


def _closer_shift(text: str, node: SyntaxNode) -> int:
    """How much further in a block's closing brace stands than the line that opens it."""
    closer = _indent_before(text, node.value_end - 1) if node.is_block and not _is_unclosed(node.item) else None
    return 0 if closer is None else closer - _line_indent(text, node.name_start)


def _events(text: str, node: SyntaxNode) -> Iterator[tuple[str, int, SyntaxNode]]:
    """Where fields start and messages open and close, passing over every block that looks whole."""
    yield "field", node.name_start, node
    if isinstance(node.item, Scalar):
        return
    if _is_unclosed(node.item) or _closer_shift(text, node) or (node.is_list and node.item.flawed):
        if not node.is_list:
            yield "open", node.name_start, node
        for child in node.children():
            yield from _events(text, child)
        if not node.is_list and not _is_unclosed(node.item):
            yield "close", node.value_end - 1, node


def _place_lost(text: str, unclosed: SyntaxNode, repairs: BraceRepairs) -> None:
    missing = _count_unclosed(unclosed)
    open_indents: list[int] = []
    previous = ""
    for event, offset, node in _events(text, unclosed):
        indent = _indent_before(text, offset)
        if event == "open":
            open_indents.append(_line_indent(text, offset))
        elif indent is not None:
            if previous == "open" and not indent and open_indents == [0] and not node.is_block:
                return  # The file is not indented.
            while missing and open_indents and open_indents[-1] >= indent + (event == "close"):
                open_indents.pop()
                repairs.lost[offset] = repairs.lost.get(offset, 0) + 1
                missing -= 1
            if not missing:
                return
        if event == "close" and open_indents:
            open_indents.pop()
        previous = event


def _place_extra(text: str, top: SyntaxNode, after: int, stray: int) -> int | None:
    indent = _indent_before(text, stray)
    if indent is None:
        return None
    # The field that the stray brace seems to close is the last one that is not indented further.
    node = top.child_at(stray)
    node = node.previous() if node else top.child_at(top.body_end - 1)
    while node and node.name_start > after and _line_indent(text, node.name_start) > indent:
        node = node.previous()
    found = None
    while node and node.name_start >= after and _closer_shift(text, node) > 0:
        found = node.value_end - 1
        node = next((child for child in node.children() if _closer_shift(text, child) > 0), None)
    return found

"""Text to its canonical form, with each comment put back at the field that it belonged to."""

from binascii import crc32
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Literal

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

from pbtxt.diagnostics import Diagnostic, Error, located
from pbtxt.layout.entries import OFF, comment_groups
from pbtxt.layout.options import DIRECTIVE
from pbtxt.layout.standard import UNSAFE, with_line_end
from pbtxt.message.aside import Aside
from pbtxt.message.binder import bind
from pbtxt.message.bridge import binary_of, from_binary
from pbtxt.message.fields import MessageInfo, message_info
from pbtxt.message.locate import Locator, entry_key, inner_type
from pbtxt.message.normalize import normalized
from pbtxt.message.place import Place
from pbtxt.message.printer import print_binary
from pbtxt.message.source import Source
from pbtxt.message.weights import references_in
from pbtxt.syntax.comments import all_comments, comments_in, has_comment, is_about_file
from pbtxt.syntax.parse import parse
from pbtxt.syntax.tokens import pieces
from pbtxt.syntax.tree import Block, Compound, Tree
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit, apply_edits, line_end_of

Side = Literal["above", "opener", "inside", "beside"]
_STRETCH = 2**19


def format_canonical(source: Source, descriptor: Descriptor) -> str:
    """References to weights stay references."""
    files = references_in(source.text or "")
    if not files:
        return canonical_text(source, descriptor)
    aside = Aside(files.__contains__)
    return aside.refer(canonical_text(source, descriptor, aside.take), descriptor, files.__getitem__)


def canonical_text(source: Source, descriptor: Descriptor, change: Callable[[Message], None] | None = None) -> str:
    """Raises Error rather than lose a comment, a reserved field's value or the layout of an `off` region."""
    warnings: list[Diagnostic] = []
    data, tree = b"".join(binary_of(source, descriptor, warnings)), source.tree
    assert tree
    if dropped := [each._replace(severity="error") for each in warnings if each.rule == "reserved-field"]:
        raise Error(diagnostics=dropped)
    if change:
        change(message := from_binary(data, descriptor))
        data = message.SerializePartialToString(deterministic=True)
        # Freed early, since it is larger than the text.
        del message
    chunks, checksum = print_binary(data, message_info(descriptor)), _checksum([data])
    # Freed early, since the text is held twice while it is joined.
    del data
    text = "".join(chunks)
    del chunks
    comments = [comment.rstrip("\r") for comment in all_comments(tree.root)] if has_comment(tree.text) else []
    if (off := OFF.rstrip()) in comments:
        at = tree.text.index(off)
        problem = "canonical form reorders fields, so it cannot keep this region as it is"
        raise Error(diagnostics=located(tree.text, [DIRECTIVE.at(problem, at, at + len(off))]))
    if comments:
        text = _with_comments(text, _Comments(tree, descriptor), descriptor)
    if text != tree.text:
        _prove(text, descriptor, checksum, comments)
    return with_line_end(text, line_end_of(tree.text))


def _checksum(pieces: list[bytes]) -> tuple[int, int]:
    crc = 0
    for piece in pieces:
        crc = crc32(piece, crc)
    return sum(map(len, pieces)), crc


def _prove(text: str, descriptor: Descriptor, checksum: tuple[int, int], comments: list[str]) -> None:
    """The text is read back a stretch of whole fields at a time, so that its tree is never held whole."""
    parts: list[bytes] = []
    kept: list[str] = []
    start = 0
    while start < len(text):
        end = text.find("\n}\n", start + _STRETCH) + 3
        end = end if end > start + 2 else len(text)
        tree = parse(text[start:end])
        if tree.errors:
            raise Error(UNSAFE)
        parts.append(bind(tree, descriptor)[0])
        kept += all_comments(tree.root) if comments else []
        start = end
    again = b"".join(parts)
    del parts
    if _checksum(normalized(again, message_info(descriptor))) != checksum or sorted(kept) != sorted(comments):
        raise Error(UNSAFE)


def _comments(gap: str) -> list[str]:
    return [comment.rstrip("\r") for comment in comments_in(gap)]


class _Comments:
    """A tree's comments, each by a place and a side of it."""

    def __init__(self, tree: Tree, descriptor: Descriptor) -> None:
        self._text = tree.text
        self.placed: list[tuple[Place, Side, list[str]]] = []
        root = SyntaxNode(tree.root)
        self._message(root, message_info(descriptor), ())
        self.header = self._take_header(tree.root.items[0].lead) if tree.root.items else []

    def _take_header(self, lead: str) -> list[str]:
        """What is set off from the first field, or speaks of the whole file, stays on top."""
        *apart, touching = comment_groups(lead.replace("\r", ""))
        marks = [at for at, line in enumerate(touching) if is_about_file(line)]
        lines = [line for group in apart for line in group] + (touching[: marks[-1] + 1] if marks else [])
        count = sum(map(bool, lines))
        if not count:
            return []
        taken = iter(self.placed[0][2][:count])
        del self.placed[0][2][:count]
        lines = [line and next(taken) for line in lines]
        return [*lines[0 if lines[0] else 1 :], ""]

    def _add(self, place: Place, side: Side, gap: str) -> None:
        if has_comment(gap):
            self.placed.append((place, side, _comments(gap)))

    def _message(self, node: SyntaxNode, info: MessageInfo | None, place: Place) -> None:
        counts: Counter[str] = Counter()
        for child in node.children():
            field = info and info.find(child.name)
            name = field.name if field else child.name
            values = list(child.children()) if child.is_list else [child]
            first = counts[name]
            counts[name] += len(values)
            if not has_comment(self._text[child.start : child.end]):
                continue
            places: list[Place] = [(*place, name)] * max(len(values), 1)
            if field and field.repeated:
                keys = [entry_key(each, field) for each in values] if field.is_map else range(first, counts[name])
                places = [(*place, name, key) for key in keys] or [(*place, name, "" if field.is_map else first)]
            block = child.field
            if child.is_list and isinstance(block, Block):
                self._add(places[0], "above", block.lead + block.name + block.joint + block.opener)
            for value, value_place in zip(values, places, strict=False):
                self._field(value, inner_type(info, name), value_place)
            if child.is_list and isinstance(block, Block):
                self._add(places[-1], "beside", block.gap + block.trail)
        assert isinstance(node.field, Block)
        self._add(place, "inside", node.field.gap)

    def _field(self, node: SyntaxNode, info: MessageInfo | None, place: Place) -> None:
        field = node.field
        between = "".join([gap for gap, _ in pieces(field.value)]) if isinstance(field, Compound) else ""
        self._add(place, "above", field.lead + field.name + field.joint + between)
        if isinstance(field, Block):
            self._add(place, "opener", field.opener)
            self._message(node, info, place)
        self._add(place, "beside", field.trail)


def _with_comments(text: str, comments: _Comments, descriptor: Descriptor) -> str:
    locator = Locator(parse(text), descriptor)
    gathered: defaultdict[tuple[SyntaxNode, Side], list[str]] = defaultdict(list)
    for place, side, lines in comments.placed:
        nodes, whole = locator.trail(place), locator.node(place) is not None
        # A field that is not printed, such as a zero, leaves its comments at the end of the message around it.
        gathered[nodes[-1], side if whole else "inside"] += lines
    for (node, side), lines in list(gathered.items()):
        if side in ("opener", "beside") and len(lines) > 1:
            gathered[node, "above"] += lines[:-1]
    header = "".join([line + "\n" for line in comments.header]) if text else ""
    if not text:
        gathered[locator.root, "inside"][:0] = filter(None, comments.header)
    edits = [Edit(0, 0, header)]
    for (node, side), lines in gathered.items():
        indent = node.field.lead
        if side == "above":
            edits.append(Edit(node.start, node.start, "".join([f"{indent}{line}\n" for line in lines])))
        elif side == "inside":
            indent += "  " if node.parent else ""
            edits.append(Edit(node.body_end, node.body_end, "".join([f"{indent}{line}\n" for line in lines])))
        else:
            at = node.value_start + 1 if side == "opener" else node.value_end
            edits.append(Edit(at, at, "  " + lines[-1]))
    return apply_edits(text, edits)

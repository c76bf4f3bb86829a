"""The way in: text to tree, afresh or after an edit."""

from typing import TYPE_CHECKING, Final

from pbtxt.collector import collector_paused
from pbtxt.diagnostics import Diagnostic
from pbtxt.syntax import foreign, notices
from pbtxt.syntax.braces import BraceRepairs, find_repairs
from pbtxt.syntax.parser import Parser
from pbtxt.syntax.recovery import Recovering
from pbtxt.syntax.reuse import Reuse
from pbtxt.syntax.tree import Block, Tree

if TYPE_CHECKING:
    from pbtxt.syntax.fast.shortcuts import Shortcuts

# The tables read this much in the time that it takes to set the shortcuts up.
_TINY_TEXT: Final = 2**12
_SMALL_TEXT: Final = 2**15
_SHARED_TEXT: Final = 2**19
# With and without triple quotes: the shortcuts that small texts share, and how much more text they may take in.
_shared: dict[bool, tuple[Shortcuts | None, int]] = {}


def parse(text: str, triple_quotes: bool = False, *, shortcuts: bool = True) -> Tree:
    """Any text gives a tree that spells it. Without `shortcuts` the tables alone read it, to the same effect."""
    with collector_paused():
        return _parse(text, triple_quotes, _shortcuts_for(text, triple_quotes) if shortcuts else None, None)


def reparse(old: Tree, text: str, start: int, old_end: int, new_end: int) -> Tree:
    """Parse `text`, which is the old text with `[start, old_end)` replaced by what is now `[start, new_end)`."""
    with collector_paused():
        reuse = Reuse(old.root, start, old_end, new_end)
        return _parse(text, old.triple_quotes, _shortcuts_for(text, old.triple_quotes), reuse)


def _shortcuts_for(text: str, triple_quotes: bool) -> Shortcuts | None:
    """Small texts share theirs for a while, since the files of one project resemble each other."""
    if len(text) > _SMALL_TEXT:
        return _new_shortcuts(len(text), triple_quotes)
    shortcuts, room = _shared.get(triple_quotes, (None, _TINY_TEXT))
    if room < len(text):
        shortcuts, room = _new_shortcuts(_SHARED_TEXT, triple_quotes), _SHARED_TEXT
    _shared[triple_quotes] = (shortcuts, room - len(text))
    return shortcuts


def _new_shortcuts(text_length: int, triple_quotes: bool) -> Shortcuts:
    from pbtxt.syntax.fast.shortcuts import Shortcuts
    from pbtxt.syntax.fast.templates import Templates

    within_templates = Shortcuts()

    def parse_block(template: str) -> Block | None:
        try:
            root = Parser(template, triple_quotes, within_templates).run()
        except SyntaxError:
            return None
        # A byte order mark would be taken for the start of a file.
        if root.flawed or root.opener or root.gap or len(root.items) != 1:
            return None
        return root.items[0] if isinstance(root.items[0], Block) else None

    return Shortcuts(Templates(parse_block, text_length))


def _parse(text: str, triple_quotes: bool, shortcuts: Shortcuts | None, reuse: Reuse | None) -> Tree:
    parser = Recovering(text, triple_quotes, shortcuts, reuse, BraceRepairs())
    root = parser.run()
    if fault := _foreign(text, parser.faults):
        return Tree(text, Block("", "", "", "", [], text, "", ""), [fault], triple_quotes, foreign=True)
    if (parser.unclosed or parser.strays) and not parser.gave_up:
        repairs = find_repairs(text, root, parser.strays)
        if repairs.lost or repairs.extra:
            parser = Recovering(text, triple_quotes, shortcuts, Reuse(root, len(text), len(text), len(text)), repairs)
            root = parser.run()
    faults = sorted(parser.faults, key=lambda fault: fault.start)
    faults = [notices.byte_order_mark(), *faults] if root.opener else faults
    return Tree(text, root, faults, triple_quotes, cut_short=parser.gave_up)


def _foreign(text: str, faults: list[Diagnostic]) -> Diagnostic | None:
    errors = [fault for fault in faults if fault.rule == "syntax"]
    return foreign.swallowed_lines(text) or (foreign.identify(text, errors) if errors else None)

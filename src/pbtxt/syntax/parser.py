"""The shift-reduce loop that runs the grammar's tables and builds the tree."""

import re
from bisect import bisect_left
from typing import TYPE_CHECKING, Final

from pbtxt.diagnostics import Diagnostic
from pbtxt.syntax import notices
from pbtxt.syntax.reuse import Reuse
from pbtxt.syntax.tables import REDUCTIONS, SHIFTS, TERMINALS
from pbtxt.syntax.tokens import ITEM_TRAIL, REST_OF_LINE, TRIPLE_QUOTES, Token, end_of, part, token_at
from pbtxt.syntax.tree import MAX_DEPTH, WINDOW, Block, Compound, Garbled, Item, Scalar
from pbtxt.text import BYTE_ORDER_MARK

if TYPE_CHECKING:
    from pbtxt.syntax.fast.shortcuts import Shortcuts

_LOOKS_AHEAD: Final = [any(symbol.isupper() for symbol in row) for row in SHIFTS]
STARTS_FIELD: Final = ["field" in row for row in SHIFTS]
_FOLLOWS_LIST_COMMA: Final = ["scalar_item" in row and "RSQUARE" not in row for row in SHIFTS]
_ROOT: Final = SHIFTS[0]["fields"]
_OPENERS: Final = ("LBRACE", "LANGLE", "LSQUARE")
_BRACKETED: Final = ("message", "message_list", "scalar_list")
_ITEMS: Final = ("field", "message_item", "scalar_item")
# For each state whose reduction only gives the last symbol another name: that name.
_RENAMINGS: Final = [
    each[0] if each and each[1] == 1 and each[0] not in _ITEMS + _BRACKETED else "" for each in REDUCTIONS
]
AFTER_FIELD_NAME: Final = re.compile(rf"[ \t]*(?:{part('COLON')}|{part('LBRACE')})")


class OpenBracket:
    """A bracket that is open. `begin` is where the lead of its field starts."""

    __slots__ = ("begin", "body", "items", "opener")

    def __init__(self, begin: int, opener: int, body: int) -> None:
        self.begin = begin
        self.opener = opener
        self.body = body
        self.items: list[Item] = []


class Parser:
    """One pass over a text. It stops at the first error; `recovery.Recovering` goes on."""

    def __init__(
        self, text: str, triple_quotes: bool = False, shortcuts: Shortcuts | None = None, reuse: Reuse | None = None
    ) -> None:
        self.text = text
        self.triple_quotes = triple_quotes
        self.shortcuts = shortcuts
        self.reuse = reuse
        self.faults: list[Diagnostic] = []
        start = 1 if text.startswith(BYTE_ORDER_MARK) else 0
        # Where the next token is sought, and where the next item's lead starts. Skipped text lies between.
        self.position = self.begin = start
        self.states = [0]
        self.spans = [(0, 0)]
        self.brackets = [OpenBracket(0, 0, start)]
        self.depth = 0
        # Where the innermost item with the latest fault begins. It and the items around it are flawed.
        self.flaw = -1
        # Offsets of tokens that `recover` wants to see even though the tables accept them, in order.
        self.stops: list[int] = []
        self._closed = (self.brackets[0], "", "")
        self.scalar_class = Scalar

    def recover(self, token: Token) -> Token | None:
        """Deal with an unexpected token. Returns one to shift, or None to read on from `position`."""
        raise SyntaxError

    def note(self, fault: Diagnostic) -> None:
        self.faults.append(fault)
        self.flaw = self.begin

    def run(self) -> Block:
        states = self.states
        token: Token | None = None
        while True:
            state = states[-1]
            reduction = REDUCTIONS[state]
            if _LOOKS_AHEAD[state]:
                starts_field = STARTS_FIELD[state]
                if starts_field and self.position == self.begin and self._take_finished_fields():
                    token = None
                elif _FOLLOWS_LIST_COMMA[state]:
                    self._take_numbers()
                token = token or self._next_token(starts_field)
                if reduction is None or starts_field:
                    if not self._acceptable(token, state):
                        if token[0] == "END" and state == _ROOT:
                            return self._root()
                        token = self.recover(token)
                    if token:
                        self._shift(token)
                    token = None
                    continue
                if token[0] in SHIFTS[state]:
                    self._shift(token)
                    token = None
                    continue
                # Where a field starts, the bracket is read again, as perhaps an extension's name.
                token = None if token[0] == "LSQUARE" else token
            if symbol := _RENAMINGS[state]:
                states[-1] = SHIFTS[states[-2]][symbol]
            else:
                self._reduce(reduction)

    def _reduce(self, reduction: tuple[str, int, int] | None) -> None:
        """Replace the last `length` entries of the stack by `symbol`. `value` indexes an item's value among them."""
        assert reduction
        symbol, length, value = reduction
        text, states, spans = self.text, self.states, self.spans
        span = (spans[-length][0], spans[-1][1]) if length else (0, 0)
        if symbol in _ITEMS:
            self._add_item(symbol == "field", spans[-length], spans[value], span[1])
        elif symbol in _BRACKETED:
            bracket = self.brackets.pop()
            self._closed = (bracket, text[self.begin : spans[-1][0]], text[spans[-1][0] : span[1]])
            self.begin = bracket.begin
            self.depth -= symbol == "message"
        elif length == 2 and (symbol == "strings" or (symbol == "scalar" and spans[-2][1] < spans[-1][0])):
            # Adjacent strings, or a sign apart from its number.
            self.scalar_class = Garbled if self.scalar_class is Garbled else Compound
        if length:
            del states[-length:], spans[-length:]
        states.append(SHIFTS[states[-1]][symbol])
        spans.append(span)

    def _next_token(self, starts_field: bool) -> Token:
        text = self.text
        token = kind, start, _ = token_at(text, self.position)
        if kind == "LSQUARE" and starts_field:
            if name := re.compile(TERMINALS["EXTENSION"]).match(text, start):
                return "EXTENSION", start, name.end()
        elif self.triple_quotes and text.startswith(TRIPLE_QUOTES, start):
            end = text.find(text[start : start + 3], start + 3)
            return ("TEMPLATE", start, end + 3) if end > 0 else ("JUNK", start, start)
        return token

    def _acceptable(self, token: Token, state: int) -> bool:
        kind, start, end = token
        if kind not in SHIFTS[state]:
            return False
        if STARTS_FIELD[state] and self.stops and self._next_stop() == start:
            return False
        if kind == "NAME":
            # In `a: b: 1` the fault is that `a` has no value, though the tables would only balk at the second colon.
            return STARTS_FIELD[state] or not AFTER_FIELD_NAME.match(self.text, end)
        if kind == "LANGLE" and self.text.startswith("<<", start) and not STARTS_FIELD[state]:
            return not notices.opens_heredoc(self.text, start)
        return self.depth < MAX_DEPTH or kind not in ("LBRACE", "LANGLE")

    def _next_stop(self) -> int:
        index = bisect_left(self.stops, self.position)
        return self.stops[index] if index < len(self.stops) else len(self.text)

    def _shift(self, token: Token) -> None:
        kind, start, end = token
        if self.scalar_class is Compound and kind == "STRING" and self.shortcuts and not self.triple_quotes:
            # Strings that follow the second of a value are shifted as one.
            end = self.shortcuts.end_of_strings(self.text, end)
        self.states.append(SHIFTS[self.states[-1]][kind])
        self.spans.append((start, end))
        if end > self.position:
            self.position = end
        if kind in _OPENERS:
            self.position = body = end_of(REST_OF_LINE, self.text, end) if end > start else self.position
            self.brackets.append(OpenBracket(self.begin, start, body))
            self.begin = body
            self.depth += kind != "LSQUARE"
        elif kind in notices.KINDS and (notice := notices.for_token(self.text, token, STARTS_FIELD[self.states[-2]])):
            self.note(notice)

    def _take_finished_fields(self) -> bool:
        if not self.shortcuts:
            return False
        start = position = self.position
        items, room = self.brackets[-1].items, MAX_DEPTH - self.depth
        stop = self._next_stop() if self.stops else len(self.text)
        while self.reuse:
            position = self.reuse.take_fields(position, stop, room, items)
            # Stop where old fields can be used again, or where the edited field must be entered.
            boundary = min(stop, self.reuse.next_boundary(position))
            taken = self.shortcuts.take_fields(self.text, position, boundary, room, items)
            if taken == position:
                break
            position = taken
        else:
            position = self.shortcuts.take_fields(self.text, position, stop, room, items)
        self.position = self.begin = position
        return position > start

    def _take_numbers(self) -> None:
        if self.shortcuts and self.position <= self.begin:
            end = self.shortcuts.take_numbers(self.text, self.begin, self.brackets[-1].items)
            if end > self.begin:
                self.position = self.begin = end

    def _add_item(self, is_field: bool, first: tuple[int, int], value: tuple[int, int], end: int) -> None:
        """`first` is the span of the item's first symbol, which is its value if it has no name."""
        text, begin = self.text, self.begin
        start, name_end = first
        value_start, value_end = value
        is_unnamed = first == value
        if is_unnamed:
            name_end = start
        if end >= self.position:
            end = end_of(REST_OF_LINE if is_field else ITEM_TRAIL, text, end)
        parts = (text[begin:start], text[start:name_end], text[name_end:value_start])
        bracket, gap, closer = self._closed
        item: Scalar | Block
        if bracket.opener == value_start and bracket is not self.brackets[0]:
            if not closer and value_end == self.spans[-1][1]:
                end = value_end
            item = Block(*parts, text[value_start : bracket.body], bracket.items, gap, closer, text[value_end:end])
            self._closed = (self.brackets[0], "", "")
            if is_field and is_unnamed:
                self.note(notices.unnamed_message(start))
        else:
            item = self.scalar_class(*parts, text[value_start:value_end], text[value_end:end], end - begin)
        self.scalar_class = Scalar
        if self.flaw >= begin:
            item.flawed = True
        elif self.shortcuts and is_field and end - begin <= WINDOW:
            self.shortcuts.remember(text[begin:end], item)
        self.brackets[-1].items.append(item)
        self.begin = end
        if is_field and end > self.position:
            self.position = end

    def _root(self) -> Block:
        bracket = self.brackets[0]
        root = Block("", "", "", self.text[: bracket.body], bracket.items, self.text[self.begin :], "", "")
        root.flawed = self.flaw >= 0
        return root

"""Going on after a syntax error, by supplying the token that the tables want or passing over one they do not."""

import re
from typing import TYPE_CHECKING, Final

from pbtxt.diagnostics import Diagnostic, Fix, shorten
from pbtxt.syntax import mistakes, notices
from pbtxt.syntax.braces import BraceRepairs
from pbtxt.syntax.literals import is_string
from pbtxt.syntax.mistakes import error
from pbtxt.syntax.parser import AFTER_FIELD_NAME, STARTS_FIELD, Parser
from pbtxt.syntax.reuse import Reuse
from pbtxt.syntax.tables import SHIFTS
from pbtxt.syntax.tokens import CLOSERS, REST_OF_LINE, Token, end_of
from pbtxt.syntax.tree import MAX_DEPTH, Garbled, Scalar
from pbtxt.text import Edit

if TYPE_CHECKING:
    from pbtxt.syntax.fast.shortcuts import Shortcuts

_VALUES: Final = ("STRING", "NUMBER", "MINUS", "NAME", "HEREDOC", "PLACEHOLDER", "TEMPLATE")
_REST_OF_QUOTED: Final = r"""[^\s"'}>\]#](?:(?!: ")[^\n]){0,2000}"(?=[ \t}\],]*(?:\r?\n|\Z))"""
# An error this close after another on the same line is taken for its echo.
_ECHO: Final = 40
# Well past what anybody is shown. Errors that `--fix` mends do not count, so that it can mend them all.
MOST_ERRORS: Final = 2000
# Lines are searched only so far, since one may hold a whole graph.
_LONGEST_INDENT, _LINE_REACH = 500, 200
_TOKEN_SHOWN: Final = 40


class Recovering(Parser):
    """A parser that gives a tree for any text."""

    def __init__(
        self, text: str, triple_quotes: bool, shortcuts: Shortcuts | None, reuse: Reuse | None, repairs: BraceRepairs
    ) -> None:
        super().__init__(text, triple_quotes, shortcuts, reuse)
        self._repairs = repairs
        self.stops = sorted({*repairs.lost, *repairs.extra})
        # From these, `braces` works out by indentation where a brace is missing or extra, for a second parse.
        self.strays: list[int] = []
        self.unclosed = False
        self.gave_up = False
        self._last_error = -_ECHO
        self._error_count = 0

    def recover(self, token: Token) -> Token | None:
        kind, start, _ = token
        row = SHIFTS[self.states[-1]]
        at_field = STARTS_FIELD[self.states[-1]]
        if self._error_count >= MOST_ERRORS and not self.gave_up and kind != "END":
            return self._give_up(error("there are too many errors, so the rest is not read", start, start + 1))
        if kind in ("LBRACE", "LANGLE") and self.depth >= MAX_DEPTH:
            message = f"messages nest more than {MAX_DEPTH} deep here, which protobuf cannot read"
            return self._give_up(error(message, start, start + 1, "are closing braces missing above?"))
        if kind == "LANGLE" and not at_field and notices.opens_heredoc(self.text, start):
            return self._give_up(error("no line ends this here-document", start, start + 2))
        if self._rejoin_string(start):
            return None
        if kind == "JUNK":
            return self._junk(start, row)
        if at_field:
            return self._at_field(token)
        if "COLON" in row:
            return self._after_name(token)
        if "COMMA" in row:
            return self._after_list_item(token)
        return self._before_value(token, row)

    def _report(self, fault: Diagnostic, always: bool = False) -> None:
        last, self._last_error = self._last_error, max(fault.end, self.position)
        echo = fault.start - last < _ECHO and self.text.find("\n", min(last, fault.start), fault.start) < 0
        if (always or not echo) and not self.gave_up:
            self.faults.append(fault)
        self._error_count += not (fault.fix and fault.fix.safe)
        self.flaw = self.begin

    def _give_up(self, fault: Diagnostic) -> Token | None:
        self._report(fault, always=True)
        self.gave_up = True
        self.unclosed = False
        self.position = len(self.text)
        return None

    def _supply(self, kind: str, fault: Diagnostic) -> Token:
        self._report(fault)
        return kind, self.position, self.position

    def _skip(self, token: Token, expected: str) -> None:
        _, start, end = token
        self._report(error(f"expected {expected}, found {self._describe(token)}", start, end))
        self.position = end

    def _describe(self, token: Token) -> str:
        kind, start, end = token
        shown = self.text[start : min(end, start + _TOKEN_SHOWN + 1)]
        return "the end of the file" if kind == "END" else f"`{shorten(shown, _TOKEN_SHOWN)}`"

    def _same_line(self, start: int) -> bool:
        return self.text.find("\n", self.spans[-1][1], start) < 0

    def _is_value(self, token: Token) -> bool:
        return token[0] in _VALUES and not (token[0] == "NAME" and AFTER_FIELD_NAME.match(self.text, token[2]))

    def _junk(self, start: int, row: dict[str, int]) -> Token | None:
        kind, end, fault = mistakes.explain(self.text, start, self.triple_quotes)
        if kind == "STRING" and "COLON" in row and self._same_line(start):
            return self._after_name((kind, start, end))
        self._report(fault, always=fault.fix is not None and fault.fix.safe)
        self._last_error = end
        if kind in row:
            if kind != "COLON":
                self.scalar_class = Garbled
            return kind, start, end
        self.position = end
        return None

    def _rejoin_string(self, start: int) -> bool:
        """Read `a: "Either "near" or far"` as one string with quotes in it."""
        items, text, after = self.brackets[-1].items, self.text, self.begin
        if not items or not isinstance(last := items[-1], Scalar) or last.trail or not is_string(last.value):
            return False
        in_list = text[self.brackets[-1].opener] == "[" and len(self.brackets) > 1
        if in_list or not (rest := re.compile(_REST_OF_QUOTED).match(text, after)) or start > rest.end():
            return False
        hint = 'if the quote is part of the text, write \\"'
        self._report(error("this quote ends the string early: is it unescaped?", after - 1, after, hint))
        while not STARTS_FIELD[self.states[-1]]:
            del self.states[-1], self.spans[-1]
        end = end_of(REST_OF_LINE, text, rest.end())
        value, trail = last.value + rest[0], text[rest.end() : end]
        items[-1] = joined = Garbled(last.lead, last.name, last.joint, value, trail, last.width + end - after)
        joined.flawed = True
        self.position = self.begin = self._last_error = end
        self.scalar_class = Scalar
        return True

    def _at_field(self, token: Token) -> Token | None:
        kind, start, end = token
        text, brackets = self.text, self.brackets
        if len(brackets) > 1 and self._repairs.take_lost(start):
            return self._close_unclosed(start)
        if kind in ("RBRACE", "RANGLE") and (len(brackets) == 1 or start in self._repairs.extra):
            self.strays.append(start)
            fix = Fix(f"Remove `{text[start]}`", (Edit(start, end, ""),))
            self._report(error(f"this `{text[start]}` closes nothing", start, end, fix=fix))
            self.position = end
            return None
        if kind in SHIFTS[self.states[-1]]:
            return token
        if kind == "END" or (kind == "RSQUARE" and len(brackets) > 2 and text[brackets[-2].opener] == "["):
            self.unclosed = not self.gave_up
            return self._close_unclosed(start)
        if kind in ("RBRACE", "RANGLE"):
            opener = "{" if kind == "RANGLE" else "<"
            self._report(error(f"`{text[start]}` cannot close `{opener}`", start, end))
            return CLOSERS[opener], start, end
        self._skip(token, "a field name")
        return None

    def _close_unclosed(self, before: int) -> Token:
        """The block gets the blank lines up to the next token, so that a cursor there is inside it."""
        text, opener = self.text, self.brackets[-1].opener
        at = before if before == len(text) else max(text.rfind("\n", self.position, before) + 1, self.position)
        at = max(at, self.begin)
        bracket = text[opener] if text[opener : opener + 1] in ("<", "[") else "{"
        closer = {"{": "}", "<": ">", "[": "]"}[bracket]
        if text[at - 1] == "\n":
            line = text[text.rfind("\n", max(opener - _LONGEST_INDENT, 0), opener) + 1 : opener][:_LONGEST_INDENT]
            closer = line[: len(line) - len(line.lstrip(" \t"))] + closer + ("\r\n" if text[at - 2] == "\r" else "\n")
        fix = Fix(f"Insert `{closer.strip()}`", (Edit(at, at, closer),))
        last = self.faults[-1] if self.faults else None
        explained = last and last.rule == "syntax" and opener < last.start < self._end_of_line(opener)
        if not self.gave_up and not explained:
            self.faults.append(error(f"this `{bracket}` is never closed", opener, opener + 1, fix=fix))
        self._error_count += 1
        self.flaw = opener
        self.position = at
        return CLOSERS[bracket], at, at

    def _end_of_line(self, offset: int) -> int:
        end = self.text.find("\n", offset, offset + _LINE_REACH)
        return offset + _LINE_REACH if end < 0 else end

    def _after_name(self, token: Token) -> Token | None:
        name_start, name_end = self.spans[-1]
        name = shorten(self.text[name_start:name_end])
        if self._is_value(token) and self._same_line(token[1]):
            fix = Fix("Insert `:`", (Edit(name_end, name_end, ":"),))
            return self._supply("COLON", error(f"expected `:` after `{name}`", name_start, name_end, fix=fix))
        if self._indentation_shows_block(name_start):
            fix = Fix("Insert `{`", (Edit(name_end, name_end, " {"),))
            return self._supply("LBRACE", error(f"expected `{{` after `{name}`", name_start, name_end, fix=fix))
        return self._supply("COLON", error(f"expected `:` or `{{` after `{name}`", name_start, name_end))

    def _indentation_shows_block(self, name_start: int) -> bool:
        indent = self.text[self.begin : name_start].rpartition("\n")[2]
        if indent.strip(" \t") or (not indent and self.depth) or len(indent) > _LINE_REACH:
            return False
        body = re.compile(rf"[ \t\r]*+\n(?:{indent}[ \t].*+\n|\r?\n){{1,2000}}{indent}\}}")
        return body.match(self.text, self.position) is not None

    def _after_list_item(self, token: Token) -> Token | None:
        kind, start, end = token
        if kind in ("LBRACE", "LANGLE") or self._is_value(token):
            item_end = self.spans[-1][1]
            fix = Fix("Insert `,`", (Edit(item_end, item_end, ","),))
            return self._supply("COMMA", error("expected `,` between list items", start, end, fix=fix))
        if kind in ("COLON", "SEMICOLON", "LSQUARE"):
            self._skip(token, "`,` or `]`")
            return None
        return self._close_unclosed(start)

    def _before_value(self, token: Token, row: dict[str, int]) -> Token | None:
        kind, start, _ = token
        text = self.text
        last_start, last_end = self.spans[-1]
        previous = text[last_start:last_end]
        if "scalar_item" in row or "message_item" in row:
            return self._in_list(token, row)
        if kind in ("COLON", "MINUS") or (previous == "-" and kind == "STRING"):
            self._skip(token, "a value")
            return None
        self.scalar_class = Garbled
        found = f", found {self._describe(token)}" if self._same_line(start) else ""
        return self._supply("NUMBER", error(f"expected a value after `{previous}`{found}", last_start, last_end))

    def _in_list(self, token: Token, row: dict[str, int]) -> Token | None:
        """After `[` or a comma, with no item that fits."""
        kind, start, end = token
        last_start, last_end = self.spans[-1]
        ends_list = kind in ("END", "RSQUARE", "RBRACE", "RANGLE") or (kind == "NAME" and not self._is_value(token))
        if "RSQUARE" in row:
            if self._is_value(token):
                # Go on as if the colon were there.
                name_end = self.spans[-2][1]
                fix = Fix("Insert `:`", (Edit(name_end, name_end, ":"),))
                self._report(error("a list of scalars needs `:` before it", last_start, last_end, fix=fix))
                after_colon = SHIFTS[self.states[-2]]["COLON"]
                self.states[-1:] = [after_colon, SHIFTS[after_colon]["LSQUARE"]]
                self.spans.insert(-1, (name_end, name_end))
                return None
            if ends_list:
                return self._close_unclosed(start)
        elif ends_list or kind in ("LBRACE", "LANGLE") or last_start == last_end:
            del self.states[-1], self.spans[-1]
            if kind == "RSQUARE":
                fix = Fix("Remove the comma", (Edit(last_start, last_end, ""),), safe=True)
                self._report(error("a list cannot end with a comma", last_start, last_end, fix=fix), always=True)
            elif not ends_list:
                self._report(error("a list cannot mix messages and scalars", start, end))
                return self._close_unclosed(start)
            return None
        self._skip(token, "a list item")
        return None

"""JSON text as plain values that lose nothing, and the way back from a value to where it stands."""

import json
import re
from typing import Any

from pbtxt.diagnostics import Error, located
from pbtxt.schema.sketch import DEEPEST, FIELDS_SAMPLED, MESSAGES_SAMPLED, OBJECT, SCALAR, Seen, Sketch
from pbtxt.syntax.mistakes import SYNTAX
from pbtxt.text import BYTE_ORDER_MARK

# From the top: the position of a member in its object, or of an item in its array.
JsonPath = tuple[int, ...]
_GAP = re.compile(r"[ \t\r\n,:]*+")


class Number(str):
    """As it is written, since a float would round a 64-bit integer. Python also takes NaN and Infinity for numbers."""

    __slots__ = ()


class Members(list[tuple[str, Any]]):
    """An object's keys and values in order, with any key that repeats."""

    __slots__ = ()


_DECODER = json.JSONDecoder(object_pairs_hook=Members, parse_float=Number, parse_int=Number, parse_constant=Number)


class JsonText:
    def __init__(self, text: str) -> None:
        """Raises Error if it is not JSON."""
        self.text = text
        self._children: dict[int, list[tuple[int, int, int, int]]] = {}
        try:
            # A space in place of the mark keeps the offsets.
            self.value = _DECODER.decode(" " + text[1:] if text.startswith(BYTE_ORDER_MARK) else text)
        except json.JSONDecodeError as error:
            fault = SYNTAX.at(f"invalid JSON: {error.msg}", error.pos, error.pos + 1)
            raise Error(diagnostics=located(text, [fault])) from None
        except RecursionError:
            raise Error("the JSON nests too deeply") from None

    def sketch(self) -> Sketch:
        sketch: Sketch = {}
        _add(self.value, sketch, depth=1)
        return sketch

    def bracketed_names(self) -> set[str]:
        """The full names of its extensions and of the types of its Anys."""
        extensions = re.findall(r'"\[([\w.]++)\]"\s*+:', self.text)
        return {*extensions, *[url.rpartition("/")[2] for url in re.findall(r'"@type"\s*+:\s*+"([^"]*+)"', self.text)]}

    def span(self, path: JsonPath, of_key: bool = False) -> tuple[int, int]:
        """That of a member's key, or of its value. Of an object or array it is the opening bracket."""
        start = len(self.text) - len(self.text.lstrip(" \t\r\n" + BYTE_ORDER_MARK))
        key_start, key_end, end = start, start + 1, start + 1
        for position in path:
            key_start, key_end, start, end = self._spans_in(start)[position]
        if of_key:
            return key_start, key_end
        return start, start + 1 if self.text[start] in "{[" else end

    def _spans_in(self, opener: int) -> list[tuple[int, int, int, int]]:
        """Where each key and each value starts and ends. An array's item is its own key."""
        if opener not in self._children:
            spans = self._children[opener] = []
            start = self._skip_gap(opener + 1)
            while self.text[start] not in "}]":
                key_start, key_end = start, start + 1
                if self.text[opener] == "{":
                    key_end = _DECODER.raw_decode(self.text, start)[1]
                    start = self._skip_gap(key_end)
                end = _DECODER.raw_decode(self.text, start)[1]
                spans.append((key_start, key_end, start, end))
                start = self._skip_gap(end)
        return self._children[opener]

    def _skip_gap(self, offset: int) -> int:
        gap = _GAP.match(self.text, offset)
        assert gap
        return gap.end()


def _add(value: Any, sketch: Sketch, depth: int) -> None:
    for key, inner in value[:FIELDS_SAMPLED] if isinstance(value, Members) else ():
        name = key if key[:1] == "[" else re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), key)
        # Further in, one of each is enough.
        for each in inner[: MESSAGES_SAMPLED if depth < 2 else 1] if type(inner) is list else [inner]:
            seen = sketch.setdefault(name or " ", Seen())
            seen.count += 1
            seen.forms.add(OBJECT if isinstance(each, Members) else SCALAR)
            if depth < DEEPEST:
                _add(each, seen.inner, depth + 1)

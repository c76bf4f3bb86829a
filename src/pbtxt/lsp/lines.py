"""Between offsets and the protocol's positions, in time that does not grow with the document."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

# The protocol ends lines at these alone, unlike `str.splitlines`.
_LINE_END = re.compile(r"\r\n?|\n")
_CHUNK = 8192
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def _cut(text: str) -> tuple[list[str], list[int]]:
    """Runs of whole lines that make up a text, and how many line ends each holds."""
    chunks: list[str] = []
    start = 0
    while start < len(text) or not chunks:
        stop = text.find("\n", start + _CHUNK) + 1 or len(text)
        chunks.append(text[start:stop])
        start = stop
    return chunks, [each.count("\n") + ("\r" in each and each.count("\r") - each.count("\r\n")) for each in chunks]


def _has_lone_return(text: str, start: int, end: int) -> bool:
    return text.find("\r", start, end) >= 0 and text.count("\r", start, end) > text.count("\r\n", start, end + 1)


class Lines:
    """Immutable. `encoding` says what a column counts."""

    def __init__(self, text: str, encoding: str, cut: tuple[list[str], list[int]] | None = None) -> None:
        self.text = text
        self.encoding = encoding
        self._chunks, self._counts = cut or _cut(text)
        self._offsets = list(accumulate(map(len, self._chunks[:-1]), initial=0))
        self._numbers = list(accumulate(self._counts[:-1], initial=0))
        self._starts: dict[int, list[int]] = {}
        # The last column that was counted, so that many along one long line are counted once.
        self._counted = (-1, 0, 0)
        # The last offset whose line was found, with that line's number and start.
        self._last = (0, 0, 0)

    def edited(self, start: int, end: int, replacement: str) -> Lines:
        first, last = bisect_right(self._offsets, start) - 1, bisect_right(self._offsets, end)
        old, base = "".join(self._chunks[first:last]), self._offsets[first]
        chunks, counts = _cut(old[: start - base] + replacement + old[end - base :])
        chunks = self._chunks[:first] + chunks + self._chunks[last:]
        # Joining the chunks copies the text once, where slicing and adding would copy it twice.
        return Lines("".join(chunks), self.encoding, (chunks, self._counts[:first] + counts + self._counts[last:]))

    def _line_starts(self, chunk: int) -> list[int]:
        if (starts := self._starts.get(chunk)) is None:
            offset, ends = self._offsets[chunk], _LINE_END.finditer(self._chunks[chunk])
            starts = self._starts[chunk] = [offset, *[offset + each.end() for each in ends]]
        return starts

    def _units(self, text: str) -> int:
        codec, width = _CODECS[self.encoding]
        return len(text) if text.isascii() else len(text.encode(codec, "surrogatepass")) // width

    def offset(self, line: int, column: int) -> int:
        """A position past the end of its line, or of the text, stands for that end."""
        chunk = bisect_right(self._numbers, line) - 1
        starts, index = self._line_starts(chunk), line - self._numbers[chunk]
        if index >= len(starts):
            return len(self.text)
        start = starts[index]
        end = starts[index + 1] if index + 1 < len(starts) else len(self.text)
        prefix = self.text[start : min(end, start + column)].rstrip("\r\n")
        if prefix.isascii():
            return start + len(prefix)
        return start + bisect_left(range(len(prefix)), column, key=lambda count: self._units(prefix[:count]))

    def _line_at(self, offset: int) -> tuple[int, int]:
        """Its number and start. Counting on from the last offset is quicker than listing every line."""
        text = self.text
        last, number, start = self._last
        if last <= offset < last + _CHUNK and not _has_lone_return(text, last, offset):
            if ends := text.count("\n", last, offset):
                number, start = number + ends, text.rfind("\n", last, offset) + 1
        else:
            chunk = bisect_right(self._offsets, offset) - 1
            starts = self._line_starts(chunk)
            index = bisect_right(starts, offset) - 1
            number, start = self._numbers[chunk] + index, starts[index]
        self._last = (offset, number, start)
        return number, start

    def position(self, offset: int) -> tuple[int, int]:
        number, start = self._line_at(offset)
        column = offset - start
        if not self.text.isascii():
            line, done, column = self._counted
            done, column = (done, column) if line == start and abs(offset - done) < offset - start else (start, 0)
            column += self._units(self.text[done:offset]) - self._units(self.text[offset:done])
            self._counted = (start, offset, column)
        return number, column

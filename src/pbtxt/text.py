"""Spans, edits and line numbers. Offsets count the characters of a `str`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Final, NamedTuple

BYTE_ORDER_MARK: Final = "\ufeff"
MAX_BYTES: Final = 2**31 - 1
_CHUNK: Final = 2**20
# Slices are compared at once, and so far sooner than their elements one by one.
_STEPS: Final = (2**16, 2**12, 2**8, 2**4, 1)


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 become lone surrogates, which `encode` turns back."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def encoded_chunks(text: str) -> Iterator[bytes]:
    """In pieces, so that a large text is not held twice."""
    for start in range(0, len(text), _CHUNK):
        yield encode(text[start : start + _CHUNK])


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that do not overlap. Insertions at one offset keep their order."""
    return "".join(edited_pieces(text, edits))


def edited_pieces(text: str, edits: Iterable[Edit]) -> list[str]:
    pieces = []
    done = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], replacement]
        done = end
    pieces.append(text[done:])
    return pieces


def line_end_of(text: str) -> str:
    """The line end that a file uses, going by its first line."""
    return line_end_near(text, 0)


def line_end_near(text: str, offset: int) -> str:
    """That of the line at an offset or, on a last line that has none, of the one before."""
    end = text.find("\n", offset)
    end = text.rfind("\n") if end < 0 else end
    return "\r\n" if end > 0 and text[end - 1] == "\r" else "\n"


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def positions(text: str, offsets: Iterable[int]) -> dict[int, tuple[int, int]]:
    """The line and column, counted from 1, of each offset, in one pass over the text."""
    found = {}
    line, done = 1, 0
    start = 1 if text.startswith(BYTE_ORDER_MARK) else 0
    for offset in sorted(offsets):
        if breaks := text.count("\n", done, offset):
            line += breaks
            start = text.rfind("\n", done, offset) + 1
        found[offset] = (line, max(offset - start, 0) + 1)
        done = offset
    return found


def printable(text: str) -> str:
    """With control, direction and surrogate characters spelled out, so that they cannot drive a terminal."""
    if text.isprintable():
        return text
    return re.sub(
        r"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]", _spelled, text
    )


def _spelled(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code & 0xFF:02x}" if code < 0x100 or 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"


def common_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many elements two texts or lists start with alike, and how many of the others they end with alike."""
    most = min(len(old), len(new))
    head = tail = 0
    for step in _STEPS:
        while head + step <= most and old[head : head + step] == new[head : head + step]:
            head += step
    for step in _STEPS:
        while head + tail + step <= most and _before_end(old, tail, step) == _before_end(new, tail, step):
            tail += step
    return head, tail


def _before_end(elements: Sequence[object], distance: int, count: int) -> Sequence[object]:
    return elements[len(elements) - distance - count : len(elements) - distance]

"""The lines that formatting changes, found in linear time because both texts hold the same tokens."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from sys import intern

from pbtxt.text import Edit

# Old start and end, and new start and end, as line indexes.
Hunk = tuple[int, int, int, int]
_CONTEXT = 3
# What layout may add or remove.
_WEIGHTLESS = dict.fromkeys(map(ord, " \t\r\n\v\f,;:\\\ufeff\"'"))


def lines_of(text: str) -> list[str]:
    """Few lines of a large file are distinct, so equal ones are made one object."""
    return [intern(line[0]) for line in re.finditer(r"[^\n]*\n|[^\n]+", text)]


def hunks(old: list[str], new: list[str]) -> Iterator[Hunk]:
    """Two lines can be the same line only if as much that is not layout comes before each."""
    at = to = 0
    while at < len(old) or to < len(new):
        if at < len(old) and to < len(new) and old[at] == new[to]:
            at, to = at + 1, to + 1
            continue
        first, lead = (at, to), 0
        while at < len(old) or to < len(new):
            takes_old = at < len(old) and (to == len(new) or lead < 0 or (lead == 0 and _goes_first(old[at], new[to])))
            lead += _weight(old[at]) if takes_old else -_weight(new[to])
            at, to = at + takes_old, to + (not takes_old)
            if lead == 0 and at < len(old) and to < len(new) and old[at] == new[to]:
                break
        yield _trimmed(old, new, first[0], at, first[1], to)


@lru_cache(maxsize=4096)
def _weight(line: str) -> int:
    return len(line.translate(_WEIGHTLESS))


def _goes_first(old: str, new: str) -> bool:
    return not _weight(old) or bool(_weight(new))


def _trimmed(old: list[str], new: list[str], start: int, end: int, new_start: int, new_end: int) -> Hunk:
    while end > start and new_end > new_start and old[end - 1] == new[new_end - 1]:
        end, new_end = end - 1, new_end - 1
    return start, end, new_start, new_end


def line_edits(old: str, new: str) -> list[Edit]:
    """Small edits that turn one text into the other."""
    before, after = lines_of(old), lines_of(new)
    starts = list(accumulate(map(len, before), initial=0))
    edits = []
    for start, end, new_start, new_end in hunks(before, after):
        # Lines that pair up get an edit each, so that formatting a range can leave the others alone.
        pairs = [(at, at + 1, to, to + 1) for at, to in zip(range(start, end), range(new_start, new_end), strict=False)]
        paired = end - start == new_end - new_start and all(
            _weight(before[a]) == _weight(after[c]) for a, _, c, _ in pairs
        )
        for a, b, c, d in pairs if paired else [(start, end, new_start, new_end)]:
            edits.append(Edit(starts[a], starts[b], "".join(after[c:d])))
    return edits


def unified_diff(old: str, new: str, name: str) -> str:
    before, after = lines_of(old), lines_of(new)
    groups: list[list[Hunk]] = []
    for hunk in hunks(before, after):
        if groups and hunk[0] - groups[-1][-1][1] <= 2 * _CONTEXT:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    out = [f"--- {name}\n", f"+++ {name}\n"]
    for group in groups:
        lead, tail = min(_CONTEXT, group[0][0]), min(_CONTEXT, len(before) - group[-1][1])
        done = group[0][0] - lead
        spans = [(done, group[-1][1] + tail), (group[0][2] - lead, group[-1][3] + tail)]
        out.append("@@ -{} +{} @@\n".format(*[f"{start + (end > start)},{end - start}" for start, end in spans]))
        for start, end, new_start, new_end in group:
            out += (
                _marked(" ", before[done:start]),
                _marked("-", before[start:end]),
                _marked("+", after[new_start:new_end]),
            )
            done = end
        out.append(_marked(" ", before[done : done + tail]))
    return "".join(out)


def _marked(mark: str, lines: list[str]) -> str:
    text = mark.join(["", *lines])
    return text if text[-1:] in ("", "\n") else text + "\n\\ No newline at end of file\n"

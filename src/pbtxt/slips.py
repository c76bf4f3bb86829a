"""Which known name a strange one is a slip for. A wrong hint misleads, so a mere likeness gives none."""

import re
from collections.abc import Collection
from functools import lru_cache

_LONGEST_NAME = 200
# Among more candidates than this, those that cannot be near are dropped first.
_MANY = 200
_FEW = 20
_WORDS = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_]|[^\w]"
# A word this long may have two letters wrong.
_LONG_WORD = 5
# In a shorter word any change makes another, as `kernel_d` is to `kernel_h`.
_SHORTEST_WORD = 2
# And in a shorter one than this, so does one letter for another.
_SHORTEST_MISTYPED = 4
_PREFIX_LENGTHS = (1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 28, 32, 40, 48, 64, 96)


def nearest(name: str, candidates: Collection[str]) -> str | None:
    """The candidate that `name` is most likely a slip for."""
    if not candidates:
        return None
    from difflib import get_close_matches

    name = name[:_LONGEST_NAME]
    if len(candidates) > _MANY:
        candidates = _alike_at_an_end(name, candidates)
    by_letters = {_letters(candidate): candidate for candidate in candidates}
    if _letters(name) in by_letters:
        return by_letters[_letters(name)]
    alike = [by_letters[each] for each in get_close_matches(_letters(name), by_letters, n=5, cutoff=0.66)]
    return next((candidate for candidate in alike if _is_slip(name, candidate)), None)


def did_you_mean(name: str, candidates: Collection[str]) -> str:
    """What to add to a message that says a name is unknown."""
    near = nearest(name, candidates)
    return f"; did you mean `{near}`?" if near else ""


@lru_cache(maxsize=2**14)
def is_near(name: str, candidate: str) -> bool:
    """A quick test for many candidates. What `nearest` gives nearly always passes it."""
    if abs(len(name) - len(candidate)) > 2 or (name[:1] != candidate[:1] and name[-1:] != candidate[-1:]):
        return False
    edits = 2 if len(candidate) >= _LONG_WORD else 1
    return len(set(name) - set(candidate)) <= edits and _is_within(name.lower(), candidate.lower(), edits)


def is_plain_slip(name: str, meant: str) -> bool:
    """Whether it is one wrong keystroke, rather than a name that a fork or a later version may well have."""
    if _letters(name) == _letters(meant):
        return True
    written, right = _differing_words(name, meant)
    if not _is_within(written, right, 1) or len(right) < _SHORTEST_WORD:
        return False
    # `relu6_param` and `conv3d` are names of their own.
    if [*filter(str.isdigit, written)] != [*filter(str.isdigit, right)]:
        return False
    if len(written) < len(right) or sorted(written) == sorted(right):
        return True
    # So are `crelu_param` and `gelu_param`.
    if written[0] != right[0]:
        return False
    return len(written) > len(right) or len(right) >= _SHORTEST_MISTYPED


def _letters(name: str) -> str:
    return name.lower().replace("_", "")


def _differing_words(name: str, candidate: str) -> tuple[str, str]:
    """Words that the two share, such as `param` in `bn_param` and `mvn_param`, are no evidence."""
    first, second = ([word.lower() for word in re.findall(_WORDS, each)] for each in (name, candidate))
    while first and second and first[-1] == second[-1]:
        del first[-1], second[-1]
    while first and second and first[0] == second[0]:
        del first[0], second[0]
    return "".join(first), "".join(second)


def _is_slip(name: str, candidate: str) -> bool:
    written, meant = _differing_words(name, candidate)
    if len(written) == len(meant) == 1:
        # One digit or letter for another, as in `Conv4D`.
        return len(name) > 2
    letters = iter(meant)
    if written[:1] == meant[:1] and written[-1:] == meant[-1:] and all(letter in letters for letter in written):
        # An abbreviation, as `secs` is of `seconds`.
        return True
    # So that `DT_FLOAT32` finds `DT_FLOAT`, and `MatMulV2` finds `MatMul`.
    is_short_addition = not written or not meant
    return _is_within(written, meant, 2 if is_short_addition or max(len(written), len(meant)) >= _LONG_WORD else 1)


def _is_within(first: str, second: str, edits: int) -> bool:
    """Whether so many letters added, dropped, replaced or swapped with the next turn one into the other."""
    while first and first[:1] == second[:1]:
        first, second = first[1:], second[1:]
    if not first or not second or not edits:
        return max(len(first), len(second)) <= edits
    rests = [(first[1:], second), (first, second[1:]), (first[1:], second[1:])]
    if first[:2] == second[:2][::-1]:
        rests.append((first[2:], second[2:]))
    return any(_is_within(*rest, edits - 1) for rest in rests)


def _alike_at_an_end(name: str, candidates: Collection[str]) -> list[str]:
    """A slip leaves a name's start or its end as it was, and comparing those is far cheaper than difflib."""
    lowered, sizes = name.lower(), range(len(name) - 3, len(name) + 4)
    similar = {candidate.lower(): candidate for candidate in candidates if len(candidate) in sizes}
    by_start = by_end = list(similar)
    for length in _PREFIX_LENGTHS:
        start, end = lowered[:length], lowered[-length:]
        if len(by_start) > _FEW:
            by_start = [each for each in by_start if each.startswith(start)] or by_start[:_FEW]
        if len(by_end) > _FEW:
            by_end = [each for each in by_end if each.endswith(end)] or by_end[:_FEW]
    return [similar[each] for each in by_start[:_FEW] + by_end[:_FEW]]

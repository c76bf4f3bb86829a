import random

import pytest

from pbtxt.text import Edit, apply_edits, common_ends


@pytest.mark.parametrize("count", [0, 1, 3, 4000])
def test_edits_of_a_text_of_several_megabytes_land_where_they_belong(count):
    rng = random.Random(count)
    text = "".join(f"{at:07} " for at in range(500_000))
    bounds = sorted(rng.sample(range(len(text) + 1), 2 * count))
    edits = [Edit(start, end, rng.choice(["", "é"])) for start, end in zip(bounds[::2], bounds[1::2], strict=True)]
    kept = zip([0, *bounds[1::2]], [*bounds[::2], len(text)], [each.text for each in edits] + [""], strict=True)
    assert apply_edits(text, reversed(edits)) == "".join(text[start:end] + new for start, end, new in kept)


@pytest.mark.parametrize(
    ("old", "new", "ends"),
    [
        ("", "a", (0, 0)),
        ("aa", "aaa", (2, 0)),
        ("a" * 70_000 + "xb", "a" * 70_000 + "yyb", (70_000, 1)),
        ([1, 2], [2], (0, 1)),
    ],
    ids=["empty", "overlap", "long", "lists"],
)
def test_common_ends_never_overlap(old, new, ends):
    assert common_ends(old, new) == ends

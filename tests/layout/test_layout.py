from pathlib import Path

import pytest
from messages import sink_class

import pbtxt
from pbtxt.layout import standard
from pbtxt.layout.line_edits import unified_diff

CASES = sorted((Path(__file__).parent / "cases").glob("*.txtpb"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_standard_layout(path):
    text, expected = path.read_text(encoding="utf-8").split("# ---- formatted ----\n")
    assert pbtxt.format(text) == expected
    assert pbtxt.format(expected) == expected
    assert pbtxt.format(text.replace("\n", "\r\n")) == expected.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeffa:1", "a: 1\n"),
        ("a:1 # c\r\n\r\nb{\r\n}", "a: 1  # c\r\n\r\nb {\r\n}\r\n"),
        ("a:1 # last", "a: 1  # last\n"),
        ("a:1\n  ", "a: 1\n\n"),
        ("", ""),
    ],
)
def test_the_ends_of_lines_and_files(text, expected):
    assert pbtxt.format(text) == expected
    assert pbtxt.format(expected) == expected


@pytest.mark.parametrize(
    ("text", "line"), [("a: 1.2.3", 1), ("\ufeffa {\r\n\r\n b: }", 3), ("a: 1\n{ b: 2 }", 2), ("# txtpbfmt: sort\n", 1)]
)
def test_bad_input_is_refused_at_its_line(text, line):
    with pytest.raises(pbtxt.Error) as raised:
        pbtxt.format(text)
    assert [each.line for each in raised.value.diagnostics] == [line]


@pytest.mark.parametrize(
    "damage",
    [
        ("# c", ""),
        ("1", "2"),
        ('"x"', '"y"'),
        ("\\n", "\\t"),
        ("b:", "z:"),
        ("a {", "a {{"),
        ("b: 1\n", "b: 1\nb: 1\n"),
    ],
)
def test_the_proof_stops_a_layout_that_does_damage(monkeypatch, damage):
    honest = standard.lay_out
    monkeypatch.setattr(standard, "lay_out", lambda *arguments: honest(*arguments).replace(*damage))
    with pytest.raises(pbtxt.Error, match="nothing was written"):
        pbtxt.format('a {\n # c\n b: 1\n c: "x"\n d: "\\n"\n}\n')


@pytest.mark.parametrize(
    "damage",
    [("b: 777\n", "b: 778\n"), ("  b:", "  z:"), ("RED", "BLUE"), ("v: 555.5", "v: 555.6"), ("v: 7.5\n", "")],
)
def test_the_proof_sees_damage_among_many_like_fields(monkeypatch, damage):
    honest = standard.lay_out
    monkeypatch.setattr(standard, "lay_out", lambda *arguments: honest(*arguments).replace(*damage))
    blocks = "".join(f"a {{\n\tb: {at}\n\tc: RED\n}}\n" for at in range(1000))
    with pytest.raises(pbtxt.Error, match="nothing was written"):
        pbtxt.format(blocks + "".join(f"v: {at}.5\n" for at in range(1000)))


def test_a_directive_counts_at_the_end_of_a_long_header():
    header = "# licence\n" * 5000 + "# txtpbfmt: skip_all_colons\n"
    assert pbtxt.format(header + "a: {}\n") == header + "a {}\n"


def canonical(text):
    return pbtxt.format(text, canonical=True, type=sink_class())


def test_canonical_form_orders_fields_and_respells_values():
    text = "by_number { key: 2 } by_number { key: -1 value: 'a' } by_number { key: 2 value: 'é' } flag: t i32: 0x10"
    entries = 'by_number {\n  key: -1\n  value: "a"\n}\nby_number {\n  key: 2\n  value: "é"\n}\n'
    assert canonical(text) == "i32: 16\nflag: true\n" + entries


def test_comments_travel_with_their_fields():
    text = (
        "# licence\n\n# of jar\njar { # opens\n  grams: 0 # zero is not printed\n  label: 'x' # beside\n  # last\n}\n"
        "numbers: [1, # one\n 2]\n# of i32\ni32: 5\n# end\n"
    )
    assert canonical(text) == (
        "# licence\n\n# of i32\ni32: 5\nnumbers: 1  # one\nnumbers: 2\n"
        '# of jar\njar {  # opens\n  label: "x"  # beside\n  # zero is not printed\n  # last\n}\n# end\n'
    )


def test_a_header_stays_on_top_and_line_ends_stay():
    text = "# proto-message: Sink\r\nflag: true\r\ni32: 1\r\n"
    assert canonical(text) == "# proto-message: Sink\r\n\r\ni32: 1\r\nflag: true\r\n"


@pytest.mark.parametrize("text", ["gone: 1", "# txtpbfmt: off\ni32 : 1\n# txtpbfmt: on\n", "i32: ${x}"])
def test_canonical_form_refuses_to_lose_anything(text):
    with pytest.raises(pbtxt.Error):
        canonical(text)


def test_the_diff_shows_only_what_changes():
    old = "".join(f"a{at}: 1\n" for at in range(9)) + "b:2"
    assert unified_diff(old, pbtxt.format(old), "f") == (
        "--- f\n+++ f\n@@ -7,4 +7,4 @@\n a6: 1\n a7: 1\n a8: 1\n-b:2\n\\ No newline at end of file\n+b: 2\n"
    )


def test_an_any_of_a_known_type_stays_spelled_out_with_its_comments():
    text = "anything {\n  [type.googleapis.com/kitchen.Tap] {\n    flow: 1  # litres\n  }\n}\n"
    assert canonical(text) == text
    assert canonical('anything { type_url: "type.googleapis.com/kitchen.Tap" value: "\\010\\001" }') == text.replace(
        "  # litres", ""
    )


@pytest.mark.parametrize(
    ("url", "value"),
    [
        ("x/kitchen.Nope", r"\010\001"),
        ("a b/kitchen.Tap", r"\010\001"),
        ("kitchen.Tap", r"\010\001"),
        ("x/kitchen.Tap", r"\010\001\020\001"),
        ("x/kitchen.Tap", r"\010\002\010\001"),
        ("x/kitchen.Tap", r"\010"),
        ("x/kitchen.Sink", r"M\001\000\300\177"),
    ],
)
def test_an_any_that_would_not_read_back_the_same_stays_bytes(url, value):
    text = f'anything {{\n  type_url: "{url}"\n  value: "{value}"\n}}\n'
    assert canonical(text) == text

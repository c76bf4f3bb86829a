import pytest
from messages import sink_class

import pbtxt
from pbtxt.layout import standard
from pbtxt.layout.line_edits import unified_diff

LAYOUTS = [
    ("a:1;b:'x\"',c<d:2>", 'a: 1\nb: "x\\""\nc { d: 2 }\n'),
    ("a{\nb:{c:1}\n\n\n\nd{\n}}", "a {\n  b: { c: 1 }\n\n  d {\n  }\n}\n"),
    ("a:[1,2] b:[\n1,# one\n2] c[{d:1},{}]", "a: [1, 2]\nb: [\n  1,  # one\n  2\n]\nc [ { d: 1 }, {} ]\n"),
    ("a [\n{\nb:1}, {c:2}\n]", "a [\n  {\n    b: 1\n  },\n  { c: 2 }\n]\n"),
    ('a: "x" "y"', 'a:\n  "x"\n  "y"\n'),
    ('a { b: "x" "y" }', 'a {\n  b:\n    "x"\n    "y"\n}\n'),
    ("\n\n# top\n\n\n# of a\na:1 # beside\n# end", "# top\n\n# of a\na: 1  # beside\n# end\n"),
    ("a # one\n{ # two\n} # three", "# one\na {\n  # two\n}  # three\n"),
    ("a: - # sign\n 3 b: - 4", "a:\n  # sign\n  -3\nb: -4\n"),
    ("[ a . b ]:0x1F c:1.50f", "[a.b]: 0x1F\nc: 1.50f\n"),
    ("a{\nb:<<END\n  # kept {\nEND\nc:${x}}", "a {\n  b: <<END\n  # kept {\nEND\n  c: ${x}\n}\n"),
    ("%if x% a:%y%\n%end%", "%if x%\na: %y%\n%end%\n"),
    ("{a:1}{a:2}", "{ a: 1 }\n{ a: 2 }\n"),
    ("\ufeffa:1", "a: 1\n"),
    ("a:1 # c\r\n\r\nb{\r\n}", "a: 1  # c\r\n\r\nb {\r\n}\r\n"),
    ("a:1 # last", "a: 1  # last\n"),
    ("a:1\n  ", "a: 1\n\n"),
    ("", ""),
    (
        "a:1\n # txtpbfmt: off\n b : [ 1,0 ]\n # txtpbfmt: on\nc:1",
        "a: 1\n # txtpbfmt: off\n b : [ 1,0 ]\n # txtpbfmt: on\nc: 1\n",
    ),
    ("# why\n# txtpbfmt: off\nb : 1\n", "# why\n# txtpbfmt: off\nb : 1\n"),
]
DIRECTIVES = [
    ("disable", "a :  {{", "a :  {{"),
    ("expand_all_children", "a { b: 1 }", "a {\n  b: 1\n}\n"),
    ("skip_all_colons", "a: { b: 1 }", "a { b: 1 }\n"),
    ("preserve_angle_brackets", "a<b:1>", "a < b: 1 >\n"),
    ("smartquotes", "a: \"\\\"x\\\"\" b: 'it\\'s'", "a: '\"x\"'\nb: \"it's\"\n"),
    ("allow_triple_quoted_strings", 'a:"""x\n "y" """', 'a: """x\n "y" """\n'),
    ("allow_unnamed_nodes_everywhere", "a{\n{b:1}}", "a {\n  { b: 1 }\n}\n"),
    ("sort_fields_by_field_name", "m {\nb: 2\n# of a\na: 1\nb: 1\n}", "m {\n  # of a\n  a: 1\n  b: 2\n  b: 1\n}\n"),
    ("sort_repeated_fields_by_content", "m { b: 2 b: 1 a: [3, 1] b: 0 }", "m { b: 1 b: 2 a: [1, 3] b: 0 }\n"),
    ("sort_repeated_fields_by_content, reverse_sort", "m { b: 1 b: 2 }", "m { b: 2 b: 1 }\n"),
    ("sort_repeated_fields_by_subfield=n.id", "m { n { id: 2 } n { id: 1 } }", "m { n { id: 1 } n { id: 2 } }\n"),
    ("remove_duplicate_values_for_repeated_fields", "a: 1\na: 2\na: [1] # c\nb: 1", "a: 1\na: 2\n# c\nb: 1\n"),
    (
        "sort_repeated_fields_by_content, dns_sort_order",
        'm { h: "a.org" h: "b.x.com" h: "c.com" }',
        'm { h: "c.com" h: "b.x.com" h: "a.org" }\n',
    ),
    ("use_short_repeated_primitive_fields", "a: 1\na: [2]\nm { c: X c: Y }", "a: [1, 2]\nm { c: [X, Y] }\n"),
    (
        "use_short_repeated_primitive_fields",
        "a: 1 # one\na: 2\n# more\na: 3\na: 4\n\na: 5",
        "a: [\n  1,  # one\n  2\n]\n# more\na: [3, 4]\n\na: 5\n",
    ),
    ("wrap_strings_at_column=16", 'a: "one two  three four"', 'a:\n  "one two  "\n  "three four"\n'),
    ("wrap_strings_at_column=12", 'a: "<b>one two</b>"', 'a: "<b>one two</b>"\n'),
    ("wrap_strings_at_column=12, wrap_html_strings", 'a: "<b>one two</b>"', 'a:\n  "<b>one "\n  "two</b>"\n'),
    ("wrap_strings_at_column=8, wrap_strings_without_wordwrap", 'a: "abc\\ndef"', 'a:\n  "abc"\n  "\\nde"\n  "f"\n'),
    ("wrap_strings_after_newlines", 'a: "one\\ntwo\\n"', 'a:\n  "one\\n"\n  "two\\n"\n'),
    ("wrap_strings_at_column=10", 'a: ["one two three",\n"x"]', 'a: [\n  "one two three",\n  "x"\n]\n'),
    ("sort_fields_by_field_name, preserve_angle_brackets", "b<>\na<>", "a <>\nb <>\n"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *LAYOUTS,
        *[(f"# txtpbfmt: {name}\n{text}", f"# txtpbfmt: {name}\n{expected}") for name, text, expected in DIRECTIVES],
    ],
)
def test_standard_layout(text, expected):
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

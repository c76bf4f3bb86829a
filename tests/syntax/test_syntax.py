import re
from pathlib import Path

import pytest
from properties import GRAMMAR
from texts import structure

import pbtxt
from pbtxt.syntax import tables
from pbtxt.syntax.compile import tables_module
from pbtxt.syntax.fast import Run, Variant
from pbtxt.syntax.literals import quote_bytes, token_bytes
from pbtxt.syntax.parse import parse
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import apply_edits, decode

NEXT = 'node {\n  name: "next"\n}\n'


def test_the_tables_are_those_of_the_grammar():
    assert tables_module(GRAMMAR.read_text(encoding="utf-8")) == Path(tables.__file__).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "a: 1, b: 2; c <d: [1, -2.5e3f, 0x1F, 017, .5, - inf]>",
        "a [{}, <>] b: [] c []",
        "a: 'x' \"y\" # between\n 'z'",
        "[pkg.ext]: 1 [ host.com / path / pkg . Type ] {}",
        "a # one\n : # two\n - # three\n 3",
        'a: "\\a\\b\\f\\n\\r\\t\\v\\?\\\\\\\'\\"\\1\\x1\\X1f\\u00e9\\U0001F600"',
        "a:1 b{c:2}d:'x'e:3\v\f",
    ],
)
def test_valid_text_has_no_faults(text):
    assert parse(text).faults == []


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("a: «1.2.3»\n", "not a valid number"),
        ("a: «08»\n", "not a valid number"),
        ('a: «"x»\n', "no closing quote"),
        ('a { b: «"x» }\n', "no closing quote"),
        ("a: «“x”»\n", "typographic quotes"),
        ('a: "x«\\d»"\n', "not a valid escape"),
        ("«\xa0»a: 1\n", "U+00A0 NO-BREAK SPACE"),
        ("«//» note\n", "start with `#`"),
        ("a «=» 1\n", "unexpected `=`"),
        ('«a» "x"\n', "expected `:`"),
        ("«a»\n", "expected `:` or `{`"),
        ("a«:»\n", "expected a value"),
        ("a: [1«,»]\n", "cannot end with a comma"),
        ("a: [1 «2»]\n", "expected `,`"),
        ("a «[»1]\n", "needs `:`"),
        ("a: «[»1, 2\n", "never closed"),
        ("a { b: 1 «>»\n", "cannot close"),
        ('a: "say «"»this" now"\n', "unescaped"),
        ("a {\n  b «{»\n    c: 1\n  d: 2\n}\n", "never closed"),
        ("a {\n  b {\n    c «{»\n      d: 1\n  }\n}\n", "never closed"),
        ("a {\n  b «{» c { d: 1 }\n  e: 2\n}\n", "never closed"),
        ("a «{»\n  b: 1\n", "never closed"),
        ("a {\r\n\tb «{»\r\n\t\tc: 1\r\n}\r\n", "never closed"),
        ("a {\n  b: 1\n  «}»\n  c: 2\n}\n", "closes nothing"),
        ("a {\n  «b»\n    c: 1\n  }\n}\n", "expected `{`"),
    ],
)
def test_one_mistake_gives_one_error_and_the_rest_is_understood(marked, words):
    text = re.sub("[«»]", "", marked) + NEXT
    tree = parse(text)
    (error,) = tree.errors
    assert (error.start, error.end) == (marked.index("«"), marked.index("»") - 1)
    assert words in error.message
    assert SyntaxNode(tree.root).get("node").text_of("name") == "next"


def test_braces_lost_in_several_places_are_each_found_and_mended():
    whole = "a {\n  b {\n    c: 1\n  }\n}\n"
    tree = parse(whole.replace("  }\n", "") + whole + whole[:-2] + whole)
    assert apply_edits(tree.text, [edit for error in tree.errors for edit in error.fix.edits]) == whole * 4


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (NEXT.encode("utf-16"), "UTF-16"),
        (NEXT.encode("utf-16-be"), "UTF-16"),
        (b"\n<!DOCTYPE html>\n<html></html>", "HTML"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"),
        (b"a {\n<<<<<<< HEAD\n  b: 1\n=======\n  b: 2\n>>>>>>> other\n}\n", "merge conflict"),
        (b"<<<<<<< HEAD\n=======\nb: 2\n>>>>>>> other\n", "merge conflict"),
        (b"\n\t\n\x01x\x12\x04NoOp", "binary"),
        (b"\x1f\x8b\x08\x00\x00", "compressed"),
        (b'{\n  "node": []\n}', "JSON"),
        (b"# note\ra: 1\r", "carriage return"),
    ],
)
def test_what_is_not_text_format_gets_one_message(data, words):
    (finding,) = pbtxt.check(decode(data))
    assert words in finding.message


def test_text_with_a_stray_control_character_is_not_taken_for_binary():
    (finding,) = pbtxt.check(b'node {\n  name: "x"\x08\n  op: "NoOp"\n}\n')
    assert (finding.line, finding.column, finding.message) == (2, 12, "unexpected U+0008")


def test_nesting_is_limited_to_what_protobuf_reads():
    assert parse("a {" * 100 + "}" * 100).faults == []
    for text in ("a {" * 101 + "}" * 101, "a {\n" * 100_000):
        (error,) = parse(text).errors
        assert "more than 100 deep" in error.message


def test_a_shared_block_counts_at_its_own_depth():
    inner = 'b { c { d: "x" } }\n'
    assert "deep" in parse(inner + "a {\n" * 99 + inner + "}\n" * 99).errors[0].message


def test_repeats_are_shared_or_batched():
    # Long enough for shortcuts of its own. Small texts share theirs, which other tests may have worn out.
    text = "".join(f'node {{\n  name: "n{at}"  # note {at}\n  size: {at}\n}}\n' for at in range(1000))
    nodes = parse(text).root.items
    assert {type(each) for each in nodes[1:]} == {Variant}
    assert len({each.template for each in nodes[1:]}) == 1
    assert Run in map(type, parse("".join(f"v: {at}.5\n" for at in range(50))).root.items)


@pytest.mark.parametrize("last", ['"z"\n', '"z" # c\n "y"', '"C:\\temp"', '"open\n', '"z": 1', '"""x"""'])
def test_many_adjacent_strings_are_read_as_the_tables_read_them(last):
    text = "a: " + '"piece"\n' * 9 + last + "b: 1\n"
    fast, plain = parse(text), parse(text, shortcuts=False)
    assert (structure(fast.root), fast.faults) == (structure(plain.root), plain.faults)


def test_blocks_may_close_on_the_line_of_their_last_value():
    text = "b {\n  size: 7\n  rank: 0 }\n" * 20
    assert [each.text_of("rank") for each in SyntaxNode(parse(text).root).all("b")] == ["0"] * 20


def test_a_hash_in_a_string_is_no_comment_of_a_template():
    assert "no closing quote" in parse('m { a:"#"\r" b: 5 }').errors[0].message


def test_a_brace_in_a_comment_does_not_end_a_block():
    block = 'a { b: "{" } # }'
    for text in (block, block + " more: 1\n"):
        assert [each.name for each in parse(text).root.items] == ["a"]


def test_escapes_mean_what_the_specification_says():
    assert token_bytes(r'"\?\x4g\1234\777\u00e9\X41"') == b"?\x04gS4\xff\xc3\xa9A"
    for data in (bytes(range(128)), bytes(range(256)) * 9):
        assert token_bytes(quote_bytes(data)) == data


def test_a_long_string_is_checked_like_a_short_one():
    padding = "\\001" * 1000
    assert parse(f'a: "{padding}\\?\\\\"').faults == []
    assert "`\\d`" in parse(f'a: "{padding}\\d"').errors[0].message


def test_a_bar_is_no_part_of_a_type_url():
    assert parse("[a!b/c.D] {}").errors == []
    assert parse("[a|b/c.D] {}").errors != []


def test_a_byte_order_mark_between_like_blocks_is_an_error():
    blocks = [f'node {{\n  name: "n{at}"\n}}\n' for at in range(7)]
    text = "".join(blocks[:5]) + "\ufeff" + "".join(blocks[5:])
    assert [each.start for each in parse(text).errors] == [text.index("\ufeff")]


def test_a_field_may_be_named_like_a_hole():
    assert pbtxt.format("_0hole0_:1\n" * 30) == "_0hole0_: 1\n" * 30


@pytest.mark.parametrize(
    ("before", "rules"),
    [("a: ", []), ("a: [", []), ("a: 1 ", ["unfilled-placeholder"]), ("", ["unfilled-placeholder"])],
)
def test_a_reference_to_weights_must_be_a_value(before, rules):
    text = before + "${weights:a.weights:" + "0" * 64 + "}" + "]" * before.count("[")
    assert [each.rule for each in parse(text).faults] == rules


@pytest.mark.parametrize("between", ["\n", "\r\n", " "])
def test_entries_of_a_large_map_and_blocks_on_one_line_share_a_template(between):
    text = "".join(f'attr {{ key: "a{at}" value {{ i: {at} }} }}{between}' for at in range(500))
    entries = parse(text).root.items
    assert len({each.template for each in entries[5:]}) == 1
    assert structure(parse(text).root) == structure(parse(text, shortcuts=False).root)


def test_a_seam_inside_a_comment_or_string_divides_no_blocks():
    blocks = "".join(f" a {{ b: {at} }}" for at in range(300))
    for decoy in (" a { b: 1 } # txtpbfmt } a { b: 2 }\n", ' a { b: "} a {" }', " a { b: '} a {' }"):
        text = (blocks + decoy) * 4
        assert structure(parse(text).root) == structure(parse(text, shortcuts=False).root)


@pytest.mark.parametrize("shortcuts", [False, True])
def test_of_a_field_that_is_set_twice_the_last_value_is_read(shortcuts):
    text = "".join(f'node {{ name: "first" name: "n{at}" }}\n' for at in range(2000))
    nodes = SyntaxNode(parse(text, shortcuts=shortcuts).root).all("node")
    assert [each.text_of("name") for each in nodes] == [f"n{at}" for at in range(2000)]

"""What must hold for any input. The tests try a few seeds of each, and scripts/fuzz.py as many as time allows."""

import contextlib
import re
import shutil
import subprocess
import tempfile
from functools import cache
from itertools import pairwise
from pathlib import Path
from unittest import mock

import lark
from change_cases import random_changes, restyled
from lsprotocol import types
from messages import PROTOS, graph_texts, random_sink, sink_class
from texts import NAMES, SCALARS, SHRAPNEL, random_edit, spoiled_text, structure, valid_text

import pbtxt
from pbtxt import wire
from pbtxt.ide import actions, hover, navigation
from pbtxt.ide import structure as outline
from pbtxt.ide.completion import complete
from pbtxt.kinds.tensorflow import budget
from pbtxt.kinds.tensorflow.bundled import message_class
from pbtxt.kinds.tensorflow.catalogue import catalogue_with
from pbtxt.kinds.tensorflow.check_graphs import check_graph
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph
from pbtxt.kinds.tensorflow.context import Context
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.graph_parts import GraphParts
from pbtxt.kinds.tensorflow.nodes import NodeReader
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, function, library, node, source
from pbtxt.layout import proof
from pbtxt.layout.layout import lay_out
from pbtxt.layout.line_edits import line_edits
from pbtxt.layout.options import LayoutOptions
from pbtxt.lsp.documents import TextDocument
from pbtxt.message.binder import bind
from pbtxt.message.bridge import write_message
from pbtxt.message.change_message import change_message
from pbtxt.message.change_text import text_edits
from pbtxt.message.changes import Remove
from pbtxt.message.fields import message_info
from pbtxt.message.locate import Locator
from pbtxt.message.normalize import normalized
from pbtxt.message.source import Source
from pbtxt.schema.compiler import protoc_command, well_known_root
from pbtxt.schema.pool import DECODE_ERRORS, class_of
from pbtxt.settings import TYPE, Settings
from pbtxt.syntax.comments import all_comments
from pbtxt.syntax.parse import parse, reparse
from pbtxt.syntax.tables import TERMINALS
from pbtxt.syntax.tree import spell
from pbtxt.text import apply_edits, encode
from pbtxt.workspace import Workspace

WORKSPACE = Workspace(is_watching=True)
GRAMMAR = Path(__file__).parent.parent / "grammar" / "pbtxt.lark"
DIRECTIVES = [
    *("expand_all_children", "skip_all_colons", "preserve_angle_brackets", "smartquotes", "reverse_sort"),
    *("sort_fields_by_field_name", "sort_repeated_fields_by_content", "sort_repeated_fields_by_subfield=a"),
    *("remove_duplicate_values_for_repeated_fields", "wrap_strings_at_column=12", "wrap_strings_after_newlines"),
    *("dns_sort_order", "use_short_repeated_primitive_fields"),
]
LITERALS = [
    *("0", "-0", "1", "-1", "2", "010", "0x7fffffff", "2147483648", "-2147483649", "18446744073709551616", "1.0", "1f"),
    *(
        "1e400",
        "-inf",
        "nan",
        "Infinity",
        "t",
        "True",
        "TRUE",
        "RED",
        "CORK",
        '"x"',
        '""',
        "[]",
        "[1, 2]",
        "{}",
        '"\\x4"',
    ),
]
SINK_FIELDS = [
    *("i32: 1\n", "nope: 1\n", "gone: 1\n", "inner: 1\n", "numbers: 1\n", "colours: 1\n", "left: 1\n", "texts: 1\n"),
    *(
        "[kitchen.plug]: 1\n",
        "by_number: 1\n",
        "_0hole0_: 1\n",
        "numbers: [" + "1, " * 30 + "2]\n",
        "nope {\n  i32: 1\n}\n",
    ),
    *(
        "by_number { key:1 }\n",
        "by_name { key:1 }\n",
        'by_number {\n  key : 1\n  value: "x"\n}\n',
        "tap {\n  flow: 1\n}\n",
    ),
    *(
        "by_number: [{ key: 1 }, { key: 1 }]\n",
        'texts: "_0hole0_"\n',
        "# _0hole0_\nnumbers: 1\n",
        "children {\n  i32: _0hole0_\n}\n",
    ),
    "anything {\n  [type.googleapis.com/kitchen.Tap] {\n    flow: 1\n  }\n}\n",
    "Drawer {\n  spoons: 1\n}\n",
    'jar {\n  grams: 0\n  grams: 1\n  label: "x"\n}\n',
]


def as_bytes(message):
    return message.SerializePartialToString(deterministic=True)


@cache
def stock_lark():
    return lark.Lark(GRAMMAR.read_text(encoding="utf-8"), parser="lalr")


def tree_spells_any_text(rng):
    text = spoiled_text(rng)
    tree = parse(text)
    assert spell(tree.root) == text
    assert tree.root.width == len(text)
    assert all(0 <= fault.start <= fault.end <= len(text) + 1 for fault in tree.faults)


def shortcuts_change_no_tree(rng):
    text = spoiled_text(rng)
    fast, plain = parse(text), parse(text, shortcuts=False)
    assert (structure(fast.root), fast.faults) == (structure(plain.root), plain.faults)


def repetitive_sink_text(rng):
    """Near copies of fields and blocks, as the shortcuts want them, with the faults that real files have."""
    blocks = re.split(r"(?m)^(?=[\w\[])", pbtxt.dumps(random_sink(rng)))
    blocks += rng.sample(SINK_FIELDS, 3)
    text = ""
    for block in rng.sample(blocks, min(len(blocks), 4)):
        block = rng.choice(
            [block, block, "children {\n" + "".join(f"  {line}\n" for line in block.splitlines()) + "}\n"]
        )
        for _ in range(rng.choice([1, 2, 6, 30]) if len(block) < 600 else 1):
            values = list(re.finditer(r"(?m)(?<=: )[^ \n\[]+", block))
            if values and rng.random() < 0.3:
                value = rng.choice(values)
                new = rng.choice(LITERALS if rng.random() < 0.3 else ["1", "2", "7"])
                text += block[: value.start()] + new + block[value.end() :]
            else:
                text += rng.choice(["\ufeff", "# c\n", "\n"]) * (rng.random() < 0.03) + block
    return text


def shortcuts_change_no_layout(rng):
    text = rng.choice([spoiled_text, valid_text, repetitive_sink_text])(rng).replace("\r", "")
    fast, plain = parse(text), parse(text, shortcuts=False)
    assert fast.faults == plain.faults
    if not plain.errors:
        assert lay_out(fast.root, LayoutOptions()) == lay_out(plain.root, LayoutOptions())
        assert all_comments(fast.root) == all_comments(plain.root)
        assert proof.same_values(fast.root, plain.root, LayoutOptions())


def shortcuts_change_no_finding_and_no_byte(rng):
    if rng.random() < 0.7:
        text, descriptor = repetitive_sink_text(rng), sink_class().DESCRIPTOR
    else:
        text, descriptor = rng.choice(graph_texts()[:-40]) * rng.choice([1, 6]), message_class("GraphDef").DESCRIPTOR
        start, end, new = spoil_graph(rng, text)
        text = text[:start] + new + text[end:]
    fast, plain = (
        WORKSPACE.check(
            Source("txtpb", None, parse(text, shortcuts=each)), Settings().merged({TYPE: descriptor}), 10**6
        )
        for each in (True, False)
    )
    assert fast.diagnostics == plain.diagnostics
    # Runs of numbers are packed, which is another encoding of the same.
    assert as_bytes(class_of(descriptor).FromString(fast.data)) == as_bytes(class_of(descriptor).FromString(plain.data))


def loop_agrees_with_stock_lark(rng):
    text = spoiled_text(rng)
    ours = parse(text)
    try:
        fields = list(stock_lark().parse(text.removeprefix("\ufeff")).find_data("field"))
    except lark.LarkError:
        assert ours.errors
        return
    # We take `a: b {}` for a missing value, and not for a message without a name; and `#` before a lone CR for a fault.
    if not ours.foreign and not any(getattr(field.children[0], "data", "") == "message" for field in fields):
        assert ours.errors == []
        assert sorted(names_in(ours.root)) == sorted(str(field.children[0]) for field in fields)


def terminals_match_as_larks_own_do(rng):
    """On a valid token with any one character put in, and on shrapnel."""
    token = rng.choice([*SCALARS, *NAMES, "[a/b.c/d.E]", "<<END\nx\nEND", "a${x}b", '%a "b"%', "# c", " \t"])
    at = rng.randint(0, len(token))
    texts = [token[:at] + chr(code) + token[at:] for code in range(128)]
    for terminal in stock_lark().terminals:
        ours, theirs = re.compile(TERMINALS[terminal.name]), re.compile(terminal.pattern.to_regexp())
        for text in [*texts, "".join(rng.choices(SHRAPNEL, k=5))]:
            found, expected = ours.match(text), theirs.match(text)
            assert (found and found.end()) == (expected and expected.end()), (terminal.name, text)


def names_in(block):
    for field in block.fields():
        yield from [] if block.is_list else [field.name or field.value]
        yield from names_in(field) if hasattr(field, "items") else ()


def reparse_equals_a_fresh_parse(rng):
    text = rng.choice([spoiled_text(rng), rng.choice(graph_texts())])
    tree = parse(text)
    for _ in range(4):
        start, end, new = random_edit(rng, text)
        text = text[:start] + new + text[end:]
        tree, fresh = reparse(tree, text, start, end, start + len(new)), parse(text)
        assert (structure(tree.root), tree.faults) == (structure(fresh.root), fresh.faults)


def format_is_stable_and_keeps_everything(rng):
    text = valid_text(rng)
    formatted = pbtxt.format(text)
    assert pbtxt.format(formatted) == formatted
    assert re.findall(r"# c\w+", formatted) == re.findall(r"# c\w+", text)
    assert pbtxt.format(text.replace("\n", "\r\n") + "\r\n") == pbtxt.format(text + "\n").replace("\n", "\r\n")
    assert apply_edits(text, line_edits(text, formatted)) == formatted


def directives_are_stable_and_keep_comments(rng):
    text = f"# txtpbfmt: {', '.join(rng.sample(DIRECTIVES, 2))}\n\n{valid_text(rng)}"
    formatted = pbtxt.format(text)
    assert pbtxt.format(formatted) == formatted
    assert sorted(re.findall(r"# c\w+", formatted)) == sorted(re.findall(r"# c\w+", text))


def messages_survive_text_and_binary(rng):
    message = random_sink(rng)
    text = pbtxt.dumps(message)
    for spelled in (
        text,
        " ".join(text.split("\n")),
        text.replace("\n", "\r\n"),
    ):
        assert as_bytes(pbtxt.loads(spelled, sink_class())) == as_bytes(message)
    assert as_bytes(pbtxt.loads(as_bytes(message), sink_class(), path="sink.binpb")) == as_bytes(message)


def slices_give_the_bytes_of_the_whole(rng):
    """In any order, with fields that come twice or are unknown, and with damage."""
    message = random_sink(rng) if rng.random() < 0.5 else pbtxt.loads(rng.choice(graph_texts()))
    fields = re.split(r"(?m)^(?=[\w\[])", pbtxt.dumps(message))
    fields = rng.choices(fields, k=rng.randint(1, 8)) if rng.random() < 0.7 else rng.sample(fields, len(fields))
    data = bytearray(b"".join(bind(parse(each), message.DESCRIPTOR)[0] for each in fields))
    for at in rng.sample(range(len(data)), min(len(data), rng.choice([0, 0, 1]))):
        data[at] = rng.randrange(256)

    def outcome(write):
        with contextlib.suppress(wire.Malformed, *DECODE_ERRORS):
            return write(bytes(data))

    sliced = outcome(
        lambda each: b"".join(normalized(each, message_info(message.DESCRIPTOR), rng.choice([1, 20, 200])))
    )
    assert sliced == outcome(lambda each: as_bytes(type(message).FromString(each)))


def canonical_form_keeps_comments(rng):
    message = random_sink(rng)
    lines = pbtxt.dumps(message).split("\n")
    for index in rng.sample(range(len(lines)), min(len(lines), 6)):
        lines[index] = rng.choice(
            [f"{lines[index]} # c{index}", f"# c{index}\n{lines[index]}", f"# c{index}\n\n{lines[index]}"]
        )
    text = "\n".join(lines) + rng.choice(["", "\nnumbers: [ # cx\n]", "\ncounts: [1, # cy\n 2] # cz"])
    formatted = pbtxt.format(text, canonical=True, type=sink_class())
    assert as_bytes(pbtxt.loads(formatted, sink_class())) == as_bytes(pbtxt.loads(text, sink_class()))
    assert sorted(re.findall(r"# c\w+", formatted)) == sorted(re.findall(r"# c\w+", text))
    assert pbtxt.format(formatted, canonical=True, type=sink_class()) == formatted
    assert all_comments(parse(pbtxt.format(formatted)).root) == all_comments(parse(formatted).root)


def text_and_message_change_alike(rng):
    message = random_sink(rng)
    text, changes = restyled(rng, message), list(random_changes(rng, message))
    edits = sorted(text_edits(Locator(parse(text), message.DESCRIPTOR), changes), key=lambda edit: edit[:2])
    assert all(first.end <= second.start for first, second in pairwise(edits))
    changed = parse(apply_edits(text, edits))
    assert not changed.errors
    change_message(message, changes)
    data, faults = bind(changed, message.DESCRIPTOR)
    assert {fault.rule for fault in faults} <= {"missing-field"}
    assert as_bytes(sink_class().FromString(data)) == as_bytes(message)
    if not any(isinstance(change, Remove) for change in changes):
        assert len(all_comments(changed.root)) == len(all_comments(parse(text).root))
    assert "\r\n" not in text or not re.search("(?<!\r)\n", changed.text)


def document_reads_as_its_text_does(rng):
    """However many edits are still to be written into it."""
    message = random_sink(rng)
    document = pbtxt.parse(restyled(rng, message), rng.choice([sink_class(), None]))
    paths = ["numbers", "texts", "children", "inner", "by_name", "by_number", "i32", "tap"]
    holders, fields = [document], []
    for _ in range(30):
        with contextlib.suppress(pbtxt.Error):
            holder = rng.choice(holders)
            fields += holder.find_all(rng.choice(paths))
            holders += holder.find_all(rng.choice(["children", "inner"]))
            match rng.randrange(6):
                case 0:
                    holder.add("children", {"numbers": [1, 2], "inner": {"i32": 3}})
                case 1:
                    holder["numbers"] = list(range(rng.randrange(4)))
                case 2:
                    holder["inner.inner.i32"] = rng.randrange(9)
                case 3 if fields:
                    rng.choice(fields).delete()
                case 4 if fields:
                    field = rng.choice(fields)
                    field.value = field.value
                case 5 if fields:
                    field = rng.choice(fields)
                    assert str(field).partition("\n")[0] in document.text.split("\n")[field.line - 1]
    fresh = pbtxt.parse(document.text, sink_class() if document.type else None)
    assert not parse(document.text).errors
    assert repr([sorted_keys(document.get(path)) for path in paths]) == repr(
        [sorted_keys(fresh.get(path)) for path in paths]
    )


def sorted_keys(value):
    if isinstance(value, dict):
        return {key: sorted_keys(value[key]) for key in sorted(value)}
    return list(map(sorted_keys, value)) if isinstance(value, list) else value


def damaged_binary_is_read_or_refused(rng):
    is_graph = rng.random() < 0.6
    data = bytearray(as_bytes(pbtxt.loads(rng.choice(graph_texts())) if is_graph else random_sink(rng)))
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randint(0, len(data))
        data[at : at + rng.choice([0, 1, 1, 1, 9])] = rng.randbytes(rng.choice([0, 1, 1, 1]))
    try:
        pbtxt.check(bytes(data))
        message = pbtxt.loads(bytes(data), None if is_graph else sink_class())
        text = b"".join(write_message(message, "txtpb"))
    except pbtxt.Error:
        return
    if message.IsInitialized():
        assert as_bytes(pbtxt.loads(text.decode(), type(message))) == as_bytes(message)
        with contextlib.suppress(pbtxt.Error):
            as_json = b"".join(write_message(message, "json"))
            again = pbtxt.loads(as_json, type(message))
            assert as_bytes(again) == as_bytes(message) or (
                b"@type" in as_json and again.ByteSize() == message.ByteSize()
            )


def spoil_graph(rng, text):
    """An edit that often leaves the syntax whole."""
    words = list(re.finditer(r'"[^"\n]*"|\b\w+\b', text))
    if not words or rng.random() < 0.4:
        return random_edit(rng, text)
    word = rng.choice(words)
    alike = [
        each[0]
        for each in words
        if (each[0][0] == '"') == (word[0][0] == '"') and each[0].isdigit() == word[0].isdigit()
    ]
    return *word.span(), rng.choice(
        [*rng.sample(alike, min(len(alike), 6)), "-1", "99999999999", "😀", "\r\n", "\r", '"^x"', '""']
    )


def edited_document_equals_a_fresh_one(rng):
    encoding = rng.choice(["utf-8", "utf-16", "utf-32"])
    text = rng.choice(graph_texts()).replace("\n", rng.choice(["\n", "\r\n"])).replace("·", "😀")
    path = str(Path(tempfile.gettempdir(), "nowhere", "graph.pbtxt"))
    document = TextDocument(WORKSPACE, "uri", path, text, 0, encoding)
    document.analyse(document.current)
    for number in range(1, 5):
        changes = []
        for _ in range(rng.choice([1, 1, 3])):
            start, end, new = spoil_graph(rng, text)
            start, end = (at - (text[at - 1 : at + 1] == "\r\n") for at in (start, end))
            where = types.Range(*(position_of(text, at, encoding) for at in (start, end)))
            text = text[:start] + new + text[end:]
            partial, whole = (
                types.TextDocumentContentChangePartial(where, new),
                types.TextDocumentContentChangeWholeDocument(text),
            )
            changes.append(rng.choice([partial, partial, whole]))
        document.change(changes, number)
        use_every_feature(rng, document.current.editor(document.report), only_completion=True)
        snapshot, fresh = document.analyse(document.current), TextDocument(WORKSPACE, "uri", path, text, 0, encoding)
        assert snapshot.text == text
        assert structure(snapshot.tree.root) == structure(fresh.current.tree.root)
        assert snapshot.report.diagnostics == fresh.analyse(fresh.current).report.diagnostics
        use_every_feature(rng, snapshot)


def calling_graph(rng):
    """Functions that call each other, perhaps in circles, on many shapes."""
    count, circles = rng.choice([1, 3, 25]), rng.choice([0, 0.1])
    functions = []
    for at in range(count):
        callee = f"f{rng.randrange(count)}" if rng.random() < circles else f"f{at + 1}"
        functions.append(
            function(node("n", callee, "a", field="node_def"), 'ret { key: "r" value: "n:r:0" }', f"f{at}")
        )
    product = node("n", "MatMul", "a", "a", field="node_def", T=FLOAT)
    functions.append(function(product, 'ret { key: "r" value: "n:product:0" }', f"f{count}"))
    calls = [
        source(f"x{at}", at, at + (rng.random() < 0.2)) + node(f"c{at}", f"f{rng.randrange(count)}", f"x{at}")
        for at in range(rng.choice([2, 41]))
    ]
    return library(*functions, call="".join(calls) + node("parts", "Unpack", "x", T=FLOAT, num="i: 70"))


def server_and_command_agree_across_calls(rng):
    text, path = calling_graph(rng), str(Path(tempfile.gettempdir(), "nowhere", "graph.pbtxt"))
    # A small budget is run out of often.
    with mock.patch.object(budget, "BASE_STEPS", rng.choice([0, 2000, budget.BASE_STEPS])):
        document = TextDocument(WORKSPACE, "uri", path, text, 0, "utf-16")
        for number in range(1, 5):
            document.analyse(document.current)
            spot = rng.choice(
                list(re.finditer(r'(?<=size: )\d+|(?<=op: "f)\d+|(?<=i: )\d+', text))[-rng.choice([4, 999]) :]
            )
            text = text[: spot.start()] + str(rng.choice([0, 1, 2, 900])) + text[spot.end() :]
            document.change([types.TextDocumentContentChangeWholeDocument(text)], number)
            report = document.analyse(document.current).report
            assert report.located(report.with_fixes(report.diagnostics)) == pbtxt.check(text)


def random_node(rng, names, name=None):
    """Mostly sound, and now and then in a loop, a cycle, or with a name that is taken or missing."""
    name = name or (rng.choice(names) if names and rng.random() < 0.03 else f"n{rng.randrange(200)}")
    inputs = [rng.choice(names) if names and rng.random() < 0.93 else "missing" for _ in range(2)]
    op = rng.choice(["Placeholder", "Relu", "Relu", "AddV2", "AddV2"] * rng.choice([1, 5]) + ["Merge", "NextIteration"])
    if op == "Placeholder" or not names:
        return name, source(name, rng.choice([2, 3]))
    count = {"N": "i: 2"} if op == "Merge" else {}
    return name, node(name, op, *inputs[: 1 + (op in ("AddV2", "Merge"))], T=FLOAT, **count)


def nodes_that_an_edit_cannot_reach_stay_right(rng):
    nodes, graph, catalogue = [], None, catalogue_with([], None)
    context = Context(catalogue, "tensorflow", None, "")
    for step in range(16):
        at = len(nodes) if step < 6 else rng.randint(0, len(nodes))
        names, replaced = [name for name, _ in nodes], rng.choice([0, 1, 1])
        own = names[at] if replaced and at < len(names) and rng.random() < 0.7 else None
        new = random_node(rng, names if rng.random() < 0.2 else names[:at], own)
        nodes[at : at + replaced] = [new] * (step < 6 or rng.random() < 0.8)
        if step > 6 and nodes and rng.random() < 0.2:
            nodes.insert(rng.randrange(len(nodes)), nodes.pop())
        data = as_bytes(pbtxt.loads("".join(text for _, text in nodes), "tensorflow.GraphDef"))
        graph, fresh = Graph(data, catalogue, graph), Graph(data, catalogue)
        assert what_nodes_see(graph.body) == what_nodes_see(fresh.body)
        assert check_graph(graph, EmbeddedGraph(data), context) == check_graph(fresh, EmbeddedGraph(data), context)


def edited_bytes_divide_as_fresh_ones_do(rng):
    def record():
        chunk = as_bytes(message_class("NodeDef")(name=rng.choice(["", "a", "\n\0"]), op=rng.choice(["", "b"])))
        return wire.delimited(rng.choice([b"\x0a"] * 4 + [b"\x12", b"\x22"]), chunk * rng.choice([1, 1, 2]))

    def divided(parts):
        return [(each.name, each.spec.op) for each in parts.nodes], parts.library(), parts.versions()

    records, parts, reader = [], None, NodeReader(in_function=False)
    for _ in range(12):
        at = rng.randint(0, len(records))
        records[at : at + rng.choice([0, 0, 1, 3])] = [record() for _ in range(rng.choice([0, 1, 1, 4]))]
        parts = GraphParts(b"".join(records), reader, parts)
        assert divided(parts) == divided(GraphParts(b"".join(records), reader, None))


def what_nodes_see(body):
    seen = [(each.tensors, each.dangling, each.outputs.tensors) for each in body.evaluations]
    return seen, body.names, body.cycles, {name: each.tensors for name, each in body.outputs.items()}


def position_of(text, offset, encoding):
    lines = re.split(r"\r\n|\r|\n", text[:offset])
    width = {"utf-8": 1, "utf-16": 2, "utf-32": 4}[encoding]
    return types.Position(len(lines) - 1, len(lines[-1].encode(encoding + "-le" * (width > 1))) // width)


def use_every_feature(rng, snapshot, only_completion=False):
    size = len(snapshot.text)
    for offset in [rng.randint(0, size) for _ in range(4)]:
        cursor, items, _ = complete(snapshot, offset)
        assert not items or (
            cursor.start <= offset <= cursor.end and "\n" not in snapshot.text[cursor.start : cursor.end]
        )
        if only_completion:
            continue
        if found := hover.hover(snapshot, offset):
            assert found[0].strip() and found[1][0] <= offset <= found[1][1]
        spans = outline.selections(snapshot, offset)
        assert all(outer[0] <= inner[0] <= offset <= inner[1] <= outer[1] for outer, inner in pairwise(spans))
        names_lead_somewhere(snapshot, offset)
    if not only_completion:
        assert all(0 <= at <= 2000 and label for at, label in hover.inlay_hints(snapshot, 0, 2000))
        assert all(first.span[1] <= second.span[0] for first, second in pairwise(outline.outline(snapshot)))
        assert all("\n" in snapshot.text[start : end + 1] for (start, end), _ in outline.folds(snapshot, 50))
        tokens = outline.tokens(snapshot, 0, 2000)
        assert all(first.end <= second.start for first, second in pairwise(tokens))
        for action in actions.actions(snapshot, rng.randint(0, size), size):
            assert snapshot.tree.errors or not parse(apply_edits(snapshot.text, action.fix.edits)).errors


def names_lead_somewhere(snapshot, offset):
    uses = navigation.references(snapshot, offset)
    definitions = [each for each in uses if each.mention.defines]
    if not definitions:
        return
    assert navigation.definition(snapshot, offset) == definitions[0].span
    assert all(each.mention.symbol.name in each.node.scalar() for each in uses) or snapshot.report.diagnostics
    with contextlib.suppress(pbtxt.Error):
        renamed = apply_edits(snapshot.text, navigation.rename(snapshot, offset, "Fresh"))
        assert renamed.count("Fresh") == (len(uses) if len(definitions) == 1 else 1)


def protoc(mode, data):
    # A native protoc starts far sooner than ours.
    program = ["protoc"] if shutil.which("protoc") else protoc_command()
    includes = [f"-I{PROTOS}", f"-I{well_known_root()}"]
    command = [*program, *includes, f"--{mode}=kitchen.Sink", "kitchen.proto"]
    return subprocess.run(command, input=data, capture_output=True, check=False)


def printer_agrees_with_protoc(rng):
    message = random_sink(rng, ascii_only=True)
    # protoc leaves an Any as bytes.
    packed = r'( *)type_url: "(.*)"\n *value: "\\010\\001"\n'
    theirs = re.sub(packed, r"\1[\2] {\n\1  flow: 1\n\1}\n", protoc("decode", as_bytes(message)).stdout.decode())
    assert pbtxt.dumps(message) == theirs


def binder_agrees_with_protoc(rng):
    text = pbtxt.dumps(random_sink(rng))
    for _ in range(rng.choice([0, 1, 1, 2])):
        values = list(re.finditer(r"(?m)(?<=: ).+$|^ *\w+: .*\n", text))
        if values and rng.random() < 0.7:
            value = rng.choice(values)
            start, end, new = *value.span(), value[0] * 2 if value[0][-1] == "\n" else rng.choice(LITERALS)
        else:
            start, end, new = random_edit(rng, text)
        text = text[:start] + new + text[end:]
    theirs = protoc("encode", encode(text))
    # protoc only warns of these, but then no parser reads what it wrote.
    is_valid = theirs.returncode == 0 and not re.search(rb"missing required|'pantry.*invalid UTF-8", theirs.stderr)
    try:
        message = pbtxt.loads(text, sink_class())
    except pbtxt.Error:
        assert not is_valid or parse(text).foreign
    else:
        assert is_valid or "<<END" in text or text.startswith("\ufeff")
        assert not is_valid or as_bytes(message) == as_bytes(sink_class().FromString(theirs.stdout))


QUICK = [
    tree_spells_any_text,
    shortcuts_change_no_tree,
    shortcuts_change_no_layout,
    shortcuts_change_no_finding_and_no_byte,
    loop_agrees_with_stock_lark,
    terminals_match_as_larks_own_do,
    reparse_equals_a_fresh_parse,
    format_is_stable_and_keeps_everything,
    directives_are_stable_and_keep_comments,
    messages_survive_text_and_binary,
    slices_give_the_bytes_of_the_whole,
    canonical_form_keeps_comments,
    text_and_message_change_alike,
    document_reads_as_its_text_does,
    damaged_binary_is_read_or_refused,
    edited_document_equals_a_fresh_one,
    server_and_command_agree_across_calls,
    nodes_that_an_edit_cannot_reach_stay_right,
    edited_bytes_divide_as_fresh_ones_do,
]
WITH_PROTOC = [printer_agrees_with_protoc, binder_agrees_with_protoc]

"""Editor features on snippets, in which `‸` marks the cursor."""

import re
from pathlib import Path

import pytest
from messages import EXAMPLES, PROTOS, example

import pbtxt
from pbtxt.ide import actions, hover, navigation, structure
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, INT, X, function, library, node, op, relu, source
from pbtxt.lsp.documents import TextDocument
from pbtxt.syntax.parse import parse
from pbtxt.syntax.view import SyntaxNode
from pbtxt.tensorflow import loads
from pbtxt.text import apply_edits
from pbtxt.workspace import Workspace

TWO = node("h", "Placeholder", dtype="type: DT_HALF") + node("i", "Placeholder", dtype=INT)
SINK = "# proto-file: kitchen.proto\n# proto-message: Sink\n"


def opened(marked, folder):
    return TextDocument(
        Workspace(is_watching=True), "uri", str(folder / "file.pbtxt"), marked.replace("‸", ""), 1, "utf-16"
    )


def at_cursor(marked, folder=PROTOS):
    document = opened(marked, folder)
    return document.analyse(document.current), marked.find("‸")


def complete(marked, folder=PROTOS):
    document = opened(marked, folder)
    return document.current.complete(document.analyse(document.current).report, marked.find("‸"))


def items(marked, **options):
    return complete(marked, **options)[1]


def labels(marked, **options):
    return [item.label for item in items(marked, **options)]


@pytest.mark.parametrize(
    ("marked", "first"),
    [
        ("‸", ["node", "op"]),
        ("node {\n  ‸", ["name", "op", "input"]),
        ('node {\n  name: "a"\n  o‸\n  input: "x"\n}\n', ["op"]),
        (TWO + 'node { name: "y" op: "Relu" input: "h" ‸ }', ["T", "attr", "input"]),
        ('node {\n  op: "rel‸\n}\n', ["Relu", "Relu6"]),
        ('node { op: "Rel‸ input: "x" }', ["Relu"]),
        ('node { op: "Concat‸" }', ["ConcatV2", "Concat"]),
        ('node { op: "GatherV2" attr { key: "Tindices" value { type: ‸ } } }', ["DT_INT32", "DT_INT64"]),
        ("node { op: ‸ }", ["Placeholder", "Const"]),
        (library(function(name="halve"), call='node { op: "‸" }'), ["halve"]),
        (
            'node {\n  op: "Conv2D"\n  attr { key: "T" }\n  attr {\n    key: "‸',
            ["strides", "padding", "use_cudnn_on_gpu"],
        ),
        ('node { attr { key: "‸" } op: "Relu" }', ["T"]),
        ('node { op: "Conv2D" attr { key: "strides" value { ‸ } } }', ["list"]),
        (TWO + 'node { op: "Relu" input: "h" attr { key: "T" value { type: ‸ } } }', ["DT_HALF", "DT_FLOAT"]),
        (library(function(), call='node { op: "If" attr { key: "then_branch" value { func { name: "‸" } } } }'), ["f"]),
        (TWO + 'node { name: "y" op: "Sigmoid" input: "‸" }', ["h", "i", "^h"]),
        (TWO + 'node { op: "Reshape" input: ["h", "‸"] }', ["i", "h"]),
        (TWO + 'node { op: "NoOp" input: "^‸" }', ["^i", "^h"]),
        (X + node("u", "Unique", "x", T=FLOAT) + 'node { op: "Reshape" input: "x" input: "‸" }', ["u:1"]),
        (
            library(function(node("n", "Neg", "a", field="node_def", T=FLOAT) + 'node_def { op: "Abs" input: "‸" }')),
            ["n:y:0", "a"],
        ),
        ('op { name: "A" attr { name: "T" type: "list(t‸" } }', ["list(type)", "list(tensor)"]),
        ('op { name: "A" input_arg { type_attr: "T" } attr { name: "‸" } }', ["T"]),
        (SINK + "flag: ‸", ["true", "false"]),
        (SINK + "colours: [RED, ‸]", ["RED", "GREEN"]),
        (SINK + "tap { ‸ }", ["flow"]),
    ],
)
def test_the_first_items_are_the_likely_ones(marked, first):
    assert labels(marked)[: len(first)] == first


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ('node { op: "Conv2D" attr { key: "padding" value { s: "‸" } } }', ["SAME", "VALID", "EXPLICIT"]),
        (
            op('input_arg { number_attr: "‸" }', 'attr { name: "N" type: "int" }', 'attr { name: "T" type: "type" }'),
            ["N"],
        ),
        (
            'library { function { signature { name: "f" output_arg { name: "a" } output_arg { name: "b" } } '
            'ret { key: "a" } ret { key: "‸" } } }',
            ["b"],
        ),
        (
            node("a", "NoOp", more=' device: "/job:ps"') + 'node { op: "NoOp" device: "/‸" }',
            ["/job:ps", "/device:CPU:0", "/device:GPU:0"],
        ),
        (X + "# no‸", []),
        ('node { name: "‸" op: "NoOp" }', []),
    ],
)
def test_only_what_fits_is_offered(marked, expected):
    assert labels(marked) == expected


def test_dtypes_are_limited_to_the_allowed_ones():
    offered = labels('node { op: "Sigmoid" attr { key: "T" value { type: ‸ } } }')
    assert ("DT_HALF" in offered, "DT_INT32" in offered) == (True, False)


def test_a_singular_field_or_oneof_is_offered_once():
    offered = labels(SINK + "i32: 1 left: 1 numbers: 1 ‸")
    assert {"numbers", "i64", "[kitchen.plug]", "Drawer"} <= set(offered)
    assert not {"i32", "left", "right"} & set(offered)
    assert offered[-1] == "old"


def test_deprecated_ops_are_marked_and_internal_ones_come_last():
    found = items('node { op: "FusedMatMu‸" }') + items('node { op: "BatchMatrixInverse‸" }')
    assert [(each.label, each.deprecated) for each in found][-1] == ("BatchMatrixInverse", True)
    internal = [label[0] == "_" for label in labels('node { op: "Fused‸" }')]
    assert (internal, any(internal)) == (sorted(internal), True)


def accepted(marked):
    snapshot, _ = at_cursor(marked)
    cursor, found, _ = complete(marked)
    return snapshot.text[: cursor.start] + found[0].snippet() + snapshot.text[cursor.end :]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        (
            'node { op: "Rel‸" }',
            'node { op: "Relu" input: "${1:features}" attr { key: "T" value { type: ${2:DT_FLOAT} } } }',
        ),
        ('node { op: Rel‸ input: "x" attr { key: "T" } }', 'node { op: "Relu" input: "x" attr { key: "T" } }'),
        ('node { op: "LRN" attr { key: "bi‸" } }', 'node { op: "LRN" attr { key: "bias" value { f: ${1:1} } } }'),
        ('node { op: "LRN" attr { key: "bi‸" value {} } }', 'node { op: "LRN" attr { key: "bias" value {} } }'),
        (
            'node { op: "Const‸" }',
            'node { op: "Const" attr { key: "value" value { tensor { dtype: ${1:DT_FLOAT}$2 } } } '
            'attr { key: "dtype" value { type: ${1:DT_FLOAT} } } }',
        ),
        (
            'node { op: "Const" attr { key: "dtype" value { type: DT_BOOL } } attr { key: "val‸" } }',
            'node { op: "Const" attr { key: "dtype" value { type: DT_BOOL } } '
            'attr { key: "value" value { tensor { dtype: ${1:DT_BOOL}$2 } } } }',
        ),
        (
            'library { function { signature { name: "F" attr { name: "t" type: "tensor" } attr { name: "dtype" '
            'type: "type" allowed_values { list { type: [88, DT_BOOL] } } } } } } node { op: "F" attr { key: "t‸" } }',
            'library { function { signature { name: "F" attr { name: "t" type: "tensor" } attr { name: "dtype" '
            'type: "type" allowed_values { list { type: [88, DT_BOOL] } } } } } } node { op: "F" attr { key: "t" '
            "value { tensor { dtype: ${1:DT_BOOL}$2 } } } }",
        ),
        ("node { na‸ }", 'node { name: "$1" }'),
        ('node { na‸: "x" }', 'node { name: "x" }'),
        (
            node("${1}\\\\`", "Const") + "node { input: '‸' }",
            node("${1}\\\\`", "Const") + "node { input: '\\${1}\\\\\\\\\\\\140' }",
        ),
    ],
)
def test_what_accepting_writes(marked, expected):
    assert accepted(marked) == expected


def test_long_lists_are_cut_and_new_nodes_need_no_analysis():
    text = "".join(node(f"n{at}", "Placeholder", dtype=FLOAT) for at in range(3000))
    document = opened(text, PROTOS)
    document.analyse(document.current)
    from lsprotocol.types import TextDocumentContentChangeWholeDocument

    text += X + 'node { op: "Relu" input: "'
    document.change([TextDocumentContentChangeWholeDocument(text)], 2)
    _, found, is_incomplete = document.current.complete(document.report, len(text))
    assert ([each.label for each in found[:2]], len(found), is_incomplete) == (["x", "n2999"], 100, True)


CONSTANT = node(
    "k",
    "Const",
    dtype=FLOAT,
    value="tensor { dtype: DT_FLOAT tensor_shape { dim { size: 3 } } "
    'tensor_content: "‸\\000\\000\\200?\\000\\000\\000@" }',
)


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        (relu("x").replace('"Relu"', '"Re‸lu"'), ["Relu(features: T) -> activations: T", "raw_ops/Relu)"]),
        ('node { op: "Matrix‸Solve" }', ["shapes: [..., n, n], [..., n, k] -> [..., n, k]"]),
        (X + node("y", "LeakyRelu", "x", **{"al‸pha": "f: 1"}), ["alpha: float = 0.2"]),
        (
            source("x", 8, -1) + node("y", "Relu", "‸x", T=FLOAT),
            ["float[8,?]", "`Placeholder` node `x`", "`features: T`"],
        ),
        (source("x", 2) + node("‸y", "Relu", "x", T=FLOAT), ["0 activations: float[2]"]),
        (CONSTANT, ["float[3] {1.0, 2.0}"]),
        (SINK + "i‸32: 1", ["int32 i32 = 1", "A whole number."]),
        (SINK + "colour: R‸ED", ["Like a tomato."]),
        (SINK + "o‸ld: 1", ["Deprecated."]),
        ("#‸" + SINK[1:], ["`kitchen.Sink`, because its `# proto-message:` header names it"]),
    ],
)
def test_hover(marked, words):
    text, _ = hover.hover(*at_cursor(marked))
    assert [each for each in words if each not in text] == []


def test_a_hover_in_full():
    snapshot, offset = at_cursor(source("x", 8, -1) + node("y", "Relu", "‸x", T=FLOAT))
    assert hover.hover(snapshot, offset) == (
        "```\nfloat[8,?]\n```\n\nfrom `Placeholder` node `x`\n\nas `features: T`",
        (offset - 1, offset + 2),
    )
    assert hover.hover(snapshot, len(snapshot.text)) is None


@pytest.mark.parametrize(
    ("marked", "declared"), [("i‸32: 1", "i32"), ("colour: R‸ED", "RED"), ("tap { fl‸ow: 1 }", "flow")]
)
def test_a_field_or_enum_value_leads_to_its_declaration(marked, declared):
    found = navigation.definition(*at_cursor(SINK + marked))
    line = Path(found.path).read_text(encoding="utf-8").splitlines()[found.line]
    assert line[found.column : found.end_column] == declared


@pytest.mark.parametrize(("marked", "name"), [(node("y", "Wa‸rp"), "Warp"), (node("y", "Warp", **{"‸T": FLOAT}), "T")])
def test_a_custom_op_or_its_attr_leads_to_the_op_list(write, tmp_path, marked, name):
    write("pbtxt.toml", f"ops = ['{EXAMPLES / 'ops.pbtxt'}']")
    found = navigation.definition(*at_cursor(marked, tmp_path))
    assert Path(found.path) == EXAMPLES / "ops.pbtxt"
    assert found.find(SyntaxNode(parse(example("ops.pbtxt")).root)).text_of("name") == name


def test_prose_comes_from_the_users_files_and_stays_text(write, tmp_path):
    write("pbtxt.toml", f"ops = ['{EXAMPLES / 'ops.pbtxt'}']\napi-defs = ['api']")
    write("api/relu.pbtxt", 'op {\n  graph_op_name: "Relu"\n  summary: <<END\nKeeps `x` ![a](http://b) <img>\nEND\n}\n')
    assert "Moves each pixel" in hover.hover(*at_cursor(X + node("y", "Wa‸rp"), tmp_path))[0]
    assert "Keeps `x` \\!\\[a\\](http://b) \\<img\\>" in hover.hover(*at_cursor(X + node("y", "Re‸lu"), tmp_path))[0]
    assert labels('node { op: "‸" }', folder=tmp_path)[:2] == ["Warp", "Blend"]


def test_inlay_hints_name_each_input():
    text = source("x", 2, 3) + node("y", "AddN", "x", "x", "^x", T=FLOAT, N="i: 2") + library(function()).replace(X, "")
    snapshot, _ = at_cursor(text)
    hints = [(text[at - 3 : at], label) for at, label in hover.inlay_hints(snapshot, 0, len(text))]
    assert hints == [
        *[('"x"', f"{name}: float[2,3]") for name in ("inputs[0]", "inputs[1]", "a")],
        ('"a"', "features: float[2,3]"),
    ]


GENERIC = function(
    node("n", "Relu", "a", field="node_def", T='placeholder: "§"'), signature=' attr { name: "§" type: "type" }'
)
SERVED = 'signature_def { key: "s" value { outputs { key: "§x" value { name: "§:0" } } } }'
RENAMES = [
    X.replace('"x"', '"§"')
    + node("xx", "Neg", "§:0", "^§", T=FLOAT, _class='list { s: "loc:@§" }')
    + "library {\n"
    + function()
    + "}",
    "graph_def {\n" + X.replace('"x"', '"§"') + "}\n" + SERVED.replace("§x", "a"),
    library(function(node("§", "Relu", "a", field="node_def", T=FLOAT), 'ret { key: "r" value: "§:activations:0" }')),
    library(function().replace('"a"', '"§"')),
    library(
        function(name="§") + 'gradient { function_name: "§" gradient_func: "§" }',
        call=node("c", "§", "x") + node("d", "Case", branches='list { func { name: "§" } }'),
    ),
    library(
        GENERIC, call=node("c", "f", "x", **{"§": FLOAT}) + node("d", "If", f='func { name: "f" attr { key: "§" } }')
    ),
    op('input_arg { name: "x" type_attr: "§" }', 'attr { name: "§" type: "type" }')
    + op('attr { name: "old" }', name="B"),
]


@pytest.mark.parametrize("template", RENAMES)
def test_rename_works_from_every_mention_and_changes_just_those(template):
    pieces = template.split("§")
    for at in range(1, len(pieces)):
        snapshot, offset = at_cursor("old".join(pieces[:at]) + "o‸ld" + "old".join(pieces[at:]))
        assert apply_edits(snapshot.text, navigation.rename(snapshot, offset, "fresh")) == "fresh".join(pieces)
        start, end = navigation.definition(snapshot, offset)
        assert snapshot.text[start - 7 : end] == 'name: "old'


@pytest.mark.parametrize(
    ("marked", "name", "words"),
    [
        (relu("‸x"), "y", "taken"),
        (relu("‸x"), "a b", "not a valid name"),
        (relu("‸gone"), "z", "nothing here"),
        (library(function(name="‸f")), "Relu", "taken"),
        (op('input_arg { name: "x" type_attr: "‸T" }', 'attr { name: "T" type: "type" }'), "x", "taken"),
        (op('attr { name: "‸T" type: "type" }'), "float", "not a valid name"),
        (
            "graph_def {\n"
            + relu("‸x")
            + '}\ncollection_def { key: "v" value { bytes_list { value: "\\n\\003x:0" } } }',
            "z",
            "serialized",
        ),
    ],
)
def test_a_bad_rename_is_refused(marked, name, words):
    with pytest.raises(pbtxt.Error, match=words):
        navigation.rename(*at_cursor(marked), name)


def test_rename_rewrites_a_name_that_is_spelled_oddly():
    snapshot, offset = at_cursor(relu("‸x").replace('name: "x"', "name: '\\170' ''"))
    assert apply_edits(snapshot.text, navigation.rename(snapshot, offset, "z")) == relu("z").replace('"x"', '"z"')


def actions_by_title(marked):
    snapshot, offset = at_cursor(marked)
    return {
        each.fix.title: apply_edits(snapshot.text, each.fix.edits) for each in actions.actions(snapshot, offset, offset)
    }


def applied_actions(marked):
    """But for the two that every node's name has."""
    return [text for title, text in actions_by_title(marked).items() if not title.startswith(("Keep only", "Cut here"))]


CHAIN = source("x", 2) + node("a", "Identity", "x", T=FLOAT, more=' device: "/cpu:0"') + node("b", "Neg", "a", T=FLOAT)


@pytest.mark.parametrize(
    ("before", "title", "step"),
    [
        ('a" op', "Keep only what `a` needs", lambda graph: graph.extract("a")),
        ('a" op', "Cut here: make `a` a placeholder", lambda graph: graph.extract(inputs="a")),
        ("/cpu", "Clear all devices", lambda graph: graph.clear_devices()),
        ("dim", "Write the inferred shapes into all `_output_shapes`", lambda graph: graph.add_shapes()),
    ],
)
def test_a_transform_is_an_action_on_the_field_that_it_is_about(before, title, step):
    assert actions_by_title(CHAIN.replace(before, "‸" + before, 1))[title] == step(loads(CHAIN)).text != CHAIN


def test_a_graph_that_is_held_to_a_target_can_be_lowered_to_it(tmp_path):
    (tmp_path / "pbtxt.toml").write_text('target = "1.15"')
    snapshot, offset = at_cursor(X + node("y", "‸CheckNumericsV2", "x", T=FLOAT, message='s: ""'), tmp_path)
    edits = actions.deferred_edits(snapshot, offset, "Lower the graph to TensorFlow 1.15")
    assert apply_edits(snapshot.text, edits) == snapshot.text.replace("V2", "")


@pytest.mark.parametrize(
    ("dtype", "size", "content", "readable"),
    [
        ("FLOAT", 2, r"\315\314\314=\000\000\200\377", "float_val: [0.1, -inf]"),
        ("INT32", 1, r"\377\377\377\377", "int_val: -1"),
        ("BOOL", 2, r"\001\000", "bool_val: [true, false]"),
        ("FLOAT", 1, r"\001\000\300\177", None),
        ("INT32", 2, r"\001\000\000\000", None),
    ],
)
def test_tensor_content_is_rewritten_as_the_same_values(dtype, size, content, readable):
    def constant(values):
        value = f"tensor {{ dtype: DT_{dtype} tensor_shape {{ dim {{ size: {size} }} }} {values}  # why\n}}"
        return node("k", "Const", dtype=f"type: DT_{dtype}", value=value)

    assert applied_actions(constant(f'tensor_content: "‸{content}"')) == ([constant(readable)] if readable else [])


ONE = "tensor { dtype: DT_INT32 int_val: 1 }"
CALL = {"f": 'func { name: "f" }', "Tin": f"list {{ {FLOAT} }}"}
WHOLE_CALL = library(function(), call=node("call", "PartitionedCall", "x", **CALL, Tout=f"list {{ {FLOAT} }}"))


@pytest.mark.parametrize(
    ("faulty", "mended"),
    [
        (node("k", "Const", value=ONE, dtype=FLOAT), node("k", "Const", value=ONE, dtype=INT)),
        (node("k", "Const", value=ONE), node("k", "Const", value=ONE, dtype=INT)),
        (library(function(), call=node("call", "PartitionedCall", "x", **CALL, Tout=f"list {{ {INT} }}")), WHOLE_CALL),
        (library(function(), call=node("call", "PartitionedCall", "x", **CALL)), WHOLE_CALL),
        (library(function(ret="")), library(function())),
    ],
)
def test_a_quick_fix_takes_the_answer_from_the_file(faulty, mended):
    (finding,) = pbtxt.check(faulty)
    fixed = applied_actions(faulty[: finding.start] + "‸" + faulty[finding.start :])[0]
    assert pbtxt.loads(fixed) == pbtxt.loads(mended)
    assert pbtxt.check(fixed) == []


def test_a_rename_reaches_into_a_serialized_variable():
    collection = '}\ncollection_def { key: "variables" value { bytes_list { value: "\\n\\%s:0" } } }'
    snapshot, offset = at_cursor("graph_def {\n" + relu("‸x") + collection % "003x")
    assert apply_edits(snapshot.text, navigation.rename(snapshot, offset, "wide")).endswith(collection % "006wide")


def test_no_ret_is_offered_where_two_results_would_fit():
    body = "".join(node(name, "Relu", "a", field="node_def", T=FLOAT) for name in "mn")
    (finding,) = pbtxt.check(library(function(body, ret="")))
    assert (finding.rule, finding.fix) == ("function-ret", None)


def test_a_pass_through_node_is_removed_with_its_own_comments():
    start = X + node("u", "Unique", "x", T=FLOAT) + "# A heading\n\n"
    middle = "# of mid\n# pbtxt: ignore[missing-attr]\n"
    middle += 'node {\n  name: "mid‸" # why\n  op: "Identity"\n  input: "u:1"\n  input: "^x"\n}\n'
    users = 'node { name: "a" op: "Neg" input: "%s"%s }\nnode { name: "b" op: "NoOp" input: "^%s"%s }\n'
    after = start + users % ("u:1", ' input: "^x"', "u", ' input: "^x"')
    assert applied_actions(start + middle + users % ("mid:0", "", "mid", ""))[-1] == after


def test_a_node_that_marks_a_branch_is_not_removed():
    switch = X + node("p", "Placeholder", dtype="type: DT_BOOL") + node("s", "Switch", "x", "p", T=FLOAT)
    assert applied_actions(switch + node("‸t", "Identity", "s:1", T=FLOAT) + node("k", "NoOp", "^t")) == []


def test_a_files_header_outlasts_its_first_node():
    header = "# proto-message: GraphDef\n"
    assert applied_actions(header + "# of i\n" + node("‸i", "Identity", "x", T=FLOAT) + X) == [header + X]


def test_a_node_that_reads_a_variable_is_not_removed():
    variable = node("v", "VariableV2", dtype=FLOAT, shape="shape {}")
    assert applied_actions(variable + node("‸i", "Identity", "v", T=FLOAT) + node("o", "Neg", "i", T=FLOAT)) == []


@pytest.mark.parametrize(("side", "count"), [("inputs", 0), ("outputs", 1)])
def test_a_signatures_input_is_not_removed(side, count):
    graph = X + node("‸p", "PlaceholderWithDefault", "x", dtype=FLOAT, shape="shape {}")
    signature = f'signature_def {{ key: "s" value {{ {side} {{ key: "p" value {{ name: "p:0" }} }} }} }}'
    assert len(applied_actions("graph_def {\n" + graph + "}\n" + signature)) == count


def test_a_guess_is_a_quick_fix():
    assert applied_actions(relu("x‸x")) == [relu("x")]


def test_structure():
    snapshot, _ = at_cursor(library(function()) + "# one\n# two\n")
    x, call, functions = structure.outline(snapshot)
    assert [(x.name, x.detail), (call.name, call.detail)] == [("x", "Placeholder"), ("call", "f")]
    assert [each.name for each in [functions.children[0], functions.children[0].children[0]]] == ["f", "n"]
    assert [snapshot.text[start : start + 5] for (start, _), _ in structure.folds(snapshot, 3)] == [
        "node ",
        "libra",
        "funct",
    ]
    assert [snapshot.text[start:end] for start, end in structure.selections(snapshot, 14)][-3:] == [
        'name: "x"',
        '"x"',
        "x",
    ]


def test_tokens():
    snapshot, _ = at_cursor(example("graph.pbtxt"))
    start = snapshot.text.index("# Callers")
    found = [
        (snapshot.text[each.start : each.end], each.type)
        for each in structure.tokens(snapshot, start, len(snapshot.text))
    ]
    assert found[0] == ("# Callers fetch this.", "comment")
    assert {('"Softmax"', "function"), ('"logits"', "variable"), ("DT_FLOAT", "enumMember"), ("2474", "number")} < set(
        found
    )


def test_a_target_limits_the_ops_and_hover_tells_their_age(run, write, tmp_path):
    assert labels('node { op: "Xlog1‸" }', folder=tmp_path) == ["Xlog1py"]
    texts = ['node { op: "Xlog‸1py" }', 'node { op: "MatMul" attr { key: "gra‸d_a" } }', 'node { op: "Mat‸Mul" }']
    ages = [re.findall(r"since ([\d.]+)\.", hover.hover(*at_cursor(each, tmp_path))[0]) for each in texts]
    assert ages == [["2.2"], ["2.16"], []]
    write("pbtxt.toml", 'target = "2.1"')
    assert labels('node { op: "Xlog1‸" }', folder=tmp_path) == []

"""The language of shape signatures, and the tables that are written in it."""

import re
import subprocess
import sys

import pytest
from messages import EXAMPLES

import pbtxt
from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, node, source
from pbtxt.kinds.tensorflow.shapes import notation, table
from pbtxt.kinds.tensorflow.shapes.algebra import Operation, ShapeError

NEWEST = "versions { producer: 2474 }"
SIZE = r"(\?|(\d+|\$?[A-Za-z]\w*)([-+*](\d+|\$?[A-Za-z]\w*))*)"
PART = rf"({SIZE}|\*|\.\.\.\$?\w*)"
PATTERN = rf"\[({PART}(, {PART})*)?\]"
TERM = rf"\*|\$\w+|(var)?{PATTERN}(\|{PATTERN})*"
PRODUCT = "[..., m, k], [..., k, n] -> [..., m, n]"


def outcome(line, first, second):
    """What a signature makes of two inputs, on an op that has the attr `num_bits`."""
    sources = [
        node(name, "Placeholder", dtype=FLOAT) if sizes is None else source(name, *sizes)
        for name, sizes in [("a", first), ("b", second)]
    ]
    text = "".join(sources) + node("out", "FakeQuantWithMinMaxArgsGradient", "a", "b")
    evaluation = Graph(pbtxt.loads(text).SerializeToString(), BUNDLED).body.evaluations[-1]
    try:
        return notation.apply(line, Operation(evaluation.call, evaluation.tensors, 0))[0]
    except ShapeError as error:
        return f"{error.rule}: {error.message}"


@pytest.mark.parametrize(
    ("line", "first", "second", "expected"),
    [
        (PRODUCT, (7, 2, 3), (-1, 3, 5), (7, 2, 5)),
        (PRODUCT, None, (7, 3, 5), (7, None, 5)),
        (PRODUCT, None, None, None),
        (PRODUCT, (3,), None, "shape-rank: `gradients` must have rank at least 2, but has rank 1"),
        (
            PRODUCT,
            (2, 3),
            (4, 5),
            "shape-mismatch: `inputs` is [4,5], but must be [..., k, n], where `k` is 3 as in `gradients`",
        ),
        (
            PRODUCT,
            (2, 3),
            (1, 3, 5),
            "shape-rank: `inputs` is [1,3,5], but must be [..., k, n], where `...` is [] as in `gradients`",
        ),
        ("[n] -> [n]", (-1,), (4,), (4,)),
        ("[n, *], [*, 2] -> [2*n+1, n-1, ?]", (3, 9), (2,), (7, 2, None)),
        ("*, [?, 2] -> []", None, (2, 3), "shape-mismatch: `inputs` is [2,3], but must be [?, 2]"),
        ("[4*n], [n] -> []", (7,), (2,), "shape-mismatch: `gradients` is [7], but must be [4*n], where `4*n` is 8"),
        ("[]|[n] -> [n]", (), (3,), (3,)),
        ("[]|[n] -> [n]", (), (3, 3), "shape-rank: `inputs` must have rank 0 or 1, but has rank 2"),
        ("[...a], [...b] -> [...b, $num_bits]", (2,), (3, 4), (3, 4, 8)),
    ],
)
def test_a_signature(line, first, second, expected):
    assert outcome(line, first, second) == expected


def test_each_line_of_the_tables_is_well_formed_and_fits_its_ops():
    for op, line in [*table.written().items(), *table.learnt().items()]:
        inputs, outputs = notation.split(line)
        assert f"{', '.join(inputs)} -> {', '.join(outputs)}" == line
        assert all(re.fullmatch(TERM, term) for term in inputs + outputs), line
        definition = BUNDLED.get(op).op
        assert set(re.findall(r"\$(\w+)", line)) <= {each.name for each in (*definition.attr, *definition.input_arg)}


def test_no_op_is_described_twice():
    ops = [*table.written(), *[op for op, _ in table.all_families()]]
    assert sorted(ops) == sorted(set(ops))
    assert [op for op in table.learnt() if table.look_up(op)[0] != table.learnt()[op]] == []


def test_a_signature_is_shown_with_a_term_for_each_argument():
    assert table.signature_line("MatrixSolve") == "[..., n, n], [..., n, k] -> [..., n, k]"
    assert table.signature_line("Relu") == "[...] -> [...]"
    assert table.signature_line("RangeDataset") == "[], [], [] -> []"
    assert table.signature_line("WriteFile") == "[], [] -> ()"
    assert [table.signature_line(op) for op in ("Conv2D", "NoOp", "NoSuchOp")] == [None] * 3


def test_a_fault_that_an_older_release_let_pass_is_no_error_in_its_graphs():
    """TensorFlow 1.15, whose version is 134, takes any ratio."""
    text = source("x", 1, 4, 4, 1) + node(
        "y", "FractionalAvgPool", "x", T=FLOAT, pooling_ratio="list { f: [1, 0.5, 2, 1] }"
    )
    assert [each.rule for each in pbtxt.check(text + NEWEST)] == ["shape-argument"]
    assert pbtxt.check(text + "versions { producer: 134 }") == []
    assert pbtxt.check(text + NEWEST, target="1.15") == []
    assert [each.rule for each in pbtxt.check(text + "versions { producer: 134 }", target="2.22")] == ["shape-argument"]


def test_a_graph_of_common_ops_loads_no_rare_family_and_no_learnt_signature():
    script = """if True:
        import sys, pbtxt
        from pbtxt.kinds.tensorflow.shapes import table
        assert not pbtxt.check(open(sys.argv[1]).read())
        print(table.learnt.cache_info().currsize)
        print(*[name.rpartition(".")[2] for name in sys.modules if ".shapes." in name])
    """
    command = [sys.executable, "-c", script, EXAMPLES / "graph.pbtxt"]
    tables, *modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert tables == "0"
    assert "state" in modules
    assert not set(modules) & set(table.RARE_MODULES)

"""Small inputs that ask for a great deal of work. Their time is in the growth benchmark; here, memory is capped."""

import resource

import pytest
from messages import found

import pbtxt
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, X, dims, function, library, node, source
from pbtxt.syntax.parse import parse

NESTED = 'func { name: "f" attr { key: "g" value { placeholder: "g" } } }'
RETURN = 'ret { key: "r" value: "n:r:0" }'


def doubling_calls(depth):
    """Each level calls the next twice, with attrs that tell all paths apart."""
    functions = []
    for level in range(depth):
        passed = {f"a{at}": f'placeholder: "a{at}"' for at in range(level)}
        body = "".join(
            node(name, f"f{level + 1}", "a", field="node_def", **passed, **{f"a{level}": f"i: {bit}"})
            for bit, name in enumerate("nm")
        )
        declared = "".join(f' attr {{ name: "{name}" type: "int" }}' for name in passed)
        functions.append(function(body, RETURN, f"f{level}", declared))
    return library(*functions, function(name=f"f{depth}"), call=node("call", "f0", "x"))


def wide_calls(count):
    declared = "".join(f' attr {{ name: "a{at}" type: "int" }}' for at in range(count))
    return library(function(signature=declared), call="".join(node(f"c{at}", "f", "x") for at in range(count)))


def shared_list(count):
    body = node("list", "Unpack", "a", field="node_def", T=FLOAT, num="i: 50000")
    body += "".join(
        node(f"s{at}", "AddN", "list:output", field="node_def", T=FLOAT, N="i: 50000", _n=f"i: {at}")
        for at in range(count)
    )
    return library(function(body, 'ret { key: "r" value: "s0:sum:0" }'))


RUNAWAYS = {
    "growing recursion": library(
        function(node("n", "f", "a", field="node_def", g=NESTED), RETURN, signature=' attr { name: "g" type: "func" }'),
        call=node("call", "f", "x", g='func { name: "f" }'),
    ),
    "doubling calls": doubling_calls(24),
    "many large outputs": X
    + "".join(node(f"s{at}", "Unpack", "x", T=FLOAT, num=f"i: {99999 - at}") for at in range(99)),
    "one large output, many shapes": "".join(
        source(f"x{at}", 90000, at) + node(f"s{at}", "Unpack", f"x{at}", T=FLOAT, num="i: 90000") for at in range(99)
    ),
    "one large attr, many shapes": library(
        function(node("n", "EnsureShape", "a", field="node_def", T=FLOAT, shape=f"shape {dims(*[1] * 9000)}"), RETURN),
        call="".join(source(f"x{at}", at) + node(f"c{at}", "f", f"x{at}") for at in range(900)),
    ),
    "one list, many takers": shared_list(300),
    "many calls that lack many attrs": wide_calls(3000),
}


@pytest.fixture
def capped(run):
    return lambda *arguments: run(
        *arguments, timeout=60, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (500 * 2**20,) * 2)
    )


@pytest.mark.parametrize("name", RUNAWAYS)
def test_past_the_budget_the_rest_is_checked_and_the_summary_says_what_was_not(capped, write, name):
    result = capped("check", write("g.pbtxt", node("slip", "Nope") + RUNAWAYS[name]))
    assert (result.returncode, result.out.count("error[unknown-op]")) == (1, 1)
    assert "1 file read only in part: the graph asks for too much work" in result.out


def test_huge_counts_are_compared_without_being_spelled_out():
    text = X + "".join(node(f"s{at}", "AddN", "x", T=FLOAT, N=f"i: {10**5 - at}") for at in range(200))
    assert [rule for rule, _ in found(text)] == ["input-count"] * 200


def test_every_call_is_followed_however_many_shapes_and_levels_there_are():
    product = function(
        node("n", "MatMul", "a", "a", field="node_def", T=FLOAT), 'ret { key: "r" value: "n:product:0" }', "f100"
    )
    chain = [function(node("n", f"f{at + 1}", "a", field="node_def"), RETURN, f"f{at}") for at in range(100)]
    calls = "".join(source(f"x{at}", at, at) + node(f"c{at}", "f0", f"x{at}") for at in range(1, 41))
    assert pbtxt.check(library(product, *chain, call=calls)) == []
    wrong = calls + source("odd", 2, 3) + node("last", "f0", "odd")
    assert [each.rule for each in pbtxt.check(library(product, *chain, call=wrong))] == ["shape-mismatch"]


@pytest.mark.parametrize("junk", ["}\n", "} ", 'a: "x\n', "a: [1, ", "word "])
def test_reading_stops_once_there_are_more_errors_than_are_shown(capped, write, junk):
    tree = parse(junk * 500_000)
    assert (tree.cut_short, len(tree.faults) < 2100, tree.root.width) == (True, True, len(tree.text))
    result = capped("check", write("g.pbtxt", tree.text))
    assert (result.returncode, "reading stopped at a syntax error" in result.out) == (1, True)


def test_any_number_of_mendable_errors_is_mended(run):
    assert run("check", "--fix", "-", stdin="a: “x”\n" * 5000).out == 'a: "x"\n' * 5000


def test_a_gap_of_many_verbatim_regions_is_kept():
    regions = "# txtpbfmt: off\n#   kept\n# txtpbfmt: on\n\n" * 50_000
    assert pbtxt.format(f"a:1\n{regions}b:2") == f"a: 1\n{regions}b: 2\n"


def test_a_graph_on_one_line_is_mended_on_that_line(run):
    text = (X + "".join(node(f"y{at}", "Neg", "^x", "x") for at in range(3000))).replace("\n", "")
    fixed = run("check", "--fix", "-", stdin=text).out
    assert (pbtxt.check(fixed), fixed.count("\n")) == ([], 0)

import pytest

import pbtxt
from pbtxt.kinds.tensorflow.rules.examples import arg, attr, op


@pytest.mark.parametrize(
    ("name", "more", "expected"),
    [
        ("Scale", 'in_arg { name: "x" rename_to: "z" } out_arg { name: "y" } attr { name: "k" } arg_order: "x"', []),
        ("Scael", "", [("warning", "api-def-op", "did you mean `Scale`?")]),
        ("Scale", 'in_arg { name: "y" }', [("error", "api-def-member", "its inputs are: x")]),
        ("Scale", 'out_arg { name: "x" }', [("error", "api-def-member", "its outputs are: y")]),
        ("Scale", 'attr { name: "size" }', [("error", "api-def-member", "its attrs are: k")]),
        ("Scale", 'arg_order: ["x", "x"]', [("error", "api-def-order", "its inputs are: x")]),
        ("Relu", 'attr { name: "newer" }', [("warning", "api-def-member", "its attrs are: T")]),
    ],
)
def test_an_api_def_is_held_to_its_op(write, name, more, expected):
    ops = write("ops.pbtxt", op(arg(), arg(name="y", field="output_arg"), attr("int")))
    findings = pbtxt.check(f'op {{ graph_op_name: "{name}" {more} }}', ops=ops)
    assert [(each.severity, each.rule, each.hint) for each in findings] == expected

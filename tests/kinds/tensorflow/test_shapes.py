"""Each expected shape and refusal here is TensorFlow's. scripts/compare_tensorflow.py tries far more."""

import pytest

import pbtxt
from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, INT, dims, function, library, node, source
from pbtxt.kinds.tensorflow.shapes.table import all_families

VALID, SAME, NCHW = 's: "VALID"', 's: "SAME"', 's: "NCHW"'
NEWEST = "versions { producer: 2474 }"
IMAGE, FILTER = (8, 28, 28, 3), (5, 5, 3, 16)


def ints(*values):
    return f"list {{ i: {list(values)} }}"


def constant(name, value):
    rows = value and isinstance(value, list) and isinstance(value[0], list)
    sizes = [len(value), len(value[0])] if rows else [len(value)] if isinstance(value, list) else []
    flat = [each for row in value for each in row] if rows else value
    return node(
        name, "Const", dtype=INT, value=f"tensor {{ dtype: DT_INT32 tensor_shape {dims(*sizes)} int_val: {flat} }}"
    )


def graph_of(op, inputs, attrs):
    """A tuple is a float tensor of that shape, and a list or number an int32 constant."""
    names = [f"in{at}" for at in range(len(inputs))]
    sources = [
        source(n, *each) if isinstance(each, tuple) else constant(n, each)
        for n, each in zip(names, inputs, strict=True)
    ]
    required = [
        each.name for each in BUNDLED.get(op).op.attr if each.type == "type" and not each.HasField("default_value")
    ]
    types = {
        name: FLOAT if name in ("T", "Tparams", "dtype", "U") and op != "RandomUniform" else INT for name in required
    }
    return "".join(sources) + node("out", op, *names, **{**types, **attrs}) + NEWEST


def shapes_of(text):
    outputs = Graph(pbtxt.loads(text).SerializeToString(), BUNDLED).body.outputs["out"]
    return [each.shape for each in outputs.tensors]


CASES = [
    ("Mul", [(-1, 1, 3), (4, 1)], {}, [(None, 4, 3)]),
    ("Mul", [(2, 3), (2,)], {}, "shape-mismatch"),
    ("Equal", [(2, 3), (2,)], {"incompatible_shape_error": "b: false"}, [None]),
    ("AddN", [(-1, 3), (2, -1)], {"N": "i: 2"}, [(2, 3)]),
    ("MatMul", [(3, 2), (3, 5)], {"transpose_a": "b: true"}, [(2, 5)]),
    ("BatchMatMulV2", [(7, 1, 2, 3), (4, 3, 5)], {}, [(7, 4, 2, 5)]),
    ("Einsum", [(7, 2, 3), (7, 3, 5)], {"N": "i: 2", "equation": 's: "...ij,...jk->...ik"'}, [(7, 2, 5)]),
    ("Conv2D", [IMAGE, FILTER], {"strides": ints(1, 2, 2, 1), "padding": VALID}, [(8, 12, 12, 16)]),
    (
        "Conv2D",
        [(8, 3, 28, 28), FILTER],
        {"strides": ints(1, 1, 2, 2), "padding": SAME, "data_format": NCHW},
        [(8, 16, 14, 14)],
    ),
    (
        "Conv2D",
        [IMAGE, FILTER],
        {"strides": ints(1, 1, 1, 1), "padding": VALID, "dilations": ints(1, 2, 2, 1)},
        [(8, 20, 20, 16)],
    ),
    ("Conv2D", [IMAGE, (5, 5, 2, 16)], {"strides": ints(1, 1, 1, 1), "padding": SAME}, "shape-mismatch"),
    ("Conv2D", [IMAGE, FILTER], {"strides": ints(1, 1), "padding": SAME}, "shape-argument"),
    ("DepthwiseConv2dNative", [IMAGE, (3, 3, 3, 2)], {"strides": ints(1, 1, 1, 1), "padding": SAME}, [(8, 28, 28, 6)]),
    (
        "Conv2DBackpropFilter",
        [IMAGE, list(FILTER), (8, 28, 28, 16)],
        {"strides": ints(1, 1, 1, 1), "padding": SAME},
        [FILTER],
    ),
    ("MaxPool", [IMAGE], {"ksize": ints(1, 3, 3, 1), "strides": ints(1, 2, 2, 1), "padding": VALID}, [(8, 13, 13, 3)]),
    (
        "AvgPool",
        [(28, 28, 3)],
        {"ksize": ints(1, 3, 3, 1), "strides": ints(1, 2, 2, 1), "padding": VALID},
        "shape-rank",
    ),
    ("BiasAdd", [(8, -1), (5,)], {}, [(8, 5)]),
    ("BiasAddGrad", [(8, 3, 9, 9)], {"data_format": NCHW}, [(3,)]),
    ("FusedBatchNorm", [IMAGE, (3,), (3,), (0,), (0,)], {}, [IMAGE, (3,), (3,), (3,), (3,)]),
    ("Sum", [(2, 3, 4), [0, -1]], {"keep_dims": "b: true"}, [(1, 3, 1)]),
    ("ArgMax", [(2, 3), 2], {}, "shape-argument"),
    ("Reshape", [(2, 6), [3, -1]], {}, [(3, 4)]),
    ("Reshape", [(-1, 6), [5, 3]], {}, "shape-mismatch"),
    ("Reshape", [(4, 4), [-1, -1]], {}, "shape-argument"),
    ("Squeeze", [(1, 3, 1)], {}, [(3,)]),
    ("ExpandDims", [(2, 3), -1], {}, [(2, 3, 1)]),
    ("ConcatV2", [(2, 3), (2, 5), -1], {"N": "i: 2"}, [(2, 8)]),
    ("Pack", [(2,), (2,)], {"N": "i: 2", "axis": "i: 1"}, [(2, 2)]),
    ("Split", [1, (2, 6)], {"num_split": "i: 2"}, [(2, 3), (2, 3)]),
    ("SplitV", [(2, 6), [1, -1], 1], {"num_split": "i: 2", "Tlen": INT}, [(2, 1), (2, 5)]),
    ("Slice", [(4, 5), [1, 2], [2, -1]], {}, [(2, 3)]),
    (
        "StridedSlice",
        [(4, 5, 6), [0, 1], [0, 2], [1, 1]],
        {"ellipsis_mask": "i: 1", "shrink_axis_mask": "i: 2"},
        [(4, 5)],
    ),
    ("StridedSlice", [(9,), [-1], [0], [-2]], {"end_mask": "i: 1"}, [(5,)]),
    ("Pad", [(2, 3), [[1, 1], [0, 2]]], {}, [(4, 5)]),
    ("GatherV2", [(4, 5, 6), [0, 1], 1], {}, [(4, 2, 6)]),
    ("Transpose", [(2, 3, 4), [2, 0, 1]], {}, [(4, 2, 3)]),
    ("Tile", [(2, 3), [2, 1]], {}, [(4, 3)]),
    ("ResizeBilinear", [IMAGE, [56, 14]], {}, [(8, 56, 14, 3)]),
    ("SpaceToBatchND", [IMAGE, [2, 2], [[0, 0], [1, 1]]], {}, [(32, 14, 15, 3)]),
    ("RandomUniform", [[2, 3]], {"dtype": FLOAT}, [(2, 3)]),
    ("TopKV2", [(2, 5), 6], {}, "shape-argument"),
    ("MatrixExponential", [(2, 2)], {}, [(2, 2)]),
    ("Svd", [(7, 4, 2)], {}, [(7, 2), (7, 4, 2), (7, 2, 2)]),
    ("RFFT", [(3, 400), [256]], {}, [(3, 129)]),
    ("MatrixDiagPartV3", [(3, 4), [-1, 1], ()], {}, [(3, 3)]),
    ("DynamicPartition", [(4, 3), [0, 1]], {"num_partitions": "i: 2"}, "shape-mismatch"),
]


@pytest.mark.parametrize(("op", "inputs", "attrs", "expected"), CASES, ids=[case[0] for case in CASES])
def test_a_family(op, inputs, attrs, expected):
    text = graph_of(op, inputs, attrs)
    rules = [each.rule for each in pbtxt.check(text) if each.rule != "deprecated-op"]
    assert (rules[0] if rules else shapes_of(text)) == expected


def test_constants_are_read_through_the_ops_that_compute_shapes():
    text = source("x", -1, 7, 64) + constant("one", [1]) + constant("two", [2]) + constant("rest", [-1])
    text += node("shape", "Shape", "x", T=FLOAT)
    text += node("size", "StridedSlice", "shape", "one", "two", "one", T=INT, Index=INT, shrink_axis_mask="i: 1")
    text += node("pair", "Pack", "size", "size", T=INT, N="i: 2") + constant("axis", 0)
    text += node("target", "ConcatV2", "rest", "pair", "axis", T=INT, N="i: 2")
    assert shapes_of(text + node("out", "Reshape", "x", "target", T=FLOAT)) == [(None, 7, 7)]


def test_a_size_is_followed_through_a_comparison():
    text = source("x", 5, -1) + constant("axis", -2) + constant("zero", 0) + constant("one", 1)
    text += node("negative", "Less", "axis", "zero", T=INT) + node("pick", "SelectV2", "negative", "zero", "one", T=INT)
    text += node("shape", "Shape", "x", T=FLOAT)
    text += node("size", "GatherV2", "shape", "pick", "zero", Tparams=INT, Tindices=INT, Taxis=INT)
    assert shapes_of(text + node("out", "Range", "zero", "size", "one")) == [(5,)]


def test_a_list_carries_the_shape_of_its_elements():
    def graph(*item):
        listed = {"element_dtype": FLOAT}
        text = constant("element", [-1, 3]) + constant("count", 4) + constant("any", -1) + source("item", *item)
        text += node("empty", "TensorListReserve", "element", "count", shape_type=INT, **listed)
        text += node("list", "TensorListSetItem", "empty", "count", "item", **listed)
        return text + node("out", "TensorListStack", "list", "any", num_elements="i: 4", **listed) + NEWEST

    assert shapes_of(graph(2, 3)) == [(4, None, 3)]
    assert [each.rule for each in pbtxt.check(graph(2, 5))] == ["shape-mismatch"]


def test_a_table_gives_a_value_for_each_key():
    text = node(
        "table", "MutableHashTableOfTensorsV2", key_dtype=INT, value_dtype=FLOAT, value_shape=f"shape {dims(8)}"
    )
    text += constant("keys", [1, 2, 3]) + source("default", 8)
    assert shapes_of(text + node("out", "LookupTableFindV2", "table", "keys", "default", Tin=INT, Tout=FLOAT)) == [
        (3, 8)
    ]


def test_a_function_declares_what_its_resource_holds():
    argument = f'input_arg {{ name: "v" type: DT_RESOURCE handle_data {{ dtype: DT_FLOAT shape {dims(2, 3)} }} }}'
    read = node("out", "ReadVariableOp", "v", dtype=FLOAT).replace("node {", "node_def {")
    text = f'library {{ function {{ signature {{ name: "f" {argument} }} {read} }} }}'
    graph = Graph(pbtxt.loads(text).SerializeToString(), BUNDLED)
    assert graph.alone(graph.library.functions[0]).outputs["out"].tensors[0].shape == (2, 3)


def test_parsed_examples_have_the_batch_and_their_declared_shapes():
    def graph(*batch):
        strings = "type: DT_STRING"
        text = source("x", *batch, dtype=strings) + source("key", dtype=strings) + source("default", 0)
        counts = {"Nsparse": "i: 1", "Ndense": "i: 1", "dense_shapes": f"list {{ shape {dims(2, 3)} }}"}
        types = dict.fromkeys(["sparse_types", "Tdense"], f"list {{ {FLOAT} }}")
        return text + node("out", "ParseExample", "x", "x", "key", "key", "default", **counts, **types)

    assert [each.rule for each in pbtxt.check(graph(5).replace(f"shape {dims(2, 3)}", ""))] == ["shape-argument"]

    assert shapes_of(graph(5)) == [(None, 2), (None,), (2,), (5, 2, 3)]
    assert [each.rule for each in pbtxt.check(graph(5, 5))] == ["shape-rank"]


def test_a_gradient_is_summed_over_the_axes_that_were_broadcast():
    text = source("grad", 4, 3, 2) + constant("wide", [4, 3, 2]) + constant("narrow", [3, 1])
    text += node("axes", "BroadcastGradientArgs", "wide", "narrow")
    assert shapes_of(text + node("out", "Sum", "grad", "axes:1", T=FLOAT)) == [(3,)]


def test_a_recorded_shape_sharpens_what_follows():
    text = node("x", "Placeholder", dtype=FLOAT, _output_shapes=f"list {{ shape {dims(2, 3)} }}")
    assert shapes_of(text + node("out", "Relu", "x", T=FLOAT)) == [(2, 3)]


def test_a_finding_links_to_where_the_shapes_come_from():
    text = graph_of("MatMul", [(2, 3), (4, 5)], {})
    (finding,) = pbtxt.check(text)
    assert [(text[each.start : each.end], each.message) for each in finding.related] == [
        ('"in0"', "float[2,3] comes from here"),
        ('"in1"', "float[4,5] comes from here"),
    ]


def test_every_op_in_the_table_exists():
    assert [op for op, _ in all_families() if not BUNDLED.get(op)] == []


@pytest.mark.parametrize(
    ("edited", "reached"),
    [
        (node("b", "Abs", "a", T=FLOAT), {"Abs"}),
        (node("b", "Shape", "a", T=FLOAT), {"Shape", "Sin"}),
        (node("b", "Neg", "far", T=FLOAT), {"Neg", "Sin"}),
        (node("b", "Neg", "a", "^a", T=FLOAT), {"Neg"}),
        ("", {"Sin"}),
    ],
)
def test_rules_are_asked_only_about_what_an_edit_reaches(edited, reached):
    loop = node("m", "Merge", "far", "next", T=FLOAT, N="i: 2") + node("next", "NextIteration", "m", T=FLOAT)
    asked = set()

    def ask(evaluation):
        asked.add(evaluation.call.op)

    def graph(middle, earlier=None):
        text = source("a", 2) + middle + node("c", "Sin", "b", T=FLOAT) + source("far", 3) + loop
        made = Graph(pbtxt.loads(text).SerializeToString(), BUNDLED, earlier)
        asked.clear()
        made.body.having(ask)
        return made

    graph(edited, graph(node("b", "Neg", "a", T=FLOAT)))
    assert asked == reached


def test_an_edit_evaluates_only_what_lies_downstream():
    def graph(size, earlier=None):
        text = source("a", 2) + node("b", "Neg", "a", T=FLOAT) + source("c", size) + node("d", "Abs", "c", T=FLOAT)
        return Graph(pbtxt.loads(text).SerializeToString(), BUNDLED, earlier)

    before = graph(3)
    after = graph(4, before)
    assert [old is new for old, new in zip(before.body.evaluations, after.body.evaluations, strict=True)] == [
        True,
        True,
        False,
        False,
    ]


def test_an_edit_of_a_function_keeps_the_calls_that_do_not_reach_it():
    def graph(op, earlier=None):
        ret = 'ret { key: "r" value: "n:%s:0" }'
        inner = function(node("n", op, "a", field="node_def", T=FLOAT), ret % "y", "inner")
        outer = function(node("n", "inner", "a", field="node_def"), ret % "r", "outer")
        text = library(inner, outer, function(), call=node("one", "outer", "x") + node("other", "f", "x"))
        return Graph(pbtxt.loads(text).SerializeToString(), BUNDLED, earlier)

    before = graph("Neg")
    after = graph("Sin", before)
    kept = [body.owner.name for body in after.function_bodies if body in before.function_bodies]
    assert kept == ["f"]
    assert [node.spec.op for node in after.body_of(after.library.by_name["inner"]).nodes] == ["Sin"]
    assert after.body.evaluations[2] is before.body.evaluations[2]


def test_an_edit_that_reaches_many_inputs_of_one_node_evaluates_it_only_a_few_times():
    def graph(size, earlier=None):
        middle = [node(f"n{at}", "Neg", "a", T=FLOAT) for at in range(3000)]
        last = node("sum", "AddN", *[f"n{at}" for at in range(3000)], T=FLOAT, N="i: 3000")
        return Graph(pbtxt.loads(source("a", size) + "".join(middle) + last).SerializeToString(), BUNDLED, earlier)

    after = graph(3, graph(2))
    assert after.body.outputs["sum"].tensors[0].shape == (3,)
    assert len(after.scope.memos[True]) < 10

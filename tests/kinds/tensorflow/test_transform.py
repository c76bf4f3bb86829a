"""Graph surgery, through the library. `scripts/compare_transforms.py` has real TensorFlow run such results."""

import pytest
from messages import EXAMPLES, example

import pbtxt
from pbtxt.kinds.tensorflow.bundled import message_class
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, INT, X, dims, function, library, node, source
from pbtxt.kinds.tensorflow.transform.spelling import attr_text, shapes_text
from pbtxt.syntax.literals import quote_bytes
from pbtxt.tensorflow import Edge, Tensor, load, loads

BOOL = "type: DT_BOOL"


def unary(name, *inputs, op="Neg", **attrs):
    return node(name, op, *inputs, T=FLOAT, **attrs)


def identity(name, *inputs, **attrs):
    return unary(name, *inputs, op="Identity", **attrs)


def ints(name, *values):
    listed = "".join(f" int_val: {each}" for each in values)
    return node(
        name, "Const", dtype=INT, value=f"tensor {{ dtype: DT_INT32 tensor_shape {dims(len(values))}{listed} }}"
    )


def recorded(*sizes):
    return {"_output_shapes": f"list {{ shape {dims(*sizes)} }}"}


def colocated(*names):
    return {"_class": "list { " + " ".join(f's: "loc:@{name}"' for name in names) + " }"}


def meta_graph(graph, *more):
    return "graph_def {\n" + graph + "}\n" + "\n".join(more) + "\n"


def signature(inputs, outputs, name="serving_default", shape=""):
    entries = [
        f'{side} {{ key: "{key}" value {{ name: "{tensor}" {shape} }} }}'
        for side, keyed in [("inputs", inputs), ("outputs", outputs)]
        for key, tensor in keyed.items()
    ]
    return f'signature_def {{ key: "{name}" value {{ {" ".join(entries)} }} }}'


def collection(key, type_name, **fields):
    data = quote_bytes(message_class(type_name)(**fields).SerializeToString())
    return f'collection_def {{ key: "{key}" value {{ bytes_list {{ value: {data} }} }} }}'


def message(graph):
    return pbtxt.loads(graph.text)


def test_nodes_edges_and_ends():
    graph = load(EXAMPLES / "graph.pbtxt")
    assert graph.inputs == [Tensor("features:0", "float", (None, 4))]
    assert (
        graph.outputs == list(graph.nodes["probabilities"].outputs) == [Tensor("probabilities:0", "float", (None, 3))]
    )
    assert graph.edges[-1] == Edge("logits", "probabilities", 0, Tensor("logits:0", "float", (None, 3)))
    assert loads(X + node("n", "NoOp", "^x")).edges == [Edge("x", "n", 0, None)]
    assert loads(library(function())).functions["f"]["n"].op == "Relu"


def test_outputs_keep_their_data_and_control_inputs_and_their_comments():
    kept = "# The input\n" + X + unary("a", "x") + "# Waits\n" + unary("b", "x", "^a")
    assert loads(kept + "# Unused\n" + unary("c", "b")).extract("b:0").text == kept


def test_outputs_keep_the_functions_that_they_call():
    inner = function(name="g")
    outer = function(node("n", "g", "a", field="node_def"), 'ret { key: "r" value: "n:r:0" }')
    gradient = 'gradient { function_name: "%s" gradient_func: "%s" }\n'
    others = [function(name=name) for name in ("g_gradient", "unused")]
    graph = loads(library(outer, inner, *others, gradient % ("g", "g_gradient"), gradient % ("unused", "f")))
    assert list(graph.extract("call").functions) == ["f", "g", "g_gradient"]
    assert [each.function_name for each in message(graph.extract("call")).library.gradient] == ["g"]
    assert graph.extract("x").functions == {}


def test_a_table_keeps_what_fills_it():
    types = {"Tin": INT, "Tout": INT}
    text = ints("k", 1) + node("t", "HashTableV2", key_dtype=INT, value_dtype=INT)
    text += node("fill", "LookupTableImportV2", "t", "k", "k", **types) + node("init_all_tables", "NoOp", "^fill")
    text += node("y", "LookupTableFindV2", "t", "k", "k", **types)
    assert loads(text + X).extract("y").text == text


def test_a_cut_node_becomes_a_placeholder_where_it_stands():
    graph = loads(source("x", -1, 3) + "# Cut here\n" + unary("a", "x") + unary("b", "a", "^a")).extract(inputs="a")
    assert graph.text.startswith('# Cut here\nnode { name: "a" op: "Placeholder"')
    assert (graph.inputs, list(graph.nodes)) == ([Tensor("a:0", "float", (None, 3))], ["a", "b"])


def test_a_cut_keeps_what_others_need():
    graph = loads(X + unary("a", "x") + unary("b", "a") + unary("side", "x")).extract(inputs="a")
    assert list(graph.nodes) == ["x", "a", "b", "side"]


@pytest.mark.parametrize(
    ("cut", "user", "tensor"), [("u:1", "index", ("int32", (5,))), ("u", "value", ("float", (None,)))]
)
def test_a_cut_at_one_of_several_outputs(cut, user, tensor):
    text = source("x", 5) + unary("u", "x", op="Unique") + unary("value", "u") + node("index", "Neg", "u:1", T=INT)
    graph = loads(text).extract(inputs=cut)
    (name,) = graph.nodes[user].inputs
    assert (graph.nodes[name].op, graph.nodes[name].outputs[0][1:]) == ("Placeholder", tensor)
    assert (graph.nodes["u"].op, graph.new_findings) == ("Unique", [])


def test_colocation_with_what_is_gone_goes():
    text = X + unary("a", "x") + unary("b", "x", **colocated("a")) + unary("c", "b", **colocated("a", "b"))
    assert message(loads(text).extract("c")) == pbtxt.loads(X + unary("b", "x") + unary("c", "b", **colocated("b")))


def test_signatures_follow_a_cut():
    graph = source("x", 2) + unary("a", "x") + unary("deep/b", "a") + unary("c", "deep/b")
    text = meta_graph(graph, signature({"in": "x:0"}, {"out": "c:0"}), signature({"in": "x:0"}, {"o": "c:0"}, "other"))
    signatures = message(loads(text).extract("deep/b", "a")).signature_def
    served = signatures["serving_default"]
    assert list(signatures) == ["serving_default"]
    assert [{key: info.name for key, info in side.items()} for side in (served.inputs, served.outputs)] == [
        {"a": "a:0"},
        {"deep_b": "deep/b:0"},
    ]
    assert list(loads(text).extract("out").nodes) == ["x", "a", "deep/b", "c"]


def test_a_meta_graph_keeps_its_saver_only_with_its_variables():
    graph = X + node("v", "VariableV2", dtype=FLOAT, shape="shape {}") + unary("init", "v", "x", op="Assign")
    graph += node("restore", "NoOp", "^init") + unary("y", "v") + unary("z", "x")
    text = meta_graph(
        graph,
        'saver_def { restore_op_name: "restore" }',
        collection("variables", "VariableDef", variable_name="v:0", initializer_name="init"),
        'collection_def { key: "outputs" value { node_list { value: "y:0" value: "z:0" } } }',
    )
    with_variable, without = message(loads(text).extract("y")), message(loads(text).extract("z"))
    assert [each.name for each in with_variable.graph_def.node] == ["x", "v", "init", "restore", "y"]
    assert with_variable.collection_def["outputs"].node_list.value == ["y:0"]
    assert not without.HasField("saver_def") and not without.collection_def["variables"].bytes_list.value


def test_a_new_batch_size_reaches_recorded_shapes_and_signatures():
    def model(batch):
        graph = node("x", "Placeholder", dtype=FLOAT, shape=f"shape {dims(batch, 3)}", **recorded(batch, 3))
        graph += unary("y", "x", **recorded(batch, 3))
        return meta_graph(graph, signature({"in": "x:0"}, {"out": "y:0"}, shape=f"tensor_shape {dims(batch, 3)}"))

    for old, new in [(1, 8), (1, -1), (-1, 4)]:
        assert message(loads(model(old)).set_shapes({"in": [new, 3]})) == pbtxt.loads(model(new))


def test_a_new_batch_size_passes_through_a_function():
    body = node("n", "Relu", "a", field="node_def", T=FLOAT, **recorded(1))
    hint = attr_text("_output_shapes", shapes_text([(1,)]))
    argument = f"arg_attr {{ key: 0 value {{ {hint} }} }}\n"
    graph = loads(library(function(body + argument)).replace(X, source("x", 1))).set_shapes({"x": [8]})
    assert graph.nodes["call"].outputs[0].shape == (8,)
    assert "_output_shapes" not in graph.text


def test_a_reshape_with_the_old_batch_size_is_named():
    graph = loads(source("x", 1, 2, 3) + ints("to", 1, 6) + unary("flat", "x", "to", op="Reshape"))
    with pytest.raises(pbtxt.Error, match="node `flat`"):
        graph.set_shapes({"x": [8, 2, 3]}).content("txtpb")


def test_an_error_that_the_input_had_is_no_obstacle_under_a_new_name():
    graph = loads(X + node("y", "Nope", "x")).rename({"y": "z"}).rename({"z": "w"})
    assert graph.text == X + node("w", "Nope", "x")


def test_a_rename_reaches_every_mention():
    def model(a, b):
        graph = node(a, "Placeholder", dtype=FLOAT) + unary(b, f"{a}:0", f"^{a}", **colocated(a))
        context = collection("cond_context", "CondContextDef", context_name="x", pred_name=f"{b}:0")
        return meta_graph(graph, signature({"x": f"{a}:0"}, {"y": f"{b}:0"}), context)

    assert loads(model("x", "y")).rename({"x": "y", "y": "longer"}).text == model("y", "longer")


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (lambda graph: graph.extract("logit"), "no node `logit`; did you mean `logits`"),
        (lambda graph: graph.extract("product"), "did you mean `dense/product`"),
        (lambda graph: graph.extract(inputs="logits:1"), "has 1 output"),
        (lambda graph: graph.set_shapes({"logits": [1]}), "not a placeholder"),
        (lambda graph: graph.set_shapes({"features": [-2]}), "out of range"),
        (lambda graph: graph.rename({"logits": "features"}), "taken"),
        (lambda graph: graph.rename({"logits": "a b"}), "not a valid name"),
        (lambda graph: graph.lower("1.2"), "must be 1.15"),
    ],
)
def test_a_bad_request_is_refused(step, words):
    with pytest.raises(pbtxt.Error, match=words):
        step(load(EXAMPLES / "graph.pbtxt"))


def test_a_chain_of_identities_goes_but_for_the_output():
    text = (
        X + identity("c", "b") + identity("b", "a") + identity("a", "x") + unary("y", "c", "^b") + identity("out", "y")
    )
    assert loads(text).remove_identities().text == X + unary("y", "x", "^x") + identity("out", "y")


SWITCH = X + node("p", "Placeholder", dtype=BOOL) + unary("s", "x", "p", op="Switch")


@pytest.mark.parametrize(
    "text",
    [
        SWITCH + identity("i", "s:1") + unary("y", "i", "^i"),
        node("v", "VariableV2", dtype=FLOAT, shape="shape {}") + identity("i", "v") + unary("y", "i"),
        X + node("n", "NoOp") + identity("i", "x", "^n") + unary("y", "i"),
        X + identity("i", "x", more=' device: "/device:GPU:0"') + unary("y", "i"),
        meta_graph(X + identity("i", "x") + unary("y", "i"), signature({}, {"i": "i:0"})),
        library(function(identity("i", "a", field="node_def"), 'ret { key: "r" value: "i:output:0" }')),
    ],
)
def test_an_identity_that_matters_stays(text):
    assert loads(text).remove_identities().text == text


def test_a_branch_stays_marked_when_the_identity_before_its_marker_goes():
    graph = loads(SWITCH + identity("a", "s:1") + identity("b", "a") + unary("y", "b", "^b")).remove_identities()
    assert graph.text == SWITCH + identity("b", "s:1") + unary("y", "b", "^b")


def test_devices_and_shapes_go_from_functions_too():
    def model(**more):
        body = node("n", "Relu", "a", field="node_def", T=FLOAT, **more)
        return library(function(body), call=node("call", "f", "x", **more))

    assert loads(model(more=' device: "/device:CPU:0"')).clear_devices().text == model()
    assert message(loads(model(**recorded(2))).strip_shapes()) == pbtxt.loads(model())


def test_shapes_are_added_once_and_only_to_nodes_with_outputs():
    graph = loads(source("x", -1, 3) + unary("y", "x") + node("n", "NoOp") + node("c", "Custom")).add_shapes()
    assert ["_output_shapes" in each.attrs for each in graph.nodes.values()] == [True, True, False, False]
    assert [each.size for each in graph.nodes["y"].attrs["_output_shapes"].list.shape[0].dim] == [-1, 3]
    assert graph.add_shapes().text == graph.text


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_many_like_nodes_change_as_each_would_alone(line_end):
    def model(shapes):
        nodes = [source(f"{'n' * (at % 7)}{at}", at * 37) for at in range(300)]
        nodes = [
            each[:-3] + f'\n  attr {{ key: "_output_shapes" value {{ {shapes(at)} }} }} }}\n' if shapes else each
            for at, each in enumerate(nodes)
        ]
        return pbtxt.dumps(pbtxt.loads("".join(nodes))).replace("\n", line_end)

    bare, full = model(None), model(lambda at: recorded(at * 37)["_output_shapes"])
    assert loads(full).strip_shapes().text == bare
    assert pbtxt.format(loads(bare).add_shapes().text, canonical=True) == full


def test_lowering_drops_only_the_defaults_that_the_target_lacks():
    def product(**attrs):
        return X + unary("y", "x", "x", op="MatMul", transpose_a="b: false", **attrs)

    assert message(loads(product(grad_a="b: false")).lower("1.15")) == pbtxt.loads(product())
    assert loads(product(grad_a="b: false")).lower("2.16").text == product(grad_a="b: false")
    with pytest.raises(pbtxt.Error, match=r"no attr `grad_a` in TensorFlow 1\.15"):
        loads(product(grad_a="b: true")).lower("1.15").content("binpb")


def test_lowering_uses_an_older_op_only_where_it_is_the_same():
    def product(result):
        return loads(X + node("y", "BatchMatMulV3", "x", "x", Ta=FLOAT, Tb=FLOAT, Tout=result)).lower("1.15")

    def band(*diagonals):
        return loads(X + ints("k", *diagonals) + unary("y", "x", "k", "x", op="MatrixDiagPartV3")).lower("1.15")

    assert message(product(FLOAT)) == pbtxt.loads(X + unary("y", "x", "x", op="BatchMatMulV2"))
    assert (band(1).nodes["y"].op, band(1).new_findings) == ("MatrixDiagPartV2", [])
    for graph in (product("type: DT_DOUBLE"), band(-1, 1)):
        assert [each.rule for each in graph.new_findings] == ["unknown-op"]


def test_lowering_drops_the_fields_that_an_old_text_parser_refuses():
    text = X + unary("y", "x", more=" experimental_type { type_id: TFT_ANY }") + 'debug_info { files: "a.py" }\n'
    assert loads(text).lower("2.4").text == X + unary("y", "x")


def test_a_table_keeps_the_saver_that_restores_it():
    graph = node("t", "MutableHashTableV2", key_dtype=INT, value_dtype=INT) + node("y", "LookupTableSizeV2", "t")
    text = meta_graph(graph + node("restore", "NoOp"), 'saver_def { restore_op_name: "restore" }')
    assert loads(text).extract("y").text == text
    with pytest.raises(pbtxt.Error, match="a handle"):
        loads(text).extract(inputs="t")


def test_a_tensor_that_was_cut_still_names_its_placeholder():
    graph = loads(source("x", 5) + unary("u", "x", op="Unique") + node("index", "Neg", "u:1", T=INT))
    cut = graph.extract(graph.nodes["index"].outputs, "u:1").set_shapes({"u:1": [2]})
    assert cut.outputs == [Tensor("index:0", "int32", (2,))]


def test_stale_shapes_are_written_anew():
    text = node("x", "Placeholder", dtype=FLOAT, shape=f"shape {dims(4)}", **recorded(1)) + unary(
        "y", "x", **recorded(1)
    )
    assert message(loads(text).add_shapes()) == pbtxt.loads(text.replace("size: 1", "size: 4"))


def test_a_model_finds_its_variables_after_a_change_of_folder(tmp_path, write, monkeypatch):
    write("model/saved_model.pbtxt", "meta_graphs {\n" + meta_graph(X) + "}\n")
    write("model/variables/variables.index", "")
    monkeypatch.chdir(tmp_path)
    graph = load("model")
    monkeypatch.chdir(write("elsewhere/empty", "").parent)
    graph.save("copy")
    assert (tmp_path / "elsewhere/copy/variables/variables.index").exists()


def test_the_library_takes_numpys_sizes_and_a_bytearray():
    class Size:
        def __index__(self):
            return 3

    graph = pbtxt.tensorflow.loads(bytearray(example("graph.pbtxt").encode()))
    assert graph.set_shapes({"features": [Size(), 4]}).outputs[0].shape == (3, 3)


def test_check_says_that_lowering_drops_a_label():
    text = node("v", "VarHandleOp", dtype="type: DT_FLOAT", shape="shape {}", debug_name='s: "v"')
    assert ["`transform --target` drops it" in each.hint for each in pbtxt.check(text, target="1.15")] == [True]

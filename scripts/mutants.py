"""Random graphs for compare_tensorflow.py: spoiled copies of real ones."""

import json
from pathlib import Path

import pbtxt
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.containers import nodes_in
from pbtxt.kinds.tensorflow.protos import GraphDef
from pbtxt.kinds.tensorflow.shapes import table

SOME_DTYPES = [dtypes.NUMBERS[name] for name in ("float", "double", "int32", "int64", "bool", "string", "half")]
SHAPED_OPS = sorted({*table.written(), *dict(table.all_families())})


def seeds(shared):
    """Small graphs that TensorFlow imports and that we find nothing in."""
    cases = map(json.loads, (Path(shared) / "cases" / "graphs.jsonl").read_text().splitlines())
    texts = [case["text"] for case in cases if case["valid"] and 'name: "node"' not in case["text"]]
    folder = Path(shared) / "corpus" / "graphs"
    rows = [line.split("\t") for line in (folder / "verdicts.tsv").read_text().splitlines()]
    texts += [
        (folder / row[0]).read_text() for row in rows if row[2] == "yes" and (folder / row[0]).stat().st_size < 60_000
    ]
    graphs = [pbtxt.loads(text) for text in texts if text.strip() and not pbtxt.check(text)]
    return [graph for graph in graphs if graph.DESCRIPTOR.name == "GraphDef" and graph.node]


def mutant(rng, graphs):
    graph = GraphDef()
    graph.CopyFrom(rng.choice(graphs))
    original = graph.SerializeToString(deterministic=True)
    while graph.SerializeToString(deterministic=True) == original:
        change = rng.choice(
            [rewire, change_inputs, change_op, change_attr, change_attr, change_shape, change_tensor, other]
        )
        change(rng, graph, rng.choice(list(nodes_in(graph))))
    return change.__name__, graph


def rewire(rng, graph, node):
    names = [each.name for each in nodes_in(graph)] + [text for each in nodes_in(graph) for text in each.input]
    if node.input:
        node.input[rng.randrange(len(node.input))] = (
            rng.choice(["", "", "", "^"]) + rng.choice(names) + rng.choice(["", "", "", ":1", "x"])
        )


def change_inputs(rng, graph, node):
    inputs = list(node.input)
    rng.shuffle(inputs)
    node.input[:] = rng.choice(
        [inputs, list(node.input)[1:], list(node.input) + inputs[:1], [*node.input, f"^{rng.choice(graph.node).name}"]]
    )


def change_op(rng, graph, node):
    signature = BUNDLED.get(node.op)
    alike = [
        name for name in SHAPED_OPS if signature and len(BUNDLED.get(name).op.input_arg) == len(signature.op.input_arg)
    ]
    node.op = rng.choice([node.op.lower(), *rng.sample(alike, min(len(alike), 8))])


def change_attr(rng, graph, node):
    if not node.attr:
        return
    key = rng.choice(sorted(node.attr))
    value, which = node.attr[key], node.attr[key].WhichOneof("value")
    if rng.random() < 0.25:
        del node.attr[key]
    elif rng.random() < 0.1:
        value.f = 1.5
    elif which == "type":
        value.type = rng.choice([*SOME_DTYPES, 101])
    elif which == "i":
        value.i += rng.choice([-2, -1, 1, 2])
    elif which == "b":
        value.b = not value.b
    elif which == "s":
        value.s = rng.choice([b"SAME", b"VALID", b"NCHW", b"NHWC", b"other"])
    elif which == "func":
        value.func.name = rng.choice([each.signature.name for each in graph.library.function] + ["gone"])
    elif numbers := value.list.i or value.list.type:
        rng.choice(
            [
                numbers.pop,
                lambda: numbers.append(1),
                lambda: numbers.__setitem__(rng.randrange(len(numbers)), rng.randint(0, 3)),
            ]
        )()


def change_shape(rng, graph, node):
    shapes = [value.shape for value in node.attr.values() if value.HasField("shape")]
    shapes += [value.tensor.tensor_shape for value in node.attr.values() if value.HasField("tensor")]
    shapes += [shape for value in node.attr.values() for shape in value.list.shape]
    if shapes:
        dims = rng.choice(shapes).dim
        if dims and rng.random() < 0.7:
            rng.choice(dims).size = rng.choice([-1, 0, 1, 2, 3, 4, 6, -2])
        elif dims and rng.random() < 0.5:
            dims.pop()
        else:
            dims.add(size=rng.choice([1, 2]))


def change_tensor(rng, graph, node):
    if "value" in node.attr and node.attr["value"].HasField("tensor"):
        tensor = node.attr["value"].tensor
        if tensor.int_val:
            tensor.int_val[rng.randrange(len(tensor.int_val))] = rng.randint(-3, 7)
        elif content := tensor.tensor_content:
            tensor.tensor_content = rng.choice([content[1:], bytes([rng.randint(0, 7)]) + content[1:]])


def other(rng, graph, node):
    choice = rng.randrange(5)
    if choice == 0:
        node.name = rng.choice([f"_{node.name}", f"{node.name} x", f"{node.name}2", rng.choice(graph.node).name])
    elif choice == 1:
        node.device = rng.choice(["/cpu:0", "/device:CPU:x", "/job:1", "/job:a/task:0", "/gpu", "nonsense"])
    elif choice == 2:
        del graph.node[rng.randrange(len(graph.node))]
        graph.node.add(name="filler", op="NoOp")
    elif choice == 3:
        graph.versions.producer = rng.choice([0, 20, 21, 22, 2474])
    elif graph.library.function:
        signature = rng.choice(graph.library.function).signature
        for arg in rng.sample(args := [*signature.input_arg, *signature.output_arg], min(len(args), 1)):
            arg.type = rng.choice(SOME_DTYPES)

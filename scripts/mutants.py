"""Random graphs for compare_tensorflow.py: spoiled copies of real ones, and single ops on random inputs."""

import json
from pathlib import Path

import pbtxt
from pbtxt.kinds.tensorflow import attrs, dtypes
from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.containers import nodes_in
from pbtxt.kinds.tensorflow.protos import GraphDef
from pbtxt.kinds.tensorflow.shapes.infer import FAMILIES

FLOAT = dtypes.NUMBERS["float"]
SOME_DTYPES = [dtypes.NUMBERS[name] for name in ("float", "double", "int32", "int64", "bool", "string", "half")]
SHAPED_OPS = sorted(name for name in FAMILIES if BUNDLED.get(name))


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


def single_op(rng, ops=SHAPED_OPS):
    """One op that has a shape family, on inputs that are often of the right shapes."""
    signature = BUNDLED.get(rng.choice(ops))
    graph = GraphDef(versions={"producer": 27 if not signature.op.deprecation.version else 0})
    node = graph.node.add(name="node", op=signature.name)
    rank = rng.choice([0, 1, 2, 2, 3, 4])
    if {"strides", "ksize", "data_format", "block_size", "align_corners", "depth_radius"} & signature.attrs.keys():
        rank = 5 if "3D" in signature.name else 4
    base = [rng.choice([1, 2, 2, 4, 4, 3]) for _ in range(rank)] if rng.random() < 0.5 else [rng.choice([2, 4])] * rank
    for definition in signature.attrs.values():
        if not definition.HasField("default_value") or (rng.random() < 0.3 and definition.type != "type"):
            set_attr(rng, node.attr[definition.name], definition, base)
    for arg in signature.op.input_arg:
        types = [
            arg.type
            or (
                arg.type_attr
                and (
                    node.attr[arg.type_attr].type
                    if arg.type_attr in node.attr
                    else signature.attrs[arg.type_attr].default_value.type
                )
            )
        ]
        types = node.attr[arg.type_list_attr].list.type if arg.type_list_attr else types
        for dtype in list(types) * (node.attr[arg.number_attr].i if arg.number_attr else 1):
            node.input.append(f"input{len(node.input)}")
            set_source(rng, graph.node.add(name=node.input[-1]), dtype, arg.is_ref, base)
    return signature.name, graph


def near(rng, base):
    sizes = rng.choice([base, base, base, base, base[-1:], base[1:], [], [*base, 2], base[::-1]])
    return [rng.choice([-1, 1, 3]) if rng.random() < 0.12 else size for size in sizes]


def set_shape(shape, sizes):
    shape.SetInParent()
    for size in sizes:
        shape.dim.add(size=size)


def set_attr(rng, value, definition, base):
    choices = attrs.allowed(definition)
    if definition.type == "type":
        wants_index = definition.name.lower()[1:] in ("idx", "indices", "shape", "perm", "axis", "ndex", "paddings")
        value.type = next(
            each
            for each in [*[dtypes.INT32] * wants_index, FLOAT, dtypes.INT32, *(choices or ())]
            if not choices or each in choices
        )
    elif definition.type == "string":
        value.s = rng.choice(
            [b"ij,jk->ik", b"...ij,...jk->...ik", b"ab,ab->", b"a...->...a"]
            if definition.name == "equation"
            else choices or [b"x"]
        )
    elif definition.type == "int":
        value.i = max(rng.choice([0, 1, 2, 2, 3, -1]), definition.minimum if definition.has_minimum else -1)
    elif definition.type in ("bool", "float"):
        setattr(value, definition.type[0], rng.random() < 0.5)
    elif definition.type == "shape":
        set_shape(value.shape, near(rng, base))
    elif definition.type == "list(int)":
        window = [1, *[rng.choice([1, 1, 2, 3]) for _ in base[2:]], rng.choice([1, 1, 1, 2])]
        pads = [0, 0, *[rng.randint(0, 2) for _ in range(2 * len(base) - 4)], 0, 0]
        value.list.i[:] = {"squeeze_dims": [rng.randint(-3, 3)], "explicit_paddings": pads}.get(definition.name, window)
    elif definition.type == "list(type)":
        value.list.type[:] = [FLOAT] * max(definition.minimum, 1)
    elif definition.type == "list(shape)":
        set_shape(value.list.shape.add(), near(rng, base))
    elif definition.type == "list(string)":
        value.list.s.append(b"x")
    elif definition.type == "tensor":
        value.tensor.dtype = FLOAT
    else:
        getattr(value, "func" if definition.type == "func" else "list").SetInParent()


def set_source(rng, node, dtype, is_ref, base):
    node.attr["dtype"].type = dtype
    if dtype in (dtypes.INT32, dtypes.INT64) and not is_ref:
        sizes = rng.choice([[], [], [len(base)], [len(base)], [len(base)], [1], [2], [len(base), 2]])
        count = sizes[0] * (sizes[1] if len(sizes) > 1 else 1) if sizes else 1
        if rng.random() < 0.85:
            node.op, tensor = "Const", node.attr["value"].tensor
            tensor.dtype = dtype
            set_shape(tensor.tensor_shape, sizes)
            small = [rng.choice([0, 1, 1, 2, 2, 3, -1, -2]) for _ in range(count)]
            values = rng.choice([small, small, rng.sample(range(count), count), (base * 2 + small)[:count]])
            getattr(tensor, "int_val" if dtype == dtypes.INT32 else "int64_val").extend(values)
            return
    else:
        sizes = near(rng, base)
    node.op = "VariableV2" if is_ref else "VarHandleOp" if dtype == dtypes.RESOURCE else "Placeholder"
    node.attr["dtype"].type = FLOAT if dtype == dtypes.RESOURCE else dtype
    if rng.random() < 0.08:
        node.attr["shape"].shape.unknown_rank = True
    else:
        set_shape(node.attr["shape"].shape, sizes)

"""Compare `--target` and `--device cpu` with a real release. Usage: compare_releases.py FOLDER RELEASE COUNT [SEED]

Each graph is one op of the latest release on placeholders, with random dtypes and some of its optional attrs.
FOLDER is that of tensorflow_releases.py. `compare_releases.py FOLDER --record` writes the cases for the tests.
"""

import json
import random
import subprocess
import sys
import tempfile
from base64 import b64encode
from collections import Counter
from pathlib import Path

from tensorflow_releases import install

import pbtxt
from pbtxt.kinds.tensorflow import attrs
from pbtxt.kinds.tensorflow.bundled import message_class
from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.releases import latest

RECORDED = Path(__file__).resolve().parent.parent / "tests" / "kinds" / "tensorflow" / "recorded_releases.jsonl"
RECORDED_RELEASES = ("1.15", "2.4", "2.13", "2.22")
COMMON_DTYPES = [1, 1, 1, 2, 3, 7, 9, 10, 19]
# Without the internal ones, and those that need a function.
OPS = [
    signature.op
    for signature in map(BUNDLED.get, sorted(BUNDLED))
    if signature.name[0] != "_" and not any("func" in attr.type for attr in signature.op.attr)
]


def random_dtype(attr, rng):
    return rng.choice(attrs.allowed(attr) or (COMMON_DTYPES if rng.random() < 0.8 else sorted(latest().dtypes)))


def fill(value, attr, node, rng):
    least = max(attr.minimum, 1)
    if attr.type == "type":
        value.type = random_dtype(attr, rng)
    elif attr.HasField("default_value"):
        value.CopyFrom(attr.default_value)
    elif attr.type == "list(type)":
        value.list.type.extend(random_dtype(attr, rng) for _ in range(least))
    elif attr.type == "string":
        value.s = rng.choice([each for each in attrs.allowed(attr) or [b"a"] if each != b"EXPLICIT"])
    elif attr.type == "list(int)":
        value.list.i.extend([1] * max(least, 5 if "3D" in node.op else 4))
    elif attr.type == "list(shape)":
        for _ in range(least):
            value.list.shape.add(unknown_rank=True)
    else:
        plain = {
            "int": {"i": least},
            "float": {"f": 1},
            "bool": {"b": False},
            "shape": {"shape": {"unknown_rank": True}},
        }
        value.CopyFrom(
            type(value)(**plain.get(attr.type, {"tensor": {"dtype": 1}} if attr.type == "tensor" else {"list": {}}))
        )


def single_op(rng):
    op, graph = rng.choice(OPS), message_class("GraphDef")()
    node = graph.node.add(name="y", op=op.name)
    for attr in op.attr:
        if attr.type == "type" or not attr.HasField("default_value") or rng.random() < 0.5:
            fill(node.attr[attr.name], attr, node, rng)
    values = {**{attr.name: attr.default_value for attr in op.attr}, **node.attr}
    for arg in op.input_arg:
        types = values[arg.type_list_attr].list.type if arg.type_list_attr else [arg.type or values[arg.type_attr].type]
        for dtype in list(types) * (values[arg.number_attr].i if arg.number_attr else 1):
            source = graph.node.add(name=f"x{len(node.input)}", op="VariableV2" if arg.is_ref else "Placeholder")
            source.attr["dtype"].type = dtype
            source.attr["shape"].shape.unknown_rank = True
            node.input.append(source.name)
    return graph


def real_verdicts(python, graphs):
    verdicts = []
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(graph.SerializeToString().hex() + "\n" for graph in graphs)
        file.flush()
        while len(verdicts) < len(graphs):
            command = [python, Path(__file__).with_name("judge_graphs.py"), file.name, str(len(verdicts))]
            lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
            verdicts += [line.removeprefix("verdict ") for line in lines if line.startswith("verdict ")]
            verdicts += ["crashed"] * (len(verdicts) < len(graphs))
    return verdicts


def record(folder):
    graphs = [single_op(random.Random(f"recorded/{index}")) for index in range(250)]
    verdicts = {each: real_verdicts(install(Path(folder).resolve(), each), graphs) for each in RECORDED_RELEASES}
    with RECORDED.open("w") as file:
        for index, graph in enumerate(graphs):
            # A shape function's refusals are not what these cases are about.
            kept = {
                each: real[index].split()[0] for each, real in verdicts.items() if "input shapes" not in real[index]
            }
            print(json.dumps({**kept, "graph": b64encode(graph.SerializeToString()).decode()}), file=file)


def main(folder, release, count, seed="0"):
    graphs = [single_op(random.Random(f"{seed}/{index}")) for index in range(int(count))]
    tally = Counter()
    for graph, real in zip(graphs, real_verdicts(install(Path(folder).resolve(), release), graphs), strict=True):
        findings = pbtxt.check(graph.SerializeToString(), "tensorflow.GraphDef", target=release, device="cpu")
        rules = {each.rule for each in findings if each.severity == "error"}
        ours, theirs = "unplaced" if rules == {"no-kernel"} else "refused" if rules else "accepted", real.split()[0]
        tally[f"TensorFlow {theirs}, pbtxt {ours}"] += 1
        if (ours == "accepted") != (theirs == "accepted"):
            print(graph.node[0].op, sorted(rules), real[:300])
    print(*[f"{count:6} {outcome}" for outcome, count in sorted(tally.items())], sep="\n")


if __name__ == "__main__":
    if sys.argv[2] == "--record":
        record(sys.argv[1])
    else:
        main(*sys.argv[1:])

"""Inputs for the benchmarks: the two real graphs, and shapes of text that are made here."""

import lzma
import random
import re
from pathlib import Path

from pbtxt.syntax.literals import quote_bytes

FLOAT = '  attr {\n    key: "%s"\n    value {\n      type: DT_FLOAT\n    }\n  }\n'


def real_graph(shared, name):
    return lzma.decompress((Path(shared) / "workloads" / f"{name}.pbtxt.xz").read_bytes()).decode()


def op_list(shared):
    return (Path(shared) / "corpus/oplists/tensorflow-java/ops.pbtxt").read_text()


def constant(name, count, lines):
    shape = f"        tensor_shape {{\n          dim {{\n            size: {count}\n          }}\n        }}\n"
    tensor = f"      tensor {{\n        dtype: DT_FLOAT\n{shape}{lines}      }}\n"
    value = f'  attr {{\n    key: "value"\n    value {{\n{tensor}    }}\n  }}\n'
    return f'node {{\n  name: "{name}"\n  op: "Const"\n{FLOAT % "dtype"}{value}}}\n'


def frozen(megabytes, seed=1):
    """Constants of random bytes, which take about 2.9 characters each."""
    rng, nodes, size = random.Random(seed), [], 0
    while size < megabytes * 10**6:
        count = rng.choice([64, 256, 4096, 36864, 147456])
        nodes.append(
            constant(f"w{len(nodes)}", count, f"        tensor_content: {quote_bytes(rng.randbytes(4 * count))}\n")
        )
        size += len(nodes[-1])
    return "".join(nodes)


def floats(count, as_list=False):
    rng = random.Random(2)
    values = [f"{rng.gauss(0, 1):.9g}" for _ in range(count)]
    if as_list:
        return constant("w", count, f"        float_val: [{', '.join(values)}]\n")
    return constant("w", count, "".join(f"        float_val: {value}\n" for value in values))


def chain(count, op="Relu"):
    first = f'node {{\n  name: "n0"\n  op: "Placeholder"\n{FLOAT % "dtype"}}}\n'
    link = 'node {\n  name: "n%d"\n  op: "%s"\n  input: "n%d"\n' + FLOAT % "T" + "}\n"
    return first + "".join(link % (index, op, index - 1) for index in range(1, count))


def function_library(functions, length=40):
    """Mostly function bodies, whose nodes each have debug information of their own."""
    out = [chain(1)]
    out += [f'node {{\n  name: "call{at}"\n  op: "f{at}"\n  input: "n0"\n}}\n' for at in range(functions)]
    out.append("library {\n")
    for at in range(functions):
        args = "".join(
            f'    {side}_arg {{\n      name: "{side}"\n      type: DT_FLOAT\n    }}\n' for side in ("input", "output")
        )
        body, previous = [f'function {{\n  signature {{\n    name: "f{at}"\n{args}  }}\n'], "input"
        for step in range(length):
            name, op = f"block{at}/layer{step}", ("Sin", "Tanh", "Neg")[step % 3]
            debug = f'  experimental_debug_info {{\n    original_node_names: "{name}"\n  }}\n'
            node = f'node_def {{\n  name: "{name}"\n  op: "{op}"\n  input: "{previous}"\n{FLOAT % "T"}{debug}}}\n'
            body.append(indented(node))
            previous = f"{name}:y:0"
        body.append(f'  ret {{\n    key: "output"\n    value: "{previous}"\n  }}\n}}\n')
        out.append(indented("".join(body)))
    return "".join([*out, "}\n"])


def indented(text):
    return re.sub(r"(?m)^(?=.)", "  ", text)


def one_line(text):
    return re.sub(r"\n *", " ", text)


def reindented(text, step):
    return re.sub(r"(?m)^ +", lambda spaces: step * (len(spaces[0]) // 2), text)


def commented(text):
    """A comment of its own above every node and beside every name."""
    return re.sub(r'(?m)^node \{\n  name: "(.*)"', r'# What \1 does.\nnode {\n  name: "\1"  # see \1', text)


def distinct_records(count):
    """Small blocks in which no two numbers are alike."""
    rng = random.Random(3)
    sizes = (
        "".join(f"    dim {{\n      size: {rng.randrange(10**9)}\n    }}\n" for _ in range(2)) for _ in range(count)
    )
    attr = (
        'node {\n  name: "n%d"\n  op: "Placeholder"\n'
        + FLOAT % "dtype"
        + '  attr {\n    key: "shape"\n    value {\n      shape {\n%s      }\n    }\n  }\n}\n'
    )
    return "".join(attr % (index, indented(indented(dims))) for index, dims in enumerate(sizes))


def everything(shared):
    """Each input's name, its message type, and a function that makes its text."""
    small, large = real_graph(shared, "resnet50"), real_graph(shared, "densenet201")
    graphs = {
        "graph 4 MB": lambda: small,
        "graph 15 MB": lambda: large,
        "frozen 40 MB": lambda: frozen(40),
        "function library": lambda: function_library(800),
        "distinct floats": lambda: floats(150_000),
        "list of floats": lambda: floats(150_000, as_list=True),
        "distinct shapes": lambda: distinct_records(15_000),
        "one line": lambda: one_line(small),
        "tabs": lambda: reindented(small, "\t"),
        "four spaces": lambda: reindented(small, "    "),
        "CRLF": lambda: small.replace("\n", "\r\n"),
        "commented": lambda: commented(small),
        "10,000 faults": lambda: chain(10_000, op="Reluu"),
    }
    return [
        ("op list 1 MB", "OpList", lambda: op_list(shared)),
        *[(name, "GraphDef", make) for name, make in graphs.items()],
    ]

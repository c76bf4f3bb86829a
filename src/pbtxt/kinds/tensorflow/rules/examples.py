"""Pieces of the rules' examples."""

FLOAT = "type: DT_FLOAT"
INT = "type: DT_INT32"


def node(name: str, op: str, *inputs: str, field: str = "node", more: str = "", **attrs: str) -> str:
    head = "".join([f'{field} {{ name: "{name}" op: "{op}"', *[f' input: "{each}"' for each in inputs], more])
    lines = [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return "\n  ".join([head, *lines]) + " }\n"


def dims(*sizes: int) -> str:
    return "{ " + "".join([f"dim {{ size: {size} }} " for size in sizes]) + "}"


def source(name: str, *sizes: int, dtype: str = FLOAT) -> str:
    return node(name, "Placeholder", dtype=dtype, shape=f"shape {dims(*sizes)}")


X = node("x", "Placeholder", dtype=FLOAT)


def relu(*inputs: str, **attrs: str) -> str:
    """A graph in which `y` is the Relu of these inputs."""
    return X + node("y", "Relu", *inputs, field="node", more="", **{"T": FLOAT, **attrs})


def function(
    body: str = node("n", "Relu", "a", field="node_def", T=FLOAT),
    ret: str = 'ret { key: "r" value: "n:activations:0" }',
    name: str = "f",
    signature: str = "",
    result: str = FLOAT,
) -> str:
    lines = [
        f'signature {{ name: "{name}"{signature}',
        f'  input_arg {{ name: "a" {FLOAT} }} output_arg {{ name: "r" {result} }} }}',
        *body.splitlines(),
        ret,
    ]
    return "  function {\n" + "".join([f"    {line}\n" for line in lines if line]) + "  }\n"


def library(*functions: str, call: str = node("call", "f", "x")) -> str:
    """A graph that calls `f`."""
    return X + call + "library {\n" + "".join(functions) + "}\n"


def op(*parts: str, name: str = "Scale") -> str:
    return "".join([f'op {{\n  name: "{name}"\n', *[f"  {part}\n" for part in parts], "}\n"])


def attr(kind: str, more: str = "", name: str = "k") -> str:
    return f'attr {{ name: "{name}" type: "{kind}" {more}'.rstrip() + " }"


def arg(more: str = FLOAT, name: str = "x", field: str = "input_arg") -> str:
    return f'{field} {{ name: "{name}" {more} }}'

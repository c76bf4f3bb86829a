"""Pieces of the rules' examples."""


def tensor(side: str, name: str, more: str = "dims: [4]", dtype: str = "FP32") -> str:
    return f'{side} {{ name: "{name}" data_type: TYPE_{dtype} {more} }}\n'


def model(*lines: str, given: str = "dims: [4]") -> str:
    head = 'backend: "python"\nmax_batch_size: 8\n' + tensor("input", "x", given) + tensor("output", "y")
    return head + "".join([f"{line}\n" for line in lines])


def step(given: str, result: str, name: str = "scale", key: str = "x") -> str:
    maps = f'    input_map {{ key: "{key}" value: "{given}" }}\n    output_map {{ key: "y" value: "{result}" }}\n'
    return f'  step {{\n    model_name: "{name}"\n    model_version: -1\n{maps}  }}\n'


def ensemble(*steps: str, more: str = "", dtype: str = "FP32") -> str:
    head = 'platform: "ensemble"\n' + more + tensor("input", "in", dtype=dtype) + tensor("output", "out")
    return head + "ensemble_scheduling {\n" + "".join(steps) + "}\n"

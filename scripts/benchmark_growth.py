"""How time and memory grow when an input is ten times as large, for usual and for broken shapes of text."""

import sys
import tempfile
from pathlib import Path

import workloads
from benchmark import PBTXT, measure, table

NODE = 'node {\n  name: "n%d"\n  op: "NoOp"\n%s}\n'
CALLER = 'function { signature { name: "f%d" } node_def { name: "a" op: "f%d" } node_def { name: "b" op: "f%d" } }\n'
# Each makes its input from a number, which is this and then ten times this.
SHAPES = {
    "chain of nodes": (20_000, workloads.chain),
    "chain, last node first": (
        20_000,
        lambda n: "".join(NODE % (at, f'  input: "^n{at + 1}"\n' * (at + 1 < n)) for at in range(n)),
    ),
    "one long cycle": (10_000, lambda n: "".join(NODE % (at, f'  input: "^n{(at + 1) % n}"\n') for at in range(n))),
    "one node, many inputs": (
        10_000,
        lambda n: (
            "".join(NODE % (at, "") for at in range(n)) + NODE % (n, "".join(f'  input: "^n{at}"\n' for at in range(n)))
        ),
    ),
    "dangling inputs": (10_000, lambda n: "".join(NODE % (at, f'  input: "^gone{at}"\n') for at in range(n))),
    "unknown fields": (10_000, lambda n: "".join(NODE % (at, f"  field{at}: 1\n") for at in range(n))),
    "many attrs": (
        5_000,
        lambda n: NODE % (0, "".join(f'  attr {{ key: "a{at}" value {{ i: 1 }} }}\n' for at in range(n))),
    ),
    "functions calling functions": (
        1_000,
        lambda n: (
            'node { name: "x" op: "f0" }\nlibrary {\n'
            + "".join(CALLER % (at, at + 1, at + 1) for at in range(n))
            + "}\n"
        ),
    ),
    "ops": (
        2_000,
        lambda n: "".join(
            f'op {{\n  name: "Op{at}"\n  input_arg {{ name: "x" type_attr: "T" }}\n}}\n' for at in range(n)
        ),
    ),
    "frozen weights": (10, workloads.frozen),
    "floats": (150_000, workloads.floats),
    "one line": (10_000, lambda n: workloads.one_line(workloads.chain(n))),
    "comments": (50_000, lambda n: "".join(f"# line {at}\n" + "\n" * (at % 2) for at in range(n)) + NODE % (0, "")),
    "ignore comments": (
        2_000,
        lambda n: "".join(NODE % (at, '  input: "^x"  # pbtxt: ignore[unknown-input]\n') for at in range(n)),
    ),
    "off regions": (5_000, lambda n: "# txtpbfmt: off\n# kept\n# txtpbfmt: on\n" * n + "a:1\n"),
    "fixes on one line": (
        5_000,
        lambda n: " ".join(
            ['node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }']
            + [f'node {{ name: "n{at}" op: "Neg" input: "^x" input: "x" }}' for at in range(n)]
        ),
    ),
    "adjacent strings": (20_000, lambda n: "a: " + '"piece"\n' * n),
    "unclosed blocks": (100_000, lambda n: "node {\n" * n),
    "stray braces": (50_000, lambda n: "}\n" * n),
    "stray braces on one line": (50_000, lambda n: "} " * n),
    "an open string": (500_000, lambda n: 'a: "' + "x\\n" * (n // 3)),
    "open strings": (10_000, lambda n: 'a: "x\n' * n),
    "open lists": (10_000, lambda n: "a: [1, " * n),
    "bad escapes on one line": (10_000, lambda n: 'a: "\\d" ' * n),
    "bare words": (20_000, lambda n: "word " * n),
    "percent signs and brackets": (20_000, lambda n: "[ % $ " * n),
    "placeholders": (10_000, lambda n: "a: ${x}\n" * n),
}


def main(only=""):
    rows = [["Input", "Size", "`fmt`", "Ten times: time, memory", "`check`", "Ten times: time, memory"]]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "input.pbtxt")
        for name, (count, make) in [each for each in SHAPES.items() if only in each[0]]:
            results = {"fmt": [], "check --fix" if "fixes" in name else "check": []}
            for factor in (1, 10):
                path.write_text(make(count * factor))
                for command, found in results.items():
                    found.append(measure(["timeout", "60", PBTXT, *command.split(), "-"], 2, path, allowed=(0, 1)))
            cells = [
                (f"{b[0]:.2f} s, {b[1]:.0f} MB", f"{b[0] / a[0]:.1f}x, {b[1] / a[1]:.1f}x") for a, b in results.values()
            ]
            rows.append([name, f"{path.stat().st_size / 1e6:.1f} MB", *cells[0], *cells[1]])
            print(*rows[-1], file=sys.stderr)
    table(*rows)


if __name__ == "__main__":
    main(*sys.argv[1:])

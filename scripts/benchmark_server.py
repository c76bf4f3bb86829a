"""Time the language server through the real protocol. Usage: benchmark_server.py SHARED [--edits N]"""

import argparse
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path

import workloads

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from lsp_client import Client

URI = "untitled:graph"
DOCUMENT = {"uri": URI}
# Each piece is typed a character at a time, with no brackets closed for us, so that text is open most of the time.
NEW_NODE = [
    ("fields", "node {\n  name: "),
    ("name", '"probe"\n'),
    ("fields", "  op: "),
    ("ops", '"Relu6"\n'),
    ("fields", "  input: "),
    ("inputs", '"{producer}"\n'),
    ("fields", "  attr { key: "),
    ("attrs", '"T" value { type: DT_FLOAT } }\n'),
    ("fields", "}\n"),
]


def megabytes(client):
    return int(Path(f"/proc/{client.process.pid}/statm").read_text().split()[1]) * 4096 / 2**20


def milliseconds(times):
    times = sorted(times)
    return " | ".join(
        f"{1000 * each:.0f}" for each in (statistics.median(times), times[int(len(times) * 0.95)], times[-1])
    )


def type_node(client, line, producer, times):
    """Type a node before a line, asking for completions at each character, and then delete it."""
    at = first = {"line": line, "character": 0}
    for label, piece in NEW_NODE:
        for character in piece.replace("{producer}", producer):
            start = time.perf_counter()
            client.send_changes(URI, {"range": {"start": at, "end": at}, "text": character})
            at = (
                {"line": at["line"] + 1, "character": 0}
                if character == "\n"
                else {**at, "character": at["character"] + 1}
            )
            client.request("textDocument/completion", textDocument=DOCUMENT, position=at)
            times["edit, then completion"].append(time.perf_counter() - start)
            times[f"... of {label}"].append(time.perf_counter() - start)
            client.diagnostics(URI)
            times["edit, then diagnostics"].append(time.perf_counter() - start)
            start = time.perf_counter()
            client.request("textDocument/completion", textDocument=DOCUMENT, position=at)
            times["completion alone"].append(time.perf_counter() - start)
    client.send_changes(URI, {"range": {"start": first, "end": at}, "text": ""})
    assert client.diagnostics(URI) == []


def other_requests(client, line, times):
    name = {"line": line + 1, "character": 10}
    screen = {"start": {"line": line, "character": 0}, "end": {"line": line + 80, "character": 0}}
    requests = {
        "hover": {"position": name},
        "definition": {"position": name},
        "references": {"position": name, "context": {"includeDeclaration": True}},
        "rename": {"position": name, "newName": "renamed"},
        "inlayHint": {"range": screen},
        "semanticTokens/range": {"range": screen},
        "codeAction": {"range": screen, "context": {"diagnostics": []}},
        "foldingRange": {},
        "documentSymbol": {},
        "formatting": {"options": {"tabSize": 2, "insertSpaces": True}},
    }
    for method, params in list(requests.items()) * 3:
        start = time.perf_counter()
        client.ask(method, URI, **params)
        times[method].append(client.last_arrival - start)
        if method == "documentSymbol":
            times["... and decoded by Python"].append(time.perf_counter() - start)


def time_editing(title, text, edits, opener="node {"):
    lines = text.split("\n")
    starts = [number for number, line in enumerate(lines) if line == opener]
    times = defaultdict(list)
    with Client() as client:
        start = time.perf_counter()
        client.open(URI, text)
        assert client.diagnostics(URI) == []
        opened, memory, rounds = time.perf_counter() - start, [], 0
        while len(times["completion alone"]) < edits:
            rounds += 1
            # Strides of a golden ratio spread the edits evenly over the file.
            at = 1 + int(rounds * 0.618 % 1 * (len(starts) - 1))
            type_node(client, starts[at], lines[starts[at - 1] + 1].split('"')[1], times)
            memory.append(megabytes(client))
        other_requests(client, starts[len(starts) // 2], times)
    count = len(times["completion alone"])
    print(f"{title}: first diagnostics after {opened:.2f} s. Over {count} edits, memory goes from ", end="")
    print(f"{memory[0]:.0f} MB to {memory[-1]:.0f} MB, and is at most {max(memory):.0f} MB.\n")
    print("| Milliseconds | Median | p95 | Worst |\n| --- | --- | --- | --- |")
    print("".join(f"| {label} | {milliseconds(each)} |\n" for label, each in times.items()), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--edits", type=int, default=5000)
    arguments = parser.parse_args()
    time_editing("The 15 MB graph", workloads.real_graph(arguments.shared, "densenet201"), arguments.edits)
    time_editing("A 40 MB frozen graph", workloads.frozen(40), min(arguments.edits, 200))
    time_editing("A chain of 20 nodes", workloads.chain(20), min(arguments.edits, 200))


if __name__ == "__main__":
    main()

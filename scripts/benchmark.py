"""Time whole commands beside their peers. Usage: benchmark.py SHARED [--repository FOLDER]... [--only TEXT]

Each figure is the best of N runs, with its peak memory. protoc and txtpbfmt are timed if they are on PATH.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import workloads

import pbtxt
from pbtxt.files import TEXT_SUFFIXES

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
DESCRIPTORS = Path(pbtxt.__file__).parent / "kinds" / "tensorflow" / "descriptors.binpb"
PBTXT = str(Path(sys.executable).with_name("pbtxt"))
PEER = """
import sys
from google.protobuf import descriptor_pb2, message_factory, text_format
files = descriptor_pb2.FileDescriptorSet.FromString(open(sys.argv[1], "rb").read()).file
message = message_factory.GetMessages(files)["tensorflow." + sys.argv[2]]()
if sys.argv[3] == "parse":
    text_format.Parse(sys.stdin.read(), message)
else:
    sys.stdout.write(text_format.MessageToString(message.FromString(sys.stdin.buffer.read())))
"""
# A child's peak memory starts from its parent's, so a small process starts it.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - start} {usage.ru_maxrss} {os.waitstatus_to_exitcode(status)}")
"""


def measure(command, runs, stdin=os.devnull, allowed=(0,)):
    """Seconds and megabytes, or None if the program is not installed."""
    if not shutil.which(command[0]):
        return None
    results = []
    for _ in range(runs):
        with open(stdin, "rb") as source, tempfile.NamedTemporaryFile("r") as figures:
            launch = [sys.executable, "-S", "-c", LAUNCHER, figures.name, *map(str, command)]
            finished = subprocess.run(
                launch, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
            )
            seconds, kilobytes, status = figures.read().split()
        if int(status) not in allowed:
            raise SystemExit(f"{command[:3]} failed: {finished.stderr.decode()[-500:]}")
        results.append((float(seconds), int(kilobytes) / 1024))
    return min(results)


def cell(result):
    return "-" if result is None else f"{result[0]:.2f} s, {result[1]:.0f} MB"


def ratio(theirs, ours):
    return "-" if theirs is None else f"{theirs[0] / ours[0]:.2f}x"


def table(*rows):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    print("".join(f"| {' | '.join(line)} |\n" for line in lines), flush=True)


def large_files(shared, folder, only, runs):
    formatting = [["Input", "Size", "`fmt`", "txtpbfmt", "Ratio"]]
    reading = [
        ["Input", "`load`", "`convert`", "`check`", "`Parse`", "protoc", "Parse/load", "Parse/convert", "Parse/check"]
    ]
    printing = [["Input", "`convert` to text", "`MessageToString`", "protoc", "Ratio to Python"]]
    for name, type_name, make in workloads.everything(shared):
        if only not in name:
            continue
        text, binary = folder / "input.pbtxt", folder / "input.pb"
        text.write_bytes(make().encode())
        peer = [sys.executable, "-c", PEER, DESCRIPTORS, type_name]
        protoc = ["protoc", f"--descriptor_set_in={DESCRIPTORS}"]
        ours, theirs = measure([PBTXT, "fmt", "-"], runs, text), measure(["txtpbfmt"], runs, text)
        formatting.append([name, f"{text.stat().st_size / 1e6:.1f} MB", cell(ours), cell(theirs), ratio(theirs, ours)])
        loading = [
            measure([sys.executable, "-c", "import pbtxt, sys; pbtxt.load(sys.argv[1])", text], runs),
            measure([PBTXT, "convert", text, binary], runs),
            measure([PBTXT, "check", text], runs, allowed=(0, 1)),
        ]
        parse = measure([*peer, "parse"], min(runs, 2), text)
        encode = measure([*protoc, f"--encode=tensorflow.{type_name}"], runs, text)
        reading.append([name, *map(cell, [*loading, parse, encode]), *[ratio(parse, each) for each in loading]])
        if "MB" in name or name in ("function library", "distinct floats"):
            ours, theirs = measure([PBTXT, "convert", binary], runs), measure([*peer, "print"], min(runs, 2), binary)
            decode = measure([*protoc, f"--decode=tensorflow.{type_name}"], runs, binary)
            printing.append([name, cell(ours), cell(theirs), cell(decode), ratio(theirs, ours)])
    for rows in (formatting, reading, printing):
        table(*rows)


def write_project(folder):
    """A repository of 5,000 messages, and a file without a header that is of one of them."""
    for index in range(1000):
        fields = ["".join(f"string f{index}_{at}_{n} = {n}; " for n in range(2, 9)) for at in range(5)]
        messages = [f"message M{index}x{at} {{ string name = 1; {each}}}\n" for at, each in enumerate(fields)]
        path = folder / "protos" / f"p{index // 10}" / f"{index}.proto"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text('syntax = "proto3";\n' + "".join(messages))
    (folder / "server.txtpb").write_text('name: "a"\nf500_0_2: "b"\nf500_0_3: "c"\n')
    subprocess.run(["git", "init", "-q", folder], check=True)


def small_files(folder, runs):
    bare = measure([sys.executable, "-c", "pass"], 10 * runs)
    rows = [["Command", "Time", "Times `python -c pass`"], ["`python -c pass`", f"{1000 * bare[0]:.0f} ms", "1.0x"]]
    for command, file in [
        ("fmt", "graph.pbtxt"),
        ("check", "graph.pbtxt"),
        ("check", "ops.pbtxt"),
        ("check", "pipeline.txtpb"),
        ("check", "mediapipe/steady.pbtxt"),
        ("check", "triton/recognise/config.pbtxt"),
    ]:
        result = measure([PBTXT, command, *["--check"] * (command == "fmt"), EXAMPLES / file], 10 * runs)
        rows.append([f"`pbtxt {command} {file}`", f"{1000 * result[0]:.0f} ms", ratio(result, bare)])
    project = folder / "project"
    write_project(project)
    (project / "graph.pbtxt").write_text((EXAMPLES / "graph.pbtxt").read_text())
    for file in ("server.txtpb", "graph.pbtxt"):
        result = measure([PBTXT, "check", project / file], 10 * runs)
        rows.append(
            [f"`pbtxt check {file}`, among 1,000 `.proto` files", f"{1000 * result[0]:.0f} ms", ratio(result, bare)]
        )
    table(*rows)


def repositories(folders, runs):
    """We list the files ourselves, and txtpbfmt is given them."""
    # Linux gives a command line a quarter of the stack, and 20,000 paths need more than it usually has.
    resource.setrlimit(resource.RLIMIT_STACK, (2**25, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    rows = [["Repository", "Files", "Size", "`fmt --check`", "`fmt`", "txtpbfmt", "Ratio", "`check`"]]
    for folder in folders:
        listed = subprocess.check_output(["git", "-C", folder, "ls-files", "-z"], text=True).split("\0")
        paths = [folder / each for each in listed if each.endswith(TEXT_SUFFIXES) and (folder / each).is_file()]
        ours = measure([PBTXT, "fmt", "--check", folder], runs, allowed=(0, 1))
        theirs = measure(["txtpbfmt", "--dry_run", *paths], runs, allowed=(0, 1))
        checking = measure([PBTXT, "check", folder], runs, allowed=(0, 1))
        size = f"{sum(each.stat().st_size for each in paths) / 1e6:.1f} MB"
        figures = [cell(ours), cell(first_format(folder, paths, runs)), cell(theirs), ratio(theirs, ours)]
        rows.append([folder.name, f"{len(paths):,}", size, *figures, cell(checking)])
    table(*rows)


def first_format(folder, paths, runs):
    """Each run is on a new copy, so that it writes what must change."""
    results = []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as scratch:
            for path in paths:
                (copy := scratch / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
            subprocess.run(["git", "init", "-q", scratch], check=True)
            results.append(measure([PBTXT, "fmt", scratch], 1, allowed=(0, 1)))
    return min(results)


def other_commands(shared, folder, runs):
    rows = {}
    large, large_node = workloads.real_graph(shared, "densenet201"), "densenet201/conv5_block1_concat/concat"
    for text, node in [
        ((EXAMPLES / "graph.pbtxt").read_text(), "logits"),
        (large, large_node),
        (workloads.one_line(large), large_node),
    ]:
        old, new, out = (folder / f"{name}.pbtxt" for name in ("old", "new", "out"))
        old.write_text(text)
        new.write_text(text.replace('op: "Relu"', 'op: "Relu6"').replace("conv2_block5_1_bn", "renamed"))
        commands = {
            "convert` to binary": ["convert", old, folder / "old.pb"],
            "convert` to text": ["convert", old, out],
            "convert` to JSON": ["convert", old, "--to", "json"],
            "convert --weights-aside`": ["convert", old, out, "--weights-aside"],
            "fmt --check`": ["fmt", "--check", old],
            "check`": ["check", old],
            "fmt --canonical`": ["fmt", "--canonical", "--check", old],
            "check --target 2.4`": ["check", "--target", "2.4", old],
            "get`": ["get", old, f'node["{node}"].op'],
            "set`": ["set", new, f'node["{node}"].device=/cpu:0'],
            "diff`": ["diff", old, new],
            "info`": ["info", old],
            "draw`": ["draw", old],
            "transform --outputs`": ["transform", old, out, "--outputs", node],
            "transform --rename`": ["transform", old, out, "--rename", f"{node}=renamed"],
            "transform --strip-shapes`": ["transform", old, out, "--strip-shapes"],
            "transform --target 2.16`": ["transform", old, out, "--target", "2.16"],
        }
        scripts = {
            "check` from Python": "pbtxt.check(open(path).read())",
            "parse` and `set` from Python": "d = pbtxt.parse(open(path).read()); d['node[0].device'] = 'x'; str(d)",
            "Graph.extract` from Python": f"import pbtxt.tensorflow as t; t.load(path).extract(outputs={node!r}).text",
        }
        whole = {label: [PBTXT, *command] for label, command in commands.items()}
        for label, script in scripts.items():
            whole[label] = [sys.executable, "-c", f"import pbtxt, sys; path = sys.argv[1]; {script}", old]
        for label, command in whole.items():
            rows.setdefault(label, [f"`{label}"]).append(
                cell(measure(command, runs, allowed=(0, int(label.startswith(("diff", "fmt", "check --"))))))
            )
    table(["Job", "Six nodes", "15 MB graph", "The same on one line, 10 MB"], *rows.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument(
        "--only", default="", help="inputs whose name holds this; or `repositories`, `small` or `other`"
    )
    parser.add_argument("--repository", type=Path, action="append", default=[], help="a git checkout to time")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only in ("", "repositories") and arguments.repository:
            repositories(arguments.repository, arguments.runs)
        if arguments.only not in ("repositories", "small", "other"):
            large_files(arguments.shared, Path(scratch), arguments.only, arguments.runs)
        if arguments.only in ("", "small"):
            small_files(Path(scratch), arguments.runs)
        if arguments.only in ("", "other"):
            other_commands(arguments.shared, Path(scratch), arguments.runs)


if __name__ == "__main__":
    main()

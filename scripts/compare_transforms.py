"""Applies each transform to real models, and has real TensorFlow compare the results' numbers with the originals'.

    python scripts/compare_transforms.py NEW_PYTHON OLD_PYTHON MODEL...

The first Python has a current TensorFlow, and the second has 1.15. A model is a frozen graph or a SavedModel's folder.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pbtxt.tensorflow

RUNNER = Path(__file__).with_name("run_models.py")
# Past this many bytes, protobuf's own text parser takes minutes.
MOST_AS_TEXT = 3_000_000


def middle_of(graph):
    """A tensor half-way through that depends on an input and has floats."""
    reached = {each.name.partition(":")[0] for each in graph.inputs}
    found = []
    for node in graph.nodes.values():
        if any(each.partition(":")[0] in reached for each in node.inputs):
            reached.add(node.name)
            found += [each.name for each in node.outputs[:1] if each.dtype == "float" and "while" not in node.name]
    return found[len(found) // 2] if found else graph.outputs[0].name


def transforms(graph, middle):
    """Each with its flags, and what to feed and fetch in the result."""
    inputs, outputs = ({each.name: each.name for each in side} for side in (graph.inputs, graph.outputs))
    first, last = graph.inputs[0], graph.outputs[0].name.partition(":")[0]
    fixed = ",".join(str(2 if size is None else size) for size in first.shape or ())
    loose = ",".join(["?", *fixed.split(",")[1:]])
    renamed = {name: name.replace(f"{last}:", "result:") for name in outputs}
    yield "outputs", ["--outputs", middle], None, {middle: middle}
    yield "inputs", ["--inputs", middle], {middle: middle}, outputs
    yield "fixed shape", ["--set-shape", f"{first.name}={fixed}"], inputs, outputs
    yield "any batch", ["--set-shape", f"{first.name}={loose}"], inputs, outputs
    names = ["--rename", f"{first.name}=given", "--rename", f"{last}=result"]
    yield "rename", names, inputs | {first.name: "given:0"}, renamed
    for flag in ["--remove-identities", "--clear-devices", "--strip-shapes", "--add-shapes"]:
        yield flag[2:], [flag], inputs, outputs
    yield "1.15", ["--target", "1.15"], inputs, outputs


def default_signature(model):
    command = [sys.executable, "-m", "pbtxt", "info", "--output-format", "json", model]
    signature = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["signatures"]
    sides = signature.get("serving_default", {}).items()
    return {side: {key: each["name"] for key, each in keyed.items()} for side, keyed in sides}


def jobs_for(model, folder):
    graph, signature = pbtxt.tensorflow.load(model), default_signature(model)
    middle = middle_of(graph)
    recorded = [middle, *[each.name for each in graph.outputs]]
    base = {"original": model, "inputs": graph.inputs, "recorded": recorded, "record": str(folder / "record.npz")}
    yield base | {"title": f"{model}: original"}
    suffix = "" if Path(model).is_dir() else ".pbtxt" if Path(model).stat().st_size < MOST_AS_TEXT else ".pb"
    for title, flags, feeds, fetches in transforms(graph, middle):
        changed = str(folder / (title + suffix))
        done = subprocess.run([sys.executable, "-m", "pbtxt", "transform", model, changed, *flags], capture_output=True)
        if done.returncode:
            print(f"{model}: {title}: refused: {done.stderr.decode().splitlines()[0][:300]}", flush=True)
            continue
        if title in ("outputs", "inputs"):
            left = pbtxt.tensorflow.load(changed)
            feeds = {each.name: each.name for each in graph.inputs if each.name.partition(":")[0] in left} | (
                feeds or {}
            )
            fetches = {name: name for name in fetches if name.partition(":")[0] in left}
        job = {"title": f"{model}: {title}", "changed": changed, "feeds": feeds, "fetches": fetches}
        yield base | job | {"signature": signature if title not in ("1.15", "outputs", "inputs") else None}


def main():
    new_python, old_python, *models = sys.argv[1:]
    for model in models:
        with tempfile.TemporaryDirectory() as folder:
            jobs = list(jobs_for(model, Path(folder)))
            for python, is_old in [(new_python, False), (old_python, True)]:
                own = [job for job in jobs if job["title"].endswith(": 1.15") == is_old]
                subprocess.run([python, RUNNER], input=json.dumps(own).encode(), stderr=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    main()

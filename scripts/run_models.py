"""Runs models in the TensorFlow of this Python, from 1.15 on. `compare_transforms.py` gives it jobs as JSON.

Each job names an original and a changed model. For each, a line says whether they gave the same numbers.
"""

import json
import os
import sys

import numpy as np
import tensorflow as tf
from google.protobuf import text_format

v1 = tf.compat.v1


def session_for(path):
    session = v1.Session(graph=tf.Graph())
    with session.graph.as_default():
        if os.path.isdir(path):
            v1.saved_model.loader.load(session, ["serve"], path)
            return session
        with open(path, "rb") as file:
            data = file.read()
        graph = text_format.Parse(data, v1.GraphDef()) if path.endswith("txt") else v1.GraphDef.FromString(data)
        tf.import_graph_def(graph, name="")
    return session


def sample(dtype, shape):
    sizes = [2 if size is None else size for size in shape or ()]
    random = np.random.RandomState(0)
    if dtype == "string":
        return np.full(sizes, "a b", dtype=object)
    values = random.uniform(size=sizes) if dtype in ("float", "double", "half") else random.randint(2, size=sizes)
    return values.astype("float32" if dtype == "float" else dtype)


def record(job):
    """The original's inputs and outputs, and the tensors at which the changed model is cut or ends."""
    feeds = {name: sample(dtype, shape) for name, dtype, shape in job["inputs"]}
    with session_for(job["original"]) as session:
        values = dict(feeds, **session.run({name: name for name in job["recorded"]}, feeds))
    np.savez(job["record"], **{str(at): values[name] for at, name in enumerate(sorted(values))})


def compare(job):
    names = sorted({name for name, _, _ in job["inputs"]} | set(job["recorded"]))
    saved = np.load(job["record"], allow_pickle=True)
    values = {name: saved[str(at)] for at, name in enumerate(names)}
    with session_for(job["changed"]) as session:
        results = session.run(job["fetches"], {new: values[old] for old, new in job["feeds"].items()})
    if job["signature"] and tf.executing_eagerly():
        function = tf.saved_model.load(job["changed"]).signatures["serving_default"]
        called = function(**{key: tf.constant(values[name]) for key, name in job["signature"]["inputs"].items()})
        for key, name in job["signature"]["outputs"].items():
            assert_same(called[key].numpy(), values[name])
    for name, result in results.items():
        assert_same(np.asarray(result), values[name])


def assert_same(result, expected):
    if result.dtype.kind in "fc":
        np.testing.assert_allclose(result, expected, rtol=1e-3, atol=1e-5)
    else:
        np.testing.assert_array_equal(result, expected)


def main():
    for job in json.load(sys.stdin):
        try:
            (compare if "changed" in job else record)(job)
            verdict = "same"
        except Exception as error:
            verdict = "FAILED: " + " ".join(str(error).split())[:200]
        print(f"{job['title']}: {verdict}", flush=True)
        if verdict != "same" and "changed" not in job:
            return


if __name__ == "__main__":
    main()

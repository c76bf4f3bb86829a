"""Record TensorFlow's answers on random graphs of each shape family, for the tests. It needs tensorflow-cpu.

A case is kept by TensorFlow's answer alone, whatever pbtxt makes of it.
"""

import json
import multiprocessing
import random
from pathlib import Path

import mutants
from compare_tensorflow import imported, run_failure

import pbtxt
from pbtxt.kinds.tensorflow.shapes.infer import FAMILIES

RECORDED = Path(__file__).parent.parent / "tests" / "kinds" / "tensorflow" / "recorded_shapes.jsonl"
TRIES = 3000
# For each family: graphs whose first output has a known rank or that have none, other accepted ones, and refused ones.
WANTED = {"ranked": 4, "unranked": 1, "refused": 2}


def answer(tf, data):
    try:
        graph = imported(tf, data)
        shapes = [each.shape for each in graph.get_operation_by_name("node").outputs]
        shapes = [None if shape.rank is None else shape.as_list() for shape in shapes]
    except (ValueError, tf.errors.OpError):
        return "refused", None, None
    return "unranked" if shapes[:1] == [None] else "ranked", shapes, graph


def record(family, ops, first_seed, pipe):
    import tensorflow as tf

    for seed in range(first_seed, TRIES):
        pipe.send(seed)
        _, graph = mutants.single_op(random.Random(f"{family} {seed}"), ops)
        kind, shapes, loaded = answer(tf, graph.SerializeToString())
        pipe.send(kind)
        if pipe.recv():
            runs = loaded is not None and run_failure(tf, loaded) is None
            text = " ".join(pbtxt.dumps(graph).split())
            pipe.send({"family": family, "shapes": shapes, "runs": runs, "graph": text})


def cases(family, ops):
    """TensorFlow aborts on some graphs, so it runs in a process that can be started again."""
    wanted, seed = dict(WANTED), -1
    while any(wanted.values()) and seed < TRIES - 1:
        pipe, far_end = multiprocessing.Pipe()
        worker = multiprocessing.get_context("fork").Process(target=record, args=(family, ops, seed + 1, far_end))
        worker.start()
        far_end.close()
        try:
            while any(wanted.values()):
                seed, kind = pipe.recv(), pipe.recv()
                pipe.send(wanted[kind] > 0)
                if wanted[kind]:
                    yield pipe.recv()
                    wanted[kind] -= 1
        except EOFError:
            seed += 1
        worker.kill()
        worker.join()


def main():
    # Imported once, before the forks.
    import tensorflow  # noqa: F401

    by_family = {}
    for op in mutants.SHAPED_OPS:
        by_family.setdefault(FAMILIES[op].__name__, []).append(op)
    found = [case for family, ops in sorted(by_family.items()) for case in cases(family, ops)]
    RECORDED.write_text("".join(json.dumps(case) + "\n" for case in found), encoding="utf-8")
    print(f"recorded {len(found)} cases of {len(by_family)} families")


if __name__ == "__main__":
    main()

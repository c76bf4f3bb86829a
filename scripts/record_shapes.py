"""Record TensorFlow's answers on random graphs of every op, for the tests.

A case is kept by TensorFlow's answer alone, whatever pbtxt makes of it. The script also notes for which ops we fall
short of those answers, so that the tests notice when that changes.
"""

import argparse
import contextlib
import json
import lzma
from pathlib import Path

from compare_ops import may_run, verdict
from shape_judge import Judge
from single_ops import walk

import pbtxt
from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.protos import GraphDef

FOLDER = Path(__file__).parent.parent / "tests" / "kinds" / "tensorflow"
# Not those from which the signatures were learnt.
SEEDS = range(500, 502)


def chosen(judge, op):
    """From each walk its last graph, which has the most that is known, and its last two faults."""
    for seed in SEEDS:
        answered = list(walk(judge, op, seed))
        yield from [each for each in answered if not isinstance(each[1], str)][-1:]
        yield from [each for each in answered if isinstance(each[1], str)][-2:]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python that has the bundled release of TensorFlow")
    lines, short = [], {"vaguer": set(), "missed": set()}
    with contextlib.closing(Judge(parser.parse_args().python)) as judge:
        for case, answer in [each for op in sorted(judge.ops & set(BUNDLED)) for each in chosen(judge, op)]:
            data = case.graph(judge.producer)
            short.get(verdict(judge, case.op, data, answer)[0], set()).add(case.op)
            shapes = None if isinstance(answer, str) else answer
            fails = bool(shapes is not None and may_run(case.op) and not judge.runs(data))
            text = " ".join(pbtxt.dumps(GraphDef.FromString(data)).split())
            lines.append(json.dumps({"op": case.op, "shapes": shapes, "fails when run": fails, "graph": text}) + "\n")
    (FOLDER / "recorded_shapes.jsonl.xz").write_bytes(lzma.compress("".join(lines).encode()))
    listed = {kind: sorted(ops) for kind, ops in short.items()}
    (FOLDER / "shape_shortfalls.json").write_text(json.dumps(listed, indent=0) + "\n", encoding="utf-8")
    print(f"recorded {len(lines)} cases")


if __name__ == "__main__":
    main()

"""Learn lenient.txt: the shape faults that older releases of TensorFlow let pass.

A graph that such a release wrote may well run there, so these faults are no errors in it.
"""

import argparse
import contextlib

from compare_ops import compare_shape, may_run, our_answer
from learn_shapes import write
from shape_judge import Judge
from single_ops import walk

from pbtxt.kinds.tensorflow.catalogue import BUNDLED


def our_answers(judge, seeds):
    """Each graph that we refuse, and some that we accept, with our answer."""
    for op in sorted(judge.ops & set(BUNDLED)):
        for seed in seeds:
            answered = [(case, our_answer(case.graph(judge.producer))) for case, _ in walk(judge, op, seed)]
            yield from [each for each in answered if not isinstance(each[1], list)]
            shaped = [each for each in answered if isinstance(each[1], list) and set(each[1]) - {None}]
            # The first has the fewest attrs, so the oldest releases can read it.
            yield from shaped[-1:] + shaped[:-1][: seed < 2]


def _contradicts(ours, theirs):
    return isinstance(ours, list) and "shape contradicted" in map(compare_shape, ours, theirs, strict=False)


def let_pass(judge, answered):
    """Pairs of an op and a rule. Where a release infers other shapes than we do, the rule is `output-shapes`."""
    found = set()
    for case, ours in answered:
        key = case.op, "output-shapes" if isinstance(ours, list) else ours.rule
        if case.op not in judge.ops or key in found:
            continue
        if isinstance(theirs := judge.shapes(data := case.graph(judge.producer)), str):
            continue
        if isinstance(ours, list):
            # A family may already go by the graph's version, so we are asked again.
            if _contradicts(ours, theirs) and _contradicts(our_answer(data), theirs):
                found.add(key)
        elif not may_run(case.op) or judge.runs(data):
            found.add(key)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+", help="one for each release, from the oldest to the bundled one")
    parser.add_argument("--walks", type=int, default=6, help="how many random walks look for each op's faults")
    arguments = parser.parse_args()
    # What was learnt before would hide the faults of deprecated ops, whose graphs have old versions.
    write("lenient.txt", "", [])
    with contextlib.closing(Judge(arguments.pythons[-1])) as newest:
        cases = list(our_answers(newest, range(arguments.walks)))
    releases = []
    for python in arguments.pythons[:-1]:
        with contextlib.closing(Judge(python)) as judge:
            releases.append((judge.release, judge.producer, let_pass(judge, cases)))
    # A graph without versions counts as the oldest release's, which left them out when it froze one.
    firsts = [0, *[producer + 1 for _, producer, _ in releases]]
    stops = [*[producer for _, producer, _ in releases[1:]], newest.producer]
    spans = {}
    for (_, _, lenient), first, stop in zip(releases, firsts, stops, strict=False):
        spans.update({key: (spans.get(key, (first,))[0], stop) for key in lenient})
    comment = (
        "Made by scripts/learn_leniency.py. Do not edit. A rule, the first GraphDef version that may break it,\n"
        f"# and the first that may not. From {len(releases)} releases, {releases[0][0]} to {releases[-1][0]}."
    )
    write("lenient.txt", comment, [(op, f"{rule} {first} {stop}") for (op, rule), (first, stop) in spans.items()])
    print(f"older releases let {len(spans)} pairs of an op and a rule pass")


if __name__ == "__main__":
    main()

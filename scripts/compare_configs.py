"""Mutates real Triton configs or MediaPipe graphs, and compares our errors with the real loader's refusals.

    python scripts/compare_configs.py triton TRITONSERVER FOLDER [--count N] [--seed N] [--record FILE]
    python scripts/compare_configs.py mediapipe PYTHON FOLDER ...

TRITONSERVER is the program in NVIDIA's `nvidia-pytriton` wheel, and PYTHON has mediapipe 0.10.21. Only files that the
loader takes are mutated. `--record` keeps the answers as test cases; use it on our own examples.
"""

import argparse
import json
import lzma
import random
import re
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from config_judges import ServerFailed, ask_mediapipe, ask_triton, write_models
from config_mutants import mutant

import pbtxt

# Refusals that depend on a backend, a calculator's code or the machine; or on a field that is newer than the judge.
NOT_THE_FILES = re.compile(
    r"must specify '(dims|data_type)'|Could not determine backend|unable to find backend|no GPUs are available|gpu id"
    r"|unexpected 'platform' and 'backend' pair, got:,|CudaDriverHelper|Failed to allocate"
    r"|Unable to find Calculator|failed to validate|(expects packets|expected a packet) of type"
    r"|crashed|Unable to open file|failed to read text proto"
    r"|Initialization failed.*(RET_CHECK failure \((?!mediapipe/framework/(tool|validated))|Calculator: )",
    re.DOTALL,
)
AT_ONCE = 60


def errors_in(text, path):
    return sorted({each.rule for each in pbtxt.check(text, path=path) if each.severity == "error"})


def loaded(paths, type_name):
    for path in sorted(paths):
        with suppress(pbtxt.Error):
            if (message := pbtxt.load(path)).DESCRIPTOR.full_name == type_name:
                yield path, message


def with_prefix(prefix, config, name):
    """So that many cases can share a server."""
    config = type(config).FromString(config.SerializeToString())
    config.name = config.name and prefix + config.name
    for step in config.ensemble_scheduling.step:
        step.model_name = step.model_name and prefix + step.model_name
    return prefix + name, pbtxt.dumps(config)


def ask_about_repositories(server, cases, at_once=AT_ONCE):
    """Each case is a repository and the name of its model in question."""
    for start in range(0, len(cases), at_once):
        batch = cases[start : start + at_once]
        named = [
            with_prefix(f"c{at}-", each, name)
            for at, (configs, _) in enumerate(batch)
            for name, each in configs.items()
        ]
        try:
            verdicts = ask_triton(server, dict(named))
            yield from [verdicts[f"c{at}-{name}"] for at, (_, name) in enumerate(batch)]
        except ServerFailed:
            yield from ask_about_repositories(server, batch, len(batch) // 2) if batch[1:] else ["the server crashed"]


def triton_cases(server, folder, rng, count):
    configs = dict(loaded(folder.rglob("config.pbtxt"), "inference.ModelConfig"))
    for config in configs.values():
        # The server would go by the model's file, which is not there.
        config.backend = config.backend or ("" if config.platform else "identity")

    def repository(path):
        steps = [path.parent.parent / step.model_name / path.name for step in configs[path].ensemble_scheduling.step]
        return {path.parent.name: configs[path]} | {
            each.parent.name: configs[each] for each in steps if each in configs
        }

    originals = [(repository(path), path.parent.name) for path in configs]
    sound = [
        case for case, reason in zip(originals, ask_about_repositories(server, originals), strict=True) if not reason
    ]
    # There are few ensembles, and much to go wrong in them.
    pools = [pool for pool in ([each for each in sound if len(each[0]) > 1], sound, sound) if pool]
    mutants = [
        (models | {name: mutant(rng, models[name])}, name)
        for models, name in (rng.choice(rng.choice(pools)) for _ in range(count))
    ]
    print(f"{len(sound)} of {len(originals)} configs load")
    cases = originals + mutants
    for at, ((models, name), reason) in enumerate(zip(cases, ask_about_repositories(server, cases), strict=True)):
        texts = {each: pbtxt.dumps(config) for each, config in models.items()}
        with tempfile.TemporaryDirectory() as scratch:
            write_models(Path(scratch), texts)
            errors = errors_in(texts[name], Path(scratch, name, "config.pbtxt"))
        yield {"name": name, "text": texts[name], "refusal": re.sub(r"c\d+-", "", reason)}, errors, at >= len(originals)


def mediapipe_cases(python, folder, rng, count):
    graphs = list(loaded(folder.rglob("*.pbtxt"), "mediapipe.CalculatorGraphConfig"))
    sound = [
        each for each, reason in zip(graphs, ask_mediapipe(python, [g for _, g in graphs]), strict=True) if not reason
    ]
    print(f"{len(sound)} of {len(graphs)} graphs are valid")
    cases = graphs + [(path, mutant(rng, graph)) for path, graph in (rng.choice(sound) for _ in range(count))]
    for at, ((path, graph), reason) in enumerate(zip(cases, ask_mediapipe(python, [g for _, g in cases]), strict=True)):
        text = pbtxt.dumps(graph)
        yield {"name": path.name, "text": text, "refusal": reason}, errors_in(text, path), at >= len(graphs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("triton", "mediapipe"))
    parser.add_argument("judge")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--record", type=Path)
    parser.add_argument("--verbose", action="store_true", help="print each file on which we disagree")
    options = parser.parse_args()
    cases = triton_cases if options.kind == "triton" else mediapipe_cases
    counts, recorded = Counter(), {}
    for case, errors, is_mutant in cases(options.judge, options.folder, random.Random(options.seed), options.count):
        # A file that is refused as it lies often lacks only the models that a script would build.
        if NOT_THE_FILES.search(case["refusal"]) or (case["refusal"] and not is_mutant):
            counts["left out" if is_mutant else "originals refused"] += 1
            if errors and not is_mutant and NOT_THE_FILES.search(case["refusal"]):
                print(f"to confirm by hand: {case['name']}: {errors}")
            continue
        outcome = [["accepted by both", "FALSE ERROR"], ["missed", "caught"]][bool(case["refusal"])][bool(errors)]
        counts[outcome] += 1
        if outcome in ("FALSE ERROR", "missed"):
            print(case["text"] if options.verbose else "", end="")
            print(f"{outcome}: {case['name']}: {' '.join(case['refusal'].split())[:220] or errors}")
        recorded[case["text"]] = json.dumps(case | {"refusal": bool(case["refusal"])}) + "\n"
    print(dict(counts), f"{counts['caught'] / (counts['caught'] + counts['missed']):.1%} of refusals caught")
    if options.record:
        options.record.write_bytes(lzma.compress("".join(recorded.values()).encode()))


if __name__ == "__main__":
    main()

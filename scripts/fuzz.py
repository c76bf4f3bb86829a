"""Try the properties of tests/ on new seeds. Usage: fuzz.py SECONDS [FIRST_SEED [NAME]]"""

import random
import signal
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from properties import QUICK, WITH_PROTOC
from reader_properties import READERS


def hung(*_):
    raise TimeoutError


def main(seconds, first_seed="1000", name=""):
    chosen = [each for each in QUICK + WITH_PROTOC + READERS if name in each.__name__]
    failures = Counter()
    signal.signal(signal.SIGALRM, hung)
    for each in chosen:
        seed, deadline = int(first_seed), time.monotonic() + float(seconds) / len(chosen)
        while time.monotonic() < deadline:
            signal.alarm(20)
            try:
                each(random.Random(seed))
            except Exception as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                kind = f"{each.__name__}: {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
                failures[kind] += 1
                if failures[kind] <= 2:
                    print(f"seed {seed}: {kind}: {str(error)[:200]}", flush=True)
            seed += 1
        print(f"{each.__name__}: {seed - int(first_seed)} seeds", flush=True)
    print(f"{failures.total()} failures", *[f"{count} x {kind}" for kind, count in failures.items()], sep="\n")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

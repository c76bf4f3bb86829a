"""How much work one file may cause. A few bytes can ask for a million outputs, or for calls that keep doubling."""

# A step is about the work of following one tensor. Any file may take this many, and one more for each of its bytes.
BASE_STEPS = 300_000
# A node of ordinary size costs nothing, since there are no more nodes than the file spells out.
FREE_STEPS = 64

LISTS = "the longest lists of inputs, outputs and attrs"
CALLS = "shapes and attrs through some function calls"


class Budget:
    """What is refused is left unknown, and named in `skipped`."""

    def __init__(self) -> None:
        self.skipped: set[str] = set()
        self._limit = BASE_STEPS
        self._spent = 0
        # The part of that whose results an editor keeps from one version of the file to the next.
        self._kept = 0

    def start(self, size: int) -> None:
        """Begin on a version of the file. Work that is kept still counts, so what fits now would fit afresh too."""
        self._limit, self._spent = BASE_STEPS + size, self._kept
        if self._spent > self._limit:
            self.skipped.add(LISTS)

    def allows(self, steps: int, what: str, kept: bool = False) -> bool:
        if self._spent + steps > self._limit:
            self.skipped.add(what)
            return False
        self._spent += steps
        self._kept += steps if kept else 0
        return True

    def allows_list(self, length: int) -> bool:
        return length <= FREE_STEPS or self.allows(length, LISTS, kept=True)

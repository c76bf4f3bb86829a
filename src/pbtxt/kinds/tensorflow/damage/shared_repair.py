"""One repair that mends many findings."""

from itertools import islice

from pbtxt.lint.rule import Finding, Repair

# Each copy of a repair is worked out on its own, so the work would else be findings times changes.
_MOST_CHANGES = 20_000


def sharing(repair: Repair, findings: dict[int, Finding]) -> dict[int, Finding]:
    """The findings with that repair. In a very large graph only the first ones get it."""
    first = islice(findings.items(), 1 + _MOST_CHANGES // len(repair.changes))
    return findings | {at: finding._replace(repair=repair) for at, finding in first}

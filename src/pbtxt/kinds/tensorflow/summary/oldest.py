"""The oldest TensorFlow that runs a graph, found by checking it under one target after another."""

from bisect import bisect_left

from pbtxt.kinds.tensorflow.analysis import GraphAnalysis
from pbtxt.kinds.tensorflow.catalogue import Catalogue
from pbtxt.kinds.tensorflow.context import Context
from pbtxt.kinds.tensorflow.releases import Release, releases
from pbtxt.lint.judge import Subject
from pbtxt.message.place import Place

# What another package or another device would mend.
_LACKS = {"unknown-op", "unregistered-op", "no-kernel", "device-pin"}


def oldest_release(subject: Subject, catalogue: Catalogue, read: GraphAnalysis) -> Release | None:
    """The first that, on a CPU, lacks nothing that the latest has. None if the graph itself is at fault.

    `read` is an analysis of the same file, whose nodes need not be read again.
    """

    def errors(release: Release) -> set[tuple[str, Place]]:
        context = Context(catalogue.for_target(release), "tensorflow", None, "cpu")
        findings = GraphAnalysis(subject, context, read).findings
        return {(each.rule, each.place) for each in findings if each.severity == "error"}

    first, *between, last = releases().values()
    # Most graphs run in the first, and then one check is enough.
    if not (in_first := errors(first)):
        return first
    in_last = errors(last)
    if any(rule not in _LACKS for rule, _ in in_last):
        return None
    if in_first <= in_last:
        return first
    return [*between, last][bisect_left(between, True, key=lambda each: errors(each) <= in_last)]

"""Applying steps to a model's file, and telling what they broke."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from pbtxt.diagnostics import CannotRun, Diagnostic
from pbtxt.kinds.tensorflow.analysis import graphs_of
from pbtxt.kinds.tensorflow.bundled import short_name
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.transform.names import NoSuchName
from pbtxt.lint.engine import Report
from pbtxt.lint.placing import Placer
from pbtxt.lint.rule import Finding
from pbtxt.message.bridge import from_binary
from pbtxt.message.change_message import change_message
from pbtxt.message.change_text import text_edits
from pbtxt.message.changes import Change
from pbtxt.message.locate import Locator
from pbtxt.message.source import Source, require_type
from pbtxt.syntax.parse import reparse
from pbtxt.syntax.tree import Tree
from pbtxt.text import edited_pieces

Step = Callable[[NodeList], Iterable[Change]]
# A finding's rule, and its function and node or else its message.
_Fault = tuple[str, str, str]
# Each with whether it is an error.
Faults = dict[_Fault, bool]


def graphs_to_change(report: Report) -> list[NodeList]:
    """Raises Error unless the file is a model that was read whole."""
    descriptor = require_type(report.source, report.choice)
    report.require_whole()
    if short_name(descriptor) not in ("GraphDef", "MetaGraphDef", "SavedModel"):
        raise CannotRun(f"it is a {descriptor.full_name}, not a TensorFlow graph or model")
    if unread := [*(report.analysis.unread if report.analysis else ()), *(report.unread if report.source.tree else ())]:
        raise CannotRun(unread[0])
    return [NodeList(*each) for each in graphs_of(report.analysis)]


def changed_source(report: Report, step: Step) -> Callable[[], Source] | None:
    """What makes the new source, once the old one may be gone from memory. None if nothing changes.

    A step that names nodes is applied to those meta graphs that have them.
    """
    changes: list[Change] = []
    failures = []
    for graph in (graphs := graphs_to_change(report)):
        try:
            changes += list(step(graph))
        except NoSuchName as error:
            failures.append(error)
    if failures and len(failures) == len(graphs):
        raise failures[0]
    source, descriptor = report.source, report.choice.descriptor
    assert descriptor
    if not changes:
        return None
    if (tree := source.tree) is None:
        change_message(message := from_binary(report.data, descriptor), changes)
        return partial(Source, "binpb", source.path, data=message.SerializePartialToString())
    edits = text_edits(Locator(tree, descriptor), changes)
    del changes
    start, end = min(each.start for each in edits), max(each.end for each in edits)
    without_text = Tree("", tree.root, [], tree.triple_quotes)
    return partial(_edited_source, source.path, without_text, edited_pieces(tree.text, edits), start, end)


def _edited_source(path: str | None, old: Tree, pieces: list[str], start: int, end: int) -> Source:
    text = "".join(pieces)
    return Source("txtpb", path, reparse(old, text, start, end, end + len(text) - old.root.width))


def faults_of(report: Report) -> Faults:
    findings = sorted(report.findings, key=lambda each: each.severity == "error")
    return {_fault(each, report): each.severity == "error" for each in findings}


def new_findings(before: Faults, after: Report, old_names: Mapping[str, str]) -> list[Diagnostic]:
    """They name nodes and have no lines, since the text that they are about may never be written.

    `old_names` has those of the nodes that were renamed.
    """

    def was_there(finding: Finding) -> bool:
        rule, function, node = _fault(finding, after)
        had = before.get((rule, function, node if function else old_names.get(node, node)))
        return had is not None and (had or finding.severity != "error")

    assert after.choice.descriptor
    placer = Placer(Source("binpb", None, data=after.data), after.choice.descriptor, [], after.judge)
    new = [each for each in after.findings if each.severity != "note" and not was_there(each)]
    return [found for each in new if after.is_reported(each) and (found := placer.diagnostic(each))]


def _fault(finding: Finding, report: Report) -> _Fault:
    for held, graph in graphs_of(report.analysis):
        if finding.place[: len(held.place)] == held.place:
            match finding.place[len(held.place) :]:
                case ("node", int(index), *_):
                    return finding.rule, "", graph.body.names[index]
                case ("library", "function", int(at), "node_def", int(index), *_):
                    function = graph.library.functions[at]
                    return finding.rule, function.name, function.nodes[index].name
    return finding.rule, "", finding.message

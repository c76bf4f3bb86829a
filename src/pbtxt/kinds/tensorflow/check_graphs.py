"""Running the rules over a graph and its functions."""

from __future__ import annotations

from collections.abc import Iterator

from pbtxt.diagnostics import shorten
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.budget import FREE_STEPS, LISTS
from pbtxt.kinds.tensorflow.bundled import message_class
from pbtxt.kinds.tensorflow.call import Slot
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph
from pbtxt.kinds.tensorflow.context import Context, RuleContext
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.graph import Graph, live_nodes, resolve
from pbtxt.kinds.tensorflow.rules import attrs, edges, functions, wiring
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, X, node
from pbtxt.kinds.tensorflow.values import MISSING
from pbtxt.lint.rule import Finding, Rule, Subject, declare, rules_for
from pbtxt.message.place import Place
from pbtxt.schema.pool import Proto

# Importing these registers their rules.
MODULES = (attrs, edges, functions, wiring)

_OPENCV_RULES = {
    *("missing-op", "unknown-op", "attr-type", "attr-allowed"),
    *("duplicate-node", "unknown-input", "input-count", "cycle"),
}
_SHAPE_RULES = {"shape-rank", "shape-mismatch", "shape-argument", "resource-dtype", "output-shapes"}
# In a function these show only when the node runs, which one that nothing depends on never does.
_KERNEL_RULES = {
    *("attr-allowed", "attr-minimum", "attr-type", "missing-attr"),
    *("tensor-content", "const-dtype", "unknown-function", "call-signature"),
}
# A node on its own has nothing to connect to.
_LONE_NODE_SKIPS = {"unknown-input", "colocation", "unknown-function", "opencv-graph"}


def _served(name: str) -> str:
    entry = f'signature_def {{ key: "serve" value {{ inputs {{ key: "in" value {{ name: "{name}" }} }} }} }}\n'
    return "graph_def {\n" + X + "}\n" + entry


signature_tensor = declare(
    "signature-tensor",
    "text",
    reason="A signature of a SavedModel or MetaGraphDef names a tensor that its graph lacks, so calling it fails.",
    bad=_served("x:1"),
    good=_served("x:0"),
    fix="Correct the name. The editor's rename keeps signatures in step.",
)
not_checked = declare(
    "not-checked",
    "text",
    reason="Following the whole graph would take far more work than its size warrants, so part of it was passed over.",
    bad=X + node("y", "Unpack", "x", T=FLOAT, num="i: 100000000"),
    good=X + node("y", "Unpack", "x", T=FLOAT, num="i: 100"),
    fix="Look for a count that is far too large, or for functions that multiply their own calls.",
    severity="warning",
)


def check_graph(graph: Graph, held: EmbeddedGraph, context: Context) -> list[Finding]:
    """Places start from the file's root."""
    checker = _Checker(graph, context)
    findings = checker.graph_findings()
    # Of a library on its own, nothing says which functions go unused.
    all_called = held.wrapping[:1] == ("library",)
    seen = set()
    for body in graph.function_bodies:
        for finding in checker.function_findings(body, all_called or body.function in graph.called):
            if (finding.rule, finding.place) not in seen:
                seen.add((finding.rule, finding.place))
                findings.append(finding)
    if held.wrapping[:1] == ("node",):
        findings = [finding for finding in findings if finding.rule not in _LONE_NODE_SKIPS]
    if held.wrapping or held.place:
        findings = [finding.below(held.place, dropping=len(held.wrapping)) for finding in findings]
    return [*findings, *_signature_findings(graph, held)]


class _Checker:
    def __init__(self, graph: Graph, context: Context) -> None:
        self._graph = graph
        self._context = context
        subjects: tuple[Subject, ...] = ("call", "node", "body", "graph")
        self._rules = {subject: [each for each in rules_for(subject) if self._applies(each)] for subject in subjects}

    def _applies(self, rule: Rule) -> bool:
        return self._context.dialect != "opencv" or rule.name in _OPENCV_RULES

    def _run(self, subject: Subject, value: object, context: RuleContext) -> list[Finding]:
        return [
            rule.stamp(finding) for rule in self._rules[subject] if rule.check for finding in rule.check(value, context)
        ]

    def graph_findings(self) -> list[Finding]:
        context = RuleContext(self._graph, self._context, in_function=False)
        return self._run("graph", self._graph, context) + self._body_findings(self._graph.body, context)

    def function_findings(self, body: Body, is_called: bool) -> Iterator[Finding]:
        if body.findings is None:
            body.findings = self._body_findings(body, RuleContext(self._graph, self._context, in_function=True))
        for finding in body.findings:
            # TensorFlow never looks at an unused function, and infers shapes only through outright calls.
            is_pruned = finding.rule in _KERNEL_RULES and _is_pruned(body, int(finding.place[1]))
            if not is_called or is_pruned or (finding.rule in _SHAPE_RULES and not body.is_called_outright):
                finding = finding._replace(severity="warning")
            place = ("library", "function", self._graph.library.positions[body.function])
            yield finding.below(place, f"function `{shorten(body.function.name)}`")

    def _evaluation_findings(self, evaluation: Evaluation, context: RuleContext) -> list[Finding]:
        call = evaluation.call
        if call.findings is None:
            call.findings = self._run("call", call, context)
        found: list[Finding] = call.findings + self._run("node", evaluation, context)
        evaluation.findings = found
        return found

    def _body_findings(self, body: Body, context: RuleContext) -> list[Finding]:
        def has_findings(evaluation: Evaluation) -> object:
            return (
                self._evaluation_findings(evaluation, context) if evaluation.findings is None else evaluation.findings
            )

        findings = self._run("body", body, context)
        for index, _, evaluation in body.where(has_findings):
            if len(evaluation.findings) > FREE_STEPS and not self._graph.budget.allows(len(evaluation.findings), LISTS):
                continue
            findings += [_linked(finding, body, index, context.node_field) for finding in evaluation.findings]
        return findings


def _is_pruned(body: Body, index: int) -> bool:
    """Whether a node is dropped unrun. Before that its dtypes are checked, as its attrs spell them."""
    evaluation = body.evaluations[index]
    call = evaluation.call
    if index in live_nodes(body) or call.inputs is None or call.outputs is None:
        return False

    def spelled(slot: Slot) -> int:
        value = call.spec.attrs.get(slot.arg.type_attr)
        return slot.dtype or (value.type if value else dtypes.UNKNOWN)

    wanted = list(map(spelled, call.inputs))
    is_typed = all(wanted) and all(map(spelled, call.outputs))
    return is_typed and all(map(dtypes.fits, [each.dtype for each in evaluation.tensors], wanted))


def _linked(finding: Finding, body: Body, index: int, field: str) -> Finding:
    """A node's finding, where each input that it speaks of links to the node that produces it."""
    node = body.nodes[index]
    placed = finding.below((field, index), wiring.about(node))
    about_input = finding.place[:1] == ("input",) and finding.rule != "control-input-order"
    related: list[tuple[Place, str]] = []
    for place, message in [*placed.related, *([(placed.place, "the producer")] if about_input else [])]:
        if place[2] != "input":
            related.append((place, message))
        elif (producer := body.index.get(node.sources[int(place[3])])) is not None:
            related.append(((field, producer), message))
    return placed._replace(related=tuple(related))


def _signature_findings(graph: Graph, held: EmbeddedGraph) -> Iterator[Finding]:
    if not held.signatures:
        return
    for key, signature in sorted(message_class("MetaGraphDef").FromString(held.signatures).signature_def.items()):
        for side in ("inputs", "outputs"):
            for label, info in sorted(getattr(signature, side).items()):
                for place, name in _tensor_names(
                    info, (*held.meta_place, "signature_def", key, "value", side, label, "value")
                ):
                    producer, tensors = resolve(graph.body, name)
                    # Without an index, the name may be that of an op to run.
                    if producer is MISSING or (":" in name and producer.tensors is not None and tensors is None):
                        message = f"signature `{shorten(key)}`: `{shorten(name, 200)}` is not in the graph"
                        yield signature_tensor.stamp(Finding(place, message, absent=name.partition(":")[0]))


def _tensor_names(info: Proto, place: Place) -> Iterator[tuple[Place, str]]:
    if info.name:
        yield (*place, "name"), info.name
    for field, name in info.coo_sparse.ListFields():
        yield (*place, "coo_sparse", field.name), name
    for index, component in enumerate(info.composite_tensor.components):
        yield from _tensor_names(component, (*place, "composite_tensor", "components", index))

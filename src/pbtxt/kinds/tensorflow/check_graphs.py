"""Running the rules over a graph and its functions."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from pbtxt.diagnostics import Rule, shorten
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.budget import FREE_STEPS, LISTS
from pbtxt.kinds.tensorflow.call import Call, Slot
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph
from pbtxt.kinds.tensorflow.context import Context
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.functions import Function
from pbtxt.kinds.tensorflow.graph import Graph, live_nodes
from pbtxt.kinds.tensorflow.rules import attrs, dnn, edges, functions, runtime, unknown_ranks, wiring
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, X, node
from pbtxt.kinds.tensorflow.rules.subjects import BodyRule, CallRule, GraphRule, NodeRule, RuleContext, RuleOfGraphs
from pbtxt.lint.rule import Finding, rules_in
from pbtxt.message.place import Place

_RULES: list[RuleOfGraphs[Any]] = rules_in(
    attrs, edges, functions, runtime, unknown_ranks, dnn, wiring, of_class=RuleOfGraphs
)
_BY_NAME = {rule.name: rule for rule in _RULES}


not_checked = Rule(
    "not-checked",
    reason="Following the whole graph would take far more work than its size warrants, so part of it was passed over.",
    bad=X + node("y", "Unpack", "x", T=FLOAT, num="i: 100000000"),
    good=X + node("y", "Unpack", "x", T=FLOAT, num="i: 100"),
    fix="Look for a count that is far too large, or for functions that multiply their own calls.",
    severity="warning",
)


def check_graph(graph: Graph, held: EmbeddedGraph, context: Context) -> list[Finding]:
    """Places start from the file's root."""
    own, of_functions = (_Checker(RuleContext(graph, context, each)) for each in (False, True))
    findings = own.graph_findings()
    saved: list[tuple[Place, str]] = []
    if held.meta_graph:
        from pbtxt.kinds.tensorflow.rules import meta_graphs

        saved = meta_graphs.saved_functions(held)
    if held.ops and not held.meta_place:
        # Python's importer of checkpoints drops an unknown attr that holds the default of the file's own op list.
        findings = [each._replace(severity="warning") if _is_a_newer_default(each) else each for each in findings]
    findings += _function_findings(of_functions, graph, held, [name for _, name in saved])
    if held.wrapping[:1] == ("node",):
        findings = [finding for finding in findings if _BY_NAME[finding.rule].lone_node]
    if held.wrapping or held.place:
        findings = [finding.below(held.place, dropping=len(held.wrapping)) for finding in findings]
    return [*findings, *(meta_graphs.meta_graph_findings(graph, held, saved) if held.meta_graph else ())]


def _is_a_newer_default(finding: Finding) -> bool:
    return finding.rule == attrs.unknown_attr.name and finding.repair is not None and finding.repair.safe


def _function_findings(checker: _Checker, graph: Graph, held: EmbeddedGraph, saved: list[str]) -> Iterator[Finding]:
    """`saved` has the functions that an object graph names."""
    is_library = held.wrapping[:1] == ("library",)
    # Of a library on its own, nothing says which functions go unused. With an object graph, all are loaded.
    all_called = is_library or bool(saved)

    placed: set[Function] | None = None
    seen = set()
    for body in [each for each in graph.function_bodies if not each.is_sound]:
        for finding in checker.function_findings(body, all_called or body.owner in graph.called):
            if _BY_NAME[finding.rule].found_by == "placer":
                placed = _placed(graph, saved, is_library) if placed is None else placed
                if body.owner not in placed:
                    continue
            if (finding.rule, finding.place) not in seen:
                seen.add((finding.rule, finding.place))
                yield finding


def _placed(graph: Graph, saved: list[str], is_library: bool) -> set[Function]:
    from pbtxt.kinds.tensorflow.placement import placed_functions

    called = {name for function in graph.library.functions for name in function.mentions}
    return placed_functions(graph, graph.library.by_name.keys() - called if is_library else saved)


class _Rules(NamedTuple):
    call: list[CallRule]
    node: list[NodeRule]
    body: list[BodyRule]
    graph: list[GraphRule]


@cache
def _rules_for(in_function: bool, is_opencv: bool) -> _Rules:
    def of[R: RuleOfGraphs[Any]](rule_class: type[R]) -> list[R]:
        return [rule for rule in _RULES if isinstance(rule, rule_class) and rule.applies(in_function, is_opencv)]

    return _Rules(of(CallRule), of(NodeRule), of(BodyRule), of(GraphRule))


class _Checker:
    """Of a graph's own nodes, or of its functions."""

    def __init__(self, context: RuleContext) -> None:
        self._context, self._graph = context, context.graph
        self._judged_calls: dict[Call, list[Finding]] = {}
        self._rules_by_op: dict[tuple[str, bool], tuple[list[CallRule], list[NodeRule]]] = {}
        self._rules = _rules_for(context.in_function, context.is_opencv)

    def _run[R: RuleOfGraphs[Any]](self, rules: list[R], subject: object) -> list[Finding]:
        return [finding.of(rule) for rule in rules for finding in rule.check(subject, self._context)]

    def graph_findings(self) -> list[Finding]:
        return self._run(self._rules.graph, self._graph) + self._body_findings(self._graph.body)

    def function_findings(self, body: Body, is_called: bool) -> Iterator[Finding]:
        for finding in self._body_findings(body):
            # TensorFlow never looks at an unused function, and infers shapes only through outright calls.
            found_by = _BY_NAME[finding.rule].found_by
            is_pruned = found_by in ("kernel", "placer") and _is_pruned(body, int(finding.place[1]))
            if not is_called or is_pruned or (found_by == "shape inference" and not body.is_called_outright):
                finding = finding._replace(severity="warning")
            place = ("library", "function", self._graph.library.positions[body.owner])
            yield finding.below(place, f"function `{shorten(body.owner.name)}`")

    def _judge(self, evaluation: Evaluation) -> None:
        call, key = evaluation.call, (evaluation.call.op, evaluation.is_sound)
        if (rules := self._rules_by_op.get(key)) is None:
            rules = self._rules_by_op[key] = (
                [rule for rule in self._rules.call if rule.may_find(key[0], key[1])],
                [rule for rule in self._rules.node if rule.may_find(key[0], key[1])],
            )
        if (of_call := self._judged_calls.get(call)) is None:
            of_call = self._judged_calls[call] = self._run(rules[0], call)
        evaluation.findings = of_call + self._run(rules[1], evaluation)

    def _body_findings(self, body: Body) -> list[Finding]:
        findings = self._run(self._rules.body, body)
        for evaluation in body.untested(_has_findings):
            if evaluation.findings is None:
                self._judge(evaluation)
        for index, _, evaluation in body.having(_has_findings):
            found = evaluation.findings or []
            if len(found) <= FREE_STEPS or self._graph.budget.allows(len(found), LISTS):
                findings += [_linked(finding, body, index, self._context.node_field) for finding in found]
        body.is_sound = not findings and not self._graph.budget.skipped
        if findings:
            from pbtxt.kinds.tensorflow.damage.causes import with_causes

            return with_causes(findings, body, self._context)
        return findings


def _has_findings(evaluation: Evaluation) -> bool:
    return bool(evaluation.findings)


def _is_pruned(body: Body, index: int) -> bool:
    """Whether a node is dropped unrun. Before that its dtypes are checked, as its attrs spell them."""
    evaluation = body.evaluations[index]
    call = evaluation.call
    if index in live_nodes(body) or call.inputs is None or call.outputs is None:
        return False

    wanted = [_spelled(call, slot) for slot in call.inputs]
    is_typed = all(wanted) and all(_spelled(call, slot) for slot in call.outputs)
    return is_typed and all(map(dtypes.fits, [each.dtype for each in evaluation.tensors], wanted, strict=False))


def _spelled(call: Call, slot: Slot) -> int:
    value = call.spec.attrs.get(slot.arg.type_attr)
    return slot.dtype or (value.type if value else dtypes.UNKNOWN)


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

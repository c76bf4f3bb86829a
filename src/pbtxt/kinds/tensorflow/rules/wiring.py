"""Rules about the names of nodes and how nodes refer to each other."""

import itertools

from pbtxt.diagnostics import LONGEST, plural, shorten
from pbtxt.kinds.tensorflow import opencv
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.nodes import Node, NodeSpec
from pbtxt.kinds.tensorflow.protos import NodeDef
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, X, node, relu
from pbtxt.kinds.tensorflow.rules.subjects import BodyRule, GraphRule, RuleContext
from pbtxt.lint.rule import Finding, Findings, Repair
from pbtxt.message.changes import Remove, Replace
from pbtxt.message.place import Place
from pbtxt.slips import nearest
from pbtxt.syntax.literals import quote
lazy from pbtxt.kinds.tensorflow.damage.shared_repair import sharing

# Searching every node for the nearest name is slow, so it is done for the first few only.
_SUGGESTIONS = 8
_MOST_LINKS = 10


def about(each: Node) -> str:
    return f"node `{shorten(each.name, LONGEST)}`" if each.name else "a node without a name"


def has_bad_input(evaluation: Evaluation) -> bool:
    return bool(evaluation.dangling or evaluation.bad_ports)


def suggestion(place: Place, text: str, source: str, candidates: list[str]) -> tuple[str, Repair | None]:
    near = nearest(source, candidates)
    if near is None or near == source:
        return "", None
    meant = text.replace(source, near, 1)
    return f"did you mean `{meant}`?", Repair(f"Change to `{meant}`", (Replace(place, quote(meant)),))


@BodyRule(
    "node-name",
    any_ops=True,
    reason="A name starts with a letter, digit or dot, and goes on with those, `_`, `/`, `-` and `>`. "
    "Only in a function may it start with `_`.",
    bad='node { name: "x:0" op: "NoOp" }\n',
    good='node { name: "x" op: "NoOp" }\n',
    fix="Rename the node. The editor renames it everywhere.",
)
def node_name(body: Body, context: RuleContext) -> Findings:
    for index in (
        itertools.compress(itertools.count(), map(body.misnamed.__contains__, body.nodes)) if body.misnamed else ()
    ):
        each = body.nodes[index]
        message = f"{about(each)}: the name is not valid" if each.name else "this node has no name"
        hint = "a name matches [A-Za-z0-9.][A-Za-z0-9_./>-]*" if each.name else ""
        yield Finding((context.node_field, index, "name"), message, hint)


def repeated_names(body: Body, field: str) -> Findings:
    if len(body.outputs) == len(body.arguments) + len(body.nodes):
        return
    for index, each in enumerate(body.nodes):
        first = body.index[each.name]
        if each.name and first != index:
            related = (((field, first, "name"), "the first of this name"),)
            yield Finding((field, index, "name"), f"{about(each)}: the name is taken", related=related)


@BodyRule(
    "duplicate-node",
    only_in="graph",
    opencv=True,
    any_ops=True,
    reason="Each node needs a name of its own. OpenCV also refuses a constant that is in both the text graph and the "
    "frozen graph.",
    bad=X + X,
    good=X,
    fix="Rename or remove one of the two.",
)
def duplicate_node(body: Body, context: RuleContext) -> Findings:
    yield from repeated_names(body, "node")
    if context.is_opencv and context.context.weights:
        yield from _repeated_constants(body, context.context.weights)


def _repeated_constants(body: Body, weights: dict[str, NodeDef]) -> Findings:
    def is_weight(proto: NodeDef | None) -> bool:
        return proto is not None and (proto.op == "Dequantize" or (proto.op == "Const" and "value" in proto.attr))

    hint = "OpenCV reads the constants of both, so leave them out of the text graph"
    found = {
        index: Finding(("node", index, "name"), f"{about(each)}: the frozen graph has this constant too", hint)
        for index, each in enumerate(body.nodes)
        if is_weight(weights.get(each.name)) and is_weight(each.spec.to_proto())
    }
    if found:
        title = f"Remove the {plural(len(found), 'constant')} that the frozen graph has"
        yield from sharing(Repair(title, tuple([Remove(("node", index)) for index in found])), found).values()


@BodyRule(
    "unknown-input",
    only_in="graph",
    opencv=True,
    lone_node=False,
    any_ops=True,
    reason="An input is `node`, `node:1` or `^node`, and the node must be in the graph. In an OpenCV graph it may "
    "also be a constant of the binary graph, so without `--weights` nothing is reported.",
    bad=relu("xx"),
    good=relu("x"),
    fix="Correct the name. The editor offers the nearest one.",
)
def unknown_input(body: Body, context: RuleContext) -> Findings:
    if (frozen := context.context.weights if context.is_opencv else {}) is None:
        return
    weights = {name: each.op for name, each in frozen.items()}
    constants = [name for name, op in weights.items() if op in opencv.WEIGHT_OPS]
    count = 0
    for index, each, evaluation in body.having(has_bad_input):
        for position in evaluation.dangling:
            text, source, place = each.inputs[position], each.sources[position], ("node", index, "input", position)
            if context.is_opencv and (weights.get(source) in opencv.WEIGHT_OPS or text[:1] == "^"):
                continue
            hint, repair = "", None
            if source in weights:
                hint = f"its op in the binary graph is `{weights[source]}`, and from there OpenCV takes only constants"
            elif (count := count + 1) <= _SUGGESTIONS:
                others = [*body.names, *constants]
                others.remove(each.name)
                hint, repair = suggestion(place, text, source, others)
            message = f"{about(each)}: input `{shorten(text, LONGEST)}` names no node"
            yield Finding(place, message, hint, repair, absent=source)


@BodyRule(
    "output-index",
    only_in="graph",
    reason="`node:1` needs a node with at least two outputs. A plain `node` means `node:0`.",
    bad=relu("x:1"),
    good=relu("x:0"),
    fix="Correct the index, or use `^node` to wait for a node that has no outputs.",
)
def output_index(body: Body, context: RuleContext) -> Findings:
    for index, each, evaluation in body.having(has_bad_input):
        for position in evaluation.bad_ports:
            count, source = len(evaluation.producers[position].tensors or ()), each.sources[position]
            place: Place = ("node", index, "input", position)
            message = f"{about(each)}: input `{shorten(each.inputs[position], LONGEST)}` does not exist"
            repair = Repair(f"Change to `{source}`", (Replace(place, quote(source)),)) if count == 1 else None
            related = ((("node", body.index[source]), "the producer"),)
            yield Finding(place, message, f"`{shorten(source)}` has {plural(count, 'output')}", repair, related)


@BodyRule(
    "cycle",
    opencv=True,
    any_ops=True,
    reason="No node may depend on itself, except through the edge from `NextIteration` to `Merge` in a TF1 loop.",
    bad=node("a", "Neg", "b", T=FLOAT) + node("b", "Neg", "a", T=FLOAT),
    good=X + node("a", "Neg", "x", T=FLOAT) + node("b", "Neg", "a", T=FLOAT),
    fix="Remove or redirect one edge of the path.",
)
def cycle(body: Body, context: RuleContext) -> Findings:
    for members, length in body.cycles:
        first, field = body.nodes[members[0]], context.node_field
        names = [shorten(body.nodes[index].name, LONGEST) for index in members]
        skipped = [f"({length - len(members)} more)"] if length > len(members) else []
        path = " -> ".join([names[0], *skipped, *reversed(names[1:]), names[0]])
        position = first.sources.index(body.nodes[members[1 % len(members)]].name)
        related = tuple([((field, index), "in the cycle") for index in members[1:_MOST_LINKS]])
        yield Finding(
            (field, members[0], "input", position), f"{about(first)}: it is in a cycle: {path}", related=related
        )


def _has_class(evaluation: Evaluation) -> bool:
    return "_class" in evaluation.call.spec.attrs


@BodyRule(
    "colocation",
    only_in="graph",
    lone_node=False,
    any_ops=True,
    reason="`loc:@x` in a `_class` attr must name a node of the graph.",
    bad=relu("x", _class='list { s: "loc:@gone" }'),
    good=relu("x", _class='list { s: "loc:@x" }'),
    fix="Correct or remove the entry.",
)
def colocation(body: Body, context: RuleContext) -> Findings:
    def strays(spec: NodeSpec) -> list[tuple[int, str]]:
        return [pair for pair in spec.colocations if pair[1] not in body.outputs]

    def is_scalar(spec: NodeSpec) -> bool:
        value = spec.attrs["_class"]
        return bool(value.s) or value.WhichOneof("value") in ("i", "f", "b")

    def is_faulty(evaluation: Evaluation) -> object:
        return strays(evaluation.call.spec) or is_scalar(evaluation.call.spec)

    for index, each, _ in body.nodes_with(set(filter(is_faulty, body.passing(_has_class)))):
        if is_scalar(each.spec):
            message = f"{about(each)}: attr `_class` must be a list of strings"
            yield Finding(("node", index, "attr", "_class"), message, 'write `value { list { s: "loc:@x" } }`')
        for position, name in strays(each.spec):
            place = ("node", index, "attr", "_class", "value", "list", "s", position)
            yield Finding(place, f"{about(each)}: it is placed with `{shorten(name)}`, which is no node", absent=name)


_OVERLAY = X + node("conv", "Conv2D", "x", "conv/weights") + node("flat", "Flatten", "conv")


def _lacks_its_type(evaluation: Evaluation) -> bool:
    return "T" in evaluation.call.missing


def _is_telltale(evaluation: Evaluation) -> bool:
    return evaluation.call.op in opencv.TELLTALE_OPS and not evaluation.call.signature


@GraphRule(
    "opencv-graph",
    lone_node=False,
    reason="A text graph for `cv2.dnn.readNetFromTensorflow` leaves out weights and `T`, so TensorFlow's rules do "
    "not suit it.",
    bad=_OVERLAY,
    good="# pbtxt: dialect=opencv\n" + _OVERLAY,
    fix="Give its frozen graph with `--weights`. Without that, use `--dialect opencv`, the `dialect` setting or the "
    "header.",
    severity="note",
)
def opencv_graph(graph: Graph, context: RuleContext) -> Findings:
    untyped = graph.body.passing(_lacks_its_type)
    if not untyped or graph.library.functions:
        return
    if graph.body.passing(_is_telltale) or len([evaluation for evaluation in untyped if evaluation.dangling]) > 1:
        hint = (
            "check it against its frozen graph with `--weights frozen.pb`, or the setting `weights`; "
            "`--dialect opencv` or `# pbtxt: dialect=opencv` alone leaves its inputs and filters unchecked"
        )
        yield Finding(("node", 0), "this looks like a text graph for OpenCV, which TensorFlow cannot load", hint)

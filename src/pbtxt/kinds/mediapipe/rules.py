"""What MediaPipe refuses in a graph, as far as that does not depend on a calculator's code."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from pbtxt.diagnostics import shorten
from pbtxt.kinds.mediapipe.ports import FIELDS, INDEX, NAME, PARTS, TAG, Slot, show, slot_named, slots_of
from pbtxt.kinds.mediapipe.subgraphs import Subgraphs
from pbtxt.kinds.wiring import faults
from pbtxt.kinds.wiring.rules import Config, FileRule
from pbtxt.lint.rule import Finding, Findings, Repair
from pbtxt.message.changes import Append
from pbtxt.message.place import Place
from pbtxt.slips import did_you_mean

_rule = partial(FileRule, of="CalculatorGraphConfig")
# What subgraphs are called. One that is built in C++ may hold a back edge that we cannot see.
_SUBGRAPH_NAME = re.compile(r"(?i).*(graph|[cg]pu|container)")
_ONLY_FOR_CALCULATORS = ("source_layer", "buffer_size_hint", "output_stream_handler", "input_stream_info")


def _node(calculator: str, inputs: str, outputs: str, more: str = "") -> str:
    ports = [
        f'{side}_stream: "{each}"' for side, names in [("input", inputs), ("output", outputs)] for each in names.split()
    ]
    return (
        "node {\n" + "".join([f"  {line}\n" for line in [f'calculator: "{calculator}"', *ports, more] if line]) + "}\n"
    )


def _graph(inputs: str = "video", outputs: str = "edges", more: str = "") -> str:
    return 'input_stream: "video"\n' + _node("EdgeCalculator", inputs, outputs, more)


def _lists(graph: Any) -> Iterator[tuple[Place, Any]]:
    """Each list of streams or side packets."""
    yield from (((field,), getattr(graph, field)) for field in FIELDS)
    for part_field in PARTS:
        for index, part in enumerate(getattr(graph, part_field)):
            yield from (((part_field, index, field), getattr(part, field, ())) for field in FIELDS)


def _weighed(finding: Finding) -> Finding:
    """MediaPipe reads a graph's own lists of side packets only where it is used as a subgraph."""
    return finding._replace(severity="warning") if "side_packet" in str(finding.place[0]) else finding


@_rule(
    "stream-syntax",
    reason="A stream or side packet is written `name`, `TAG:name` or `TAG:index:name`, with the name in lower case and "
    "the tag in upper case.",
    bad=_graph("Image:video"),
    good=_graph("IMAGE:video"),
    fix="Write it in one of the three forms.",
)
def stream_syntax(config: Config) -> Findings:
    for place, texts in _lists(config.message):
        for index in [index for index, slot in enumerate(slots_of(texts)) if slot is None]:
            yield _weighed(
                Finding((*place, index), f"`{shorten(texts[index])}` is malformed: {_malformed(texts[index])}")
            )


def _malformed(text: str) -> str:
    *before, name = text.split(":")
    if len(before) > 2:
        return "it has more parts than `TAG:index:name`"
    if before and not re.fullmatch(TAG, before[0]):
        return "a tag has upper-case letters, digits and `_`, and starts with no digit"
    if len(before) == 2 and not re.fullmatch(INDEX, before[1]):
        return "an index is a number up to 10000, without a leading zero"
    assert not re.fullmatch(NAME, name)
    return "a name has lower-case letters, digits and `_`, and starts with no digit"


@_rule(
    "stream-index",
    reason="In one list of streams or side packets, the indexes of a tag must count from 0, once each. A tag without "
    "an index has the index 0.",
    bad=_graph("IMAGE:0:video IMAGE:2:video"),
    good=_graph("IMAGE:0:video IMAGE:1:video"),
    fix="Number them 0, 1, 2 and so on.",
)
def stream_index(config: Config) -> Findings:
    for place, texts in _lists(config.message):
        yield from map(_weighed, _index_faults(place, slots_of(texts)))


def _index_faults(place: Place, slots: list[Slot | None]) -> Findings:
    firsts = {slot: index for index, slot in reversed(list(enumerate(slots)))}
    for index, slot in enumerate(slots):
        if slot and firsts[slot] != index:
            related = (((*place, firsts[slot]), "it is first given here"),)
            yield Finding((*place, index), f"`{show(slot)}` is given twice", "give each its own index", related=related)
        elif slot and slot[1] and (slot[0], slot[1] - 1) not in firsts and None not in firsts:
            yield Finding((*place, index), f"there is `{show(slot)}`, but no `{slot[0]}:{slot[1] - 1}`")


@_rule(
    "unknown-stream",
    reason="A node's input stream must be an input of the graph or an output of a node. An output of the graph that "
    "nothing produces fails only once it is used, and a side packet may come from outside, so those are warnings.",
    bad=_graph("vidoe"),
    good=_graph("video"),
    fix="Name a stream that is produced.",
)
def unknown_stream(config: Config) -> Findings:
    for link, finding in faults.unproduced(config.nets[0]):
        if re.fullmatch(NAME, link.port.name):
            yield finding._replace(severity="warning") if link.part is None or link.port.is_optional else finding


@_rule(
    "duplicate-stream",
    reason="A stream or side packet has one producer.",
    bad=_graph(outputs="video"),
    good=_graph(outputs="edges"),
    fix="Give one of them another name.",
)
def duplicate_stream(config: Config) -> Findings:
    return faults.produced_twice(config.nets[0])


_LOOP = _node("MergeCalculator", "video LAST:edges", "merged", "%s") + _node("EdgeCalculator", "merged", "edges")
_BACK_EDGE = 'input_stream_info { tag_index: "%s" back_edge: true }'


@_rule(
    "stream-cycle",
    needs_all=True,
    reason="MediaPipe sorts its nodes, so each cycle needs an input that is marked as a back edge.",
    bad='input_stream: "video"\n' + _LOOP.replace("  %s\n", ""),
    good='input_stream: "video"\n' + _LOOP % (_BACK_EDGE % "LAST"),
    fix="Mark the input that leads back.",
)
def stream_cycle(config: Config) -> Findings:
    if not any(faults.cycles(config.nets[0])):
        return
    subgraphs = Subgraphs(config.kind, config.path)
    net = subgraphs.opened(config.nets[0])
    for parts, finding in faults.cycles(net):
        ops = [net.parts[index].op for index in parts]
        if any(_SUBGRAPH_NAME.fullmatch(op) and not subgraphs.named(op) for op in ops):
            finding = finding._replace(
                severity="warning", hint="that is sound only if a subgraph on it has a back edge"
            )
        yield finding._replace(repair=_marking(config.message, finding.place, subgraphs))


def _marking(graph: Any, place: Place, subgraphs: Subgraphs) -> Repair | None:
    if place[0] != "node" or place[2] != "input_stream":
        return None
    node = graph.node[place[1]]
    slot = slots_of(node.input_stream)[int(place[3])]
    if (
        slot is None
        or subgraphs.named(node.calculator)
        or slot in [slot_named(each.tag_index) for each in node.input_stream_info]
    ):
        return None
    return Repair("Mark it as a back edge", (Append(place[:2], _BACK_EDGE % show(slot)),))


@_rule(
    "stream-info",
    needs_all=True,
    reason="An `input_stream_info` names one of its node's input streams, as `TAG`, `TAG:index` or `:index`. No input "
    "has two.",
    bad=_graph("IMAGE:video", more=_BACK_EDGE % "video"),
    good=_graph("IMAGE:video", more=_BACK_EDGE % "IMAGE"),
    fix="Name the input by its tag and index.",
)
def stream_info(config: Config) -> Findings:
    for index, node in enumerate(config.message.node):
        slots = slots_of(node.input_stream) if node.input_stream_info else [None]
        seen: set[Slot | None] = set()
        for at, info in () if None in slots else enumerate(node.input_stream_info):
            place, slot = ("node", index, "input_stream_info", at, "tag_index"), slot_named(info.tag_index)
            if slot not in slots:
                hint = "it has " + (", ".join([f"`{show(each)}`" for each in slots if each]) or "none")
                yield Finding(place, f"`{shorten(info.tag_index)}` is no input stream of this node", shorten(hint, 200))
            elif slot in seen:
                yield Finding(place, f"`{info.tag_index}` has another `input_stream_info`")
            seen.add(slot)


@_rule(
    "executor",
    reason="A node's executor must be declared, once. `default`, `gpu` and names that start with `__` are reserved, "
    "and `num_threads` is short for an executor without a name.",
    bad=_graph(more='executor: "worker"'),
    good='executor { name: "worker" }\n' + _graph(more='executor: "worker"'),
    fix="Declare the executor under a name of its own.",
)
def executor(config: Config) -> Findings:
    graph, declared = config.message, set()
    for index, each in enumerate(graph.executor):
        if _is_reserved(each.name):
            yield Finding(("executor", index), f"`{shorten(each.name)}` is a reserved name")
        elif each.name in declared:
            yield Finding(
                ("executor", index), f"the executor `{shorten(each.name) or 'without a name'}` is declared twice"
            )
        elif not each.name and graph.num_threads:
            yield Finding(("num_threads",), "`num_threads` and an executor without a name both set the default one")
        declared.add(each.name)
    subgraphs = Subgraphs(config.kind, config.path)
    for index, node in enumerate(graph.node):
        name, place = node.executor, ("node", index, "executor")
        # A subgraph's nodes use the executors of whichever graph it is in.
        if not name or (
            not _is_reserved(name) and (name in declared or (graph.type and subgraphs.may_declare_executor(name)))
        ):
            continue
        problem = "has a reserved name" if _is_reserved(name) else f"is not declared{did_you_mean(name, declared)}"
        finding = Finding(place, f"the executor `{shorten(name)}` {problem}", absent=name)
        # On a node that is a subgraph, the field is passed over.
        is_unused = _SUBGRAPH_NAME.fullmatch(node.calculator) or subgraphs.named(node.calculator)
        yield finding._replace(severity="warning") if is_unused else finding


def _is_reserved(executor: str) -> bool:
    return executor in ("default", "gpu") or executor.startswith("__")


@_rule(
    "node-calculator",
    reason="A node names its calculator, and has at most one `node_options` of each type.",
    bad=_graph() + 'node { input_stream: "edges" }\n',
    good=_graph() + 'node { calculator: "SinkCalculator" input_stream: "edges" }\n',
    fix="Name the calculator, or merge the options.",
)
def node_calculator(config: Config) -> Findings:
    for index, node in enumerate(config.message.node):
        if not node.calculator:
            yield Finding(("node", index), "this node has no `calculator`")
        types = [each.type_url for each in node.node_options] if node.calculator.endswith("Calculator") else []
        for at in [at for at, each in enumerate(types) if each and each in types[:at]]:
            yield Finding(("node", index, "node_options", at), f"there are other options of the type `{types[at]}`")


@_rule(
    "subgraph-tag",
    reason="A graph with a `type` is a calculator for the other graphs of its project. A node can give it only the "
    "tags and indexes that it declares, and nothing that is for C++ calculators alone, such as `input_stream_info`.",
    path="main.pbtxt",
    files={"edges.pbtxt": 'type: "Edges"\ninput_stream: "IMAGE:video"\n' + _node("EdgeCalculator", "video", "edges")},
    bad='input_stream: "video"\n' + _node("Edges", "FRAME:video", ""),
    good='input_stream: "video"\n' + _node("Edges", "IMAGE:video", ""),
    fix="Use the subgraph's own tags.",
)
def subgraph_tag(config: Config) -> Findings:
    subgraphs = Subgraphs(config.kind, config.path)
    for index, node in enumerate(config.message.node):
        misfits = [list(_misfits(node, graph)) for graph in subgraphs.named(node.calculator).values()]
        # Of several graphs of one type, we cannot tell which is linked in.
        if misfits and all(misfits):
            yield from (each.below(("node", index)) for each in min(misfits, key=len))


def _misfits(node: Any, subgraph: Any) -> Findings:
    about = f"the subgraph `{shorten(subgraph.type)}`"
    for field in FIELDS:
        declared = slots_of(getattr(subgraph, field))
        for index, slot in () if None in declared else enumerate(slots_of(getattr(node, field))):
            if slot and slot not in declared:
                hint = "it has " + (", ".join([f"`{show(each)}`" for each in declared if each]) or "none")
                yield Finding((field, index), f"{about} has no `{field}` `{show(slot)}`", shorten(hint, 200))
    for field, _ in node.ListFields():
        if field.name in _ONLY_FOR_CALCULATORS:
            place = (field.name, 0) if field.name == "input_stream_info" else (field.name,)
            yield Finding(place, f"`{field.name}` is only for calculators, and not for {about}")

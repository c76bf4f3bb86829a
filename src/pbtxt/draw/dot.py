"""A graph as DOT, and DOT as SVG."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from pbtxt.check.engine import Report
from pbtxt.diagnostics import CannotRun, shorten
from pbtxt.draw.scopes import MOST_BOXES, Group, arrange
from pbtxt.message.place import Place
from pbtxt.slips import did_you_mean
from pbtxt.tensorflow import tensors
from pbtxt.tensorflow.body import Body
from pbtxt.tensorflow.nodes import CONTROL
from pbtxt.text import printable

_STYLE = """\
  graph [fontname="Helvetica" fontsize=11 newrank=true nslimit=4 nslimit1=4 mclimit=0.5 ranksep=0.3 nodesep=0.25
         tooltip=" " labeljust=l color="#b8c2cc" style=rounded];
  node [fontname="Helvetica" fontsize=11 shape=box style="rounded,filled" fillcolor="#f4f6f8" color="#52606d"];
  edge [fontname="Helvetica" fontsize=9 color="#7b8794" fontcolor="#3e4c59" arrowsize=0.7];
"""
_FAULTY = {"error": ' fillcolor="#ffd6d6" color="red"', "warning": ' fillcolor="#fff3c4" color="#cb6e17"'}


def draw(report: Report, around: str | None = None, radius: int = 2, function: str | None = None) -> str:
    if not report.graphs:
        raise CannotRun("there is no graph in this file")
    held, graph = report.graphs[0]
    body, place = graph.body, ("node",)
    function = function or (graph.library.functions[0].name if graph.library.functions and not body.nodes else None)
    prefix: Place = place
    if function is not None:
        if function not in graph.library.by_name:
            raise CannotRun(_absent("function", function, list(graph.library.by_name)))
        chosen = graph.library.by_name[function]
        body, prefix = graph.body_of(chosen), ("library", "function", graph.library.positions[chosen], "node_def")
    prefix = held.place + prefix[len(held.made_up) :]
    findings: dict[int, list[tuple[str, str]]] = defaultdict(list)
    for finding in report.findings:
        if finding.place[: len(prefix)] == prefix and finding.rule not in report.context.ignore:
            if finding.severity != "note" and len(finding.place) > len(prefix):
                findings[int(finding.place[len(prefix)])].append((finding.severity, finding.message))
    if around is not None and around not in body.index:
        raise CannotRun(_absent("node", around, list(body.index)))
    return _Picture(body, findings, None if around is None else body.index[around], radius).dot()


def _absent(what: str, name: str, names: list[str]) -> str:
    return f"there is no {what} `{name}`{did_you_mean(name, names)}"


def _text(*lines: str, passes: int = 1) -> str:
    """A DOT string that Graphviz shows as it is. It reads escapes twice in a tooltip."""
    escaped = [printable(line).replace("\\", "\\\\" * passes).replace("&", "&amp;") for line in lines]
    return '"' + "\\n".join(escaped).replace('"', '\\"') + '"'


class _Picture:
    def __init__(self, body: Body, findings: dict[int, list[tuple[str, str]]], centre: int | None, radius: int) -> None:
        self._body, self._findings, self._centre = body, findings, centre
        index = body.index
        # Producer, consumer, and the position of the input.
        edges = [
            (index[source], target, position)
            for target, node in enumerate(body.nodes)
            for position, source in enumerate(node.sources)
            if source in index
        ]
        constants = {at for at, node in enumerate(body.nodes) if node.kind.op == "Const" and not node.inputs}
        folded = (constants & {source for source, _, _ in edges}) - findings.keys() - {centre}
        self._constants: defaultdict[int, list[int]] = defaultdict(list)
        for source, target, _ in edges:
            if source in folded:
                self._constants[target].append(source)
        edges = [edge for edge in edges if edge[0] not in folded]
        shown = set(range(len(body.nodes))) - folded if centre is None else _neighbourhood(edges, centre, radius)
        self._edges = [edge for edge in edges if edge[0] in shown and edge[1] in shown]
        self._names = [node.name for node in body.nodes]
        self._root, self._box_of = arrange(self._names, sorted(shown), [edge[:2] for edge in self._edges])
        self._ids: dict[Group, str] = {}

    def dot(self) -> str:
        lines = [line for part in self._root.parts for line in self._group(part, "  ", 0)]
        return "digraph {\n" + _STYLE + "".join([line + "\n" for line in [*lines, *self._arrows()]]) + "}\n"

    def _group(self, group: Group, indent: str, framed: int) -> Iterator[str]:
        """`framed` is how many steps of its name the frames around it show."""
        name = self._ids[group] = f"n{len(self._ids)}"
        scope = "/".join(self._names[group.members[0]].split("/")[framed : group.depth])
        if not group.parts:
            yield f"{indent}{name} [{self._box(group, scope, framed)}];"
        elif not group.is_scope or len(group.parts) == 1:
            yield from (line for part in group.parts for line in self._group(part, indent, framed))
        else:
            yield f"{indent}subgraph cluster_{name} {{"
            yield f"{indent}  label={_text(shorten(scope, 60))};"
            yield from (line for part in group.parts for line in self._group(part, indent + "  ", group.depth))
            yield f"{indent}}}"

    def _box(self, group: Group, scope: str, framed: int) -> str:
        first = group.members[0]
        if len(group.members) == 1:
            node = self._body.nodes[first]
            constants = [self._constant(index) for index in self._constants[first][:4]]
            arguments = [f"← {source}" for source in node.sources[:4] if source in self._body.arguments]
            short = "/".join(node.name.split("/")[framed:]) or node.name.rpartition("/")[2]
            label, tooltip, look = [node.kind.op, short, *constants, *arguments], [node.name], ""
        else:
            title = scope if group.is_scope else "/".join(filter(None, [scope, group.label]))
            counts = Counter(self._body.nodes[index].kind.op for index in group.members).most_common(5)
            label, tooltip = [title, f"{len(group.members)} nodes"], [f"{count} {op}" for op, count in counts]
            look = ' shape=box3d style=filled fillcolor="#dceefb"'
        found = sorted(each for index in group.members for each in self._findings.get(index, ()))
        if found:
            tooltip, look = [message for _, message in found[:10]], look + _FAULTY[found[0][0]]
        if self._centre in group.members:
            look += " penwidth=3"
        label = [shorten(line, 70) for line in label]
        return f"label={_text(*label)} tooltip={_text(*[shorten(line, 400) for line in tooltip], passes=2)}{look}"

    def _constant(self, index: int) -> str:
        tensor = self._body.outcomes[index].call.values.get("value")
        shown = tensors.describe(tensor, 4) if hasattr(tensor, "tensor_shape") else "?"
        return f"{self._names[index].rpartition('/')[2]} = {shorten(shown, 40)}"

    def _arrows(self) -> Iterator[str]:
        bundles: defaultdict[tuple[Group, Group], list[str | None]] = defaultdict(list)
        for source, target, position in self._edges:
            ends, outcome = (self._box_of[source], self._box_of[target]), self._body.outcomes[target]
            if ends[0] is ends[1] and source != target:
                continue
            if outcome.ports[position] == CONTROL:
                bundles[ends].append(None)
            elif len(bundles[ends]) < 8 and position < 100:
                carried = [
                    each for each, at in zip(outcome.tensors, outcome.positions[:100], strict=False) if at == position
                ]
                bundles[ends].append(str(carried[0]) if carried and carried[0].dtype else "")
            else:
                bundles[ends].append("")
        for (tail, head), carried_all in bundles.items():
            arrow, data = (
                f"  {self._ids[tail]} -> {self._ids[head]}",
                [each for each in carried_all if each is not None],
            )
            if data:
                label = (
                    data[0]
                    if len(data) == 1
                    else f"{len(data)} × {data[0]}"
                    if len(set(data)) == 1 and data[0]
                    else f"{len(data)} tensors"
                )
                yield f'{arrow} [label={_text(" " + label)} tooltip=" "];'
            if None in carried_all and (not data or len(tail.members) == len(head.members) == 1):
                yield f'{arrow} [style=dashed tooltip="control edge"];'


def _neighbourhood(edges: list[tuple[int, int, int]], centre: int, radius: int) -> set[int]:
    neighbours = defaultdict(list)
    for source, target, _ in edges:
        neighbours[source].append(target)
        neighbours[target].append(source)
    shown, rim = {centre}, {centre}
    for step in range(radius):
        rim = {other for index in rim for other in neighbours[index]} - shown
        if not rim or (step and len(shown) + len(rim) > 20 * MOST_BOXES):
            break
        shown |= rim
    return shown


def to_svg(dot: str) -> str:
    try:
        import pygraphviz
    except ImportError:
        raise CannotRun(
            'SVG needs Graphviz, which comes with the extra `draw`: run `pip install ".[draw]"` in the pbtxt checkout, '
            "or `pip install pygraphviz`. DOT output works without it"
        ) from None
    return str(pygraphviz.AGraph(string=dot).draw(format="svg", prog="dot").decode())

"""A graph as DOT, and DOT as SVG."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from pbtxt.diagnostics import CannotRun, shorten
from pbtxt.draw.scopes import MOST_BOXES, Group, arrange
from pbtxt.kinds.tensorflow import tensors
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.nodes import CONTROL
from pbtxt.lint.engine import Report
from pbtxt.message.place import Place
from pbtxt.slips import did_you_mean
from pbtxt.text import printable

_STYLE = """\
  graph [fontname="Helvetica" fontsize=11 newrank=true nslimit=4 nslimit1=4 mclimit=0.5 ranksep=0.3 nodesep=0.25
         tooltip=" " labeljust=l color="#b8c2cc" style=rounded];
  node [fontname="Helvetica" fontsize=11 shape=box style="rounded,filled" fillcolor="#f4f6f8" color="#52606d"];
  edge [fontname="Helvetica" fontsize=9 color="#7b8794" fontcolor="#3e4c59" arrowsize=0.7];
"""
_FAULTY = {"error": ' fillcolor="#ffd6d6" color="red"', "warning": ' fillcolor="#fff3c4" color="#cb6e17"'}


def draw(
    report: Report, around: str | None = None, radius: int = 2, function: str | None = None, only: Graph | None = None
) -> str:
    """Of a SavedModel's several graphs, each that has the function and the node is drawn in a frame of its own."""
    graphs = [(held, graph) for held, graph in report.graphs if only in (None, graph)]
    if not graphs:
        raise CannotRun("there is no graph in this file")
    bodies = [found for held, graph in graphs if (found := _body_in(held, graph, function))]
    if function is not None and not bodies:
        raise CannotRun(_absent("function", function, [name for _, each in graphs for name in each.library.by_name]))
    if around is not None and not any(around in body.index for body, _ in bodies):
        raise CannotRun(_absent("node", around, [name for body, _ in bodies for name in body.index]))
    lines = []
    for number, (body, place) in enumerate(bodies):
        if around is None or around in body.index:
            centre = None if around is None else body.index[around]
            picture = _Picture(
                body, _findings_at(report, place), centre, radius, f"g{number}" if number else ""
            ).lines()
            if len(bodies) > 1:
                picture = [f"  subgraph cluster_g{number} {{", f'  label="meta graph {place[1]}";', *picture, "  }"]
            lines += picture
    return "digraph {\n" + _STYLE + "".join([line + "\n" for line in lines]) + "}\n"


def _body_in(held: EmbeddedGraph, graph: Graph, name: str | None) -> tuple[Body, Place] | None:
    """The nodes to draw, and the place of their field. Of a library on its own, they are its first function's."""
    library = graph.library
    if name is None and (graph.body.nodes or not library.functions):
        return graph.body, held.place + ("node",)[len(held.wrapping) :]
    function = library.functions[0] if name is None else library.by_name.get(name)
    if function is None:
        return None
    place: Place = ("library", "function", library.positions[function], "node_def")
    return graph.body_of(function), held.place + place[len(held.wrapping) :]


def _findings_at(report: Report, nodes: Place) -> dict[int, list[tuple[str, str]]]:
    """The severity and message of what `check` reports, by the index of the node."""
    findings: dict[int, list[tuple[str, str]]] = defaultdict(list)
    for finding in report.findings:
        is_here = finding.place[: len(nodes)] == nodes and len(finding.place) > len(nodes)
        if is_here and finding.severity != "note" and report.is_reported(finding):
            findings[int(finding.place[len(nodes)])].append((finding.severity, finding.message))
    return findings


def _absent(what: str, name: str, names: list[str]) -> str:
    return f"there is no {what} `{name}`{did_you_mean(name, names)}"


def _text(*lines: str, passes: int = 1) -> str:
    """A DOT string that Graphviz shows as it is. It reads escapes twice in a tooltip."""
    escaped = [printable(line).replace("\\", "\\\\" * passes).replace("&", "&amp;") for line in lines]
    return '"' + "\\n".join(escaped).replace('"', '\\"') + '"'


class _Picture:
    def __init__(
        self, body: Body, findings: dict[int, list[tuple[str, str]]], centre: int | None, radius: int, id_prefix: str
    ) -> None:
        self._id_prefix = id_prefix
        self._body, self._findings, self._centre = body, findings, centre
        index = body.index
        # Producer, consumer, and the position of the input.
        edges = [
            (index[source], target, position)
            for target, node in enumerate(body.nodes)
            for position, source in enumerate(node.sources)
            if source in index
        ]
        constants = {at for at, node in enumerate(body.nodes) if node.spec.op == "Const" and not node.inputs}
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

    def lines(self) -> list[str]:
        lines = [line for part in self._root.parts for line in self._group(part, "  ", 0)]
        return [*lines, *self._arrows()]

    def _group(self, group: Group, indent: str, framed: int) -> Iterator[str]:
        """`framed` is how many steps of its name the frames around it show."""
        name = self._ids[group] = f"{self._id_prefix}n{len(self._ids)}"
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
            label, tooltip, look = [node.spec.op, short, *constants, *arguments], [node.name], ""
        else:
            title = scope if group.is_scope else "/".join(filter(None, [scope, group.label]))
            counts = Counter(self._body.nodes[index].spec.op for index in group.members).most_common(5)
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
        tensor = self._body.evaluations[index].call.values.get("value")
        shown = tensors.describe(tensor, 4) if hasattr(tensor, "tensor_shape") else "?"
        return f"{self._names[index].rpartition('/')[2]} = {shorten(shown, 40)}"

    def _arrows(self) -> Iterator[str]:
        bundles: defaultdict[tuple[Group, Group], list[str | None]] = defaultdict(list)
        for source, target, position in self._edges:
            ends, evaluation = (self._box_of[source], self._box_of[target]), self._body.evaluations[target]
            if ends[0] is ends[1] and source != target:
                continue
            if evaluation.ports[position] == CONTROL:
                bundles[ends].append(None)
            elif len(bundles[ends]) < 8 and position < 100:
                carried = [
                    each
                    for each, at in zip(evaluation.tensors, evaluation.positions[:100], strict=False)
                    if at == position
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
            'SVG needs Graphviz, which comes with the extra `draw`: install pbtxt as ".[draw]", or add it with '
            "`pipx inject pbtxt pygraphviz` or `pip install pygraphviz`. DOT output works without it"
        ) from None
    return str(pygraphviz.AGraph(string=dot).draw(format="svg", prog="dot").decode())

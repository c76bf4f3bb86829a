"""A graph as DOT, and DOT as SVG."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pbtxt.diagnostics import CannotRun, shorten
from pbtxt.draw.diagram import Diagram
from pbtxt.draw.neighbourhood import Fold, Neighbourhood
from pbtxt.draw.scopes import MOST_BOXES, Group, arrange
from pbtxt.lint.engine import Report
from pbtxt.slips import did_you_mean
from pbtxt.text import printable

_STYLE = """\
  graph [fontname="Helvetica" fontsize=11 newrank=true nslimit=4 nslimit1=4 mclimit=0.5 ranksep=0.3 nodesep=0.25
         tooltip=" " labeljust=l color="#b8c2cc" style=rounded];
  node [fontname="Helvetica" fontsize=11 shape=box style="rounded,filled" fillcolor="#f4f6f8" color="#52606d"];
  edge [fontname="Helvetica" fontsize=9 color="#7b8794" fontcolor="#3e4c59" arrowsize=0.7];
"""
_CLOSED = ' shape=box3d style=filled fillcolor="#dceefb"'
_FAULTY = {"error": ' fillcolor="#ffd6d6" color="red"', "warning": ' fillcolor="#fff3c4" color="#cb6e17"'}
# How many of each are named: a box's constants, a scope's ops, findings, and the edges between two boxes.
_MOST_CONSTANTS, _MOST_OPS, _MOST_FINDINGS, _MOST_LABELS = 4, 5, 10, 8
# How much of its name a node shows where no frames show the rest.
_STEPS_WITHOUT_FRAMES = 2
# In characters.
_LONGEST_VALUE, _LONGEST_TITLE, _LONGEST_LINE, _LONGEST_TOOLTIP = 40, 60, 70, 400


class View(NamedTuple):
    """`centre` names a node that is always drawn. With a `radius`, only its neighbourhood is, of `most` nodes at most.

    `opened` has the keys of the scopes and folds that a viewer has opened.
    """

    centre: str | None = None
    radius: int | None = None
    most: int = 20 * MOST_BOXES
    opened: frozenset[str] = frozenset()
    # Frames pull a node's neighbours far apart, which a narrow pane has no room for.
    frames_scopes: bool = True


class Box(NamedTuple):
    """A box is one node of its diagram, or else something closed that has a `key`."""

    diagram: Diagram
    node: int | None
    key: str = ""
    severity: str = ""


class Picture(NamedTuple):
    dot: str
    # By their ids, which the SVG has too.
    boxes: dict[str, Box]


def draw(report: Report, diagrams: Sequence[Diagram], view: View) -> Picture:
    """Of several diagrams, each that has the centre is drawn in a frame of its own."""
    if not diagrams:
        raise CannotRun("there is no graph in this file of a kind that pbtxt draws")
    if view.centre is not None and not any(view.centre in diagram.names for diagram in diagrams):
        names = [name for diagram in diagrams for name in diagram.names]
        raise CannotRun(f"there is no node `{view.centre}`{did_you_mean(view.centre, names)}")
    lines = []
    boxes: dict[str, Box] = {}
    for number, diagram in enumerate(diagrams):
        if view.centre is None or view.centre in diagram.names:
            frame = _Frame(diagram, _findings_in(report, diagram), view, f"g{number}" if number else "")
            own = frame.lines()
            if len(diagrams) > 1:
                own = [f"  subgraph cluster_g{number} {{", f"  label={_text(diagram.title)};", *own, "  }"]
            lines += own
            boxes |= frame.boxes
    return Picture("digraph {\n" + _STYLE + "".join([line + "\n" for line in lines]) + "}\n", boxes)


def _findings_in(report: Report, diagram: Diagram) -> dict[int, list[tuple[str, str]]]:
    """The severity and message of what `check` reports, by the index of the node."""
    findings: dict[int, list[tuple[str, str]]] = defaultdict(list)
    for finding in report.findings:
        index = diagram.index_at(finding.place)
        if index is not None and finding.severity != "note" and report.is_reported(finding):
            findings[index].append((finding.severity, finding.message))
    return findings


def _text(*lines: str, passes: int = 1) -> str:
    """A DOT string that Graphviz shows as it is. It reads escapes twice in a tooltip."""
    escaped = [printable(line).replace("\\", "\\\\" * passes).replace("&", "&amp;") for line in lines]
    return '"' + "\\n".join(escaped).replace('"', '\\"') + '"'


class _Frame:
    """The picture of one diagram."""

    def __init__(
        self, diagram: Diagram, findings: dict[int, list[tuple[str, str]]], view: View, id_prefix: str
    ) -> None:
        self._id_prefix, self._frames_scopes = id_prefix, view.frames_scopes
        self._diagram, self._findings, self._names = diagram, findings, diagram.names
        self._centre = centre = None if view.centre is None else diagram.names.index(view.centre)
        edges = diagram.edges
        folded = {source for source, _, _ in edges if source in diagram.constants} - findings.keys() - {centre}
        self._constants: defaultdict[int, list[int]] = defaultdict(list)
        for source, target, position in edges:
            if source in folded and not diagram.is_control((source, target, position)):
                self._constants[target].append(source)
        edges = [edge for edge in edges if edge[0] not in folded]
        shown = set(range(len(diagram.names))) - folded
        self._hubs: dict[Fold, int] = {}
        if centre is not None and view.radius is not None:
            around = Neighbourhood(self._names, edges, centre, view.radius, view.most, view.opened)
            shown, self._hubs = around.shown, around.hubs()
        self._edges = [edge for edge in edges if edge[0] in shown and edge[1] in shown]

        def must_open(group: Group) -> bool:
            return centre in group.members or group.key(self._names) in view.opened

        self._root, self._box_of = arrange(self._names, sorted(shown), [edge[:2] for edge in self._edges], must_open)
        self._ids: dict[Group, str] = {}
        self.boxes: dict[str, Box] = {}

    def lines(self) -> list[str]:
        lines = [line for part in self._root.parts for line in self._group(part, "  ", 0)]
        return [*lines, *self._arrows(), *self._folds()]

    def _folds(self) -> Iterator[str]:
        for fold, count in self._hubs.items():
            if len((group := self._box_of[fold.node]).members) == 1:
                hub, name = self._ids[group], f"{self._ids[group]}{fold.side}"
                self.boxes[name] = Box(self._diagram, None, fold.key(self._names))
                yield f'  {name} [id={name} label="{count} more {fold.side}" tooltip=" "{_CLOSED}];'
                yield f'  {f"{name} -> {hub}" if fold.side == "inputs" else f"{hub} -> {name}"} [tooltip=" "];'

    def _group(self, group: Group, indent: str, framed: int) -> Iterator[str]:
        """`framed` is how many steps of its name the frames around it show."""
        name = self._ids[group] = f"{self._id_prefix}n{len(self._ids)}"
        scope = "/".join(self._names[group.members[0]].split("/")[framed : group.depth])
        if not group.parts:
            yield f"{indent}{name} [{self._box(group, scope, framed)} id={name}];"
        elif not group.is_scope or len(group.parts) == 1 or not self._frames_scopes:
            yield from (line for part in group.parts for line in self._group(part, indent, framed))
        else:
            yield f"{indent}subgraph cluster_{name} {{"
            yield f"{indent}  label={_text(shorten(scope, _LONGEST_TITLE))};"
            yield from (line for part in group.parts for line in self._group(part, indent + "  ", group.depth))
            yield f"{indent}}}"

    def _box(self, group: Group, scope: str, framed: int) -> str:
        first = group.members[0]
        if len(group.members) == 1:
            name = self._names[first]
            constants = [self._constant(index) for index in self._constants[first][:_MOST_CONSTANTS]]
            steps = name.split("/")[framed if self._frames_scopes else -_STEPS_WITHOUT_FRAMES :]
            short = "/".join(steps) or name.rpartition("/")[2]
            label, tooltip, look = (
                [self._diagram.ops[first], short, *constants, *self._diagram.notes(first)],
                [name],
                "",
            )
        else:
            title = scope if group.is_scope else "/".join(filter(None, [scope, group.label]))
            counts = Counter(self._diagram.ops[index] for index in group.members).most_common(_MOST_OPS)
            label, tooltip = [title, f"{len(group.members)} nodes"], [f"{count} {op}" for op, count in counts]
            look = _CLOSED
        found = sorted(each for index in group.members for each in self._findings.get(index, ()))
        if found:
            tooltip, look = [message for _, message in found[:_MOST_FINDINGS]], look + _FAULTY[found[0][0]]
        index, key = (first, "") if len(group.members) == 1 else (None, group.key(self._names))
        self.boxes[self._ids[group]] = Box(self._diagram, index, key, found[0][0] if found else "")
        if self._centre in group.members:
            look += " penwidth=3"
        label = [shorten(line, _LONGEST_LINE) for line in label]
        tooltip = [shorten(line, _LONGEST_TOOLTIP) for line in tooltip]
        return f"label={_text(*label)} tooltip={_text(*tooltip, passes=2)}{look}"

    def _constant(self, index: int) -> str:
        return (
            f"{self._names[index].rpartition('/')[2]} = {shorten(self._diagram.constant_value(index), _LONGEST_VALUE)}"
        )

    def _arrows(self) -> Iterator[str]:
        # The labels of the edges between two boxes, with None for a control edge.
        bundles: defaultdict[tuple[Group, Group], list[str | None]] = defaultdict(list)
        for edge in self._edges:
            ends = (self._box_of[edge[0]], self._box_of[edge[1]])
            if ends[0] is ends[1] and edge[0] != edge[1]:
                continue
            if self._diagram.is_control(edge):
                bundles[ends].append(None)
            else:
                bundles[ends].append(self._diagram.edge_label(edge) if len(bundles[ends]) < _MOST_LABELS else "")
        for (tail, head), labels in bundles.items():
            arrow, data = f"  {self._ids[tail]} -> {self._ids[head]}", [each for each in labels if each is not None]
            if data:
                yield f'{arrow} [label={_text(" " + self._bundle_label(data))} tooltip=" "];'
            if None in labels and (not data or len(tail.members) == len(head.members) == 1):
                yield f"{arrow} [style=dashed tooltip={_text(self._diagram.control_edge)}];"

    def _bundle_label(self, labels: list[str]) -> str:
        if len(labels) == 1:
            return labels[0]
        return (
            f"{len(labels)} × {labels[0]}"
            if len(set(labels)) == 1 and labels[0]
            else f"{len(labels)} {self._diagram.cargo}"
        )


def to_svg(dot: str) -> str:
    try:
        import pygraphviz
    except ImportError:
        raise CannotRun(
            'SVG needs Graphviz, which comes with the extra `draw`: install pbtxt as ".[draw]", or add it with '
            "`pipx inject pbtxt pygraphviz` or `pip install pygraphviz`. DOT output works without it"
        ) from None
    return str(pygraphviz.AGraph(string=dot).draw(format="svg", prog="dot").decode())

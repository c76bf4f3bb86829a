"""A model's graph. Each step gives a new one, and leaves this one as it is."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from operator import index
from typing import NamedTuple

from pbtxt import api
from pbtxt.api import Path, Paths
from pbtxt.collector import collector_paused
from pbtxt.diagnostics import Diagnostic, Error
from pbtxt.files import naming, read_bytes
from pbtxt.kinds import model_file
from pbtxt.kinds.tensorflow.containers import served
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.releases import releases
from pbtxt.kinds.tensorflow.settings import TARGET
from pbtxt.kinds.tensorflow.summary.model import Model
from pbtxt.kinds.tensorflow.transform import bypass, devices, extract, lower, recorded_shapes, rename, set_shapes
from pbtxt.kinds.tensorflow.transform.names import find_tensor, tensor_name
from pbtxt.kinds.tensorflow.transform.surgery import (
    Faults,
    Step,
    changed_source,
    faults_of,
    graphs_to_change,
    new_findings,
)
from pbtxt.lint.engine import Criteria, Kept, Report
from pbtxt.message.bridge import binary_of, write_binary
from pbtxt.message.changes import Change
from pbtxt.message.source import Format, Source
from pbtxt.message.weights_writer import carry_weights
from pbtxt.schema.choice import Choice
from pbtxt.settings import Settings
from pbtxt.tensorflow import parts
from pbtxt.tensorflow.saving import copy_companions, destination
from pbtxt.text import decode, encoded_chunks
from pbtxt.workspace import Workspace
from pbtxt.writing import write_file

Names = str | parts.Tensor | Iterable[str | parts.Tensor]


def load(path: Path, *, ops: Paths = ()) -> Graph:
    """A GraphDef, MetaGraphDef or SavedModel, in any format. `ops` names the op lists of custom ops."""
    file = model_file(os.fspath(path))
    with naming(file):
        return loads(read_bytes(file), ops=ops, path=file)


def loads(text: str | bytes, *, ops: Paths = (), path: Path | None = None) -> Graph:
    """Bytes may also be binary or JSON."""
    workspace, settings = api.library_workspace(), api.settings_of(None, (), (), ops=ops)
    with collector_paused():
        report = workspace.check(api.source_of(text, path and os.path.abspath(path)), settings)
    return Graph.of_report(workspace, report, settings)


def _listed(names: Names) -> list[str]:
    listed = [names] if isinstance(names, str | parts.Tensor) else names
    return [each if isinstance(each, str) else each.name for each in listed]


class _Unchecked(NamedTuple):
    """The result of a step. It is read only when it is needed, since by then the graph before it may be gone."""

    make_source: Callable[[], Source]
    choice: Choice
    criteria: Criteria
    kept: Kept | None


class Graph:
    """Made by `load` or `loads`. Of several meta graphs, it shows the one that is served, and changes them all."""

    def __init__(self, workspace: Workspace, state: Report | _Unchecked, settings: Settings, first: Faults) -> None:
        self._workspace, self._state, self._settings = workspace, state, settings
        # The faults of the model as it was read, and the names there of the nodes that have been renamed since.
        self._first = first
        self._old_names: Mapping[str, str] = {}
        # Right after a cut: the placeholder that stands for each tensor.
        self._fed_as: Mapping[str, str] = {}

    @classmethod
    def of_report(cls, workspace: Workspace, report: Report, settings: Settings) -> Graph:
        """Raises Error unless the file is a model that was read whole."""
        graphs_to_change(report)
        return cls(workspace, report, settings, faults_of(report))

    @property
    def _report(self) -> Report:
        if isinstance(self._state, _Unchecked):
            with collector_paused():
                source = self._state.make_source()
                # That frees what it was made from.
                self._state = state = self._state._replace(make_source=lambda: source)
                self._state = Report(source, state.choice, state.criteria, state.kept)
        return self._state

    @cached_property
    def _graphs(self) -> list[NodeList]:
        return graphs_to_change(self._report)

    @cached_property
    def _shown(self) -> NodeList:
        if not self._graphs:
            raise Error("there is no graph in this file")
        return self._graphs[served([each.held for each in self._graphs])]

    def __contains__(self, name: str) -> bool:
        return name in self._shown.body.index

    @cached_property
    def nodes(self) -> Mapping[str, parts.Node]:
        """By name, in the file's order."""
        return parts.nodes_of(self._shown.body)

    @cached_property
    def edges(self) -> Sequence[parts.Edge]:
        return parts.edges_of(self._shown.body)

    @cached_property
    def functions(self) -> Mapping[str, Mapping[str, parts.Node]]:
        """The nodes of each function."""
        lists = self._shown.with_functions()
        return {each.function.name: parts.nodes_of(each.body) for each in lists if each.function}

    @cached_property
    def _model(self) -> Model:
        return Model(self._shown.held, self._shown.graph)

    @property
    def inputs(self) -> list[parts.Tensor]:
        """Those of the signatures, or else the placeholders."""
        return [parts.tensor(*each) for each in self._model.inputs]

    @property
    def outputs(self) -> list[parts.Tensor]:
        """Those of the signatures, or else a guess."""
        return [parts.tensor(*each) for each in self._model.outputs]

    def _after(self, step: Step, settings: Settings | None = None) -> Graph:
        settings, report = settings or self._settings, self._report
        with collector_paused():
            changed = changed_source(report, step)
        state: Report | _Unchecked = report
        if changed or settings is not self._settings:
            criteria = self._workspace.criteria(
                settings, self._workspace.kind_of(report.source, report.choice, settings)
            )
            kept = report.kept if settings is self._settings else None
            state = _Unchecked(changed or partial(Source, *report.source), report.choice, criteria, kept)
        graph = Graph(self._workspace, state, settings, self._first)
        graph._old_names = self._old_names
        return graph

    def extract(self, outputs: Names = (), inputs: Names = ()) -> Graph:
        """Keep what the outputs need. The inputs become placeholders of their inferred dtype and shape."""
        fed_as: dict[str, str] = {}
        graph = self._after(partial(extract.extract, outputs=_listed(outputs), inputs=_listed(inputs), fed_as=fed_as))
        graph._fed_as = fed_as
        return graph

    def set_shapes(self, shapes: Mapping[str, Sequence[int | None] | None]) -> Graph:
        """Of placeholders. None or -1 is a size that is unknown, and None in place of all is an unknown rank."""
        dims = {
            self._fed_as.get(str(tensor_name(name)), name): None
            if shape is None
            else tuple([None if size is None or size == -1 else index(size) for size in shape])
            for name, shape in shapes.items()
        }
        for name, shape in dims.items():
            if any(size is not None and not 0 <= size < 2**63 for size in shape or ()):
                raise Error(f"a size for `{name}` is out of range")
        return self._after(partial(set_shapes.set_shapes, shapes=dims))

    def rename(self, names: Mapping[str, str]) -> Graph:
        """From each node's old name to its new one."""
        renamed: dict[str, str] = {}

        def step(nodes: NodeList) -> Iterable[Change]:
            found = {find_tensor(nodes, old).node: new for old, new in names.items()}
            renamed.update(found)
            return rename.rename(nodes, found)

        graph = self._after(step)
        graph._old_names = {**self._old_names, **{new: self._old_names.get(old, old) for old, new in renamed.items()}}
        return graph

    def remove_identities(self, keep: Names = ()) -> Graph:
        """Those that are no output, and whose removal changes no result."""
        return self._after(partial(bypass.remove_identities, kept={tensor_name(each).node for each in _listed(keep)}))

    def clear_devices(self) -> Graph:
        return self._after(devices.clear_devices)

    def strip_shapes(self) -> Graph:
        """Remove each `_output_shapes`."""
        return self._after(recorded_shapes.strip_shapes)

    def add_shapes(self) -> Graph:
        """Write the inferred shapes into `_output_shapes`. If one that is there has gone stale, none is trusted."""
        is_stale = any(each.rule == "output-shapes" for each in self._report.findings)
        return (self.strip_shapes() if is_stale else self)._after(recorded_shapes.add_shapes)

    def lower(self, target: str) -> Graph:
        """For a release such as "1.15", to which the result is held from here on."""
        try:
            release = releases()[str(TARGET.read(target, os.path.abspath))]
        except ValueError as error:
            raise Error(str(error)) from None
        return self._after(partial(lower.lower, target=release), self._settings.merged({TARGET: release.name}))

    @cached_property
    def new_findings(self) -> list[Diagnostic]:
        """The errors and warnings that the model did not have when it was read."""
        graphs_to_change(self._report)
        return new_findings(self._first, self._report, self._old_names)

    def content(self, form: Format) -> Iterable[bytes]:
        """Raises Error if there is a new error. Text that was read as text keeps its comments and layout."""
        if errors := [each for each in self.new_findings if each.severity == "error"]:
            raise Error(diagnostics=errors)
        tree, descriptor = self._report.source.tree, self._report.choice.descriptor
        assert descriptor
        if tree and form == "txtpb":
            return encoded_chunks(tree.text)
        data = b"".join(binary_of(Source("binpb", None, data=self._report.data), descriptor))
        return write_binary(data, descriptor, form)

    @property
    def text(self) -> str:
        return decode(b"".join(self.content("txtpb")))

    def save(self, path: Path, was: Iterable[bytes] | None = None) -> None:
        """In the format that the suffix tells, whole or not at all. A SavedModel may be saved as a folder.

        If the file no longer holds what it `was`, it is left as it is.
        """
        source, weights = self._report.source, self._report.weights
        file, form = destination(os.fspath(path), source)
        chunks = self.content(form)
        copy_companions(source, file)
        if source.tree and weights and form == "txtpb":
            carry_weights(source.tree.text, weights, file)
        write_file(file, chunks, was)

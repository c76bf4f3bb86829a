"""TensorFlow's graphs and op lists, as a kind of file."""

from collections.abc import Sequence
from functools import cached_property
from os.path import abspath
from typing import Any

lazy from google.protobuf.descriptor import Descriptor
lazy from google.protobuf.message import Message

from pbtxt.diagnostics import Diagnostic, Rule
from pbtxt.kinds.kind import Files, Kind
from pbtxt.kinds.tensorflow.bundled import BUNDLE
from pbtxt.kinds.tensorflow.settings import API_DEFS, BUNDLED_OPS, DEVICE, DIALECT, HISTORY, OPS, TARGET, WEIGHTS
from pbtxt.lint.judge import Analysis, Subject
from pbtxt.settings import Settings
lazy from pbtxt.draw.diagram import Diagram, Focus
lazy from pbtxt.ide.editor import Editor
lazy from pbtxt.ide.snapshot import Known
lazy from pbtxt.kinds.tensorflow.analysis import analyse_graphs
lazy from pbtxt.kinds.tensorflow.catalogue import Catalogue, catalogue_with
lazy from pbtxt.kinds.tensorflow.check_op_lists import analyse_ops
lazy from pbtxt.kinds.tensorflow.containers import catalogue_for
lazy from pbtxt.kinds.tensorflow.context import Context
lazy from pbtxt.kinds.tensorflow.diagram import diagrams
lazy from pbtxt.kinds.tensorflow.diff import GraphDiffer
lazy from pbtxt.kinds.tensorflow.editor.editor import GraphEditor
lazy from pbtxt.kinds.tensorflow.opencv import with_layers
lazy from pbtxt.kinds.tensorflow.prose import GENERATED_MODULES, Prose
lazy from pbtxt.kinds.tensorflow.protos import ApiDef, OpList
lazy from pbtxt.kinds.tensorflow.rules.api_defs import check_api_defs
lazy from pbtxt.kinds.tensorflow.rules.listing import RULES
lazy from pbtxt.kinds.tensorflow.saved_model import name_faults
lazy from pbtxt.message.diff import Differ
lazy from pbtxt.message.source import Source


class TensorFlow(Kind):
    bundle = BUNDLE
    settings = (TARGET, DEVICE, OPS, BUNDLED_OPS, API_DEFS, DIALECT, WEIGHTS, HISTORY)
    units = ("node", "node_def", "op", "function")
    mentioning_fields = ("input",)
    heredoc_types = ("tensorflow.ApiDefs",)

    def __init__(self, settings: Settings, files: Files) -> None:
        super().__init__(settings, files)

        def read(path: str, type_name: str) -> Any:
            return files.message(path, BUNDLE.descriptor(type_name))

        self._op_lists: list[tuple[str, OpList]] = [(path, read(path, "OpList")) for path in settings[OPS]]
        self._bundled_ops, self._target = settings[BUNDLED_OPS], settings[TARGET]
        weights = settings[WEIGHTS]
        self._weights = {node.name: node for node in read(weights, "GraphDef").node} if weights else None
        paths = [file for path in settings[API_DEFS] for file in files.inside(path)]
        self._api_defs: list[ApiDef] = [op for path in paths for op in read(path, "ApiDefs").op]

    @cached_property
    def prose(self) -> Prose:
        return Prose(self._api_defs, lambda: self.files.installed(GENERATED_MODULES))

    @cached_property
    def catalogue(self) -> Catalogue:
        return catalogue_with(self._op_lists, self._bundled_ops, self._target)

    @cached_property
    def _opencv_catalogue(self) -> Catalogue:
        return with_layers(self.catalogue)

    def _context(self, settings: Settings) -> Context:
        dialect = settings[DIALECT]
        return Context(
            self._opencv_catalogue if dialect == "opencv" else self.catalogue, dialect, self._weights, settings[DEVICE]
        )

    @classmethod
    def rules(cls) -> Sequence[Rule]:
        return RULES

    def analyse(self, subject: Subject, earlier: Analysis | None) -> Analysis:
        if subject.type_name in ("OpList", "OpDef"):
            return analyse_ops(subject, earlier)
        if subject.type_name == "ApiDefs":
            return Analysis(subject, list(check_api_defs(self.message_of(subject).op, self.catalogue)))
        context = self._context(subject.settings)
        # The frozen graph is no text graph on top of itself.
        if self._weights and subject.path and abspath(subject.path) == abspath(subject.settings[WEIGHTS]):
            context = context._replace(weights=None)
        return analyse_graphs(subject, context, earlier)

    def name_faults(self, source: Source, descriptor: Descriptor, data: bytes) -> list[Diagnostic]:
        return name_faults(source, descriptor, data)

    def editor(self, known: Known) -> Editor:
        return GraphEditor(known, self._context(known.settings).catalogue, self.prose)

    def diagrams(self, analysis: Analysis, focus: Focus) -> list[Diagram]:
        return diagrams(analysis, focus)

    def differ(self, new: Message) -> Differ:
        return GraphDiffer(catalogue_for(new, self.catalogue))

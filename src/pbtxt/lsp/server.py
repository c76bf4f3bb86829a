"""The server: keeping documents in step, running analyses off the event loop, and publishing their findings."""

import asyncio
import gc
import logging
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from json import JSONDecodeError
from typing import Any

from lsprotocol import types
from lsprotocol.converters import get_converter
from pygls.exceptions import JsonRpcContentModified, JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from pbtxt import __version__
from pbtxt.collector import collector_paused
from pbtxt.diagnostics import Error
from pbtxt.ide import structure
from pbtxt.ide.actions import deferred_edits
from pbtxt.ide.editor import Editor
from pbtxt.ide.items import match_rank
from pbtxt.lint.engine import Report
from pbtxt.lsp import payloads, symbols
from pbtxt.lsp.documents import TextDocument, Version
from pbtxt.lsp.features import APPLY, FEATURES, REFACTOR, Asked, Handler
from pbtxt.lsp.payloads import Encoded, Json
from pbtxt.lsp.protocol import Protocol
from pbtxt.lsp.publishing import Publisher
from pbtxt.workspace import Workspace

_log = logging.getLogger(__name__)

# A keystroke's completion request follows its edit at once, and should not have to share the interpreter.
_ANALYSIS_DELAY = 0.004
# Not every client watches files, so we look for changed settings ourselves.
_POLL_SECONDS = 1.0
_MOST_SYMBOLS = 500
_TRIGGERS = ['"', "'", ":", " ", "^", "/", "["]
# A tree is many objects and no garbage, so the collector runs far more seldom than by default.
_COLLECTOR_THRESHOLDS = (50_000, 20, 100)
_SWITCH_SECONDS = 0.0005


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("pbtxt", __version__, protocol_cls=Protocol)
        self._project = Workspace(is_watching=True)
        self.documents: dict[str, TextDocument] = {}
        self._worker = ThreadPoolExecutor(1)
        self._tasks: set[asyncio.Task[None]] = set()
        self._problems: dict[str, tuple[str, ...]] = {}
        self._publisher = Publisher(self.protocol)
        self._register()

    def _register(self) -> None:
        for method, (handler, options) in FEATURES.items():
            self.feature(method, options)(self._answering(handler))

        @self.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=_TRIGGERS))
        async def completion(params: types.CompletionParams) -> Json | None:
            return await self._complete(params)

        @self.feature(types.WORKSPACE_SYMBOL)
        async def workspace_symbols(params: types.WorkspaceSymbolParams) -> Encoded:
            versions = [(document, document.current) for document in self.documents.values()]
            return await self._in_worker(lambda: _symbols(versions, params.query))

        @self.command(APPLY)
        def apply(uri: str, version: int, edit: Json) -> None:
            self._apply(uri, version, edit)

        @self.command(REFACTOR)
        async def refactor(uri: str, version: int, offset: int, title: str) -> None:
            def edit(asked: Asked, _: None) -> Json:
                return asked.workspace_edit(deferred_edits(asked.editor, offset, title))

            self._apply(uri, version, await self._answer(edit, uri, None))

        @self.feature(types.INITIALIZED)
        def initialized(params: types.InitializedParams) -> None:
            uris = [self.workspace.root_uri, *self.workspace.folders]
            self._project.opened += [os.path.normpath(path) for uri in uris if uri and (path := to_fs_path(uri))]
            self._start(self._poll())

        @self.feature(types.TEXT_DOCUMENT_DID_SAVE)
        @self.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
        @self.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
        def something_changed(params: Any) -> None:
            self._refresh()

    def _apply(self, uri: str, version: int, edit: Json) -> None:
        if uri not in self.documents or self.documents[uri].current.number != version:
            raise JsonRpcContentModified
        self.workspace_apply_edit(get_converter().structure({"edit": edit}, types.ApplyWorkspaceEditParams))

    @property
    def _encoding(self) -> str:
        encoding = self.workspace.position_encoding or "utf-16"
        return str(getattr(encoding, "value", encoding))

    def report_server_error(self, error: Exception, source: Any) -> None:
        if isinstance(error, JSONDecodeError | UnicodeDecodeError):
            self.protocol.refuse(None, types.ErrorCodes.ParseError, "this is not JSON")
        else:
            super().report_server_error(error, source)

    def open(self, item: types.TextDocumentItem) -> None:
        path = to_fs_path(item.uri) or os.path.join(self.workspace.root_path or os.getcwd(), "untitled")
        document = self.documents[item.uri] = TextDocument(
            self._project, item.uri, path, item.text, item.version, self._encoding
        )
        self.schedule(document)

    def close(self, uri: str) -> None:
        self.documents.pop(uri, None)
        self._problems.pop(uri, None)
        self._publisher.withdraw(uri)

    def schedule(self, document: TextDocument) -> None:
        self._start(self._publish(document, document.current))

    def _start(self, work: Any) -> None:
        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                _log.error("a background task failed", exc_info=error)
                self.window_log_message(types.LogMessageParams(types.MessageType.Error, f"pbtxt failed: {error!r}"))

        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(finished)

    async def _in_worker[R](self, work: Callable[[], R]) -> R:
        return await asyncio.get_running_loop().run_in_executor(self._worker, work)

    def _is_current(self, document: TextDocument, version: Version) -> bool:
        return self.documents.get(document.uri) is document and document.current is version

    async def _publish(self, document: TextDocument, version: Version) -> None:
        await asyncio.sleep(0 if document.is_small else _ANALYSIS_DELAY)

        def analyse() -> dict[str, list[Json]] | None:
            return (
                _findings(document.uri, version, document.analyse(version))
                if self._is_current(document, version)
                else None
            )

        findings = await self._in_worker(analyse)
        if findings is None or not self._is_current(document, version):
            return
        self._tell_problems(document.uri, version.surroundings().problems)
        self._publisher.publish(document.uri, version.number, findings)

    def _tell_problems(self, uri: str, problems: tuple[str, ...]) -> None:
        told = {problem for each in self._problems.values() for problem in each}
        self._problems[uri] = problems
        for problem in problems:
            if problem not in told:
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"pbtxt: {problem}"))

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            self._refresh()

    def _refresh(self) -> None:
        for document in self.documents.values():
            self._start(self._refresh_document(document))

    async def _refresh_document(self, document: TextDocument) -> None:
        version = document.current
        if await self._in_worker(version.is_outdated) and self._is_current(document, version):
            document.change([], version.number)
            self.schedule(document)

    def _answering(self, handler: Handler) -> Callable[[Any], Any]:
        async def answer(params: Any) -> Any:
            return await self._answer(handler, params.text_document.uri, params)

        return answer

    async def _answer(self, handler: Handler, uri: str, params: Any) -> Any:
        if (document := self.documents.get(uri)) is None:
            return None
        version, client, encoding = document.current, self.client_capabilities, self._encoding
        opened = list(self.documents.values())

        def work() -> Any:
            if document.current.number != version.number:
                return None
            # An outline is very many objects, none of them garbage.
            with collector_paused():
                return handler(Asked(uri, version, document.analyse(version), client, encoding, opened), params)

        try:
            result = await self._in_worker(work)
        except Error as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None
        if document.current.number != version.number:
            raise JsonRpcContentModified
        return result

    async def _complete(self, params: types.CompletionParams) -> Json | None:
        if (document := self.documents.get(params.text_document.uri)) is None:
            return None
        version = document.current
        offset = version.lines.offset(params.position.line, params.position.character)

        def answer(report: Report | None) -> Json:
            cursor, items, is_incomplete = version.complete(report, offset)
            # After a space or a colon, a menu is welcome only for a value.
            is_triggered = params.context and params.context.trigger_character
            if cursor is None or (is_triggered and not cursor.is_value and cursor.prefix[:1] != "["):
                return {"isIncomplete": False, "items": []}
            found = payloads.completions(version.lines, cursor, items, self.client_capabilities)
            return {"isIncomplete": is_incomplete or any(each.ignores_prefix for each in items), "items": found}

        if document.is_small or document.report is None:
            return await self._in_worker(lambda: answer(document.analyse(version).report))
        return answer(document.report)


def _findings(uri: str, version: Version, editor: Editor) -> dict[str, list[Json]]:
    assert editor.report
    found: dict[str, list[Json]] = {}
    for each in [*editor.report.diagnostics, *version.surroundings().faults]:
        if each.path:
            where = payloads.in_file(
                each.path, each.line - 1, each.column - 1, each.end_column - 1, version.lines.encoding
            )
            fault = {
                "range": where,
                "severity": types.DiagnosticSeverity.Error.value,
                "code": each.rule,
                "source": "pbtxt",
                "message": each.message,
            }
            found.setdefault(from_fs_path(each.path) or each.path, []).append(fault)
    return {**found, uri: [payloads.diagnostic(uri, version.lines, each) for each in editor.report.diagnostics]}


def _symbols(versions: list[tuple[TextDocument, Version]], query: str) -> Encoded:
    found = []
    for document, version in versions:
        for heading, container in symbols.flattened(structure.outline(document.analyse(version))):
            if heading.kind in ("node", "op") or heading.detail:
                if (rank := match_rank(heading.name, query)) is not None:
                    found.append((rank, document.uri, version.lines, heading, container))
    found.sort(key=lambda each: each[0])
    return symbols.as_list([each[1:] for each in found[:_MOST_SYMBOLS]])


def _is_no_refusal(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))


def serve() -> int:
    # A refused request is answered with its reason, and pygls would also log it with a traceback.
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_no_refusal)
    # What was loaded so far lives for ever, so the collector need not look at it again.
    gc.freeze()
    gc.set_threshold(*_COLLECTOR_THRESHOLDS)
    gc.enable()
    # The event loop should not wait long for its turn while the worker analyses.
    sys.setswitchinterval(_SWITCH_SECONDS)
    server = Server()
    # pygls closes its output at the end, so it gets a stream of its own.
    server.start_io(stdout=os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
    return 0 if server.protocol.stage == "shut down" else 1

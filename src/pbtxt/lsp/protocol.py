"""The protocol below the features: every request gets a reply, and documents are kept by us rather than by pygls."""

import json
from typing import Any

import attrs
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol, lsp_method

from pbtxt.lsp.features import DRAW
from pbtxt.lsp.payloads import Encoded, Json
from pbtxt.lsp.preview import DrawParams
lazy from pbtxt.lsp.server import Server

_STAGE_AFTER: dict[str, str] = {types.INITIALIZE: "running", types.SHUTDOWN: "shut down"}


@attrs.define
class _DrawRequest:
    id: int | str
    params: DrawParams
    method: str
    jsonrpc: str


class Protocol(LanguageServerProtocol):
    def __init__(self, server: Server, converter: Any) -> None:
        super().__init__(server, converter)
        self._owner = server
        self.stage = "new"

    def send(self, **message: Any) -> None:
        """Plain JSON, which goes ten times as fast as lsprotocol's classes."""
        self._write(json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":"), check_circular=False))

    def _write(self, body: str) -> None:
        """Our JSON is all ASCII, so its length counts bytes."""
        if self.writer:
            self.writer.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode("ascii"))

    def _send_response(self, msg_id: int | str, result: Any = None, error: types.ResponseError | None = None) -> None:
        if isinstance(result, Encoded):
            self._result_types.pop(msg_id, None)
            self._write(f'{{"jsonrpc":"2.0","id":{json.dumps(msg_id)},"result":{result.json}}}')
        else:
            super()._send_response(msg_id, result, error)

    def refuse(self, request_id: object, code: types.ErrorCodes, message: str) -> None:
        self.send(id=request_id, error={"code": code.value, "message": message})

    def get_message_type(self, method: str) -> type[Any] | None:
        return _DrawRequest if method == DRAW else super().get_message_type(method)

    def structure_message(self, data: Json) -> Any:
        """Is given each object of a message, the message itself last. None stands for one that is dealt with."""
        if "jsonrpc" not in data or "method" not in data:
            return super().structure_message(data)
        if (refusal := self._refusal(data["method"])) is None:
            try:
                return super().structure_message(data)
            except JsonRpcException:
                refusal = types.ErrorCodes.InvalidParams, f"the parameters of {data['method']} are malformed"
        if "id" in data:
            self.refuse(data["id"], *refusal)
        return None

    def _refusal(self, method: object) -> tuple[types.ErrorCodes, str] | None:
        if method == types.EXIT:
            return None
        if self.stage == "shut down":
            return types.ErrorCodes.InvalidRequest, "the server has been shut down"
        if self.stage == "new" and method != types.INITIALIZE:
            return types.ErrorCodes.ServerNotInitialized, "the server has not been initialized"
        if self.stage == "running" and method == types.INITIALIZE:
            return types.ErrorCodes.InvalidRequest, "the server has been initialized already"
        return None

    def handle_message(self, message: Any) -> None:
        if isinstance(message, dict | list):
            request_id = message.get("id") if isinstance(message, dict) else None
            self.refuse(request_id, types.ErrorCodes.InvalidRequest, "this is no JSON-RPC 2.0 message")
        elif message is not None:
            self.stage = _STAGE_AFTER.get(getattr(message, "method", ""), self.stage)
            super().handle_message(message)

    # pygls's own store splits the whole text on each edit, and miscounts lines.

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self._owner.open(params.text_document)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self._owner.documents.get(params.text_document.uri):
            document.change(params.content_changes, params.text_document.version)
            self._owner.schedule(document)

    @lsp_method(types.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._owner.close(params.text_document.uri)

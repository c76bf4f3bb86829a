"""Which diagnostics the client shows in which file. Several documents may have faults in one schema or op list."""

from lsprotocol import types

from pbtxt.lsp.payloads import Json
from pbtxt.lsp.protocol import Protocol


class Publisher:
    def __init__(self, protocol: Protocol) -> None:
        self._protocol = protocol
        # For each open document: what its analysis found, by the file that it is in.
        self._found: dict[str, dict[str, list[Json]]] = {}

    def publish(self, uri: str, version: int, findings: dict[str, list[Json]]) -> None:
        earlier = self._found.get(uri, {})
        self._found[uri] = findings
        # An open file shows its own findings, which are of the text as it is in the editor.
        for each in sorted((earlier.keys() | findings.keys()) - self._found.keys()):
            self._send_shared(each)
        self._send(uri=uri, version=version, diagnostics=findings[uri])

    def withdraw(self, uri: str) -> None:
        earlier = self._found.pop(uri, {})
        for each in sorted({uri, *earlier} - self._found.keys()):
            self._send_shared(each)

    def _send_shared(self, uri: str) -> None:
        distinct = {repr(each): each for findings in self._found.values() for each in findings.get(uri, ())}
        self._send(uri=uri, diagnostics=list(distinct.values()))

    def _send(self, **params: object) -> None:
        self._protocol.send(method=types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params=params)

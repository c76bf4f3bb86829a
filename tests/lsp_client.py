"""A small client that drives the real server process."""

import json
import queue
import re
import subprocess
import sys
import threading
import time

CAPABLE = {
    "textDocument": {
        "completion": {"completionItem": {"snippetSupport": True, "documentationFormat": ["markdown"]}},
        "hover": {"contentFormat": ["markdown"]},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
    }
}
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class RequestFailed(Exception):
    pass


class Client:
    def __init__(self, root=None, encoding="utf-16", capabilities=CAPABLE, initialize=True, log=subprocess.DEVNULL):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "pbtxt", "lsp", "--stdio"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
        )
        self.encoding, self.count = encoding, 0
        self.texts, self.versions, self.seen = {}, {}, []
        self.inbox = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()
        if not initialize:
            return
        capabilities = {**capabilities, "general": {"positionEncodings": [encoding]}}
        self.server = self.request(
            "initialize", processId=None, rootUri=root and root.as_uri(), capabilities=capabilities
        )
        self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def _read(self):
        size = 0
        while line := self.process.stdout.readline():
            if line.startswith(b"Content-Length"):
                size = int(line.split(b":")[1])
            elif not line.strip():
                body = self.process.stdout.read(size)
                self.last_arrival = time.perf_counter()
                self.inbox.put(json.loads(body))

    def _send(self, **message):
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def send_bytes(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method, **params):
        self._send(method=method, params=params)

    def start(self, method, **params):
        self.count += 1
        self._send(id=self.count, method=method, params=params)
        return self.count

    def wait(self, test, timeout=60):
        """The first message that passes the test and has not been taken yet."""
        while not (found := [message for message in self.seen if test(message)]):
            self.seen.append(self.inbox.get(timeout=timeout))
        self.seen.remove(found[0])
        return found[0]

    def result(self, number):
        response = self.wait(lambda message: message.get("id") == number and "method" not in message)
        if "error" in response:
            raise RequestFailed(response["error"]["code"], response["error"]["message"])
        return response["result"]

    def request(self, method, **params):
        return self.result(self.start(method, **params))

    def ask(self, method, uri, offset=None, **params):
        if offset is not None:
            params["position"] = self.position(uri, offset)
        return self.request(f"textDocument/{method}", textDocument={"uri": uri}, **params)

    def open(self, uri, text):
        self.texts[uri], self.versions[uri] = text, self.versions.get(uri, 0) + 1
        item = {"uri": uri, "languageId": "any", "version": self.versions[uri], "text": text}
        self.notify("textDocument/didOpen", textDocument=item)

    def send_changes(self, uri, *changes):
        self.versions[uri] += 1
        document = {"uri": uri, "version": self.versions[uri]}
        self.notify("textDocument/didChange", textDocument=document, contentChanges=changes)

    def edit(self, uri, *edits):
        changes = []
        for start, end, text in edits:
            changes.append({"range": self.range(uri, start, end), "text": text})
            self.texts[uri] = self.texts[uri][:start] + text + self.texts[uri][end:]
        self.send_changes(uri, *changes)

    def diagnostics(self, uri):
        def is_current(message):
            params = message["params"] if message.get("method") == "textDocument/publishDiagnostics" else {}
            return params.get("uri") == uri and params.get("version") == self.versions.get(uri)

        return self.wait(is_current)["params"]["diagnostics"]

    def position(self, uri, offset):
        lines = re.split(r"\r\n|\r|\n", self.texts[uri][:offset])
        codec, width = CODECS[self.encoding]
        return {"line": len(lines) - 1, "character": len(lines[-1].encode(codec)) // width}

    def range(self, uri, start, end):
        return {"start": self.position(uri, start), "end": self.position(uri, end)}

    def offset(self, uri, position):
        text = self.texts[uri]
        starts = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", text))]
        codec, width = CODECS[self.encoding]
        start = starts[position["line"]]
        return start + len(text[start:].encode(codec)[: position["character"] * width].decode(codec))

    def covered(self, uri, where):
        return self.texts[uri][self.offset(uri, where["start"]) : self.offset(uri, where["end"])]

    def applied(self, uri, edits):
        text = self.texts[uri]
        spans = [
            (self.offset(uri, e["range"]["start"]), self.offset(uri, e["range"]["end"]), e["newText"]) for e in edits
        ]
        for start, end, new in sorted(spans, key=lambda span: span[:2])[::-1]:
            text = text[:start] + new + text[end:]
        return text

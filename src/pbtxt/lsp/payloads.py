"""Our records as the protocol's JSON. Plain dicts, since lsprotocol's classes are ten times slower to send."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.capabilities import get_capability

from pbtxt.diagnostics import Diagnostic
from pbtxt.files import line_of
from pbtxt.ide import markup
from pbtxt.ide.cursor import Cursor, line_before
from pbtxt.ide.items import Completion, Stop
from pbtxt.ide.snapshot import Span
from pbtxt.ide.structure import TOKEN_MODIFIERS, TOKEN_TYPES, SemanticToken
from pbtxt.lsp.lines import Lines
from pbtxt.text import BYTE_ORDER_MARK, Edit, line_end_of

Json = dict[str, Any]

_SEVERITIES = {"error": 1, "warning": 2, "note": 3}
_PLAIN_TEXT, _SNIPPET = types.InsertTextFormat.PlainText.value, types.InsertTextFormat.Snippet.value
_ITEM_KINDS = {
    "field": types.CompletionItemKind.Field,
    "enum": types.CompletionItemKind.EnumMember,
    "op": types.CompletionItemKind.Function,
    "attr": types.CompletionItemKind.Property,
    "node": types.CompletionItemKind.Variable,
    "value": types.CompletionItemKind.Value,
}


class Encoded(NamedTuple):
    """A request's result that is JSON already."""

    json: str


def position(lines: Lines, offset: int) -> Json:
    line, column = lines.position(offset)
    return {"line": line, "character": column}


def span(lines: Lines, start: int, end: int) -> Json:
    return {"start": position(lines, start), "end": position(lines, end)}


def in_file(path: str, line: int, start: int, end: int, encoding: str) -> Json:
    """A range on a line of a file that may not be open. Its columns count characters from 0."""
    lines = Lines(line_of(path, line).removeprefix(BYTE_ORDER_MARK).rstrip("\r"), encoding)
    first, last = (lines.position(min(column, len(lines.text)))[1] for column in (start, end))
    return {"start": {"line": line, "character": first}, "end": {"line": line, "character": last}}


def location(uri: str, lines: Lines, where: Span) -> Json:
    return {"uri": uri, "range": span(lines, *where)}


def edits(lines: Lines, changes: Iterable[Edit]) -> list[Json]:
    return [{"range": span(lines, start, end), "newText": text} for start, end, text in changes]


def prose(markdown: str, formats: Sequence[str]) -> Json:
    """In one of the `formats` that the client has declared."""
    if "markdown" in formats:
        return {"kind": "markdown", "value": markdown}
    return {"kind": "plaintext", "value": markup.plain(markdown)}


def diagnostic(uri: str, lines: Lines, each: Diagnostic) -> Json:
    """A fault in another file, such as the schema, is shown on the first line with its own place."""
    message = str(each) if each.path else "; ".join(filter(None, [each.message, each.hint]))
    related = [{"location": location(uri, lines, other[:2]), "message": other.message} for other in each.related]
    return {
        "range": span(lines, each.start, min(each.end, len(lines.text))),
        "severity": _SEVERITIES[each.severity],
        "code": each.rule,
        "source": "pbtxt",
        "message": message,
        "relatedInformation": related,
    }


def completions(lines: Lines, cursor: Cursor, items: list[Completion], client: types.ClientCapabilities) -> list[Json]:
    # The protocol has no way to open the menu again, so a client may name its own command for that.
    experimental = client.experimental if isinstance(client.experimental, dict) else {}
    menu_command = experimental.get("suggestCommand")
    snippets = get_capability(client, "text_document.completion.completion_item.snippet_support", False)
    formats = get_capability(client, "text_document.completion.completion_item.documentation_format", None) or ()
    is_closed = cursor.quote and cursor.end > cursor.offset and lines.text[cursor.end - 1] == cursor.quote
    replaced, inside_quotes = span(lines, cursor.start, cursor.end), span(lines, cursor.start, cursor.end - 1)
    line = line_before(lines.text, cursor.start)
    # Clients indent the lines of a snippet themselves.
    line_break = line_end_of(lines.text) + line[: len(line) - len(line.lstrip())]
    found = []
    for rank, item in enumerate(items):
        is_snippet = bool(snippets) and any(isinstance(part, Stop) for part in item.parts)
        text = item.snippet() if is_snippet else item.plain_text().replace("\n", line_break)
        edit = {"range": replaced, "newText": text}
        # An edit that reached past a snippet's placeholder would end the snippet, and Tab would no longer move on.
        if is_closed and len(item.parts) == 1:
            edit = {"range": inside_quotes, "newText": text.removesuffix(cursor.quote)}
        payload: Json = {"label": item.label, "kind": _ITEM_KINDS[item.kind].value, "sortText": f"{rank:04}"}
        payload.update(detail=item.detail, textEdit=edit, insertTextFormat=_SNIPPET if is_snippet else _PLAIN_TEXT)
        if item.ignores_prefix:
            payload["filterText"] = cursor.prefix
        if item.other_edits:
            payload["additionalTextEdits"] = edits(lines, item.other_edits)
        if item.opens_values and menu_command:
            payload["command"] = {"title": "Suggest", "command": menu_command}
        if item.kind == "op" and item.detail.startswith(item.label):
            payload["labelDetails"] = {"detail": item.detail[len(item.label) :]}
        if item.documentation:
            payload["documentation"] = prose(item.documentation, formats)
        if item.deprecated:
            payload.update(tags=[types.CompletionItemTag.Deprecated.value], deprecated=True)
        found.append(payload)
    return found


def token_data(lines: Lines, tokens: list[SemanticToken]) -> Json:
    data: list[int] = []
    last_line = last_column = 0
    for token in tokens:
        (line, column), (_, end) = lines.position(token.start), lines.position(token.end)
        modifiers = 1 << TOKEN_MODIFIERS.index(token.modifier) if token.modifier else 0
        step = column - (last_column if line == last_line else 0)
        data += (line - last_line, step, end - column, TOKEN_TYPES.index(token.type), modifiers)
        last_line, last_column = line, column
    return {"data": data}

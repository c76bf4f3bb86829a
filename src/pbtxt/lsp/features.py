"""The requests that need a document's analysis. Each translates, calls `ide`, and translates back."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.capabilities import get_capability
from pygls.uris import from_fs_path

from pbtxt.diagnostics import Error
from pbtxt.files import read_bytes
from pbtxt.ide import actions, hover, navigation, structure
from pbtxt.ide.editor import Editor, Elsewhere
from pbtxt.ide.snapshot import Span
from pbtxt.layout.line_edits import line_edits
from pbtxt.layout.standard import range_edits
from pbtxt.lsp import other_files, payloads, symbols
from pbtxt.lsp.documents import TextDocument, Version
from pbtxt.lsp.lines import Lines
from pbtxt.lsp.payloads import Json
from pbtxt.lsp.preview import DrawParams, preview
from pbtxt.message.locate import headline
from pbtxt.message.source import open_source
from pbtxt.schema.compiler import character_column
from pbtxt.schema.sources import Declaration
from pbtxt.settings import LAYOUT, Settings
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit

DRAW = "pbtxt/draw"
APPLY = "pbtxt.applyEdit"
REFACTOR = "pbtxt.refactor"
_FIX_ALL = "source.fixAll.pbtxt"
# For a longer text, clients get the tokens of what is on screen instead.
_MOST_TOKENISED = 500_000
_MOST_FOLDS = 5000
_READ, _WRITE = types.DocumentHighlightKind.Read.value, types.DocumentHighlightKind.Write.value


class Asked(NamedTuple):
    """The document that a request is about."""

    uri: str
    version: Version
    editor: Editor
    client: types.ClientCapabilities
    encoding: str
    opened: list[TextDocument]

    @property
    def lines(self) -> Lines:
        return self.version.lines

    @property
    def settings(self) -> Settings:
        """Raises Error if they cannot be read, since text must not be changed by the defaults instead."""
        environment = self.version.surroundings()
        if environment.settings is None:
            raise Error(environment.problems[0])
        return environment.settings

    def offset(self, position: Any) -> int:
        return self.lines.offset(position.line, position.character)

    def span(self, where: types.Range) -> Span:
        return self.offset(where.start), self.offset(where.end)

    def workspace_edit(self, edits: list[Edit]) -> Json:
        return {"changes": {self.uri: payloads.edits(self.lines, edits)}}


Handler = Callable[[Asked, Any], Any]
# Each method's handler and registration options.
FEATURES: dict[str, tuple[Handler, Any]] = {}


def _feature[H: Handler](method: str, options: Any = None) -> Callable[[H], H]:
    def register(handler: H) -> H:
        FEATURES[method] = (handler, options)
        return handler

    return register


@_feature(types.TEXT_DOCUMENT_HOVER)
def _hover(asked: Asked, params: types.HoverParams) -> Json | None:
    found = hover.hover(asked.editor, asked.offset(params.position))
    formats = get_capability(asked.client, "text_document.hover.content_format", None) or ()
    return found and {"contents": payloads.prose(found[0], formats), "range": payloads.span(asked.lines, *found[1])}


@_feature(types.TEXT_DOCUMENT_INLAY_HINT)
def _inlay_hints(asked: Asked, params: types.InlayHintParams) -> list[Json]:
    hints = hover.inlay_hints(asked.editor, *asked.span(params.range))
    return [
        {
            "position": payloads.position(asked.lines, at),
            "label": text,
            "kind": types.InlayHintKind.Type.value,
            "paddingLeft": True,
        }
        for at, text in hints
    ]


@_feature(types.TEXT_DOCUMENT_DEFINITION)
def _definition(asked: Asked, params: types.DefinitionParams) -> list[Json] | None:
    found = navigation.definition(asked.editor, asked.offset(params.position))
    if isinstance(found, Declaration):
        if found.path is None:
            return None
        start, end = (character_column(found.path, found.line, each) for each in (found.column, found.end_column))
        return [
            {
                "uri": from_fs_path(found.path),
                "range": payloads.in_file(found.path, found.line, start, end, asked.encoding),
            }
        ]
    if isinstance(found, Elsewhere):
        tree = open_source(read_bytes(found.path), found.path).tree
        if tree is None or (node := found.find(SyntaxNode(tree.root))) is None:
            return None
        return [payloads.location(from_fs_path(found.path) or "", Lines(tree.text, asked.encoding), headline(node))]
    return found and [payloads.location(asked.uri, asked.lines, found)]


@_feature(types.TEXT_DOCUMENT_REFERENCES)
def _references(asked: Asked, params: types.ReferenceParams) -> list[Json]:
    found = navigation.references(asked.editor, asked.offset(params.position))
    wanted = [each for each in found if params.context.include_declaration or not each.mention.defines]
    return [payloads.location(asked.uri, asked.lines, each.span) for each in wanted]


@_feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
def _highlights(asked: Asked, params: types.DocumentHighlightParams) -> list[Json]:
    found = navigation.references(asked.editor, asked.offset(params.position))
    return [
        {"range": payloads.span(asked.lines, *each.span), "kind": _WRITE if each.mention.defines else _READ}
        for each in found
    ]


@_feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare_rename(asked: Asked, params: types.PrepareRenameParams) -> Json | None:
    here = navigation.occurrence_at(asked.editor, asked.offset(params.position))
    return here and {"range": payloads.span(asked.lines, *here.span), "placeholder": here.mention.symbol.name}


@_feature(types.TEXT_DOCUMENT_RENAME)
def _rename(asked: Asked, params: types.RenameParams) -> Json:
    offset = asked.offset(params.position)
    edits = navigation.rename(asked.editor, offset, params.new_name)
    here = navigation.occurrence_at(asked.editor, offset)
    exported = asked.editor.exported(here.mention.symbol) if here and edits else None
    others = other_files.renames(asked.version, asked.opened, exported, params.new_name) if exported else {}
    return {"changes": {asked.uri: payloads.edits(asked.lines, edits), **others}}


@_feature(
    types.TEXT_DOCUMENT_CODE_ACTION,
    types.CodeActionOptions(
        code_action_kinds=["quickfix", "refactor.extract", "refactor.inline", "refactor.rewrite", _FIX_ALL]
    ),
)
def _code_actions(asked: Asked, params: types.CodeActionParams) -> list[Json]:
    only = [getattr(kind, "value", kind) for kind in params.context.only or ()]

    def is_wanted(kind: str) -> bool:
        return not only or any(f"{kind}.".startswith(f"{each}.") for each in only)

    found = []
    start, end = asked.span(params.range)
    target = [asked.uri, asked.version.number]
    for fix, mended, kind, is_deferred in actions.actions(asked.editor, start, end):
        action: Json = {"title": fix.title, "kind": kind}
        if is_deferred:
            action["command"] = {"title": fix.title, "command": REFACTOR, "arguments": [*target, start, fix.title]}
        else:
            action["edit"] = asked.workspace_edit(list(fix.edits))
        if mended:
            shown = payloads.diagnostic(asked.uri, asked.lines, mended)
            action.update(diagnostics=[shown], isPreferred=fix.safe)
        found.append(action)
    report = asked.editor.report
    # Unasked for, it is offered only where it costs no more than a keystroke does.
    is_cheap = bool(only) or len(asked.editor.text) < _MOST_TOKENISED
    if (
        is_wanted(_FIX_ALL)
        and is_cheap
        and not asked.version.surroundings().problems
        and report
        and any(map(report.is_fixable, report.diagnostics))
    ):
        fixed = asked.version.workspace.fix(asked.version.source, asked.settings)[0].source
        assert fixed.tree
        edits = line_edits(asked.editor.text, fixed.tree.text)
        found.append({"title": "Apply all safe fixes", "edit": asked.workspace_edit(edits), "kind": _FIX_ALL})
    found = [action for action in found if is_wanted(str(action["kind"]))]
    if get_capability(asked.client, "text_document.code_action.code_action_literal_support", None):
        return found
    # An older client takes only commands, and is sent the edit when it runs one.
    return [
        each.get("command") or {"title": each["title"], "command": APPLY, "arguments": [*target, each["edit"]]}
        for each in found
    ]


@_feature(types.TEXT_DOCUMENT_FORMATTING)
def _formatting(asked: Asked, params: types.DocumentFormattingParams) -> list[Json]:
    text = asked.editor.text
    if asked.editor.tree.errors:
        # The diagnostics say why it is left alone.
        return []
    formatted, _ = asked.version.workspace.format(text, asked.version.source.path, asked.settings)
    return payloads.edits(asked.lines, line_edits(text, formatted)) if formatted != text else []


@_feature(types.TEXT_DOCUMENT_RANGE_FORMATTING)
def _range_formatting(asked: Asked, params: types.DocumentRangeFormattingParams) -> list[Json]:
    if asked.editor.tree.errors:
        return []
    return payloads.edits(
        asked.lines, range_edits(asked.editor.text, *asked.span(params.range), asked.settings[LAYOUT])
    )


@_feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _symbols(asked: Asked, params: types.DocumentSymbolParams) -> payloads.Encoded:
    headings = structure.outline(asked.editor)
    if get_capability(asked.client, "text_document.document_symbol.hierarchical_document_symbol_support", False):
        return symbols.as_trees(asked.lines, headings)
    return symbols.as_list([(asked.uri, asked.lines, *each) for each in symbols.flattened(headings)])


@_feature(types.TEXT_DOCUMENT_FOLDING_RANGE)
def _folds(asked: Asked, params: types.FoldingRangeParams) -> list[Json]:
    limit = get_capability(asked.client, "text_document.folding_range.range_limit", None) or _MOST_FOLDS
    found = []
    for (start, end), is_comment in sorted(structure.folds(asked.editor, limit)):
        # A closing brace stays in sight.
        first, last = asked.lines.position(start)[0], asked.lines.position(end - is_comment)[0] - (not is_comment)
        if last > first:
            found.append({"startLine": first, "endLine": last, **({"kind": "comment"} if is_comment else {})})
    return found


@_feature(types.TEXT_DOCUMENT_SELECTION_RANGE)
def _selections(asked: Asked, params: types.SelectionRangeParams) -> list[Json]:
    found = []
    for position in params.positions:
        chain: Json = {}
        for where in structure.selections(asked.editor, asked.offset(position)):
            chain = {"range": payloads.span(asked.lines, *where), **({"parent": chain} if chain else {})}
        found.append(chain)
    return found


_LEGEND = types.SemanticTokensLegend(list(structure.TOKEN_TYPES), list(structure.TOKEN_MODIFIERS))


@_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)
def _all_tokens(asked: Asked, params: types.SemanticTokensParams) -> Json | None:
    size = len(asked.editor.text)
    return payloads.token_data(asked.lines, structure.tokens(asked.editor, 0, size)) if size < _MOST_TOKENISED else None


@_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _LEGEND)
def _range_tokens(asked: Asked, params: types.SemanticTokensRangeParams) -> Json:
    start, end = asked.span(params.range)
    return payloads.token_data(asked.lines, structure.tokens(asked.editor, start, min(end, start + _MOST_TOKENISED)))


@_feature(DRAW)
def _draw(asked: Asked, params: DrawParams) -> Json:
    return preview(asked.version, asked.editor, asked.offset(params.position), params)

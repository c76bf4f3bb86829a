"""The picture for a preview, and where a click on each of its boxes leads."""

import attrs
from lsprotocol import types

from pbtxt.draw.diagram import Focus
from pbtxt.draw.dot import Box, View, draw, to_svg
from pbtxt.ide.editor import Editor
from pbtxt.lsp import payloads
from pbtxt.lsp.documents import Version
from pbtxt.lsp.payloads import Json

_RADIUS, _MOST_NODES = 3, 20


@attrs.define
class DrawParams:
    text_document: types.TextDocumentIdentifier
    position: types.Position
    whole: bool = False
    # The keys of the boxes that the viewer has opened.
    opened: list[str] = attrs.Factory(list)


def preview(version: Version, editor: Editor, offset: int, params: DrawParams) -> Json:
    """Of the neighbourhood of the node at an offset; or else of the whole graph or function there."""
    kind, path, report = version.surroundings().kind, editor.path_to(offset), editor.report
    place = editor.place_of(path[-1]) if path else ()
    assert report
    diagrams = kind.diagrams(report.analysis, Focus(place=place)) if kind and report.analysis else []
    name = next((each.names[index] for each in diagrams if (index := each.index_at(place)) is not None), None)
    is_whole = params.whole or name is None
    view = View(name, None if is_whole else _RADIUS, _MOST_NODES, frozenset(params.opened), frames_scopes=is_whole)
    picture = draw(report, diagrams, view)

    def described(box: Box) -> Json:
        if box.node is None:
            return {"severity": box.severity, "key": box.key}
        callee, own = box.diagram.opens(box.node), box.diagram.names[box.node]
        start, _ = editor.locator.span(callee or box.diagram.place_of(box.node))
        target = {"position": payloads.position(version.lines, start), "isCall": callee is not None}
        return {"severity": box.severity, "name": own, **target}

    boxes = {key: described(box) for key, box in picture.boxes.items()}
    return {"svg": to_svg(picture.dot), "node": name, "boxes": boxes}

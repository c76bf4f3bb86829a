"""A `.proto` file made to compile without the imports that are not here.

Most such imports, like `google/api/annotations.proto`, only serve custom options and services, which mean nothing to
text format, so those go. A field whose type came from one gets a stand-in, and its values are passed over.
"""

import re
from collections.abc import Collection, Iterator

from pbtxt.schema.choice import MISSING_TYPE
from pbtxt.schema.outline import COMMENT, STRING, imports_in
from pbtxt.text import Edit, apply_edits, decode, encode

STAND_IN_FILE = "_"
STAND_IN = b'syntax = "proto3"; package %b; message %b {}' % tuple(encode(MISSING_TYPE).split(b"."))
# In text whose strings and comments are blank: what may have to go or to change.
_CONSTRUCT = (
    r"(?P<import>\bimport\s*(?:(?:public|weak|option)\s*)?;)|(?P<option>\boption\s*\()|(?P<options>\[)"
    r"|(?P<block>\b(?:service\s+\w+|extend\s+(?P<extended>[\w.]+))\s*\{)"
    r"|(?<![\w.])(?P<type>[\w.]++)(?=\s*+>?\s*+\w++\s*+=\s*+\d)"
)


def trimmed(source: bytes, missing: Collection[str], undefined: Collection[str]) -> bytes:
    """`undefined` has the types that protoc did not find. What goes becomes spaces, so that lines stay true."""
    text = decode(source)
    return encode(apply_edits(text, _edits(text, missing, undefined)))


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _edits(text: str, missing: Collection[str], undefined: Collection[str]) -> Iterator[Edit]:
    bare = re.sub(f"{COMMENT}|{STRING}", lambda found: _blank(found[0]), text)

    def blanked(start: int, end: int, put: str = "") -> Edit:
        return Edit(start, end, put + _blank(text[start:end]))

    at, stand_in, is_replaced = 0, f'import "{STAND_IN_FILE}";', False
    while found := re.compile(_CONSTRUCT).search(bare, at):
        start, at = found.span()
        if found["import"] and set(imports_in(encode(text[start:at]))).intersection(missing):
            yield blanked(start, at, stand_in)
            stand_in = ""
        elif found["option"]:
            yield blanked(start, at := _end(bare, at, ";") + 1)
        elif found["block"] and (not found["extended"] or found["extended"] in undefined):
            yield blanked(start, at := _end(bare, at, "}") + 1)
        elif found["options"]:
            # A stand-in can have neither a default nor packed values.
            spans, at = _field_options(bare, start, "" if is_replaced else "(")
            yield from (blanked(*span) for span in spans)
        elif found["type"] and (is_replaced := found["type"] in undefined):
            yield Edit(start, at, f".{MISSING_TYPE}".ljust(at - start))


def _field_options(bare: str, opener: int, unwanted_start: str) -> tuple[list[tuple[int, int]], int]:
    """The spans to blank in the brackets that open here, and where they end."""
    spans, keeps_any, before = [], False, opener
    while before < len(bare) and bare[before] != "]":
        end = _end(bare, before + 1, ",]")
        if bare[before + 1 : end].lstrip().startswith(unwanted_start):
            spans.append((max(before, opener + 1), end))
        elif not keeps_any:
            keeps_any = True
            spans += [(before, before + 1)] if before != opener else []
        before = end
    return spans if keeps_any else [(opener, before + 1)], before + 1


def _end(bare: str, start: int, marks: str) -> int:
    """Where the first of some marks stands that is not inside brackets which open after `start`."""
    depth = 0
    for found in re.compile(r"[][{},;]").finditer(bare, start):
        if depth == 0 and found[0] in marks:
            return found.start()
        depth += (found[0] in "{[") - (found[0] in "}]")
    return len(bare)

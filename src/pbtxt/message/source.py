"""A file's content: whether it is text, binary or JSON, and of which type. Protobuf is loaded only if needed."""

# Otherwise a NamedTuple would load the lazy imports that it names.
from __future__ import annotations

import os
import re
from typing import Literal, NamedTuple

lazy from google.protobuf.descriptor import Descriptor

from pbtxt.diagnostics import CannotRun, Error, located
from pbtxt.files import TEXT_SUFFIXES
from pbtxt.layout.options import DEFAULTS, LayoutOptions, with_directives
from pbtxt.schema.choice import Choice, Content, bundled_choice
from pbtxt.schema.choose import choose, content_of
from pbtxt.schema.search import Search
from pbtxt.syntax import foreign
from pbtxt.syntax.parse import parse
from pbtxt.syntax.tree import Tree
from pbtxt.text import decode
lazy from pbtxt.message.json_text import JsonText
lazy from pbtxt.schema.binary import is_protobuf

Format = Literal["txtpb", "binpb", "json"]
BINARY_SUFFIXES = (".pb", ".binpb", ".meta", ".binaryproto", ".caffemodel", ".onnx", ".bin")
SUFFIXES: dict[Format, tuple[str, ...]] = {
    "txtpb": (*TEXT_SUFFIXES, ".txt", ".config", ".pbtext"),
    "binpb": BINARY_SUFFIXES,
    "json": (".json",),
}
_HEAD = 4096
_JSON_START = r'\ufeff?\s*\{\s*(?:"|\}\s*\Z)'


class Source(NamedTuple):
    """Only the member that goes with `format` is set."""

    format: Format
    path: str | None
    tree: Tree | None = None
    data: bytes = b""
    json: JsonText | None = None

    @property
    def name(self) -> str:
        return os.path.basename(self.path or "")

    @property
    def text(self) -> str | None:
        """None for a binary file."""
        return self.tree.text if self.tree else self.json.text if self.json else None


def format_of_name(path: str) -> Format | None:
    return next((form for form, suffixes in SUFFIXES.items() if path.lower().endswith(suffixes)), None)


def text_source(text: str, path: str | None = None, options: LayoutOptions = DEFAULTS) -> Source:
    return Source("txtpb", path, parse(text, with_directives(text, options)[0].allow_triple_quoted_strings))


def open_source(data: bytes, path: str | None, form: Format | None = None, options: LayoutOptions = DEFAULTS) -> Source:
    """Goes by content, unless `form` is given. The name decides only where content cannot."""
    # A character has up to four bytes, and one that is cut in two would look like binary.
    head = decode(data[: 4 * _HEAD])[:_HEAD]
    named_binary = path is not None and path.endswith(BINARY_SUFFIXES)
    if form == "binpb" or (form is None and (foreign.is_binary(head) or (named_binary and not data))):
        return Source("binpb", path, data=data)
    named_json = path is not None and path.endswith(".json")
    if form == "json" or (form is None and re.match(_JSON_START + (r"|\s*(?:\{|//|/\*)" if named_json else ""), head)):
        return Source("json", path, json=JsonText(decode(data)))
    if form or not (named_binary or re.search(r"[\0-\x08\x0e-\x1f\udc80-\udcff]", head)):
        text = decode(data)
        del data
        return text_source(text, path, options)
    source = text_source(decode(data), path, options)
    assert source.tree
    if (source.tree.errors or not source.tree.root.items) and is_protobuf(data):
        return Source("binpb", path, data=data)
    return source


def open_as_named(data: bytes, path: str | None, options: LayoutOptions = DEFAULTS) -> Source:
    """A file with a suffix of text format is read as that whatever it holds, as other programs would read it."""
    return open_source(data, path, "txtpb" if path and path.endswith(TEXT_SUFFIXES) else None, options)


def content_in(source: Source) -> Content:
    if source.tree:
        return content_of(source.tree, source.path)
    if source.json:
        return Content(source.path, source.json.sketch(), bracketed=source.json.bracketed_names)
    return Content(source.path, {}, data=source.data)


def choose_type(content: Content, search: Search) -> Choice:
    choice = choose(content, search)
    name = os.path.basename(content.path or "")
    for bundle in search.bundles if choice.descriptor is None else ():
        for root in bundle.roots:
            if name in root.model_files:
                return bundled_choice(bundle, bundle.descriptor(root.name), "of its name")._replace(
                    faults=choice.faults
                )
    return choice


def require_type(source: Source, choice: Choice) -> Descriptor:
    """For work that cannot go on without one."""
    if choice.descriptor is None:
        errors = [fault for fault in choice.faults if fault.severity == "error"]
        if source.tree and (errors := source.tree.errors or errors):
            raise Error(diagnostics=located(source.tree.text, errors))
        reason = "; ".join([choice.reason, *(fault.message for fault in choice.faults)])
        raise CannotRun(f"cannot tell the message type: {reason}. Name it with `--type`")
    if choice.rivals:
        names = " or ".join([each.full_name for each in (choice.descriptor, *choice.rivals[:3])])
        raise CannotRun(f"cannot tell the message type: it could be {names}. Name it with `--type`")
    return choice.descriptor

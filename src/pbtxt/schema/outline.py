"""The names that a schema file declares, found without compiling it. They only say which files are worth compiling."""

import re
from collections.abc import Iterable
from typing import Any

lazy from google.protobuf.descriptor_pb2 import FileDescriptorProto

from pbtxt.schema import generated
from pbtxt.schema.shelf import Outline
from pbtxt.text import decode
lazy from pbtxt.schema.pool import DECODE_ERRORS

# One that is left open ends with its line, or each quote there would be tried again.
STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
COMMENT = r"//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_IMPORT = r"""\bimport\s*(?:public|weak|option)?\s*["']([^"'\n\0]+)["']"""
_STATEMENT = r"([^{};]*+)([{};]|\Z)"
_FIELD = r"\b(\w++)\s*+=\s*+\d"
_NO_FIELDS = ("option", "reserved", "extensions", "enum")
# As deep as protoc lets messages nest.
_DEEPEST = 32


def imports_in(source: bytes) -> list[str]:
    text = decode(source)
    # Most of a file comes after its last import.
    end = text.find("\n", text.rfind("import"))
    head = text[: text.find(";", end) + 1 or None] if "import" in text else ""
    return list(filter(None, re.findall(f"{_IMPORT}|{COMMENT}|{STRING}", head)))


def outline_of(path: str, content: bytes) -> Outline:
    """Raises Error for generated code without a descriptor."""
    if path.endswith(generated.SUFFIX):
        return _of_descriptor(path, generated.descriptor_in(content, path))
    text = re.sub(f"{COMMENT}|{STRING}", " ", decode(content))
    package = re.search(r"\bpackage\s+([\w.]+)\s*;", text)
    outline = Outline(path, "", {}, {})
    fields: dict[str, list[str]] = {}
    # For each open brace: the scope of the names in it, and what it is: "message", "", or the message it extends.
    braces = [(package[1] if package else "", "")]
    for head, end in re.findall(_STATEMENT, text):
        scope, holds = braces[-1]
        words = head.split(None, 3) or [""]
        field = re.search(_FIELD, head) if holds and words[0] not in _NO_FIELDS else None
        if field and holds == "message":
            fields[scope].append(field[1])
        elif field:
            outline.extensions[_inside(scope, field[1])] = holds
        if end == "{":
            inner = _opened(words, field, scope, holds) if len(braces) < _DEEPEST else (scope, "")
            braces.append(inner)
            if inner[1] == "message":
                fields.setdefault(inner[0], [])
        elif end == "}" and len(braces) > 1:
            braces.pop()
    outline.messages.update({name: _spaced(names) for name, names in fields.items()})
    return outline


def _opened(words: list[str], field: re.Match[str] | None, scope: str, holds: str) -> tuple[str, str]:
    if field:
        return (_inside(scope, field[1]), "message") if "group" in words else (scope, "")
    keyword, name = words[-2:] if len(words) > 1 else ("", "")
    if keyword == "message":
        return _inside(scope, name), "message"
    if keyword == "extend":
        return scope, name.rpartition(".")[2]
    return scope, holds if keyword == "oneof" else ""


def _inside(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


def _spaced(names: Iterable[str]) -> str:
    return f" {' '.join(names)} "


def _of_descriptor(path: str, serialized: bytes) -> Outline:
    try:
        file = FileDescriptorProto.FromString(serialized)
    except DECODE_ERRORS:
        file = FileDescriptorProto()
    outline = Outline(path, str(file.name), {}, {})
    scopes: list[tuple[str, Any, Any]] = [(str(file.package), file.message_type, file.extension)]
    for scope, messages, extensions in scopes:
        # A damaged name comes as bytes.
        for each in extensions:
            outline.extensions[_inside(scope, str(each.name))] = str(each.extendee).rpartition(".")[2]
        for message in [each for each in messages if not each.options.map_entry]:
            name = _inside(scope, str(message.name))
            outline.messages[name] = _spaced([str(each.name) for each in message.field])
            scopes.append((name, message.nested_type, message.extension))
    return outline

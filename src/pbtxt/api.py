"""The library's functions. Each imports only what it needs, since every command loads this module."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar, overload

from pbtxt.diagnostics import Diagnostic, Error
from pbtxt.syntax.parse import collector_paused

if TYPE_CHECKING:
    from google.protobuf.message import Message

    from pbtxt.document.document import Document
    from pbtxt.message.source import Source
    from pbtxt.settings import Settings

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]
_M = TypeVar("_M", bound="Message")


def _absolute(paths: Paths) -> tuple[str, ...]:
    return tuple(map(os.path.abspath, [paths] if isinstance(paths, str | os.PathLike) else paths))


def _settings(type: Any, schema: Paths, import_paths: Paths, **more: Any) -> Settings:
    from pbtxt.settings import Settings

    if type is not None and not isinstance(type, str) and not hasattr(type, "DESCRIPTOR"):
        raise TypeError(f"expected a message class or a type's name, not {type!r}")
    wanted = type if isinstance(type, str) else type.DESCRIPTOR if type else ""
    return Settings(type=wanted, schema=_absolute(schema), import_paths=_absolute(import_paths)).merged(more)


def _source(text: str | bytes, path: Path | None, as_named: bool = False) -> Source:
    from pbtxt.message.source import open_as_named, open_source, text_source

    name = None if path is None else os.fspath(path)
    if isinstance(text, str):
        return text_source(text, name)
    return open_as_named(text, name) if as_named else open_source(text, name)


@overload
def loads(
    text: str | bytes, type: type[_M], *, schema: Paths = (), import_paths: Paths = (), path: Path | None = None
) -> _M: ...
@overload
def loads(
    text: str | bytes,
    type: str | None = None,
    *,
    schema: Paths = (),
    import_paths: Paths = (),
    path: Path | None = None,
) -> Any: ...
def loads(
    text: str | bytes, type: Any = None, *, schema: Paths = (), import_paths: Paths = (), path: Path | None = None
) -> Any:
    """The message that a text holds. Bytes may also be binary or JSON.

    `type` is a generated class or a type's name; without it, the header or the content tells. `schema` names `.proto`
    files or descriptor sets. Headers are resolved from `path`, or else from the current folder.
    """
    from pbtxt.project import load_message

    with collector_paused():
        return load_message(_source(text, path), _settings(type, schema, import_paths))


@overload
def load(path: Path, type: type[_M], *, schema: Paths = (), import_paths: Paths = ()) -> _M: ...
@overload
def load(path: Path, type: str | None = None, *, schema: Paths = (), import_paths: Paths = ()) -> Any: ...
def load(path: Path, type: Any = None, *, schema: Paths = (), import_paths: Paths = ()) -> Any:
    """The message in a text, binary or JSON file, or in a SavedModel's folder. See `loads`."""
    from pbtxt.files import model_file, naming
    from pbtxt.project import load_message, open_file

    settings = _settings(type, schema, import_paths)
    file = model_file(os.fspath(path))
    with naming(file), collector_paused():
        return load_message(open_file(file, settings), settings)


def dumps(message: Message) -> str:
    """The canonical text. Fields unknown to the schema are printed by number, as protoc prints them."""
    from pbtxt.message.printer import print_chunks

    return "".join(print_chunks(message, unknown_fields=True))


def dump(message: Message, path: Path) -> None:
    """Write the canonical text, whole or not at all. Unknown fields are refused, since the file would not load."""
    from pbtxt.message.bridge import write_message
    from pbtxt.writing import write_file

    write_file(os.fspath(path), write_message(message, "txtpb"))


def format(
    text: str,
    canonical: bool = False,
    *,
    type: type[Message] | str | None = None,
    schema: Paths = (),
    import_paths: Paths = (),
    path: Path | None = None,
) -> str:
    """The text in standard layout, or in canonical form, which needs its type. Comments are kept."""
    from pbtxt.formatting import format_text

    settings = _settings(type, schema, import_paths, canonical=canonical)
    return format_text(text, None if path is None else os.fspath(path), settings)


def check(
    text: str | bytes,
    type: type[Message] | str | None = None,
    *,
    schema: Paths = (),
    import_paths: Paths = (),
    path: Path | None = None,
    ops: Paths = (),
    dialect: str | None = None,
    weights: Path | None = None,
) -> list[Diagnostic]:
    """Every finding, in file order. `ops` names op lists, and `weights` the binary graph of an OpenCV text graph."""
    from pbtxt.kinds.tensorflow.context import DIALECTS
    from pbtxt.project import check_source

    if dialect is not None and dialect not in DIALECTS:
        raise Error(f"`dialect` must be {' or '.join(DIALECTS)}")
    more = {"ops": _absolute(ops), "weights": os.path.abspath(weights) if weights else ""}
    more.update({"dialect": dialect} if dialect else {})
    with collector_paused():
        report = check_source(_source(text, path, as_named=True), _settings(type, schema, import_paths, **more))
        return report.located(report.with_fixes(report.diagnostics))


def parse(
    text: str,
    type: type[Message] | str | None = None,
    *,
    schema: Paths = (),
    import_paths: Paths = (),
    path: Path | None = None,
) -> Document:
    """A lossless, editable view of any text: `str(parse(text)) == text`."""
    from pbtxt.document.document import Document
    from pbtxt.message.source import choose_type

    source = _source(text, path)
    assert source.tree
    return Document(source.tree, choose_type(source, _settings(type, schema, import_paths).request).descriptor)

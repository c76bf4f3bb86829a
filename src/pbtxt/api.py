"""The library's functions."""

import os
from collections.abc import Iterable
from functools import cache
from typing import Any, overload

lazy from google.protobuf.message import Message

from pbtxt.collector import collector_paused
from pbtxt.diagnostics import Diagnostic, Error
lazy from pbtxt import kinds
lazy from pbtxt.document.document import Document
lazy from pbtxt.files import naming, read_bytes
lazy from pbtxt.kinds import all_settings, model_file
lazy from pbtxt.message.bridge import write_message
lazy from pbtxt.message.printer import print_chunks
lazy from pbtxt.message.source import Source, open_as_named, open_source, text_source
lazy from pbtxt.message.weights import Weights
lazy from pbtxt.settings import IGNORE, TYPE, Settings
lazy from pbtxt.workspace import Workspace
lazy from pbtxt.writing import write_file

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]


def library_workspace() -> Workspace:
    workspace = _shared_workspace()
    workspace.expire()
    return workspace


@cache
def _shared_workspace() -> Workspace:
    """One for all calls, so that a schema or op list is read again only when it changes."""
    return Workspace()


def settings_of(type: Any, schema: Paths, import_paths: Paths, **more: object) -> Settings:
    if type is not None and not isinstance(type, str) and not hasattr(type, "DESCRIPTOR"):
        raise TypeError(f"expected a message class or a type's name, not {type!r}")
    given: dict[Any, Any] = {TYPE: type if isinstance(type, str) else type.DESCRIPTOR} if type else {}
    for keyword, value in {"schema": schema, "import_paths": import_paths, **more}.items():
        setting = kinds.setting_named(keyword.replace("_", "-"))
        assert setting
        try:
            given.update({} if value in (None, "") else {setting: setting.read(_plain(value), os.path.abspath)})
        except ValueError as error:
            raise Error(str(error)) from None
    kinds.require_rules(given.get(IGNORE, ()))
    return Settings().merged(given)


def _plain(value: object) -> object:
    """As a settings file would have it."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return list(map(_plain, value)) if isinstance(value, Iterable) and not isinstance(value, str) else value


def source_of(text: str | bytes, path: Path | None, as_named: bool = False) -> Source:
    name = None if path is None else os.fspath(path)
    if isinstance(text, str):
        return text_source(text, name)
    # Compiled code takes nothing but bytes.
    data = text if isinstance(text, bytes) else bytes(memoryview(text))
    return open_as_named(data, name) if as_named else open_source(data, name)


@overload
def loads[M: Message](
    text: str | bytes, type: type[M], *, schema: Paths = (), import_paths: Paths = (), path: Path | None = None
) -> M: ...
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
    with collector_paused():
        return library_workspace().load(source_of(text, path), settings_of(type, schema, import_paths))


@overload
def load[M: Message](path: Path, type: type[M], *, schema: Paths = (), import_paths: Paths = ()) -> M: ...
@overload
def load(path: Path, type: str | None = None, *, schema: Paths = (), import_paths: Paths = ()) -> Any: ...
def load(path: Path, type: Any = None, *, schema: Paths = (), import_paths: Paths = ()) -> Any:
    """The message in a text, binary or JSON file, or in a SavedModel's folder. See `loads`."""
    settings = settings_of(type, schema, import_paths)
    file = model_file(os.fspath(path))
    with naming(file), collector_paused():
        return library_workspace().load(source_of(read_bytes(file), file), settings)


def dumps(message: Message) -> str:
    """The canonical text. Fields unknown to the schema are printed by number, as protoc prints them."""
    return "".join(print_chunks(message, unknown_fields=True))


def dump(message: Message, path: Path) -> None:
    """Write the canonical text, whole or not at all. Unknown fields are refused, since the file would not load."""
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
    settings = settings_of(type, schema, import_paths, canonical=canonical)
    return library_workspace().format(text, None if path is None else os.fspath(path), settings)[0]


def check(
    text: str | bytes,
    type: type[Message] | str | None = None,
    *,
    schema: Paths = (),
    import_paths: Paths = (),
    path: Path | None = None,
    **settings: object,
) -> list[Diagnostic]:
    """Every finding, in file order. docs/settings.md lists more keywords, such as `ops`, `dialect` and `weights`."""
    for keyword in settings.keys() - {each.key.replace("-", "_") for each in all_settings() if each.in_library}:
        raise TypeError(f"check() got an unexpected keyword argument {keyword!r}")
    with collector_paused():
        report = library_workspace().check(
            source_of(text, path, as_named=True), settings_of(type, schema, import_paths, **settings)
        )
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
    source = source_of(text, path)
    if source.tree is None:
        raise Error("only text can be edited; read binary or JSON with `loads`")
    choice = library_workspace().choose_type(source, settings_of(type, schema, import_paths))
    return Document(source.tree, None if choice.rivals else choice.descriptor, choice.is_doubtful, Weights(source.path))

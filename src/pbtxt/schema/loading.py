"""Schema files and all that they import, gathered and made into one Schema."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pbtxt import wire
from pbtxt.diagnostics import LONGEST, CannotRun, Error, shorten
from pbtxt.files import read_bytes, relative
from pbtxt.schema import generated
from pbtxt.schema.choice import MISSING_TYPE, Origin
from pbtxt.schema.pool import Schema, files_in, header_of
from pbtxt.text import encode
lazy from pbtxt.schema.compiler import compile_protos, well_known_root
lazy from pbtxt.schema.imports import ImportRoot, first_file
lazy from pbtxt.schema.outline import imports_in

_MOST_NAMED = 5


class Part(NamedTuple):
    """One file of a schema: the text of a `.proto` file, or its descriptor. A `.proto` file may not have a name yet."""

    name: str
    path: str
    content: bytes
    imports: tuple[str, ...]
    is_source: bool = False


class MissingImport(CannotRun):
    def __init__(self, name: str, importer: str) -> None:
        super().__init__(f"`{shorten(name, LONGEST)}` was not found, and `{relative(importer)}` imports it")


def read_parts(path: str) -> list[Part]:
    content = read_bytes(path)
    if path.endswith(".proto"):
        return [Part("", path, content, tuple(imports_in(content)), is_source=True)]
    files = [generated.descriptor_in(content, path)] if path.endswith(".py") else None
    try:
        return [compiled_part(file, path) for file in files or files_in(content)]
    except Error as error:
        raise CannotRun(f"{path}: {error}") from None


def compiled_part(file: bytes, path: str) -> Part:
    name, imports = header_of(file)
    return Part(name, path, file, imports)


class Gathered(NamedTuple):
    """All that a schema is made of. Equal ones give equal schemas."""

    parts: tuple[Part, ...]
    # Each import that was not found, and the path of a file that has it.
    missing: tuple[tuple[str, str], ...]


def gather(
    origins: Sequence[Origin],
    parts_of: Callable[[Origin], list[Part]],
    find_import: Callable[[str, Part], Origin | None],
) -> Gathered:
    """Of two files with one name the first counts. A `.proto` file goes by the name that others import it by."""
    pending = [part for origin in dict.fromkeys(origins) for part in parts_of(origin)]
    named = {part.name: part for part in reversed(pending) if part.name}
    unnamed = {part.path: part for part in pending if not part.name}
    pending = [part for part in pending if not part.name or named[part.name] is part]
    missing: dict[str, str] = {}
    for part in pending:
        for name in part.imports:
            if name in named or name in missing:
                continue
            origin = find_import(name, part) if _is_plain(name) else None
            found = [each for each in parts_of(origin) if each.is_source or each.name == name] if origin else []
            if found:
                named[name] = found[0]._replace(name=name)
                pending += [] if unnamed.pop(found[0].path, None) else found[:1]
            elif part.is_source or not name.startswith("google/protobuf/"):
                missing[name] = part.path
    for path, part in unnamed.items():
        name = _free_name(path, [*named, *missing])
        named[name] = part._replace(name=name)
    return Gathered(tuple(named.values()), tuple(missing.items()))


def _is_plain(name: str) -> bool:
    """As protoc requires. Another name could lead out of the folder in which it is compiled."""
    return "\\" not in name and ":" not in name and not {"", ".", ".."} & set(name.split("/"))


def _free_name(path: str, taken: list[str]) -> str:
    parts = path.split(os.sep)
    names = ["/".join(parts[-count:]) for count in range(1, len(parts))]
    return next((name for name in names if name not in taken), f"{len(taken)}/{parts[-1]}")


def build(gathered: Gathered) -> Schema:
    """Raises Error if a file does not compile, and MissingImport if that may be for want of another."""
    compiled = [part for part in gathered.parts if not part.is_source]
    sources = [part for part in gathered.parts if part.is_source]
    files = [part.content for part in compiled]
    paths = {part.name: part.path for part in gathered.parts if part.path}
    try:
        if sources:
            descriptor_set = b"".join([wire.delimited(wire.tag(1, wire.LENGTH), file) for file in files])
            files += files_in(compile_protos(sources, descriptor_set, [name for name, _ in gathered.missing]))
        schema = Schema(files, paths)
    except Error as error:
        for name, importer in gathered.missing:
            if importer.endswith((".proto", ".py")):
                raise MissingImport(name, importer) from None
        if error.diagnostics:
            raise
        raise CannotRun(f"{next(iter(paths.values()), 'the bundled schema')}: {error}") from None
    if any(encode(f".{MISSING_TYPE}") in file for file in files if gathered.missing):
        schema.lack = _lack(gathered, schema)
    return schema


def _lack(gathered: Gathered, schema: Schema) -> str:
    """Which of a file's missing imports had a type cannot be known, so all are named."""
    wanting = {schema.paths.get(name) for name, file in schema.serialized.items() if encode(f".{MISSING_TYPE}") in file}
    first, *others = [each for each in gathered.missing if each[1] in wanting] or gathered.missing
    more = ", ".join([f"`{shorten(name, LONGEST)}`" for name, _ in others[:_MOST_NAMED]])
    return str(MissingImport(*first)) + (f"; nor was {more}" if more else "")


def read_proto(path: str) -> Schema:
    """One that imports only its neighbours and protobuf's own files."""
    roots = [ImportRoot(os.path.dirname(path)), ImportRoot(well_known_root())]
    return build(gather([path], lambda each: read_parts(str(each)), lambda name, _: first_file(name, roots)))

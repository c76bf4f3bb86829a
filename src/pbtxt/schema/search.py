"""Finding schema files and loading them: among those given, in the project, in the environment, and in the bundles."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any
lazy from glob import escape, glob

from pbtxt.diagnostics import CannotRun, Error
from pbtxt.files import FileCache
from pbtxt.schema.bundle import Bundle
from pbtxt.schema.choice import IMPORT_HINT, Bundled, Choice, Origin, Request
from pbtxt.schema.generated import SUFFIX
from pbtxt.schema.index import Area
from pbtxt.schema.places import Indexes, environment, project_around
from pbtxt.schema.shelf import Outline, Shelf, nearness, shared_end
lazy from pbtxt.schema.compiler import well_known_root
lazy from pbtxt.schema.imports import ImportRoot, first_file, roots_around
lazy from pbtxt.schema.loading import Gathered, Part, build, compiled_part, gather, read_parts
lazy from pbtxt.schema.pool import Schema

_MOST_BUILT = 512
_SET_SUFFIXES = (".binpb", ".pb", ".bin", ".desc", ".protoset", ".fds")


class Schemas:
    """What the files of one run or one server share. `opened` has the folders that the user named or has open."""

    def __init__(self, bundles: Sequence[Bundle], cache: FileCache, indexes: Indexes, opened: Sequence[str]) -> None:
        self.bundles, self.cache, self.indexes, self.opened = bundles, cache, indexes, opened
        self._remembered: dict[object, Any] = {}
        self._built: dict[Gathered, Schema | Error] = {}

    def expire(self) -> None:
        """Look at the disk again. What has not changed there is not loaded again."""
        self._remembered = {}
        self.indexes.expire()

    def remembered[T](self, key: object, work: Callable[[], T]) -> T:
        """A result, or an Error, stands until `expire`."""
        return _once(self._remembered, key, work)

    def search(self, request: Request, path: str | None) -> Search:
        folder = os.path.dirname(os.path.abspath(path)) if path else os.getcwd()
        return self.remembered((Search, request, folder), lambda: Search(self, request, folder))

    def parts_of(self, origin: Origin) -> list[Part]:
        if isinstance(origin, str):
            return self.remembered(origin, lambda: self.cache.get(origin, [origin], lambda _: read_parts(origin)))
        files = origin.bundle.schema.serialized
        wanted = [files[origin.name]] if origin.name else files.values()
        return self.cache.get(origin, (), lambda _: [compiled_part(file, "") for file in wanted])

    def build(self, gathered: Gathered) -> Schema:
        if len(self._built) >= _MOST_BUILT:
            self._built = {}
        return _once(self._built, gathered, lambda: build(gathered))


def _once[T](results: dict[Any, Any], key: object, work: Callable[[], T]) -> T:
    if key not in results:
        try:
            results[key] = work()
        except Error as error:
            results[key] = error
    if isinstance(results[key], Error):
        raise results[key].with_traceback(None)
    result: T = results[key]
    return result


class Search:
    """For the files of one folder."""

    def __init__(self, schemas: Schemas, request: Request, folder: str) -> None:
        self.schemas, self.request, self.folder = schemas, request, folder
        self.bundles = schemas.bundles

    @cached_property
    def area(self) -> Area:
        return project_around(self.folder, self.schemas.opened)

    @property
    def given_files(self) -> tuple[str, ...]:
        """Those that flags or settings name. They are loaded together, and must be sound."""
        return self._given[0]

    @property
    def given(self) -> Shelf:
        """The files in the folders and globs that flags or settings name. Each is loaded only if it is needed."""
        return self._given[1]

    @property
    def _given(self) -> tuple[tuple[str, ...], Shelf]:
        named = self.request.schemas
        return self.schemas.remembered((Shelf, named), lambda: _expanded(named, self.schemas.indexes))

    @property
    def project(self) -> Shelf:
        return self.schemas.indexes.shelf(self.area) if self.request.searches else Shelf()

    def installed(self) -> Iterator[Shelf]:
        areas = self.schemas.remembered(environment, environment) if self.request.searches else []
        return map(self.schemas.indexes.shelf, areas)

    def shelves(self) -> Iterator[Shelf]:
        """In order of preference. None is searched before its turn."""
        yield self.given
        yield self.project
        yield from self.installed()

    def load(self, origins: Sequence[Origin]) -> Schema:
        """Raises Error if one of them, or a file that it imports, is unusable."""
        schemas = self.schemas
        if len(origins) == 1 and isinstance(origins[0], Bundled):
            return origins[0].bundle.schema
        key = (self.request, self.area, *origins)
        return schemas.remembered(key, lambda: schemas.build(gather(origins, schemas.parts_of, self._find_import)))

    def load_given(self) -> Choice:
        """The schema of `given_files`, if there are any, with no type chosen yet."""
        schema = self.load(self.given_files) if self.given_files else None
        if schema and schema.lack:
            raise CannotRun(f"{schema.lack}; {IMPORT_HINT}")
        return Choice(None, "", (), schema, self.given_files)

    def roots(self, folder: str) -> list[ImportRoot]:
        """Where a name is looked for first, from a file in this folder."""
        around = self.schemas.remembered((ImportRoot, folder), lambda: roots_around(folder))
        return [*map(ImportRoot.of_setting, self.request.import_paths), *around]

    def _find_import(self, name: str, importer: Part) -> Origin | None:
        key = (self.request, self.area, name, os.path.dirname(importer.path), importer.is_source)
        return self.schemas.remembered(key, lambda: next(self._imported(name, importer), None))

    def _imported(self, name: str, importer: Part) -> Iterator[Origin]:
        folder = os.path.dirname(importer.path)
        if not importer.is_source and name.startswith("google/protobuf/"):
            return
        if importer.is_source and (path := first_file(name, self.roots(folder)) or well_known_file(name)):
            yield path
        if importer.path.endswith(".py"):
            module = name.removesuffix(".proto").replace("-", "_") + SUFFIX
            paths = [first_file(each, self.roots(folder)) for each in (module, module.rpartition("/")[2])]
            yield from [path for path in paths if path and self._is_called(path, name)]
        parts = name.split("/")
        for shelf in self.shelves() if importer.path else ():
            found = [each for each in shelf.files_called(parts[-1]) if each.name == name or not each.name]
            yield from self._nearest([each for each in found if shared_end(each.parts, parts) == len(parts)], folder)
        for bundle in self.bundles:
            if bundle.may_have(name) and name in bundle.schema.serialized:
                yield Bundled(bundle, name)
        # The name may have a prefix that the build strips, such as that of a Go module.
        for shelf in (self.given, self.project) if importer.is_source else ():
            found = [each for each in shelf.files_called(parts[-1]) if not each.name and each.path != importer.path]
            yield from self._nearest([each for each in found if self.ends_with(parts, each)], folder)

    def _is_called(self, path: str, name: str) -> bool:
        with suppress(Error):
            return self.schemas.parts_of(path)[0].name == name
        return False

    def _nearest(self, outlines: list[Outline], folder: str) -> list[str]:
        return [max(outlines, key=lambda each: nearness(each, folder)).path] if outlines else []

    def ends_with(self, parts: Sequence[str], outline: Outline) -> bool:
        """Whether a path ends with all of a file's own, from the project's top."""
        own = self.parts_from_top(outline)
        return shared_end(own, parts) == len(own)

    def parts_from_top(self, outline: Outline) -> list[str]:
        return outline.parts if outline.name else outline.path.removeprefix(self.area.top + os.sep).split(os.sep)

    def declaring(self, full_name: str) -> Origin | None:
        """The file that has a message or an extension."""
        for shelf in self.shelves():
            for path in self._nearest(shelf.declaring(full_name), self.folder):
                return path
        for bundle in self.bundles:
            if bundle.may_have(full_name) and (file := bundle.schema.file_with(full_name)):
                return Bundled(bundle, file)
        return None


def well_known_file(name: str) -> str | None:
    return first_file(name, [ImportRoot(well_known_root())]) if name.startswith("google/protobuf/") else None


def _expanded(named: Sequence[str], indexes: Indexes) -> tuple[tuple[str, ...], Shelf]:
    files: list[str] = []
    outlines: dict[str, Outline] = {}
    for path in named:
        if os.path.isdir(path):
            found = list(indexes.shelf(Area(path)).outlines)
            others = []
        elif os.path.lexists(path) or not set(path) & set("*?["):
            found, others = [], [path]
        else:
            found, others = _matching(path, indexes)
        if not found and not others:
            raise CannotRun(f"{path}: there is no `.proto` file, generated Python or descriptor set there")
        files += others
        outlines |= {each.path: each for each in found}
    return tuple(dict.fromkeys(files)), Shelf(list(outlines.values()))


def _matching(pattern: str, indexes: Indexes) -> tuple[list[Outline], list[str]]:
    """The outlines of the files that a glob matches, and those files that have none."""
    top = pattern
    while not os.path.isdir(top):
        top = os.path.dirname(top)
    paths = sorted(filter(os.path.isfile, glob(escape(top) + pattern[len(top) :], recursive=True)))
    outlines = {each.path: each for each in indexes.shelf(Area(top)).outlines} if paths else {}
    others = [path for path in paths if path not in outlines and path.endswith((".proto", SUFFIX, *_SET_SUFFIXES))]
    return [outlines[path] for path in paths if path in outlines], others

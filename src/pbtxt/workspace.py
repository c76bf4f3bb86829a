"""The settings, schemas, kinds and caches of one run or one server. The front ends reach the engines through it."""

import os
import sys
from functools import cached_property
from itertools import islice
from typing import Any
lazy from glob import escape, glob

lazy from google.protobuf.descriptor import Descriptor
lazy from google.protobuf.message import Message

from pbtxt import kinds
from pbtxt.diagnostics import CannotRun, Error
from pbtxt.files import FileCache, folders_upward, naming, read_bytes
from pbtxt.layout.options import DEFAULTS, with_directives
from pbtxt.settings import CANONICAL, IMPORT_PATHS, LAYOUT, SCHEMAS, TYPE, Given, Settings
from pbtxt.settings_file import NAMES, SettingsFile, read_settings_file
from pbtxt.text import decode
lazy from pbtxt.kinds.kind import Kind
lazy from pbtxt.layout.standard import format_standard
lazy from pbtxt.lint.comments import Vocabulary
lazy from pbtxt.lint.engine import LIMIT, Criteria, Report
lazy from pbtxt.lint.fixing import fixed
lazy from pbtxt.message.bridge import read_as, read_message
lazy from pbtxt.message.canonical import format_canonical
lazy from pbtxt.message.source import Source, choose_type, content_in, open_source, require_type, text_source
lazy from pbtxt.neighbours import Neighbours
lazy from pbtxt.schema.choice import Choice, Content, Request
lazy from pbtxt.schema.places import BackgroundIndexes, Indexes, environment
lazy from pbtxt.schema.search import Schemas, Search


class Workspace:
    """`flags` override settings files. One that `is_watching` sees settings files come and go, and serves an editor."""

    def __init__(self, flags: Given | None = None, is_watching: bool = False) -> None:
        self._flags, self._is_watching = flags or {}, is_watching
        # The folders that the user has named or has open. Without any, text that has no path belongs to no project.
        self.opened: list[str] = []
        self._cache = FileCache()
        self._nearest: dict[str, SettingsFile | None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """For a worker process that is not forked, which starts with empty caches."""
        return _with_flags, ({setting.key: value for setting, value in self._flags.items()}, self.opened)

    def settings_file(self, path: str | None) -> SettingsFile | None:
        """The nearest one. Without a path, as for standard input, from the current folder."""
        # It is asked twice for each of thousands of files, so a folder goes by the name that it was given.
        folder = path[: max(path.rfind(os.sep), path.rfind("/")) + 1] if path else ""
        if self._is_watching or folder not in self._nearest:
            self._nearest[folder] = self._nearest_from(os.path.abspath(folder))
        return self._nearest[folder]

    def _nearest_from(self, folder: str) -> SettingsFile | None:
        if self._is_watching or folder not in self._nearest:
            paths = filter(os.path.isfile, [os.path.join(folder, name) for name in NAMES])
            found = next(filter(None, map(self._read_settings, paths)), None)
            parent = None if found else next(islice(folders_upward(folder), 1, None), None)
            self._nearest[folder] = self._nearest_from(parent) if parent else found
        return self._nearest[folder]

    def _read_settings(self, path: str) -> SettingsFile | None:
        return self._cache.get((SettingsFile, path), [path], lambda _: read_settings_file(path))

    def settings_for(self, path: str | None) -> Settings:
        file = self.settings_file(path)
        return file.for_path(os.path.abspath(path or "-")).merged(self._flags, fix=True) if file else self._only_flags

    @cached_property
    def _only_flags(self) -> Settings:
        return Settings().merged(self._flags, fix=True)

    def excludes(self, path: str | None) -> bool:
        file = self.settings_file(path)
        return file is not None and file.excludes(os.path.abspath(path or "-"))

    def includes(self, path: str) -> bool:
        file = self.settings_file(path)
        return file is not None and file.includes(os.path.abspath(path))

    @cached_property
    def schemas(self) -> Schemas:
        indexes = BackgroundIndexes() if self._is_watching else Indexes()
        return Schemas(kinds.all_bundles(), self._cache, indexes, self.opened)

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.opened, self._is_watching)

    def expire(self) -> None:
        """A run looks for each schema once. What lives longer calls this whenever files may have changed."""
        if "schemas" in vars(self):
            self.schemas.expire()
        if "neighbours" in vars(self):
            self.neighbours.expire()

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(kinds.all_rules, [setting for setting in kinds.all_settings() if setting.in_comment])

    def choose_type(self, source: Source, settings: Settings) -> Choice:
        return self.choose_for(content_in(source), settings)

    def choose_for(self, content: Content, settings: Settings, searches: bool = True) -> Choice:
        return choose_type(content, self.search(content.path, settings, searches))

    def search(self, path: str | None, settings: Settings, searches: bool = True) -> Search:
        searches &= bool(self.opened) or path is not None
        request = Request(settings[TYPE], settings[SCHEMAS], settings[IMPORT_PATHS], searches)
        return self.schemas.search(request, path)

    def load(self, source: Source, settings: Settings) -> Message:
        return read_message(source, require_type(source, self.choose_type(source, settings)))

    def message(self, path: str, descriptor: Descriptor) -> Message:
        """That of a file which settings name."""
        try:
            with naming(path):
                return read_as(open_source(read_bytes(path), path), descriptor, self.schemas.bundles)
        except Error as error:
            problem = f"cannot use as {descriptor.name}: "
            faults = [each._replace(message=problem + each.message) for each in error.diagnostics]
            raise CannotRun(f"{problem}{error}", faults) from None

    def inside(self, path: str) -> list[str]:
        return sorted(glob(f"{escape(path)}/*.pbtxt")) if os.path.isdir(path) else [path]

    def installed(self, pattern: str) -> list[str]:
        for area in environment():
            if paths := sorted(filter(os.path.isfile, glob(os.path.join(escape(area.top), pattern)))):
                return [decode(read_bytes(path)).replace("\r\n", "\n") for path in paths if os.access(path, os.R_OK)]
        return []

    def kind[K: Kind](self, of_class: type[K], settings: Settings, as_in_editor: bool = False) -> K:
        """Raises Error if a file that its settings name is unusable."""
        wants_all = self._is_watching or as_in_editor
        own = settings.only(lambda each: each in of_class.settings and (wants_all or not each.for_editor))
        key = (of_class, *[own[setting] for setting in of_class.settings])
        return self._cache.get(key, own.paths(), lambda _: of_class(own, self))

    def kind_of(self, source: Source, choice: Choice, settings: Settings) -> Kind | None:
        """Raises Error unless the settings of all kinds are usable."""
        loaded = {each: self.kind(each, settings) for each in kinds.all_kinds()}
        of_class = choice.descriptor and kinds.kind_for(choice.descriptor, source.name)
        return loaded[of_class] if of_class else None

    def criteria(self, settings: Settings, kind: Kind | None) -> Criteria:
        return Criteria(settings, kind, self.schemas.bundles, self.vocabulary)

    def check(self, source: Source, settings: Settings, limit: int | None = None) -> Report:
        """Raises Error if something that the settings name is unusable."""
        choice = self.choose_type(source, settings)
        return Report(
            source, choice, self.criteria(settings, self.kind_of(source, choice, settings)), None, limit or LIMIT
        )

    def fix(self, source: Source, settings: Settings) -> tuple[Report, int]:
        """The report, with all its findings, on a text with every safe fix applied; and how many there were."""

        def check(each: Source) -> Report:
            return self.check(each, settings, limit=sys.maxsize)

        return fixed(check(source), lambda text: check(text_source(text, source.path, settings[LAYOUT])))

    def format(
        self, text: str, path: str | None, settings: Settings, is_kept: bool = True
    ) -> tuple[str, Choice | None]:
        """Also gives the type, if one was needed. `is_kept` is false if it only matters whether the text changes."""
        if not settings[CANONICAL] or with_directives(text, settings[LAYOUT])[0].disable:
            return format_standard(text, settings[LAYOUT], is_kept), None
        source = text_source(text, path, settings[LAYOUT])
        assert source.tree
        if not source.tree.root.items:
            return format_standard(text, DEFAULTS, is_kept), None
        choice = self.choose_type(source, settings)
        descriptor = require_type(source, choice)
        if choice.is_weak:
            problem = f"its type is only guessed to be {descriptor.full_name}, and the canonical form may change values"
            raise CannotRun(f"{problem}; name it in a header or with `--type`")
        return format_canonical(source, descriptor), choice


def _with_flags(by_key: dict[str, object], opened: list[str]) -> Workspace:
    workspace = Workspace({setting: value for key, value in by_key.items() if (setting := kinds.setting_named(key))})
    workspace.opened += opened
    return workspace

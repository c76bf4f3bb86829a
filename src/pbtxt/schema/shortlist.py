"""Which of a shelf's messages are worth compiling for one file, going by their outlines alone."""

from collections.abc import Callable, Sequence

from pbtxt.diagnostics import Diagnostic, Error
from pbtxt.files import relative
from pbtxt.schema.choice import IMPORT_HINT, SCHEMA_NOT_FOUND, Choice
from pbtxt.schema.search import Search
from pbtxt.schema.shelf import Declared, Shelf, nearness
from pbtxt.schema.weighing import Candidate, Weighing
from pbtxt.slips import is_near
lazy from pbtxt.schema.loading import MissingImport

# How many of a file's outermost names are looked up, and how many `.proto` files are compiled to try them.
_MOST_NAMES, _MOST_COMPILED = 16, 8
# One name says nothing if more messages than this have it.
_TOO_COMMON = 50


class Shortlist:
    """`fits_a_bundle` says whether a bundled type fits the file without a flaw."""

    def __init__(self, search: Search, weighing: Weighing, fits_a_bundle: Callable[[], bool]) -> None:
        self._search, self._weighing, self._fits_a_bundle = search, weighing, fits_a_bundle
        self._sketch = weighing.sketch
        self._names = [name for name in self._sketch if name[0] != "["][:_MOST_NAMES]
        # Of a schema that seemed to be the file's, and did not compile.
        self.faults: list[Diagnostic] = []
        # Whether one that did not compile has every one of the file's outermost names.
        self.is_of_a_broken_schema = False

    def on(self, shelf: Shelf) -> list[Candidate]:
        if not shelf.outlines:
            return []
        if not self._sketch:
            return [] if self._fits_a_bundle() else self.compiled(self._named_after(shelf), shelf)
        found = self._having_the_names(shelf, with_slips=False)
        return found if self._is_settled(found) else self._having_the_names(shelf, with_slips=True)

    def _is_settled(self, found: list[Candidate]) -> bool:
        """Whether a type has every name, give or take a slip, so that a wider search could hardly do better."""
        fits = [each.fit for each in found if len(each.fit.paths) > 2 * each.fit.slips]
        return any(not (fit.strange or fit.misfits) for fit in fits) or self._fits_a_bundle()

    def _named_after(self, shelf: Shelf) -> list[Declared]:
        """An empty file's content speaks for no message, so its name must be the message's own."""
        stem = _letters(self._weighing.file_name.partition(".")[0])
        declared = [Declared(name, outline) for outline in shelf.outlines for name in outline.messages]
        return [each for each in declared if _letters(each.full_name.rpartition(".")[2]) == stem]

    def _having_the_names(self, shelf: Shelf, with_slips: bool) -> list[Candidate]:
        """Those that have the most of the outermost names go first, and the others only if none of those fits."""
        holding = shelf.holding(self._names, with_slips)
        most = max([count for count, _ in holding], default=0)
        if len(holding) > _TOO_COMMON and not any(seen.inner for seen in self._sketch.values()):
            holding = [(count, each) for count, each in holding if count > 1]
        found = self.compiled([each for count, each in holding if count == most], shelf)
        if self._is_settled(found):
            return found
        return found + self.compiled([each for count, each in holding if count == most - 1], shelf)

    def compiled(self, shortlist: Sequence[Declared], shelf: Shelf, is_named: bool = False) -> list[Candidate]:
        """`is_named`: the file or the user has named these, so one that does not compile is worth a warning."""
        shortlist = [each for each in shortlist if not each.full_name.startswith("google.protobuf.")]
        if len({each.outline.path for each in shortlist}) > _MOST_COMPILED:
            shortlist.sort(key=self._promise, reverse=True)
        paths = list(dict.fromkeys([each.outline.path for each in shortlist]))[:_MOST_COMPILED]
        found = []
        for declared in [each for each in shortlist if each.outline.path in paths]:
            try:
                schema = self._search.load([declared.outline.path])
            except Error as error:
                self._note_failure(declared, error, is_named)
                continue
            if descriptor := schema.find(f".{declared.full_name}"):
                loaded = Choice(None, "", (), schema, (declared.outline.path,), is_doubtful=True)
                found.append(self._weighing.candidate(loaded, descriptor, is_alone=len(shelf.outlines) == 1))
        return found

    def _promise(self, declared: Declared) -> tuple[object, ...]:
        full_name, outline = declared
        fields = "".join(outline.messages.values())
        inner_names = sum([f" {name} " in fields for seen in self._sketch.values() for name in seen.inner])
        return inner_names, self._weighing.by_name(full_name, outline.path), nearness(outline, self._search.folder)

    def _note_failure(self, declared: Declared, error: Error, is_named: bool) -> None:
        fields, names = declared.outline.messages[declared.full_name].split(), self._names
        has_most = 2 * sum([any(is_near(name, each) for each in fields) for name in names]) > len(names)
        if not self.faults and (is_named or has_most):
            self.faults.append(unusable(declared.outline.path, error))
        self.is_of_a_broken_schema |= len(names) > 1 and set(names) <= set(fields)


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def unusable(path: str, error: Error) -> Diagnostic:
    """For a schema that nobody named, so that its fault must not fail the run."""
    if isinstance(error, MissingImport):
        return SCHEMA_NOT_FOUND.at(str(error), hint=IMPORT_HINT)
    first = error.diagnostics[0]._replace(path=relative(error.diagnostics[0].path)) if error.diagnostics else error
    hint = "mend it, give what it imports with `-I`, or name another with `--schema`"
    return SCHEMA_NOT_FOUND.at(f"`{relative(path)}` cannot be used: {str(first).rstrip('.')}", hint=hint)

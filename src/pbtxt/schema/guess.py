"""A file's type from its content, helped by its name, its folder and its neighbours."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from pbtxt.diagnostics import Diagnostic, Error
from pbtxt.files import relative
from pbtxt.schema.choice import IMPORT_HINT, SCHEMA_NOT_FOUND, Choice, Content, bundled_choice
from pbtxt.schema.fit import Fit
from pbtxt.schema.marks import Marked, bundled_type, is_unmistakable
from pbtxt.schema.search import Search
from pbtxt.schema.shelf import Declared, Shelf, nearness, shared_start
from pbtxt.slips import is_near

if TYPE_CHECKING:
    from google.protobuf.descriptor import Descriptor

# How many of a file's outermost names are looked up, and how many `.proto` files are compiled to try them.
_MOST_NAMES, _MOST_COMPILED = 16, 8
_TOO_COMMON = 50
# With fewer fields than this, a file could well fit by chance.
_CONVINCING = 5
# What each hint is worth, where a field that fits is worth 1, and what a type must reach with them.
_NAMED, _HINTED, _NEIGHBOURS = 2, 1, 3
ENOUGH, _ENOUGH_IF_INSTALLED = 1, 4
_FITS = "its content fits this message"


class Candidate(NamedTuple):
    choice: Choice
    descriptor: Descriptor
    fit: Fit
    # _NAMED if the file is named after the message, and less if only a word or its folder's name agrees.
    by_name: int
    # How many folders its schema's path shares with the file's.
    by_folder: int
    # Whether its schema lies in the file's folder, or is the only one there is.
    is_at_hand: bool


class Guess:
    """`neighbours` gives the types of some other files in the folder."""

    def __init__(self, content: Content, search: Search, neighbours: Callable[[], Sequence[Choice]]) -> None:
        self._content, self._sketch, self._search = content, content.sketch, search
        self._find_neighbours = neighbours
        self._file_name = os.path.basename(content.path or "")
        self._names = [name for name in self._sketch if name[0] != "["][:_MOST_NAMES]
        # Of schemas that seemed to be the file's, and did not compile.
        self.faults: list[Diagnostic] = []
        # Whether one of those has every one of the file's outermost names.
        self._is_of_a_broken_schema = False

    def anywhere(self) -> Choice | None:
        """The project's own schemas win over installed ones, and those over bundled ones, unless they fit worse."""
        if is_unmistakable(self._sketch, self._search.bundles):
            return self.bundled()
        own = self.on_shelf(self._search.project, ENOUGH)
        if self._is_of_a_broken_schema and not (own and own.fit.is_flawless):
            own = None
        if own and own.fit.is_flawless and not self._may_be_bundled(own):
            return own.choice
        marked = self._marked
        if own and (marked is None or self._beats(own, marked)):
            return own.choice
        if not (marked and marked.bundle.is_exact):
            for shelf in self._search.installed():
                found = self.on_shelf(shelf, _ENOUGH_IF_INSTALLED)
                if found and (marked is None or self._beats(found, marked, on_a_tie=False)):
                    return found.choice
        return self.bundled() or self._like_its_neighbours()

    def bundled(self) -> Choice | None:
        if (marked := self._marked) is None:
            return None
        what = "its name and fields are" if self._sketch else "its name is"
        reason = f"{what if marked.has_its_name else 'its fields are'} usual for this type"
        faults = () if marked.fit.is_flawless or marked.bundle.is_exact else self.faults
        return bundled_choice(marked.bundle, marked.descriptor, reason)._replace(faults=faults)

    def agrees(self, choice: Choice, wholly: bool = False) -> bool:
        """Whether the content bears out a type of which only the last part of the name was given."""
        assert choice.descriptor
        fit = Fit(self._sketch, choice.descriptor)
        if not fit.paths:
            # One strange name may be a mistake.
            is_one_name = len(self._sketch) == 1 and not any(seen.inner for seen in self._sketch.values())
            return not self._sketch or (is_one_name and not wholly)
        return fit.score + (0 if wholly else _NAMED + _HINTED) > 0

    @cached_property
    def _marked(self) -> Marked | None:
        return bundled_type(self._sketch, self._search.bundles, self._file_name)

    def _may_be_bundled(self, own: Candidate) -> bool:
        """By the file's name, or since many projects hold an old or renamed copy of TensorFlow's schema."""
        bundles, descriptor = self._search.bundles, own.descriptor
        if any(bundle.is_exact and bundle.root_named(descriptor.name) for bundle in bundles):
            return True
        others = [each for each in bundles if not each.has_package_of(descriptor)]
        return any(root.is_usual_name(self._file_name) for bundle in others for root in bundle.roots)

    def _beats(self, own: Candidate, marked: Marked, on_a_tie: bool = True) -> bool:
        if marked.bundle.is_exact and own.descriptor.name == marked.descriptor.name:
            return own.fit.score > marked.fit.score
        if own.descriptor.full_name == marked.descriptor.full_name:
            return True
        if own.fit.likelihood == marked.fit.likelihood:
            return on_a_tie and (own.by_name == _NAMED or not marked.has_its_name)
        return own.fit.likelihood > marked.fit.likelihood

    def _like_its_neighbours(self) -> Choice | None:
        """For a file that says too little itself."""
        found = [self.candidate(each, each.descriptor) for each in self._neighbours if each.descriptor]
        best = self.best(
            [each for each in found if each.fit.paths or (not self._sketch and len(self._votes) == 1)], ENOUGH
        )
        if best is None or best.choice.rivals:
            return None
        return best.choice._replace(reason="the files beside it are of this type", faults=(), is_doubtful=True)

    @cached_property
    def _neighbours(self) -> Sequence[Choice]:
        return self._find_neighbours()

    @cached_property
    def _votes(self) -> Counter[str]:
        return Counter([each.descriptor.full_name for each in self._neighbours if each.descriptor])

    def on_shelf(self, shelf: Shelf, enough: int | None) -> Candidate | None:
        if not shelf.outlines:
            return None
        if not self._sketch:
            return self.best(self.compiled(self._named_after(shelf), shelf), enough)
        found = self._tried(shelf, with_slips=False)
        return self.best(found if self._is_settled(found) else self._tried(shelf, with_slips=True), enough)

    def _is_settled(self, found: list[Candidate]) -> bool:
        """Whether a type has every name, give or take a slip, so that a wider search could hardly do better."""
        fits = [each.fit for each in found if len(each.fit.paths) > 2 * each.fit.slips]
        return any(not (fit.strange or fit.misfits) for fit in fits) or bool(
            self._marked and self._marked.fit.is_flawless
        )

    def _named_after(self, shelf: Shelf) -> list[Declared]:
        """An empty file's content speaks for no message, so its name must be the message's own."""
        stem = _letters(self._file_name.partition(".")[0])
        return [
            Declared(name, outline)
            for outline in shelf.outlines
            for name in outline.messages
            if _letters(name.rpartition(".")[2]) == stem and self._marked is None
        ]

    def _tried(self, shelf: Shelf, with_slips: bool) -> list[Candidate]:
        """Those that have the most of the outermost names go first, and the others only if none of those fits."""
        holding = shelf.holding(self._names, with_slips)
        most = max([count for count, _ in holding], default=0)
        if len(holding) > _TOO_COMMON and not any(seen.inner for seen in self._sketch.values()):
            # All that they share with the file is one name, such as `id`.
            holding = [(count, each) for count, each in holding if count > 1]
        found = self.compiled([each for count, each in holding if count == most], shelf)
        if self._is_settled(found):
            return found
        return found + self.compiled([each for count, each in holding if count == most - 1], shelf)

    def _promise(self, declared: Declared) -> tuple[object, ...]:
        fields = "".join(declared.outline.messages.values())
        inner = sum([f" {name} " in fields for seen in self._sketch.values() for name in seen.inner])
        return (
            inner,
            self._by_name(declared.full_name, declared.outline.path),
            nearness(declared.outline, self._search.folder),
        )

    def compiled(self, shortlist: Sequence[Declared], shelf: Shelf, is_named: bool = False) -> list[Candidate]:
        shortlist = [each for each in shortlist if not each.full_name.startswith("google.protobuf.")]
        if len({each.outline.path for each in shortlist}) > _MOST_COMPILED:
            shortlist.sort(key=self._promise, reverse=True)
        paths = list(dict.fromkeys([each.outline.path for each in shortlist]))[:_MOST_COMPILED]
        found = []
        for declared in [each for each in shortlist if each.outline.path in paths]:
            try:
                schema = self._search.load([declared.outline.path])
            except Error as error:
                if not self.faults and (is_named or self._seems_to_be(declared)):
                    self.faults.append(unusable(declared.outline.path, error))
                fields = declared.outline.messages[declared.full_name]
                self._is_of_a_broken_schema |= len(self._names) > 1 and all(
                    f" {each} " in fields for each in self._names
                )
                continue
            if descriptor := schema.find(f".{declared.full_name}"):
                choice = Choice(descriptor, _FITS, (), schema, (declared.outline.path,), is_doubtful=True)
                found.append(self.candidate(choice, descriptor, is_alone=len(shelf.outlines) == 1))
        return found

    def _seems_to_be(self, declared: Declared) -> bool:
        fields = declared.outline.messages[declared.full_name].split()
        return 2 * sum([any(is_near(name, each) for each in fields) for name in self._names]) > len(self._names)

    def among(self, loaded: Choice, messages: Iterable[Descriptor]) -> list[Candidate]:
        """`loaded` has a schema that the user named."""
        return [self.candidate(loaded._replace(descriptor=each), each, is_alone=True) for each in messages]

    def candidate(self, choice: Choice, descriptor: Descriptor, is_alone: bool = False) -> Candidate:
        path = choice.schema.path_of(descriptor) if choice.schema else ""
        folder = os.path.dirname(path)
        by_folder = shared_start(folder.split(os.sep), self._search.folder.split(os.sep))
        by_name = self._by_name(descriptor.full_name, path)
        is_at_hand = is_alone or folder == self._search.folder
        return Candidate(choice, descriptor, Fit(self._sketch, descriptor), by_name, by_folder, is_at_hand)

    def _by_name(self, full_name: str, schema_path: str) -> int:
        wanted, own = (
            _words(full_name.rpartition(".")[2]),
            _words(self._file_name.rpartition(".")[0] or self._file_name),
        )
        if wanted and wanted <= own:
            return _NAMED
        if not self._content.path:
            return 0
        hints = {word for word in own | _words(os.path.basename(self._search.folder)) if len(word) > 1}
        return _HINTED if wanted & hints or _words(os.path.basename(schema_path).partition(".")[0]) == own else 0

    def best(self, candidates: Sequence[Candidate], enough: int | None) -> Candidate | None:
        """With `enough`, None unless that much speaks for it. The neighbours are asked only if they could decide."""
        if not candidates:
            return None
        leaders = _leaders(candidates, lambda each: (each.fit.likelihood, each.by_name))
        reasons = ["its name"] * bool(leaders[0].by_name)
        is_open = len({each.descriptor.full_name for each in leaders}) > 1
        is_weak = enough is not None and _support(leaders[0]) < enough
        votes = self._votes if is_open or is_weak else Counter()
        leaders = _leaders(leaders, lambda each: (votes[each.descriptor.full_name], each.by_folder))
        # Of equals, the one with the fewest fields left over.
        best = min(
            leaders, key=lambda each: len(each.descriptor.fields) if self._sketch else -len(each.descriptor.fields)
        )
        has_votes = bool(votes[best.descriptor.full_name])
        if enough is not None and _support(best) + _NEIGHBOURS * has_votes < enough:
            return None
        rivals = {each.descriptor.full_name: each.descriptor for each in leaders}
        del rivals[best.descriptor.full_name]
        reason = _reason(best, reasons + ["its neighbours"] * has_votes, list(rivals))
        is_weak = best.choice.is_doubtful and best.by_name < _NAMED and len(best.fit.paths) < _CONVINCING
        return best._replace(choice=best.choice._replace(reason=reason, rivals=tuple(rivals.values()), is_weak=is_weak))


def _leaders(candidates: Sequence[Candidate], rank: Callable[[Candidate], tuple[int, int]]) -> list[Candidate]:
    top = max(map(rank, candidates))
    return [each for each in candidates if rank(each) == top]


def _support(candidate: Candidate) -> int:
    """One field alone, such as `name`, would fit too many messages to count."""
    fit = candidate.fit
    is_covered = bool(fit.paths) and 2 * sum(["." not in path for path in fit.paths]) >= len(
        candidate.descriptor.fields
    )
    hints = candidate.by_name + is_covered + candidate.is_at_hand
    # A nested message is seldom a whole file's, and nor is one that leaves most of the file unexplained.
    doubts = 2 * bool(candidate.descriptor.containing_type) + max(fit.unexplained - len(fit.paths), 0)
    return fit.score - 1 + hints - doubts


def _reason(best: Candidate, hints: list[str], rivals: list[str]) -> str:
    path = best.choice.schema.path_of(best.descriptor) if best.choice.schema else ""
    where = f" of `{relative(path)}`" if path else ""
    if rivals:
        return f"{_FITS}{where} no worse than {' or '.join(rivals[:3])}"
    return f"{_FITS}{where} best" + (f", going by {' and '.join(hints)} too" if hints else "")


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


@lru_cache(maxsize=4096)
def _words(name: str) -> frozenset[str]:
    """In lower case and in the singular, and without the word that all schemas share."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+", name)
    return frozenset([word.lower().removesuffix("s") for word in words]) - {"proto"}


def unusable(path: str, error: Error) -> Diagnostic:
    """For a schema that nobody named, so that its fault must not fail the run."""
    from pbtxt.schema.loading import MissingImport

    if isinstance(error, MissingImport):
        return SCHEMA_NOT_FOUND.at(str(error), hint=IMPORT_HINT)
    first = error.diagnostics[0]._replace(path=relative(error.diagnostics[0].path)) if error.diagnostics else error
    hint = "mend it, give what it imports with `-I`, or name another with `--schema`"
    return SCHEMA_NOT_FOUND.at(f"`{relative(path)}` cannot be used: {str(first).rstrip('.')}", hint=hint)

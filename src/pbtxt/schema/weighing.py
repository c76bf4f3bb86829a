"""Weighing message types for one file: by its content first, and then by its name, its neighbours and its folder."""

# Otherwise a NamedTuple would load the lazy imports that it names.
from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

lazy from google.protobuf.descriptor import Descriptor

from pbtxt.files import relative
from pbtxt.schema.choice import Choice, Content
from pbtxt.schema.fit import Fit
from pbtxt.schema.shelf import shared_start

# What each hint is worth, where a field that fits is worth 1.
NAMED, _HINTED, _NEIGHBOURS = 2, 1, 3
# What must speak for a message of the project.
ENOUGH = 1
# With fewer fields than this, a file could well fit by chance.
_CONVINCING = 5
_MOST_RIVALS_NAMED = 3


class Candidate(NamedTuple):
    choice: Choice
    descriptor: Descriptor
    fit: Fit
    # NAMED if the file is named after the message, and less if only a word or its folder's name agrees.
    by_name: int
    # How many folders its schema's path shares with the file's.
    by_folder: int
    # Whether its schema lies in the file's folder, or is the only one there is.
    is_at_hand: bool

    @property
    def support(self) -> int:
        """All that speaks for it. The first field does not count, since one such as `name` fits too many messages."""
        fit = self.fit
        outermost = [path for path in fit.paths if "." not in path]
        has_most_fields = bool(outermost) and 2 * len(outermost) >= len(self.descriptor.fields)
        hints = self.by_name + has_most_fields + self.is_at_hand
        # A nested message is seldom a whole file's, and nor is one that leaves most of the file unexplained.
        doubts = 2 * bool(self.descriptor.containing_type) + max(fit.unexplained - len(fit.paths), 0)
        return fit.score - 1 + hints - doubts


class Weighing:
    """`find_neighbours` gives the types of some other files in the folder. It is asked only if they could decide."""

    def __init__(self, content: Content, folder: str, find_neighbours: Callable[[], Sequence[Choice]]) -> None:
        self.sketch = content.sketch
        self.file_name = os.path.basename(content.path or "")
        self._folder, self._find_neighbours = folder, find_neighbours

    @cached_property
    def neighbours(self) -> Sequence[Choice]:
        return self._find_neighbours()

    @cached_property
    def votes(self) -> Counter[str]:
        return Counter([each.descriptor.full_name for each in self.neighbours if each.descriptor])

    def candidate(self, loaded: Choice, descriptor: Descriptor, is_alone: bool = False) -> Candidate:
        """`loaded` has the type's schema."""
        path = loaded.schema.path_of(descriptor) if loaded.schema else ""
        folder = os.path.dirname(path)
        return Candidate(
            loaded._replace(descriptor=descriptor),
            descriptor,
            Fit(self.sketch, descriptor),
            self.by_name(descriptor.full_name, path),
            shared_start(folder.split(os.sep), self._folder.split(os.sep)),
            is_alone or folder == self._folder,
        )

    def among(self, loaded: Choice, messages: Iterable[Descriptor]) -> list[Candidate]:
        """For a schema that the user named."""
        return [self.candidate(loaded, each, is_alone=True) for each in messages]

    def by_name(self, full_name: str, schema_path: str) -> int:
        if not self.file_name:
            return 0
        wanted, own = _words(full_name.rpartition(".")[2]), _words(os.path.splitext(self.file_name)[0])
        if wanted and wanted <= own:
            return NAMED
        hints = {word for word in own | _words(os.path.basename(self._folder)) if len(word) > 1}
        is_named_after_schema = _words(os.path.basename(schema_path).partition(".")[0]) == own
        return _HINTED if wanted & hints or is_named_after_schema else 0

    def agrees(self, choice: Choice, wholly: bool = False) -> bool:
        """Whether the content bears out a type of which only the last part of the name was given."""
        assert choice.descriptor
        fit = Fit(self.sketch, choice.descriptor)
        if not fit.paths:
            # One strange name may be a mistake.
            is_one_name = len(self.sketch) == 1 and not any(seen.inner for seen in self.sketch.values())
            return not self.sketch or (is_one_name and not wholly)
        return fit.score + (0 if wholly else NAMED + _HINTED) > 0

    def best(self, candidates: Sequence[Candidate], enough: int | None = None) -> Candidate | None:
        """With `enough`, None unless that much speaks for it."""
        if not candidates:
            return None
        leaders = _leaders(candidates, lambda each: (each.fit.likelihood, each.by_name))
        is_tied = len({each.descriptor.full_name for each in leaders}) > 1
        votes = self.votes if is_tied or (enough is not None and leaders[0].support < enough) else Counter()
        leaders = _leaders(leaders, lambda each: (votes[each.descriptor.full_name], each.by_folder))
        # Of equals, the one with the fewest fields left over. An empty file could be any, so it takes the largest.
        best = (min if self.sketch else max)(leaders, key=lambda each: len(each.descriptor.fields))
        has_votes = bool(votes[best.descriptor.full_name])
        if enough is not None and best.support + _NEIGHBOURS * has_votes < enough:
            return None
        rivals = {each.descriptor.full_name: each.descriptor for each in leaders}
        del rivals[best.descriptor.full_name]
        choice = best.choice._replace(
            reason=_reason(best, has_votes, list(rivals)),
            rivals=tuple(rivals.values()),
            is_weak=best.choice.is_doubtful and best.by_name < NAMED and len(best.fit.paths) < _CONVINCING,
        )
        return best._replace(choice=choice)


def _leaders(candidates: Sequence[Candidate], rank: Callable[[Candidate], tuple[int, int]]) -> list[Candidate]:
    top = max(map(rank, candidates))
    return [each for each in candidates if rank(each) == top]


def _reason(best: Candidate, has_votes: bool, rivals: list[str]) -> str:
    path = best.choice.schema.path_of(best.descriptor) if best.choice.schema else ""
    fits = "its content fits this message" + (f" of `{relative(path)}`" if path else "")
    if rivals:
        return f"{fits} no worse than {' or '.join(rivals[:_MOST_RIVALS_NAMED])}"
    hints = ["its name"] * bool(best.by_name) + ["its neighbours"] * has_votes
    return f"{fits} best" + (f", going by {' and '.join(hints)} too" if hints else "")


@lru_cache(maxsize=4096)
def _words(name: str) -> frozenset[str]:
    """In lower case and in the singular, and without the word that all schemas share."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+", name)
    return frozenset([word.lower().removesuffix("s") for word in words]) - {"proto"}

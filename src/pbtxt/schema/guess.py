"""The type of a file that names none: one of the project's, an installed one, a bundled one, or its neighbours'."""

from collections.abc import Callable, Sequence
from functools import cached_property

from pbtxt.schema.choice import Choice, Content
from pbtxt.schema.marks import Marked, bundled_type, is_unmistakable, usually_named
from pbtxt.schema.search import Search
from pbtxt.schema.shortlist import Shortlist
from pbtxt.schema.weighing import ENOUGH, NAMED, Candidate, Weighing

# Among the thousands of messages of an environment, more must speak for one.
_ENOUGH_IF_INSTALLED = 4


class Guess:
    def __init__(self, content: Content, search: Search, find_neighbours: Callable[[], Sequence[Choice]]) -> None:
        self._sketch, self._search = content.sketch, search
        self.weighing = Weighing(content, search.folder, find_neighbours)
        self.shortlist = Shortlist(search, self.weighing, lambda: bool(self._marked and self._marked.fit.is_flawless))

    def anywhere(self) -> Choice | None:
        """The project's own schemas win over installed ones, and those over bundled ones, unless they fit worse."""
        if is_unmistakable(self._sketch, self._search.bundles):
            return self.bundled()
        own = self.weighing.best(self.shortlist.on(self._search.project), ENOUGH)
        if self.shortlist.is_of_a_broken_schema and not (own and own.fit.is_flawless):
            own = None
        if own and own.fit.is_flawless and not self._may_be_bundled(own):
            return own.choice
        marked = self._marked
        if own and (marked is None or self._beats(own, marked)):
            return own.choice
        if not (marked and marked.bundle.is_exact):
            for shelf in self._search.installed():
                found = self.weighing.best(self.shortlist.on(shelf), _ENOUGH_IF_INSTALLED)
                if found and (marked is None or self._beats(found, marked, on_a_tie=False)):
                    return found.choice
        return self.bundled() or self._like_its_neighbours()

    def bundled(self) -> Choice | None:
        if (marked := self._marked) is None:
            return None
        faults = () if marked.fit.is_flawless or marked.bundle.is_exact else self.shortlist.faults
        return marked.choice(bool(self._sketch))._replace(faults=faults)

    @cached_property
    def _marked(self) -> Marked | None:
        return bundled_type(self._sketch, self._search.bundles, self.weighing.file_name)

    def _may_be_bundled(self, own: Candidate) -> bool:
        """By the file's name, or since many projects hold an old or renamed copy of TensorFlow's schema."""
        bundles, descriptor = self._search.bundles, own.descriptor
        if any(bundle.is_exact and bundle.root_named(descriptor.name) for bundle in bundles):
            return True
        named = usually_named(self.weighing.file_name, bundles)
        return any(not bundle.has_package_of(descriptor) for bundle, _ in named)

    def _beats(self, own: Candidate, marked: Marked, on_a_tie: bool = True) -> bool:
        if marked.bundle.is_exact and own.descriptor.name == marked.descriptor.name:
            return own.fit.score > marked.fit.score
        if own.descriptor.full_name == marked.descriptor.full_name:
            return True
        if own.fit.likelihood == marked.fit.likelihood:
            return on_a_tie and (own.by_name == NAMED or not marked.has_its_name)
        return own.fit.likelihood > marked.fit.likelihood

    def _like_its_neighbours(self) -> Choice | None:
        """For a file that says too little itself."""
        weighing = self.weighing
        found = [weighing.candidate(each, each.descriptor) for each in weighing.neighbours if each.descriptor]
        takes_any = not self._sketch and len(weighing.votes) == 1
        best = weighing.best([each for each in found if each.fit.paths or takes_any], ENOUGH)
        if best is None or best.choice.rivals:
            return None
        return best.choice._replace(reason="the files beside it are of this type", faults=(), is_doubtful=True)

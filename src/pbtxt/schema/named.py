"""The type that `--type`, a setting or a `# proto-message:` header names."""

from collections.abc import Iterable, Iterator, Sequence

lazy from google.protobuf.descriptor import Descriptor, FileDescriptor

from pbtxt.diagnostics import CannotRun, Diagnostic, shorten
from pbtxt.schema.bundle import Bundle
from pbtxt.schema.choice import ASKED_FOR, SCHEMA, Choice, bundled_choice, chosen
from pbtxt.schema.guess import Guess
from pbtxt.schema.header import Header, Headers, header_schema, renamed
from pbtxt.schema.search import Search
from pbtxt.schema.shelf import Shelf
from pbtxt.schema.weighing import ENOUGH
from pbtxt.slips import nearest

_BY_HEADER = "its `# proto-message:` header names it"
_NOT_FOUND = "the type that its header names was not found"


class NamedType:
    """It is looked for in what was given, in the header's file, in the project, among installed and bundled schemas."""

    def __init__(self, headers: Headers, search: Search, guess: Guess) -> None:
        self._headers, self._search = headers, search
        self._weighing, self._shortlist = guess.weighing, guess.shortlist
        # None if a flag or setting names the type.
        self._header = None if search.request.type else headers.message
        self._name = self._header.type_name if self._header else str(search.request.type)
        self._reason = _BY_HEADER if self._header else ASKED_FOR

    def choice(self) -> Choice:
        given = self._search.load_given()
        if given.schema and (descriptor := given.schema.find(self._name)):
            return chosen(given, descriptor, self._reason)
        if found := self._on_shelves([self._search.given]):
            return found._replace(is_doubtful=False)
        # A project's copy of TensorFlow's schema is often old, so only a header's file goes before the bundled one.
        exact = next(self._in_bundles([each for each in self._search.bundles if each.is_exact], roots_only=True), None)
        if exact and self._header is None:
            return exact
        loaded, file, is_broken, unless_it_fits = header_schema(self._headers, self._search)
        if is_broken:
            return loaded
        found = self._in_file(loaded, file) if file else None
        if unless_it_fits and not (found and found.descriptor and self._weighing.agrees(found)):
            return Choice(None, _NOT_FOUND, [unless_it_fits])
        if found is None and exact and (self._headers.file is None or "." in self._name):
            found = exact._replace(faults=loaded.faults)
        return found or self._elsewhere(loaded.faults)

    def _in_file(self, loaded: Choice, file: FileDescriptor) -> Choice | None:
        assert loaded.schema
        name, header, weighing = self._name, self._header, self._weighing
        if descriptor := loaded.schema.find(name, file.package):
            return chosen(loaded, descriptor, self._reason)
        if header is None or ("." in name and self._search.declaring(name.lstrip("."))):
            return None
        # Packages and messages get renamed, and headers are left behind.
        candidates = weighing.among(loaded._replace(is_doubtful=True), file.message_types_by_name.values())
        same = [
            each for each in candidates if name.endswith(f".{each.descriptor.name}") and weighing.agrees(each.choice)
        ]
        best = weighing.best([each for each in same if not each.fit.strange or each.fit.paths])
        if (best := best or weighing.best(candidates, ENOUGH)) is None:
            fault = SCHEMA.at(_unknown_type(name, list(loaded.schema.messages)), header.start, header.end)
            return Choice(None, _NOT_FOUND, [fault])
        return best.choice._replace(faults=[*loaded.faults, renamed(header, best.descriptor.full_name)])

    def _elsewhere(self, faults: Sequence[Diagnostic]) -> Choice:
        found = self._on_shelves(self._search.shelves()) or next(self._in_bundles(self._search.bundles), None)
        if found:
            return found._replace(faults=faults)
        if self._header is None:
            raise CannotRun(
                self._shortlist.faults[0].message
                if self._shortlist.faults
                else _unknown_type(self._name, self._known())
            )
        return Choice(None, _NOT_FOUND, faults or self._shortlist.faults or [self._unknown_header(self._header)])

    def _on_shelves(self, shelves: Iterable[Shelf]) -> Choice | None:
        weighing = self._weighing
        for shelf in shelves:
            if best := weighing.best(self._shortlist.compiled(shelf.messages_called(self._name), shelf, is_named=True)):
                # A name without its package may be that of another schema altogether.
                is_sure = self._header is None or ("." in self._name and not best.choice.rivals)
                if is_sure or weighing.agrees(best.choice):
                    return chosen(best.choice._replace(is_doubtful=not is_sure), best.descriptor, self._reason)
        return None

    def _in_bundles(self, bundles: Sequence[Bundle], roots_only: bool = False) -> Iterator[Choice]:
        """Only as many are loaded as are asked for."""
        name = self._name.lstrip(".")
        likeliest = [each for each in bundles if each.root_named(name)]
        others = [] if roots_only else [each for each in bundles if each not in likeliest and each.may_have(name)]
        for bundle in likeliest + sorted(others, key=lambda each: not name.startswith(each.package)):
            if descriptor := bundle.schema.find(name, bundle.package):
                choice = bundled_choice(bundle, descriptor, self._reason)
                if self._header is None or name == descriptor.full_name or self._is_likely(bundle, descriptor, choice):
                    yield choice

    def _is_likely(self, bundle: Bundle, descriptor: Descriptor, choice: Choice) -> bool:
        """For a name without its package."""
        is_root = bundle.root_named(descriptor.full_name) is not None
        return is_root and (
            (bundle.is_exact and self._headers.file is None) or self._weighing.agrees(choice, wholly=True)
        )

    def _known(self) -> list[str]:
        search = self._search
        if given := search.load_given().schema:
            return list(given.messages)
        bundled = [name for bundle in search.bundles for name in bundle.schema.messages]
        return [*search.given.names(), *search.project.names(), *bundled]

    def _unknown_header(self, header: Header) -> Diagnostic:
        if self._search.request.schemas:
            return header.warning(_unknown_type(self._name, self._known()))
        hint = "add a `# proto-file:` header, or name the file with `--schema`"
        return header.warning(f"no schema for `{shorten(self._name)}` is known", hint)


def _unknown_type(name: str, known: Sequence[str]) -> str:
    short_names = {full_name.rpartition(".")[2]: full_name for full_name in reversed(known)}
    near = nearest(name.rpartition(".")[2], short_names)
    advice = f"did you mean `{short_names[near]}`?" if near else "name its `.proto` file with `--schema`"
    return f"no message type `{shorten(name)}` is known; {advice}"

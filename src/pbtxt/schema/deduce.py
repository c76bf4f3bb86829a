"""A file's type from its headers, the schemas that were given, or a guess."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from pbtxt.diagnostics import Error
from pbtxt.files import read_bytes
from pbtxt.schema.choice import SCHEMA, Choice, Content
from pbtxt.schema.choose import content_of
from pbtxt.schema.guess import Guess
from pbtxt.schema.header import Headers, header_schema, read_headers
from pbtxt.schema.search import Search
from pbtxt.schema.weighing import Candidate
from pbtxt.syntax.parse import parse
from pbtxt.text import decode
lazy from pbtxt.schema.binary import by_bytes
lazy from pbtxt.schema.named import NamedType

_NOTHING_FITS = "it has no `# proto-message:` header, and fits no schema that is in the project, installed or bundled"
_UNDECIDED = "cannot tell which message of the schema this is"
_MOST_NEIGHBOURS, _LARGEST_NEIGHBOUR = 8, 100_000


def deduce(content: Content, search: Search, asks_neighbours: bool = True) -> Choice:
    headers = read_headers(content.text)
    guess = Guess(
        content, search, partial(_neighbours, content.path, search) if asks_neighbours and content.path else list
    )
    if search.request.type or headers.message:
        return NamedType(headers, search, guess).choice()
    if content.data is not None:
        return by_bytes(content.data, os.path.basename(content.path or ""), search.load_given(), search.bundles)
    if content.is_foreign:
        return Choice(None, "it is not text format")
    return _by_content(content, headers, search, guess)


def _by_content(content: Content, headers: Headers, search: Search, guess: Guess) -> Choice:
    loaded, file, is_broken, unless_it_fits = header_schema(headers, search)
    if is_broken:
        return loaded
    candidates = guess.weighing.among(loaded, file.message_types_by_name.values()) if file else []
    candidates += _given_candidates(search, guess)
    best = guess.weighing.best(candidates)
    if unless_it_fits and not (best and guess.weighing.agrees(best.choice)):
        return Choice(None, "the file that its header names was not found", [unless_it_fits])
    if best and (best.fit.paths or len(candidates) == 1 or not content.sketch):
        return best.choice._replace(faults=loaded.faults)
    if file and headers.file:
        return Choice(None, _UNDECIDED, [headers.file.warning(_UNDECIDED, "add a `# proto-message:` header")])
    # A header's file that is not here is still the schema, and no other of the project's.
    if found := guess.bundled() if headers.file else guess.anywhere():
        return found._replace(faults=loaded.faults or found.faults)
    if search.given_files:
        return Choice(None, _UNDECIDED, [SCHEMA.at(_UNDECIDED, hint="name it with `--type` or in a header")])
    if faults := loaded.faults or guess.shortlist.faults:
        return Choice(None, "the schema that it seems to have cannot be used", faults)
    return Choice(
        None, _NOTHING_FITS + ("; the project is too large to search all of it" if search.project.is_partial else "")
    )


def _given_candidates(search: Search, guess: Guess) -> list[Candidate]:
    candidates = []
    if schema := (given := search.load_given()).schema:
        candidates = guess.weighing.among(given, schema.top_messages())
        if not any(each.fit.paths for each in candidates):
            inner = [each for each in schema.messages.values() if each.file.package != "google.protobuf"]
            candidates += [
                each for each in guess.weighing.among(given, inner) if each.fit.paths and each.fit.is_flawless
            ]
    if on_shelf := guess.weighing.best(guess.shortlist.on(search.given), enough=0):
        candidates.append(on_shelf._replace(choice=on_shelf.choice._replace(is_doubtful=False, is_weak=False)))
    return candidates


def _neighbours(path: str, search: Search) -> Sequence[Choice]:
    suffix = os.path.splitext(path)[1]
    return search.schemas.remembered((search, _neighbours, suffix), partial(_types_beside, suffix, search))


def _types_beside(suffix: str, search: Search) -> list[Choice]:
    """Of the first few files in the folder that have a suffix, as far as each can tell its own."""
    paths, choices = [], []
    with suppress(OSError), os.scandir(search.folder) as entries:
        paths = sorted(each.path for each in entries if suffix and each.name.endswith(suffix) and each.is_file())
    for path in paths[:_MOST_NEIGHBOURS] if search.request.searches else ():
        with suppress(Error, OSError):
            if os.path.getsize(path) < _LARGEST_NEIGHBOUR:
                content = search.schemas.cache.get((Content, path), [path], partial(_read_content, path))
                choices.append(deduce(content, search, asks_neighbours=False))
    return [each for each in choices if each.descriptor and not each.rivals]


def _read_content(path: str, _: list[str]) -> Content:
    # Without what would keep the tree alive.
    return content_of(parse(decode(read_bytes(path))), path)._replace(bracketed=tuple)

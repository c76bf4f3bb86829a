"""Adding to a file's schema the definitions of the extensions and Any types that it names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

lazy from google.protobuf.descriptor import Descriptor, FileDescriptor

from pbtxt.diagnostics import Diagnostic, Error
from pbtxt.files import relative
from pbtxt.schema.choice import Choice, Content, Origin, Undefined
from pbtxt.schema.search import Search
from pbtxt.schema.shortlist import unusable
from pbtxt.slips import nearest
lazy from pbtxt.schema.pool import Schema, well_known_messages

# In one file: how many names are looked up, and how many of those that are nowhere get a suggestion.
_MOST_NAMES, _MOST_SUGGESTIONS = 500, 20
_MOST_TWINS = 4


def with_definitions(choice: Choice, content: Content, search: Search) -> Choice:
    descriptor, schema = choice.descriptor, choice.schema
    if descriptor is None or schema is None or not (opened := open_messages(descriptor)):
        return choice
    names = {*content.bracketed(), *(_packed_types(content) if "Any" in opened else ())}
    names.update(() if content.data is None else _extensions_of(opened, search))
    lacking = [name for name in sorted(names) if not schema.has(name)][:_MOST_NAMES]
    if not lacking:
        return choice
    homes = {name: _homes(name, search) for name in lacking}
    wanted = list(dict.fromkeys(filter(None, homes.values())))
    choice = _compatible(choice, descriptor, wanted, search)
    added, faults = _usable(choice.origins, wanted, search)
    schema = search.load([*choice.origins, *added])
    nowhere = [name for name in lacking if not schema.has(name)] if content.data is None else []
    undefined = [
        _undefined(name, bool(homes[name]), at < _MOST_SUGGESTIONS, schema, search) for at, name in enumerate(nowhere)
    ]
    return choice._replace(
        descriptor=schema.find(f".{descriptor.full_name}"),
        schema=schema,
        faults=[*choice.faults, *(faults if content.data is None else ())],
        undefined=tuple(undefined),
    )


@lru_cache(maxsize=1024)
def open_messages(root: Descriptor) -> frozenset[str]:
    """The short names of the Any and of the extendable messages that a type can hold."""
    messages, seen = [root], {root.full_name}
    for message in messages:
        for inner in [field.message_type for field in message.fields]:
            if inner and inner.full_name not in seen:
                seen.add(inner.full_name)
                messages.append(inner)
    return frozenset([each.name for each in messages if each.is_extendable or each.full_name == "google.protobuf.Any"])


def _packed_types(content: Content) -> list[str]:
    """Those of Anys that are bytes beside a `type_url`."""
    if content.data is not None:
        return [name.decode() for name in re.findall(rb"type\.googleapis\.com/([\w.]+)", content.data)]
    return re.findall(r"""type_url\s*:\s*["'][^"'\n]*/([\w.]+)["']""", content.text)


def _extensions_of(messages: frozenset[str], search: Search) -> list[str]:
    """A binary file has only their numbers, so all that the project has are wanted."""
    outlines = [*search.given.outlines, *search.project.outlines] if messages - {"Any"} else []
    return [name for each in outlines for name, extended in each.extensions.items() if extended in messages]


def _homes(name: str, search: Search) -> tuple[Origin, ...]:
    if (given := search.load_given().schema) and given.has(name):
        return search.given_files
    origin = search.schemas.remembered((search, name), lambda: search.declaring(name))
    return (origin,) if origin else ()


def _compatible(choice: Choice, descriptor: Descriptor, wanted: list[tuple[Origin, ...]], search: Search) -> Choice:
    """Of several files that declare a guessed type, the one that the definitions load with."""
    twins = [each.path for each in search.project.declaring(descriptor.full_name)] if choice.is_doubtful else []
    if len(twins) < 2 or not wanted or choice.origins[0] not in twins:
        return choice
    first = str(choice.origins[0])
    for twin in sorted(twins, key=lambda each: each != first)[:_MOST_TWINS]:
        with suppress(Error):
            search.load([twin, *wanted[0]])
            return choice._replace(origins=(twin,), reason=choice.reason.replace(relative(first), relative(twin)))
    return choice


def _usable(
    base: Sequence[Origin], wanted: list[tuple[Origin, ...]], search: Search
) -> tuple[list[Origin], list[Diagnostic]]:
    """As many as load together with `base`. Where some do not, halving finds them."""
    together = [origin for each in wanted for origin in each]
    try:
        search.load([*base, *together])
    except Error as error:
        if len(wanted) == 1:
            return [], [unusable(each, error) for each in together[:1] if isinstance(each, str)]
        first, faults = _usable(base, wanted[: len(wanted) // 2], search)
        second, more = _usable([*base, *first], wanted[len(wanted) // 2 :], search)
        return first + second, faults + more
    return together, []


def _undefined(name: str, has_a_home: bool, suggests: bool, schema: Schema, search: Search) -> Undefined:
    known = known_names(schema, search)
    near = "" if has_a_home or not suggests else nearest(name, known) or ""
    package = name.partition(".")[0]
    is_own = "." in name and any(file.package.partition(".")[0] == package for file in schema.files.values())
    # Protobuf's own package starts with `google`, as do thousands of others.
    is_own &= package != "google" or name.startswith("google.protobuf.")
    # A schema that flags or settings name is taken to be whole.
    is_given = bool(search.request.schemas)
    return Undefined(name, near, has_a_home or not (is_own or is_given))


def known_names(schema: Schema, search: Search) -> list[str]:
    """Of the messages and extensions that are loaded, or that the project could give."""
    scopes: list[Descriptor | FileDescriptor] = [*schema.files.values(), *schema.messages.values()]
    extensions = [each.full_name for scope in scopes for each in scope.extensions_by_name.values()]
    found = [*schema.messages, *extensions, *search.given.names(), *search.project.names(), *well_known_messages()]
    return list(dict.fromkeys(found))

"""Sorting entries, removing duplicates and making lists, where a directive or setting asks for it."""

from collections.abc import Callable
from itertools import groupby

from pbtxt.layout.entries import Entry, Verbatim, split_trail
from pbtxt.layout.options import LayoutOptions
from pbtxt.syntax.comments import comments_in, comments_in_value
from pbtxt.syntax.tokens import bare_name
from pbtxt.syntax.tree import Block, Scalar

# A field's only value as it will be written, given how far below the entries it lies; or None.
SoleValue = Callable[[Scalar | Block, int], str | None]


def arranged(entries: list[Entry], options: LayoutOptions, sole_value: SoleValue) -> list[Entry]:
    if options.remove_duplicate_values_for_repeated_fields:
        entries = _without_duplicates(entries, sole_value)
    # Nothing moves past a region that is kept verbatim.
    stretches = groupby(entries, lambda entry: isinstance(entry[1], Verbatim))
    entries = [entry for _, stretch in stretches for entry in _sorted(list(stretch), options, sole_value)]
    return _with_lists(entries, sole_value) if options.use_short_repeated_primitive_fields else entries


def _sorted(entries: list[Entry], options: LayoutOptions, sole_value: SoleValue) -> list[Entry]:
    if options.sort_fields_by_field_name:
        entries = sorted(entries, key=_name, reverse=options.reverse_sort)
    if not options.sorts_values:
        return entries

    def key(entry: Entry) -> list[str]:
        field = entry[1]
        if not isinstance(field, Scalar | Block):
            return []
        found = [sole_value(field, 0)] if options.sort_repeated_fields_by_content else []
        found += [_subfield_value(field, path, sole_value) for path in options.sort_repeated_fields_by_subfield]
        values = [value or "" for value in found] if any(found) else []
        return [".".join(reversed(value.split("."))) for value in values] if options.dns_sort_order else values

    runs = [sorted(run, key=key, reverse=options.reverse_sort) for _, run in groupby(entries, _name)]
    return [entry for run in runs for entry in run]


def _name(entry: Entry) -> str:
    return bare_name(entry[1].name) if isinstance(entry[1], Scalar | Block) else ""


def _subfield_value(field: Scalar | Block, spec: str, sole_value: SoleValue) -> str | None:
    path = spec.split(".")
    if len(path) > 1 and path.pop(0) not in ("", bare_name(field.name)):
        return None
    found = [field]
    for name in path:
        found = [child for each in found if isinstance(each, Block) for child in each.fields() if child.name == name]
    return sole_value(found[0], len(path)) if len(found) == 1 else None


def _without_duplicates(entries: list[Entry], sole_value: SoleValue) -> list[Entry]:
    """What stood above or beside a removed field passes to the next entry."""
    kept: list[Entry] = []
    seen = set()
    orphans: list[str] = []
    for above, field in entries:
        if orphans:
            above = [*orphans, *(above if any(orphans) else filter(None, above))]
            orphans = []
        if isinstance(field, Scalar | Block) and (value := sole_value(field, 0)) is not None:
            if (key := (bare_name(field.name), value)) in seen:
                orphans = [*above, *_inner_comments(field), *filter(None, split_trail(field)[:1])]
                continue
            seen.add(key)
        kept.append((above, field))
    return [*kept, (orphans, None)] if any(orphans) else kept


def _with_lists(entries: list[Entry], sole_value: SoleValue) -> list[Entry]:
    """Adjacent values of a field become one list. A comment or blank line above a value starts another."""
    runs: list[list[Entry]] = []
    open_name = None
    for entry in entries:
        above, field = entry
        is_plain = isinstance(field, Scalar | Block) and _fits_a_list(field, sole_value)
        if is_plain and not above and _name(entry) == open_name:
            runs[-1].append(entry)
        else:
            runs.append([entry])
        open_name = _name(entry) if is_plain else None
    return [(run[0][0], _as_list(run)) if len(run) > 1 else run[0] for run in runs]


def _fits_a_list(field: Scalar | Block, sole_value: SoleValue) -> bool:
    value = sole_value(field, 0)
    return value is not None and bool(field.name) and "\n" not in value and not _inner_comments(field)


def _as_list(run: list[Entry]) -> Block:
    items = []
    for _, field in run:
        assert isinstance(field, Scalar | Block)
        scalar = field if isinstance(field, Scalar) else field.fields()[0]
        assert isinstance(scalar, Scalar)
        comment = split_trail(field)[0]
        items.append(type(scalar)("", "", "", scalar.value, f"{comment}\n" if comment else "", 0))
    return Block("", _name(run[0]), ": ", "[", items, "", "]", "")


def _inner_comments(field: Scalar | Block) -> list[str]:
    return comments_in(field.name + field.joint) + comments_in_value(field)

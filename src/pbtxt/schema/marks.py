"""Telling a bundled type by its marks and its usual file names."""

# Otherwise a NamedTuple would load the lazy imports that it names.
from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

lazy from google.protobuf.descriptor import Descriptor

from pbtxt.schema.bundle import Bundle, Root
from pbtxt.schema.choice import Choice, bundled_choice
from pbtxt.schema.fit import Fit
from pbtxt.schema.mark_index import index_of
from pbtxt.schema.sketch import Sketch

# How many fields a mark and a usual file name are each worth.
_MARK, _NAME = 2, 2
# Beside a weak mark, one field in so many may be strange.
_FEW = 6
_UNMISTAKABLE = 7


class Marked(NamedTuple):
    bundle: Bundle
    descriptor: Descriptor
    fit: Fit
    has_its_name: bool

    def choice(self, has_fields: bool) -> Choice:
        what = "its name and fields are" if has_fields else "its name is"
        reason = f"{what if self.has_its_name else 'its fields are'} usual for this type"
        return bundled_choice(self.bundle, self.descriptor, reason)


def bundled_type(sketch: Sketch, bundles: Sequence[Bundle], file_name: str = "") -> Marked | None:
    """Of those that fit equally well, the first. No schema is loaded unless a mark or the name speaks for it."""
    index = index_of(bundles)
    named = index.named(file_name)
    best = None
    for with_slips in (False, True):
        for at in sorted(named | index.marked(sketch, with_slips)):
            bundle, root = index.roots[at]
            descriptor = bundle.descriptor(root.name)
            found = Marked(bundle, descriptor, Fit(sketch, descriptor), at in named)
            if _is_convincing(found, root, sketch) and (best is None or _rank(found) > _rank(best)):
                best = found
            if best and best.fit.is_flawless and best.bundle.is_exact:
                return best
        if best and best.fit.is_flawless:
            break
    return best


def is_unmistakable(sketch: Sketch, bundles: Sequence[Bundle]) -> bool:
    """Whether so much fits a type of an exact bundle that any other schema to fit would be a copy of that."""
    index = index_of(bundles)
    marked = [index.roots[at] for at in index.marked(sketch, with_weak=False)]
    fits = [Fit(sketch, bundle.descriptor(root.name)) for bundle, root in marked if bundle.is_exact]
    return any(fit.is_flawless and len(fit.paths) >= _UNMISTAKABLE for fit in fits)


def usually_named(file_name: str, bundles: Sequence[Bundle]) -> list[tuple[Bundle, Root]]:
    index = index_of(bundles)
    return [index.roots[at] for at in sorted(index.named(file_name))]


def _rank(found: Marked) -> tuple[int, bool]:
    return found.fit.score, found.has_its_name


def _is_convincing(found: Marked, root: Root, sketch: Sketch) -> bool:
    fit = found.fit
    if not sketch:
        return found.has_its_name
    is_marked = bool(fit.paths.intersection(root.marks))
    has_needs = bool(fit.paths) and fit.paths.issuperset(root.needs)
    is_weakly_marked = has_needs and bool(fit.paths.intersection(root.weak_marks)) and fit.known_uses > 2 * fit.slips
    if found.bundle.is_exact:
        return (is_marked and fit.known_uses > fit.strange_uses) or (is_weakly_marked and not fit.strange)
    if is_marked or (found.has_its_name and has_needs and len(fit.paths) >= fit.strange):
        return fit.score + _MARK * is_marked + _NAME * found.has_its_name > 0
    return is_weakly_marked and not fit.misfits and _FEW * fit.strange_uses <= fit.known_uses + fit.strange_uses


def is_another_type(sketch: Sketch, descriptor: Descriptor, bundles: Sequence[Bundle]) -> bool:
    """Whether nothing in a file fits the type that it was said to be."""
    if not sketch or Fit(sketch, descriptor).paths:
        return False
    # One strange name is more likely a mistake, unless it marks another type out.
    names = {name for each, seen in sketch.items() for name in (each, *seen.inner)}
    count = sum(seen.count for seen in sketch.values())
    return (count > 1 and len(names) > 1) or bundled_type(sketch, bundles) is not None

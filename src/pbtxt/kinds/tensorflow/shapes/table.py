"""Finds what is known of an op's shapes: its signature, its family, or both. Each is loaded when first needed."""

import os
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from pbtxt.kinds.tensorflow.catalogue import BUNDLED, Signature
from pbtxt.kinds.tensorflow.shapes.algebra import ShapeFunction, families_in
from pbtxt.kinds.tensorflow.shapes.notation import split

# The families of the ops that most graphs have. These ops have no learnt signature.
COMMON_MODULES = ("state", "elementwise", "linear", "arrays", "slices", "images")
RARE_MODULES = ("containers", "matrices", "parsing", "sparse", "indexing", "vision", "batches", "xla", "variants")


def path_of(name: str) -> str:
    return os.path.join(os.path.dirname(__file__), name)


def _entries(name: str) -> Iterator[tuple[str, str]]:
    """A line at the margin is a heading for the ops on the indented lines below it. Gives each op and its heading."""
    heading = ""
    with open(path_of(name), encoding="utf-8") as file:
        for line in file:
            if line.startswith(" "):
                yield from [(op, heading) for op in line.split()]
            elif not line.startswith("#"):
                heading = line.strip()


@cache
def written() -> dict[str, str]:
    return dict(_entries("written.txt"))


@cache
def learnt() -> dict[str, str]:
    return dict(_entries("learnt.txt"))


@cache
def _leniency() -> dict[tuple[str, str], range]:
    headings = [(op, *heading.split()) for op, heading in _entries("lenient.txt")]
    return {(op, rule): range(int(first), int(stop)) for op, rule, first, stop in headings}


def was_lenient(op: str, rule: str, graph_def_version: int) -> bool:
    """Whether the release of that version may have let a fault of this op and rule pass."""
    return graph_def_version in _leniency().get((op, rule), ())


@cache
def _families(module: str) -> dict[str, ShapeFunction]:
    return families_in(import_module(f"{__package__}.{module}"))


def family_among(modules: tuple[str, ...], op: str) -> ShapeFunction | None:
    return next((_families(module)[op] for module in modules if op in _families(module)), None)


def all_families() -> list[tuple[str, ShapeFunction]]:
    return [each for module in COMMON_MODULES + RARE_MODULES for each in _families(module).items()]


@cache
def look_up(op: str) -> tuple[str | None, ShapeFunction | None]:
    """A learnt signature checks the ranks and gives the simple outputs, and the op's family can add the rest."""
    if op in written():
        return written()[op], None
    if common := family_among(COMMON_MODULES, op):
        return None, common
    return learnt().get(op), family_among(RARE_MODULES, op)


def signature_line(op: str) -> str | None:
    """A bundled op's shapes with one term for each argument, to show to a user. None if it has no signature."""
    signature = BUNDLED.get(op)
    if signature is None or (line := look_up(op)[0]) is None:
        return None
    sides = zip(split(line), (signature.op.input_arg, signature.op.output_arg), strict=True)
    inputs, outputs = ([terms[min(at, len(terms) - 1)] for at in range(len(args))] for terms, args in sides)
    if set(inputs + outputs) <= {"*"}:
        return None
    return f"{', '.join(inputs) or '()'} -> {', '.join(outputs) or '()'}"


def described(signature: Signature) -> str:
    """An op's arguments and attrs, and its shapes if one line can say them."""
    line = signature_line(signature.name) if signature.is_stock else None
    return signature.describe() + (f"\n  shapes: {line}" if line else "")

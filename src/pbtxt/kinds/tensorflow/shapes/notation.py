"""One-line shape signatures, such as `[..., m, k], [..., k, n] -> [..., m, n]`. docs/shapes.md has the language."""

import re
from functools import cache
from typing import NamedTuple

from pbtxt.kinds.tensorflow.shapes.algebra import (
    MAX_RANK,
    Dim,
    Operation,
    ShapeError,
    add,
    bad_argument,
    compatible,
    join,
    merge,
    mismatch,
    multiply,
)
from pbtxt.kinds.tensorflow.tensors import Dims, Shape, show_shape

# A large share of the nodes in any graph have this signature, so it skips the matching.
_UNCHANGED = "[...], * -> [...]"


class Pattern(NamedTuple):
    """The sizes before and after a run of any length, which is `*` or starts with `...`. Without a run, `run` is ""."""

    before: tuple[str, ...]
    run: str
    after: tuple[str, ...]

    @property
    def least(self) -> int:
        return len(self.before) + len(self.after)

    @property
    def most(self) -> int:
        return MAX_RANK if self.run else self.least


class Term(NamedTuple):
    """What a signature says of one argument. `*` and `$name` have no patterns."""

    text: str
    patterns: tuple[Pattern, ...]


def _pattern(text: str) -> Pattern:
    parts = tuple(text.split(", ")) if text else ()
    at = next((at for at, part in enumerate(parts) if part == "*" or part.startswith("...")), None)
    return Pattern(parts, "", ()) if at is None else Pattern(parts[:at], parts[at], parts[at + 1 :])


def split(line: str) -> tuple[list[str], list[str]]:
    """The text of each input's and each output's term."""
    inputs, outputs = (re.findall(r"(?:\[.*?\]|[^\s,\[])+", side) for side in line.split("->"))
    return inputs, outputs


@cache
def _term(text: str) -> Term:
    return Term(text, tuple(map(_pattern, re.findall(r"\[(.*?)\]", text))))


@cache
def _terms(line: str) -> tuple[list[Term], list[Term]]:
    inputs, outputs = split(line)
    return list(map(_term, inputs)), list(map(_term, outputs))


def apply(line: str, operation: Operation) -> list[Shape]:
    """The output shapes. The last term of each side stands for all the arguments that remain."""
    if line == _UNCHANGED:
        return [operation.inputs[0].shape] * operation.output_count if operation.inputs else []
    inputs, outputs = _terms(line)
    match = _Match(operation)
    for position, (_, indexes) in enumerate(operation.input_args):
        for index in indexes:
            match.take(index, inputs[min(position, len(inputs) - 1)])
    match.check_formulas()
    args = enumerate(operation.output_args)
    return [shape for at, (_, length) in args for shape in match.give(outputs[min(at, len(outputs) - 1)], length)]


class _Match:
    """What the names of a signature stand for in one node."""

    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self.sizes: dict[str, int] = {}
        self.runs: dict[str, Shape] = {}
        # The input in which each name was first known, for messages.
        self.origins: dict[str, int] = {}
        # Numbers and arithmetic are checked last, when all names are known.
        self.formulas: list[tuple[int, Term, str, int]] = []

    def _shape(self, index: int, term: Term) -> Shape:
        return self.operation.variable(index) if term.text.startswith("var") else self.operation.shape(index)

    def take(self, index: int, term: Term) -> None:
        if not term.patterns or (shape := self._shape(index, term)) is None:
            return
        pattern = next((each for each in term.patterns if each.least <= len(shape) <= each.most), None)
        if pattern is None:
            ranks = " or ".join([f"at least {each.least}" if each.run else str(each.least) for each in term.patterns])
            message = f"`{self.operation.label(index)}` must have rank {ranks}, but has rank {len(shape)}"
            raise ShapeError("shape-rank", message)
        start, stop = len(pattern.before), len(shape) - len(pattern.after)
        for name, size in zip(pattern.before + pattern.after, shape[:start] + shape[stop:], strict=True):
            if size is not None and name != "?":
                self._take_size(index, term, name, size)
        if pattern.run.startswith("..."):
            self._take_run(index, term, pattern.run, shape[start:stop])

    def _take_size(self, index: int, term: Term, name: str, size: int) -> None:
        if not name.isidentifier():
            self.formulas.append((index, term, name, size))
        elif self.sizes.setdefault(name, size) != size:
            raise mismatch(self._misfit(index, term, name, self.sizes[name]))
        self.origins.setdefault(name, index)

    def _take_run(self, index: int, term: Term, name: str, dims: Dims) -> None:
        earlier = self.runs.get(name)
        if earlier is not None and not compatible(earlier, dims):
            rule = "shape-mismatch" if len(earlier) == len(dims) else "shape-rank"
            raise ShapeError(rule, self._misfit(index, term, name, show_shape(earlier)))
        self.runs[name] = merge(earlier, dims)
        self.origins.setdefault(name, index)

    def check_formulas(self) -> None:
        for index, term, formula, size in self.formulas:
            if (wanted := self._size(formula)) not in (None, size):
                raise mismatch(self._misfit(index, term, formula, wanted))

    def _misfit(self, index: int, term: Term, name: str, value: object) -> str:
        label, origin = self.operation.label, self.origins[name]
        source = f" as in `{label(origin)}`" if origin != index and name[0] not in "0123456789$" else ""
        where = "" if name.isdigit() else f", where `{name.lstrip('$')}` is {value}{source}"
        wanted = term.text.removeprefix("var").replace("$", "")
        return f"`{label(index)}` is {show_shape(self._shape(index, term))}, but must be {wanted}{where}"

    def _size(self, formula: str) -> Dim:
        """A sum of products."""
        if formula in self.sizes:
            return self.sizes[formula]
        products = formula.replace("-", "+-").split("+")
        return add(*[multiply(*map(self._factor, product.split("*"))) for product in products])

    def _factor(self, text: str) -> Dim:
        if text.lstrip("-").isdigit():
            return int(text)
        if not text.startswith("$"):
            return self.sizes.get(text)
        if (index := self.operation.index(text[1:])) is not None:
            return self.operation.size(index)
        value = self.operation.attr(text[1:])
        return len(value) if isinstance(value, list) else None if value < 0 else int(value)

    def _named_shape(self, name: str) -> Shape:
        index = self.operation.index(name)
        return self.operation.declared(name) if index is None else self.operation.as_shape(index)

    def give(self, term: Term, length: int) -> list[Shape]:
        if term.patterns:
            before, run, after = term.patterns[0]
            middle = self._named_shape(run[4:]) if run.startswith("...$") else self.runs.get(run) if run else ()
            return [join(tuple(map(self._size, before)), middle, tuple(map(self._size, after)))] * length
        if term.text == "*":
            return [None] * length
        if not isinstance(self.operation.attrs.get(name := term.text[1:]), list):
            return [self._named_shape(name)] * length
        shapes = self.operation.all_declared(name)
        if len(shapes) != length:
            raise bad_argument(f"`{name}` has {len(shapes)} shapes for {length} outputs")
        return shapes

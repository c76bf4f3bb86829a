"""The algebra of shapes, and a node as a shape family sees it."""

from collections.abc import Callable, Iterable, Sequence
from math import prod
from types import FunctionType, ModuleType
from typing import Any

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.call import Call
from pbtxt.kinds.tensorflow.protos import TensorShapeProto
from pbtxt.kinds.tensorflow.tensors import Dims, Shape, checked_shape, show_shape
from pbtxt.kinds.tensorflow.values import Tensor

Dim = int | None
# Integer tensors up to this size have their values followed.
SMALL = 256
MAX_RANK = 254


class ShapeError(Exception):
    def __init__(self, rule: str, message: str) -> None:
        super().__init__(message)
        self.rule = rule
        self.message = message


class Undecidable(Exception):
    """An attr or input that the family needs is faulty or absent, so its outputs stay unknown."""


def mismatch(message: str) -> ShapeError:
    return ShapeError("shape-mismatch", message)


def bad_argument(message: str) -> ShapeError:
    return ShapeError("shape-argument", message)


def unknown(rank: int) -> Dims:
    if rank > MAX_RANK:
        raise Undecidable
    return (None,) * rank


def merge_dim(first: Dim, second: Dim, what: str = "sizes") -> Dim:
    if first is not None and second is not None and first != second:
        raise mismatch(f"{what} must be equal, but are {first} and {second}")
    return second if first is None else first


def compatible(first: Shape, second: Shape) -> bool:
    if first is None or second is None:
        return True
    return len(first) == len(second) and all(None in (a, b) or a == b for a, b in zip(first, second, strict=True))


def merge(first: Shape, second: Shape) -> Shape:
    """What is known from two descriptions of one shape."""
    if first is None or second is None or first == second:
        return second if first is None else first
    both = f"{show_shape(first)} and {show_shape(second)}"
    if len(first) != len(second):
        raise ShapeError("shape-rank", f"shapes must have equal rank, but are {both}")
    if any(a is not None and b is not None and a != b for a, b in zip(first, second, strict=True)):
        raise mismatch(f"shapes must be equal, but are {both}")
    return tuple([b if a is None else a for a, b in zip(first, second, strict=True)])


def merge_all(shapes: Iterable[Shape]) -> Shape:
    merged = None
    for shape in shapes:
        merged = merge(merged, shape)
    return merged


def common(shapes: Sequence[Shape]) -> Shape:
    """What is true whichever of the shapes it is."""
    ranked = [shape for shape in shapes if shape is not None]
    if len(ranked) < len(shapes) or len({len(shape) for shape in ranked}) != 1:
        return None
    return tuple([dims[0] if len(set(dims)) == 1 else None for dims in zip(*ranked, strict=True)])


def broadcast(first: Shape, second: Shape) -> Shape:
    if first is None or second is None:
        return None
    rank = max(len(first), len(second))
    dims: list[Dim] = []
    for a, b in zip((1,) * (rank - len(first)) + first, (1,) * (rank - len(second)) + second, strict=True):
        if a is None or b is None:
            dims.append(max(a or 0, b or 0) if max(a or 0, b or 0) > 1 else None)
        elif a == b or 1 in (a, b):
            dims.append(b if a == 1 else a)
        else:
            raise mismatch(f"{show_shape(first)} and {show_shape(second)} do not broadcast: {a} is not {b}")
    return tuple(dims)


def join(*shapes: Shape) -> Shape:
    return None if None in shapes else tuple([dim for shape in shapes for dim in shape or ()])


def add(*dims: Dim) -> Dim:
    if None in dims:
        return None
    total = sum(filter(None, dims))
    if total < 0:
        raise mismatch(f"a size would be {total}")
    return total


def multiply(*dims: Dim) -> Dim:
    return 0 if 0 in dims else None if None in dims else prod(filter(None, dims))


def divide(dim: Dim, by: int, what: str = "size") -> Dim:
    if by <= 0:
        raise bad_argument(f"cannot divide a size by {by}")
    if dim is not None and dim % by:
        raise mismatch(f"{what} {dim} is not divisible by {by}")
    return None if dim is None else dim // by


def axis_in(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise bad_argument(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def replaced(dims: Dims, axis: int, *new: Dim) -> Dims:
    return (*dims[:axis], *new, *dims[axis + 1 :])


def _declared(proto: TensorShapeProto) -> Shape:
    """A malformed shape has a rule of its own."""
    shape, problem = checked_shape(proto)
    if problem:
        raise Undecidable
    return shape


class Operation:
    """A node whose inputs are as many as its op takes. A negative index counts inputs from the end."""

    def __init__(self, call: Call, inputs: Sequence[Tensor], producer_version: int) -> None:
        self._call = call
        self.op = call.op
        self.attrs = call.values
        self.inputs = inputs
        self.output_count = len(call.outputs or ())
        self.producer_version = producer_version

    def as_op(self, op: str, inputs: Sequence[Tensor]) -> Operation:
        """The node as another op's family is to see it."""
        other = Operation(self._call, inputs, self.producer_version)
        other.op = op
        return other

    def label(self, index: int) -> str:
        slots = self._call.inputs or []
        return slots[min(index % len(self.inputs), len(slots) - 1)].label

    @property
    def input_args(self) -> list[tuple[str, range]]:
        """Each argument's name, and the indexes of its inputs."""
        assert self._call.signature
        found, stop = [], 0
        for arg in self._call.signature.op.input_arg[:]:
            start, stop = stop, stop + (self._call.length(arg) or 0)
            found.append((arg.name, range(start, stop)))
        return found

    @property
    def output_args(self) -> list[tuple[str, int]]:
        """Each argument's name and length."""
        return list(self._call.output_names)

    def indexes(self, name: str) -> range:
        return dict(self.input_args).get(name, range(0))

    def index(self, name: str) -> int | None:
        """Of the input of this name, if the op has one."""
        return next(iter(self.indexes(name)), None)

    def attr(self, name: str) -> Any:
        if name not in self.attrs:
            raise Undecidable
        return self.attrs[name]

    def declared(self, name: str) -> Shape:
        """The shape in an attr."""
        return _declared(self.attr(name))

    def all_declared(self, name: str) -> list[Shape]:
        return list(map(_declared, self.attrs.get(name, ())))

    def variable(self, index: int = 0) -> Shape:
        """An input's shape, or for a handle that of its variable."""
        tensor = self.inputs[index]
        if tensor.dtype != dtypes.RESOURCE:
            return tensor.shape
        return tensor.handle[0][1] if tensor.handle else None

    def shape(self, index: int, least: int = 0, most: int = MAX_RANK) -> Shape:
        """An input's shape, which must have a rank in the range."""
        shape = self.inputs[index].shape
        if shape is not None and not least <= len(shape) <= most:
            wanted = least if least == most else f"at least {least}" if len(shape) < least else f"at most {most}"
            message = f"`{self.label(index)}` must have rank {wanted}, but has rank {len(shape)}"
            raise ShapeError("shape-rank", message)
        return shape

    def ranked(self, index: int, rank: int) -> Dims:
        shape = self.shape(index, rank, rank)
        return unknown(rank) if shape is None else shape

    def require_ranks(self, **ranks: int) -> None:
        """For those of the named inputs that the op has."""
        for index in range(len(self.inputs)):
            if self.label(index) in ranks:
                self.ranked(index, ranks[self.label(index)])

    def shapes(self, start: int = 0, stop: int | None = None) -> list[Shape]:
        return [tensor.shape for tensor in self.inputs[start:stop]]

    def ints(self, index: int) -> list[int] | None:
        """An input's elements, if all are known."""
        value = self.inputs[index].value
        return None if value is None or None in value else [each for each in value if each is not None]

    def scalar(self, index: int) -> int | None:
        self.ranked(index, 0)
        value = self.ints(index)
        return value[0] if value else None

    def size(self, index: int) -> Dim:
        """The value of an input that is one size."""
        value = self.ints(index) if self.shape(index) == () else None
        if value and value[0] < 0:
            raise bad_argument(f"`{self.label(index)}` is {value[0]}, which is not a size")
        return value[0] if value else None

    def partial(self, index: int) -> Dims | None:
        """The elements of a vector, as far as they and their number are known."""
        (length,) = self.ranked(index, 1)
        value = self.inputs[index].value
        return value if value is not None else None if length is None or length > MAX_RANK else unknown(length)

    def as_shape(self, index: int) -> Shape:
        """The shape that a vector spells, where -1 is an unknown size."""
        dims = self.partial(index)
        if dims and (least := min([dim or 0 for dim in dims])) < -1:
            raise bad_argument(f"`{self.label(index)}` holds {least}, which is not a size")
        return None if dims is None else tuple([None if dim == -1 else dim for dim in dims])


# It gives a shape for each output, or a Tensor where it knows more. Outputs that it leaves out are unknown.
ShapeFunction = Callable[[Operation], Sequence[Shape | Tensor]]


def family[F: ShapeFunction](ops: str) -> Callable[[F], F]:
    """Marks a shape function with the ops that it is for."""

    def mark(function: F) -> F:
        vars(function)["ops"] = ops.split()
        return function

    return mark


def families_in(module: ModuleType) -> dict[str, ShapeFunction]:
    functions = [each for each in vars(module).values() if isinstance(each, FunctionType)]
    return {op: each for each in functions if each.__module__ == module.__name__ for op in vars(each).get("ops", ())}


def known(shape: Shape, value: Iterable[Dim] | None) -> Tensor:
    elements = None if value is None or shape is None or None in shape else tuple(value)
    return Tensor(shape=shape, value=elements if elements is not None and len(elements) <= SMALL else None)

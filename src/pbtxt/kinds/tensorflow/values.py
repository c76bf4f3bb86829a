"""What is known of the tensors that flow along a graph's edges."""

import re
from typing import NamedTuple

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.tensors import Shape, show_shape

_VALUES_SHOWN = 8
_INDEX = re.compile("0|[1-9][0-9]{0,8}")


class Tensor(NamedTuple):
    dtype: int = dtypes.UNKNOWN
    shape: Shape = None
    # The elements of a small integer or boolean tensor, each None if it is unknown.
    value: tuple[int | None, ...] | None = None
    # For a resource or variant, the dtype and shape of what it holds: one for a variable or a list, two for a table.
    handle: tuple[tuple[int, Shape], ...] = ()

    def __str__(self) -> str:
        return dtypes.name(self.dtype) + show_shape(self.shape)

    def with_value(self) -> str:
        if self.value is None or len(self.value) > _VALUES_SHOWN:
            return str(self)
        return f"{self} {{{show_shape(self.value)[1:-1]}}}"


UNKNOWN_TENSOR = Tensor()
# The TF1 loops that a node lies in, from the outermost; None if unknown.
Frame = tuple[bytes, ...] | None


class Outputs:
    """All that a node's consumers can see of it. Equal ones are one object, which makes them cheap keys."""

    __slots__ = ("frame", "names", "tensors")

    def __init__(self, tensors: tuple[Tensor, ...] | None, names: tuple[tuple[str, int], ...], frame: Frame) -> None:
        self.tensors = tensors
        # Each output argument's name and length. A function's argument has one, named "".
        self.names = names
        self.frame = frame

    def select(self, port: int | str) -> list[Tensor] | None:
        """The tensors that a port names, or None if it names none. Only for outputs that are known."""
        assert self.tensors is not None
        if isinstance(port, int):
            return list(self.tensors[port : port + 1]) or None
        start = 0
        for name, length in self.names:
            prefix = f":{name}" if name else ""
            if port == prefix:
                return list(self.tensors[start : start + length])
            index = port.removeprefix(prefix + ":")
            if index != port and _INDEX.fullmatch(index):
                return [self.tensors[start + int(index)]] if int(index) < length else None
            start += length
        return None


# Of a producer that is not there, and of one that a fault keeps us from knowing.
MISSING = Outputs(None, (), None)
UNKNOWN_OUTPUTS = Outputs(None, (), None)

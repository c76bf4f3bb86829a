"""A node's output shapes, from its op's signature or family and from `_output_shapes`."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.call import Call
from pbtxt.kinds.tensorflow.catalogue import BUNDLED, Signature
from pbtxt.kinds.tensorflow.protos import AttrValue
from pbtxt.kinds.tensorflow.shapes import notation
from pbtxt.kinds.tensorflow.shapes.algebra import MAX_RANK, Operation, ShapeError, Undecidable, compatible, merge
from pbtxt.kinds.tensorflow.shapes.table import look_up, was_lenient
from pbtxt.kinds.tensorflow.tensors import Shape, checked_shape, show_shape
from pbtxt.kinds.tensorflow.values import Tensor

_VALUE_RANGES = {dtypes.INT32: range(-(2**31), 2**31), dtypes.INT64: range(-(2**63), 2**63), dtypes.BOOL: range(2)}


@lru_cache(maxsize=4096)
def _is_standard(signature: Signature) -> bool:
    """A custom op may have a standard op's name and other arguments."""
    standard = BUNDLED.get(signature.name)
    if standard is None or standard is signature:
        return standard is not None

    def form(each: Signature) -> object:
        args = [(arg.name, bool(arg.number_attr)) for arg in (*each.op.input_arg, *each.op.output_arg)]
        return args, [each.attrs[name].type for name in signature.attrs if name in standard.attrs]

    return form(signature) == form(standard)


def infer_outputs(
    call: Call, inputs: list[Tensor], declared: list[Tensor], producer_version: int, judge_version: int
) -> list[Tensor]:
    """Raises ShapeError where TensorFlow's shape function would. An op that we do not know keeps unknown shapes.

    `judge_version` is the GraphDef version of the release whose verdict counts.
    """
    if call.problems or call.inputs is None or not call.signature or not _is_standard(call.signature):
        return declared
    # An older release inferred other shapes for this op, and may have recorded them.
    if was_lenient(call.op, "output-shapes", judge_version):
        return declared
    try:
        results = _results(Operation(call, inputs, producer_version))
    except Undecidable:
        return declared
    except ShapeError as error:
        if was_lenient(call.op, error.rule, judge_version):
            return declared
        raise
    inferred = [_typed(result, each.dtype) for result, each in zip(results, declared, strict=False)]
    return inferred + declared[len(inferred) :]


def _results(operation: Operation) -> Sequence[Shape | Tensor]:
    line, family = look_up(operation.op)
    shapes = notation.apply(line, operation) if line else []
    try:
        results = family(operation) if family else []
    except Undecidable:
        return shapes
    if not shapes or not results:
        return shapes or results
    return [_sharper(*pair) for pair in zip_longest(shapes, results[: len(shapes)])]


def _sharper(signed: Shape, result: Shape | Tensor) -> Shape | Tensor:
    """What a signature and a family say of one output together. Where they disagree, the family knows better."""
    return result if isinstance(result, Tensor) or not compatible(signed, result) else merge(signed, result)


def _typed(result: Tensor | tuple[int | None, ...] | None, dtype: int) -> Tensor:
    tensor = result if isinstance(result, Tensor) else Tensor(shape=result)
    shape, value = tensor.shape, tensor.value
    if shape is not None and (len(shape) > MAX_RANK or any(not 0 <= dim < 2**63 for dim in shape if dim)):
        shape = value = None
    if value is not None and (
        dtype not in _VALUE_RANGES or any(each not in _VALUE_RANGES[dtype] for each in value if each)
    ):
        value = None
    return Tensor(dtype, shape, value, tensor.handle)


def sharpened(tensors: list[Tensor], hint: AttrValue, strict: bool = True) -> list[Tensor]:
    """With what an `_output_shapes` attr adds. If `strict`, one that is short, bad or wrong raises ShapeError."""
    try:
        return _sharpened(tensors, hint)
    except ShapeError:
        if strict:
            raise
        return tensors


@lru_cache(maxsize=4096)
def _hinted(attr_value: bytes) -> list[tuple[Shape, str | None]] | None:
    """Each shape of a list, with what is wrong with it. None if the value is not a list of shapes."""
    hint = AttrValue.FromString(attr_value)
    protos = hint.list.shape
    if hint.WhichOneof("value") not in ("list", None) or len(hint.list.ListFields()) > bool(protos):
        return None
    return [checked_shape(proto) for proto in protos]


def _sharpened(tensors: list[Tensor], hint: AttrValue) -> list[Tensor]:
    if (shapes := _hinted(hint.SerializeToString())) is None:
        return tensors
    if len(shapes) < len(tensors):
        raise ShapeError("output-shapes", f"`_output_shapes` has {len(shapes)} shapes for {len(tensors)} outputs")
    result = []
    for index, (tensor, (hinted, problem)) in enumerate(zip(tensors, shapes, strict=False)):
        if problem:
            raise ShapeError("output-shapes", f"`_output_shapes` for output {index} {problem}")
        try:
            shape = merge(tensor.shape, hinted)
        except ShapeError:
            both = f"is {show_shape(hinted)}, but the op gives {show_shape(tensor.shape)}"
            raise ShapeError("output-shapes", f"`_output_shapes` for output {index} {both}") from None
        result.append(tensor if shape == tensor.shape else tensor._replace(shape=shape))
    return result

"""Sources, variables and control flow."""

from pbtxt.kinds.tensorflow import dtypes, tensors
from pbtxt.kinds.tensorflow.shapes.algebra import (
    SMALL,
    Operation,
    ShapeError,
    Undecidable,
    bad_argument,
    common,
    family,
    known,
    merge,
    merge_all,
)
from pbtxt.kinds.tensorflow.tensors import Shape
from pbtxt.kinds.tensorflow.values import Tensor

# The last GraphDef version in which a Placeholder's shape could not be unknown.
_LAST_WITHOUT_UNKNOWN = 21
# Graphs compute shapes with these.
_FOLLOWED = (dtypes.INT32, dtypes.INT64, dtypes.BOOL)


@family("Const HostConst")
def constant(operation: Operation) -> list[Tensor]:
    tensor = operation.attr("value")
    if tensors.shape_problem(tensor.tensor_shape, partial=False):
        raise Undecidable
    values, count = None, tensors.element_count(tensor)
    if tensor.dtype == operation.attrs.get("dtype") and tensor.dtype in _FOLLOWED and count <= SMALL:
        whole = len(tensor.tensor_content) in (0, count * (tensors.element_width(tensor.dtype) or 0))
        values = tensors.values(tensor, count) if whole else None
    return [known(tensors.shape_of_tensor(tensor), None if values is None else map(int, values))]


@family("Placeholder PlaceholderV2 TemporaryVariable Variable VariableV2")
def declared_shape(operation: Operation) -> list[Shape]:
    shape = operation.declared("shape")
    # Before shapes could be unknown, a scalar stood for that.
    is_legacy = operation.op == "Variable" or (
        operation.op == "Placeholder" and operation.producer_version <= _LAST_WITHOUT_UNKNOWN
    )
    return [None if is_legacy and shape == () else shape]


@family("PlaceholderWithDefault EnsureShape")
def checked_shape(operation: Operation) -> list[Shape]:
    shape = operation.declared("shape")
    merged = merge(operation.shape(0), shape)
    return [merged if operation.op == "EnsureShape" else shape]


@family("Identity IdentityN RefIdentity")
def identity(operation: Operation) -> list[Tensor]:
    return list(operation.inputs)


def _passed_on(tensor: Tensor) -> Tensor:
    """Control flow keeps the shape, but the value may differ from one round to the next."""
    return tensor._replace(value=None)


@family("Exit NextIteration RefExit RefNextIteration DestroyTemporaryVariable")
def pass_through(operation: Operation) -> list[Tensor]:
    return [_passed_on(operation.inputs[0])]


@family("Enter RefEnter")
def enter(operation: Operation) -> list[Tensor]:
    keeps_shape = operation.attr("is_constant") or operation.op == "RefEnter"
    return [_passed_on(operation.inputs[0]) if keeps_shape else Tensor(handle=operation.inputs[0].handle)]


@family("RefSwitch Switch")
def switch(operation: Operation) -> list[Tensor]:
    operation.ranked(1, 0)
    return [_passed_on(operation.inputs[0])] * 2


@family("Merge RefMerge")
def merge_branches(operation: Operation) -> list[Shape]:
    return [common(operation.shapes()), ()]


@family("Case If StatelessCase StatelessIf StatelessWhile While _While")
def declared_outputs(operation: Operation) -> list[Shape | Tensor]:
    shapes = operation.all_declared("output_shapes")
    if shapes and len(shapes) != operation.output_count:
        raise bad_argument(f"`output_shapes` has {len(shapes)} shapes for {operation.output_count} outputs")
    if "While" not in operation.op:
        return list(shapes)
    # A resource is the same one after a loop. A list is not: its elements may have become vaguer.
    handles = [each.handle if each.dtype == dtypes.RESOURCE else () for each in operation.inputs]
    return [
        Tensor(shape=shape, handle=handle) for shape, handle in zip(shapes or operation.shapes(), handles, strict=False)
    ]


@family("Assign AssignAdd AssignSub")
def assign(operation: Operation) -> list[Shape]:
    return [merge_all(operation.shapes()) if operation.attrs.get("validate_shape", True) else operation.shape(1)]


@family("VarHandleOp")
def variable_handle(operation: Operation) -> list[Tensor]:
    return [Tensor(shape=(), handle=((operation.attr("dtype"), operation.declared("shape")),))]


def _variable(operation: Operation, index: int = 0) -> Shape:
    """The shape of the variable behind a handle, which must hold the op's `dtype` if it has one."""
    dtype, shape = next(iter(operation.inputs[index].handle), (dtypes.UNKNOWN, None))
    if not dtypes.fits(dtype, operation.attrs.get("dtype", dtypes.UNKNOWN)):
        message = f"the variable holds {dtypes.name(dtype)}, but `dtype` is {dtypes.name(operation.attrs['dtype'])}"
        raise ShapeError("resource-dtype", message)
    return shape


@family("ReadVariableOp")
def read_variable(operation: Operation) -> list[Shape]:
    return [_variable(operation)]


@family("AssignAddVariableOp AssignSubVariableOp AssignVariableOp")
def assign_variable(operation: Operation) -> list[Shape]:
    merge(_variable(operation), operation.shape(1))
    return []


@family("ResourceGather")
def gather_variable(operation: Operation) -> list[Shape]:
    shape, indices, batch_rank = _variable(operation), operation.shape(1), operation.attrs.get("batch_dims", 0)
    if batch_rank < 0 or (shape is not None and len(shape) <= batch_rank):
        raise bad_argument(f"`batch_dims` is {batch_rank}, which leaves the variable no axis to gather along")
    operation.shape(1, least=batch_rank)
    return (
        []
        if shape is None or indices is None
        else [shape[:batch_rank] + indices[batch_rank:] + shape[batch_rank + 1 :]]
    )


@family("VariableShape")
def variable_shape(operation: Operation) -> list[Shape]:
    shape = _variable(operation)
    return [(None if shape is None else len(shape),)]


@family("RestoreV2 SaveV2")
def checkpoint(operation: Operation) -> list[Shape]:
    operation.ranked(0, 0)
    merge_all(
        [
            operation.ranked(1, 1),
            operation.ranked(2, 1),
            (len(operation.inputs) - 3,) if operation.op == "SaveV2" else None,
        ]
    )
    return []

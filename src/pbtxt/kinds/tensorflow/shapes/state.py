"""Sources, variables and control flow."""

from __future__ import annotations

from pbtxt.kinds.tensorflow import dtypes, tensors
from pbtxt.kinds.tensorflow.protos import TensorShapeProto
from pbtxt.kinds.tensorflow.shapes.algebra import (
    MAX_RANK,
    SMALL,
    Operation,
    ShapeError,
    Undecidable,
    bad_argument,
    family,
    join,
    known,
    merge,
    merge_all,
)
from pbtxt.kinds.tensorflow.tensors import Shape
from pbtxt.kinds.tensorflow.values import Tensor

# The last GraphDef version in which a Placeholder's shape could not be unknown.
_LAST_WITHOUT_UNKNOWN = 21


def _declared(proto: TensorShapeProto) -> Shape:
    """A malformed shape has a rule of its own."""
    if tensors.shape_problem(proto, partial=True):
        raise Undecidable
    return tensors.shape_of(proto)


@family("Const HostConst")
def constant(operation: Operation) -> list[Tensor]:
    tensor = operation.attr("value")
    if tensors.shape_problem(tensor.tensor_shape, partial=False):
        raise Undecidable
    values, count = None, tensors.element_count(tensor)
    if tensor.dtype == operation.attrs.get("dtype") and tensor.dtype in (dtypes.INT32, dtypes.INT64) and count <= SMALL:
        whole = len(tensor.tensor_content) in (0, count * (tensors.element_width(tensor.dtype) or 0))
        values = tensors.values(tensor, count) if whole else None
    return [known(tensors.shape_of_tensor(tensor), values)]


@family("Placeholder PlaceholderV2 TemporaryVariable Variable VariableV2")
def declared_shape(operation: Operation) -> list[Shape]:
    shape = _declared(operation.attr("shape"))
    # Before shapes could be unknown, a scalar stood for that.
    is_legacy = operation.op == "Variable" or (
        operation.op == "Placeholder" and operation.producer_version <= _LAST_WITHOUT_UNKNOWN
    )
    return [None if is_legacy and shape == () else shape]


@family("PlaceholderWithDefault EnsureShape")
def checked_shape(operation: Operation) -> list[Shape]:
    shape = _declared(operation.attr("shape"))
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


@family("LoopCond")
def loop_condition(operation: Operation) -> list[Shape]:
    return [operation.ranked(0, 0)]


@family("Merge RefMerge")
def merge_branches(operation: Operation) -> list[Shape]:
    shapes = [shape for shape in operation.shapes() if shape is not None]
    if len(shapes) < len(operation.inputs) or len({len(shape) for shape in shapes}) != 1:
        return [None, ()]
    return [tuple([dims[0] if len(set(dims)) == 1 else None for dims in zip(*shapes, strict=True)]), ()]


@family("Case If StatelessCase StatelessIf StatelessWhile While IteratorGetNext IteratorGetNextSync")
def declared_outputs(operation: Operation) -> list[Shape]:
    protos = operation.attrs.get("output_shapes", [])
    if protos and len(protos) != operation.output_count:
        raise bad_argument(f"`output_shapes` has {len(protos)} shapes for {operation.output_count} outputs")
    return [_declared(proto) for proto in protos] or (operation.shapes() if "While" in operation.op else [])


@family("Assign AssignAdd AssignSub")
def assign(operation: Operation) -> list[Shape]:
    return [merge_all(operation.shapes()) if operation.attrs.get("validate_shape", True) else operation.shape(1)]


@family("VarHandleOp")
def variable_handle(operation: Operation) -> list[Tensor]:
    return [Tensor(shape=(), handle=(operation.attr("dtype"), _declared(operation.attr("shape"))))]


def _variable(operation: Operation, index: int = 0) -> Shape:
    """The shape of the variable behind a handle, which must hold the op's `dtype` if it has one."""
    dtype, shape = operation.inputs[index].handle or (dtypes.UNKNOWN, None)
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


_SERIALIZED_RANKS = {"ParseExample": (1, 1), "ParseExampleV2": (0, 1), "ParseSingleExample": (0, 0)}


@family(" ".join(_SERIALIZED_RANKS))
def parse_examples(operation: Operation) -> list[Shape]:
    """The sparse and dense outputs. Ragged ones, which come last, stay unknown."""
    least, most = _SERIALIZED_RANKS[operation.op]
    batch = operation.ranked(0, most) if least == most else operation.shape(0, least, most)
    for names in (
        ("sparse_types", "Nsparse", "num_sparse", "sparse_keys"),
        ("Tdense", "Ndense", "dense_shapes", "dense_keys"),
    ):
        given = {name: operation.attrs[name] for name in names if name in operation.attrs}
        counts = {name: value if isinstance(value, int) else len(value) for name, value in given.items()}
        if len(set(counts.values())) > 1:
            listed = ", ".join([f"{count} in `{name}`" for name, count in counts.items()])
            raise bad_argument(f"the attrs disagree on the number of features: {listed}")
    count, rank = len(operation.attr("sparse_types")), None if batch is None else len(batch) + 1
    sparse: list[Shape] = [*[(None, rank)] * count, *[(None,)] * count, *[(rank,)] * count]
    return sparse + [join(batch, _declared(each)) for each in operation.attr("dense_shapes")]


_OPTIMIZERS = """
    Adadelta Adagrad AdagradV2 Adam AdaMax AddSign CenteredRMSProp GradientDescent Momentum PowerSign ProximalAdagrad
    ProximalGradientDescent RMSProp Ftrl FtrlV2
"""
_PER_ELEMENT = ("var", "m", "v", "accum", "accum_update", "mg", "ms", "mom", "linear", "grad", "delta")


@family(" ".join([f"Apply{name} ResourceApply{name}" for name in _OPTIMIZERS.split()]) + " ResourceApplyKerasMomentum")
def optimizer(operation: Operation) -> list[Shape]:
    """The variable, its slots and the gradient agree, and the other inputs are scalars."""
    shape = None
    for index, tensor in enumerate(operation.inputs):
        if operation.label(index) not in _PER_ELEMENT:
            # TensorFlow forgets to check the last input of this one.
            operation.shape(
                index, most=MAX_RANK if (operation.label(index), operation.op[-2:]) == ("lr_power", "V2") else 0
            )
        else:
            shape = merge(shape, _variable(operation, index) if tensor.dtype == dtypes.RESOURCE else tensor.shape)
    return [shape]

"""Sources, variables and control flow."""

from __future__ import annotations

from pbtxt.kinds.tensorflow import dtypes, tensors
from pbtxt.kinds.tensorflow.shapes.site import (
    MAX_RANK,
    SMALL,
    ShapeError,
    Site,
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
from pbtxt.schema.pool import Proto


def _declared(proto: Proto) -> Shape:
    """A malformed shape has a rule of its own."""
    if tensors.shape_problem(proto, partial=True):
        raise Undecidable
    return tensors.shape_of(proto)


@family("Const HostConst")
def constant(site: Site) -> list[Tensor]:
    tensor = site.attr("value")
    if tensors.shape_problem(tensor.tensor_shape, partial=False):
        raise Undecidable
    values, count = None, tensors.element_count(tensor)
    if tensor.dtype == site.attrs.get("dtype") and tensor.dtype in (dtypes.INT32, dtypes.INT64) and count <= SMALL:
        whole = len(tensor.tensor_content) in (0, count * (tensors.element_width(tensor.dtype) or 0))
        values = tensors.values(tensor, count) if whole else None
    return [known(tensors.shape_of_tensor(tensor), values)]


@family("Placeholder PlaceholderV2 TemporaryVariable Variable VariableV2")
def declared_shape(site: Site) -> list[Shape]:
    shape = _declared(site.attr("shape"))
    # Before shapes could be unknown, a scalar stood for that.
    is_legacy = site.op == "Variable" or (site.op == "Placeholder" and site.producer_version <= 21)
    return [None if is_legacy and shape == () else shape]


@family("PlaceholderWithDefault EnsureShape")
def checked_shape(site: Site) -> list[Shape]:
    shape = _declared(site.attr("shape"))
    merged = merge(site.shape(0), shape)
    return [merged if site.op == "EnsureShape" else shape]


@family("Identity IdentityN RefIdentity")
def identity(site: Site) -> list[Tensor]:
    return list(site.inputs)


def _passed_on(tensor: Tensor) -> Tensor:
    """Control flow keeps the shape, but the value may differ from one round to the next."""
    return tensor._replace(value=None)


@family("Exit NextIteration RefExit RefNextIteration DestroyTemporaryVariable")
def pass_through(site: Site) -> list[Tensor]:
    return [_passed_on(site.inputs[0])]


@family("Enter RefEnter")
def enter(site: Site) -> list[Tensor]:
    keeps_shape = site.attr("is_constant") or site.op == "RefEnter"
    return [_passed_on(site.inputs[0]) if keeps_shape else Tensor(handle=site.inputs[0].handle)]


@family("RefSwitch Switch")
def switch(site: Site) -> list[Tensor]:
    site.ranked(1, 0)
    return [_passed_on(site.inputs[0])] * 2


@family("LoopCond")
def loop_condition(site: Site) -> list[Shape]:
    return [site.ranked(0, 0)]


@family("Merge RefMerge")
def merge_branches(site: Site) -> list[Shape]:
    shapes = [shape for shape in site.shapes() if shape is not None]
    if len(shapes) < len(site.inputs) or len({len(shape) for shape in shapes}) != 1:
        return [None, ()]
    return [tuple([dims[0] if len(set(dims)) == 1 else None for dims in zip(*shapes, strict=True)]), ()]


@family("Case If StatelessCase StatelessIf StatelessWhile While IteratorGetNext IteratorGetNextSync")
def declared_outputs(site: Site) -> list[Shape]:
    protos = site.attrs.get("output_shapes", [])
    if protos and len(protos) != site.output_count:
        raise bad_argument(f"`output_shapes` has {len(protos)} shapes for {site.output_count} outputs")
    return [_declared(proto) for proto in protos] or (site.shapes() if "While" in site.op else [])


@family("Assign AssignAdd AssignSub")
def assign(site: Site) -> list[Shape]:
    return [merge_all(site.shapes()) if site.attrs.get("validate_shape", True) else site.shape(1)]


@family("VarHandleOp")
def variable_handle(site: Site) -> list[Tensor]:
    return [Tensor(shape=(), handle=(site.attr("dtype"), _declared(site.attr("shape"))))]


def _variable(site: Site, index: int = 0) -> Shape:
    """The shape of the variable behind a handle, which must hold the op's `dtype` if it has one."""
    dtype, shape = site.inputs[index].handle or (dtypes.UNKNOWN, None)
    if not dtypes.fits(dtype, site.attrs.get("dtype", dtypes.UNKNOWN)):
        message = f"the variable holds {dtypes.name(dtype)}, but `dtype` is {dtypes.name(site.attrs['dtype'])}"
        raise ShapeError("resource-dtype", message)
    return shape


@family("ReadVariableOp")
def read_variable(site: Site) -> list[Shape]:
    return [_variable(site)]


@family("AssignAddVariableOp AssignSubVariableOp AssignVariableOp")
def assign_variable(site: Site) -> list[Shape]:
    merge(_variable(site), site.shape(1))
    return []


@family("ResourceGather")
def gather_variable(site: Site) -> list[Shape]:
    shape, indices, batch_rank = _variable(site), site.shape(1), site.attrs.get("batch_dims", 0)
    if batch_rank < 0 or (shape is not None and len(shape) <= batch_rank):
        raise bad_argument(f"`batch_dims` is {batch_rank}, which leaves the variable no axis to gather along")
    site.shape(1, least=batch_rank)
    return (
        []
        if shape is None or indices is None
        else [shape[:batch_rank] + indices[batch_rank:] + shape[batch_rank + 1 :]]
    )


@family("VariableShape")
def variable_shape(site: Site) -> list[Shape]:
    shape = _variable(site)
    return [(None if shape is None else len(shape),)]


@family("RestoreV2 SaveV2")
def checkpoint(site: Site) -> list[Shape]:
    site.ranked(0, 0)
    merge_all([site.ranked(1, 1), site.ranked(2, 1), (len(site.inputs) - 3,) if site.op == "SaveV2" else None])
    return []


_SERIALIZED_RANKS = {"ParseExample": (1, 1), "ParseExampleV2": (0, 1), "ParseSingleExample": (0, 0)}


@family(" ".join(_SERIALIZED_RANKS))
def parse_examples(site: Site) -> list[Shape]:
    """The sparse and dense outputs. Ragged ones, which come last, stay unknown."""
    least, most = _SERIALIZED_RANKS[site.op]
    batch = site.ranked(0, most) if least == most else site.shape(0, least, most)
    for names in (
        ("sparse_types", "Nsparse", "num_sparse", "sparse_keys"),
        ("Tdense", "Ndense", "dense_shapes", "dense_keys"),
    ):
        given = {name: site.attrs[name] for name in names if name in site.attrs}
        counts = {name: value if isinstance(value, int) else len(value) for name, value in given.items()}
        if len(set(counts.values())) > 1:
            listed = ", ".join([f"{count} in `{name}`" for name, count in counts.items()])
            raise bad_argument(f"the attrs disagree on the number of features: {listed}")
    count, rank = len(site.attr("sparse_types")), None if batch is None else len(batch) + 1
    sparse: list[Shape] = [*[(None, rank)] * count, *[(None,)] * count, *[(rank,)] * count]
    return sparse + [join(batch, _declared(each)) for each in site.attr("dense_shapes")]


_OPTIMIZERS = """
    Adadelta Adagrad AdagradV2 Adam AdaMax AddSign CenteredRMSProp GradientDescent Momentum PowerSign ProximalAdagrad
    ProximalGradientDescent RMSProp Ftrl FtrlV2
"""
_PER_ELEMENT = ("var", "m", "v", "accum", "accum_update", "mg", "ms", "mom", "linear", "grad", "delta")


@family(" ".join([f"Apply{name} ResourceApply{name}" for name in _OPTIMIZERS.split()]) + " ResourceApplyKerasMomentum")
def optimizer(site: Site) -> list[Shape]:
    """The variable, its slots and the gradient agree, and the other inputs are scalars."""
    shape = None
    for index, tensor in enumerate(site.inputs):
        if site.label(index) not in _PER_ELEMENT:
            # TensorFlow forgets to check the last input of this one.
            site.shape(index, most=MAX_RANK if (site.label(index), site.op[-2:]) == ("lr_power", "V2") else 0)
        else:
            shape = merge(shape, _variable(site, index) if tensor.dtype == dtypes.RESOURCE else tensor.shape)
    return [shape]

"""Tensor lists, tensor arrays and lookup tables, whose handles carry the shapes of what they hold."""

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.shapes.algebra import (
    Operation,
    bad_argument,
    family,
    join,
    merge,
    merge_all,
)
from pbtxt.kinds.tensorflow.tensors import Shape
from pbtxt.kinds.tensorflow.values import Tensor


def _held(operation: Operation, index: int = 0) -> Shape:
    """The shape of a list's or an array's elements."""
    dtype, shape = next(iter(operation.inputs[index].handle), (dtypes.UNKNOWN, None))
    return shape if dtypes.fits(dtype, operation.attrs.get("element_dtype", dtypes.UNKNOWN)) else None


def _element_shape(operation: Operation) -> Shape:
    """From the input or attr of that name. A scalar input stands for an unknown rank."""
    if (index := operation.index("element_shape")) is None:
        return operation.declared("element_shape") if "element_shape" in operation.attrs else None
    shape = operation.shape(index, most=1)
    if shape == () and operation.ints(index) not in (None, [-1]):
        raise bad_argument("a scalar `element_shape` must be -1, for an unknown rank")
    return operation.as_shape(index) if shape else None


def _element(operation: Operation) -> Shape:
    return merge(_held(operation), _element_shape(operation))


def _list_of(operation: Operation, element: Shape) -> Tensor:
    return Tensor(shape=(), handle=((operation.attr("element_dtype"), element),))


@family("EmptyTensorList TensorListReserve TensorListScatter TensorListScatterV2")
def new_list(operation: Operation) -> list[Tensor]:
    return [_list_of(operation, _element_shape(operation))]


@family("TensorListFromTensor TensorListSplit")
def list_from_tensor(operation: Operation) -> list[Tensor]:
    shape, element = operation.shape(0, least=int("Split" in operation.op)), _element_shape(operation)
    operation.require_ranks(lengths=1)
    if shape:
        merge(shape[1:] if operation.op == "TensorListFromTensor" else (None, *shape[1:]), element)
    return [_list_of(operation, element)]


@family("TensorListPushBack TensorListScatterIntoExistingList TensorListSetItem")
def changed_list(operation: Operation) -> list[Tensor]:
    if operation.op == "TensorListSetItem":
        merge(_held(operation), operation.shape(2))
    elif operation.op == "TensorListScatterIntoExistingList":
        operation.shape(1, least=1)
        operation.ranked(2, 1)
    return [_list_of(operation, _held(operation))]


@family("TensorListResize")
def resized_list(operation: Operation) -> list[Tensor]:
    operation.ranked(1, 0)
    return [Tensor(shape=(), handle=operation.inputs[0].handle)]


@family("TensorListConcatLists")
def joined_lists(operation: Operation) -> list[Tensor]:
    element = merge(_held(operation), _held(operation, 1))
    return [_list_of(operation, element)._replace(shape=merge_all(operation.shapes()))]


@family("TensorListPopBack")
def pop(operation: Operation) -> list[Shape | Tensor]:
    return [_list_of(operation, _held(operation)), _held(operation)]


@family("TensorListGetItem")
def list_item(operation: Operation) -> list[Shape]:
    return [_element(operation)]


@family("TensorListGather TensorListStack")
def stacked_list(operation: Operation) -> list[Shape]:
    if operation.op == "TensorListGather":
        return [join(operation.shape(1), _element(operation))]
    count = operation.attr("num_elements")
    return [join((None if count < 0 else count,), _element(operation))]


@family("TensorListConcat TensorListConcatV2")
def concatenated_list(operation: Operation) -> list[Shape]:
    element = _element(operation)
    return [None if element is None else (None, *element[1:]), (None,)]


@family("TensorListElementShape")
def list_element_shape(operation: Operation) -> list[Shape]:
    return [None if (element := _held(operation)) is None else (len(element),)]


@family("TensorListLength")
def list_length(operation: Operation) -> list[Shape]:
    return [()]


@family("TensorArrayV3")
def new_array(operation: Operation) -> list[Tensor]:
    """Unless the elements are said to be alike, their unknown sizes may differ, and TensorFlow keeps nothing."""
    element = operation.declared("element_shape")
    is_kept = operation.attrs.get("identical_element_shapes") or (element is not None and None not in element)
    return [Tensor(shape=(2,), handle=((operation.attr("dtype"), element),) if is_kept else ())]


@family("TensorArrayGradV3")
def gradient_array(operation: Operation) -> list[Tensor]:
    return [Tensor(shape=(2,), handle=operation.inputs[0].handle)]


@family("TensorArrayReadV3")
def array_item(operation: Operation) -> list[Shape]:
    return [_held(operation)]


@family("TensorArrayGatherV3")
def gathered_array(operation: Operation) -> list[Shape]:
    return [join(operation.ranked(1, 1), _held(operation) if operation.inputs[0].handle else _element_shape(operation))]


@family("""
    AnonymousHashTable AnonymousMutableHashTable AnonymousMutableHashTableOfTensors HashTableV2
    MutableHashTableOfTensorsV2 MutableHashTableV2
""")
def new_table(operation: Operation) -> list[Tensor]:
    value = operation.declared("value_shape") if "value_shape" in operation.attrs else ()
    return [Tensor(shape=(), handle=((operation.attr("key_dtype"), ()), (operation.attr("value_dtype"), value)))]


@family("LookupTableFindV2")
def table_values(operation: Operation) -> list[Shape]:
    held = [shape for _, shape in operation.inputs[0].handle]
    return [join(operation.shape(1), held[1])] if len(held) == 2 and held[0] == () else []

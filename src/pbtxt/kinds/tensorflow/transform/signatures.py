"""Keeping a meta graph's signatures true to its graph."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import Any

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.protos import SignatureDef, TensorInfo
from pbtxt.kinds.tensorflow.rules.meta_graphs import tensor_names
from pbtxt.kinds.tensorflow.summary.model import LOADERS_SIGNATURES
from pbtxt.kinds.tensorflow.tensors import Shape, shape_of
from pbtxt.kinds.tensorflow.transform.names import TensorName, tensor_name, tensor_of
from pbtxt.kinds.tensorflow.transform.needs import Needs
from pbtxt.kinds.tensorflow.transform.spelling import shape_text
from pbtxt.message.changes import Append, Change, Remove, Replace
from pbtxt.message.place import Place
from pbtxt.syntax.literals import quote


def _signatures(graph: NodeList) -> Iterator[tuple[Place, SignatureDef]]:
    """The default one comes first."""
    signatures = graph.meta_graph.signature_def
    for name in sorted(signatures, key=lambda name: (name != "serving_default", name in LOADERS_SIGNATURES, name)):
        yield (*graph.held.meta_place, "signature_def", name), signatures[name]


def _tensors(info: TensorInfo) -> list[TensorName]:
    return [tensor_name(name) for _, name in tensor_names(info, ())]


def follow_cut(
    graph: NodeList, gone: Set[str], placeholders: Mapping[TensorName, str], outputs: Sequence[TensorName]
) -> Iterator[Change]:
    """Each signature loses what is gone, and takes the placeholders that it needs. The first takes the new outputs."""
    signatures = list(_signatures(graph))
    served = {each for _, signature in signatures for info in signature.outputs.values() for each in _tensors(info)}
    new_outputs = [each for each in dict.fromkeys(outputs) if each not in served and tensor_of(graph, each).dtype]
    for place, signature in signatures:
        added, new_outputs = ([] if place[-1] in LOADERS_SIGNATURES else new_outputs), []
        stale = [
            (side, key)
            for side in ("inputs", "outputs")
            for key, info in sorted(getattr(signature, side).items())
            if any(each.node in gone for each in _tensors(info))
        ]
        kept = [
            each for key, info in signature.outputs.items() if ("outputs", key) not in stale for each in _tensors(info)
        ]
        if signature.outputs and not kept and not added:
            yield Remove(place)
            continue
        yield from (Remove((*place, "value", side, key)) for side, key in stale)
        needs = Needs(graph, placeholders.keys())
        needs.add([*kept, *added])
        taken = {each for info in signature.inputs.values() for each in _tensors(info)}
        for side, tensors in [("inputs", sorted(needs.reached - taken)), ("outputs", added)]:
            keys = {key for key in getattr(signature, side) if (side, key) not in stale}
            for tensor in tensors:
                yield Append((*place, "value"), f"{side} {_entry(graph, tensor, placeholders.get(tensor), keys)}")


def _entry(graph: NodeList, tensor: TensorName, placeholder: str | None, keys: set[str]) -> str:
    """Under a key that Python can pass as a keyword, which joins `keys`."""
    key = re.sub(r"\W", "_", str(tensor) if tensor.port else tensor.node)
    while key in keys:
        key += "_"
    keys.add(key)
    name, known = f"{placeholder}:0" if placeholder else str(tensor), tensor_of(graph, tensor)
    dtype = dtypes.ENUM_NAMES[dtypes.base(known.dtype)]
    info = f"name: {quote(name)} dtype: {dtype} tensor_shape {shape_text(known.shape)}"
    return f"{{ key: {quote(key)} value {{ {info} }} }}"


def follow_shapes(graph: NodeList, new_shape: Callable[[TensorName, Shape], Shape]) -> Iterator[Change]:
    """`new_shape` is given each tensor of a signature, with the shape that is recorded there."""
    for place, signature in _signatures(graph):
        for side in ("inputs", "outputs"):
            for key, info in sorted(getattr(signature, side).items()):
                if not info.name or not info.HasField("tensor_shape"):
                    continue
                old = shape_of(info.tensor_shape)
                if (new := new_shape(tensor_name(info.name), old)) != old:
                    yield Replace((*place, "value", side, key, "value", "tensor_shape"), shape_text(new))
                    if side == "inputs":
                        yield from _follow_in_objects(graph, tensor_name(info.name).node, key, new)


def _follow_in_objects(graph: NodeList, placeholder: str, key: str, shape: Shape) -> Iterator[Change]:
    """Python's loader skips the graph, and calls the signature's function as the object graph describes it."""
    objects: Any = graph.meta_graph.object_graph_def
    top = (*graph.held.meta_place, "object_graph_def")
    called = {name for node in graph.nodes if placeholder in node.sources for name in node.spec.mentions}
    inputs = [
        (
            (*top, "concrete_functions", name, "value", "canonicalized_input_signature"),
            function.canonicalized_input_signature,
        )
        for name, function in sorted(objects.concrete_functions.items())
        if name in called
    ]
    for index, each in enumerate(objects.nodes):
        if (bare := each.bare_concrete_function).concrete_function_name in called:
            place = (*top, "nodes", index, "bare_concrete_function", "function_spec", "input_signature")
            inputs.append((place, bare.function_spec.input_signature))
    for place, value in inputs:
        yield from (Replace((*found, "shape"), shape_text(shape)) for found in _specs_named(key, value, place))


def _specs_named(name: str, value: Any, place: Place) -> Iterator[Place]:
    """In a StructuredValue."""
    kind = value.WhichOneof("kind")
    if kind == "tensor_spec_value" and value.tensor_spec_value.name == name:
        yield (*place, kind)
    elif kind in ("tuple_value", "list_value"):
        for index, each in enumerate(getattr(value, kind).values):
            yield from _specs_named(name, each, (*place, kind, "values", index))
    elif kind == "dict_value":
        for key, each in sorted(value.dict_value.fields.items()):
            yield from _specs_named(name, each, (*place, kind, "fields", key, "value"))

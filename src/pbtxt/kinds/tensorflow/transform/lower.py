"""Making a graph loadable by an older release, without changing what it computes."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from google.protobuf.message import Message

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.attrs import same_value
from pbtxt.kinds.tensorflow.call import Call
from pbtxt.kinds.tensorflow.catalogue import BUNDLED, Catalogue
from pbtxt.kinds.tensorflow.containers import without_nodes
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.provenance import LABELS
from pbtxt.kinds.tensorflow.releases import Release, releases
from pbtxt.kinds.tensorflow.rules.ops import arguments
from pbtxt.kinds.tensorflow.transform.spelling import attr_text
from pbtxt.message.changes import Append, Change, Remove, Replace
from pbtxt.message.place import Place
from pbtxt.syntax.literals import quote


class _Older(NamedTuple):
    """An op that takes the same inputs, and gives the same outputs under the same names, if `is_same` says so."""

    op: str
    is_same: Callable[[Evaluation], bool] = lambda _: True
    # Each of its attrs that the newer op has under another name.
    attrs: tuple[tuple[str, str], ...] = ()


def _needs_no_alignment(evaluation: Evaluation) -> bool:
    """The older ops align every diagonal to the left, and a single one is not aligned at all."""
    position = 2 if evaluation.call.op == "MatrixSetDiagV3" else 1
    band = evaluation.tensors[position].value if evaluation.inputs_fit else None
    is_single = band is not None and None not in band and len(set(band)) == 1
    return is_single or evaluation.call.values.get("align") == b"LEFT_LEFT"


def _has_one_dtype(evaluation: Evaluation) -> bool:
    types = {evaluation.call.values.get(name) for name in ("Ta", "Tb", "Tout")}
    return len(types) == 1 and None not in types


_OLDER_OPS = {
    "BatchMatMulV3": _Older("BatchMatMulV2", _has_one_dtype, (("T", "Tout"),)),
    "CheckNumericsV2": _Older("CheckNumerics"),
    "MatrixDiagV3": _Older("MatrixDiagV2", _needs_no_alignment),
    "MatrixDiagPartV3": _Older("MatrixDiagPartV2", _needs_no_alignment),
    "MatrixSetDiagV3": _Older("MatrixSetDiagV2", _needs_no_alignment),
    # They differ only in their gradients.
    "QuantizeAndDequantizeV4": _Older("QuantizeAndDequantizeV2"),
    "StatelessCase": _Older("Case"),
}
# They give nothing, and only tune how memory is used.
_IDLE_OPS = ("DisableCopyOnRead",)
# The release that brought each field. An older one skips it in binary, and refuses it in text.
_NODE_FIELDS = {"experimental_type": "2.7"}
_FUNCTION_FIELDS = {"resource_arg_unique_id": "2.2"}
_SIGNATURE_FIELDS = {"is_distributed_communication": "2.6"}
_ARG_FIELDS = {"handle_data": "2.5", "experimental_full_type": "2.6"}
_LIBRARY_FIELDS = {"registered_gradients": "2.6"}
_GRAPH_FIELDS = {"debug_info": "2.14"}


def lower(top: NodeList, target: Release) -> Iterator[Change]:
    """What cannot be lowered is left, for the check under that target to name."""
    catalogue, older_names = Catalogue(target=target), list(releases())
    newer = set(older_names[older_names.index(target.name) + 1 :])

    def newer_fields(message: Message, table: dict[str, str], place: Place = ()) -> list[Change]:
        return [Remove((*place, field.name)) for field, _ in message.ListFields() if table.get(field.name) in newer]

    @cache
    def in_node(evaluation: Evaluation) -> list[Change]:
        return [*_lowered(evaluation, catalogue), *newer_fields(evaluation.call.spec.to_proto(), _NODE_FIELDS)]

    whole = without_nodes(top.held.data)
    yield from newer_fields(whole, _GRAPH_FIELDS, top.owner)
    yield from newer_fields(whole.library, _LIBRARY_FIELDS, (*top.owner, "library"))
    for nodes in top.with_functions():
        body = top.graph.alone(nodes.function) if nodes.function else nodes.body
        for index, _, evaluation in body.where(in_node):
            yield from (each._replace(place=nodes.place_of(index, *each.place)) for each in in_node(evaluation))
        if nodes.function:
            signature, place = nodes.function.proto.signature, (*nodes.owner, "signature")
            yield from newer_fields(nodes.function.proto, _FUNCTION_FIELDS, nodes.owner)
            yield from newer_fields(signature, _SIGNATURE_FIELDS, place)
            for at, arg in arguments(signature):
                yield from newer_fields(arg, _ARG_FIELDS, (*place, *at))


def _lowered(evaluation: Evaluation, target: Catalogue) -> Iterator[Change]:
    """Places start from the node."""
    call = evaluation.call
    if (newest := BUNDLED.get(call.op)) is None or (call.signature and not call.signature.is_stock):
        return
    if call.signature is None:
        # The graph is already held to the target, which lacks the op.
        evaluation = Evaluation(call := Call(call.spec, newest, call.budget), evaluation.ports, evaluation.producers)
    if call.op in _IDLE_OPS and target.get(call.op) is None:
        yield Replace(("op",), '"NoOp"')
        yield from (Remove(("input", position)) for position in evaluation.positions)
        return
    signature, older = target.get(call.op), _OLDER_OPS.get(call.op)
    spent: set[str] = set()
    if signature is None and older and older.is_same(evaluation) and (signature := target.get(older.op)):
        yield Replace(("op",), quote(older.op))
        for name, source in older.attrs:
            yield Append((), attr_text(name, f"type: {dtypes.ENUM_NAMES[call.values[source]]}"))
        spent = {"Ta", "Tb", "Tout", "align"}
    defaults = dict(newest.defaults)
    for name, value in call.spec.attrs.items():
        if signature and name in newest.attrs and name not in signature.attrs:
            is_default = name in defaults and same_value(value, defaults[name])
            if is_default or name in spent or (call.op, name) in LABELS:
                yield Remove(("attr", name))

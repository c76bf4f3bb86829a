"""Hovers and inlay hints for ops, attrs, inputs and tensors."""

from collections.abc import Iterator
from itertools import islice

from pbtxt.ide.hover import MOST_HINTS
from pbtxt.ide.markup import block, code, paragraphs
from pbtxt.kinds.tensorflow import opencv, tensors
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.catalogue import BUNDLED, Signature, show_arg, show_attr
from pbtxt.kinds.tensorflow.editor.snapshot import GraphSnapshot
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.graph import resolve
from pbtxt.kinds.tensorflow.nodes import split_input
from pbtxt.kinds.tensorflow.protos import OpDef, TensorProto
from pbtxt.kinds.tensorflow.provenance import since_when
from pbtxt.kinds.tensorflow.shapes.table import described
from pbtxt.syntax.view import SyntaxNode

_REFERENCE = "https://www.tensorflow.org/api_docs/python/tf/raw_ops/"
_HOLDERS = ("MetaGraphDef", "GraphDef", "FunctionDefLibrary", "FunctionDef")
_VALUES_SHOWN = 16
_OUTPUTS_SHOWN = 20
_TENSORS_SHOWN = 8


def on_value(snapshot: GraphSnapshot, node: SyntaxNode) -> str:
    owner, message = snapshot.type_name(node.owner), node.owner
    assert message
    if (owner, node.name) in (("NodeDef", "op"), ("NameAttrList", "name")):
        signature = snapshot.signature(node.scalar(), node)
        return _op(snapshot, signature) if signature else ""
    if (owner, node.name) == ("NodeDef.AttrEntry", "key") and message.owner:
        signature = snapshot.signature(message.owner.text_of("op"), node)
        attr = signature.attrs.get(node.scalar()) if signature else None
        if signature is None or attr is None:
            return ""
        return paragraphs(block(show_attr(attr)), _age(signature, attr.name), snapshot.attr_prose(signature, attr))
    if owner == "NodeDef" and node.name in ("name", "input") and (evaluated := _evaluated(snapshot, message)):
        return _outputs(evaluated[1]) if node.name == "name" else _input(snapshot, node, *evaluated)
    return on_tensor(snapshot, node)


def _op(snapshot: GraphSnapshot, signature: Signature) -> str:
    is_public = BUNDLED.get(signature.name) and signature.name[0] != "_" and signature.name not in opencv.OWN_OPS
    link = f"[TensorFlow reference]({_REFERENCE}{signature.name})" if is_public else ""
    return paragraphs(block(described(signature)), _age(signature), snapshot.op_prose(signature), link)


def _age(signature: Signature, attr: str = "") -> str:
    since = since_when(signature.name, attr) if signature.is_stock else ""
    return since and f"In TensorFlow {since}."


def _evaluated(snapshot: GraphSnapshot, node: SyntaxNode) -> tuple[Body, Evaluation] | None:
    body, index = snapshot.body_at(node), node.rank() if node.parent else 0
    return (body, body.evaluations[index]) if body and index < len(body.evaluations) else None


def _outputs(evaluation: Evaluation) -> str:
    pairs = zip(evaluation.typed.outputs or (), evaluation.outputs.tensors or (), strict=False)
    lines = [
        f"{index} {slot.label}: {tensor.with_value()}"
        for index, (slot, tensor) in enumerate(islice(pairs, _OUTPUTS_SHOWN))
    ]
    return block("\n".join([evaluation.call.op, *lines]))


def _slots(evaluation: Evaluation, position: int) -> list[tuple[str, str, OpDef.ArgDef | None]]:
    """What an input carries: for each tensor its argument's label, its type, and the argument."""
    slots = evaluation.slots or evaluation.typed.inputs or []
    found = []
    for at in [at for at, each in enumerate(evaluation.positions[:MOST_HINTS]) if each == position]:
        slot, tensor = slots[at] if at < len(slots) else None, evaluation.tensors[at]
        tensor = tensor._replace(dtype=tensor.dtype or (slot.dtype if slot else 0))
        found.append((slot.label if slot else "", str(tensor) if tensor.dtype else "", slot.arg if slot else None))
    return found


def _input(snapshot: GraphSnapshot, node: SyntaxNode, body: Body, evaluation: Evaluation) -> str:
    text = node.scalar()
    source, _ = split_input(text, body.function is not None)
    producer = body.evaluations[body.index[source]].call if source in body.index else None
    carried = ", ".join([each.with_value() for each in (resolve(body, text)[1] or [])[:_TENSORS_SHOWN]])
    origin = "an argument" if source in body.arguments else ""
    origin = f"from {code(producer.op)} node {code(source)}" if producer else origin
    constant = producer.values.get("value") if producer and producer.op == "Const" else None
    carried = tensors.describe(constant, _VALUES_SHOWN) if isinstance(constant, TensorProto) and carried else carried
    parts = [block(carried) if carried else "A control input" if text[:1] == "^" else "", origin]
    for _, _, arg in _slots(evaluation, node.rank())[:1]:
        if arg is not None and evaluation.call.signature:
            parts += [f"as {code(show_arg(arg))}", snapshot.attr_prose(evaluation.call.signature, arg)]
    return paragraphs(*parts)


def on_tensor(snapshot: GraphSnapshot, node: SyntaxNode) -> str:
    tensor = snapshot.enclosing(node, "TensorProto")
    if tensor is None or node.name in ("dtype", "tensor_shape") or (node is not tensor and node.owner is not tensor):
        return ""
    proto = snapshot.message_at(tensor)
    return block(tensors.describe(proto, _VALUES_SHOWN))


def hints(snapshot: GraphSnapshot, message: SyntaxNode, start: int, end: int) -> Iterator[tuple[int, str]]:
    """After each data input: its argument's name, dtype and shape."""
    body, index = None, 0
    for child in message.messages_between(start, end):
        name = snapshot.type_name(child)
        if name != "NodeDef":
            yield from hints(snapshot, child, start, end) if name in _HOLDERS else ()
            continue
        body, index = (body, index + 1) if body else (snapshot.body_at(child), child.rank())
        for position, each in enumerate(child.all("input")) if body and index < len(body.evaluations) else ():
            assert body
            for label, kind, _ in _slots(body.evaluations[index], position)[:1]:
                if (label or kind) and start <= each.value_end <= end:
                    yield each.value_end, ": ".join(filter(None, [label, kind]))

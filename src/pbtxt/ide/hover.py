"""Hovers and inlay hints."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from pbtxt.ide import markup
from pbtxt.ide.markup import block, code, paragraphs, prose
from pbtxt.ide.snapshot import Snapshot, Span
from pbtxt.kinds.tensorflow import opencv, tensors
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.catalogue import BUNDLED, Signature, show_arg, show_attr
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.graph import resolve
from pbtxt.kinds.tensorflow.nodes import split_input
from pbtxt.message import fields as field_types
from pbtxt.schema.pool import Proto, is_required
from pbtxt.schema.sources import declaration
from pbtxt.syntax.view import SyntaxNode

_REFERENCE = "https://www.tensorflow.org/api_docs/python/tf/raw_ops/"
_HOLDERS = ("MetaGraphDef", "GraphDef", "FunctionDefLibrary", "FunctionDef")
_MOST_HINTS = 3000
_VALUES_SHOWN = 16


def hover(snapshot: Snapshot, offset: int) -> tuple[str, Span] | None:
    """Markdown, and the text that it is about."""
    path = snapshot.path_to(offset)
    text, span = "", (offset, offset)
    if path and offset <= path[-1].name_end and path[-1].item.name:
        text, span = _on_name(snapshot, path[-1]), (path[-1].name_start, path[-1].name_end)
    elif path and not path[-1].is_block and offset >= path[-1].value_start:
        text, span = _on_value(snapshot, path[-1]), (path[-1].value_start, path[-1].value_end)
    if snapshot.text.find("\n", 0, offset) < 0:
        descriptor = snapshot.choice.descriptor
        chosen = f"This file is {code(descriptor.full_name)}" if descriptor else "No schema applies to this file"
        text = paragraphs(text, f"{chosen}, because {snapshot.choice.reason}.")
    return (text, span) if text else None


def _on_name(snapshot: Snapshot, node: SyntaxNode) -> str:
    field = snapshot.field_of(node)
    if field is None:
        return ""
    label = "repeated " if field.repeated and not field.is_map else "required " * is_required(field.descriptor)
    default = field.descriptor.default_value if field.descriptor.has_default_value else None
    default = field.enum_names.get(default) if field.type == field_types.ENUM and default is not None else default
    head = f"{label}{field.type_name} {field.name} = {field.number}" + f" [default = {default}]" * (default is not None)
    own = declaration(snapshot.choice.schema, field.descriptor)
    of_type = declaration(snapshot.choice.schema, field.descriptor.message_type) if field.is_message else None
    comments = [prose(each.comment) for each in (own, of_type) if each]
    return paragraphs(_tensor(snapshot, node), block(head), "Deprecated." * field.is_deprecated, *comments)


def _on_value(snapshot: Snapshot, node: SyntaxNode) -> str:
    owner, message = snapshot.type_name(node.owner), node.owner
    assert message
    if (owner, node.name) in (("NodeDef", "op"), ("NameAttrList", "name")):
        signature = snapshot.signature(node.scalar(), node)
        return _op(snapshot, signature) if signature else ""
    if (owner, node.name) == ("NodeDef.AttrEntry", "key") and message.owner:
        signature = snapshot.signature(message.owner.text_of("op"), node)
        attr = signature.attrs.get(node.scalar()) if signature else None
        return (
            paragraphs(block(show_attr(attr)), markup.attr_prose(snapshot, signature, attr))
            if signature and attr
            else ""
        )
    if owner == "NodeDef" and node.name in ("name", "input") and (evaluated := _evaluated(snapshot, message)):
        return _outputs(evaluated[1]) if node.name == "name" else _input(snapshot, node, *evaluated)
    field = snapshot.field_of(node)
    if (
        field
        and field.type == field_types.ENUM
        and (value := field.descriptor.enum_type.values_by_name.get(node.scalar()))
    ):
        found = declaration(snapshot.choice.schema, value, field.descriptor.enum_type)
        return paragraphs(
            block(f"{field.type_name}.{value.name} = {value.number}"), prose(found.comment) if found else ""
        )
    return _tensor(snapshot, node)


def _op(snapshot: Snapshot, signature: Signature) -> str:
    is_public = BUNDLED.get(signature.name) and signature.name[0] != "_" and signature.name not in opencv.OWN_OPS
    link = f"[TensorFlow reference]({_REFERENCE}{signature.name})" if is_public else ""
    return paragraphs(block(signature.describe()), markup.op_prose(snapshot, signature), link)


def _evaluated(snapshot: Snapshot, node: SyntaxNode) -> tuple[Body, Evaluation] | None:
    body, index = snapshot.body_at(node), node.rank() if node.parent else 0
    return (body, body.evaluations[index]) if body and index < len(body.evaluations) else None


def _outputs(evaluation: Evaluation) -> str:
    pairs = zip(evaluation.typed.outputs or (), evaluation.outputs.tensors or (), strict=False)
    lines = [f"{index} {slot.label}: {tensor.with_value()}" for index, (slot, tensor) in enumerate(islice(pairs, 20))]
    return block("\n".join([evaluation.call.op, *lines]))


def _slots(evaluation: Evaluation, position: int) -> list[tuple[str, str, Proto | None]]:
    """What an input carries: for each tensor its argument's label, its type, and the argument."""
    slots = evaluation.slots or evaluation.typed.inputs or []
    found = []
    for at in [at for at, each in enumerate(evaluation.positions[:_MOST_HINTS]) if each == position]:
        slot, tensor = slots[at] if at < len(slots) else None, evaluation.tensors[at]
        tensor = tensor._replace(dtype=tensor.dtype or (slot.dtype if slot else 0))
        found.append((slot.label if slot else "", str(tensor) if tensor.dtype else "", slot.arg if slot else None))
    return found


def _input(snapshot: Snapshot, node: SyntaxNode, body: Body, evaluation: Evaluation) -> str:
    text = node.scalar()
    source, _ = split_input(text, body.function is not None)
    producer = body.evaluations[body.index[source]].call if source in body.index else None
    carried = ", ".join([each.with_value() for each in (resolve(body, text)[1] or [])[:8]])
    origin = f"from {code(producer.op)} node {code(source)}" if producer else "an argument" * (source in body.arguments)
    constant = producer.values.get("value") if producer and producer.op == "Const" else None
    carried = tensors.describe(constant, _VALUES_SHOWN) if hasattr(constant, "tensor_shape") and carried else carried
    parts = [block(carried) if carried else "A control input" * (text[:1] == "^"), origin]
    for _, _, arg in _slots(evaluation, node.rank())[:1]:
        if arg is not None and evaluation.call.signature:
            parts += [f"as {code(show_arg(arg))}", markup.attr_prose(snapshot, evaluation.call.signature, arg)]
    return paragraphs(*parts)


def _tensor(snapshot: Snapshot, node: SyntaxNode) -> str:
    tensor = snapshot.enclosing(node, "TensorProto")
    if tensor is None or node.name in ("dtype", "tensor_shape") or (node is not tensor and node.owner is not tensor):
        return ""
    proto = snapshot.message_at(tensor)
    return block(tensors.describe(proto, _VALUES_SHOWN))


def inlay_hints(snapshot: Snapshot, start: int, end: int) -> list[tuple[int, str]]:
    """After each data input: its argument's name, dtype and shape."""
    return list(islice(_hints(snapshot, snapshot.root, start, end), _MOST_HINTS))


def _hints(snapshot: Snapshot, message: SyntaxNode, start: int, end: int) -> Iterator[tuple[int, str]]:
    body, index = None, 0
    for child in message.messages_between(start, end):
        name = snapshot.type_name(child)
        if name != "NodeDef":
            yield from _hints(snapshot, child, start, end) if name in _HOLDERS else ()
            continue
        body, index = (body, index + 1) if body else (snapshot.body_at(child), child.rank())
        for position, each in enumerate(child.all("input")) if body and index < len(body.evaluations) else ():
            assert body
            for label, kind, _ in _slots(body.evaluations[index], position)[:1]:
                if (label or kind) and start <= each.value_end <= end:
                    yield each.value_end, ": ".join(filter(None, [label, kind]))

"""Completion of ops, attrs and their values."""

from collections.abc import Iterator
from functools import lru_cache

from pbtxt.ide.completion import enum_values
from pbtxt.ide.cursor import Cursor, line_before
from pbtxt.ide.items import LIMIT, Completion, Parts, best, matching, string_at, strings
from pbtxt.kinds.tensorflow import attrs, dtypes
from pbtxt.kinds.tensorflow.catalogue import Catalogue, Signature, show_attr
from pbtxt.kinds.tensorflow.editor import snippets
from pbtxt.kinds.tensorflow.editor.draft import Draft
from pbtxt.kinds.tensorflow.editor.input_completion import tensor_items
from pbtxt.kinds.tensorflow.editor.snapshot import GraphSnapshot
from pbtxt.kinds.tensorflow.protos import OpDef
from pbtxt.kinds.tensorflow.rules.ops import REFERENCES
from pbtxt.message.fields import FieldInfo
from pbtxt.syntax.tree import Block
from pbtxt.syntax.view import SyntaxNode

# Before anything is typed, and among equally good matches, these come first.
_COMMON_OPS = (
    "Placeholder Const Identity MatMul Conv2D BiasAdd Relu AddV2 Add Mul Sub Reshape MaxPool AvgPool Softmax ConcatV2 "
    "Sigmoid Tanh Mean Sum Cast Transpose Squeeze Pad FusedBatchNormV3 DepthwiseConv2dNative Relu6 NoOp"
)
_DEVICES = ("/device:CPU:0", "/device:GPU:0")
# Who types all of an old op's name most likely wants the one that TensorFlow writes today.
_SUCCESSORS = {"Concat": "ConcatV2", "FusedBatchNorm": "FusedBatchNormV3", "Gather": "GatherV2", "TopK": "TopKV2"}


def values(snapshot: GraphSnapshot, cursor: Cursor, field: FieldInfo) -> list[Completion] | None:
    """None where we have no more to offer than the schema does."""
    if (items := _in_graph(snapshot, cursor, field)) is not None:
        return items
    if snapshot.type_name(cursor.message).startswith("OpDef.") and (
        choices := list(_op_list_strings(snapshot, cursor, field))
    ):
        return strings(cursor, choices)
    if field.type_name != "tensorflow.DataType" or cursor.quote:
        return None
    items = sorted(enum_values(snapshot, field), key=lambda item: not dtypes.is_plain(field.enum_numbers[item.label]))
    return best(items, cursor.prefix)


def _op_list_strings(snapshot: GraphSnapshot, cursor: Cursor, field: FieldInfo) -> Iterator[str]:
    op = snapshot.enclosing(cursor.message, "OpDef")
    if field.descriptor.full_name == "tensorflow.OpDef.AttrDef.type":
        yield from attrs.TYPES
    elif op and field.name in REFERENCES:
        yield from (attr.text_of("name") for attr in op.all("attr") if attr.text_of("type") == REFERENCES[field.name])
    elif op and field.descriptor.full_name == "tensorflow.OpDef.AttrDef.name":
        declared = {attr.text_of("name") for attr in op.all("attr")} - {cursor.prefix}
        args = [*op.all("input_arg"), *op.all("output_arg")]
        yield from (name for arg in args for key in REFERENCES if (name := arg.text_of(key)) and name not in declared)


def _in_graph(snapshot: GraphSnapshot, cursor: Cursor, field: FieldInfo) -> list[Completion] | None:
    name, owner = field.name, snapshot.type_name(cursor.message)
    graph, node = snapshot.graph_at(cursor.message), snapshot.enclosing(cursor.message, "NodeDef")
    if (owner, name) in (("NameAttrList", "name"), ("GradientDef", "function_name"), ("GradientDef", "gradient_func")):
        functions = graph.scope.functions.values() if graph else ()
        return best(
            [Completion(f.name, "op", [string_at(cursor, f.name)], f.one_line()) for f in functions], cursor.prefix
        )
    if (owner, name) in (("NodeDef", "input"), ("FunctionDef.RetEntry", "value"), ("TensorInfo", "name")):
        return tensor_items(snapshot, cursor, Draft(snapshot, node) if node else None)
    if (owner, name) == ("FunctionDef.RetEntry", "key"):
        return strings(cursor, _unreturned(snapshot, cursor.message))
    if (owner, name) == ("NodeDef", "device"):
        body = snapshot.body_at(cursor.message)
        used = [each.call.spec.device for each in body.distinct] if body else []
        return strings(cursor, [each for each in [*used, *_DEVICES] if each not in ("", cursor.prefix)])
    if node is None:
        return None
    draft = Draft(snapshot, node)
    if (owner, name) == ("NodeDef", "op"):
        return _ops(snapshot, cursor, draft)
    if (owner, name) == ("NodeDef.AttrEntry", "key"):
        return best(
            [_attr_key(snapshot, cursor, draft, each) for each in draft.unset_attrs(cursor.message)], cursor.prefix
        )
    if (owner, name) == ("AttrValue", "placeholder") and draft.body and draft.body.function:
        return strings(cursor, draft.body.function.signature.attrs)
    definition = _definition(snapshot, cursor.message, draft)
    return _attr_values(cursor, draft, definition, name) if definition else None


def _unreturned(snapshot: GraphSnapshot, entry: SyntaxNode) -> list[str]:
    """The outputs of a function for which it has no `ret`, other than the entry that is being typed."""
    function = snapshot.enclosing(entry, "FunctionDef")
    signature = function.get("signature") if function else None
    if function is None or signature is None:
        return []
    taken = {each.text_of("key") for each in function.all("ret") if each.start != entry.start}
    return [name for arg in signature.all("output_arg") if (name := arg.text_of("name")) and name not in taken]


def _attr_values(cursor: Cursor, draft: Draft, definition: OpDef.AttrDef, field: str) -> list[Completion] | None:
    if field != attrs.field_for(definition.type) or field not in ("type", "s"):
        return None
    if field == "s":
        choices = [*filter(None, [definition.default_value.s]), *(attrs.allowed(definition) or [])]
        return strings(cursor, [each.decode(errors="replace") for each in choices])
    names = [] if cursor.quote else [dtypes.ENUM_NAMES[each] for each in draft.dtype_choices(definition)]
    return best([Completion(each, "enum", [each]) for each in names], cursor.prefix)


def _definition(snapshot: GraphSnapshot, message: SyntaxNode, draft: Draft) -> OpDef.AttrDef | None:
    """Of the attr whose value, or whose value's list, a message is."""
    value = message.owner if snapshot.type_name(message) == "AttrValue.ListValue" else message
    entry = value.owner if value else None
    if entry is None or snapshot.type_name(entry) != "NodeDef.AttrEntry" or draft.signature is None:
        return None
    return draft.signature.attrs.get(entry.text_of("key"))


def likely_fields(snapshot: GraphSnapshot, cursor: Cursor) -> list[str]:
    node = snapshot.enclosing(cursor.message, "NodeDef")
    if node is None:
        return []
    draft = Draft(snapshot, node)
    if node is cursor.message:
        is_fed = draft.signature and len(draft.inputs) >= len(draft.arguments(0))
        return ["name", "op", *(["attr", "input"] if is_fed else ["input", "attr"])]
    if (definition := _definition(snapshot, cursor.message, draft)) is None:
        return []
    wants_list = attrs.is_list(definition.type) and snapshot.type_name(cursor.message) == "AttrValue"
    return ["list" if wants_list else attrs.field_for(definition.type) or ""]


def with_attr_entries(snapshot: GraphSnapshot, cursor: Cursor, fields: list[Completion]) -> list[Completion]:
    """Among a node's fields, each unset attr as a whole entry. Required ones go before the bare `attr`."""
    draft = Draft(snapshot, cursor.message)
    labels = [item.label for item in fields]
    unset = [each for each in draft.unset_attrs() if each.name not in labels]
    entries = [_attr_item(snapshot, draft, each, snippets.attr_entry(draft, each)) for each in unset]
    required = sum(not each.HasField("default_value") for each in unset)
    at = labels.index("attr")
    return [*fields[:at], *entries[:required], fields[at], *entries[required:], *fields[at + 1 :]]


def _attr_item(snapshot: GraphSnapshot, draft: Draft, definition: OpDef.AttrDef, parts: Parts) -> Completion:
    assert draft.signature
    detail = show_attr(definition).partition(": ")[2]
    detail = f"attr: {detail}" if definition.HasField("default_value") else f"required attr: {detail}"
    return Completion(definition.name, "attr", parts, detail, snapshot.attr_prose(draft.signature, definition))


def _attr_key(snapshot: GraphSnapshot, cursor: Cursor, draft: Draft, definition: OpDef.AttrDef) -> Completion:
    entry = cursor.message
    parts: Parts = [string_at(cursor, definition.name)]
    if not entry.get("value") and "value" not in snapshot.text[cursor.end : cursor.end + len('" value')]:
        parts += [_separator(snapshot, cursor), *snippets.attr_value(draft, definition)]
        assert isinstance(entry.field, Block)
        parts += [] if entry.field.closer or "\n" in entry.field.opener else [" }"]
    return _attr_item(snapshot, draft, definition, parts)


def _separator(snapshot: GraphSnapshot, cursor: Cursor) -> str:
    """A line break if the field that is being typed starts its line."""
    start = cursor.node.name_start if cursor.node else cursor.start
    return " " if line_before(snapshot.text, start).strip() else "\n"


@lru_cache(maxsize=4)
def _ranked_ops(catalogue: Catalogue) -> list[str]:
    common = {name: rank for rank, name in enumerate(_COMMON_OPS.split())}
    own = catalogue.own_names() if catalogue.has_bundled else set()
    return sorted(catalogue, key=lambda name: (name not in own, common.get(name, len(common)), len(name), name))


def _ops(snapshot: GraphSnapshot, cursor: Cursor, draft: Draft) -> list[Completion]:
    graph = snapshot.graph_at(draft.node)
    known = [*graph.scope.functions, *_ranked_ops(graph.scope.catalogue)] if graph else _ranked_ops(snapshot.catalogue)
    functions = graph.scope.functions if graph else {}
    names = matching(dict.fromkeys(known), cursor.prefix)
    if names and (successor := _SUCCESSORS.get(names[0])) in names:
        names.sort(key=lambda name: name != successor)
    names.sort(key=lambda name: name[:1] == "_" and name not in functions)
    signatures = [graph.scope.signature(name) if graph else snapshot.catalogue.get(name) for name in names[: LIMIT + 1]]
    separator = _separator(snapshot, cursor)
    items = [_op_item(snapshot, cursor, draft, each, separator) for each in signatures if each]
    return sorted(items, key=lambda item: (item.label[:1] == "_" and item.label not in functions, item.deprecated))


def _op_item(snapshot: GraphSnapshot, cursor: Cursor, draft: Draft, signature: Signature, separator: str) -> Completion:
    name = string_at(cursor, signature.name)
    parts: Parts = [name, *snippets.node_rest(draft, signature, separator)]
    summary = snapshot.op_prose(signature, brief=True)
    return Completion(
        signature.name, "op", parts, signature.one_line(), summary, signature.op.HasField("deprecation"), name
    )

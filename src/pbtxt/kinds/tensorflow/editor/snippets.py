"""The text that sets up a node's inputs and attrs."""

from pbtxt.ide.items import Parts, Stop
from pbtxt.kinds.tensorflow import attrs, dtypes
from pbtxt.kinds.tensorflow.catalogue import Signature
from pbtxt.kinds.tensorflow.editor.draft import Draft
from pbtxt.kinds.tensorflow.protos import OpDef
from pbtxt.message.printer import print_line
from pbtxt.syntax.literals import quote, quote_bytes


def attr_value(draft: Draft, definition: OpDef.AttrDef) -> Parts:
    """`value { ... }`, with the default or else the likeliest value."""
    field, default = attrs.field_for(definition.type), definition.default_value
    if field is None:
        return ["value { ", Stop(), " }"]
    if attrs.is_list(definition.type):
        return ["value { list { ", *_elements(draft, definition, field), " } }"]
    if field == "type":
        likeliest = [dtypes.ENUM_NAMES[each] for each in draft.dtype_choices(definition)[:1]]
        return ["value { type: ", Stop("".join(likeliest), link=definition.name), " }"]
    if field == "tensor" and draft.signature and "dtype" in draft.signature.attrs:
        # A Const says its dtype twice.
        wanted = draft.wanted_dtypes(OpDef.ArgDef(type_attr="dtype")) or []
        dtype = next(filter(dtypes.is_plain, wanted), dtypes.NUMBERS["float"])
        return ["value { tensor { dtype: ", Stop(dtypes.ENUM_NAMES[dtype], link="dtype"), Stop(), " } }"]
    if field == "s":
        given = default.s if default.HasField("s") else next(iter(attrs.allowed(definition) or ()), b"")
        return ['value { s: "', Stop(quote_bytes(given)[1:-1]), '" }']
    if field == "func":
        return ['value { func { name: "', Stop(quote(default.func.name)[1:-1]), '" } }']
    if field in ("shape", "tensor"):
        inside = print_line(getattr(default, field)) or ("dtype: DT_FLOAT" if field == "tensor" else "dim { size: 1 }")
        return [f"value {{ {field} {{ ", Stop(inside), " } }"]
    return [f"value {{ {field}: ", Stop(_number(draft, definition, field)), " }"]


def _number(draft: Draft, definition: OpDef.AttrDef, field: str) -> str:
    if definition.default_value.HasField(field):
        return print_line(definition.default_value).partition(" ")[2]
    counted = [arg for arg in draft.arguments(0) if arg.number_attr == definition.name]
    lists = len({arg.name for arg in counted})
    return "false" if field == "b" else str(len(counted) // lists if lists else max(definition.minimum, 0))


def _elements(draft: Draft, definition: OpDef.AttrDef, field: str) -> Parts:
    if field in ("shape", "tensor", "func"):
        return [Stop(print_line(definition.default_value.list))]
    if field == "type":
        implied = draft.implied.get(definition.name) or definition.default_value.list.type
        values = [dtypes.ENUM_NAMES.get(each, str(each)) for each in implied]
    else:
        values = [attrs.show_element(each, field) for each in getattr(definition.default_value.list, field)]
    if not values and field == "i" and definition.name in ("strides", "ksize") and draft.signature:
        # One for the batch, one for the channels, and one for each spatial axis.
        values = ["1"] * (2 + (3 if "3D" in draft.signature.name else 2))
    return [f"{field}: [", Stop(", ".join(values)), "]"]


def attr_entry(draft: Draft, definition: OpDef.AttrDef) -> Parts:
    return [f"attr {{ key: {quote(definition.name)} ", *attr_value(draft, definition), " }"]


def node_rest(draft: Draft, signature: Signature, separator: str) -> Parts:
    """The inputs and required attrs that a node lacks for this op."""
    draft = draft.with_signature(signature)
    parts: Parts = []
    for arg in [] if draft.node.count("input") else draft.arguments(0):
        parts += [f'{separator}input: "', Stop(quote(arg.name)[1:-1]), '"']
    for definition in draft.unset_attrs():
        if not definition.HasField("default_value"):
            parts += [separator, *attr_entry(draft, definition)]
    return parts

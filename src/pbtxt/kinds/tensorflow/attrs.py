"""Attr values: their kinds, whether they fit an attr's definition, and how to show them."""

from typing import Any

from pbtxt.diagnostics import USUAL, shorten
from pbtxt.kinds.tensorflow import dtypes, tensors
from pbtxt.kinds.tensorflow.protos import AttrValue, NameAttrList, OpDef
from pbtxt.message.scalars import float_literals
from pbtxt.syntax.literals import quote_bytes

# Each kind of attr, and the field of AttrValue and of its list that holds it.
FIELDS = {
    "string": "s",
    "int": "i",
    "float": "f",
    "bool": "b",
    "type": "type",
    "shape": "shape",
    "tensor": "tensor",
    "func": "func",
}
_KINDS = {field: kind for kind, field in FIELDS.items()}
TYPES = [*FIELDS, *(f"list({kind})" for kind in FIELDS)]
# A definition cannot limit their values.
_UNLIMITED = ("shape", "tensor", "func", "float", "bool")
_ELEMENTS_SHOWN = 12


def is_list(attr_type: str) -> bool:
    return attr_type.startswith("list(")


def field_for(attr_type: str) -> str | None:
    return FIELDS.get(attr_type[len("list(") : -1] if is_list(attr_type) and attr_type.endswith(")") else attr_type)


def kind_of(value: AttrValue) -> str:
    """The attr type that a value has: one of TYPES, `placeholder`, or a phrase for what is none of them."""
    which = value.WhichOneof("value")
    if which != "list":
        return _KINDS.get(which, which) or "nothing"
    kinds = [_KINDS[field.name] for field, _ in value.list.ListFields()]
    return f"list({kinds[0]})" if len(kinds) == 1 else "a mixed list" if kinds else "an empty list"


def has_type(value: AttrValue, attr_type: str) -> bool:
    kind = kind_of(value)
    return kind == attr_type or (is_list(attr_type) and kind in ("nothing", "an empty list"))


def elements(value: AttrValue, attr_type: str) -> list[Any]:
    """The values inside one that `has_type`: one for a scalar."""
    field = field_for(attr_type)
    if field is None:
        return []
    return list(getattr(value.list, field)) if is_list(attr_type) else [getattr(value, field)]


def bad_dtypes(value: AttrValue, attr_type: str) -> list[int]:
    return [each for each in elements(value, attr_type) if not dtypes.is_plain(each)] if "type" in attr_type else []


def allowed(definition: OpDef.AttrDef) -> list[Any] | None:
    """The types or strings that an attr is limited to."""
    field = field_for(definition.type)
    if field in ("s", "type") and definition.HasField("allowed_values"):
        return list(getattr(definition.allowed_values.list, field))
    return None


def not_allowed(value: AttrValue, definition: OpDef.AttrDef) -> list[Any]:
    choices = allowed(definition)
    return [] if choices is None else [each for each in elements(value, definition.type) if each not in choices]


def shortfall(value: AttrValue, definition: OpDef.AttrDef) -> int | None:
    """The int, or the length of the list, if it is below the attr's minimum."""
    if not definition.has_minimum or not (definition.type == "int" or is_list(definition.type)):
        return None
    size: int = value.i if definition.type == "int" else len(elements(value, definition.type))
    return size if size < definition.minimum else None


def problem(value: AttrValue, definition: OpDef.AttrDef) -> tuple[str, str] | None:
    """The first way in which a value does not fit: `type`, `dtype`, `allowed` or `minimum`, and the words for it."""
    if not has_type(value, definition.type):
        return "type", f"is {definition.type}, but holds {kind_of(value)}"
    if definition.type in _UNLIMITED:
        return None
    if bad := bad_dtypes(value, definition.type):
        return "dtype", f"cannot hold {dtypes.ENUM_NAMES.get(bad[0], f'the unknown dtype {bad[0]}')}"
    if refused := not_allowed(value, definition):
        return "allowed", f"cannot be {show_element(refused[0], field_for(definition.type))}"
    if (size := shortfall(value, definition)) is not None:
        what = "is" if definition.type == "int" else "has length"
        return "minimum", f"{what} {size}, below its minimum of {definition.minimum}"
    return None


def funcs_in(value: AttrValue) -> list[NameAttrList]:
    which = value.WhichOneof("value")
    return [value.func] if which == "func" else value.list.func[:] if which == "list" else []


def is_open(value: AttrValue) -> bool:
    """Whether its meaning lies elsewhere: in a default, in a caller or in a function."""
    which = value.WhichOneof("value")
    return len(value.list.func) > 0 if which == "list" else which in (None, "placeholder", "func")


def nested_values(value: AttrValue) -> list[AttrValue]:
    """A value, and the attrs of the functions that it names."""
    found = [value]
    for each in found:
        found += [inner for func in funcs_in(each) for inner in func.attr.values()]
    return found


def same_value(first: AttrValue, second: AttrValue) -> bool:
    """As TensorFlow compares defaults: by their bytes, but tensors by value."""
    if first.HasField("tensor") and second.HasField("tensor"):
        return tensors.same_tensor(first.tensor, second.tensor)
    return bool(first.SerializeToString(deterministic=True) == second.SerializeToString(deterministic=True))


def show_element(element: Any, field: str | None) -> str:
    if field == "s":
        return shorten(quote_bytes(element[:USUAL]))
    if field == "type":
        return dtypes.name(element) if element else "invalid"
    if field == "shape":
        return tensors.show_shape(tensors.shape_of(element)) or "[...]"
    if field == "tensor":
        return tensors.describe(element)
    if field == "f":
        return float_literals([element], single=True)[0]
    return str(element.name) if field == "func" else str(element).lower()


def show(value: AttrValue) -> str:
    which = value.WhichOneof("value")
    if which == "placeholder":
        return f"${value.placeholder}"
    if which not in ("list", None):
        return show_element(getattr(value, which), which)
    first = [(each, field.name) for field, values in value.list.ListFields() for each in values[: _ELEMENTS_SHOWN + 1]]
    shown = [show_element(*each) for each in first[:_ELEMENTS_SHOWN]]
    return "[" + ", ".join([*shown, "..."] if len(first) > len(shown) else shown) + "]"


def show_allowed(definition: OpDef.AttrDef) -> str:
    return ", ".join([show_element(each, field_for(definition.type)) for each in allowed(definition) or ()])

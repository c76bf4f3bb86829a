"""A node as far as it has been typed, read from the text so that it is never out of date."""

from copy import copy
from functools import cached_property

from pbtxt.kinds.tensorflow import attrs, dtypes
from pbtxt.kinds.tensorflow.catalogue import Signature
from pbtxt.kinds.tensorflow.editor.snapshot import GraphSnapshot
from pbtxt.kinds.tensorflow.graph import resolve
from pbtxt.kinds.tensorflow.protos import OpDef
from pbtxt.kinds.tensorflow.values import Tensor
from pbtxt.syntax.view import SyntaxNode

# A snippet has no more inputs than this for one list.
_LONGEST_LIST = 100
_USUAL_DTYPES = (dtypes.NUMBERS["float"], dtypes.INT32, dtypes.INT64)


class Draft:
    def __init__(self, snapshot: GraphSnapshot, node: SyntaxNode) -> None:
        self.node = node
        self._typed_at = -1
        self.signature = snapshot.signature(node.text_of("op"), node)
        self.body = snapshot.body_at(node)
        self.inputs = [each for each in node.all("input") if each.scalar()[:1] != "^"]
        self.entries = {entry.text_of("key"): entry for entry in node.all("attr")}

    def with_signature(self, signature: Signature) -> Draft:
        return self._changed(signature=signature)

    def without_input(self, offset: int) -> Draft:
        """As if the input at an offset named nothing yet."""
        return self._changed(_typed_at=offset)

    def _changed(self, **values: object) -> Draft:
        other = copy(self)
        vars(other).pop("implied", None)
        vars(other).update(values)
        return other

    def value_of(self, attr: str) -> SyntaxNode | None:
        return self.entries[attr].get("value") if attr in self.entries else None

    def tensor(self, text: str) -> Tensor | None:
        found = resolve(self.body, text)[1] if self.body else None
        return found[0] if found else None

    def arguments(self, count: int) -> list[OpDef.ArgDef]:
        """The argument that each input goes to, if there will be at least `count` of them."""
        args = list(self.signature.op.input_arg) if self.signature else []
        lists = sum(bool(arg.number_attr or arg.type_list_attr) for arg in args)
        # Without its attr, a list takes what the other arguments leave.
        share = max((max(count, len(self.inputs)) - len(args)) // max(lists, 1) + 1, 1)
        found = []
        for arg in args:
            length = 1
            if name := arg.number_attr or arg.type_list_attr:
                value, definition = self.value_of(name), self.signature.attrs.get(name) if self.signature else None
                listed, spelled = value and value.get("list"), value.text_of("i") if value else ""
                length = listed.count("type") if listed else int(spelled[:4]) if spelled.isdecimal() else share
                length = max(length, min(definition.minimum, _LONGEST_LIST) if definition else 0)
            found += [arg] * length
        return found

    @cached_property
    def implied(self) -> dict[str, list[int]]:
        """For each type attr: the dtypes of the inputs that it describes."""
        found: dict[str, list[int]] = {}
        for arg, each in zip(self.arguments(0), self.inputs, strict=False):
            is_typed = each.value_start <= self._typed_at <= each.value_end
            if not is_typed and (tensor := self.tensor(each.scalar())) and tensor.dtype:
                found.setdefault(arg.type_attr or arg.type_list_attr, []).append(dtypes.base(tensor.dtype))
        return found

    def wanted_dtypes(self, arg: OpDef.ArgDef) -> list[int] | None:
        """What fits an argument, or None if anything does."""
        if not arg.type_attr or self.signature is None:
            return [arg.type] if arg.type else None
        value, definition = self.value_of(arg.type_attr), self.signature.attrs.get(arg.type_attr)
        if value and (dtype := dtypes.NUMBERS.get(value.text_of("type").removeprefix("DT_").lower())):
            return [dtype]
        return self.implied.get(arg.type_attr, [])[:1] or (attrs.allowed(definition) if definition else None)

    def dtype_choices(self, definition: OpDef.AttrDef) -> list[int]:
        """The dtypes that an attr may hold, the likeliest first."""
        allowed = attrs.allowed(definition) or [number for number in dtypes.ENUM_NAMES if dtypes.is_plain(number)]
        likely = [*self.implied.get(definition.name, []), definition.default_value.type, *_USUAL_DTYPES]
        return list(dict.fromkeys(filter(dtypes.is_plain, [*[each for each in likely if each in allowed], *allowed])))

    def unset_attrs(self, being_typed: SyntaxNode | None = None) -> list[OpDef.AttrDef]:
        """The required ones first."""
        taken = {key for key, entry in self.entries.items() if being_typed is None or entry.start != being_typed.start}
        unset = [each for each in self.signature.attrs.values() if each.name not in taken] if self.signature else []
        return sorted(unset, key=lambda each: each.HasField("default_value"))

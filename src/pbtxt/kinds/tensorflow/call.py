"""A node's op applied to its attrs: which values count, and which tensors it takes and gives."""

from collections.abc import Sequence
from typing import Any

from pbtxt.kinds.tensorflow import attrs, dtypes
from pbtxt.kinds.tensorflow.budget import FREE_STEPS, Budget
from pbtxt.kinds.tensorflow.catalogue import Signature
from pbtxt.kinds.tensorflow.nodes import NodeSpec
from pbtxt.kinds.tensorflow.protos import NameAttrList, OpDef


class Slot:
    """One tensor of an argument."""

    def __init__(self, arg: OpDef.ArgDef, position: int, dtype: int) -> None:
        self.arg, self.position, self.dtype = arg, position, dtype

    @property
    def label(self) -> str:
        return f"{self.arg.name}[{self.position}]" if self.arg.number_attr or self.arg.type_list_attr else self.arg.name


class Call:
    """`values` has the attrs that are given or defaulted and that fit; the others are unknown to all that follows."""

    def __init__(
        self, spec: NodeSpec, signature: Signature | None, budget: Budget, inferred: dict[str, Any] | None = None
    ) -> None:
        self.spec = spec
        self.op = spec.op
        self.budget = budget
        # Past the budget, the op is known but not looked at.
        self.is_skipped = signature is not None and not budget.allows_list(signature.width)
        self.signature = signature = None if self.is_skipped else signature
        self.values: dict[str, Any] = dict(inferred or {})
        self.missing: list[str] = []
        self.problems: dict[str, tuple[str, str]] = {}
        self.input_count: int | None = None
        self._inputs: list[Slot] | None = None
        self.outputs: list[Slot] | None = None
        # Each output argument's name and length.
        self.output_names: tuple[tuple[str, int], ...] = ()
        if signature:
            for name, definition in signature.attrs.items():
                self._read_attr(name, definition)
            output_args = signature.op.output_arg[:]
            self.outputs = self.slots(output_args)
            self.output_names = tuple([(arg.name, self.length(arg) or 0) for arg in output_args])
            lengths = [self.length(arg) for arg in signature.op.input_arg[:]]
            self.input_count = None if None in lengths else sum(filter(None, lengths))

    def for_spec(self, spec: NodeSpec) -> Call:
        """The same call for a spec that differs only in its shapes and tensors, or in attrs that the op lacks."""
        call = Call(spec, None, self.budget)
        call.is_skipped, call.signature, call.missing = self.is_skipped, self.signature, self.missing
        call.input_count, call.outputs, call.output_names = self.input_count, self.outputs, self.output_names
        call._inputs = self.inputs if (self.input_count or 0) <= FREE_STEPS else None
        call.values, call.problems = self.values, self.problems
        if self.signature and self.signature.bulky_attrs:
            call.values, call.problems = dict(self.values), dict(self.problems)
            for name in self.signature.bulky_attrs:
                if name in spec.attrs:
                    call.values.pop(name, None)
                    call.problems.pop(name, None)
                    call._read_attr(name, self.signature.attrs[name])
        return call

    @property
    def inputs(self) -> list[Slot] | None:
        """Spelled out only on demand, since `N` may be far more than the inputs that are there."""
        if self._inputs is None and self.signature:
            self._inputs = self.slots(self.signature.op.input_arg)
        return self._inputs

    def _read_attr(self, name: str, definition: OpDef.AttrDef) -> None:
        value = self.spec.attrs.get(name)
        if value is None:
            if not definition.HasField("default_value"):
                self.missing.append(name)
                return
            value = definition.default_value
        elif value.HasField("placeholder"):
            return
        elif problem := attrs.problem(value, definition):
            self.problems[name] = problem
            return
        attr_type = definition.type
        if found := attrs.elements(value, attr_type):
            self.values[name] = found if attrs.is_list(attr_type) else found[0]
        elif attrs.is_list(attr_type):
            self.values[name] = []

    def length(self, arg: OpDef.ArgDef) -> int | None:
        if arg.number_attr:
            count = self.values.get(arg.number_attr)
            return count if isinstance(count, int) and count >= 0 else None
        if arg.type_list_attr:
            types = self.values.get(arg.type_list_attr)
            return len(types) if isinstance(types, list) else None
        return 1

    def slots(self, args: Sequence[OpDef.ArgDef]) -> list[Slot] | None:
        lengths = [self.length(arg) for arg in args]
        if None in lengths or not self.budget.allows_list(sum(filter(None, lengths))):
            return None
        slots = []
        for arg, length in zip(args, lengths, strict=True):
            if arg.type_list_attr and not arg.number_attr:
                types = self.values[arg.type_list_attr]
            else:
                types = [arg.type or self.values.get(arg.type_attr)] * (length or 0)
            for position, dtype in enumerate(types):
                known = dtype if isinstance(dtype, int) and dtype in dtypes.ENUM_NAMES else dtypes.UNKNOWN
                slots.append(Slot(arg, position, known + dtypes.REF if known and arg.is_ref else known))
        return slots

    @property
    def functions(self) -> list[tuple[str, NameAttrList]]:
        """Each function that an attr names, with that attr's key."""
        return [(key, func) for key, value in self.spec.open_attrs for func in attrs.funcs_in(value)]

    def infer(self, given: list[int]) -> dict[str, Any]:
        """The missing attrs that inputs of these dtypes leave no doubt about."""
        assert self.signature
        args = list(self.signature.op.input_arg)
        lengths = self._lengths_for(args, len(given))
        if lengths is None:
            return {}
        candidates: dict[str, list[Any]] = {}
        remaining = [dtypes.base(dtype) for dtype in given]
        for arg, length in zip(args, lengths, strict=True):
            types, remaining = remaining[:length], remaining[length:]
            candidates.setdefault(arg.number_attr, []).append(length)
            candidates.setdefault(arg.type_attr, []).extend(filter(None, types))
            candidates.setdefault(arg.type_list_attr, []).append(types if all(types) else None)
        inferred = {}
        for name in self.missing:
            first, *others = candidates.get(name) or [None]
            if first is not None and all(other == first for other in others) and self.may_be(name, first):
                inferred[name] = first
        return inferred

    def _lengths_for(self, args: Sequence[OpDef.ArgDef], total: int) -> list[int] | None:
        lengths = [self.length(arg) for arg in args]
        open_attrs = {arg.number_attr or arg.type_list_attr for arg, n in zip(args, lengths, strict=True) if n is None}
        share, rest = divmod(total - sum(filter(None, lengths)), lengths.count(None) or 1)
        if len(open_attrs) > 1 or rest or share < 0 or (share and not open_attrs):
            return None
        return [share if length is None else length for length in lengths]

    def may_be(self, name: str, value: Any) -> bool:
        assert self.signature
        definition = self.signature.attrs[name]
        if definition.type == "int":
            return isinstance(value, int) and (not definition.has_minimum or value >= definition.minimum)
        # A faulty op list may use an attr as another kind than it declares.
        if definition.type != ("list(type)" if isinstance(value, list) else "type"):
            return False
        types = value if isinstance(value, list) else [value]
        choices = attrs.allowed(definition)
        is_allowed = all(map(dtypes.is_plain, types)) and (choices is None or set(types) <= set(choices))
        return is_allowed and len(types) >= definition.minimum

"""The ops that are known: TensorFlow's own and the user's."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from pbtxt.kinds.tensorflow import attrs, dtypes
from pbtxt.kinds.tensorflow.bundled_ops import latest_op, latest_ops
from pbtxt.kinds.tensorflow.protos import OpDef, OpList
lazy from pbtxt.kinds.tensorflow.releases import Release, most_like, releases

# No list of custom ops has these, and every list of all TensorFlow's ops does.
_CORE_OPS = {"Const", "NoOp", "Placeholder", "Identity", "Switch", "Merge", "Enter", "MatMul", "Conv2D", "Variable"}
_FEWEST_CORE_OPS = 150


class Signature:
    """An op or function. `origin` is the file that defines it, and "" for a bundled op or a graph's own function.

    `is_stock`: it is bundled. `is_embedded`: only the model's own op list has it, and so the runtime may not.
    """

    def __init__(
        self, op: OpDef, origin: str = "", is_function: bool = False, is_stock: bool = False, is_embedded: bool = False
    ) -> None:
        self.op = op
        self.name: str = op.name
        self.attrs: dict[str, OpDef.AttrDef] = {attr.name: attr for attr in op.attr}
        self.defaults = [(attr.name, attr.default_value) for attr in op.attr if attr.HasField("default_value")]
        # The attrs in which nodes of this op most often differ. No input or output depends on them.
        self.bulky_attrs = [name for name, attr in self.attrs.items() if attr.type in ("shape", "tensor")]
        self.shape_attrs = [name for name, attr in self.attrs.items() if attr.type in ("shape", "list(shape)")]
        self.origin = origin
        self.is_function, self.is_stock, self.is_embedded = is_function, is_stock, is_embedded
        self.width = len(op.input_arg) + len(op.output_arg) + len(op.attr)

    def one_line(self) -> str:
        """For example `Relu(features: T) -> activations: T`."""
        inputs, outputs = (", ".join(map(show_arg, args)) for args in (self.op.input_arg, self.op.output_arg))
        return f"{self.name}({inputs}) -> {outputs if len(self.op.output_arg) == 1 else f'({outputs})'}"

    def describe(self) -> str:
        lines = [self.one_line(), *[f"  {show_attr(attr)}" for attr in self.attrs.values()]]
        if self.op.is_stateful:
            lines.append("  stateful")
        if self.op.HasField("deprecation"):
            lines.append(f"  deprecated since GraphDef version {self.op.deprecation.version}")
        return "\n".join(lines)


def show_arg(arg: OpDef.ArgDef) -> str:
    dtype = arg.type_attr or arg.type_list_attr or dtypes.name(arg.type)
    dtype = f"{arg.number_attr} * {dtype}" if arg.number_attr else dtype
    return f"{arg.name}: {f'ref({dtype})' if arg.is_ref else dtype}"


def show_attr(attr: OpDef.AttrDef) -> str:
    """For example `padding: string = "SAME", one of {"SAME", "VALID"}`."""
    text = f"{attr.name}: {attr.type}"
    if attr.has_minimum:
        text += f" >= {attr.minimum}"
    if attr.HasField("default_value"):
        text += f" = {attrs.show(attr.default_value)}"
    return f"{text}, one of {{{attrs.show_allowed(attr)}}}" if attrs.allowed(attr) is not None else text


@cache
def _bundled_signature(op: bytes) -> Signature:
    return Signature(OpDef.FromString(op), is_stock=True)


class Catalogue:
    """Immutable, so that results can be kept for as long as the catalogue is the same object.

    `target` is the release whose ops are the bundled ones, if that was asked for.
    """

    def __init__(
        self, own: dict[str, Signature] | None = None, bundled: bool = True, target: Release | None = None
    ) -> None:
        self._own = own or {}
        self.has_bundled = bundled
        self.target = target

    def _bundled(self, name: str) -> bytes | None:
        # Generated op lists leave out the internal ops, so ours stand in for them.
        if not self.has_bundled and name[:1] != "_":
            return None
        return self.target.ops.get(name) if self.target else latest_op(name)

    def get(self, name: str) -> Signature | None:
        return self._own.get(name) or (_bundled_signature(op) if (op := self._bundled(name)) else None)

    def __iter__(self) -> Iterator[str]:
        names = self.target.ops if self.target else latest_ops()
        return iter({**dict.fromkeys(names if self.has_bundled else filter(self._bundled, names)), **self._own})

    def own_names(self) -> set[str]:
        return set(self._own)

    @cached_property
    def release(self) -> Release | None:
        """The TensorFlow that graphs are for, if the user said: the target, or that of a whole op list."""
        if self.target or self.has_bundled or not self._own.keys() >= _CORE_OPS:
            return self.target
        return most_like(self._own)

    def adding(self, ops: Iterable[OpDef], origin: str = "", is_embedded: bool = False) -> Catalogue:
        """With more ops, where a later one replaces an earlier one of its name."""
        added = {op.name: Signature(op, origin, is_embedded=is_embedded) for op in ops}
        catalogue = Catalogue(self._own | added, self.has_bundled, self.target)
        if is_embedded:
            catalogue.release = self.release
        return catalogue

    def for_target(self, release: Release) -> Catalogue:
        """With that release's ops as the bundled ones. A whole op list of the user's gives way to them."""
        own = {name: each for name, each in self._own.items() if self.has_bundled or name not in latest_ops()}
        return Catalogue(own, True, release)

    def without_bundled(self) -> Catalogue:
        return Catalogue(self._own, False, self.target)


BUNDLED = Catalogue()


def catalogue_with(op_lists: Sequence[tuple[str, OpList]], keep_bundled: bool | None, target: str = "") -> Catalogue:
    """Each list comes after its path. By default one that holds a whole TensorFlow version replaces the bundled ops."""
    catalogue = BUNDLED
    if target:
        catalogue = Catalogue(target=releases()[target])
    for path, op_list in op_lists:
        catalogue = catalogue.adding(op_list.op, path)
    if keep_bundled is None:
        keep_bundled = not any(_is_whole_registry(op_list) for _, op_list in op_lists)
    return catalogue if keep_bundled else catalogue.without_bundled()


def _is_whole_registry(op_list: OpList) -> bool:
    """Whether an op list is all the ops of some TensorFlow version, rather than additions."""
    return len(op_list.op) > _FEWEST_CORE_OPS and {op.name for op in op_list.op} >= _CORE_OPS

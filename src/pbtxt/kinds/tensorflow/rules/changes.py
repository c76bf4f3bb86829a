"""Rules about changing an op, which are those of TensorFlow's OpDefCompatible and OpDefAttrDefaultsUnchanged."""

from collections.abc import Iterator

from pbtxt.diagnostics import LONGEST, Rule, shorten
from pbtxt.kinds.tensorflow import attrs, dtypes
from pbtxt.kinds.tensorflow.protos import OpDef
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, INT, arg, attr, op
from pbtxt.kinds.tensorflow.rules.subjects import ChangeRule
from pbtxt.lint.rule import Finding, Findings
from pbtxt.message.place import Place

_DEFAULT_ONE = attr("int", "default_value { i: 1 }")
_OUTPUT = arg(name="y", field="output_arg")

op_removed = Rule(
    "op-removed",
    reason="Graphs that use the op no longer load.",
    old=op() + op(arg(), name="Shift"),
    bad=op(),
    good=op() + op(arg(), "deprecation { version: 30 }", name="Shift"),
    fix="Keep the op, and deprecate it.",
)
op_renamed = Rule(
    "op-renamed",
    reason="Graphs name an op, so under a new name it is another op. This is reported where a new op has both a like "
    "name and the arguments and attrs of one that is gone.",
    old=op(arg()),
    bad=op(arg(), name="Rescale"),
    good=op(arg()) + op(arg(), name="Rescale"),
    fix="Keep the old op beside the new one.",
)
_LONGEST_LIST = 10_000


def _kept(old: OpDef, new: OpDef) -> Iterator[tuple[Place, OpDef.AttrDef, OpDef.AttrDef]]:
    """The attrs that both versions have, with one type."""
    before = {each.name: each for each in old.attr}
    for index, each in enumerate(new.attr):
        if each.name in before and before[each.name].type == each.type:
            yield ("attr", index), before[each.name], each


@ChangeRule(
    "attr-removed",
    reason="Existing graphs set the attr, even if it has a default.",
    old=op(_DEFAULT_ONE),
    bad=op(),
    good=op(_DEFAULT_ONE, 'summary: "k is ignored."'),
    fix="Keep the attr, and ignore it in the kernel.",
)
def attr_removed(old: OpDef, new: OpDef) -> Findings:
    names = {each.name for each in new.attr}
    return (Finding((), f"attr `{shorten(each.name)}` was removed") for each in old.attr if each.name not in names)


@ChangeRule(
    "attr-kind-changed",
    reason="Existing graphs hold a value of the old type.",
    old=op(attr("int")),
    bad=op(attr("float")),
    good=op(attr("int"), attr("float", "default_value { f: 0 }", name="fraction")),
    fix="Add a new attr with a default.",
)
def attr_kind_changed(old: OpDef, new: OpDef) -> Findings:
    before = {each.name: each.type for each in old.attr}
    for index, each in enumerate(new.attr):
        if before.get(each.name, each.type) != each.type:
            message = f"attr `{shorten(each.name)}` changed from {shorten(before[each.name])} to {shorten(each.type)}"
            yield Finding(("attr", index, "type"), message)


def _allowing(*types: str) -> str:
    return op(attr("type", f"allowed_values {{ list {{ {' '.join(types)} }} }}"))


@ChangeRule(
    "allowed-narrowed",
    reason="Existing graphs may use a type or string that is no longer allowed.",
    old=_allowing(FLOAT, INT),
    bad=_allowing(FLOAT),
    good=_allowing(FLOAT, INT, "type: DT_HALF"),
    fix="Only add to the allowed values.",
)
def allowed_narrowed(old: OpDef, new: OpDef) -> Findings:
    for place, before, after in _kept(old, new):
        if not after.HasField("allowed_values"):
            continue
        name, place = shorten(after.name), (*place, "allowed_values")
        if not before.HasField("allowed_values"):
            yield Finding(place, f"attr `{name}` is now limited to certain values")
            continue
        was, now = before.allowed_values.list, after.allowed_values.list
        gone = [
            attrs.show_element(each, f)
            for f in ("type", "s")
            for each in getattr(was, f)
            if each not in getattr(now, f)
        ]
        if gone:
            yield Finding(place, f"attr `{name}` no longer allows {', '.join(gone)}")


@ChangeRule(
    "minimum-raised",
    reason="Existing graphs may have a value below the new minimum.",
    old=op(attr("int", "has_minimum: true minimum: 1")),
    bad=op(attr("int", "has_minimum: true minimum: 2")),
    good=op(attr("int", "has_minimum: true minimum: 0")),
    fix="Check the value in the kernel instead.",
)
def minimum_raised(old: OpDef, new: OpDef) -> Findings:
    for place, before, after in _kept(old, new):
        if after.has_minimum and (not before.has_minimum or after.minimum > before.minimum):
            was = before.minimum if before.has_minimum else "none"
            message = f"the minimum of attr `{shorten(after.name)}` rose from {was} to {after.minimum}"
            yield Finding((*place, "minimum"), message)


def _added_without_default(old: OpDef, new: OpDef) -> list[int]:
    names = {each.name for each in old.attr}
    return [at for at, each in enumerate(new.attr) if each.name not in names and not each.HasField("default_value")]


@ChangeRule(
    "attr-added-without-default",
    reason="Existing graphs do not set the new attr.",
    old=op(),
    bad=op(attr("int")),
    good=op(_DEFAULT_ONE),
    fix="Give it a default that keeps the old behaviour.",
)
def attr_added_without_default(old: OpDef, new: OpDef) -> Findings:
    for index in _added_without_default(old, new):
        yield Finding(("attr", index), f"the new attr `{shorten(new.attr[index].name)}` has no default")


def _tensors(definition: OpDef, field: str, old: OpDef) -> list[tuple[str, OpDef.ArgDef, int]]:
    """Each tensor of an old graph's node: its type, argument and that argument's index. New attrs take defaults."""
    known = {each.name for each in old.attr}
    defaults = {each.name: each.default_value for each in definition.attr if each.name not in known}
    found = []
    for index, each in enumerate(getattr(definition, field)):
        if each.type_list_attr in defaults:
            types = list(map(dtypes.name, defaults[each.type_list_attr].list.type))
        elif each.type_list_attr:
            types = [each.type_list_attr]
        else:
            dtype = defaults[each.type_attr].type if each.type_attr in defaults else each.type
            name = dtypes.name(dtype) if dtype else each.type_attr
            if each.number_attr in defaults:
                types = [name] * min(defaults[each.number_attr].i, _LONGEST_LIST)
            else:
                types = [f"{each.number_attr} * {name}" if each.number_attr else name]
        found += [(f"{each.name}: {kind}" if field == "output_arg" else kind, each, index) for kind in types]
    return found


def _signature_change(old: OpDef, new: OpDef, field: str) -> Findings:
    # A change of attrs that has its own finding also shows in the arguments that use them.
    if _added_without_default(old, new) or {each.name for each in old.attr} - {each.name for each in new.attr}:
        return
    before, after = _tensors(old, field, old), _tensors(new, field, old)
    was, now = [each[0] for each in before], [each[0] for each in after]
    if was != now:
        first = next((at for kind, (other, _, at) in zip([*was, None], after, strict=False) if kind != other), None)
        old_text, new_text = (shorten(", ".join(each), LONGEST) for each in (was, now))
        message = f"the {field.removesuffix('_arg')}s changed from ({old_text}) to ({new_text})"
        yield Finding(() if first is None else (field, first), message)


@ChangeRule(
    "input-signature",
    reason="Existing nodes have the old inputs. New attrs count at their defaults, and inputs may be renamed.",
    old=op(arg()),
    bad=op(arg(INT)),
    good=op(arg('type_attr: "T"'), attr("type", f"default_value {{ {FLOAT} }}", name="T")),
    fix="Make a new version of the op, under a new name.",
)
def input_signature(old: OpDef, new: OpDef) -> Findings:
    return _signature_change(old, new, "input_arg")


@ChangeRule(
    "output-signature",
    reason="Existing nodes consume the old outputs, and function bodies name them.",
    old=op(_OUTPUT),
    bad=op(arg(name="z", field="output_arg")),
    good=op(_OUTPUT, _DEFAULT_ONE),
    fix="Make a new version of the op, under a new name.",
)
def output_signature(old: OpDef, new: OpDef) -> Findings:
    return _signature_change(old, new, "output_arg")


def _ref_changes(old: OpDef, new: OpDef, field: str, now_ref: bool) -> Iterator[tuple[Place, str]]:
    before, after = _tensors(old, field, old), _tensors(new, field, old)
    if [each[0] for each in before] == [each[0] for each in after]:
        pairs = zip(before, after, strict=True)
        changed = {at: now.name for (_, was, _), (_, now, at) in pairs if now.is_ref == now_ref != was.is_ref}
        yield from (((field, at), shorten(name)) for at, name in changed.items())


@ChangeRule(
    "input-became-ref",
    reason="Existing graphs give the input a plain tensor.",
    old=op(arg()),
    bad=op(arg(f"{FLOAT} is_ref: true")),
    good=op(arg(name="value")),
    fix="Make a new version of the op, under a new name.",
)
def input_became_ref(old: OpDef, new: OpDef) -> Findings:
    return (Finding(at, f"input `{name}` became a reference") for at, name in _ref_changes(old, new, "input_arg", True))


@ChangeRule(
    "output-lost-ref",
    reason="Existing graphs may assign to the output.",
    old=op(arg(f"{FLOAT} is_ref: true", "y", "output_arg")),
    bad=op(_OUTPUT),
    good=op(arg(f"{FLOAT} is_ref: true", "y", "output_arg"), "is_stateful: true"),
    fix="Make a new version of the op, under a new name.",
)
def output_lost_ref(old: OpDef, new: OpDef) -> Findings:
    changes = _ref_changes(old, new, "output_arg", False)
    return (Finding(at, f"output `{name}` is no longer a reference") for at, name in changes)


@ChangeRule(
    "default-removed",
    reason="Graphs that were saved without their default attrs no longer load.",
    old=op(_DEFAULT_ONE),
    bad=op(attr("int")),
    good=op(_DEFAULT_ONE, "is_stateful: true"),
    fix="Keep the default.",
)
def default_removed(old: OpDef, new: OpDef) -> Findings:
    for place, before, after in _kept(old, new):
        if before.HasField("default_value") and not after.HasField("default_value"):
            yield Finding(place, f"attr `{shorten(after.name)}` lost its default of {attrs.show(before.default_value)}")


@ChangeRule(
    "default-changed",
    reason="Graphs that were saved without their default attrs silently compute something else.",
    old=op(_DEFAULT_ONE),
    bad=op(attr("int", "default_value { i: 2 }")),
    good=op(_DEFAULT_ONE, attr("int", "default_value { i: 2 }", name="j")),
    fix="Keep the default, and change it in the op's Python wrapper instead.",
)
def default_changed(old: OpDef, new: OpDef) -> Findings:
    for place, before, after in _kept(old, new):
        was, now = before.default_value, after.default_value
        if before.HasField("default_value") and after.HasField("default_value") and not attrs.same_value(was, now):
            message = f"the default of attr `{shorten(after.name)}` changed from {attrs.show(was)} to {attrs.show(now)}"
            yield Finding((*place, "default_value"), message)

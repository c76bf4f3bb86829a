"""Rules about a node's op, attrs and device."""

import re
from collections.abc import Iterator
from typing import Any

from pbtxt.diagnostics import LONG, shorten
from pbtxt.kinds.tensorflow import attrs, dtypes, opencv, tensors
from pbtxt.kinds.tensorflow.call import Call
from pbtxt.kinds.tensorflow.catalogue import show_attr
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.functions import DIRECT_CALLS
from pbtxt.kinds.tensorflow.protos import AttrValue, OpDef, TensorProto
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, INT, X, dims, node, relu, source
from pbtxt.kinds.tensorflow.rules.subjects import CallRule, NodeRule, RuleContext
from pbtxt.lint.rule import Finding, Findings, Repair
from pbtxt.message.changes import Append, Remove, Replace
from pbtxt.slips import nearest
from pbtxt.syntax.literals import quote

_WORD, _INDEX = r"(?:[A-Za-z][A-Za-z0-9_]*|\*)", r"(?:[0-9]+|\*)"
_DEVICE = rf"/|(?:/(?:job:{_WORD}|(?:replica|task|cpu|gpu|CPU|GPU):{_INDEX}|device:{_WORD}(?::{_INDEX})?))+"
_CHECKS_SHAPE = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault", "Variable", "VariableV2", "VarHandleOp")


def _constant(tensor: str, dtype: str = FLOAT) -> str:
    return node("k", "Const", dtype=dtype, value=f"tensor {{ {tensor} }}")


@CallRule(
    "missing-op",
    explains=True,
    opencv=True,
    any_ops=True,
    reason="Every node applies an op.",
    bad='node { name: "x" }\n',
    good='node { name: "x" op: "NoOp" }\n',
    fix="Set `op`.",
)
def missing_op(call: Call, context: RuleContext) -> Findings:
    if not call.op:
        yield Finding(("op",), "it has no op")


@CallRule(
    "unknown-op",
    opencv=True,
    reason="The op is neither registered nor a function of the graph's library. Case matters.",
    bad=X + node("y", "relu", "x", T=FLOAT),
    good=relu("x"),
    fix="Correct the name, or define the op in an op list given with `--ops`. The editor offers the nearest name.",
)
def unknown_op(call: Call, context: RuleContext) -> Findings:
    scope, name = context.graph.scope, shorten(call.op)
    if call.op and call.signature is None and not call.is_skipped:
        yield _unknown(call.op, context)
    elif call.signature and context.is_opencv and not call.signature.origin and call.op not in scope.functions:
        if call.op not in opencv.SHARED_OPS | opencv.OWN_OPS:
            yield Finding(("op",), f"OpenCV reads `{name}` only through a custom layer", severity="warning")


def _unknown(op: str, context: RuleContext) -> Finding:
    from pbtxt.kinds.tensorflow.provenance import home_of, is_in_contrib_of

    release = context.release
    finding = Finding(("op",), f"unknown op `{shorten(op)}`" + (f" in {release}" if release else ""), absent=op)
    if home := "" if context.is_opencv else home_of(op, release):
        return finding._replace(hint=home, severity="warning" if is_in_contrib_of(op, release) else "error")
    if near := context.graph.nearest_op(op):
        repair = Repair(f"Change to `{near}`", (Replace(("op",), quote(near)),))
        return finding._replace(hint=f"did you mean `{near}`?", repair=repair)
    return finding._replace(hint="if it is a custom op, give its op list with `--ops`")


@CallRule(
    "deprecated-op",
    only_in="graph",
    reason="TensorFlow refuses an op in a graph whose `versions.producer` is at or past the op's removal.",
    bad=X + node("y", "BatchMatrixInverse", "x", T=FLOAT) + "versions { producer: 27 }\n",
    good=X + node("y", "MatrixInverse", "x", T=FLOAT) + "versions { producer: 27 }\n",
    fix="Use the op that replaced it.",
)
def deprecated_op(call: Call, context: RuleContext) -> Findings:
    if call.signature and not call.signature.is_function:
        op, producer = call.signature.op, context.graph.versions.producer
        if op.HasField("deprecation") and producer >= op.deprecation.version:
            message = f"`{call.op}` was removed in GraphDef version {op.deprecation.version}; this graph is {producer}"
            yield Finding(("op",), message, op.deprecation.explanation)


def _spell(value: Any, definition: OpDef.AttrDef) -> str:
    if isinstance(value, list):
        return " ".join(["list {", *[f"type: {dtypes.ENUM_NAMES[each]}" for each in value], "}"])
    return f"i: {value}" if definition.type == "int" else f"type: {dtypes.ENUM_NAMES[value]}"


@NodeRule(
    "missing-attr",
    explains=True,
    found_by="kernel",
    reason="An attr without a default must be set. TensorFlow never infers `T` or `N` from the inputs.",
    bad=X + node("y", "Relu", "x"),
    good=relu("x"),
    fix="`--fix` adds a type or length attr that the inputs determine. The editor offers a constant's `dtype` "
    "and a call's `Tout`. Set the others yourself.",
)
def missing_attr(evaluation: Evaluation, context: RuleContext) -> Findings:
    call = evaluation.call
    for name in call.missing:
        assert call.signature
        definition = call.signature.attrs[name]
        hint, repair = f"its definition is `{shorten(show_attr(definition), LONG)}`", None
        if misspelt := nearest(name, _undeclared(call)):
            hint = f"is `{shorten(misspelt)}` meant to be `{name}`?"
            repair = Repair(f"Change to `{name}`", (Replace(("attr", misspelt, "key"), quote(name)),))
        elif name in evaluation.inferred:
            value = _spell(evaluation.inferred[name], definition)
            entry = f"attr {{ key: {quote(name)} value {{ {value} }} }}"
            hint = f"the inputs make it `{shorten(value)}`"
            repair = Repair(f"Add attr `{name}`", (Append((), entry),), safe=True)
        elif (implied := _implied(call, name, context)) is not None:
            entry = f"attr {{ key: {quote(name)} value {{ {_spell(implied, definition)} }} }}"
            repair = Repair(f"Add attr `{name}`", (Append((), entry),))
        yield Finding((), f"`{call.op}` needs the attr `{name}`", hint, repair)


def _implied(call: Call, name: str, context: RuleContext) -> int | list[int] | None:
    """A constant's `dtype` by its tensor, or a call's `Tout` by its function."""
    if name == "dtype" and (tensor := _tensor_of(call)) is not None:
        return tensor.dtype if dtypes.is_plain(tensor.dtype) else None
    func, scope = call.values.get("f"), context.graph.scope
    if name == "Tout" and call.op in DIRECT_CALLS and func and func.name in scope.functions:
        slots = scope.function_call(scope.functions[func.name], dict(func.attr)).outputs
        if slots is not None and all(dtypes.is_plain(slot.dtype) for slot in slots):
            return [slot.dtype for slot in slots]
    return None


def _undeclared(call: Call) -> list[str]:
    declared = call.signature.attrs if call.signature else {}
    return [key for key in call.spec.attrs if key not in declared and key[:1] != "_"]


@CallRule(
    "unknown-attr",
    reason="The op does not declare the attr. Since 2.5, TensorFlow logs and ignores it. Under a target before that, "
    "which refuses it, it is an error.",
    bad=relu("x", fast="b: true"),
    good=relu("x"),
    fix="Remove the attr, or correct its name. The editor offers both.",
    severity="warning",
)
def unknown_attr(call: Call, context: RuleContext) -> Findings:
    if call.signature is None or call.signature.is_function or not (undeclared := _undeclared(call)):
        return
    explained = {nearest(name, undeclared) for name in call.missing}
    release = context.release
    for key in [each for each in undeclared if each not in explained]:
        message = f"`{call.op}` has no attr `{shorten(key)}`" + (f" in {release}" if release else "")
        hint, is_default = "", False
        if release:
            from pbtxt.kinds.tensorflow.provenance import newer_attr

            hint, is_default = newer_attr(call.op, key, call.spec.attrs[key], release)
        repair = Repair(f"Remove attr `{key}`", (Remove(("attr", key)),), safe=is_default)
        if not hint and (near := nearest(key, [name for name in call.signature.attrs if name not in call.spec.attrs])):
            hint = f"did you mean `{near}`?"
            repair = Repair(f"Change to `{near}`", (Replace(("attr", key, "key"), quote(near)),))
        yield Finding(("attr", key), message, hint, repair, is_certain=bool(release and release.refuses_unknown_attrs))


def _problems(call: Call, context: RuleContext, kind: str) -> Iterator[tuple[Finding, AttrValue, OpDef.AttrDef]]:
    for name, (found, words) in call.problems.items():
        if found == kind and call.signature and not (context.is_opencv and call.op in opencv.OWN_OPS):
            value = call.spec.attrs[name]
            place = ("attr", name, "value", *filter(None, [value.WhichOneof("value")]))
            finding = Finding(place, f"attr `{name}` {words}", severity="warning" if context.is_opencv else "error")
            yield finding, value, call.signature.attrs[name]


@CallRule(
    "attr-type",
    opencv=True,
    found_by="kernel",
    reason="The value is of another kind than the op declares, such as `i` for a float or a scalar for a list.",
    bad=X + node("y", "LeakyRelu", "x", alpha="i: 1"),
    good=X + node("y", "LeakyRelu", "x", alpha="f: 1"),
    fix="Use the value field that the hint names.",
)
def attr_type(call: Call, context: RuleContext) -> Findings:
    for finding, value, definition in _problems(call, context, "type"):
        field = attrs.field_for(definition.type)
        wanted = f"list {{ {field} ... }}" if attrs.is_list(definition.type) else f"{field} ..."
        # The Python importer fills an empty value with the default, and the C one refuses it.
        if attrs.kind_of(value) == "nothing" and definition.HasField("default_value"):
            finding = finding._replace(severity="warning")
        yield finding._replace(hint=f"write `value {{ {wanted} }}`")
    for key, value in () if context.in_function else call.spec.open_attrs:
        if value.HasField("placeholder") and key[:1] != "_":
            message = f"attr `{shorten(key)}` is a placeholder, which nothing binds outside a function"
            yield Finding(("attr", key, "value", "placeholder"), message, severity="warning")


@CallRule(
    "attr-dtype",
    reason="A type attr cannot hold `DT_INVALID`, a `_REF` type, an unknown number or a dtype that the target lacks.",
    bad=relu("x", T="type: DT_FLOAT_REF"),
    good=relu("x"),
    fix="Name the plain dtype, even where the input is a reference.",
)
def attr_dtype(call: Call, context: RuleContext) -> Findings:
    for finding, value, _ in _problems(call, context, "dtype"):
        if dtypes.is_plain(plain := dtypes.base(value.type)):
            name = dtypes.ENUM_NAMES[plain]
            finding = finding._replace(repair=Repair(f"Change to `{name}`", (Replace(finding.place, name),)))
        yield finding
    if (release := context.release) and call.signature:
        from pbtxt.kinds.tensorflow.releases import first_with_dtype

        for name, value in call.spec.attrs.items():
            used = [value.type, *value.list.type] if name in call.values else []
            if (dtype := next((each for each in used if each and each not in release.dtypes), None)) is not None:
                message = f"attr `{name}` holds {dtypes.name(dtype)}, which {release} lacks"
                yield Finding(("attr", name), message, f"it exists since {first_with_dtype(dtype)}")


@CallRule(
    "attr-allowed",
    explains=True,
    opencv=True,
    found_by="kernel",
    reason="The op allows only certain types or strings in the attr.",
    bad=node("x", "Placeholder", dtype=INT) + node("y", "Sigmoid", "x", T=INT),
    good=X + node("y", "Sigmoid", "x", T=FLOAT),
    fix="Use one of the values that the hint lists.",
)
def attr_allowed(call: Call, context: RuleContext) -> Findings:
    for finding, value, definition in _problems(call, context, "allowed"):
        choices = [each.decode(errors="replace") for each in definition.allowed_values.list.s]
        if near := nearest(value.s.decode(errors="replace"), choices):
            finding = finding._replace(repair=Repair(f"Change to `{near}`", (Replace(finding.place, quote(near)),)))
        hint = f"`{call.op}` allows: {attrs.show_allowed(definition)}"
        if context.release:
            from pbtxt.kinds.tensorflow.provenance import newer_value

            if newer := newer_value(call.op, definition.name, value, context.release):
                finding, hint = finding._replace(repair=None), f"{newer}; in {context.release.name} {hint}"
        yield finding._replace(hint=hint)


@CallRule(
    "attr-minimum",
    explains=True,
    found_by="kernel",
    reason="An int, or the length of a list, is below the minimum that the op declares.",
    bad=node("y", "AddN", T=FLOAT, N="i: 0"),
    good=X + node("y", "AddN", "x", T=FLOAT, N="i: 1"),
    fix="Raise the value, or lengthen the list.",
)
def attr_minimum(call: Call, context: RuleContext) -> Findings:
    return (finding for finding, _, _ in _problems(call, context, "minimum"))


@CallRule(
    "device-name",
    any_ops=True,
    reason="A device is a run of `/job:NAME`, `/replica:N`, `/task:N`, `/device:TYPE:N`, `/cpu:N` and `/gpu:N`. "
    "One that only TensorFlow's Python importer or only its C++ one refuses is a warning.",
    bad=node("x", "NoOp", more=' device: "/gpu:first"'),
    good=node("x", "NoOp", more=' device: "/device:GPU:0"'),
    fix="Correct the device, or remove it.",
)
def device_name(call: Call, context: RuleContext) -> Findings:
    device = call.spec.device
    if device and not re.fullmatch(_DEVICE, device):
        # Python's DeviceSpec is looser, and rewrites what it accepts.
        tidied = re.sub(r"(?i)/([cg]pu)(?=/|$)", r"/\1:*", "/" + "/".join(filter(None, device.split("/"))))
        # It also drops the device of a node that is placed with another.
        is_grey = context.in_function or re.fullmatch(_DEVICE, tidied) or call.spec.colocations
        message = f"`{shorten(device)}` is not a valid device"
        yield Finding(("device",), message, "write, say, `/device:GPU:0`", severity="warning" if is_grey else "error")
    elif device and (reason := _refused_by_python(device)):
        message = f"TensorFlow's Python importer refuses the device `{shorten(device)}`: {reason}"
        yield Finding(("device",), message, "write, say, `/device:GPU:0`", severity="warning")


def _refused_by_python(device: str) -> str | None:
    """Of a device that is valid in C++."""
    if re.search(r"/device:[^/:]+(?:/|$)", device):
        return "it has no index"
    if re.search(r"/(?:replica|task):\*", device):
        return "a replica or task must be a number"
    return "it has two device types" if len(re.findall(r"(?i)/(?:device|[cg]pu):", device)) > 1 else None


@CallRule(
    "shape-attr",
    reason="A shape has sizes of -1 or more, at most 254 dimensions and fewer than 2^63 elements.",
    bad=source("x", -2),
    good=source("x", -1),
    fix="Write -1 for an unknown size, and `unknown_rank` alone for an unknown shape.",
)
def shape_attr(call: Call, context: RuleContext) -> Findings:
    for name in call.signature.shape_attrs if call.signature else ():
        value = call.values.get(name, []) if name in call.spec.attrs else []
        for shape in value if isinstance(value, list) else [value]:
            if words := tensors.shape_problem(shape, partial=True):
                is_read = call.op in _CHECKS_SHAPE or name == "output_shapes"
                yield Finding(("attr", name), f"attr `{name}` {words}", severity="error" if is_read else "warning")
                break


def _tensor_of(call: Call) -> TensorProto | None:
    is_constant = call.op == "Const" and call.signature and call.signature.attrs.get("value")
    return call.values.get("value") if is_constant and is_constant.type == "tensor" else None


_TENSOR = ("attr", "value", "value", "tensor")


@CallRule(
    "tensor-shape",
    ops=("Const",),
    reason="A constant's shape must be fully known, with at most 254 dimensions and fewer than 2^63 elements.",
    bad=_constant(f"dtype: DT_FLOAT tensor_shape {dims(-1)}"),
    good=_constant(f"dtype: DT_FLOAT tensor_shape {dims(2)}"),
    fix="Give every size.",
)
def tensor_shape(call: Call, context: RuleContext) -> Findings:
    if (tensor := _tensor_of(call)) is None:
        return
    place = (*_TENSOR, "tensor_shape")
    if words := tensors.shape_problem(tensor.tensor_shape, partial=False):
        yield Finding(place, f"the tensor's shape {words}")
    elif tensor.tensor_shape.unknown_rank:
        shape = tensors.show_shape(tensors.shape_of_tensor(tensor))
        yield Finding(
            place, f"a constant cannot have an unknown rank, so it is taken to be {shape}", severity="warning"
        )


@CallRule(
    "tensor-content",
    ops=("Const",),
    found_by="kernel",
    reason="TensorFlow imports a constant whose bytes do not fit its shape and dtype, and fails when it runs.",
    bad=_constant(f'dtype: DT_FLOAT tensor_shape {dims(2)} tensor_content: "\\000\\000\\200?"'),
    good=_constant(f'dtype: DT_FLOAT tensor_shape {dims(1)} tensor_content: "\\000\\000\\200?"'),
    fix="Correct the shape, or write the values in `float_val` and its like.",
)
def tensor_content(call: Call, context: RuleContext) -> Findings:
    tensor = _tensor_of(call)
    if tensor is None or tensors.shape_problem(tensor.tensor_shape, partial=False):
        return
    if not dtypes.is_plain(tensor.dtype):
        yield Finding((*_TENSOR, "dtype"), "the tensor has no valid `dtype`")
        return
    content, count, width = tensor.tensor_content, tensors.element_count(tensor), tensors.element_width(tensor.dtype)
    if not (content and count and width and dtypes.fits(tensor.dtype, call.values.get("dtype", dtypes.UNKNOWN))):
        return
    if len(content) != count * width:
        what = dtypes.name(tensor.dtype) + tensors.show_shape(tensors.shape_of_tensor(tensor))
        message = f"`tensor_content` has {len(content)} bytes, but {what} needs {count * width}"
        yield Finding((*_TENSOR, "tensor_content"), message)
    elif tensor.dtype == dtypes.BOOL and content.strip(b"\0\1"):
        yield Finding((*_TENSOR, "tensor_content"), "a bool's byte in `tensor_content` must be 0 or 1")


@CallRule(
    "const-dtype",
    ops=("Const",),
    found_by="kernel",
    reason="A constant's `dtype` attr and its tensor's `dtype` must agree, or it fails when it runs.",
    bad=_constant("dtype: DT_INT32 int_val: 1"),
    good=_constant("dtype: DT_INT32 int_val: 1", dtype=INT),
    fix="Make the two agree. The editor offers the tensor's dtype.",
)
def const_dtype(call: Call, context: RuleContext) -> Findings:
    tensor, declared = _tensor_of(call), call.values.get("dtype", dtypes.UNKNOWN)
    if tensor is not None and dtypes.is_plain(tensor.dtype) and not dtypes.fits(tensor.dtype, declared):
        message = f"attr `dtype` is {dtypes.name(declared)}, but the tensor is {dtypes.name(tensor.dtype)}"
        related = (((*_TENSOR, "dtype"), "the tensor's dtype"),)
        place, name = ("attr", "dtype", "value", "type"), dtypes.ENUM_NAMES[tensor.dtype]
        yield Finding(place, message, "", Repair(f"Set `dtype` to {name}", (Replace(place, name),)), related)

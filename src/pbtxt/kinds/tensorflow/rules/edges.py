"""Rules about the tensors that reach a node."""

from pbtxt.diagnostics import plural
from pbtxt.kinds.tensorflow import dtypes, opencv
from pbtxt.kinds.tensorflow.catalogue import show_arg
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.nodes import CONTROL
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, INT, X, dims, function, library, node, relu, source
from pbtxt.kinds.tensorflow.rules.subjects import NodeRule, RuleContext
from pbtxt.lint.rule import Finding, Findings, Repair
from pbtxt.message.changes import Remove, Reorder, Replace

_FLOAT_SCALAR = f"shape {dims()}"
_INPUTS_SHOWN = 8


@NodeRule(
    "control-input-order",
    any_ops=True,
    reason="Control inputs, which start with `^`, come after all data inputs.",
    bad=relu("^x", "x"),
    good=relu("x", "^x"),
    fix="`--fix` moves the control inputs to the end.",
)
def control_input_order(evaluation: Evaluation, context: RuleContext) -> Findings:
    ports = evaluation.ports
    if CONTROL in ports:
        first = ports.index(CONTROL)
        last = max([position for position, port in enumerate(ports) if port != CONTROL], default=0)
        if first < last:
            order = tuple(sorted(range(len(ports)), key=lambda position: ports[position] == CONTROL))
            repair = Repair("Move the control inputs down", (Reorder(("input",), order),), safe=True)
            yield Finding(("input", first), "a control input comes before a data input", repair=repair)


def _count(evaluation: Evaluation) -> Findings:
    call, given = evaluation.typed, len(evaluation.tensors)
    if not call.signature or not evaluation.counted or call.input_count in (None, given):
        return
    # An input that names nothing may have been meant as a control input.
    if evaluation.dangling and call.input_count == given - len(evaluation.dangling):
        return
    args = call.signature.op.input_arg
    listed = f" ({', '.join(map(show_arg, args))})" if args else ""
    message = f"`{call.op}` takes {plural(call.input_count or 0, 'input')}{listed}, but has {given}"
    surplus = evaluation.positions[call.input_count :][:_INPUTS_SHOWN]
    related = tuple([(("input", at), "an input too many comes from here") for at in surplus])
    lengths = [arg for arg in args if arg.number_attr]
    if len(lengths) == 1 and (name := lengths[0].number_attr) in call.spec.attrs:
        fitting = call.values[name] + given - (call.input_count or 0)
        repair = Repair(f"Set `{name}` to {fitting}", (Replace(("attr", name, "value", "i"), str(fitting)),))
        yield Finding((), message, f"`{name}` is {call.values[name]}", repair if fitting > 0 else None, related)
    else:
        yield Finding((), message, related=related)


@NodeRule(
    "input-count",
    opencv=True,
    reason="The data inputs must be as many as the op takes, once `N` and type lists are expanded.",
    bad=X + node("y", "Mul", "x", T=FLOAT),
    good=X + node("y", "Mul", "x", "x", T=FLOAT),
    fix="Add or remove inputs, or correct the attr that counts them. An input too many is often a control input that "
    "an optimiser has robbed of its `^`; the editor puts that back.",
)
def input_count(evaluation: Evaluation, context: RuleContext) -> Findings:
    if context.is_opencv:
        op, given = evaluation.call.op, len(evaluation.tensors)
        if given < (fewest := opencv.fewest_inputs(op)):
            yield Finding((), f"OpenCV needs at least {plural(fewest, 'input')} for `{op}`, but it has {given}")
        elif (most := opencv.most_inputs(op)) and (total := len(evaluation.ports)) > most:
            hint = "it counts control inputs too" if total > given else ""
            yield Finding((), f"OpenCV takes only {plural(most, 'input')} for `{op}`, but it has {total}", hint)
    elif not context.in_function:
        yield from _count(evaluation)


@NodeRule(
    "function-input-count",
    explains=True,
    only_in="function",
    reason="A node in a function takes as many tensors as its op does. A reference to a list counts at its length.",
    bad=library(function(node("n", "Relu", "a", "a", field="node_def", T=FLOAT))),
    good=library(function()),
    fix="Add or remove inputs, or correct the attr that counts them.",
)
def function_input_count(evaluation: Evaluation, context: RuleContext) -> Findings:
    return _count(evaluation)


def _types(evaluation: Evaluation) -> Findings:
    reported = set()
    for at in evaluation.misfits:
        slot, given = evaluation.slots[at], evaluation.tensors[at].dtype
        attr = slot.arg.type_attr
        if (attr or at) in reported:
            continue
        reported.add(attr or at)
        message = f"input `{slot.label}` must be {dtypes.name(slot.dtype)}, but is given {dtypes.name(given)}"
        hint, repair = "", None
        if attr := attr or slot.arg.type_list_attr:
            hint = f"attr `{attr}` sets its dtype"
            others = [
                each.dtype
                for each, s in zip(evaluation.tensors, evaluation.slots, strict=True)
                if s.arg.type_attr == attr
            ]
            if (
                others
                and all(dtypes.fits(given, other) for other in others)
                and evaluation.call.may_be(attr, dtypes.base(given))
            ):
                name = dtypes.ENUM_NAMES[dtypes.base(given)]
                repair = Repair(f"Set `{attr}` to {name}", (Replace(("attr", attr, "value", "type"), name),))
        yield Finding(("input", evaluation.positions[at]), message, hint, repair)


@NodeRule(
    "input-type",
    explains=True,
    only_in="graph",
    reason="The producer's output must have the dtype that the consumer's input takes.",
    bad=relu("x", T=INT),
    good=relu("x"),
    fix="Correct the type attr, or put a `Cast` between the two.",
)
def input_type(evaluation: Evaluation, context: RuleContext) -> Findings:
    return _types(evaluation)


@NodeRule(
    "function-input-type",
    explains=True,
    only_in="function",
    reason="In a function too, each input must have the dtype that the op takes.",
    bad=library(function(node("n", "Relu", "a", field="node_def", T=INT))),
    good=library(function()),
    fix="Correct the type attr, or put a `Cast` between the two.",
)
def function_input_type(evaluation: Evaluation, context: RuleContext) -> Findings:
    return _types(evaluation)


@NodeRule(
    "ref-input",
    reason="An op that changes a variable needs the variable itself. `Identity` and `Switch` give only its value.",
    bad=X + node("set", "Assign", "x", "x", T=FLOAT),
    good=X + node("v", "VariableV2", dtype=FLOAT, shape=_FLOAT_SCALAR) + node("set", "Assign", "v", "x", T=FLOAT),
    fix="Connect the variable directly. Where freezing has made it a `Const`, one quick fix rewrites all such ops: "
    "`RefSwitch` becomes `Switch`, `AssignSub` becomes `Sub`, and so on.",
)
def ref_input(evaluation: Evaluation, context: RuleContext) -> Findings:
    for at, slot in enumerate(evaluation.slots):
        given = evaluation.tensors[at].dtype
        if dtypes.is_ref(slot.dtype) and given == dtypes.base(slot.dtype):
            message = f"input `{slot.label}` must be {dtypes.name(slot.dtype)}, but is given {dtypes.name(given)}"
            yield Finding(("input", evaluation.positions[at]), message, "only a variable gives a reference")


def _enter(name: str) -> str:
    return node(name, "Enter", "x", T=FLOAT, frame_name='s: "loop"')


@NodeRule(
    "frame-mismatch",
    reason="All inputs of a node must come from one TF1 loop, or all from outside any. It fails when it runs.",
    bad=X + _enter("a") + node("y", "Mul", "a", "x", T=FLOAT),
    good=X + _enter("a") + _enter("b") + node("y", "Mul", "a", "b", T=FLOAT),
    fix="Bring the outer value in through an `Enter`, or the inner one out through an `Exit`.",
)
def frame_mismatch(evaluation: Evaluation, context: RuleContext) -> Findings:
    if len(frames := evaluation.frames()) > 1:
        names = [f"loop `{frame[-1].decode(errors='replace')}`" if frame else "outside any loop" for frame in frames]
        of_inputs = [producer.frame for producer in evaluation.producers]
        related = tuple([(("input", of_inputs.index(frames[at])), f"from {names[at]}") for at in (0, 1)])
        yield Finding((), f"its inputs come from {names[0]} and from {names[1]}", related=related)


def _shape_error(evaluation: Evaluation, name: str) -> Findings:
    error = evaluation.shape_error
    if error and error.rule == name:
        shown = list(zip(evaluation.slots, evaluation.tensors, evaluation.positions, strict=False))[:_INPUTS_SHOWN]
        hint = ", ".join([f"`{slot.label}` is {tensor.with_value()}" for slot, tensor, _ in shown])
        related = tuple([(("input", at), f"{tensor} comes from here") for _, tensor, at in shown])
        place = ("attr", "_output_shapes") if name == "output-shapes" else ()
        yield Finding(place, error.message, hint, related=related)


def _product(*sizes: int) -> str:
    return source("a", 2, 3) + source("b", *sizes) + node("y", "MatMul", "a", "b", T=FLOAT)


@NodeRule(
    "shape-rank",
    explains=True,
    found_by="shape inference",
    reason="An input has more or fewer dimensions than the op takes, so TensorFlow's shape inference refuses it.",
    bad=_product(3),
    good=_product(3, 1),
    fix="Reshape the input, or use the op for that rank.",
)
def shape_rank(evaluation: Evaluation, context: RuleContext) -> Findings:
    return _shape_error(evaluation, "shape-rank")


@NodeRule(
    "shape-mismatch",
    explains=True,
    found_by="shape inference",
    reason="Sizes that must agree, broadcast, divide or fit do not, so TensorFlow's shape inference refuses them.",
    bad=_product(4, 5),
    good=_product(3, 5),
    fix="Follow the links to where the sizes come from.",
)
def shape_mismatch(evaluation: Evaluation, context: RuleContext) -> Findings:
    return _shape_error(evaluation, "shape-mismatch")


@NodeRule(
    "shape-argument",
    explains=True,
    found_by="shape inference",
    reason="An axis, permutation, stride, padding or size is out of range or of the wrong length.",
    bad=source("x", 1, 3) + node("y", "Squeeze", "x", T=FLOAT, squeeze_dims="list { i: 1 }"),
    good=source("x", 1, 3) + node("y", "Squeeze", "x", T=FLOAT, squeeze_dims="list { i: 0 }"),
    fix="Correct the attr or the constant.",
)
def shape_argument(evaluation: Evaluation, context: RuleContext) -> Findings:
    return _shape_error(evaluation, "shape-argument")


def _read(dtype: str) -> str:
    return node("v", "VarHandleOp", dtype=FLOAT, shape=_FLOAT_SCALAR) + node("y", "ReadVariableOp", "v", dtype=dtype)


@NodeRule(
    "resource-dtype",
    explains=True,
    found_by="shape inference",
    reason="A resource variable is read and written as the dtype of its handle.",
    bad=_read(INT),
    good=_read(FLOAT),
    fix="Make the two `dtype` attrs agree.",
)
def resource_dtype(evaluation: Evaluation, context: RuleContext) -> Findings:
    return _shape_error(evaluation, "resource-dtype")


def _hinted(size: int) -> str:
    return source("x", 2) + node("y", "Relu", "x", T=FLOAT, _output_shapes=f"list {{ shape {dims(size)} }}")


@NodeRule(
    "output-shapes",
    explains=True,
    found_by="shape inference",
    reason="`_output_shapes` must have a sound shape for each output that agrees with what is inferred.",
    bad=_hinted(3),
    good=_hinted(2),
    fix="Remove the attr: it only records shapes, and goes stale when the graph is edited. One action in the editor "
    "removes it from the node and from all that depend on it.",
)
def output_shapes(evaluation: Evaluation, context: RuleContext) -> Findings:
    for finding in _shape_error(evaluation, "output-shapes"):
        yield finding._replace(repair=Repair("Remove `_output_shapes`", (Remove(finding.place),)))

"""Rules about the function library, the bodies of functions, and calls."""

from pbtxt.diagnostics import LONGEST, shorten
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.call import Call, Slot
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.functions import DIRECT_CALLS
from pbtxt.kinds.tensorflow.graph import Graph, resolve
from pbtxt.kinds.tensorflow.nodes import split_input
from pbtxt.kinds.tensorflow.protos import OpDef
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, INT, function, library, node
from pbtxt.kinds.tensorflow.rules.subjects import BodyRule, CallRule, GraphRule, NodeRule, RuleContext
from pbtxt.kinds.tensorflow.rules.wiring import about, has_bad_input, repeated_names, suggestion
from pbtxt.kinds.tensorflow.values import MISSING
from pbtxt.lint.rule import Finding, Findings, Repair
from pbtxt.message.changes import Append, Replace
from pbtxt.message.place import Place
from pbtxt.syntax.literals import quote

_BRANCHING = ("If", "StatelessIf", "Case", "StatelessCase")
_LOOPS = ("While", "StatelessWhile")
_RUNS_FUNCTION = DIRECT_CALLS + _BRANCHING + _LOOPS
_GOOD = library(function())
_GENERIC = ' attr { name: "U" type: "type" }'
_NEGATED = function(node("n", "Neg", "a", field="node_def", T=FLOAT), 'ret { key: "r" value: "n:y:0" }')
_MOST_CANDIDATES = 2000
_OUTPUTS_SHOWN = 6


def _partitioned(func: str = 'name: "f"', result: str = FLOAT) -> str:
    return node(
        "call", "PartitionedCall", "x", Tin=f"list {{ {FLOAT} }}", Tout=f"list {{ {result} }}", f=f"func {{ {func} }}"
    )


def _name_place(index: int) -> Place:
    return ("library", "function", index, "signature", "name")


@GraphRule(
    "duplicate-function",
    reason="Two functions may share a name only if they are identical.",
    bad=library(function(), _NEGATED),
    good=_GOOD,
    fix="Rename or remove one of the two.",
)
def duplicate_function(graph: Graph, context: RuleContext) -> Findings:
    for index, each in enumerate(graph.library.functions):
        first = graph.library.by_name[each.name]
        if first is not each and not first.is_same_as(each):
            related = ((_name_place(graph.library.positions[first]), "the first of this name"),)
            yield Finding(_name_place(index), f"function `{shorten(each.name)}`: the name is taken", related=related)


@GraphRule(
    "function-shadows-op",
    reason="A function cannot have the name of a registered op.",
    bad=library(function(name="Relu"), call=""),
    good=_GOOD,
    fix="Rename the function. The editor renames it everywhere.",
)
def function_shadows_op(graph: Graph, context: RuleContext) -> Findings:
    for index, each in enumerate(graph.library.functions):
        if graph.scope.catalogue.get(each.name):
            yield Finding(_name_place(index), f"function `{each.name}`: an op has this name")


@GraphRule(
    "recursive-function",
    reason="A function that calls itself outright never returns, and can crash TensorFlow's importer. "
    "Recursion through `If` or `While` is fine.",
    bad=library(function(node("n", "f", "a", field="node_def"), 'ret { key: "r" value: "n:r:0" }')),
    good=_GOOD,
    fix="Put the call in a branch.",
    severity="warning",
)
def recursive_function(graph: Graph, context: RuleContext) -> Findings:
    functions = {name: each for name, each in graph.library.by_name.items() if not graph.scope.catalogue.get(name)}
    if not functions:
        return
    from graphlib import CycleError, TopologicalSorter

    try:
        TopologicalSorter({name: each.outright_calls for name, each in functions.items()}).prepare()
    except CycleError as error:
        names = error.args[1][::-1]
        message = f"function `{shorten(names[0])}`: it calls itself: {shorten(' -> '.join(names), LONGEST)}"
        yield Finding(_name_place(graph.library.positions[functions[names[0]]]), message)


def _gradients(*names: str) -> str:
    entries = [f'  gradient {{ function_name: "f" gradient_func: "{name}" }}\n' for name in names]
    return library(function(), function(name="g"), *entries)


@GraphRule(
    "duplicate-gradient",
    reason="A function has at most one gradient.",
    bad=_gradients("f", "g"),
    good=_gradients("g"),
    fix="Remove one of the two.",
)
def duplicate_gradient(graph: Graph, context: RuleContext) -> Findings:
    chosen: dict[str, str] = {}
    for index, gradient in enumerate(graph.library.gradients):
        name = gradient.function_name
        if chosen.setdefault(name, gradient.gradient_func) != gradient.gradient_func:
            message = f"function `{shorten(name)}`: it already has the gradient `{shorten(chosen[name])}`"
            yield Finding(("library", "gradient", index, "gradient_func"), message)


@GraphRule(
    "unknown-gradient",
    reason="A gradient names a function that the library lacks. Only TensorFlow's Python importer refuses that.",
    bad=_gradients("h"),
    good=_gradients("g"),
    fix="Add the function, or remove the gradient.",
    severity="warning",
)
def unknown_gradient(graph: Graph, context: RuleContext) -> Findings:
    for index, gradient in enumerate(graph.library.gradients):
        if (name := gradient.gradient_func) not in graph.library.by_name:
            place = ("library", "gradient", index, "gradient_func")
            yield Finding(place, f"the gradient `{shorten(name)}` is not in the library", absent=name)


@BodyRule(
    "function-duplicate-name",
    only_in="function",
    reason="A function's arguments and nodes share one set of names.",
    bad=library(function(node("a", "NoOp", field="node_def"), 'ret { key: "r" value: "a" }')),
    good=_GOOD,
    fix="Rename one of the two.",
)
def function_duplicate_name(body: Body, context: RuleContext) -> Findings:
    seen = set()
    for index, arg in enumerate(body.owner.signature.op.input_arg):
        if arg.name in seen:
            yield Finding(("signature", "input_arg", index), f"two arguments are named `{shorten(arg.name)}`")
        elif len(body.outputs) < len(body.arguments) + len(body.nodes) and arg.name in body.index:
            at = body.index[arg.name]
            yield Finding(("node_def", at, "name"), f"{about(body.nodes[at])}: an argument has this name")
        seen.add(arg.name)
    yield from repeated_names(body, "node_def")


def _unresolved(body: Body, place: Place, text: str, what: str) -> Finding:
    source, _ = split_input(text, in_function=True)
    producer = body.outputs.get(source, MISSING)
    message = f"{what} `{shorten(text, LONGEST)}` resolves to nothing"
    if producer is MISSING:
        hint, repair = suggestion(place, text, source, list(body.outputs)[:_MOST_CANDIDATES])
        return Finding(place, message, hint or "a body sees only its own nodes and arguments", repair, absent=source)
    spellings = [f"{source}:{name}:{at}" if name else source for name, count in producer.names for at in range(count)]
    repair = (
        Repair(f"Change to `{spellings[0]}`", (Replace(place, quote(spellings[0])),)) if len(spellings) == 1 else None
    )
    hint = "it gives " + (", ".join([f"`{each}`" for each in spellings[:_OUTPUTS_SHOWN]]) or "no outputs")
    return Finding(place, message, hint, repair)


@BodyRule(
    "function-input",
    only_in="function",
    reason="In a function an input is `argument`, `node:output:0` or, for a whole list, `node:output`. "
    "The graph's spelling, `node` or `node:0`, does not work there.",
    bad=library(
        function(node("m", "Neg", "a", field="node_def", T=FLOAT) + node("n", "Relu", "m", field="node_def", T=FLOAT))
    ),
    good=_GOOD,
    fix="Write the output's name, which the hint gives.",
)
def function_input(body: Body, context: RuleContext) -> Findings:
    for index, each, evaluation in body.having(has_bad_input):
        for position in sorted(evaluation.dangling + evaluation.bad_ports):
            place = ("node_def", index, "input", position)
            yield _unresolved(body, place, each.inputs[position], f"{about(each)}: input")


@BodyRule(
    "function-ret",
    only_in="function",
    reason="Each output of a function needs a `ret` entry that names a tensor of the body.",
    bad=library(function(ret="")),
    good=_GOOD,
    fix="Add or correct the entry. The editor offers a result that is not used.",
)
def function_ret(body: Body, context: RuleContext) -> Findings:
    proto = body.owner.proto
    is_one_missing = sum(arg.name not in proto.ret for arg in proto.signature.output_arg) == 1
    for index, arg in enumerate(proto.signature.output_arg):
        if arg.name not in proto.ret:
            message = f"output `{shorten(arg.name)}` has no `ret` entry"
            yield Finding(
                ("signature", "output_arg", index), message, "", _returning(body, arg) if is_one_missing else None
            )
            continue
        producer, tensors = resolve(body, proto.ret[arg.name])
        if producer is MISSING or (producer.tensors is not None and tensors is None):
            yield _unresolved(body, ("ret", arg.name, "value"), proto.ret[arg.name], "`ret`")
    for key, name in sorted(proto.control_ret.items()):
        if name not in body.outputs:
            message = f"`control_ret` names `{shorten(name)}`, which is no node"
            yield Finding(("control_ret", key, "value"), message, severity="warning", absent=name)
    for index, name in enumerate(proto.signature.control_output):
        if name not in proto.control_ret:
            message = f"control output `{shorten(name)}` has no `control_ret` entry"
            yield Finding(("signature", "control_output", index), message, severity="warning")


def _returning(body: Body, arg: OpDef.ArgDef) -> Repair | None:
    """Returns the one result of the right dtype that the body computes and does not use."""
    used = {source for each in body.nodes for source in each.sources}
    used |= {split_input(text, in_function=True)[0] for text in body.owner.proto.ret.values()}
    unused = [(name, body.outputs[name]) for name in body.index if name not in used]
    texts = [
        f"{name}:{outputs.names[0][0]}:0"
        for name, outputs in unused
        if outputs.tensors and len(outputs.tensors) == len(outputs.names) == 1 and outputs.tensors[0].dtype == arg.type
    ]
    if len(texts) != 1:
        return None
    return Repair(f"Return `{texts[0]}`", (Append((), f"ret {{ key: {quote(arg.name)} value: {quote(texts[0])} }}"),))


def _differ(given: list[int], wanted: list[Slot] | None) -> bool:
    if wanted is None:
        return False
    return len(given) != len(wanted) or not all(map(dtypes.fits, given, [slot.dtype for slot in wanted], strict=False))


def _show(types: list[int]) -> str:
    return shorten(f"({', '.join(map(dtypes.name, types))})", 200)


@BodyRule(
    "function-ret-type",
    only_in="function",
    reason="What a function returns must have the dtype that its signature declares.",
    bad=library(function(result=INT)),
    good=_GOOD,
    fix="Correct the signature, or cast the result.",
)
def function_ret_type(body: Body, context: RuleContext) -> Findings:
    proto, call = body.owner.proto, context.graph.scope.function_call(body.owner.signature, body.bindings or {})
    for arg in proto.signature.output_arg:
        tensors = resolve(body, proto.ret[arg.name])[1] if arg.name in proto.ret else None
        slots = call.slots([arg])
        if tensors is not None and slots is not None and _differ(given := [each.dtype for each in tensors], slots):
            wanted = _show([slot.dtype for slot in slots])
            message = f"output `{shorten(arg.name)}` is declared as {wanted}, but is given {_show(given)}"
            yield Finding(("ret", arg.name, "value"), message)


def _has_open_attrs(evaluation: Evaluation) -> bool:
    return bool(evaluation.call.spec.open_attrs)


@BodyRule(
    "function-placeholder",
    only_in="function",
    reason="A `placeholder` in a body takes its value from the caller's attrs, and no attr there may be empty.",
    bad=library(function(node("n", "Relu", "a", field="node_def", T='placeholder: "U"'))),
    good=library(
        function(node("n", "Relu", "a", field="node_def", T='placeholder: "U"'), signature=_GENERIC),
        call=node("call", "f", "x", U=FLOAT),
    ),
    fix="Declare the attr in the signature and set it in the call, or write the value out.",
)
def function_placeholder(body: Body, context: RuleContext) -> Findings:
    # A declared attr that the caller omits is reported at the call.
    settled = {*body.owner.signature.attrs, *(body.bindings or ())}
    for index, each, evaluation in body.having(_has_open_attrs):
        spec = evaluation.call.spec
        placeholders = [(key, name) for key, name in spec.placeholders if name not in settled]
        unbound = [(key, f"is the placeholder `{name}`, which nothing binds") for key, name in placeholders]
        empty = [(key, "has no value") for key in spec.empty_attrs if key not in evaluation.call.problems]
        for key, words in unbound + empty:
            yield Finding(("node_def", index, "attr", key), f"{about(each)}: attr `{shorten(key)}` {words}")


@CallRule(
    "unknown-function",
    lone_node=False,
    found_by="kernel",
    reason="A `func` attr names a function that the library lacks. The node fails when it runs.",
    bad=library(function(), call=_partitioned('name: "g"')),
    good=library(function(), call=_partitioned()),
    fix="Correct the name, or add the function.",
)
def unknown_function(call: Call, context: RuleContext) -> Findings:
    scope = context.graph.scope
    for key, func in call.functions:
        if key not in call.values or func.name in scope.functions:
            continue
        if call.op in _RUNS_FUNCTION or (func.name and not scope.signature(func.name)):
            place = ("attr", key, "value", "func", "name")
            hint, repair = suggestion(place, func.name, func.name, list(scope.functions))
            message = f"attr `{key}` names `{shorten(func.name)}`, which is not in the library"
            finding = Finding(place, message, hint, repair, absent=func.name)
            yield (
                finding
                if call.op in _RUNS_FUNCTION and not scope.signature(func.name)
                else finding._replace(severity="warning")
            )


@CallRule(
    "function-attr",
    reason="A `func` value must set every attr that the function declares without a default.",
    bad=library(function(signature=_GENERIC), call=_partitioned()),
    good=library(function(signature=_GENERIC), call=_partitioned(f'name: "f" attr {{ key: "U" value {{ {FLOAT} }} }}')),
    fix="Set the attr inside the `func` value.",
)
def function_attr(call: Call, context: RuleContext) -> Findings:
    for key, func in call.functions:
        signature = context.graph.scope.functions.get(func.name) if key in call.values else None
        if signature:
            bound = context.graph.scope.function_call(signature, dict(func.attr))
            for name in bound.missing:
                yield Finding(("attr", key), f"function `{shorten(func.name)}` needs the attr `{name}`")
            for name, (_, words) in bound.problems.items():
                yield Finding(("attr", key), f"attr `{name}` of function `{shorten(func.name)}` {words}")


@NodeRule(
    "call-signature",
    ops=_RUNS_FUNCTION,
    found_by="kernel",
    reason="`Tin` and `Tout` of a call, branch or loop must be the types that the function takes and gives.",
    bad=library(function(), call=_partitioned(result=INT)),
    good=library(function(), call=_partitioned()),
    fix="Make the type lists match the function's signature. The editor offers a call's `Tout`.",
)
def call_signature(evaluation: Evaluation, context: RuleContext) -> Findings:
    call = evaluation.call
    # A type list that does not fit the inputs either has been reported already.
    for key, func in call.functions if evaluation.inputs_fit else ():
        signature = context.graph.scope.functions.get(func.name) if key in call.values else None
        if signature is None:
            continue
        bound = context.graph.scope.function_call(signature, dict(func.attr))
        sides = [("T", "takes", bound.inputs), ("T", "gives", None if key == "cond" else bound.outputs)]
        if call.op not in _LOOPS:
            sides = [("Tin", "takes", bound.inputs), ("Tout", "gives", bound.outputs)]
        for name, verb, slots in sides:
            if slots is not None and name in call.values and _differ(call.values[name], slots):
                theirs = f"`{shorten(func.name)}` {verb} {_show([slot.dtype for slot in slots])}"
                message = f"attr `{name}` is {_show(call.values[name])}, but function {theirs}"
                # A branch's results are not held to `Tout`; only their consumers may balk.
                is_tolerated = name == "Tout" and call.op in _BRANCHING and len(slots) == len(call.values[name])
                repair = _retyping(slots) if name == "Tout" and call.op in DIRECT_CALLS else None
                yield Finding(("attr", name), message, "", repair, severity="warning" if is_tolerated else "error")
                return


def _retyping(results: list[Slot]) -> Repair | None:
    if not all(dtypes.is_plain(slot.dtype) for slot in results):
        return None
    types = "".join([f"type: {dtypes.ENUM_NAMES[slot.dtype]} " for slot in results])
    return Repair(
        "Set `Tout` to what the function gives", (Replace(("attr", "Tout", "value", "list"), f"{{ {types}}}"),)
    )

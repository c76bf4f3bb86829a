"""Rules about whether the TensorFlow that is to run a graph can do so."""

from pbtxt.diagnostics import shorten
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.call import Call
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.kernels import Kernel, has_kernel, kernels_of, misfits
from pbtxt.kinds.tensorflow.release import GRAPH_DEF_VERSION
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, X, node, source
from pbtxt.kinds.tensorflow.rules.subjects import CallRule, GraphRule, NodeRule, RuleContext
from pbtxt.lint.rule import Finding, Findings, Repair
from pbtxt.message.changes import Remove

# TensorFlow replaces these with other ops before it places a graph.
_REWRITTEN = ("AccumulateNV2",)
_CALLBACKS = ("PyFunc", "PyFuncStateless", "EagerPyFunc")
# The GraphDef version of TensorFlow 2.5.
_FIRST_WITH_GROUPS = 716


@GraphRule(
    "versions",
    any_ops=True,
    reason=f"TensorFlow refuses a graph that rules out its GraphDef version, which here is {GRAPH_DEF_VERSION}, "
    "or the target's.",
    bad="versions { producer: 9000 min_consumer: 9000 }\n",
    good="versions { producer: 9000 min_consumer: 12 }\n",
    fix="Export the graph for an older TensorFlow.",
)
def versions(graph: Graph, context: RuleContext) -> Findings:
    given, target = graph.versions, graph.scope.catalogue.target
    own, whose = (target.graph_def_version, f"{target}'s") if target else (GRAPH_DEF_VERSION, "TensorFlow's")
    if given.producer < 0:
        yield Finding(("versions", "producer"), "the producer version is negative")
    if given.min_consumer > own:
        message = f"the graph needs GraphDef version {given.min_consumer}, and {whose} is {own}"
        yield Finding(("versions", "min_consumer"), message)
    if own in given.bad_consumers:
        place = ("versions", "bad_consumers", list(given.bad_consumers).index(own))
        yield Finding(place, f"the graph rules out GraphDef version {own}, which is {whose}")


def _cholesky(dtype: str) -> str:
    return node("x", "Placeholder", dtype=dtype) + node("y", "Cholesky", "x", T=dtype)


@CallRule(
    "no-kernel",
    found_by="placer",
    reason="The graph imports, but the op has no CPU kernel for its dtypes, so it fails when it runs on a machine "
    "without an accelerator. Under `--device`, what that machine cannot run is an error. Code that XLA compiles "
    "is exempt.",
    bad=_cholesky("type: DT_HALF"),
    good=_cholesky(FLOAT),
    fix="Cast to one of the dtypes that the hint lists, or export the model on a machine like the one that runs it.",
    severity="warning",
)
def no_kernel(call: Call, context: RuleContext) -> Findings:
    wanted = context.context.device
    if not _has_stock_kernels(call, context):
        return
    assert call.signature
    # A few old ops share their kernels with a newer op, and lack an attr that those ask for.
    known = call.signature.attrs.keys() | call.spec.attrs.keys()
    on_cpu = [kernel for kernel in kernels_of(call.op, "CPU", context.release) if kernel.keys() <= known]
    if has_kernel(on_cpu, call.values) and not (wanted == "gpu" and call.spec.device):
        return
    from pbtxt.kinds.tensorflow.placement import device_type, is_compiled

    pin, on_gpu = device_type(call.spec.device), kernels_of(call.op, "GPU")
    if is_compiled(call.spec) or pin not in ("", "CPU", "GPU") or "_kernel" in call.spec.attrs:
        return
    # A machine with a GPU has a CPU too.
    devices = {"CPU": on_cpu, "GPU": on_gpu} if wanted == "gpu" else {"CPU": on_cpu}
    devices = {pin: devices[pin]} if pin in devices else devices
    kernels = [kernel for each in devices.values() for kernel in each]
    if not has_kernel(kernels, call.values):
        what, hint = _what_is_lacking(call, kernels)
        if "GPU" not in devices and has_kernel(on_gpu, call.values):
            hint = "; ".join(filter(None, ["it needs a GPU", hint]))
        message = f"`{call.op}` has no {' or '.join(devices)} kernel{what}"
        message += f" in {context.release}" if context.release else ""
        yield Finding((), message, hint or _elsewhere(call, on_cpu, on_gpu), is_certain=bool(wanted))


def _has_stock_kernels(call: Call, context: RuleContext) -> bool:
    """Of other ops, and of those with a faulty attr, nothing can be said."""
    signature = call.signature
    if signature is None or call.problems or call.op in _REWRITTEN or call.op[:1] == "_":
        return False
    return signature.is_stock or bool(signature.origin and context.release and call.op in context.release.ops)


def _what_is_lacking(call: Call, kernels: list[Kernel]) -> tuple[str, str]:
    """The dtypes at fault, and those that would do."""
    if not kernels:
        return "", ""
    attr = min([misfits(kernel, call.values) for kernel in kernels], key=len)[0]
    nearly = [kernel for kernel in kernels if misfits(kernel, call.values) == [attr]]
    allowed = sorted({dtype for kernel in nearly or kernels for dtype in kernel.get(attr, ())})
    given = call.values[attr] if isinstance(call.values[attr], list) else [call.values[attr]]
    what = f" for `{attr}` of {', '.join(map(dtypes.name, given))}"
    return what, f"there is one for {', '.join(map(dtypes.name, allowed))}"


def _elsewhere(call: Call, on_cpu: list[Kernel], on_gpu: list[Kernel]) -> str:
    """For an op with no kernel at all where it is to run."""
    if on_cpu or on_gpu:
        return "it runs only on the CPU" if on_cpu else "it needs a GPU"
    if "TPU" in call.op or call.op.startswith(("Infeed", "Outfeed")):
        return "it needs a TPU"
    return "it needs XLA to compile it, a TPU, or a library that has its kernel"


def _convolution(filter_depth: int) -> str:
    conv = node("y", "Conv2D", "x", "w", T=FLOAT, strides="list { i: [1, 1, 1, 1] }", padding='s: "SAME"')
    return source("x", 1, 8, 8, 4) + source("w", 1, 1, filter_depth, 2) + conv


@NodeRule(
    "grouped-convolution",
    ops=("Conv2D",),
    found_by="placer",
    reason="A `Conv2D` whose filter is less deep than its input works in groups, which a CPU can only since 2.5. "
    "It is reported under an older target, such as `--target 2.4`, and with `--device cpu` as an error.",
    settings={"target": "2.4"},
    bad=_convolution(2),
    good=_convolution(4),
    fix="Split the input, convolve each group on its own, and concatenate the results.",
    severity="warning",
)
def grouped_convolution(evaluation: Evaluation, context: RuleContext) -> Findings:
    call, wanted = evaluation.call, context.context.device
    if not context.release or context.release.graph_def_version >= _FIRST_WITH_GROUPS:
        return
    from pbtxt.kinds.tensorflow.placement import device_type, is_compiled

    if wanted == "gpu" or is_compiled(call.spec) or device_type(call.spec.device) not in ("", "CPU"):
        return
    image, weights = [each.shape for each in evaluation.tensors] if evaluation.inputs_fit else (None, None)
    if image and weights and not evaluation.shape_error and len(image) == len(weights) == 4:
        depth = image[1 if call.values.get("data_format") == b"NCHW" else 3]
        if depth and weights[2] and depth != weights[2]:
            message = f"`Conv2D` has {depth // weights[2]} groups, which no CPU kernel of {context.release} takes"
            yield Finding((), message, "that works since TensorFlow 2.5", is_certain=bool(wanted))


@CallRule(
    "device-pin",
    any_ops=True,
    found_by="placer",
    reason="Under `--device`, the node is pinned to a kind of device that the machine lacks. TensorFlow then fails "
    "unless the program allows soft placement.",
    bad="# pbtxt: device=cpu\n" + node("x", "NoOp", more=' device: "/device:GPU:0"'),
    good="# pbtxt: device=cpu\n" + node("x", "NoOp"),
    fix="Remove the device. The editor offers that.",
)
def device_pin(call: Call, context: RuleContext) -> Findings:
    if (wanted := context.context.device) and call.spec.device:
        from pbtxt.kinds.tensorflow.placement import device_type, is_compiled

        pin = device_type(call.spec.device)
        if pin.removeprefix("XLA_") not in ("", "CPU", wanted.upper()) and not is_compiled(call.spec):
            message = f"it is pinned to `{shorten(call.spec.device)}`, and the machine has no {shorten(pin)}"
            yield Finding(("device",), message, repair=Repair("Remove the device", (Remove(("device",)),)))


@CallRule(
    "python-callback",
    ops=_CALLBACKS,
    reason="The op calls a Python function of the process that built the graph. The file holds only its number, so "
    "the node cannot run in any other process.",
    bad=X + node("y", "PyFunc", "x", token='s: "pyfunc_0"', Tin=f"list {{ {FLOAT} }}", Tout="list {}"),
    good=X,
    fix="Write the function with TensorFlow's ops, in place of `tf.py_function`, `tf.numpy_function` or a generator.",
    severity="warning",
)
def python_callback(call: Call, context: RuleContext) -> Findings:
    yield Finding(("op",), f"`{call.op}` calls Python code that is not in the file, so no other process can run it")

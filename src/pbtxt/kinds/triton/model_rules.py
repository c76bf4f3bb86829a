"""What Triton refuses in a model's name, backend, tensors and instances."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pbtxt.diagnostics import shorten
from pbtxt.kinds.triton.ensemble import Repository, enum_name
from pbtxt.kinds.triton.examples import model
from pbtxt.kinds.wiring.rules import Config, FileRule
from pbtxt.lint.rule import Finding, Findings, Repair
from pbtxt.message.changes import Replace
from pbtxt.message.place import Place
from pbtxt.slips import did_you_mean
from pbtxt.syntax.literals import quote

rule = partial(FileRule, of="ModelConfig", needs_all=True)
_BACKENDS = {
    "tensorflow_graphdef": "tensorflow",
    "tensorflow_savedmodel": "tensorflow",
    "tensorrt_plan": "tensorrt",
    "onnxruntime_onnx": "onnxruntime",
    "pytorch_libtorch": "pytorch",
    "torch_aoti": "pytorch",
}
_NHWC, _NCHW = 1, 2
_KIND_CPU, _KIND_MODEL = 2, 3


def _may_be_tensorrt(config: Any) -> bool:
    """Without a platform or a backend, the server goes by the model's file."""
    return bool(config.platform == "tensorrt_plan" or (not config.platform and config.backend in ("", "tensorrt")))


@rule(
    "model-name",
    reason="A model's `name`, if it has one, is that of its folder. It is a warning where nothing shows that the "
    "folder is in a model repository: neither a version in it, nor another model beside it.",
    path="models/scale/config.pbtxt",
    files={"models/scale/1/model.py": ""},
    bad='name: "scaler"\n' + model(),
    good='name: "scale"\n' + model(),
    fix="Make the two the same, or leave `name` out.",
)
def model_name(config: Config) -> Findings:
    repository, name = Repository(config.kind, config.path), config.message.name
    folder = os.path.basename(repository.own_folder)
    if not name or not folder or name == folder or "${" in name:
        return
    repair = Repair(f"Change to `{folder}`", (Replace(("name",), quote(folder)),))
    finding = Finding(("name",), f"the model is named `{shorten(name)}`, but its folder `{folder}`", repair=repair)
    # The top of a project is hardly the folder that a server sees.
    if repository.versions(folder):
        yield finding
    elif len(config.neighbours.folders_around(config.path or "")) > 1:
        yield finding if repository.models() else finding._replace(severity="warning")


@rule(
    "model-backend",
    reason="A `platform` without a `backend` must be one that Triton knows, and the two must agree. With neither, the "
    "server goes by the model's file.",
    bad='platform: "onnx"\nmax_batch_size: 8\n',
    good='platform: "onnxruntime_onnx"\nmax_batch_size: 8\n',
    fix="Name the backend alone.",
)
def model_backend(config: Config) -> Findings:
    platform, backend = config.message.platform, config.message.backend
    if "${" in platform + backend:
        return
    if platform == "ensemble":
        yield from [Finding(("backend",), "an ensemble has no `backend`")] if backend else []
    elif platform and not backend and platform not in _BACKENDS:
        if not re.fullmatch(r"model\.(py|xml)", config.message.default_model_filename):
            hint = f"name a `backend`, or one of {', '.join([*_BACKENDS, 'ensemble'])}"
            yield Finding(("platform",), f"Triton has no platform `{shorten(platform)}`", hint)
    elif platform and backend in _BACKENDS.values() and _BACKENDS.get(platform) != backend:
        yield Finding(("platform",), f"the platform `{shorten(platform)}` is not one of the backend `{backend}`")


def _tensors(config: Any) -> Iterator[tuple[Place, str, Any]]:
    for side in ("input", "output"):
        for index, tensor in enumerate(getattr(config, side)):
            yield (side, index), f"{side} `{shorten(tensor.name)}`", tensor


def _bad_sizes(place: Place, about: str, sizes: Sequence[int]) -> list[Finding]:
    message = f"{about}: a size is at least 1, or -1 if it varies"
    return [
        Finding((*place, at), f"{message}, and not {size}") for at, size in enumerate(sizes) if size < 1 and size != -1
    ]


@rule(
    "tensor-dims",
    reason="An input or output has a name, a data type and dims, each of which is at least 1 or is -1. A missing data "
    "type or missing dims are a warning if the backend may fill them in.",
    bad=model(given="dims: [0, 4]"),
    good=model(given="dims: [-1, 4]"),
    fix="Write -1 for a size that varies. A scalar is `dims: [1]` with `reshape { shape: [] }`.",
)
def tensor_dims(config: Config) -> Findings:
    is_final = config.message.platform in ("ensemble", "pytorch_libtorch") or config.message.backend == "pytorch"
    for place, about, tensor in _tensors(config.message):
        if not tensor.name:
            yield Finding(place, f"this {place[0]} has no `name`")
        for field in [field for field in ("data_type", "dims") if not getattr(tensor, field)]:
            finding = Finding(place, f"{about} has no `{field}`")
            yield finding if is_final else finding._replace(severity="warning", hint="only some backends fill it in")
        yield from _bad_sizes((*place, "dims"), about, tensor.dims)


@rule(
    "tensor-reshape",
    reason="A `reshape` has as many values as `dims`, in each stretch between sizes that vary. It is empty only in a "
    "model that batches.",
    bad=model(given="dims: [4] reshape { shape: [2, 3] }"),
    good=model(given="dims: [4] reshape { shape: [2, 2] }"),
    fix="Make the sizes multiply to the same.",
)
def tensor_reshape(config: Config) -> Findings:
    for place, about, tensor in _tensors(config.message):
        if not tensor.HasField("reshape") or not tensor.dims or _bad_sizes((), "", tensor.dims):
            continue
        place, dims, shape = (*place, "reshape"), list(tensor.dims), list(tensor.reshape.shape)
        if bad := _bad_sizes((*place, "shape"), about, shape):
            yield from bad
        elif not shape and config.message.max_batch_size == 0:
            yield Finding(place, f"{about}: a model that does not batch cannot reshape to a scalar")
        elif _stretches(dims) != _stretches(shape):
            yield Finding(place, f"{about}: {shorten(str(dims))} cannot be reshaped to {shorten(str(shape))}")


def _stretches(sizes: list[int]) -> list[int]:
    """The number of values between one size that varies and the next, as far as 64 bits hold it."""
    counts = [1]
    for size in sizes:
        counts[-1:] = [counts[-1], 1] if size == -1 else [counts[-1] * size % 2**64]
    return counts


@rule(
    "tensor-format",
    reason="An image format, or a format that is not linear, needs three dims. Only TensorRT has the latter, and shape "
    "tensors.",
    bad=model(given="format: FORMAT_NCHW dims: [1, 3, 224, 224]"),
    good=model(given="format: FORMAT_NCHW dims: [3, 224, 224]"),
    fix="Leave the batch out of `dims`, or leave `format` out.",
)
def tensor_format(config: Config) -> Findings:
    for place, about, tensor in _tensors(config.message):
        is_image = getattr(tensor, "format", 0) in (_NHWC, _NCHW)
        if (is_image or tensor.is_non_linear_format_io) and len(tensor.dims) not in (0, 3):
            field = "format" if is_image else "is_non_linear_format_io"
            yield Finding((*place, field), f"{about}: this format needs 3 dims, and not {len(tensor.dims)}")
        for field in ("is_shape_tensor", "is_non_linear_format_io"):
            if getattr(tensor, field) and not _may_be_tensorrt(config.message):
                yield Finding((*place, field), f"{about}: `{field}` is only for TensorRT")


_COUNTS = 'batch_input { kind: BATCH_ELEMENT_COUNT target_name: "n" data_type: TYPE_INT32 source_input: "%s" }'


@rule(
    "batch-tensor",
    reason="A `batch_input` or `batch_output` is made from one of the model's inputs. The former holds `TYPE_INT32` or "
    "`TYPE_FP32`, and the latter's targets are outputs of the model.",
    bad=model(_COUNTS % "z"),
    good=model(_COUNTS % "x"),
    fix="Name one input as its source.",
)
def batch_tensor(config: Config) -> Findings:
    message = config.message
    for field in ("batch_input", "batch_output"):
        for index, each in enumerate(getattr(message, field)):
            if len(each.source_input) != 1:
                yield Finding((field, index), f"a `{field}` has one `source_input`, and not {len(each.source_input)}")
            yield from _unknown_names((field, index, "source_input"), each.source_input, message.input, "input")
            if field == "batch_output":
                yield from _unknown_names((field, index, "target_name"), each.target_name, message.output, "output")
                if len(set(each.target_name)) < len(each.target_name):
                    yield Finding((field, index), "a `target_name` is given twice")
            elif enum_name(each, "data_type") not in ("TYPE_INT32", "TYPE_FP32"):
                yield Finding((field, index, "data_type"), "a `batch_input` holds `TYPE_INT32` or `TYPE_FP32`")


def _unknown_names(place: Place, names: Sequence[str], tensors: Sequence[Any], side: str) -> Findings:
    """A config that lists no tensors leaves them to its backend."""
    known = {each.name for each in tensors}
    for at, name in enumerate(names if known else ()):
        if name not in known:
            yield Finding((*place, at), f"the model has no {side} `{shorten(name)}`{did_you_mean(name, known)}")


@rule(
    "instance-group",
    reason="Instances on the CPU, or that the model places itself, name no GPUs. Only TensorRT has profiles, which are "
    "numbered from 0.",
    bad=model("instance_group { kind: KIND_CPU gpus: [0] }"),
    good=model("instance_group { kind: KIND_GPU gpus: [0] }"),
    fix="Remove `gpus` or `profile`, or change the kind.",
)
def instance_group(config: Config) -> Findings:
    for index, group in enumerate(config.message.instance_group):
        place = ("instance_group", index)
        if group.gpus and group.kind in (_KIND_CPU, _KIND_MODEL):
            yield Finding((*place, "gpus", 0), f"a group of `{enum_name(group, 'kind')}` names no GPUs")
        if group.profile and not _may_be_tensorrt(config.message):
            yield Finding((*place, "profile", 0), "`profile` is only for TensorRT")
        for at, profile in enumerate(group.profile if _may_be_tensorrt(config.message) else ()):
            if not re.match(r"\s*(\+?[0-9]|-0+(?![0-9]))", profile):
                yield Finding((*place, "profile", at), f"a profile is a number from 0, and not `{shorten(profile)}`")


@rule(
    "response-cache",
    reason="The response cache works neither for sequences nor for decoupled models.",
    bad=model("response_cache { enable: true }", "model_transaction_policy { decoupled: true }"),
    good=model("response_cache { enable: true }"),
    fix="Turn the cache off.",
)
def response_cache(config: Config) -> Findings:
    message = config.message
    if message.response_cache.enable and (
        message.HasField("sequence_batching") or message.model_transaction_policy.decoupled
    ):
        what = "`sequence_batching`" if message.HasField("sequence_batching") else "a decoupled model"
        yield Finding(("response_cache", "enable"), f"the response cache does not work with {what}")


_METRIC = (
    'model_metrics { metric_control { metric_identifier { family: "nv_inference_first_response_histogram_ms" }%s } }'
)


@rule(
    "metric-control",
    reason="A `metric_control` names a family, and gives its histogram's buckets.",
    bad=model(_METRIC % ""),
    good=model(_METRIC % "\n  histogram_options { buckets: [10, 100] }"),
    fix="Give both.",
)
def metric_control(config: Config) -> Findings:
    for index, control in enumerate(config.message.model_metrics.metric_control):
        if not control.metric_identifier.family or not control.histogram_options.buckets:
            what = "histogram_options.buckets" if control.metric_identifier.family else "metric_identifier.family"
            yield Finding(("model_metrics", "metric_control", index), f"this control has no `{what}`")

"""What Triton refuses in an ensemble, on its own and beside the models that it names."""

import os
from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from pbtxt.diagnostics import shorten
from pbtxt.kinds.triton.ensemble import CONFIG, STEPS, Repository, enum_name
from pbtxt.kinds.triton.examples import ensemble, model, step, tensor
from pbtxt.kinds.triton.model_rules import rule
from pbtxt.kinds.wiring import faults
from pbtxt.kinds.wiring.rules import Config
from pbtxt.lint.rule import Finding, Findings
from pbtxt.message.place import Place
from pbtxt.slips import did_you_mean

_SOUND = ensemble(step("in", "out"))
_PATH, _SCALE = "models/chain/config.pbtxt", {"models/scale/config.pbtxt": model()}


def _is_wired(config: Config) -> bool:
    """Whether it is an ensemble whose steps are whole, so that a fault in its wiring is no echo."""
    steps = config.message.ensemble_scheduling.step
    return bool(steps) and all(each.input_map and each.output_map for each in steps)


@rule(
    "ensemble-settings",
    reason="The platform `ensemble` and `ensemble_scheduling` go together. An ensemble has steps, each with a model, "
    "inputs and outputs. It runs nothing itself, so it has no instances, optimisation or warm-up.",
    bad=ensemble(step("in", "out"), more="instance_group { count: 2 }\n"),
    good=_SOUND,
    fix="Move such settings to the models of its steps.",
)
def ensemble_settings(config: Config) -> Findings:
    message = config.message
    if not message.HasField("ensemble_scheduling"):
        yield from (
            [Finding(("platform",), "an ensemble needs `ensemble_scheduling`")]
            if message.platform == "ensemble"
            else []
        )
        return
    if message.platform != "ensemble":
        yield Finding(("ensemble_scheduling",), 'this needs `platform: "ensemble"`')
    for field, _ in message.ListFields():
        if field.name in ("instance_group", "optimization", "model_warmup"):
            yield Finding(
                (field.name,) if field.name == "optimization" else (field.name, 0), f"an ensemble has no `{field.name}`"
            )
    if not message.ensemble_scheduling.step:
        yield Finding(("ensemble_scheduling",), "an ensemble needs a `step`")
    for index, each in enumerate(message.ensemble_scheduling.step):
        for name in [name for name in ("model_name", "input_map", "output_map") if not getattr(each, name)]:
            yield Finding((*STEPS, index), f"this step has no `{name}`")


@rule(
    "ensemble-tensor",
    reason="Each tensor of an ensemble is an input or is written by one step, and is an output or is read by a step.",
    bad=ensemble(step("in", "scaled"), step("scale", "out")),
    good=ensemble(step("in", "scaled"), step("scaled", "out")),
    fix="Use the same name where it is written and where it is read.",
)
def ensemble_tensor(config: Config) -> Findings:
    if not _is_wired(config):
        return
    net = config.nets[0]
    found = [*[finding for _, finding in faults.unproduced(net)], *faults.produced_twice(net)]
    yield from found
    in_steps = {port.symbol for part in net.parts for port in [*part.inputs, *part.outputs]}
    taken = {link.port.symbol for link in net.links}
    unused = [port for port in net.inputs if port.symbol not in in_steps]
    unused += [port for part in net.parts for port in part.outputs if port.symbol not in taken]
    # One slip leaves a tensor unused too.
    for port in () if found else unused:
        yield Finding(port.place, f"no step reads the {faults.called(port)}", "Triton refuses a tensor that is unused")


@rule(
    "ensemble-cycle",
    reason="A step runs once all its inputs are there, so the steps of a cycle never do.",
    bad=ensemble(step("in", "out"), step("a", "b"), step("b", "a")),
    good=ensemble(step("in", "a"), step("a", "out")),
    fix="Feed one of the steps from elsewhere.",
)
def ensemble_cycle(config: Config) -> Findings:
    return (finding for _, finding in faults.cycles(config.nets[0]))


def _steps(config: Config) -> Iterator[tuple[Place, Any, Any]]:
    """Each step whose model has a config that can be read, with that."""
    repository = Repository(config.kind, config.path)
    for index, each in enumerate(config.message.ensemble_scheduling.step):
        if each.model_name != os.path.basename(repository.own_folder) and (
            found := repository.config_of(each.model_name)
        ):
            yield (*STEPS, index), each, found


@rule(
    "ensemble-model",
    reason="A step's model is a folder beside the ensemble's own, and does not lead back to the ensemble. A missing "
    "model may yet be built, or be in another repository. So it is a warning, unless its name looks like a slip or the "
    "ensemble has a version folder, as one does that is ready to be served.",
    path=_PATH,
    files=_SCALE,
    bad=ensemble(step("in", "out", name="scael")),
    good=_SOUND,
    fix="Name a model of the repository.",
)
def ensemble_model(config: Config) -> Findings:
    repository, steps = Repository(config.kind, config.path), config.message.ensemble_scheduling.step
    own, names = os.path.basename(repository.own_folder), [each.model_name for each in steps]
    if not all(map(repository.config_of, names)):
        config.unread.append(f"some steps were not held to their models, which have no sound `{CONFIG}` beside it")
    for index, name in enumerate(names):
        place, wanted = (*STEPS, index, "model_name"), steps[index].model_version
        if name and (name == (own or config.message.name) or own in repository.used_by(name)):
            yield Finding(place, f"the model `{shorten(name)}` leads back to this ensemble")
        elif repository.has(name):
            if wanted >= 0 and (versions := repository.versions(name)) and str(wanted) not in versions:
                message = f"the model `{shorten(name)}` has no folder for the version {wanted}"
                hint = "" if wanted else "a step with no `model_version` asks for 0; write -1 for the latest"
                yield Finding((*STEPS, index, "model_version"), message, hint, severity="warning")
        elif name and "${" not in name and (models := repository.models()):
            # A numbered name is more likely a copy that a script makes.
            near = did_you_mean(name, set(models) - {*names, name.rstrip("0123456789_")})
            finding = Finding(place, f"there is no model `{shorten(name)}` beside this one{near}")
            yield finding if near or repository.versions(own) else finding._replace(severity="warning")


_STREAMING = {**_SCALE, "models/stream/config.pbtxt": model("model_transaction_policy { decoupled: true }")}
_TWO_OUTPUTS = tensor("output", "more")


@rule(
    "ensemble-decoupled",
    reason="A decoupled model may answer any number of times. So the inputs of a step, and the outputs of the "
    "ensemble, all come through the same such model or through none.",
    path=_PATH,
    files=_STREAMING,
    bad=ensemble(step("in", "out", name="stream"), step("in", "more"), more=_TWO_OUTPUTS),
    good=ensemble(step("in", "out", name="stream"), step("out", "more"), more=_TWO_OUTPUTS),
    fix="Pass the other tensors through the decoupled model too.",
)
def ensemble_decoupled(config: Config) -> Findings:
    net, used = config.nets[0], [each for _, _, each in _steps(config)]
    streams = [each.model_transaction_policy.decoupled for each in used]
    # An ensemble is decoupled through its own steps.
    if not any(streams) or len(used) < len(net.parts) or any(each.ensemble_scheduling.step for each in used):
        return
    sources: dict[int | None, set[int | None]] = {index: set() for index in [*range(len(used)), None]}
    for link in net.links:
        sources[link.part].update([link.source.part] if link.source else [])
    # The last decoupled step on the way to each step's outputs. None stands for the ensemble's inputs.
    origins: dict[int | None, int | None] = {None: None}
    order = TopologicalSorter({part: each - {None} for part, each in sources.items() if part is not None})
    with suppress(CycleError):
        for part in [*order.static_order(), None]:
            if len(found := {origins[each] for each in sources[part]}) > 1:
                what, place = ("outputs", ("output", 0)) if part is None else ("inputs", (*STEPS, part, "model_name"))
                yield Finding(place, f"these {what} do not all come through the same decoupled model")
                return
            origins[part] = part if part is not None and streams[part] else next(iter(found), None)


@rule(
    "ensemble-step",
    reason="A step maps inputs and outputs that its model has, and every input that is not optional. A model that "
    "batches takes the ensemble's largest batch.",
    path=_PATH,
    files=_SCALE,
    bad=ensemble(step("in", "out"), more="max_batch_size: 16\n"),
    good=ensemble(step("in", "out"), more="max_batch_size: 8\n"),
    fix="Go by the model's own config.",
)
def ensemble_step(config: Config) -> Findings:
    repository, most = Repository(config.kind, config.path), config.message.max_batch_size
    for place, each, used in _steps(config):
        about = f"the model `{shorten(each.model_name)}`"
        if 0 < used.max_batch_size < most:
            yield Finding(
                (*place, "model_name"),
                f"{about} takes batches up to {used.max_batch_size}, but the ensemble up to {most}",
            )
        unknown = False
        for side in ("input", "output"):
            names, mapped = {declared.name for declared in getattr(used, side)}, getattr(each, f"{side}_map")
            for key in sorted(mapped.keys() - names) if names else ():
                near = did_you_mean(key, names - mapped.keys())
                finding = Finding((*place, f"{side}_map", key), f"{about} has no {side} `{shorten(key)}`{near}")
                unknown |= bool(near) and side == "input"
                may_have = not near and repository.completes_itself(each.model_name, used)
                yield finding._replace(severity="warning") if may_have else finding
        for declared in () if unknown or not each.input_map else used.input:
            if declared.name not in each.input_map and not declared.optional:
                yield Finding(
                    (*place, "model_name"), f"{about} needs the input `{shorten(declared.name)}`, which is not mapped"
                )


class _Declared(NamedTuple):
    """What one config says of a tensor."""

    place: Place
    whose: str
    dtype: str
    dims: list[int]
    is_batched: bool

    @property
    def shape(self) -> list[int]:
        return [-1, *self.dims] if self.is_batched else self.dims


def _declarations(config: Config) -> Iterator[tuple[str, _Declared]]:
    """In the order in which the server meets them. What a backend may yet fill in is left out."""
    message = config.message
    for side in ("input", "output"):
        for index, each in enumerate(getattr(message, side)):
            dims = each.reshape.shape if each.HasField("reshape") else each.dims
            if each.data_type and each.dims:
                yield (
                    each.name,
                    _Declared(
                        (side, index), "the ensemble", enum_name(each, "data_type"), dims[:], message.max_batch_size > 0
                    ),
                )
    for place, mapping, used in _steps(config):
        for side in ("input", "output"):
            mapped = getattr(mapping, f"{side}_map")
            for each in getattr(used, side):
                if each.name in mapped and each.data_type and each.dims:
                    whose, at = (
                        f"the model `{shorten(mapping.model_name)}`",
                        (*place, f"{side}_map", each.name, "value"),
                    )
                    yield (
                        mapped[each.name],
                        _Declared(at, whose, enum_name(each, "data_type"), each.dims[:], used.max_batch_size > 0),
                    )


def _fits(first: list[int], second: list[int]) -> bool:
    return len(first) == len(second) and all(a == b or -1 in (a, b) for a, b in zip(first, second, strict=True))


@rule(
    "ensemble-mismatch",
    reason="The ensemble and the models of its steps agree on each tensor's data type and dims.",
    path=_PATH,
    files=_SCALE,
    bad=ensemble(step("in", "out"), dtype="INT32"),
    good=_SOUND,
    fix="Change one of the two configs.",
)
def ensemble_mismatch(config: Config) -> Findings:
    firsts: dict[str, _Declared] = {}
    for name, each in _declarations(config) if config.message.ensemble_scheduling.step else ():
        first = firsts.setdefault(name, each)
        if first.dtype != each.dtype:
            both = each.dtype, first.dtype
        elif not _fits(first.dims, each.dims) and not _fits(first.shape, each.shape):
            both = shorten(str(each.shape)), shorten(str(first.shape))
        else:
            continue
        message = f"the tensor `{shorten(name)}` is {both[0]} for {each.whose}, but {both[1]} for {first.whose}"
        yield Finding(each.place, message, related=((first.place, f"it is {both[1]} here"),))

"""What Caffe refuses in a net, as far as that does not depend on a layer's code."""

from bisect import bisect_left
from functools import partial

from pbtxt.diagnostics import Diagnostic, plural
from pbtxt.kinds.caffe.layers import PHASES, has_stages, layers_of
from pbtxt.kinds.wiring import faults
from pbtxt.kinds.wiring.rules import Config, FileRule
from pbtxt.lint.rule import Finding, Findings
from pbtxt.message.fields import MessageInfo
from pbtxt.syntax.literals import is_string
from pbtxt.syntax.tree import Scalar, Tree
from pbtxt.syntax.view import SyntaxNode

_rule = partial(FileRule, of="NetParameter")
_DATA = 'layer { name: "data" type: "Input" top: "data" }\n'


def _net(bottom: str = "data", top: str = "pooled", more: str = "") -> str:
    return _DATA + f'layer {{ name: "pool" type: "Pooling" bottom: "{bottom}" top: "{top}"{more} }}\n'


def _in_phases(found: list[list[Finding]]) -> Findings:
    """A fault that one phase lacks says which has it."""
    places = [{each.place for each in findings} for findings in found]
    for phase, findings in zip(PHASES, found, strict=False):
        for each in findings:
            is_in_all = all(each.place in others for others in places)
            if is_in_all and phase != PHASES[0]:
                continue
            yield each if is_in_all else each._replace(message=f"in the phase {phase}, {each.message}")


@_rule(
    "unknown-blob",
    reason="A layer's `bottom` is an input of the net, or a `top` of a layer above it that is in the same phase. "
    "For a layer with stages or levels it is a warning, since whoever loads the net may leave that layer out.",
    bad=_net(bottom="date"),
    good=_net(),
    fix="Name a blob from above, or leave the layer out of that phase with `include`.",
)
def unknown_blob(config: Config) -> Findings:
    # The weights in a `.caffemodel` are matched to a net by their layers' names alone.
    layers = layers_of(config.message)
    if any(layer.blobs for _, layer in layers):
        return
    staged = {place for place, layer in layers if has_stages(layer)}
    for found in _in_phases([[finding for _, finding in faults.unproduced(net)] for net in config.nets]):
        yield found._replace(severity="warning") if found.place[:2] in staged else found


@_rule(
    "duplicate-blob",
    needs_all=True,
    reason="In each phase, one layer produces a blob. Others may change it in place: then it is their `top` and their "
    "`bottom`, at the same position.",
    bad=_net() + 'layer { name: "relu" type: "ReLU" bottom: "data" top: "pooled" }\n',
    good=_net() + 'layer { name: "relu" type: "ReLU" bottom: "pooled" top: "pooled" }\n',
    fix="Give the `top` another name.",
)
def duplicate_blob(config: Config) -> Findings:
    return _in_phases([list(faults.produced_twice(net)) for net in config.nets])


@_rule(
    "layer-settings",
    reason="A layer has `include` or `exclude` rules, but not both. It has a `loss_weight` for each top or for none, "
    "and a `propagate_down` for each bottom or for none.",
    bad=_net(more=" include { phase: TRAIN } exclude { phase: TEST }"),
    good=_net(more=" include { phase: TRAIN }"),
    fix="Remove one sort of rule, or give a value for each blob.",
)
def layer_settings(config: Config) -> Findings:
    for place, layer in layers_of(config.message):
        if layer.include and layer.exclude:
            yield Finding((*place, "exclude", 0), "a layer has `include` or `exclude` rules, but not both")
        # A loss layer that names no top gets one.
        for field, blobs in [("propagate_down", "bottom"), ("loss_weight", "top")]:
            given, count = len(getattr(layer, field, ())), len(getattr(layer, blobs))
            if given and count and given != count:
                yield Finding((*place, field, 0), f"there are {given} of `{field}` for {plural(count, blobs)}")


@_rule(
    "input-sizes",
    needs_all=True,
    severity="warning",
    reason="A net that gives sizes has an `input_shape` for each `input`, or else four of `input_dim`. Caffe does not "
    "count them, and reads past the end of too few.",
    bad='input: "data"\ninput_dim: [1, 3, 224]\n',
    good='input: "data"\ninput_dim: [1, 3, 224, 224]\n',
    fix="Give the sizes of each input.",
)
def input_sizes(config: Config) -> Findings:
    net = config.message
    field, per_input = ("input_shape", 1) if net.input_shape else ("input_dim", 4)
    if (given := len(getattr(net, field))) and given != per_input * len(net.input):
        yield Finding((field, 0), f"there are {given} of `{field}` for {plural(len(net.input), 'input')}")


_OLD = 'layers { name: "data" type: DATA top: "data" }\n'


@_rule(
    "old-layers",
    reason="`layers` is the format from before 2015, in which a type is an enum value and the newer fields are "
    "missing. A net cannot have both it and `layer`.",
    bad=_OLD + 'layers { name: "pool" type: "Pooling" bottom: "data" top: "pooled" }\n',
    good=_net(),
    fix="Write `layer` throughout, with each type as a string.",
)
def old_layers(config: Config) -> Findings:
    if config.message.layer and config.message.layers:
        yield Finding(("layers", 0), "a net cannot have both `layers` and `layer`", "write `layer` throughout")


def with_old_layers(found: list[Diagnostic], tree: Tree, old: MessageInfo, new: MessageInfo) -> list[Diagnostic]:
    """In a `layers` that is written as a `layer`, one fault stands for all those of the schema."""
    found = sorted(found, key=lambda each: each.start)
    starts, told = [each.start for each in found], []
    explained: set[int] = set()
    for block in SyntaxNode(tree.root).all("layers"):
        newer = [each.name for each in block.children() if _is_newer(each, old, new)]
        if newer:
            explained.update(range(bisect_left(starts, block.name_start), bisect_left(starts, block.value_end)))
            message = f"`{newer[0]}` is written as in a `layer`, but this is the old `layers`"
            told.append(old_layers.at(message, block.name_start, block.name_end, "write `layer` throughout"))
    return [each for at, each in enumerate(found) if at not in explained or each.rule == "syntax"] + told


def _is_newer(field: SyntaxNode, old: MessageInfo, new: MessageInfo) -> bool:
    if field.name == "type":
        return isinstance(field.item, Scalar) and is_string(field.item.value)
    return field.is_block if field.name == "param" else field.name in new.fields and field.name not in old.fields

"""The faults of label maps, and of pipelines that name them."""

import os
import re
from typing import Any

from pbtxt.diagnostics import Diagnostic, Rule, shorten
from pbtxt.kinds.wiring.rules import Config, FileRule
from pbtxt.lint.rule import Finding, Findings, Repair
from pbtxt.message.changes import Replace
from pbtxt.message.strings import as_text, strings_in

_LABEL_MAP, _PIPELINE = "StringIntLabelMap", "TrainEvalPipelineConfig"
_UNSET = "PATH_TO_BE_CONFIGURED"


def _labels(*items: tuple[int, str]) -> str:
    return "".join([f'item {{ id: {number} name: "{name}" }}\n' for number, name in items])


def _pipeline(classes: int = 2, path: str = "labels.pbtxt") -> str:
    return f'model {{ ssd {{ num_classes: {classes} }} }}\ntrain_input_reader {{ label_map_path: "{path}" }}\n'


_GOOD = _labels((1, "otter"), (2, "heron"))


@FileRule(
    "label-id",
    of=_LABEL_MAP,
    reason="Ids count from 1. The id 0 is only for a label named `background`.",
    bad=_labels((0, "otter"), (1, "heron")),
    good=_GOOD,
    fix="Number the labels from 1, here and in the training data.",
)
def label_id(config: Config) -> Findings:
    for index, item in enumerate(config.message.item):
        if item.id < 0 or (item.id == 0 and "background" not in (item.name, item.display_name)):
            has = f"has the id {item.id}" if item.HasField("id") else "has no `id`"
            message = f"the label `{shorten(as_text(item.name or item.display_name))}` {has}"
            yield Finding(("item", index, "id"), message, "ids count from 1, and 0 is for `background`")


@FileRule(
    "duplicate-label",
    of=_LABEL_MAP,
    severity="warning",
    reason="The loader takes two labels with one id or one name, and silently keeps only one of them.",
    bad=_labels((1, "otter"), (1, "heron")),
    good=_GOOD,
    fix="Give each label an id and a name of its own.",
)
def duplicate_label(config: Config) -> Findings:
    for field in ("id", "name"):
        firsts: dict[object, int] = {}
        for index, item in enumerate(config.message.item):
            if item.HasField(field) and (first := firsts.setdefault(value := getattr(item, field), index)) != index:
                related = ((("item", first, field), "it is first given here"),)
                yield Finding(
                    ("item", index, field), f"another label has the {field} `{shorten(str(value))}`", related=related
                )


@FileRule(
    "unconfigured-path",
    of=_PIPELINE,
    severity="warning",
    reason=f"The sample pipelines have `{_UNSET}` where a path belongs. The config loads, and then training fails.",
    bad=_pipeline(path=f"{_UNSET}/labels.pbtxt"),
    good=_pipeline(),
    fix="Give the path.",
)
def unconfigured_path(config: Config) -> Findings:
    for place, field, text in strings_in(config.message):
        if isinstance(text, str) and _UNSET in text:
            yield Finding(place, f"`{field.rpartition('.')[2]}` is not configured yet")


@FileRule(
    "class-count",
    of=_PIPELINE,
    severity="warning",
    reason="`num_classes` should be the highest id of the label map. A label above it is silently left out. A relative "
    "path is tried from the pipeline's folder up to the top of its project.",
    path="pipeline.config",
    files={"labels.pbtxt": _GOOD},
    bad=_pipeline(90),
    good=_pipeline(2),
    fix="Set it to the highest id.",
)
def class_count(config: Config) -> Findings:
    pipeline = config.message
    architecture = pipeline.model.WhichOneof("model")
    count = getattr(getattr(pipeline.model, architecture or "", None), "num_classes", 0)
    readers = [pipeline.train_input_reader, *pipeline.eval_input_reader]
    for name in dict.fromkeys([as_text(each.label_map_path) for each in readers if each.label_map_path and count]):
        labels = _label_map(config, name)
        if labels and labels.item and (highest := max([item.id for item in labels.item])) != count:
            place = ("model", architecture, "num_classes")
            repair = Repair(f"Change to {highest}", (Replace(place, str(highest)),))
            yield Finding(
                place, f"there are {count} classes, but the ids in `{shorten(name)}` go up to {highest}", repair=repair
            )
            return


def _label_map(config: Config, name: str) -> Any:
    folders = config.neighbours.folders_around(config.path) if config.path else []
    found = (
        config.neighbours.message(os.path.join(each, name), config.kind.bundle.descriptor(_LABEL_MAP))
        for each in folders
    )
    return next(filter(None, found), None)


PYTHON_ONLY = Rule(
    "python-only-syntax",
    severity="warning",
    reason="The API reads its files with Python's protobuf, which keeps an unknown escape as it is written and takes "
    "any Unicode space. Other parsers refuse both, and so do `fmt` and `convert`.",
    path="pipeline.config",
    bad=_pipeline(path="data\\labels.pbtxt"),
    good=_pipeline(path="data/labels.pbtxt"),
    fix="Write `/` or two backslashes in a path, and plain spaces between fields.",
)
_TAKEN_BY_PYTHON = re.compile(r"\\[^xuUN0-7]|\s+")


def as_python_reads(fault: Diagnostic, text: str) -> Diagnostic:
    if fault.rule == "syntax" and _TAKEN_BY_PYTHON.fullmatch(text, fault.start, fault.end):
        return fault._replace(rule=PYTHON_ONLY.name, severity=PYTHON_ONLY.severity)
    return fault

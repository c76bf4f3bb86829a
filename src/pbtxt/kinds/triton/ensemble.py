"""An ensemble as a net, and the models that its steps name."""

import os
from typing import Any

from pbtxt.kinds.reach import reached_from
from pbtxt.kinds.wiring.kind import WiredKind
from pbtxt.kinds.wiring.net import Net, Part, Port
from pbtxt.message.names import Symbol
from pbtxt.message.place import Place

CONFIG = "config.pbtxt"
STEPS = ("ensemble_scheduling", "step")


def enum_name(message: Any, field: str) -> str:
    value = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number.get(getattr(message, field))
    return str(value.name if value else getattr(message, field))


def part_of(step: Any, place: Place = ()) -> Part:
    inputs, outputs = (
        [
            Port(Symbol("tensor", tensor), (*place, field, key, "value"))
            for key, tensor in sorted(getattr(step, field).items())
        ]
        for field in ("input_map", "output_map")
    )
    return Part(place, step.model_name, "", inputs, outputs)


def net_of(config: Any) -> Net:
    """Of a model that is no ensemble, it has only the inputs and outputs."""
    batch: tuple[None, ...] = (None,) if config.max_batch_size > 0 else ()
    inputs, outputs = (
        [
            Port(
                Symbol("tensor", each.name),
                (field, index, "name"),
                # Triton lets a step write a tensor that is also an input.
                is_optional=field == "input",
                dtype=enum_name(each, "data_type").removeprefix("TYPE_").lower() if each.data_type else None,
                shape=(*batch, *[None if size < 0 else size for size in each.dims]),
            )
            for index, each in enumerate(getattr(config, field))
        ]
        for field in ("input", "output")
    )
    return Net(
        [part_of(step, (*STEPS, index)) for index, step in enumerate(config.ensemble_scheduling.step)], inputs, outputs
    )


class Repository:
    """The models beside the one whose config is at `path`. It has none unless that file has a config's name."""

    def __init__(self, kind: WiredKind, path: str | None) -> None:
        self._kind = kind
        folder, name = os.path.split(os.path.abspath(path or "-"))
        self.own_folder = folder if name == CONFIG else ""

    def _names_in(self, *names: str) -> list[str]:
        folder = os.path.join(os.path.dirname(self.own_folder), *names)
        return self._kind.files.neighbours.names_in(folder) if self.own_folder else []

    def has(self, model: str) -> bool:
        return model in self._names_in()

    def models(self) -> list[str]:
        """The others that have a config or a version."""
        others = [each for each in self._names_in() if each != os.path.basename(self.own_folder)]
        return [each for each in others if any(name == CONFIG or name.isdecimal() for name in self._names_in(each))]

    def versions(self, model: str) -> list[str]:
        return [each for each in self._names_in(model) if each.isdecimal()]

    def path_of(self, model: str, *inside: str) -> str:
        return os.path.join(os.path.dirname(self.own_folder), model, *inside)

    def config_of(self, model: str) -> Any:
        """None if there is none that can be read."""
        descriptor = self._kind.bundle.descriptor("ModelConfig")
        return self._kind.files.neighbours.message(self.path_of(model, CONFIG), descriptor) if self.has(model) else None

    def used_by(self, model: str) -> set[str]:
        """The models of its steps, and of theirs."""
        return reached_from(self._in_steps_of(model), self._in_steps_of)

    def _in_steps_of(self, model: str) -> list[str]:
        config = self.config_of(model)
        return [step.model_name for step in config.ensemble_scheduling.step] if config else []

    def completes_itself(self, model: str, config: Any) -> bool:
        """Whether its backend may add inputs and outputs to those that its config lists."""
        scripts = [self.path_of(model, version, "model.py") for version in self.versions(model)]
        is_scripted = any("auto_complete_config" in self._kind.files.neighbours.text(each) for each in scripts)
        return is_scripted or "tensorrt" in config.backend + config.platform

"""The model configs of NVIDIA's Triton server, as a kind of file."""

from collections.abc import Sequence
from typing import Any

from pbtxt.diagnostics import Rule
from pbtxt.kinds.catalogue import bundled, words
from pbtxt.kinds.wiring.kind import WiredKind
from pbtxt.schema.bundle import Root
lazy from pbtxt.ide.editor import Editor
lazy from pbtxt.ide.snapshot import Known
lazy from pbtxt.kinds.triton import ensemble_rules, model_rules, scheduler_rules
lazy from pbtxt.kinds.triton.editor import ConfigEditor
lazy from pbtxt.kinds.triton.ensemble import net_of, part_of
lazy from pbtxt.kinds.wiring.net import Net, Part
lazy from pbtxt.lint.rule import rules_in


class Triton(WiredKind):
    bundle = bundled(
        "triton/triton",
        "Triton",
        "inference",
        Root(
            "ModelConfig",
            marks=words(
                "max_batch_size input.dims output.dims instance_group dynamic_batching sequence_batching "
                "ensemble_scheduling version_policy model_warmup default_model_filename model_transaction_policy "
                "model_metrics.metric_control model_repository_agents.agents optimization.execution_accelerators"
            ),
            weak_marks=words("backend platform parameters.value.string_value response_cache.enable"),
            file_names=words("config.pbtxt"),
        ),
    )
    part_types = ("ModelEnsembling.Step",)
    op_field = "model_name"

    @classmethod
    def rules(cls) -> Sequence[Rule]:
        return rules_in(model_rules, scheduler_rules, ensemble_rules, of_class=Rule)

    def nets(self, message: Any) -> Sequence[Net]:
        return [net_of(message)] if message.DESCRIPTOR.name == "ModelConfig" else []

    def part_of(self, message: Any) -> Part:
        return part_of(message)

    def editor(self, known: Known) -> Editor:
        return ConfigEditor(known, self)

"""The model configs of NVIDIA's Triton server, as a kind of file."""

from __future__ import annotations

from pbtxt.kinds.catalogue import bundled, words
from pbtxt.kinds.kind import Kind
from pbtxt.schema.bundle import Root


class Triton(Kind):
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

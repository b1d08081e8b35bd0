"""The weights that Inside shows. No keystroke changes them, so they travel by themselves."""

from typing import Literal

import numpy as np

from tokenglass.inspection.prompt import require_index
from tokenglass.inspection.tracing import Activations
from tokenglass.lab.bench import Bench
from tokenglass.lab.questions import Answer, question
from tokenglass.model.attention import rotation_speeds
from tokenglass.model.config import Config

Stage = Literal["embed", "qkv", "attention", "mlp", "logits"]


@question
def weights(
    bench: Bench, model: str, stage: Stage, block: int, head: int, step: int | None = None
) -> Answer:
    """The weights of one stage, cut down to one head."""
    core = bench.open(model, step).core
    config, heads = core.config, heads_of(core.config, block, head)
    layer = core.weights["blocks"][block]

    def arrays(part: dict, cut: tuple = ()) -> Activations:
        return {name: np.asarray(array)[cut] for name, array in part.items()}

    def span(axis: str) -> slice:
        return slice(heads[axis] * config.head_width, (heads[axis] + 1) * config.head_width)

    if stage in ("embed", "logits"):
        return {
            "norm": arrays(core.weights.get("embed_norm" if stage == "embed" else "final_norm", {}))
        }
    if stage == "mlp":
        return {
            name: arrays(part)
            for name, part in (layer["mlp"] | {"norm": layer["mlp_norm"]}).items()
        }
    attn, norm = layer["attn"], arrays(layer["attn_norm"])
    if stage == "attention":
        rows = np.asarray(attn["output"]["matrix"])[span("head")]
        return {"norm": norm, "output": {"matrix": rows}}
    owners = {"query": "head", "key": "kv_head", "value": "kv_head"}
    return {name: arrays(attn[name], (..., span(axis))) for name, axis in owners.items()} | {
        "norm": norm,
        "query_norm": arrays(attn.get("query_norm", {})),
        "key_norm": arrays(attn.get("key_norm", {})),
        "speeds": rotation_speeds(config),
    }


def heads_of(config: Config, block: int, head: int) -> dict[str, int]:
    """A head, and the key/value head that its group shares."""
    require_index("block", block, config.layers)
    require_index("head", head, config.heads)
    return {"head": head, "kv_head": head // (config.heads // config.kv_heads)}

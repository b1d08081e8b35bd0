"""The stream is a sum of what each part wrote, and so a logit is a sum too."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float

from tokenglass.inspection.prompt import Target, choose_targets, read_prompt
from tokenglass.inspection.tracing import record
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.weights import Weights
from tokenglass.results.inspection import Attribution

WRITERS = ("resid_pre", "result", "attn_out", "resid_mid", "mlp_out", "resid_post")


def attribute(
    model: LanguageModel, text: str, target: Target | None = None, versus: Target | None = None
) -> Attribution:
    prompt = read_prompt(model, text)
    activations, logits = record(model, prompt, WRITERS)
    wanted, rival = choose_targets(model, logits, target, versus)

    def written(layer: int, name: str) -> Float[np.ndarray, "*head width"]:
        return activations[f"blocks.{layer}.{name}"][..., -1, :]

    return split_logit(model, prompt.tokens, written, logits, wanted, rival)


def split_logit(
    model: LanguageModel,
    tokens: list[str],
    written: Callable[[int, str], Float[np.ndarray, "*head width"]],
    logits: Float[np.ndarray, " vocab"],
    wanted: int,
    rival: int | None = None,
) -> Attribution:
    """Walks down from the logit, carrying the direction in the stream that raises it.

    `written(layer, name)` gives one of the WRITERS, at the last of `tokens`.
    """
    config, weights = model.config, model.weights
    table = np.asarray(weights[config.output_table])
    direction = table[wanted].astype(np.float64) - (0 if rival is None else table[rival])
    biases = 0.0

    def last(layer: int, name: str) -> Float[np.ndarray, "*head width"]:
        return written(layer, name).astype(np.float64)

    def add_bias(part: Weights) -> None:
        nonlocal biases
        biases += np.asarray(part["bias"]) @ direction if "bias" in part else 0

    def pass_through(norm: Weights, x: Float[np.ndarray, " width"]) -> None:
        """With its scale held at what it was for `x`, a norm is linear like everything else."""
        nonlocal direction
        add_bias(norm)
        direction = direction * np.asarray(norm.get("gain", 1))
        if config.norm == "layer":
            direction, x = direction - direction.mean(), x - x.mean()
        direction = direction / np.sqrt(np.mean(x**2) + config.norm_eps)

    if config.norm_place == "before":
        pass_through(weights["final_norm"], last(config.layers - 1, "resid_post"))
    heads, mlps = np.zeros((config.layers, config.heads)), np.zeros(config.layers)
    for layer, block in reversed(list(enumerate(weights["blocks"]))):
        if config.norm_place == "after":
            pass_through(block["mlp_norm"], last(layer, "resid_mid") + last(layer, "mlp_out"))
        mlps[layer] = last(layer, "mlp_out") @ direction
        if config.norm_place == "after":
            pass_through(block["attn_norm"], last(layer, "resid_pre") + last(layer, "attn_out"))
        heads[layer] = last(layer, "result") @ direction
        if last(layer, "attn_out").any():  # a block that is switched off adds no bias either
            add_bias(block["attn"]["output"])

    return Attribution(
        tokens=tokens,
        target=model.tokenizer.token_text(wanted),
        versus=None if rival is None else model.tokenizer.token_text(rival),
        total=float(logits[wanted] - (0 if rival is None else logits[rival])),
        embedding=float(last(0, "resid_pre") @ direction),
        heads=heads,
        mlps=mlps,
        biases=float(biases),
    )

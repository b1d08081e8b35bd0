"""Ablation and patching: replace a part's output, and see what becomes of the next token."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
from jaxtyping import Float

from tokenglass.errors import require
from tokenglass.inspection.parts import SITES, Part, part_masks
from tokenglass.inspection.prompt import Target, candidates, choose_targets
from tokenglass.inspection.replay import Pass, Swap
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import TOKENS_PER_CORE, across_cores
from tokenglass.results.inspection import Effects, Intervention

Ablation = Literal["zero", "mean"]


class Measure(NamedTuple):
    """The target's log-probability; or, with a rival, the gap between their logits."""

    target: int
    rival: int | None

    def __call__(
        self, logits: Float[np.ndarray, "*variant vocab"]
    ) -> Float[np.ndarray, "*variant"]:
        logits = logits.astype(np.float64) - logits.max(-1, keepdims=True)
        against = np.log(np.exp(logits).sum(-1)) if self.rival is None else logits[..., self.rival]
        return logits[..., self.target] - against

    def described(self, model: LanguageModel) -> dict[str, Any]:
        return {
            "measure": "log_probability" if self.rival is None else "logit_difference",
            "target": model.tokenizer.token_text(self.target),
            "versus": None if self.rival is None else model.tokenizer.token_text(self.rival),
        }


def ablate(
    model: LanguageModel,
    text: str,
    by: Part,
    how: Ablation,
    target: Target | None,
    versus: Target | None,
) -> Effects:
    """Switches off every head, MLP or block in turn."""
    require(by in ("head", "mlp", "block"), f"--by is {by!r}: use head, mlp or block.")
    base = Pass.of(model, text)
    measure = Measure(*choose_targets(model, base.logits, target, versus))
    effects = _sweep(model, base, by, _ablated(base, how), measure)
    return Effects(
        base.prompt.tokens,
        how,
        by,
        **measure.described(model),
        baseline=float(measure(base.logits)),
        clean=None,
        clean_tokens=None,
        effects=effects,
    )


def patch(
    model: LanguageModel,
    clean: str,
    corrupted: str,
    by: Part,
    target: Target | None,
    versus: Target | None,
) -> Effects:
    """Runs the corrupted prompt, giving each part in turn its activation from the clean one."""
    require(by in SITES, f"--by is {by!r}: use {', '.join(SITES)}.")
    donor, base = Pass.of(model, clean), Pass.of(model, corrupted)
    ours, theirs = donor.prompt.tokens[1:], base.prompt.tokens[1:]
    require(
        len(ours) == len(theirs),
        f"Patching pairs up positions, but the clean prompt has {len(ours)} tokens and the "
        f"corrupted one {len(theirs)}: swap in words of as many tokens, as `tokenglass bpe encode` "
        "shows.",
    )
    measure = Measure(*choose_targets(model, donor.logits, target, versus))
    # Until the prompts part ways their activations are the same, so patching there does nothing.
    shared = int(np.argmax(donor.prompt.ids != base.prompt.ids)) if by == "position" else 0
    effects = _sweep(model, base, by, donor.at, measure, skipped=shared)
    return Effects(
        base.prompt.tokens,
        "patch",
        by,
        **measure.described(model),
        baseline=float(measure(base.logits)),
        clean=float(measure(donor.logits)),
        clean_tokens=donor.prompt.tokens,
        effects=effects,
    )


def switch_off(
    model: LanguageModel,
    text: str,
    parts: Sequence[str],
    how: Ablation,
    target: Target | None,
    versus: Target | None,
) -> Intervention:
    """Ablates several parts together: "9.6" is a head, "9.mlp" an MLP and "9" a whole block."""
    masks = part_masks(model.config, parts)
    base = Pass.of(model, text)
    measure = Measure(*choose_targets(model, base.logits, target, versus))
    values = _ablated(base, how)
    swaps = {
        layer: {
            name: Swap(mask[None], base.padded(values(layer, name))) for name, mask in marks.items()
        }
        for layer, marks in enumerate(masks)
        if any(mask.any() for mask in marks.values())
    }
    logits, baseline = base.replayed(model, swaps)[0], float(measure(base.logits))
    return Intervention(
        base.prompt.tokens,
        list(parts),
        how,
        **measure.described(model),
        baseline=baseline,
        effect=float(measure(logits)) - baseline,
        before=candidates(model, base.logits),
        after=candidates(model, logits),
    )


def _ablated(base: Pass, how: Ablation) -> Callable[[int, str], np.ndarray]:
    require(how in ("zero", "mean"), f"--how is {how!r}: use zero or mean.")

    def values(layer: int, name: str) -> np.ndarray:
        x = base.at(layer, name).copy()
        if how == "zero":
            return x * 0
        # The start token's activations can be a hundred times the others', and would swamp the
        # mean. They say nothing of the text, so they are left as they are.
        x[..., 1:, :] = x[..., 1:, :].mean(-2, keepdims=True)
        return x

    return values


def _sweep(
    model: LanguageModel,
    base: Pass,
    by: Part,
    values: Callable[[int, str], np.ndarray],
    measure: Measure,
    skipped: int = 0,
) -> Float[np.ndarray, "layer part"]:
    """Gives each part in turn its `values`, a batch of variants at a time."""
    config, length = model.config, len(base.prompt.padded)
    parts = {"head": config.heads, "position": len(base.prompt.ids)}.get(by, 1)
    places = {"head": config.heads, "position": length}.get(by, 1)
    batches = -(-places // max(1, TOKENS_PER_CORE // length))
    size = -(-places // batches)

    def run(job: tuple[int, int]) -> Float[np.ndarray, " variant"]:
        layer, first = job
        chosen = np.arange(first, first + size)[:, None] == np.arange(places)
        masks = chosen[..., None, None] if by == "head" else chosen[..., None]
        swaps = {name: Swap(masks, base.padded(values(layer, name))) for name in SITES[by]}
        return measure(base.replayed(model, {layer: swaps}))

    jobs = list(product(range(config.layers), range(skipped, parts, size)))
    # Long passes keep every core busy by themselves, and would crowd memory side by side.
    done = across_cores(run, jobs) if length <= TOKENS_PER_CORE else list(map(run, jobs))
    measured = np.reshape(done, (config.layers, -1))[:, : parts - skipped]
    return np.pad(measured - measure(base.logits), ((0, 0), (skipped, 0)))

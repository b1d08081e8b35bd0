"""Ablation and patching: replace a part's output, and see what becomes of the next token."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from jaxtyping import Float

from tokenglass.errors import TokenglassError, require
from tokenglass.inspection.prompt import (
    Prompt,
    Target,
    candidates,
    read_prompt,
    require_index,
    single_token,
    token_text,
)
from tokenglass.inspection.replay import Swap, Swaps, replay
from tokenglass.inspection.tracing import Activations, record
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import TOKENS_PER_CORE, across_cores
from tokenglass.results.inspection import Effects, Intervention

Part = Literal["head", "mlp", "block", "position"]
Ablation = Literal["zero", "mean"]

# The activations that stand for each kind of part. Heads and positions are their first axis.
SITES: dict[Part, tuple[str, ...]] = {
    "head": ("z",),
    "mlp": ("mlp_out",),
    "block": ("attn_out", "mlp_out"),
    "position": ("resid_pre",),
}
RECORDED = ("resid_pre", "z", "attn_out", "mlp_out")
PART_NAME = re.compile(r"(-?\d+)(?:\.(mlp|-?\d+))?")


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
            "target": token_text(model, self.target),
            "versus": None if self.rival is None else token_text(model, self.rival),
        }


class Pass(NamedTuple):
    """An untouched run of the model, to depart from."""

    prompt: Prompt
    activations: Activations
    logits: Float[np.ndarray, " vocab"]

    @classmethod
    def of(cls, model: LanguageModel, text: str) -> "Pass":
        prompt = read_prompt(model, text)
        return cls(prompt, *record(model, prompt, RECORDED))

    def at(self, layer: int, name: str) -> np.ndarray:
        return self.activations[f"blocks.{layer}.{name}"]

    def padded(
        self, x: Float[np.ndarray, "*head pos width"]
    ) -> Float[np.ndarray, "*head padded width"]:
        extra = len(self.prompt.padded) - len(self.prompt.ids)
        return np.pad(x, [(0, 0)] * (x.ndim - 2) + [(0, extra), (0, 0)])

    def replayed(
        self, model: LanguageModel, swaps: dict[int, Swaps]
    ) -> Float[np.ndarray, "variant vocab"]:
        return replay(
            model, self.padded(self.at(min(swaps), "resid_pre")), len(self.prompt.ids) - 1, swaps
        )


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
    measure = _measure(model, base, target, versus)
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
        "corrupted "
        f"one {len(theirs)}: swap in words of as many tokens, as `tokenglass bpe encode` shows.",
    )
    measure = _measure(model, donor, target, versus)
    effects = _sweep(model, base, by, donor.at, measure)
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


def name_parts(
    parts: str | Sequence[str], by: Part, layer: int | None, head: int | None
) -> list[str]:
    """`parts`, and the one that `layer` and `head` point to."""
    named = [parts] if isinstance(parts, str) else [str(part) for part in parts]
    require(layer is not None or head is None, "--head needs to know its block: add --layer.")
    if layer is None:
        return named
    return [
        *named,
        f"{layer}.{head}" if head is not None else f"{layer}.mlp" if by == "mlp" else str(layer),
    ]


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
    measure, values = _measure(model, base, target, versus), _ablated(base, how)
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


def part_masks(config: Config, parts: Sequence[str]) -> list[dict[str, np.ndarray]]:
    """For each block, where its activations belong to one of `parts`."""
    shapes = {"z": (config.heads, 1, 1), "attn_out": (1, 1), "mlp_out": (1, 1)}
    masks = [
        {name: np.zeros(shape, bool) for name, shape in shapes.items()}
        for _ in range(config.layers)
    ]
    for part in parts:
        match = PART_NAME.fullmatch(part)
        if match is None:
            raise TokenglassError(
                f"{part!r} names no part: write 1.2 for a head, 1.mlp for an MLP or 1 for a block."
            )
        layer, kind = int(match[1]), match[2]
        require_index("layer", layer, config.layers)
        if kind in (None, "mlp"):
            for name in SITES["mlp"] if kind else shapes:
                masks[layer][name][:] = True
        else:
            require_index("head", int(kind), config.heads)
            masks[layer]["z"][int(kind)] = True
    return masks


def _measure(
    model: LanguageModel, base: Pass, target: Target | None, versus: Target | None
) -> Measure:
    """With no target, the token that the model itself would choose."""
    wanted = int(base.logits.argmax()) if target is None else single_token(model, target)
    return Measure(wanted, None if versus is None else single_token(model, versus))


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
) -> Float[np.ndarray, "layer part"]:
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

    jobs = [(layer, first) for layer in range(config.layers) for first in range(0, parts, size)]
    measured = np.reshape(across_cores(run, jobs), (config.layers, -1))
    return measured[:, :parts] - measure(base.logits)

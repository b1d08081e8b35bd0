"""One pass, taken a block at a time, so that any part of it can be looked at afterwards.

A whole trace of a long text takes gigabytes. A tour keeps the stream and what was written to it,
and runs a block again when asked for the rest. One compiled block serves every layer, and the
switches are its arguments, so neither a new text nor a head switched off compiles anything.
"""

from collections.abc import Callable, Sequence
from functools import partial

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Int

from tokenglass.inference import room
from tokenglass.inspection.attribution import split_logit
from tokenglass.inspection.parts import part_masks
from tokenglass.inspection.prompt import require_pass_fits
from tokenglass.inspection.tracing import Activations, unpadded
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import bucket, compiled
from tokenglass.model.probes import Probe
from tokenglass.model.transformer import block, embed, unembed
from tokenglass.model.weights import Weights
from tokenglass.results.inspection import Attribution
from tokenglass.text.vocabulary import Ids

KEPT = ("resid_pre", "z", "attn_out", "resid_mid", "mlp_out", "resid_post")
Masks = dict[str, Bool[np.ndarray, "*activation"]]


class Tour:
    """`off` names parts as `ablate` does. `on_block` sees all of each block as it is passed."""

    def __init__(
        self,
        model: LanguageModel,
        ids: Ids,
        off: Sequence[str] = (),
        on_block: Callable[[Activations], object] = lambda _: None,
    ) -> None:
        self.model, self.ids, config = model, ids, model.config
        self.tokens = [model.tokenizer.token_text(token) for token in ids]
        self._masks = part_masks(config, off)
        padded = np.pad(ids, (0, bucket(len(ids), config.context) - len(ids))).astype(np.int32)
        kept = room.FLOAT * len(KEPT) * config.layers * len(padded) * config.width
        last_block = room.attending(config, len(padded), len(padded))  # held while the next runs
        require_pass_fits(model, len(ids), kept + last_block)
        resid, seen = _embed(config, model.weights, padded)
        self.embedding = unpadded(seen, len(ids))
        self.blocks: list[Activations] = []
        self._inputs: list[Array] = []
        for layer in range(config.layers):
            self._inputs.append(resid)
            resid, seen = self._run(layer)
            on_block(seen)
            self.blocks.append({name: seen[name] for name in KEPT})

    def block(self, layer: int) -> Activations:
        """Every activation of one block, by its short name."""
        return self._run(layer)[1]

    def stream(self, position: int) -> Float[np.ndarray, "depth width"]:
        """One token's vector as embedded, and then after each attention and each MLP."""
        later = [kept[name] for kept in self.blocks for name in ("resid_mid", "resid_post")]
        return np.stack([resid[position] for resid in (self.blocks[0]["resid_pre"], *later)])

    def read_out(self, position: int) -> Activations:
        """`logits`, and `final_norm` if the model has one, from each depth of that stream."""
        seen = _unembed(self.model.config, self.model.weights, self.stream(position))
        return {name: np.asarray(array) for name, array in seen.items()}

    def attribution(self, position: int, logits: Float[np.ndarray, " vocab"]) -> Attribution:
        """What each part adds to the greatest of that position's `logits`."""

        def written(layer: int, name: str) -> Float[np.ndarray, "*head width"]:
            if name != "result":
                return self.blocks[layer][name][position]
            z = self.blocks[layer]["z"][:, position]
            rows = np.asarray(self.model.weights["blocks"][layer]["attn"]["output"]["matrix"])
            return (z[:, None] @ rows.reshape(*z.shape, -1))[:, 0]

        tokens = self.tokens[: position + 1]
        return split_logit(self.model, tokens, written, logits, int(logits.argmax()))

    def _run(self, layer: int) -> tuple[Array, Activations]:
        weights = self.model.weights["blocks"][layer]
        resid, seen = _block(self.model.config, weights, self._inputs[layer], self._masks[layer])
        return resid, unpadded(seen, len(self.ids))


def compile_tour(model: LanguageModel, length: int) -> None:
    """Gets ready for texts of this padded length, at the price of one block."""
    config = model.config
    resid, _ = _embed(config, model.weights, np.zeros(length, np.int32))
    _block(config, model.weights["blocks"][0], resid, part_masks(config, ())[0])


def _recorder(masks: Masks) -> tuple[Probe, dict[str, Array]]:
    seen: dict[str, Array] = {}

    def probe(name: str, x: Array) -> Array:
        seen[name] = jnp.where(masks[name], 0, x) if name in masks else x
        return seen[name]

    return probe, seen


@partial(compiled, static_argnums=0)
def _embed(config: Config, weights: Weights, ids: Int[Array, " pos"]) -> tuple[Array, dict]:
    probe, seen = _recorder({})
    return embed(config, weights, ids, jnp.arange(len(ids)), probe), seen


@partial(compiled, static_argnums=0)
def _block(
    config: Config, weights: Weights, resid: Float[Array, "pos width"], masks: Masks
) -> tuple[Array, dict]:
    probe, seen = _recorder(masks)
    return block(config, weights, resid, jnp.arange(len(resid)), None, probe)[0], seen


@partial(compiled, static_argnums=0)
def _unembed(config: Config, weights: Weights, stream: Float[Array, "depth width"]) -> dict:
    probe, seen = _recorder({})
    unembed(config, weights, stream, probe)
    return seen

"""The odds of each next token in many streams at once, as the same integers on every machine."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tokenglass.hardware import cores
from tokenglass.model.cache import Cache
from tokenglass.model.config import Config
from tokenglass.model.exact.attention import LONGEST_WINDOW
from tokenglass.model.exact.cache import EMPTY, with_new_page
from tokenglass.model.exact.grid import exactly, halved
from tokenglass.model.exact.weights import exact_weights
from tokenglass.model.machine import across_cores, compiled
from tokenglass.model.probes import no_probe
from tokenglass.model.transformer import block, embed, unembed
from tokenglass.model.weights import Weights

GROUP = 256  # a token is coded as its group, and then its place in the group
STREAMS_A_CORE = 12  # with fewer, reading the weights once for each core would not pay
TOKENS_AT_ONCE = 128  # or up to twice as many
PAGE = 128  # slots by which the cache grows
LOG2_E = 94_548 / 256  # times 256


class Odds(NamedTuple):
    groups: Int[np.ndarray, "stream group"]
    members: Int[np.ndarray, "stream group member"]


class Predictor:
    def __init__(self, config: Config, weights: Weights) -> None:
        self.config = replace(config, context=min(config.context, LONGEST_WINDOW))
        self.ends = exact_weights(weights)
        self.blocks = self.ends.pop("blocks")
        self.page = min(PAGE, 1 << (self.config.context - 1).bit_length())

    @property
    def bytes_a_stream(self) -> int:
        config = self.config
        return config.layers * config.kv_heads * config.context * (4 * config.head_width + 4)

    def walk(self, inputs: Int[np.ndarray, "stream pos"], is_known: bool) -> Iterator[Odds]:
        """Yields the odds of what follows each position in turn.

        A decoder fills in `inputs` between one yield and the next. An encoder has them all, and
        reads many positions in one pass, with the very same result.
        """
        streams, length = inputs.shape
        if streams == 1:  # XLA is far slower with one row than with two
            inputs = np.broadcast_to(inputs, (2, length))
        shares = np.array_split(inputs, np.clip(streams // STREAMS_A_CORE, 1, min(cores(), 8)))
        walks = [self._walk(share, is_known) for share in shares]

        def step(walk: Iterator[Odds]) -> Odds:
            with exactly():
                return next(walk)

        for _ in range(length):
            parts = across_cores(step, walks) if len(walks) > 1 else [step(*walks)]
            yield Odds(*(np.concatenate(field)[:streams] for field in zip(*parts, strict=True)))

    def _walk(self, inputs: Int[np.ndarray, "stream pos"], is_known: bool) -> Iterator[Odds]:
        streams, length = inputs.shape
        window = self.config.context
        stride = min(self.page, 1 << (TOKENS_AT_ONCE // streams).bit_length())
        origin, done, caches = 0, 0, [EMPTY] * len(self.blocks)
        while done < length:
            if done - origin == window:  # full, so its later half is read again as the earlier
                origin, caches = done - window // 2, [EMPTY] * len(self.blocks)
                for start in range(0, done - origin, stride):
                    self._read(caches, inputs[:, origin:], start, stride)
            count = stride if is_known else 1
            start = (done - origin) // count * count  # so that no pass lies across two pages
            resid = np.asarray(self._read(caches, inputs[:, origin:], start, count))
            while done < min(origin + start + count, origin + window, length):
                last = resid[:, done - origin - start]
                yield Odds(*map(np.asarray, _odds(self.config, self.ends, last)))
                done += 1

    def _read(
        self, caches: list[Cache], inputs: Int[np.ndarray, "stream pos"], start: int, count: int
    ) -> Float[Array, "stream count width"]:
        """The forward pass, a block at a time, so that one compiled block serves every layer."""
        known = inputs[:, start : start + count]
        ids = np.zeros((len(inputs), count), np.int32)
        ids[:, : known.shape[1]] = known
        positions = np.arange(start, start + count, dtype=np.int32)
        resid = _embed(self.config, self.ends, ids, positions)
        for layer, weights in enumerate(self.blocks):
            if start == self.page * len(caches[layer].keys):
                caches[layer] = with_new_page(self.config, caches[layer], len(ids), self.page)
            resid, caches[layer] = _block(self.config, weights, resid, positions, caches[layer])
        return resid


@partial(compiled, static_argnums=0)
def _embed(config: Config, weights: Weights, ids: Array, positions: Array) -> Array:
    return jax.vmap(lambda ids: embed(config, weights, ids, positions, no_probe))(ids)


@partial(compiled, static_argnums=0, donate_argnums=4)
def _block(
    config: Config, weights: Weights, resid: Array, positions: Array, cache: Cache
) -> tuple[Array, Cache | None]:
    return jax.vmap(lambda x, kept: block(config, weights, x, positions, kept, no_probe))(
        resid, cache
    )


@partial(compiled, static_argnums=0)
def _odds(config: Config, weights: Weights, resid: Array) -> tuple[Array, Array]:
    logits = unembed(config, weights, resid)
    scores = (logits * LOG2_E).astype(jnp.int32)
    odds = halved(scores.max(-1, keepdims=True) - scores, 30) + 1
    odds = jnp.pad(odds, ((0, 0), (0, -config.vocab_size % GROUP)))
    members = odds.reshape(len(resid), -1, GROUP)
    return (members + 128 >> 8).sum(-1, dtype=jnp.int32), members

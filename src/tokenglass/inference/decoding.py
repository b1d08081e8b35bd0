"""Draw a token, append it, run the pass again: the loop that all writing is."""

import time
from collections.abc import Iterator
from functools import lru_cache, partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tokenglass.inference import room
from tokenglass.inference.sampling import Sampler, choose
from tokenglass.model.cache import Cache
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import PLAIN_LOOPS, bucket, compiled
from tokenglass.model.probes import Probe, no_probe
from tokenglass.model.transformer import read, unembed
from tokenglass.model.weights import Weights

LONGEST_BURST = 128  # tokens written in one call to compiled code
BURST_SECONDS = 0.03  # short enough to look like a stream
WEIGHTS_A_SECOND = 1e9  # a slow machine's pace, which sizes the first burst
LONGEST_READ = 512  # a prompt is read in parts, since attention's memory grows as the square


class Decoder:
    """Continues one prompt in several ways at once."""

    def __init__(
        self,
        model: LanguageModel,
        prompt: Int[np.ndarray, " pos"],
        samples: int,
        tokens: int,
        probe: Probe,
    ) -> None:
        self.model, self.probe = model, probe
        config = model.config
        self.slots = bucket(max(256, len(prompt) + tokens), config.context)
        queries = min(LONGEST_READ, self.slots)
        rereads = len(prompt) + tokens > self.slots + 1
        room.require_room(
            config,
            room.attending(config, queries, self.slots) * (samples if rereads else 1)
            + samples * (room.caching(config, self.slots) + room.guessing(config, 1))
            + samples * tokens * room.WRITTEN_TOKEN,
            f"Writing {samples:,} × {tokens:,} tokens after a prompt of {len(prompt) - 1:,}",
            "ask for fewer --samples or --tokens, or shorten the prompt",
        )
        self.samples = samples
        self.window = prompt[None, -config.context :].astype(np.int32)  # what the model now reads
        self.caches = _empty_caches(config.layers, (config.kv_heads, self.slots, config.head_width))
        self.seconds = 0.0  # spent computing, as against compiling
        self._programs = _programs(config, probe, self.slots)

    def bursts(
        self, tokens: int, sampler: Sampler, seed: int
    ) -> Iterator[Int[np.ndarray, "sample new"]]:
        """Yields the new tokens a few at a time."""
        randoms = [np.random.default_rng([seed, sample]) for sample in range(self.samples)]
        self._read_window()
        if self.samples > 1:  # they all begin alike, so the prompt was read only once
            self.window = np.tile(self.window, (self.samples, 1))
            self.caches = _repeated(self.samples, self.caches)
        pace = WEIGHTS_A_SECOND / (self.samples * room.weight_count(self.model.config))
        while tokens > 0:
            if self.window.shape[1] > self.slots:
                # The context is full. Dropping one token would move all the others and spoil
                # the cache, so drop half and read the rest again.
                self.window = self.window[:, -(self.slots // 2 + 1) :]
                self._read_window()
            burst = int(np.clip(pace * BURST_SECONDS, 1, LONGEST_BURST))
            count = min(burst, tokens, self.slots + 1 - self.window.shape[1])
            luck = np.zeros((LONGEST_BURST, len(randoms)), np.float32)
            luck[:count] = np.transpose([random.random(count, np.float32) for random in randoms])
            before = self.seconds
            position = self.window.shape[1] - 1
            new = self._run(_write, self.window[:, -1], position, count, sampler, luck)[:count].T
            self.window = np.concatenate([self.window, new], axis=1)
            tokens -= count
            pace = count / (self.seconds - before)
            yield new

    def _read_window(self) -> None:
        """Fills the cache with all but the last token, which the first burst will read."""
        known = self.window[:, :-1]
        for start in range(0, known.shape[1], LONGEST_READ):
            part = known[:, start : start + LONGEST_READ]
            length = part.shape[1]
            if self.probe is no_probe:  # a probe sees real tokens only
                length = bucket(length, self.slots - start)
            # Padding is harmless: it lies in the future, and is overwritten before it is reached.
            self._run(_read, np.pad(part, ((0, 0), (0, length - part.shape[1]))), start)

    def _run(self, function: jax.stages.Wrapped, ids: np.ndarray, *others: object) -> np.ndarray:
        """Compiles apart from running, so that `seconds` holds only the running."""
        arguments, key = (self.model.weights, self.caches, ids, *others), (function, ids.shape)
        if key not in self._programs:
            lowered = function.lower(self.model.config, self.probe, *arguments)
            self._programs[key] = lowered.compile(PLAIN_LOOPS if ids.size == 1 else None)
        began = time.perf_counter()
        self.caches, returned = jax.block_until_ready(self._programs[key](*arguments))
        self.seconds += time.perf_counter() - began
        return np.asarray(returned)


@lru_cache(16)
def _programs(config: Config, probe: Probe, slots: int) -> dict[object, jax.stages.Compiled]:
    """Compiled code, shared among decoders that are alike."""
    return {}


@partial(compiled, static_argnums=(0, 1))
def _empty_caches(layers: int, shape: tuple[int, ...]) -> list[Cache]:
    return [Cache(jnp.zeros(shape), jnp.zeros(shape)) for _ in range(layers)]


@partial(compiled, static_argnums=0)
def _repeated(samples: int, caches: list[Cache]) -> list[Cache]:
    return jax.tree.map(lambda slots: jnp.tile(slots, (samples, 1, 1)), caches)


def next_logits(
    config: Config,
    probe: Probe,
    weights: Weights,
    caches: list[Cache],
    ids: Int[Array, "sample pos"],
    start: Int[Array, ""],
) -> tuple[list[Cache], Float[Array, "sample vocab"]]:
    """Reads `ids` from position `start` on, and scores the token that would follow them."""

    def one(caches: list[Cache], ids: Array) -> tuple[list[Cache], Array]:
        resid, caches = read(config, weights, ids, probe, caches, start)
        return caches, unembed(config, weights, resid[-1:], probe)[0]

    # Between calls, the samples' heads lie along one axis. XLA then updates the cache in place.
    caches = jax.tree.map(lambda slots: slots.reshape(len(ids), -1, *slots.shape[1:]), caches)
    caches, logits = jax.vmap(one)(caches, ids)
    return jax.tree.map(lambda slots: jax.lax.collapse(slots, 0, 2), caches), logits


@partial(compiled, static_argnums=(0, 1), donate_argnums=3)
def _read(
    config: Config,
    probe: Probe,
    weights: Weights,
    caches: list[Cache],
    ids: Int[Array, "sample pos"],
    start: Int[Array, ""],
) -> tuple[list[Cache], Int[Array, "sample pos"]]:
    return next_logits(config, probe, weights, caches, ids, start)[0], ids


@partial(compiled, static_argnums=(0, 1), donate_argnums=3)
def _write(
    config: Config,
    probe: Probe,
    weights: Weights,
    caches: list[Cache],
    last: Int[Array, " sample"],
    position: Int[Array, ""],
    count: Int[Array, ""],
    sampler: Sampler,
    luck: Float[Array, "burst sample"],
) -> tuple[list[Cache], Int[Array, "burst sample"]]:
    def write_one(index: Array, carried: tuple) -> tuple:
        caches, last, written = carried
        caches, logits = next_logits(
            config, probe, weights, caches, last[:, None], position + index
        )
        chosen = choose(logits, sampler, luck[index])
        return caches, chosen, written.at[index].set(chosen)

    blank = jnp.zeros(luck.shape, jnp.int32)
    caches, _, written = jax.lax.fori_loop(0, count, write_one, (caches, last, blank))
    return caches, written

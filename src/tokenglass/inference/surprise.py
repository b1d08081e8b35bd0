"""What each token costs a model, for token sequences of any number and length."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import TOKENS_PER_CORE, across_cores, bucket, compiled
from tokenglass.model.probes import Probe, no_probe
from tokenglass.model.transformer import forward
from tokenglass.model.weights import Weights
from tokenglass.text.vocabulary import Ids

LONGEST_WINDOW = 2048  # some models claim far more context than a laptop has memory to attend to


class Window(NamedTuple):
    ids: Ids  # each but the first is predicted from those before it
    known: int  # how many of those predictions an earlier window has already made


def longest_window(config: Config) -> int:
    return min(config.context, LONGEST_WINDOW)


def cut_windows(model: LanguageModel, texts: Sequence[Ids], stride: int) -> list[Window]:
    """Puts the start token before each text, and cuts it so that each token is scored once."""
    length = longest_window(model.config)
    windows = []
    for ids in texts:
        whole = np.append(model.tokenizer.start_id, ids)
        start = done = 0
        while done < len(ids):
            windows.append(Window(whole[start : start + length + 1], done - start))
            start, done = start + stride, start + length
    return windows


def cross_entropy(
    logits: Float[Array, "pos vocab"], targets: Int[Array, " pos"]
) -> Float[Array, " pos"]:
    """-ln of the probability that the softmax gives to each token that really came."""
    return jax.nn.logsumexp(logits, -1) - jnp.take_along_axis(logits, targets[:, None], -1)[:, 0]


def measure(
    model: LanguageModel, windows: Sequence[Window], top: int = 0, probe: Probe = no_probe
) -> list[np.ndarray]:
    """Each token's nats; with `top`, also its entropy and its candidates' ids and probabilities."""
    by_length = defaultdict(list)
    for index, window in enumerate(windows):
        length = len(window.ids) - 1
        padded = bucket(length, longest_window(model.config))
        by_length[padded if probe is no_probe else length].append(index)  # a probe sees no padding

    def run(length: int, rows: int, indices: list[int]) -> dict[int, list[np.ndarray]]:
        batch = np.zeros((rows, length + 1), np.int32)
        for row, index in enumerate(indices):
            batch[row, : len(windows[index].ids)] = windows[index].ids
        columns = jax.device_get(_measure(model.config, top, probe, model.weights, batch))
        return {
            index: [
                column[row, windows[index].known : len(windows[index].ids) - 1]
                for column in columns
            ]
            for row, index in enumerate(indices)
        }

    measured: dict[int, list[np.ndarray]] = {}
    for length, indices in by_length.items():
        rows = max(1, TOKENS_PER_CORE // length)
        rows = rows if len(indices) >= rows else 1
        batches = [indices[start : start + rows] for start in range(0, len(indices), rows)]
        work = partial(run, length, rows)
        # Large passes keep every core busy by themselves, and would crowd memory side by side.
        is_small = length * rows * model.config.vocab_size < 1e7
        for part in (across_cores if is_small else map)(work, batches):
            measured |= part
    in_order = (measured[index] for index in range(len(windows)))
    return [np.concatenate(column) for column in zip(*in_order, strict=True)]


@partial(compiled, static_argnums=(0, 1, 2))
def _measure(
    config: Config, top: int, probe: Probe, weights: Weights, batch: Int[Array, "row pos"]
) -> tuple[Array, ...]:
    def one(ids: Int[Array, " pos"]) -> tuple[Array, ...]:
        logits = forward(config, weights, ids[:-1], probe)
        nats = cross_entropy(logits, ids[1:])
        if not top:
            return (nats,)
        probabilities = jax.nn.softmax(logits)
        best, best_ids = jax.lax.top_k(probabilities, top)
        return nats, jax.scipy.special.entr(probabilities).sum(-1), best_ids, best

    return jax.vmap(one)(batch)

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
from tokenglass.model.transformer import read, unembed
from tokenglass.model.weights import Weights
from tokenglass.text.vocabulary import Ids

LONGEST_WINDOW = 2048  # some models claim far more context than a laptop has memory to attend to
GUESSES_AT_ONCE = 256  # logits for a whole window would take gigabytes
COMPILING_FLOPS = 2e10  # so much padding takes less time than compiling for one more length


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
    by_length = _by_length(model.config, windows, pads=probe is no_probe)

    def run(shape: tuple[int, int], indices: list[int]) -> list[np.ndarray]:
        return _measure_batch(model, [windows[index] for index in indices], shape, top, probe)

    parts: list[list[np.ndarray]] = []
    for length, indices in by_length.items():
        rows = max(1, TOKENS_PER_CORE // length)
        rows = rows if len(indices) >= rows else 1
        batches = [indices[start : start + rows] for start in range(0, len(indices), rows)]
        # Large passes keep every core busy by themselves, and would crowd memory side by side.
        is_small = length * rows * model.config.vocab_size < 1e7
        parts += (across_cores if is_small else map)(partial(run, (rows, length)), batches)

    done = [index for indices in by_length.values() for index in indices]
    owners = np.repeat(done, [len(windows[i].ids) - 1 - windows[i].known for i in done])
    order = np.argsort(owners, kind="stable")
    return [np.concatenate(column)[order] for column in zip(*parts, strict=True)]


def _by_length(config: Config, windows: Sequence[Window], pads: bool) -> dict[int, list[int]]:
    """Which windows go through at each length. A probe is shown no padding."""
    groups = defaultdict(list)
    for index, window in enumerate(windows):
        length = len(window.ids) - 1
        groups[bucket(length, longest_window(config)) if pads else length].append(index)
    *shorter, longest = sorted(groups) or [0]
    for length in shorter if pads else ():
        work = len(groups[length]) * longest * 24 * config.layers * config.width**2
        if work < COMPILING_FLOPS:
            groups[longest] += groups.pop(length)
    return groups


def _measure_batch(
    model: LanguageModel, windows: list[Window], shape: tuple[int, int], top: int, probe: Probe
) -> list[np.ndarray]:
    """Reads the windows whole, but makes guesses only where no earlier window has.

    Guessing is a third of GPT-2's work, and more of a small model's.
    """
    rows, length = shape
    ids, wanted = np.zeros((rows, length + 1), np.int32), np.zeros(shape, bool)
    for row, window in enumerate(windows):
        ids[row, : len(window.ids)] = window.ids
        wanted[row, window.known : len(window.ids) - 1] = True
    resid = np.asarray(_read(model.config, probe, model.weights, ids[:, :-1]))

    if probe is no_probe:
        guessed, size = wanted, min(GUESSES_AT_ONCE, rows * length)
    else:  # a probe sees each window whole
        guessed, size = np.ones(shape, bool), length
    resid, targets, count = resid[guessed], ids[:, 1:][guessed], int(guessed.sum())
    chunks = np.resize(np.arange(count), (-(-count // size), size))  # the last is filled up
    costs = jax.device_get(
        [_costs(model.config, top, probe, model.weights, resid[at], targets[at]) for at in chunks]
    )
    return [np.concatenate(column)[:count][wanted[guessed]] for column in zip(*costs, strict=True)]


@partial(compiled, static_argnums=(0, 1))
def _read(
    config: Config, probe: Probe, weights: Weights, ids: Int[Array, "row pos"]
) -> Float[Array, "row pos width"]:
    return jax.vmap(lambda ids: read(config, weights, ids, probe)[0])(ids)


@partial(compiled, static_argnums=(0, 1, 2))
def _costs(
    config: Config,
    top: int,
    probe: Probe,
    weights: Weights,
    resid: Float[Array, "pos width"],
    targets: Int[Array, " pos"],
) -> tuple[Array, ...]:
    logits = unembed(config, weights, resid, probe)
    nats = cross_entropy(logits, targets)
    if not top:
        return (nats,)
    logs = jax.nn.log_softmax(logits)
    entropy = -jnp.where(logs > -jnp.inf, jnp.exp(logs) * logs, 0).sum(-1)
    best, best_ids = jax.lax.top_k(logs, top)
    return nats, entropy, best_ids, jnp.exp(best)

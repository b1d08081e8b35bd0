"""One step of learning, opened up: θ ← θ − η ∇L, on one text and on a copy of the weights."""

import math
from collections import Counter
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tokenglass.errors import require
from tokenglass.hardware import require_memory
from tokenglass.inference.surprise import cross_entropy
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import bucket, compiled
from tokenglass.model.transformer import forward
from tokenglass.model.weights import Weights, by_name, count_weights
from tokenglass.results.labels import piece_text
from tokenglass.results.step import OpenedStep

AIM = 0.2  # the share of the loss that the usual step would remove, if the slope held
LONGEST = 128  # tokens; a gradient keeps every activation
TABLES = {"embed": "embedding", "pos_embed": "positions", "unembed": "output"}


def open_step(model: LanguageModel, text: str, stretch: float = 1.0) -> OpenedStep:
    """The rate is sized to the slope, so that it suits any model; `stretch` multiplies it."""
    config = model.config
    require(text, "The text is empty: give a few words to learn from.")
    require(0 < stretch < math.inf, f"The stretch is {stretch}: use more than 0.")
    require_memory(14 * count_weights(config), "A step on a copy", "choose a smaller model")
    targets = model.tokenizer.encode(text)[: min(config.context, LONGEST)]
    count = len(targets)
    ids = np.zeros(bucket(count, config.context) + 1, np.int32)
    ids[: count + 1] = [model.tokenizer.start_id, *targets]

    gradient, nats, squares = _gradient(config, model.weights, ids, count)
    parts: Counter[str] = Counter()
    for name, square in by_name(jax.device_get(squares)).items():
        parts[_part(name)] += square.item()
    before = np.asarray(nats)[:count]
    slope = sum(parts.values())  # the loss falls by this much for each unit of rate
    rate = float(f"{stretch * AIM * before.mean() / (slope or 1):.2g}")
    after = np.asarray(_nats_after(config, model.weights, gradient, rate, ids))[:count]
    return OpenedStep(
        targets=[piece_text(model.tokenizer.piece(token)) for token in targets.tolist()],
        before=np.exp(-before),
        after=np.exp(-after),
        loss=float(before.mean()),
        loss_after=float(after.mean()),
        rate=rate,
        gradient_size=math.sqrt(slope),
        parts={part: math.sqrt(parts[part]) for part in _order(config) if part in parts},
    )


def compile_step(model: LanguageModel, length: int) -> None:
    """Gets ready for texts of this padded length."""
    ids = np.zeros(length + 1, np.int32)
    gradient, *_ = _gradient(model.config, model.weights, ids, length)
    _nats_after(model.config, model.weights, gradient, 0.0, ids)


def _part(name: str) -> str:
    if "norm." in name:
        return "norms"
    if name in TABLES:
        return TABLES[name]
    _, layer, sublayer, *_ = name.split(".")
    return f"{'attention' if sublayer == 'attn' else 'MLP'} {layer}"


def _order(config: Config) -> list[str]:
    blocks = [f"{kind} {layer}" for layer in range(config.layers) for kind in ("attention", "MLP")]
    return ["embedding", "positions", *blocks, "norms", "output"]


def _nats(config: Config, weights: Weights, ids: Int[Array, " pos"]) -> Float[Array, " target"]:
    return cross_entropy(forward(config, weights, ids[:-1]), ids[1:])


@partial(compiled, static_argnums=0)
def _gradient(
    config: Config, weights: Weights, ids: Int[Array, " pos"], count: int
) -> tuple[Weights, Float[Array, " target"], Weights]:
    def loss(weights: Weights) -> tuple[Array, Array]:
        nats = _nats(config, weights, ids)
        return jnp.where(jnp.arange(len(nats)) < count, nats, 0).sum() / count, nats

    gradient, nats = jax.grad(loss, has_aux=True)(weights)
    return gradient, nats, jax.tree.map(lambda part: jnp.square(part).sum(), gradient)


@partial(compiled, static_argnums=0)
def _nats_after(
    config: Config, weights: Weights, gradient: Weights, rate: float, ids: Int[Array, " pos"]
) -> Float[Array, " target"]:
    moved = jax.tree.map(lambda weight, slope: weight - rate * slope, weights, gradient)
    return _nats(config, moved, ids)

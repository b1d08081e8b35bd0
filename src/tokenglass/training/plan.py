"""Fits a step to this machine: who works, on how much at a time, and whether there is room."""

import math
from typing import NamedTuple

import jax

from tokenglass.errors import require
from tokenglass.hardware import cores, require_memory
from tokenglass.model.config import Config
from tokenglass.model.weights import count_weights
from tokenglass.training.precision import can_fuse_attention, has_kernel, is_gpu
from tokenglass.training.recipe import Recipe
from tokenglass.training.shares import Cut, small_model_shares
from tokenglass.training.workers import Cores, Devices

SMALL_MODEL = 5_000_000  # weights; above this, XLA can keep every core busy with one pass
LARGE_MODEL = 100_000_000  # above this, several devices do not each keep a copy


class Plan(NamedTuple):
    workers: Cores
    cut: Cut
    is_small: bool
    uses_kernel: bool  # which takes one core, where XLA spreads each operation over all of them
    fuses_attention: bool


def make_plan(config: Config, recipe: Recipe) -> Plan:
    is_small = count_weights(config) < SMALL_MODEL and not is_gpu()
    is_fast = recipe.precision == "bfloat16"
    uses_kernel, rounds = is_fast and has_kernel(), min(recipe.accumulate, recipe.batch)
    shares = small_model_shares(recipe.batch, recipe.context) if is_small else 1
    if jax.device_count() > 1:
        workers: Cores = Devices(is_sharded(config, recipe), in_order=is_small)
    elif is_small:
        workers = Cores(min(1 << cores().bit_length() - 1, math.ceil(shares / rounds)))
    else:  # the kernel uses one core, so the batch is all that can be shared out
        most = min(cores(), recipe.batch // rounds, 8) if uses_kernel else 1
        workers = Cores(max(count for count in range(1, most + 1) if recipe.batch % count == 0))
    cut = Cut.of(recipe.batch, rounds, workers.count, shares)
    fuses = is_fast and can_fuse_attention(config, recipe.context)
    return Plan(workers, cut, is_small, uses_kernel, fuses)


def is_sharded(config: Config, recipe: Recipe) -> bool:
    return count_weights(config) >= LARGE_MODEL if recipe.shard is None else recipe.shard


def require_room(config: Config, recipe: Recipe) -> None:
    weights, plan = count_weights(config), make_plan(config, recipe)
    scores = 0 if plan.fuses_attention else 3 * config.heads * recipe.context
    per_block = 16 * config.width + 3 * config.mlp_width + scores
    per_token = config.layers * per_block + 3 * config.vocab_size
    activations = plan.cut.shares * plan.cut.windows * recipe.context * per_token
    per_worker = 4 * (plan.cut.shares * weights + activations)  # with a gradient for each share
    lasting = 4 * 5 * weights  # old, new and best weights, and the optimiser's two averages
    what = f"Training {weights:,} weights on batches of {recipe.batch} × {recipe.context} tokens"
    remedy = "choose a smaller model or --context, or take the batch in parts with --accumulate"
    if not is_gpu():
        local = plan.workers.count // jax.process_count()
        return require_memory(lasting + local * per_worker, what, remedy)
    if is_sharded(config, recipe):
        lasting = 4 * weights + lasting // jax.device_count()
    room = (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit", math.inf)
    return require(
        lasting + per_worker < room,
        f"{what} needs about {(lasting + per_worker) / 1e9:,.1f} GB on each GPU, and JAX has "
        f"{room / 1e9:.1f} GB there: {remedy}.",
    )

"""How fast this machine will train, judged from a moment of matrix products."""

import math
import timeit
from functools import cache

import jax
import numpy as np
from jax import Array

from tokenglass.hardware import cores
from tokenglass.model.machine import across_cores, compiled
from tokenglass.training.precision import has_kernel, in_bfloat16, is_gpu
from tokenglass.training.shares import FEWEST

PRODUCTS, TRIES = 16, 12
EFFICIENCY = 0.35  # a step also normalises, attends and waits for memory


@cache
def flops_per_second(is_bfloat16: bool) -> float:
    def chain(x: Array) -> Array:
        for _ in range(PRODUCTS):
            x = x @ x
        return x

    side, workers = (4096, 1) if is_gpu() else (256, min(cores(), FEWEST))
    work = compiled(in_bfloat16(chain) if is_bfloat16 else chain, is_bfloat16 and has_kernel())
    matrix = jax.device_put(np.full((side, side), 1 / side, np.float32))
    work(matrix)  # compiles

    def quickest(_: int) -> float:  # that try is the one which nothing else disturbed
        return min(timeit.repeat(lambda: work(matrix).block_until_ready(), number=1, repeat=TRIES))

    seconds = max(across_cores(quickest, range(workers)))
    # CPU devices are only parts of their host.
    many = jax.device_count() if is_gpu() else jax.process_count()
    speed = EFFICIENCY * many * workers * PRODUCTS * 2 * side**3 / seconds
    # Rounded, so that one machine mostly makes one choice, and finds its code already compiled.
    return 2 ** (round(2 * math.log2(speed)) / 2)

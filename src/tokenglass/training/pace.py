"""How fast this machine will train, judged from a moment of matrix products."""

import math
import timeit
from functools import cache

import jax
import numpy as np
from jax import Array

from tokenglass.hardware import cores
from tokenglass.model.machine import across_cores, compiled
from tokenglass.training.precision import has_kernel, in_16_bits, is_gpu
from tokenglass.training.processor import has_bfloat16
from tokenglass.training.shares import FEWEST

PRODUCTS, TRIES = 16, 12
# A step also normalises, attends and waits for memory. That counts for less beside slower products.
EFFICIENCY, EFFICIENCY_IN_WHOLE_NUMBERS = 0.35, 0.55


@cache
def flops_per_second(is_rounded: bool) -> float:
    def chain(x: Array) -> Array:
        for _ in range(PRODUCTS):
            x = x @ x
        return x

    side, workers = (4096, 1) if is_gpu() else (256, min(cores(), FEWEST))
    uses_kernel = is_rounded and has_kernel()
    work = compiled(in_16_bits(chain) if is_rounded else chain, uses_kernel)
    matrix = jax.device_put(np.full((side, side), 1 / side, np.float32))
    work(matrix)  # compiles

    def quickest(_: int) -> float:  # that try is the one which nothing else disturbed
        return min(timeit.repeat(lambda: work(matrix).block_until_ready(), number=1, repeat=TRIES))

    seconds = max(across_cores(quickest, range(workers)))
    # CPU devices are only parts of their host.
    many = jax.device_count() if is_gpu() else jax.process_count()
    efficiency = EFFICIENCY_IN_WHOLE_NUMBERS if uses_kernel and not has_bfloat16() else EFFICIENCY
    speed = efficiency * many * workers * PRODUCTS * 2 * side**3 / seconds
    # Rounded, so that one machine mostly makes one choice, and finds its code already compiled.
    return 2 ** (round(2 * math.log2(speed)) / 2)

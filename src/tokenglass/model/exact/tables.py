"""Curves as tables of whole numbers. The maths library differs between machines; `decimal` is
specified digit by digit."""

import math
from collections.abc import Callable
from decimal import ROUND_HALF_EVEN, Context, Decimal, localcontext
from functools import cache

import numpy as np
from jaxtyping import Int

from tokenglass.model.config import Config

ONE = 1 << 16  # what stands for 1 in a table
STEPS, REACH = 256, 12  # a curve has this many entries for each unit, from -REACH to REACH

DIGITS = Context(prec=40, rounding=ROUND_HALF_EVEN)
PI = Decimal("3.141592653589793238462643383279502884197")


@cache
def curve(name: str) -> Int[np.ndarray, " entry"]:
    """A curve that rises from 0 to 1. SiLU and both GELUs are x times such a curve."""
    rising: Callable[[Decimal], Decimal] = {
        "sigmoid": _sigmoid,
        "gelu": lambda x: _sigmoid((8 / PI).sqrt() * (x + Decimal("0.044715") * x * x * x)),
        "gelu_erf": _normal_share,
    }[name]
    with localcontext(DIGITS):
        right = [round(ONE * rising(Decimal(step) / STEPS)) for step in range(REACH * STEPS + 1)]
    return np.array([ONE - value for value in right[:0:-1]] + right, np.int32)


def _sigmoid(x: Decimal) -> Decimal:
    return 1 / (1 + (-x).exp())


def _normal_share(x: Decimal) -> Decimal:
    """The share of a bell curve that lies below x."""
    if x > 5:
        return Decimal(1)
    term = total = x
    for odd in range(3, 160, 2):
        term *= x * x / odd
        total += term
    return Decimal("0.5") + total * (-x * x / 2).exp() / (2 * PI).sqrt()


@cache
def rotations(config: Config) -> Int[np.ndarray, "2 pos pair"]:
    """The cosine and the sine of each pair's angle at each position."""
    turns = np.arange(config.context)[:, None] * np.array(_turns_a_position(config)) >> 10
    return np.stack([_sine(turns + (1 << 28)), _sine(turns)])


def _turns_a_position(config: Config) -> list[int]:
    """In units of 2^-40 of a turn."""
    speeds = []
    with localcontext(DIGITS):
        for pair in range(0, config.head_width, 2):
            speed = (-Decimal(config.rotary_base).ln() * pair / config.head_width).exp() / (2 * PI)
            if config.rotary_stretch:
                factor, few, many, context = map(Decimal, config.rotary_stretch)
                kept = min(max((context * speed - few) / (many - few), Decimal(0)), Decimal(1))
                speed *= kept + (1 - kept) / factor
            speeds.append(round(speed * (1 << 40)))
    return speeds


def _sine(turns: Int[np.ndarray, "*any"]) -> Int[np.ndarray, "*any"]:
    """Of angles in units of 2^-30 of a turn, by Taylor's series over a quarter turn."""
    within = turns % (1 << 29)
    x = np.minimum(within, (1 << 29) - within) * math.floor(DIGITS.multiply(PI, 1 << 31)) >> 30
    term = total = x
    for odd in range(3, 15, 2):
        term = -((term * x >> 30) * x >> 30) // (odd * (odd - 1))
        total = total + term
    return np.where(turns >> 29 & 1, -1, 1) * (total + (1 << 13) >> 14)


def log2_e_over_root(width: int) -> float:
    """log2(e) / √width to 16 binary places, which turns attention's scores into powers of two."""
    with localcontext(DIGITS):
        return round(ONE / (Decimal(2).ln() * Decimal(width).sqrt())) / ONE

"""Weighs the opinions by logistic regression, learned as it goes.

Whom to trust depends on the situation, so several judges each keep a set of weights for every
situation of one kind. A last judge weighs their verdicts.
"""

from typing import NamedTuple

import numpy as np

from tokenglass.compression.learner.contexts import COUNTED
from tokenglass.compression.learner.odds import ONE, SUREST, Whole, clamp, scaled, slowing, squash
from tokenglass.text.kernels import inline_kernel

OPINIONS, JUDGES, SITUATIONS = 2 * COUNTED + 4, 4, 256
LARGEST = 1 << 22  # weights count in steps of 2^-16


class Mixer(NamedTuple):
    opinions: Whole  # log-odds
    situations: Whole  # one for each judge
    weights: Whole  # judge × situation × opinion
    uses: Whole  # judge × situation
    verdicts: Whole
    last_weights: Whole


def new_mixer() -> Mixer:
    return Mixer(
        opinions=np.zeros(OPINIONS, np.int32),
        situations=np.zeros(JUDGES, np.int64),
        weights=np.full((JUDGES, SITUATIONS, OPINIONS), ONE // 24, np.int32),
        uses=np.zeros((JUDGES, SITUATIONS), np.int32),
        verdicts=np.zeros(JUDGES, np.int32),
        last_weights=np.full(JUDGES, ONE // JUDGES, np.int32),
    )


@inline_kernel
def mix(mixer: Mixer) -> int:
    """The probability of a 1."""
    for judge in range(JUDGES):
        mixer.verdicts[judge] = _weigh(
            mixer.weights[judge, mixer.situations[judge]], mixer.opinions
        )
    return squash(_weigh(mixer.last_weights, mixer.verdicts))


@inline_kernel
def teach_mixer(mixer: Mixer, probability: int, bit: int) -> None:
    for judge in range(JUDGES):
        situation = mixer.situations[judge]
        mixer.uses[judge, situation] += 1
        error = bit * ONE - squash(mixer.verdicts[judge])
        rate = slowing(mixer.uses[judge, situation], 40, 500, 400)
        _nudge(mixer.weights[judge, situation], mixer.opinions, error * rate)
    _nudge(mixer.last_weights, mixer.verdicts, (bit * ONE - probability) * 8)


@inline_kernel
def _weigh(weights: Whole, opinions: Whole) -> int:
    total = 0
    for index in range(len(weights)):
        total += weights[index] * opinions[index]
    return clamp(scaled(total, 16), SUREST)


@inline_kernel
def _nudge(weights: Whole, opinions: Whole, step: int) -> None:
    for index in range(len(weights)):
        weights[index] = clamp(weights[index] + scaled(step * opinions[index], 22), LARGEST)

"""How a model learns: the batches, the optimiser and their schedules."""

import math
from dataclasses import dataclass

from tokenglass.training.settings import Optimiser, Precision


@dataclass(frozen=True)
class Recipe:
    context: int  # of a training window
    batch: int
    optimiser: Optimiser
    learning_rate: float
    cooldown: float = 0.0  # the last share of the run, over which the rate falls to zero
    warmup: int = 0  # steps over which it rises
    dropout: float | None = 0.0  # None lets it grow with the passes
    weight_decay: float = 0.0
    memory: float = 1.0  # how far back the optimiser's averages reach, beside the usual
    head_start: bool = False  # at copying: see head_start.py
    kin: bool = False  # see kin.py
    most_passes: float = 30  # after which time left over would only go on memorising
    precision: Precision = "bfloat16"  # of products: it or another 16 bits, where that is faster
    accumulate: int = 1  # rounds in which a batch is taken, to save memory
    shard: bool | None = None  # among devices; None leaves it to the model's size

    def rate_at(self, step: int, progress: float) -> float:
        rising = min(1, (step + 1) / (self.warmup + 1))
        falling = min(1, (1 - progress) / self.cooldown) if self.cooldown else 1
        return self.learning_rate * rising * falling

    def echoes_at(self, progress: float) -> float:
        """The share of a batch that practises copying. It ends early, or it would be a habit."""
        return self.head_start * max(0.4 - 2 * progress, 0.04 * (progress < 0.7))

    def dropout_at(self, passes: float) -> float:
        """Text seen for the first time cannot be recited, so the first pass needs none."""
        if self.dropout is not None:
            return self.dropout
        return min(0.3, 0.05 * math.log2(max(passes, 1)))

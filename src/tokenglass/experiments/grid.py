"""Which runs a sweep makes: budgets that double, each spent on several sizes of model.

The order is fixed and the cheapest come first, so a longer sweep only adds to a shorter one.
"""

import math
from typing import NamedTuple

from tokenglass.experiments.trainer import Design
from tokenglass.model.config import Config
from tokenglass.model.weights import count_weights
from tokenglass.training.recipe import Recipe

# Each width with its blocks: about twice the weights of the one before.
LAYERS = {
    8: 2, 12: 2, 16: 2, 24: 2, 32: 2, 40: 3, 56: 3, 64: 4, 80: 5,
    104: 6, 144: 6, 192: 7, 256: 8, 384: 8, 512: 10, 768: 12,
}  # fmt: skip
CONTEXT, BATCH = 64, 16
SETTLED = 409_600  # tokens; before this a model is in its first steep fall, which no power fits
TOKENS_PER_WEIGHT = (2.5, 200)  # the range that each budget tries
USUAL = 10  # tokens a weight, near which the best split tends to lie


class Point(NamedTuple):
    width: int
    steps: int


def shortest_run(seconds: float) -> int:
    """In tokens. A brief sweep cannot wait for its models to settle."""
    return SETTLED // (1 if seconds >= 120 else 2 if seconds >= 60 else 4)


class Grid:
    def __init__(self, vocab_size: int, shortest: int, most_tokens: float) -> None:
        self.vocab_size, self.most_tokens = vocab_size, most_tokens
        self.least_tokens = min(shortest, most_tokens / 9)
        # Short runs get smaller batches, so that they have 200 steps, and smaller models.
        self.batch = min(BATCH, max(2, 2 * int(self.least_tokens / (2 * 200 * CONTEXT))))
        ample = [w for w in LAYERS if 28 * 12 * LAYERS[w] * w**2 <= self.least_tokens]
        self.widths = [width for width in LAYERS if width >= max(ample, default=0)]

    def design(self, width: int) -> Design:
        """One family and one recipe, so that size is all that changes."""
        heads = max(2, width // 64)
        config = Config(
            self.vocab_size, CONTEXT, LAYERS[width], width, heads, heads, width // heads, 4 * width,
            positions="rotary", norm="rms", norm_gains=False, embed_norm=True, qk_norm=True,
            mlp="relu2", biases="none",
        )  # fmt: skip
        recipe = Recipe(CONTEXT, self.batch, "muon", 0.03, cooldown=0.7, weight_decay=0.02)
        return Design(config, recipe)

    def params(self, point: Point) -> int:
        return count_weights(self.design(point.width).config)

    def tokens(self, point: Point) -> int:
        return point.steps * self.batch * CONTEXT

    def spending(self, product: float) -> list[Point]:
        """For each size, the run whose weights times tokens come to `product`."""
        single_steps = [Point(width, 1) for width in self.widths]
        return [
            Point(one.width, math.ceil(product / (self.params(one) * self.tokens(one))))
            for one in single_steps
        ]

    def points(self) -> list[Point]:
        """Ends where a usual run reads half the most tokens, so that one of four times the compute
        can still be fed. Only small models, which cannot memorise, go further."""
        fewest, most = TOKENS_PER_WEIGHT
        product = self.params(Point(self.widths[0], 1)) * self.least_tokens
        points: list[Point] = []
        while math.sqrt(USUAL * product) <= self.most_tokens / 2:
            points += [
                point
                for point in self.spending(product)
                if self.least_tokens <= self.tokens(point) <= self.most_tokens
                and fewest <= self.tokens(point) / self.params(point) <= most
            ]
            product *= 2
        return points

"""One variant in a comparison: its design, and a run of it from each seed."""

import math
from collections.abc import Callable
from statistics import fmean

from tokenglass.errors import require
from tokenglass.experiments.catalogue import Choices
from tokenglass.experiments.gauges import attention_entropy, gradient_by_block
from tokenglass.experiments.sabotage import without
from tokenglass.experiments.trainer import Design, Trainer
from tokenglass.model.config import Config
from tokenglass.model.probes import no_probe
from tokenglass.model.weights import Weights
from tokenglass.results.comparison import Trial
from tokenglass.results.inference import bits
from tokenglass.training.plan import require_room
from tokenglass.training.recipe import Recipe


class Entrant:
    def __init__(self, choices: Choices, trainer: Trainer) -> None:
        self.trainer, self.design = trainer, _design(choices, trainer.tokenizer.vocab_size)
        # A model that was trained without the mask must still be tested blind to the future.
        self.scoring_probe = no_probe if choices["without"] == "mask" else self.design.probe
        self.passes = choices["steps"] * choices["batch"] * choices["context"] / len(trainer.ids)
        self.trials: list[Trial] = []

    def run(
        self, seed: int, marks: list[int], gauge: str | None, on_step: Callable[[float], object]
    ) -> None:
        """Trains to the last of `marks`, and takes readings at each."""
        trainer, (config, recipe, probe, _) = self.trainer, self.design
        trial, first_batch = Trial(seed, [], [], [], []), trainer.batches(recipe, seed).at(0)

        def read(weights: Weights) -> None:
            nats = trainer.held_out_loss(config, weights, self.scoring_probe)
            trial.held_out.append(self._in_bits(nats))
            if gauge == "entropy":
                trial.entropy.append(float(attention_entropy(config, probe, weights, first_batch)))

        start = trainer.start(self.design, seed)
        read(start)
        if gauge == "gradient":
            trial.gradient.extend(gradient_by_block(config, probe, start, first_batch).tolist())
        losses = []
        for step, (fetch, loss) in enumerate(trainer.steps(self.design, seed, marks[-1]), 1):
            losses.append(loss)
            if step == 1:  # a step's loss is that of the weights before it
                trial.train.append(self._in_bits(loss))
            if step in marks:
                trial.train.append(self._in_bits(fmean(losses)))
                losses = []
                read(fetch())
            on_step(step / marks[-1])
        self.trials.append(trial)

    def _in_bits(self, nats: float) -> float:
        return bits(nats) / self.trainer.chars_per_token if math.isfinite(nats) else math.nan


def _design(choices: Choices, vocab_size: int) -> Design:
    width, heads, context = choices["width"], choices["heads"], choices["context"]
    require(
        width % heads == 0,
        f"A width of {width} cannot be divided among {heads} heads: choose another --width.",
    )
    switches = {name: choices[name] for name in ("positions", "norm_place")}
    # The first transformers also scaled embeddings up, or the first block's output drowns them.
    config = Config(
        vocab_size, context, choices["layers"], width, heads, heads, width // heads, 4 * width,
        mlp="relu", tied=False, embed_norm=True, **switches,
    )  # fmt: skip
    warmup = round(choices["warmup"] * choices["steps"])
    recipe = Recipe(
        context, choices["batch"], "adam", choices["learning_rate"], cooldown=0.5, warmup=warmup
    )
    require_room(config, recipe)
    probe = without(choices["without"], config.head_width) if choices["without"] else no_probe
    return Design(config, recipe, probe, silent_blocks=False)

"""Trains one model after another on one text, in memory, and compiles each design once."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import numpy as np

from tokenglass.inference.surprise import Window, cut_windows, measure
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import keep_compiled_code, run_in_calling_thread
from tokenglass.model.probes import Probe, no_probe
from tokenglass.model.weights import Weights, initial_weights
from tokenglass.text.tokenizer import Tokenizer
from tokenglass.training.batches import Batches
from tokenglass.training.material import Material
from tokenglass.training.optimiser import initial_state
from tokenglass.training.plan import require_room
from tokenglass.training.recipe import Recipe
from tokenglass.training.step import Step

Listener = Callable[[Any], object]  # hears of each event
Fetch = Callable[[], Weights]


class Design(NamedTuple):
    """All that decides a run, but for its seed and its length."""

    config: Config
    recipe: Recipe
    probe: Probe = no_probe
    silent_blocks: bool = True


class Trainer:
    def __init__(self, material: Material, merges: int, most_held_out: int) -> None:
        keep_compiled_code()
        run_in_calling_thread()
        self.tokenizer = Tokenizer.train(material.sample(), merges)
        self.ids = material.tokens(self.tokenizer)
        passages = _thinned(material.held_out, most_held_out)
        self.held_out = self.tokenizer.encode_all(passages)
        self.held_out_chars = sum(map(len, passages))
        self.chars_per_token = self.held_out_chars / sum(map(len, self.held_out))
        self._compiled: dict[Design, Step] = {}

    def batches(self, recipe: Recipe, seed: int) -> Batches:
        return Batches(self.ids, self.tokenizer, recipe.context, recipe.batch, seed)

    def start(self, design: Design, seed: int) -> Weights:
        require_room(design.config, design.recipe)
        return jax.device_put(initial_weights(design.config, seed, design.silent_blocks))

    def steps(self, design: Design, seed: int, steps: int) -> Iterator[tuple[Fetch, float]]:
        """After each step, a way to the weights, and the loss. The seed alone picks the batches."""
        config, recipe, probe, _ = design
        weights, batches = self.start(design, seed), self.batches(recipe, seed)
        state = initial_state(recipe, weights)
        shape = design._replace(recipe=replace(recipe, warmup=0))  # the rate is an argument
        if shape not in self._compiled:
            self._compiled[shape] = Step(config, recipe, weights, state, probe)
        step = self._compiled[shape]

        def fetch() -> Weights:  # they may be spread over several devices
            return step.fetch(weights, state)[0]

        for done in range(steps):
            rate = recipe.rate_at(done, done / steps)
            weights, state, loss = step(
                weights, state, batches.at(done), batches.seeds(done), rate, batches.passes(done)
            )
            yield fetch, loss

    def held_out_loss(self, config: Config, weights: Weights, probe: Probe = no_probe) -> float:
        """Nats a token. The probe must keep the causal mask."""
        model = LanguageModel(config, weights, self.tokenizer, "")
        windows = [one.ids for one in cut_windows(model, self.held_out, stride=config.context)]
        # All are padded to one length, so that one compilation serves.
        padded = [Window(np.pad(ids, (0, config.context + 1 - len(ids))), 0) for ids in windows]
        is_real = np.concatenate([np.arange(config.context) < len(ids) - 1 for ids in windows])
        return float(measure(model, padded, probe=probe)[0][is_real].mean(dtype=np.float64))


def _thinned(passages: list[str], most: int) -> list[str]:
    """At most `most` characters, from all through the passages."""
    if sum(map(len, passages)) <= most:
        return passages
    chosen = passages[:: math.ceil(len(passages) / 200)]
    share = most / sum(map(len, chosen))
    return [passage[: math.ceil(share * len(passage))] for passage in chosen]

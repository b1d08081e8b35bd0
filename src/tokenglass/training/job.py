"""A run in progress, and how a new one is got ready for its first step."""

import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import jax
from filelock import BaseFileLock

from tokenglass.inference.surprise import Window, cut_windows, longest_window
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.weights import Weights, count_weights, initial_weights
from tokenglass.results.base import Notice
from tokenglass.results.training import Training
from tokenglass.store import run as runs
from tokenglass.store.families import family_for
from tokenglass.store.folder import load_model
from tokenglass.store.hub import find_model
from tokenglass.text.vocabulary import Ids, to_bytes
from tokenglass.training.baselines import baselines
from tokenglass.training.batches import Batches
from tokenglass.training.best import Best
from tokenglass.training.budget import Budget
from tokenglass.training.head_start import wire
from tokenglass.training.material import Material, read_material, sources_of
from tokenglass.training.optimiser import initial_state
from tokenglass.training.plan import require_room
from tokenglass.training.presets import choose_config, choose_recipe, grow_tokenizer
from tokenglass.training.recipe import Recipe
from tokenglass.training.settings import Settings


@dataclass
class Job:
    run: Path
    model: LanguageModel
    optimiser_state: Any
    recipe: Recipe
    seed: int
    budget: Budget
    batches: Batches
    held_out: list[Window]
    record: Training
    origin: dict[str, Any]  # the text's sources and fingerprint
    notices: list[Notice]
    best: Best | None = None
    losses: list[float] = field(default_factory=list)  # of the batches since the last reading
    lock: BaseFileLock | None = None

    def checkpoint(self, shown: Weights | None = None) -> runs.Checkpoint:
        """With `shown`, those are the weights that open, though resuming uses the latest."""
        tensors = {"weights": self.model.weights, "optimiser": self.optimiser_state}
        notes = {"origin": self.origin, "budget": asdict(self.budget), "losses": self.losses}
        if self.best:
            tensors["best"], notes["best"] = self.best.weights, list(self.best[:-1])
        model = self.model._replace(weights=shown or self.model.weights)
        return runs.Checkpoint(model, tensors, notes, self.record)


def new_job(run: Path, settings: Settings) -> Job:
    """Writes nothing."""
    material, seed = read_material(settings), settings.seed or 0
    if settings.from_:
        model = load_model(find_model(settings.from_))
        ids = material.tokens(model.tokenizer)
        recipe = choose_recipe(settings, model.config, len(ids))
        require_room(model.config, recipe)
    else:
        tokenizer = grow_tokenizer(settings, material)
        ids = material.tokens(tokenizer)
        config = choose_config(settings, tokenizer.vocab_size, len(ids))
        recipe = choose_recipe(settings, config, len(ids))
        require_room(config, recipe)
        weights = initial_weights(config, seed)
        if recipe.head_start:
            wire(config, weights)
        model = LanguageModel(config, jax.device_put(weights), tokenizer, family_for(config))

    batches, held_out = cut(model, recipe, seed, ids, material)
    choices = {"preset": None if settings.from_ else settings.preset or "auto", "seed": seed}
    record = _blank_record(run, model, choices | asdict(recipe), held_out, material)
    origin = {"sources": sources_of(settings), "fingerprint": material.fingerprint()}
    state = initial_state(recipe, model.weights, model.tokenizer)
    budget = Budget.of(settings)
    return Job(
        run, model, state, recipe, seed, budget, batches, held_out, record, origin, material.notices
    )


def cut(
    model: LanguageModel, recipe: Recipe, seed: int, ids: Ids, material: Material
) -> tuple[Batches, list[Window]]:
    batches = Batches(ids, model.tokenizer, recipe.context, recipe.batch, seed)
    held_out = model.tokenizer.encode_all(material.held_out)
    return batches, cut_windows(model, held_out, stride=longest_window(model.config))


def _blank_record(
    run: Path,
    model: LanguageModel,
    recipe: dict[str, Any],
    held_out: list[Window],
    material: Material,
) -> Training:
    text, tokens = "".join(material.held_out), sum(len(window.ids) - 1 for window in held_out)
    symbols = model.tokenizer.symbols
    return Training(
        run=str(run),
        params=count_weights(model.config),
        vocab_size=model.config.vocab_size,
        symbols=symbols,
        ln_vocab=math.log(model.config.vocab_size),
        recipe=recipe,
        val_tokens=tokens,
        val_chars=len(text),
        val_bytes=len(to_bytes(text)),
        baselines=baselines(text, tokens, symbols),
        metrics=[],
        snapshots=[],
        repeated_chars=material.repeated_chars,
        val_overlap=material.val_overlap,
    )

"""Gets a run ready for its first step, or for the one after an interruption."""

import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import jax

from tokenglass.errors import require
from tokenglass.inference.surprise import Window, cut_windows, longest_window
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.weights import count_weights, initial_weights, nested_like
from tokenglass.results.base import Notice
from tokenglass.results.training import Training
from tokenglass.store import run as runs
from tokenglass.store.families import family_for
from tokenglass.store.folder import load_model, naming_damage
from tokenglass.store.hub import find_model
from tokenglass.text.tokenizer import Tokenizer
from tokenglass.text.vocabulary import Ids, to_bytes
from tokenglass.training.baselines import baselines
from tokenglass.training.batches import Batches
from tokenglass.training.budget import Budget
from tokenglass.training.material import Material, name_of, read_material, sources_of
from tokenglass.training.recipe import Recipe, choose_config, choose_merges, choose_recipe
from tokenglass.training.settings import LEARNING, SHAPE, SWITCHES, TEXT, VOCABULARY, Settings, flag
from tokenglass.training.step import initial_state, require_room


@dataclass
class Job:
    """A run in progress."""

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

    def checkpoint(self) -> tuple[Path, LanguageModel, Any, dict[str, Any], Training]:
        notes = {"origin": self.origin, "budget": asdict(self.budget)}
        return self.run, self.model, self.optimiser_state, notes, self.record


def prepare(settings: Settings) -> Job:
    run = Path(settings.out) if settings.out else runs.unused_run(name_of(settings))
    if settings.resume and run.exists():
        return _resumed(run, settings)
    runs.require_new_run(run)
    job = _new(run, settings)
    if settings.resume:
        job.notices.append(Notice(f"{run} has no checkpoint yet, so it starts afresh."))
    runs.create_run(*job.checkpoint())
    return job


def _new(run: Path, settings: Settings) -> Job:
    material, seed = read_material(settings), settings.seed or 0
    if settings.from_:
        model = load_model(find_model(settings.from_))
        ids = material.tokens(model.tokenizer)
        recipe = choose_recipe(settings, model.config)
        require_room(model.config, recipe)
    else:
        merges = choose_merges(settings, material.size)
        tokenizer = Tokenizer.train(material.sample(), merges)
        material.notices.extend(tokenizer.ran_out(merges))
        ids = material.tokens(tokenizer)
        config = choose_config(settings, tokenizer.vocab_size, len(ids))
        recipe = choose_recipe(settings, config)
        require_room(config, recipe)
        weights = jax.device_put(initial_weights(config, seed))
        model = LanguageModel(config, weights, tokenizer, family_for(config))

    batches, held_out = _cut(model, recipe, seed, ids, material)
    choices = {"preset": None if settings.from_ else settings.preset or "auto", "seed": seed}
    record = _blank_record(run, model, choices | asdict(recipe), held_out, material)
    origin = {"sources": sources_of(settings), "fingerprint": material.fingerprint()}
    state = initial_state(recipe, model.weights)
    budget = Budget.of(settings)
    return Job(
        run, model, state, recipe, seed, budget, batches, held_out, record, origin, material.notices
    )


def _resumed(run: Path, settings: Settings) -> Job:
    tensors, notes, record = runs.load_checkpoint(run)
    model = load_model(run)
    with naming_damage(run / runs.STATE):
        choices = dict(record.recipe)
        preset, seed = choices.pop("preset"), choices.pop("seed")
        recipe, origin = Recipe(**choices), notes["origin"]
        like = {"weights": model.weights, "optimiser": initial_state(recipe, model.weights)}
        restored = jax.device_put(nested_like(like, tensors))
        budget = Budget(**notes["budget"])
    _require_same_choices(settings, model, choices | {"preset": preset, "seed": seed})

    given = settings.given(*TEXT) | ({"paths": settings.paths} if settings.paths else {})
    sources = origin["sources"] | given | ({"paths": ()} if settings.text is not None else {})
    require(
        "-" not in sources["paths"] or settings.paths,
        f"The text of {run} came from standard input or from text=: give it again.",
    )
    material = read_material(replace(settings, **sources))
    require(
        material.fingerprint() == origin["fingerprint"],
        f"This text is not the one that {run} was learning: give that text, or start a new run "
        f"on this one with --from {run}.",
    )
    runs.drop_snapshots_after(run, record.steps)
    model = model._replace(weights=restored["weights"])
    ids = material.tokens(model.tokenizer)
    batches, held_out = _cut(model, recipe, seed, ids, material)
    budget = budget.resumed(settings, record.steps)
    if budget.is_spent(record.steps):
        material.notices.append(
            Notice(
                f"{run} has finished its {record.steps:,} steps: for more, give --seconds or a "
                "larger --steps."
            )
        )
    return Job(
        run,
        model,
        restored["optimiser"],
        recipe,
        seed,
        budget,
        batches,
        held_out,
        record,
        origin,
        material.notices,
    )


def _require_same_choices(
    settings: Settings, model: LanguageModel, choices: dict[str, Any]
) -> None:
    """The first command may be repeated with --resume, but it cannot choose differently."""
    kept = vars(model.config) | choices
    if isinstance(model.tokenizer, Tokenizer):
        merges = len(model.tokenizer.merges)
        kept |= {"merges": merges, "chars": not merges}
    for name, value in settings.given(
        "preset", "seed", *VOCABULARY, *SHAPE, *SWITCHES, *LEARNING
    ).items():
        require(
            value == kept.get(name),
            f"This run has {flag(name)} {kept.get(name)}, and keeps it when resumed: leave out "
            f"{flag(name)}, or start a new run.",
        )


def _cut(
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
    )

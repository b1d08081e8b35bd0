"""Opens a run for training: a new one, or one that was interrupted."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import jax

from tokenglass.errors import require
from tokenglass.model.language_model import LanguageModel
from tokenglass.results.base import Notice
from tokenglass.store import run as runs
from tokenglass.store.damage import naming_damage
from tokenglass.store.folder import load_model
from tokenglass.text.tokenizer import Tokenizer
from tokenglass.training.best import Best
from tokenglass.training.budget import Budget
from tokenglass.training.job import Job, cut, new_job
from tokenglass.training.material import Material, name_of, read_material
from tokenglass.training.optimiser import initial_state
from tokenglass.training.plan import require_room
from tokenglass.training.recipe import Recipe
from tokenglass.training.settings import (
    LEARNING,
    MACHINE,
    SHAPE,
    SWITCHES,
    TEXT,
    VOCABULARY,
    Settings,
    flag,
)


def prepare(settings: Settings) -> Job:
    """The job holds the run's lock until its loop ends."""
    run = Path(settings.out) if settings.out else runs.unused_run(name_of(settings))
    if settings.resume and run.exists() and not (run.is_dir() and not any(run.iterdir())):
        lock = runs.take_lock(run)
        try:
            return replace(_resumed(run, settings), lock=lock)
        except BaseException:
            lock.release()
            raise
    runs.require_new_run(run)
    job = new_job(run, settings)
    if settings.resume:
        job.notices.append(Notice(f"{run} has no checkpoint yet, so it starts afresh."))
    runs.create_run(run, job.checkpoint())
    return replace(job, lock=runs.take_lock(run))


def _resumed(run: Path, settings: Settings) -> Job:
    notes, record = runs.load_notes(run)
    model = load_model(run)
    with naming_damage(run / runs.STATE):
        choices = record.recipe | settings.given(*MACHINE)
        _require_same_choices(settings, model, choices)
        recipe = Recipe(**{key: choices[key] for key in choices.keys() - {"preset", "seed"}})
        like = {"weights": model.weights, "optimiser": initial_state(recipe, model.weights)}
        stored = runs.load_tensors(run, like | ({"best": model.weights} if "best" in notes else {}))
        best = Best(*notes["best"], weights=stored["best"]) if "best" in notes else None  # type: ignore[misc]
        budget = Budget(**notes["budget"]).resumed(settings, record.steps)
        seed, origin, losses = choices["seed"], notes["origin"], notes["losses"]
        material = _same_material(run, settings, origin)
    require_room(model.config, recipe)

    runs.forget_after(run, record.steps)
    model = model._replace(weights=jax.device_put(stored["weights"]))
    batches, held_out = cut(model, recipe, seed, material.tokens(model.tokenizer), material)
    notices, record = material.notices, replace(record, recipe=choices | asdict(recipe))
    if record.finished and budget.is_spent(record.steps):
        done = f"{run} has finished its {record.steps:,} steps"
        notices.append(Notice(f"{done}: for more, give --seconds or a larger --steps."))
    return Job(
        run, model, stored["optimiser"], recipe, seed, budget, batches, held_out, record, origin,
        notices, best, losses,
    )  # fmt: skip


def _same_material(run: Path, settings: Settings, origin: dict[str, Any]) -> Material:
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
    return material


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

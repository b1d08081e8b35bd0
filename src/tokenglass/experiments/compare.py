"""`compare`: trains variants that differ in one thing, on the same batches, from several seeds."""

import math
from contextlib import suppress
from itertools import product

from tokenglass.errors import require
from tokenglass.experiments.catalogue import BASELINE, EXPERIMENTS, Choices, Experiment
from tokenglass.experiments.entrant import Entrant
from tokenglass.experiments.law import FRESH_PASSES
from tokenglass.experiments.trainer import Listener, Trainer
from tokenglass.experiments.verdicts import judged
from tokenglass.files import PathLike
from tokenglass.model.weights import count_weights
from tokenglass.results.comparison import Comparison, Working
from tokenglass.training.material import read_material
from tokenglass.training.settings import Settings, flag

FLAGS = ("steps", "layers", "heads", "width", "context", "batch", "merges", "learning_rate")
HELD_OUT = 24_000  # characters, at most
READINGS = 10
MOST_SEEDS = 100


def compare(
    *paths: PathLike,
    vary: str,
    text: str | None = None,
    seeds: int = 3,
    encoding: str | None = None,
    column: str | None = None,
    on_event: Listener = lambda _: None,
    **flags: float | None,
) -> Comparison:
    """Runs the experiment named by `vary`. Ctrl-C returns the runs that have finished.

    `flags` change every variant: steps, layers, heads, width, context, batch, merges and
    learning_rate.
    """
    require(vary in EXPERIMENTS, f"--vary is {vary!r}: use one of {', '.join(EXPERIMENTS)}.")
    require(seeds in range(1, MOST_SEEDS + 1), f"--seeds is {seeds}: use 1 to {MOST_SEEDS}.")
    experiment = EXPERIMENTS[vary]
    shared = _shared_choices(experiment, flags)
    material = read_material(Settings(paths, text, encoding, column))
    for notice in material.notices:
        on_event(notice)

    choices = {name: shared | own for name, own in experiment.variants.items()}
    trainers = {n: Trainer(material, n, HELD_OUT) for n in {c["merges"] for c in choices.values()}}
    entrants = {name: Entrant(own, trainers[own["merges"]]) for name, own in choices.items()}
    marks = sorted({math.ceil(shared["steps"] * n / READINGS) for n in range(READINGS + 1)})

    done = 0
    with suppress(KeyboardInterrupt):
        for seed, name in product(range(seeds), entrants):  # so that all variants show early

            def on_step(share: float, on: str = f"{name}, seed {seed}", done: int = done) -> None:
                on_event(Working((done + share) / (seeds * len(entrants)), on))

            entrants[name].run(seed, marks, experiment.gauge, on_step)
            done += 1
            on_event(_comparison(vary, shared | {"seeds": seeds}, marks, entrants))
    if not done:
        raise KeyboardInterrupt
    return _comparison(vary, shared | {"seeds": seeds}, marks, entrants)


def _shared_choices(experiment: Experiment, flags: Choices) -> Choices:
    given = {name: value for name, value in flags.items() if value is not None}
    for name in given:
        require(name in FLAGS, f"compare has no {name}=: use {', '.join(FLAGS)}.")
        require(name not in _varied(experiment), f"{flag(name)} is what varies: leave it out.")
    Settings(**given)  # refuses a value that `train` would
    return BASELINE | experiment.changes | given


def _varied(experiment: Experiment) -> set[str]:
    return {name for own in experiment.variants.values() for name in own}


def _comparison(
    vary: str, shared: Choices, marks: list[int], entrants: dict[str, Entrant]
) -> Comparison:
    experiment, first = EXPERIMENTS[vary], next(iter(entrants.values()))
    variants = [
        judged(name, count_weights(one.design.config), one.trials, first.trials)
        for name, one in entrants.items()
        if one.trials
    ]
    notes = [experiment.note] if experiment.note else []
    if (passes := max(one.passes for one in entrants.values())) > FRESH_PASSES:
        notes.append(
            f"The text is read up to {passes:.0f} times, so the held-out loss also measures how "
            "much each variant memorises. Give more text, or fewer --steps."
        )
    fixed = {name: shared[name] for name in (*FLAGS, "seeds") if name not in _varied(experiment)}
    finished = all(len(one.trials) == shared["seeds"] for one in entrants.values())
    title, claim = experiment.title, experiment.claim
    return Comparison(vary, title, claim, fixed, marks, variants, notes, finished)

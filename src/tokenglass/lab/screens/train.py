"""The Train screen."""

import time
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from tokenglass.lab.bench import Bench
from tokenglass.lab.jobs import Job
from tokenglass.lab.questions import Answer, question
from tokenglass.model.weights import count_weights
from tokenglass.results.base import Notice
from tokenglass.results.step import OpenedStep
from tokenglass.results.training import Stepped
from tokenglass.store.run import unused_run
from tokenglass.training.lesson import compile_step, open_step
from tokenglass.training.settings import Preset, Settings

REPORT_SECONDS = 0.5  # the page redraws at each report, on the cores that are training
MOST_POINTS = 240
QUICK_TO_COMPILE = 20_000_000  # weights


@question
def train(
    bench: Bench,
    seconds: float | None = None,
    preset: Preset | None = None,
    merges: int | None = None,
    resume: str | None = None,
) -> None:
    """A new run on the lab's text; or with `resume`, more of that run."""
    if resume:
        out = bench.shelf.folder(resume)
        settings = Settings(out=out, resume=True, seconds=seconds)
    else:
        out, paths = unused_run(bench.corpus.name), bench.corpus.saved()
        settings = Settings(paths, out=out, seconds=seconds, preset=preset, merges=merges)
    name = resume or out.as_posix()
    bench.start("training", lambda job: _train(bench, name, settings, job), run=name, curve=[])


def _train(bench: Bench, name: str, settings: Settings, job: Job) -> None:
    began = time.perf_counter()
    from tokenglass.training.loop import Loop  # optax is slow to import
    from tokenglass.training.opening import prepare

    run, shelf = prepare(settings), bench.shelf
    loop = Loop(run, began)
    shelf.live = run.model, run.record
    shelf.adopt(name, Path(run.run))
    curve: list[Any] = []
    losses: list[float] = []
    due = 0.0
    try:
        for event in loop.events(job.stopping.is_set):
            shelf.live = run.model, run.record
            facts: dict[str, Any] = {"readings": len(run.record.metrics)}
            if isinstance(event, Notice):
                facts["notice"] = event.message
            if isinstance(event, Stepped):
                losses.append(event.loss)
                if time.perf_counter() >= due:
                    curve = [*_thinned(curve), (event.step, fmean(losses))]
                    facts |= event.to_json() | {"loss": fmean(losses), "curve": curve}
                    losses, due = [], time.perf_counter() + REPORT_SECONDS
            loop.began += job.report(**facts)  # a pause is no part of the run's seconds
    finally:
        shelf.live = None
    job.facts = job.facts | {"step": run.record.steps}


def _thinned(curve: list[Any]) -> list[Any]:
    """Drops the point whose neighbours are closest, so that the rest stay evenly spread."""
    if len(curve) < MOST_POINTS:
        return curve
    steps = np.array([step for step, _ in curve])
    crowded = int((steps[2:] - steps[:-2]).argmin()) + 1
    return curve[:crowded] + curve[crowded + 1 :]


@question
def record(bench: Bench, model: str) -> Answer | None:
    training = bench.shelf.record(model)
    return training.to_json() | {"run": model} if training else None


@question
def one_step(
    bench: Bench, model: str, text: str, stretch: float = 1, insist: bool = False
) -> OpenedStep | None:
    """A large model's gradient takes a while and gigabytes, so it waits to be insisted on."""
    core = bench.open(model).core
    if count_weights(core.config) > QUICK_TO_COMPILE:
        return open_step(core, text, stretch) if insist else None
    opened = open_step(core, text, stretch)
    bench.warm_up(core, compile_step, longest=32)
    return opened

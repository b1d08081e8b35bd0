"""The training loop: step, now and then look at the model and save it, and report as it goes."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from tokenglass.errors import require
from tokenglass.inference.generation import final, stream
from tokenglass.inference.surprise import Window, measure
from tokenglass.results.base import Notice
from tokenglass.results.inference import bits
from tokenglass.results.training import Reading, Started, Stepped, Training
from tokenglass.store.folder import save_weights
from tokenglass.store.run import save_checkpoint, snapshot_file
from tokenglass.training.interrupt import polite_interrupt
from tokenglass.training.job import Job, prepare
from tokenglass.training.settings import Settings
from tokenglass.training.step import Step

Event = Notice | Started | Stepped | Reading | Training

SNAPSHOTS = 12
SNAPSHOT_BYTES = 1e9  # for all of them together; a large model gets fewer
READINGS = 10  # evenly spaced, besides one at each snapshot
READING_SHARE = 0.1  # of a timed run, at most
GLANCE_BATCHES = 4  # how much held-out text a reading looks at
SAMPLE_TOKENS, LAST_SAMPLE_TOKENS = 48, 300


def train(
    settings: Settings, began: float | None = None, should_stop: Callable[[], bool] = lambda: False
) -> Iterator[Event]:
    """Yields events, and last of all the run's record. Pausing the iteration pauses the clock.

    `began` is when the command started, by `time.perf_counter`.
    """
    began = began or time.perf_counter()
    job = prepare(settings)
    yield from job.notices
    yield _started(job)
    yield from Loop(job, began).run(should_stop)


def train_to_end(
    settings: Settings, on_event: Callable[[Event], object], began: float | None = None
) -> Training:
    """Runs until the budget is spent or Ctrl-C is pressed, and saves the run either way."""
    with polite_interrupt() as requested:
        for event in train(settings, began, requested.is_set):
            on_event(event)
    assert isinstance(event, Training)
    return event


class Loop:
    def __init__(self, job: Job, began: float) -> None:
        self.job, self.began = job, began
        self.step = Step(job.model.config, job.recipe, job.model.weights, job.optimiser_state)
        self.losses: deque[float] = deque(maxlen=50)  # since the last reading
        self.earlier_seconds = job.record.seconds
        self.tokens_per_step = job.recipe.batch * job.recipe.context
        self.step_seconds = (
            job.record.steps * self.tokens_per_step / (job.record.tokens_per_second or math.inf)
        )
        self.reading_seconds = 0.0
        self.glance = _spread(job.held_out, GLANCE_BATCHES * self.tokens_per_step)

    def run(self, should_stop: Callable[[], bool]) -> Iterator[Event]:
        job, budget = self.job, self.job.budget
        if job.record.finished and budget.is_spent(job.record.steps):
            yield job.record
            return
        yield from self._begin()
        while not budget.is_spent(job.record.steps) and not should_stop():
            clock = time.perf_counter()
            events = self._advance()
            budget.spent += time.perf_counter() - clock
            yield from events
        yield from self._finish()

    def _begin(self) -> Iterator[Event]:
        """Takes the first reading, which also compiles it, and shares out the time that is left."""
        job = self.job
        job.record = replace(job.record, finished=False, **dict.fromkeys(self._val_figures(0)))
        if not job.record.metrics:
            self.losses.append(
                float(self._nats([Window(ids, 0) for ids in job.batches.at(0)]).mean())
            )
            self._snapshot()
            yield self._read()
        if job.budget.seconds is None:
            return
        if job.recipe.most_passes and job.budget.stepping_seconds is None and not job.budget.steps:
            job.budget.enough_steps = job.record.steps + math.ceil(
                job.recipe.most_passes / job.batches.passes(1)
            )
        clock = time.perf_counter()
        self._nats(self.glance)
        glances = job.record.val_tokens / sum(len(window.ids) for window in self.glance)
        finishing = 0.5 + (glances + 2) * (time.perf_counter() - clock)
        overhead = time.perf_counter() - self.began + finishing
        if not job.budget.allot(overhead):
            yield Notice(
                f"Preparing and scoring take {overhead:.1f} s of the {job.budget.seconds:g} s, "
                f"so the run will go over, to give the steps {job.budget.seconds / 3:.1f} s."
            )

    def _advance(self) -> list[Event]:
        """One step, and whatever falls due after it."""
        job, budget, number = self.job, self.job.budget, self.job.record.steps
        clock, progress = time.perf_counter(), budget.progress(number)
        seeds = np.random.default_rng([job.seed, 2, number]).integers(
            2**32, size=job.recipe.batch, dtype=np.uint32
        )
        rate = job.recipe.rate_at(number, progress)
        weights, job.optimiser_state, loss = self.step(
            job.model.weights,
            job.optimiser_state,
            job.batches.at(number),
            seeds,
            rate,
            job.batches.passes(number),
        )
        self._require_finite(loss)
        self.step_seconds += time.perf_counter() - clock
        self.losses.append(loss)
        number += 1
        speed = number * self.tokens_per_step / self.step_seconds
        job.model = job.model._replace(weights=weights)
        job.record = replace(
            job.record, steps=number, passes=job.batches.passes(number), tokens_per_second=speed
        )

        now = replace(budget, spent=budget.spent + time.perf_counter() - clock).progress(number)
        events: list[Event] = [Stepped(number, now, loss, speed)]
        wants_snapshot = now < 1 and self._snapshot_is_due(number, now)
        if wants_snapshot:
            self._snapshot()
        passed_mark = int(READINGS * now) > int(READINGS * progress)
        has_time = self.reading_seconds < READING_SHARE * now * (
            budget.stepping_seconds or math.inf
        )
        if now < 1 and (wants_snapshot or passed_mark) and has_time:
            clock = time.perf_counter()
            events.append(self._read())
            if passed_mark:
                save_checkpoint(*job.checkpoint())
            self.reading_seconds += time.perf_counter() - clock
        return events

    def _finish(self) -> Iterator[Event]:
        job = self.job
        if self.losses:
            yield self._read()
        self._snapshot()
        figures = self._val_figures(self._nats(job.held_out).sum(dtype=np.float64).item())
        sample = _tidy_ending(self._sample(LAST_SAMPLE_TOKENS))
        finished = job.budget.is_spent(job.record.steps)
        job.record = replace(
            job.record, **figures, sample=sample, finished=finished, seconds=self._seconds()
        )
        save_checkpoint(*job.checkpoint())
        if job.record.steps == job.budget.enough_steps:
            yield Notice(
                f"Stopped early: after {job.record.passes:.0f} passes, more would only memorise the text."
            )
        yield job.record

    def _val_figures(self, nats: float) -> dict:
        record = self.job.record
        return {
            "val_loss": nats / record.val_tokens,
            "val_perplexity": math.exp(min(nats / record.val_tokens, 700)),
            "val_bits_per_char": bits(nats) / record.val_chars,
            "val_bits_per_byte": bits(nats) / record.val_bytes,
        }

    def _read(self) -> Reading:
        record = self.job.record
        val_loss = float(self._nats(self.glance).mean())
        reading = Reading(
            step=record.steps,
            seconds=self._seconds(),
            train_loss=float(np.mean(self.losses)),
            val_loss=val_loss,
            val_bits_per_char=bits(val_loss) * record.val_tokens / record.val_chars,
            sample=self._sample(SAMPLE_TOKENS),
        )
        self.losses.clear()
        self.job.record = replace(
            record, metrics=[*record.metrics, reading], seconds=reading.seconds
        )
        return reading

    def _nats(self, windows: list[Window]) -> np.ndarray:
        nats = measure(self.job.model, windows)[0]
        self._require_finite(nats.sum())
        return nats

    def _sample(self, tokens: int) -> str:
        return final(
            stream(self.job.model, tokens=tokens, temperature=0.7, seed=self.job.seed)
        ).text

    def _snapshot_is_due(self, step: int, progress: float) -> bool:
        """Spaces the snapshots that are left by equal factors, up to where the run should end."""
        taken = self.job.record.snapshots
        left = min(SNAPSHOTS, SNAPSHOT_BYTES // (4 * self.job.record.params)) - len(taken)
        last = max([0.5, *taken])
        return left > 1 and step >= last * (step / progress / last) ** (1 / left)

    def _snapshot(self) -> None:
        record = self.job.record
        if record.steps not in record.snapshots and 8 * record.params <= SNAPSHOT_BYTES:
            save_weights(snapshot_file(self.job.run, record.steps), self.job.model)
            self.job.record = replace(record, snapshots=[*record.snapshots, record.steps])

    def _seconds(self) -> float:
        return self.earlier_seconds + time.perf_counter() - self.began

    def _require_finite(self, loss: float) -> None:
        require(
            math.isfinite(loss),
            f"The loss became {loss} at step {self.job.record.steps}, and {self.job.run} keeps its "
            "last good checkpoint: train again with a lower --learning-rate.",
        )


def _spread(windows: list[Window], tokens: int) -> list[Window]:
    """Evenly spaced windows, with about this many tokens in all."""
    total = sum(len(window.ids) for window in windows)
    count = np.clip(round(len(windows) * tokens / total), 1, len(windows))
    return [windows[index * len(windows) // count] for index in range(count)]


def _tidy_ending(sample: str) -> str:
    """Ends a sample with a paragraph or a line, where there is one, rather than in mid-word."""
    for gap in ("\n\n", "\n"):
        if (end := sample.rfind(gap)) > len(sample) // 3:
            return sample[:end]
    return sample


def _started(job: Job) -> Started:
    config = job.model.config
    return Started(
        run=str(job.run),
        tokens=len(job.batches.ids),
        vocab_size=config.vocab_size,
        params=job.record.params,
        layers=config.layers,
        heads=config.heads,
        width=config.width,
        context=job.recipe.context,
    )

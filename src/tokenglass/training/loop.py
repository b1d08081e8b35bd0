"""The training loop: step, now and then look at the model and save it, and report as it goes."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from tokenglass.results.base import Notice
from tokenglass.results.training import Reading, Started, Stepped, Training
from tokenglass.store.run import save_checkpoint
from tokenglass.training.examiner import Examiner, require_finite
from tokenglass.training.interrupt import polite_interrupt
from tokenglass.training.job import Job, prepare
from tokenglass.training.settings import Settings
from tokenglass.training.snapshots import snapshot_is_due, take_snapshot
from tokenglass.training.step import Step

Event = Notice | Started | Stepped | Reading

READINGS = 10  # evenly spaced, each with a checkpoint, besides one at each snapshot
READING_SHARE = 0.1  # of the time, at most
SAVING_SECONDS, SAVED_WEIGHTS_PER_SECOND = 0.4, 3e7  # kept back for the last checkpoint, and exit


def train(
    settings: Settings, on_event: Callable[[Event], object], began: float | None = None
) -> Training:
    """Runs until the budget is spent or Ctrl-C is pressed, and saves the run either way.

    `began` is when the command started, by `time.perf_counter`.
    """
    began = began or time.perf_counter()
    job = prepare(settings)
    with polite_interrupt() as requested:
        for event in Loop(job, began).events(requested.is_set):
            on_event(event)
    return job.record


class Loop:
    def __init__(self, job: Job, began: float) -> None:
        self.job, self.began, self.examiner = job, began, Examiner(job)
        self.earlier_seconds = job.record.seconds
        self.losses: deque[float] = deque(maxlen=50)  # since the last reading
        self.reading_seconds = 0.0

    def events(self, should_stop: Callable[[], bool]) -> Iterator[Event]:
        """Trains as it is iterated, so that a pause in iterating is not charged to the budget."""
        job, budget = self.job, self.job.budget
        yield from job.notices
        if job.record.finished and budget.is_spent(job.record.steps):
            return
        yield _started(job)
        job.record = job.record.unfinished()
        step = Step(job.model.config, job.recipe, job.model.weights, job.optimiser_state)
        take_snapshot(job)
        yield self._read()
        yield from self._share_out_time()

        while not budget.is_spent(job.record.steps) and not should_stop():
            before = budget.progress(job.record.steps)
            with budget.running():
                self._learn(step, before)
            now = budget.progress(job.record.steps)
            yield Stepped(job.record.steps, now, self.losses[-1], job.record.tokens_per_second)
            with budget.running():
                readings = self._keep_up(before, now) if now < 1 else []
            yield from readings

        if self.losses:
            yield self._read()
        take_snapshot(job)
        finished = budget.is_spent(job.record.steps)
        job.record = replace(
            self.examiner.final_record(), finished=finished, seconds=self._seconds()
        )
        save_checkpoint(*job.checkpoint())
        if job.record.steps == budget.enough_steps:
            passes = job.record.passes
            yield Notice(
                f"Stopped early: after {passes:.0f} passes, more would only memorise the text."
            )

    def _learn(self, step: Step, progress: float) -> None:
        job, record, clock = self.job, self.job.record, time.perf_counter()
        weights, job.optimiser_state, loss = step(
            job.model.weights,
            job.optimiser_state,
            job.batches.at(record.steps),
            job.batches.seeds(record.steps),
            rate=job.recipe.rate_at(record.steps, progress),
            passes=record.passes,
        )
        require_finite(loss, job)
        self.losses.append(loss)
        job.model = job.model._replace(weights=weights)
        job.budget.learning += time.perf_counter() - clock
        steps = record.steps + 1
        speed = steps * job.recipe.batch * job.recipe.context / job.budget.learning
        job.record = replace(
            record, steps=steps, passes=job.batches.passes(steps), tokens_per_second=speed
        )

    def _keep_up(self, before: float, now: float) -> list[Reading]:
        """Takes whatever snapshot, reading and checkpoint the last step made due."""
        job = self.job
        if at_snapshot := snapshot_is_due(job, now):
            take_snapshot(job)
        at_mark = int(READINGS * now) > int(READINGS * before)
        # A run by steps has no whole to take a share of, so it gets a head start instead.
        seconds = job.budget.stepping_seconds or 150 + job.budget.learning
        if not (at_snapshot or at_mark) or self.reading_seconds > READING_SHARE * seconds:
            return []
        clock = time.perf_counter()
        reading = self._read()
        if at_mark:
            save_checkpoint(*job.checkpoint())
        self.reading_seconds += time.perf_counter() - clock
        return [reading]

    def _read(self) -> Reading:
        record = self.job.record
        reading = self.examiner.reading(list(self.losses), self._seconds())
        self.losses.clear()
        is_new = all(earlier.step < reading.step for earlier in record.metrics)
        metrics = [*record.metrics, reading] if is_new else record.metrics
        self.job.record = replace(record, metrics=metrics, seconds=reading.seconds)
        return reading

    def _share_out_time(self) -> Iterator[Notice]:
        """Now that everything is compiled, the steps get the time that finishing will not need."""
        job, budget = self.job, self.job.budget
        if budget.seconds is None or budget.stepping_seconds is not None:
            return
        if budget.steps is None:
            budget.enough_steps = job.record.steps + math.ceil(
                job.recipe.most_passes / job.batches.passes(1)
            )
        saving = SAVING_SECONDS + job.record.params / SAVED_WEIGHTS_PER_SECOND
        overhead = self.examiner.seconds_to_finish() + saving + time.perf_counter() - self.began
        if excess := budget.allot(overhead):
            yield Notice(
                f"Preparing and scoring take {overhead:.1f} s, so the run will go {excess:.1f} s "
                f"over its {budget.seconds:g} s to leave time for steps."
            )

    def _seconds(self) -> float:
        return self.earlier_seconds + time.perf_counter() - self.began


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

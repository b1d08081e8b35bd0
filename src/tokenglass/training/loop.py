"""The training loop: step, now and then look at the model and save it, and report as it goes."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from tokenglass.errors import TokenglassError
from tokenglass.results.base import Notice
from tokenglass.results.training import Reading, Started, Stepped
from tokenglass.store.run import save_checkpoint, save_model_alone
from tokenglass.training.best import better, is_memorising
from tokenglass.training.examiner import DivergedError, Examiner
from tokenglass.training.job import Job
from tokenglass.training.snapshots import snapshot_is_due, take_snapshot
from tokenglass.training.step import Step

Event = Notice | Started | Stepped | Reading

READINGS = 10  # evenly spaced, besides one at each snapshot
READING_SHARE = 0.1  # of a timed run, at most
LOSSES = 50  # the latest batches, whose mean is a reading's training loss
CHECKPOINT_SECONDS, CHECKPOINT_SHARE = 2, 0.01  # apart, at least; and of the time, at most
EXIT_SECONDS, SAVED_WEIGHTS_PER_SECOND = 0.3, 2e7


class Loop:
    def __init__(self, job: Job, began: float, kind: Callable[..., Step] = Step) -> None:
        self.job, self.began, self.kind, self.examiner = job, began, kind, Examiner(job)
        self.earlier_seconds = job.record.seconds
        self.placed: tuple[Any, Any] = (job.model.weights, job.optimiser_state)
        self.reading_seconds, self.memorising = 0.0, False
        self.saving_seconds = job.record.params / SAVED_WEIGHTS_PER_SECOND  # until it is timed
        self.saved_at = job.budget.spent

    def events(self, should_stop: Callable[[], bool]) -> Iterator[Event]:
        """Trains as it is iterated, so that a pause in iterating is not charged to the budget."""
        job = self.job
        try:
            yield from job.notices
            if not (job.record.finished and job.budget.is_spent(job.record.steps)):
                yield from self._start()
                yield from self._steps(should_stop)
                yield from self._finish()
        except DivergedError:
            raise self._fall_back() from None
        finally:
            if job.lock:
                job.lock.release()

    def _start(self) -> Iterator[Event]:
        job = self.job
        yield _started(job)
        job.record = job.record.unfinished()
        self.step = self.kind(job.model.config, job.recipe, *self.placed)
        if job.record.steps == 0:
            take_snapshot(job)
            yield from self._read()
        else:  # for the screen alone, so that the record is that of an unbroken run
            yield self.examiner.reading(self._seconds())
        yield from self._share_out_time()

    def _steps(self, should_stop: Callable[[], bool]) -> Iterator[Event]:
        job, budget = self.job, self.job.budget
        while not budget.is_spent(job.record.steps) and not should_stop():
            before = budget.progress(job.record.steps)
            with budget.running():
                self._learn(before)
            now = budget.progress(job.record.steps)
            yield Stepped(job.record.steps, now, job.losses[-1], job.record.tokens_per_second)
            with budget.running():
                events = list(self._keep_up(before, now)) if now < 1 else []
            yield from events

    def _learn(self, progress: float) -> None:
        job, record, clock = self.job, self.job.record, time.perf_counter()
        weights, state, loss = self.step(
            *self.placed,
            job.batches.at(record.steps, job.recipe.echoes_at(progress)),
            job.batches.seeds(record.steps),
            rate=job.recipe.rate_at(record.steps, progress),
            passes=record.passes,
        )
        if not math.isfinite(loss):
            raise DivergedError
        self.placed, job.losses = (weights, state), [*job.losses[1 - LOSSES :], loss]
        job.model = job.model._replace(weights=weights)
        job.budget.learning += time.perf_counter() - clock
        steps = record.steps + 1
        speed = steps * job.recipe.batch * job.recipe.context / job.budget.learning
        job.record = replace(
            record, steps=steps, passes=job.batches.passes(steps), tokens_per_second=speed
        )

    def _keep_up(self, before: float, now: float) -> Iterator[Event]:
        """Takes whatever snapshot, reading and checkpoint the last step made due."""
        job, budget = self.job, self.job.budget
        at_snapshot, at_mark = (
            snapshot_is_due(job, now),
            int(READINGS * now) > int(READINGS * before),
        )
        if budget.stepping_seconds:
            has_time = self.reading_seconds < READING_SHARE * budget.stepping_seconds
        else:  # readings choose the best weights, so here they may not depend on the clock
            has_time = self.examiner.is_quick or at_mark
        reads = (at_snapshot or at_mark) and has_time
        wait = max(CHECKPOINT_SECONDS, self.saving_seconds / CHECKPOINT_SHARE)
        saves = budget.spent - self.saved_at > wait

        if at_snapshot or reads or saves:
            self._fetch()
        if at_snapshot:
            take_snapshot(job)
        if reads:
            clock = time.perf_counter()
            yield from self._read()
            self.reading_seconds += time.perf_counter() - clock
        if saves:
            self._save()

    def _fetch(self) -> None:
        """Brings the weights back from the devices, to be looked at or saved."""
        weights, self.job.optimiser_state = self.step.fetch(*self.placed)
        self.job.model = self.job.model._replace(weights=weights)

    def _read(self, is_planned: bool = True) -> Iterator[Event]:
        job, record = self.job, self.job.record
        reading = self.examiner.reading(self._seconds())
        earlier = [one for one in record.metrics if one.step < reading.step]
        job.record = replace(record, metrics=[*earlier, reading], seconds=reading.seconds)
        yield reading
        if job.best and is_memorising(job.best, reading, record.passes) and not self.memorising:
            self.memorising = True
            yield Notice(
                "The model has begun to memorise its text: the held-out loss was lowest at step "
                f"{job.best.step:,}. More text would help."
            )
        if is_planned:
            job.best, job.losses = better(job.best, reading, job.model.weights), []

    def _save(self) -> None:
        job, clock = self.job, time.perf_counter()
        if not all(np.isfinite(weight).all() for weight in jax.tree.leaves(job.model.weights)):
            raise DivergedError
        job.record = replace(job.record, seconds=self._seconds())
        save_checkpoint(job.run, job.checkpoint())
        self.saving_seconds, self.saved_at = time.perf_counter() - clock, job.budget.spent

    def _finish(self) -> Iterator[Event]:
        job, budget = self.job, self.job.budget
        finished = budget.is_spent(job.record.steps)
        self._fetch()
        if job.losses:
            yield from self._read(is_planned=finished)
        if finished:
            take_snapshot(job)
        is_past_best = is_memorising(job.best, job.record.metrics[-1], job.record.passes)
        best = job.best if is_past_best else None
        weights = best.weights if best else job.model.weights
        record = self.examiner.final_record(weights)
        job.record = replace(
            record,
            finished=finished,
            seconds=self._seconds(),
            kept_step=best.step if best else None,
        )
        save_checkpoint(job.run, job.checkpoint(weights))
        if job.record.steps == budget.enough_steps:
            passes = job.record.passes
            yield Notice(
                f"Stopped early: after {passes:.0f} passes, more would only memorise the text."
            )

    def _fall_back(self) -> TokenglassError:
        """The checkpoint stays as it was, and the weights that open are the best that were seen."""
        job = self.job
        if job.best:
            kept = replace(job.record, kept_step=job.best.step)
            save_model_alone(job.run, job.model._replace(weights=job.best.weights), kept)
        return TokenglassError(
            f"The loss stopped being a number at step {job.record.steps:,}, and {job.run} keeps "
            f"its last good weights, from step {job.best.step if job.best else 0:,}: train again "
            "with a lower --learning-rate."
        )

    def _share_out_time(self) -> Iterator[Notice]:
        """Now that everything is compiled, the steps get the time that finishing will not need."""
        job, budget = self.job, self.job.budget
        if budget.seconds is None or budget.stepping_seconds is not None:
            return
        if budget.steps is None:
            budget.enough_steps = job.record.steps + math.ceil(
                job.recipe.most_passes / job.batches.passes(1)
            )
        finishing = self.examiner.seconds_to_finish() + self.saving_seconds + EXIT_SECONDS
        overhead = finishing + time.perf_counter() - self.began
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
        platform=jax.default_backend(),
        devices=jax.device_count(),
        hosts=jax.process_count(),
    )

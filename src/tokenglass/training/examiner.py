"""Looks at a model in training: what it makes of held-out text, and what it writes."""

import time
from dataclasses import replace

import numpy as np

from tokenglass.inference.generation import final, stream
from tokenglass.inference.surprise import Window, measure
from tokenglass.model.weights import Weights
from tokenglass.results.inference import bits, perplexity
from tokenglass.results.training import Reading, Training
from tokenglass.training.job import Job
from tokenglass.training.plan import SMALL_MODEL

GLANCE_TOKENS = 4096  # how much held-out text a reading looks at
SAMPLE_TOKENS, STORY_TOKENS = 48, 250  # both fit the smallest cache, so one program writes them


class DivergedError(Exception):
    """The loss is no longer a number."""


class Examiner:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.is_quick = is_small = job.record.params < SMALL_MODEL  # to score and to write
        wanted = min(4 * job.recipe.batch, 1 + (GLANCE_TOKENS - 1) // job.recipe.context)
        count = min(len(job.held_out), wanted if is_small else job.recipe.batch)
        spread = (job.held_out[index * len(job.held_out) // count] for index in range(count))
        self.glance = [Window(window.ids[: job.recipe.context + 1], 0) for window in spread]
        self.story_tokens = STORY_TOKENS if is_small else SAMPLE_TOKENS
        if job.budget.is_brief:  # going past the context means one more program to compile
            self.story_tokens = min(self.story_tokens, job.model.config.context)

    def reading(self, seconds: float) -> Reading:
        """A quick look. With no batch since the last, the training loss is that of the next."""
        record, weights = self.job.record, self.job.model.weights
        train_losses = self.job.losses
        if not train_losses:
            batch = [Window(ids, 0) for ids in self.job.batches.at(record.steps)]
            train_losses = self._nats(weights, batch).tolist()
        val_loss = float(self._nats(weights, self.glance).mean())
        return Reading(
            step=record.steps,
            seconds=seconds,
            train_loss=float(np.mean(train_losses)),
            val_loss=val_loss,
            val_bits_per_char=bits(val_loss) * record.val_tokens / record.val_chars,
            sample=self._sample(weights, SAMPLE_TOKENS),
        )

    def final_record(self, weights: Weights) -> Training:
        """The record, with the figures for the whole held-out text and a longer sample."""
        record = self.job.record
        nats = float(self._nats(weights, self.job.held_out).sum(dtype=np.float64))
        return replace(
            record,
            val_loss=nats / record.val_tokens,
            val_perplexity=perplexity(nats / record.val_tokens),
            val_bits_per_char=bits(nats) / record.val_chars,
            val_bits_per_byte=bits(nats) / record.val_bytes,
            sample=_tidy_ending(self._sample(weights, self.story_tokens)),
        )

    def seconds_to_finish(self) -> float:
        """How long a last reading and `final_record` will take, by a timed rehearsal."""
        began = time.perf_counter()
        tokens = len(self._nats(self.job.model.weights, self.glance))
        scoring = (time.perf_counter() - began) * (1 + self.job.record.val_tokens / tokens)
        # A story may outgrow the context, and what happens then has to be compiled too.
        written = self.story_tokens if self.is_quick else 4
        speed = final(stream(self.job.model, tokens=written, seed=0)).tokens_per_second
        return scoring + (SAMPLE_TOKENS + self.story_tokens) / speed

    def _nats(self, weights: Weights, windows: list[Window]) -> np.ndarray:
        nats = measure(self.job.model._replace(weights=weights), windows)[0]
        if not np.isfinite(nats).all():
            raise DivergedError
        return nats

    def _sample(self, weights: Weights, tokens: int) -> str:
        model = self.job.model._replace(weights=weights)
        return final(stream(model, tokens=tokens, temperature=0.7, seed=self.job.seed)).text


def _tidy_ending(sample: str) -> str:
    """Ends a sample with a paragraph or a line, where there is one, rather than in mid-word."""
    for gap in ("\n\n", "\n"):
        if (end := sample.rfind(gap)) > len(sample) // 3:
            return sample[:end]
    return sample

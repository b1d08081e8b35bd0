"""Looks at a model in training: what it makes of held-out text, and what it writes."""

import math
import time
from dataclasses import replace

import numpy as np

from tokenglass.errors import require
from tokenglass.inference.generation import final, stream
from tokenglass.inference.surprise import Window, measure
from tokenglass.results.inference import bits, perplexity
from tokenglass.results.training import Reading, Training
from tokenglass.training.job import Job
from tokenglass.training.step import SMALL_MODEL

GLANCE_BATCHES = 4  # how much held-out text a reading looks at
SAMPLE_TOKENS, STORY_TOKENS = 48, 300


class Examiner:
    def __init__(self, job: Job) -> None:
        self.job = job
        is_small = job.record.params < SMALL_MODEL  # a large one is slow to score and to write
        count = min(len(job.held_out), job.recipe.batch * (GLANCE_BATCHES if is_small else 1))
        spread = (job.held_out[index * len(job.held_out) // count] for index in range(count))
        self.glance = [Window(window.ids[: job.recipe.context + 1], 0) for window in spread]
        self.story_tokens = STORY_TOKENS if is_small else SAMPLE_TOKENS

    def reading(self, train_losses: list[float], seconds: float) -> Reading:
        """A quick look. Before any step, the training loss is that of the first batch."""
        record = self.job.record
        if not train_losses:
            first_batch = [Window(ids, 0) for ids in self.job.batches.at(record.steps)]
            train_losses = self._nats(first_batch).tolist()
        val_loss = float(self._nats(self.glance).mean())
        return Reading(
            step=record.steps,
            seconds=seconds,
            train_loss=float(np.mean(train_losses)),
            val_loss=val_loss,
            val_bits_per_char=bits(val_loss) * record.val_tokens / record.val_chars,
            sample=self._sample(SAMPLE_TOKENS),
        )

    def final_record(self) -> Training:
        """The record, with the figures for the whole held-out text and a longer sample."""
        record = self.job.record
        nats = float(self._nats(self.job.held_out).sum(dtype=np.float64))
        return replace(
            record,
            val_loss=nats / record.val_tokens,
            val_perplexity=perplexity(nats / record.val_tokens),
            val_bits_per_char=bits(nats) / record.val_chars,
            val_bits_per_byte=bits(nats) / record.val_bytes,
            sample=_tidy_ending(self._sample(self.story_tokens)),
        )

    def seconds_to_finish(self) -> float:
        """How long a last reading and `final_record` will take, by a timed rehearsal."""
        began = time.perf_counter()
        tokens = len(self._nats(self.glance))
        scoring = (time.perf_counter() - began) * (1 + self.job.record.val_tokens / tokens)
        speed = final(stream(self.job.model, tokens=4)).tokens_per_second
        return scoring + (SAMPLE_TOKENS + self.story_tokens) / speed

    def _nats(self, windows: list[Window]) -> np.ndarray:
        nats = measure(self.job.model, windows)[0]
        require_finite(nats.sum(), self.job)
        return nats

    def _sample(self, tokens: int) -> str:
        written = stream(self.job.model, tokens=tokens, temperature=0.7, seed=self.job.seed)
        return final(written).text


def require_finite(loss: float, job: Job) -> None:
    require(
        math.isfinite(loss),
        f"The loss became {loss} at step {job.record.steps}, and {job.run} keeps its last good "
        "checkpoint: train again with a lower --learning-rate.",
    )


def _tidy_ending(sample: str) -> str:
    """Ends a sample with a paragraph or a line, where there is one, rather than in mid-word."""
    for gap in ("\n\n", "\n"):
        if (end := sample.rfind(gap)) > len(sample) // 3:
            return sample[:end]
    return sample

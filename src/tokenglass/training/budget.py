"""How far along a run is: by its steps, by the clock, or by how often it has seen its text."""

import math
from dataclasses import dataclass, replace
from typing import Self

from tokenglass.training.settings import DEFAULT_SECONDS, Settings


@dataclass
class Budget:
    steps: int | None
    seconds: float | None  # for the whole command
    stepping_seconds: float | None = None  # what is left of them once the run is ready to step
    spent: float = 0.0  # of those
    enough_steps: int | None = None  # where a timed run stops early, having used up its text

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """A run that is given steps alone never looks at the clock, and so can be repeated."""
        return cls(
            settings.steps, settings.seconds or (None if settings.steps else DEFAULT_SECONDS)
        )

    def resumed(self, settings: Settings) -> Self:
        """The budget as it was, unless another is given: steps in all, or seconds from now."""
        asked = (settings.steps, settings.seconds)
        is_repeat = asked == (self.steps, self.seconds) and self.spent < (
            self.stepping_seconds or 0
        )
        if asked == (None, None) or is_repeat:
            return self
        return replace(
            self,
            steps=settings.steps,
            seconds=settings.seconds,
            stepping_seconds=None,
            enough_steps=None,
        )

    def allot(self, overhead: float) -> bool:
        """Gives the steps what `overhead` leaves, but at least a third. False if that overruns."""
        if self.seconds is None or self.stepping_seconds is not None:
            return True
        self.stepping_seconds = self.spent + max(self.seconds - overhead, self.seconds / 3)
        return overhead <= self.seconds * 2 / 3

    def progress(self, step: int) -> float:
        by_steps = step / min(self.steps or math.inf, self.enough_steps or math.inf)
        return min(1, max(by_steps, self.spent / (self.stepping_seconds or math.inf)))

    def is_spent(self, step: int) -> bool:
        return self.progress(step) >= 1

"""How far along a run is: by its steps, by the clock, or by how often it has seen its text."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

from tokenglass.training.settings import DEFAULT_SECONDS, Settings

# Steps get the time that the rest leaves. Where that is too little, the run goes over its budget.
TOO_LITTLE, MAKESHIFT = 0.06, 1 / 3  # shares of the budget: what is too little, and what they get
BRIEF_SECONDS = 15
LONG_PREPARATION = 20  # seconds, more than compiling takes. A few steps would be a poor return


@dataclass
class Budget:
    steps: int | None
    seconds: float | None  # for the whole command
    stepping_seconds: float | None = None  # what is left of them once the run is ready to step
    spent: float = 0.0  # of those
    learning: float = 0.0  # of those, in the steps themselves
    enough_steps: int | None = None  # where a timed run stops early, having used up its text

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """A run that is given steps alone does not depend on the clock, and so can be repeated."""
        default = None if settings.steps else DEFAULT_SECONDS
        return cls(settings.steps, settings.seconds or default)

    @property
    def is_brief(self) -> bool:
        """Compiling will take most of it, so the run should have little to compile."""
        return (self.seconds or math.inf) < BRIEF_SECONDS

    def resumed(self, settings: Settings, step: int) -> Self:
        """The budget as it was, unless another is given: steps in all, or seconds from now."""
        asked = (settings.steps, settings.seconds)
        is_repeat = asked == (self.steps, self.seconds) and not self.is_spent(step)
        if asked == (None, None) or is_repeat:
            return self
        return replace(
            self, steps=asked[0], seconds=asked[1], stepping_seconds=None, enough_steps=None
        )

    def allot(self, overhead: float) -> float:
        """Gives the steps what `overhead` leaves. Returns by how much the whole will run over."""
        assert self.seconds
        stepping = left = self.seconds - overhead
        if overhead > LONG_PREPARATION and left < MAKESHIFT * self.seconds:
            stepping = self.seconds
        elif left < TOO_LITTLE * self.seconds:
            stepping = MAKESHIFT * self.seconds
        self.stepping_seconds = self.spent + stepping
        return stepping - left

    @contextmanager
    def running(self) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.spent += time.perf_counter() - began

    def progress(self, step: int) -> float:
        by_steps = step / min(self.steps or math.inf, self.enough_steps or math.inf)
        return min(1, max(by_steps, self.spent / (self.stepping_seconds or math.inf)))

    def is_spent(self, step: int) -> bool:
        return self.progress(step) >= 1

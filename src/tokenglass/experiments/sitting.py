"""One sitting of a sweep: it trains the grid while the budget lasts, or puts the law to a test."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np

from tokenglass.errors import TokenglassError, require
from tokenglass.experiments.fitting import foreseeing
from tokenglass.experiments.grid import SETTLED, Grid, Point
from tokenglass.experiments.law import FRESH_PASSES, fit_law, shortfall
from tokenglass.experiments.ledger import Ledger, as_run
from tokenglass.experiments.trainer import Listener, Trainer
from tokenglass.results.base import Notice
from tokenglass.results.comparison import Working
from tokenglass.results.inference import bits
from tokenglass.results.scaling import Check, Law, Sweep, compute_of
from tokenglass.text.tables import Record
from tokenglass.training.material import Material

HELD_OUT = 80_000  # characters, at most
CLOSING_SECONDS = 3  # kept back for the fit
UNSETTLED = (
    "These runs are so short that the loss is still in its first steep fall, so the law is likely "
    "to promise too much. For a sounder one, start a new sweep of 120 s or more on 1 MB of text."
)


class Sitting:
    def __init__(
        self,
        table: Path,
        ledger: Ledger,
        material: Material,
        choices: dict[str, Any],
        on_event: Listener,
        began: float,
    ) -> None:
        ledger.require_same(table, material.fingerprint(), choices)
        self.table, self.ledger, self.on_event = table, ledger, on_event
        self.began = began - ledger.spent
        self.trainer = Trainer(material, choices["merges"], HELD_OUT)
        self.text_tokens = len(self.trainer.ids)
        most_tokens = choices["passes"] * self.text_tokens
        self.grid = Grid(self.trainer.tokenizer.vocab_size, ledger.shortest, most_tokens)
        self.warming = 0.0  # the longest that a run has spent outside its steps: compiling, mostly

    def fill(self) -> Sweep:
        grid, ledger, passes = self.grid, self.ledger, self.ledger.choices["passes"]
        points = grid.points()
        require(
            not shortfall(*(np.array(list(map(of, points))) for of in (grid.params, grid.tokens))),
            f"{self.text_tokens:,} tokens, read {passes:g} times, are too few for a law: give more "
            f"text, or raise --passes (beyond {FRESH_PASSES}, repeats bend the law).",
        )
        ledger.require_untouched(self.table)
        ledger.save(self.table)
        ledger.save_table(self.table)
        self._tell(self._standing())
        done = {Point(row["width"], row["steps"]) for row in ledger.rows}
        for point in (point for point in points if point not in done):
            if ledger.rows and self._spent() + self._estimate(point) > ledger.seconds:
                return self.result(
                    f"The next run would not fit in {ledger.seconds:g} s: for more runs, repeat "
                    "the command with a larger --seconds."
                )
            ledger.rows.append(self._train(point, is_timed=True))
            ledger.spent = self._spent()
            ledger.save(self.table)
            ledger.save_table(self.table)
            self._tell(self._standing())
        return self.result(
            f"The text is used up: to check larger runs, it would have to be read more than "
            f"{passes:g} times. To go further, give more text."
        )

    def check(self, times: float) -> Sweep:
        """Of the runs with that compute which the text can feed, trains the law's favourite."""
        grid, ledger = self.grid, self.ledger
        law = fit_law(list(map(as_run, ledger.rows)))
        largest = max(run.params * run.tokens for run in law.runs)
        fed = [
            point
            for point in grid.spending(times * largest)
            if grid.least_tokens <= grid.tokens(point) <= grid.most_tokens
        ]
        require(fed, f"This text cannot feed a run of {times:g} times the compute: lower --times.")
        point = min(fed, key=lambda one: law.predict(grid.params(one), grid.tokens(one)).loss)
        predicted = law.predict(grid.params(point), grid.tokens(point))
        self._tell(Notice(f"For {self._name(point)}, the law predicts {predicted.loss:.4f}."))
        if point not in {Point(row["width"], row["steps"]) for row in ledger.checks}:
            ledger.checks.append(self._train(point, is_timed=False))
            ledger.save(self.table)
        return self.result()

    def result(self, *notes: str, finished: bool = True) -> Sweep:
        law: Law | None = None
        runs = list(map(as_run, self.ledger.rows))
        try:
            law = foreseeing(fit_law(runs))
        except TokenglassError as refusal:
            notes = (str(refusal), *notes)
        if law and self.grid.least_tokens < 0.75 * SETTLED:
            notes = (UNSETTLED, *notes)
        checks = []
        for run in map(as_run, self.ledger.checks):
            # A sweep that has since grown to reach a check is no longer tested by it.
            if law and (predicted := law.predict(run.params, run.tokens)).reach > 1.25:
                checks.append(Check(predicted, run, predicted.loss / run.loss - 1))
        return Sweep(str(self.table), runs, self.ledger.spent, finished, law, list(notes), checks)

    def _standing(self) -> Sweep:
        runs = list(map(as_run, self.ledger.rows))
        return Sweep(str(self.table), runs, self.ledger.spent, False, None, [], [])

    def _train(self, point: Point, is_timed: bool) -> Record:
        design, name = self.grid.design(point.width), self._name(point)
        clock = [self._spent()]
        steps = self.trainer.steps(design, self.ledger.choices["seed"], point.steps)
        for step, (fetch, _) in enumerate(steps, 1):  # noqa: B007 (the last is used)
            if step in (1, point.steps):
                clock.append(self._spent())
            share = self._spent() / self.ledger.seconds if is_timed else step / point.steps
            self._tell(Working(min(share, 1), name))
        loss = self.trainer.held_out_loss(design.config, fetch())
        require(
            math.isfinite(loss),
            f"The run of {name} diverged. The runs before it are saved; to go on, try a new sweep "
            "with another --seed.",
        )
        stepping = clock[-1] - clock[1]
        self.warming = max(self.warming, self._spent() - clock[0] - stepping)
        params, tokens = self.grid.params(point), self.grid.tokens(point)
        return {
            "params": params,
            "tokens": tokens,
            "loss": round(loss, 5),
            "compute": compute_of(params, tokens),
            "bits_per_char": round(bits(loss) / self.trainer.chars_per_token, 5),
            "passes": round(tokens / self.text_tokens, 4),
            "layers": design.config.layers,
            "width": point.width,
            "steps": point.steps,
            "seconds": round(stepping, 2),
        }

    def _estimate(self, point: Point) -> float:
        """Seconds, at the pace of the latest run of this size, or else of the next below it."""
        params = self.grid.params(point)
        smaller = [row for row in self.ledger.rows if row["params"] <= params] or self.ledger.rows
        like = max(reversed(smaller), key=lambda row: row["params"])
        stepping = like["seconds"] * compute_of(params, self.grid.tokens(point)) / like["compute"]
        return stepping + self.warming + CLOSING_SECONDS

    def _name(self, point: Point) -> str:
        return f"{self.grid.params(point):,} weights on {self.grid.tokens(point):,} tokens"

    def _spent(self) -> float:
        return time.perf_counter() - self.began

    def _tell(self, event: object) -> None:
        """A listener may hold the sweep up, as the lab's Pause does. That time is not charged."""
        before = time.perf_counter()
        self.on_event(event)
        self.began += time.perf_counter() - before

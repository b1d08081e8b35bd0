import csv
import json
import math
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import tokenglass as tg
from tokenglass.experiments import sitting, sweep
from tokenglass.experiments.grid import SETTLED, Grid
from tokenglass.experiments.ledger import Ledger, sole_use
from tokenglass.experiments.trainer import Trainer
from tokenglass.model.weights import count_weights

STORED = Path(__file__).parents[1] / "stored" / "sweeps"


def true_loss(params, tokens):
    return 0.8 + 60 / params**0.5 + 900 / tokens**0.6


@pytest.fixture
def world(monkeypatch, tmp_path):
    """Training obeys a known law, and takes time on a clock of its own."""
    world = SimpleNamespace(now=0.0, trained=[], interrupt_at=None)

    def steps(self, design, seed, steps):
        if len(world.trained) == world.interrupt_at:
            raise KeyboardInterrupt
        run = count_weights(design.config), steps * design.recipe.batch * design.recipe.context
        for _ in range(steps):
            world.now += math.prod(run) / steps / 1e10
            yield lambda: run, 0
        world.trained.append(run)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Trainer, "steps", steps)
    monkeypatch.setattr(Trainer, "held_out_loss", lambda self, config, run: true_loss(*run))
    monkeypatch.setattr("tokenglass.experiments.law.RESAMPLES", 10)
    for module in (sitting, sweep):
        monkeypatch.setattr(module, "time", SimpleNamespace(perf_counter=lambda: world.now))
    return world


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.mark.parametrize("most", [6e5, 4e6, 1e9])
def test_a_grid_has_equal_budgets_that_double_and_keeps_to_its_text(most):
    grid = Grid(257, SETTLED, most)
    points = grid.points()
    products = [grid.params(point) * grid.tokens(point) for point in points]
    doublings = [math.log2(product / products[0]) for product in products]
    assert doublings == pytest.approx(sorted(map(round, doublings)), abs=0.02)
    assert len(set(points)) == len(points) > 8
    assert max(map(grid.tokens, points)) <= most


def test_a_sweep_keeps_its_budget_and_a_larger_one_adds_to_it(world, run):
    first = run("scaling", "run", "--seconds", 20, "--json").json
    assert 10 < first["seconds"] == world.now <= 20
    assert "larger --seconds" in first["notes"][-1]
    assert "promise too much" in first["notes"][0]
    rows = table(first["out"])
    assert [(int(row["params"]), int(row["tokens"])) for row in rows] == world.trained
    assert all(int(r["compute"]) == 6 * int(r["params"]) * int(r["tokens"]) for r in rows)

    assert tg.scaling_check(first["out"]).checks
    world.trained.pop()
    longer = tg.scaling_run(out=first["out"], seconds=900)
    assert not longer.checks
    assert table(longer.out)[: len(rows)] == rows
    assert len(set(world.trained)) == len(world.trained) == len(longer.runs) > len(rows)
    assert "text is used up" in longer.notes[-1]
    assert max(one.passes for one in longer.runs) <= 4
    assert tg.scaling_run(seconds=20).runs == longer.runs
    assert longer.law.alpha == tg.scaling_fit(longer.out).alpha == pytest.approx(0.5, abs=0.01)


def test_an_interrupted_sweep_goes_on_and_is_checked_out_of_sample(world, run):
    Path("book.txt").write_text(tg.stories(), "utf-8")
    world.interrupt_at = 3
    cut = run("scaling", "run", "book.txt", "--out", "a.csv", "--seed", 5, "--html", "a.html")
    assert (cut.status, len(table("a.csv"))) == (130, 3)
    assert "there are 3" in " ".join(cut.out.split())
    assert "The runs so far" in Path("a.html").read_text("utf-8")
    assert "No law" in run("scaling", "check", "a.csv").err

    world.interrupt_at = None
    whole = run("scaling", "run", "--out", "a.csv", "--resume", "--json").json
    assert len(whole["runs"]) == len(world.trained) == len(set(world.trained))

    saved = Path("a.csv").read_bytes()
    [check] = run("scaling", "check", "a.csv", "--json").json["checks"]
    assert check["predicted"]["reach"] == pytest.approx(4, rel=0.01)
    assert check["run"]["loss"] == pytest.approx(true_loss(*world.trained[-1]), abs=1e-5)
    assert check["run"]["passes"] <= 4
    assert abs(check["error"]) < 0.001
    assert Path("a.csv").read_bytes() == saved
    assert "measured" in run("scaling", "check", "a.csv").out
    assert len(world.trained) == len(whole["runs"]) + 1


def test_a_sweep_is_never_mixed_or_overwritten(world, text):
    def refused(complaint, **flags):
        before = {file: file.read_bytes() for file in Path().glob("[!.]*")}
        with pytest.raises(tg.TokenglassError, match=complaint):
            tg.scaling_run(**{"out": "a.csv", "seconds": 5} | flags)
        assert {file: file.read_bytes() for file in Path().glob("[!.]*")} == before

    refused("too few for a law", text=text[:5000])
    refused("end a.txt in .csv", out="a.txt")
    Path("mine.csv").write_text("precious")
    refused("will not be overwritten", out="mine.csv")
    tg.scaling_run(out="a.csv", seconds=5)
    refused("another text", text=text)
    refused("with --seed 0", seed=1)
    refused("with --passes 4", passes=3, resume=True)
    with sole_use(Path("a.csv")):
        refused("Another command")

    ours = Path("a.csv").read_text()
    Path("a.csv").write_text(ours + "my,own,note\n")
    refused("has been edited")
    Path("a.csv").write_text("".join(ours.splitlines(True)[:-1]))  # as a crash would leave it
    tg.scaling_run(out="a.csv", seconds=5)
    assert Path("a.csv").read_text() == ours

    notes = json.loads(Path("a.sweep.json").read_text())
    for change, complaint in [({"version": 99}, "newer"), ({"rows": [{}]}, "damaged")]:
        Path("a.sweep.json").write_text(json.dumps(notes | change))
        refused(complaint)


def test_a_real_run_learns(tmp_path):
    result = tg.scaling_run(out=tmp_path / "a.csv", seconds=0.1, passes=0.6)
    [row] = table(result.out)
    assert 1.5 < result.runs[0].loss == float(row["loss"]) < 3  # letter counts alone give 3.1
    assert float(row["bits_per_char"]) == pytest.approx(float(row["loss"]) / math.log(2), rel=0.01)
    assert result.law is None


def test_a_stored_sweep_opens(tmp_path):
    stored = shutil.copytree(STORED, tmp_path / "sweeps") / "version-1.csv"
    ledger = Ledger.load(stored)
    ledger.require_untouched(stored)
    assert [run.loss for run in tg.scaling_fit(stored).runs] == [r["loss"] for r in ledger.rows]

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import least_squares

import tokenglass as tg
from tokenglass.text.tables import format_table

TRUTH = dict(E=1.7, A=400, B=1500, alpha=0.34, beta=0.37)
GRID = list(product([1e7, 4e7, 2e8, 1e9, 5e9], [3e8, 2e9, 1e10, 6e10, 3e11]))


def true_loss(params, tokens):
    return 1.7 + 400 / params**0.34 + 1500 / tokens**0.37


def runs(grid=GRID, noise=0.003, loss=true_loss):
    random = np.random.default_rng(1)
    return [
        dict(params=int(n), tokens=int(d), loss=round(loss(n, d) * random.lognormal(0, noise), 5))
        for n, d in grid
    ]


@pytest.fixture(scope="module")
def law():
    return tg.scaling_fit(runs(), compute=1e21, params=2e10, tokens=1e12)


def test_the_intervals_hold_the_law_that_made_the_runs(law):
    for name, value in TRUTH.items():
        assert law.intervals[name][0] < value < law.intervals[name][1]
    assert law.intervals["alpha"][1] - law.intervals["alpha"][0] < 0.08
    assert law.prediction.loss == pytest.approx(true_loss(2e10, 1e12), rel=0.01)
    assert not law.notes


def test_the_fit_is_scipys_own_huber_fit(law):
    n, d, loss = np.array([list(run.values()) for run in runs()]).T

    def misses(x):
        return np.log((x[0] + np.exp(x[1]) / n ** x[3] + np.exp(x[2]) / d ** x[4]) / loss)

    found = least_squares(misses, [1.7, 6, 7.3, 0.34, 0.37], loss="huber", f_scale=1e-3).x
    assert [law.E, law.alpha, law.beta] == pytest.approx(found[[0, 3, 4]], abs=1e-3)


def test_a_failed_run_does_not_move_the_law():
    spoiled = runs(noise=0)
    spoiled[12]["loss"] *= 1.5
    assert tg.scaling_fit(spoiled).alpha == pytest.approx(0.34, abs=0.005)


def test_no_other_split_beats_the_best(law):
    sizes = np.geomspace(1e7, 1e12, 400)
    losses = [law.predict(size, 1e21 / 6 / size).loss for size in sizes]
    assert law.best.params == pytest.approx(sizes[np.argmin(losses)], rel=0.02)
    assert 6 * law.best.params * law.best.tokens == pytest.approx(1e21)
    assert law.split(1e22).params / law.best.params == pytest.approx(10**law.size_exponent)


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        (runs(GRID[::4]), "8 different runs.*there are 7"),
        (runs(GRID[:4] * 5), "there are 4"),
        (runs(product([1e7, 1.5e7, 2e7], [1e9, 1e10, 1e11])), "sizes span a factor of 2.0"),
        (runs(product([1e7, 1e8, 1e9, 1e10], [1e9, 1e11])), "3 clearly different token counts"),
        (runs((n, 20 * n) for n in np.geomspace(1e7, 1e10, 12)), "in step"),
        (runs((n, 1e18 / n) for n in np.geomspace(1e7, 1e10, 12)), "in step"),
        (runs(loss=lambda n, d: 3.0), "size"),
        (runs(loss=lambda n, d: true_loss(n, 1e10)), "tokens"),
        (runs(noise=0.25), "No law"),
        ([*runs(), dict(params=1, tokens=1, loss=0)], "Line 26.*above 0"),
        ([dict(params=1, loss=2)], "no column 'tokens'"),
        ([], "no runs"),
    ],
)
def test_runs_that_cannot_settle_a_law_get_none(table, complaint):
    with pytest.raises(tg.TokenglassError, match=complaint):
        tg.scaling_fit(table)


def test_repeated_text_is_named():
    law = tg.scaling_fit([run | {"passes": run["tokens"] / 1e10} for run in runs()])
    assert "10 of the 25 runs read their text more than 4 times" in law.notes[0]
    assert f"would read this text {law.best.tokens / 1e10:.0f} times" in law.notes[1]


def test_a_spreadsheet_gives_the_same_law_without_jax(law, tmp_path):
    lines = [f"{r['params']:,};{r['tokens']:,};{r['loss']}" for r in runs()]
    body = "\r\n;;\r\n".join(lines).translate(str.maketrans(",.", ".,"))
    (tmp_path / "runs.CSV").write_text(f"Loss;;\r\nParameters;TOKENS;Val loss\r\n{body}", "utf-16")
    words = ["-X", "importtime", "-m", "tokenglass", "scaling", "fit", "runs.CSV", "--json"]
    done = subprocess.run([sys.executable, *words], cwd=tmp_path, capture_output=True, text=True)
    assert [json.loads(done.stdout)[name] for name in TRUTH] == pytest.approx(law.constants)
    assert "jax" not in done.stderr.split()


def test_the_command_prints_and_draws(run, law):
    Path("runs.csv").write_text(format_table(runs()))
    out = run("scaling", "fit", "runs.csv", "--compute", "1e30", "--plot", "a.svg").out
    assert f"{law.alpha:.4g}" in out
    assert "assumes that the law holds that far" in " ".join(out.split())
    assert "At equal compute" in Path("a.svg").read_text("utf-8")
    assert "--params and --tokens" in run("scaling", "fit", "runs.csv", "--params", "1e9").err
    assert "--compute is nan" in run("scaling", "fit", "runs.csv", "--compute", "nan").err

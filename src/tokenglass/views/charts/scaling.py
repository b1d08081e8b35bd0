"""A scaling law from four sides: by compute, at equal compute, by size and by tokens."""

from collections.abc import Iterable
from typing import Any

import altair as alt
import numpy as np

from tokenglass.errors import require
from tokenglass.results.scaling import (
    FLOPS_PER_WEIGHT,
    Check,
    Law,
    Run,
    Sweep,
    best_under,
    loss_under,
)
from tokenglass.views.charts.parts import chart_from, title
from tokenglass.views.charts.plots import Panel, side_by_side
from tokenglass.views.look import Look
from tokenglass.views.registry import chart

MOST_BUDGETS = 9
NEAR = 1.25  # a run is shown with a budget that is within this factor of its compute
AXES = {"compute": "compute, in FLOPs", "params": "weights", "tokens": "tokens"}
SHORT = "replace(format(datum.value, '~s'), 'G', 'B')"


@chart.register(Law)
@chart.register(Sweep)
def scaling_chart(result: Law | Sweep, look: Look) -> alt.ConcatChart:
    law, checks = (result, []) if isinstance(result, Law) else (result.law, result.checks)
    runs = result.runs
    require(runs, "The sweep has no runs to draw yet: let it go on.")
    panels = {
        "By compute": _by_compute(runs, law, checks, look),
        "At equal compute": _at_equal_compute(runs, law, look),
    }
    notes = ["Each dot is a run, and the larger its compute, the bluer. All axes are logarithmic."]
    if law:
        by_size = law.A * np.array([run.params for run in runs]) ** -law.alpha
        by_tokens = law.B * np.array([run.tokens for run in runs]) ** -law.beta
        panels["What size explains"] = _term(law, "params", by_size, by_tokens, look)
        panels["What tokens explain"] = _term(law, "tokens", by_tokens, by_size, look)
        notes[0] += " Lines are the law; rings, and the line by compute, are its best splits."
    if checks:
        notes[0] += " A diamond is a run that was made after the fit."
    heading = title("Scaling law" if law else "The runs so far", look, *notes)
    return side_by_side(panels, look).properties(title=heading)


def _by_compute(runs: list[Run], law: Law | None, checks: list[Check], look: Look) -> Panel:
    rows = [run.to_json() for run in runs]
    layers = [_dots(rows, look)]
    if law:
        ahead = [one.compute for one in (law.best, *(check.run for check in checks)) if one]
        budgets = _across([run.compute for run in runs] + ahead)
        frontier = [law.split(max(1, compute)) for compute in budgets]
        curve = chart_from(
            {"compute": one.compute, "loss": one.loss}
            | dict(zip(("low", "high"), one.loss_interval, strict=True))
            for one in frontier
        )
        band = curve.mark_area(opacity=0.2, color=look.muted, aria=False, clip=True)
        layers[:0] = [band.encode(y="low:Q", y2="high:Q"), _line(curve, look)]
        rows += [one.to_json() for one in frontier]
    if checks:
        checked = chart_from(check.run.to_json() for check in checks)
        layers.append(checked.mark_point(shape="diamond", size=90, fill=look.ink, stroke=None))
        rows += [check.run.to_json() for check in checks]
    return _plot(layers, rows, "compute", "loss")


def _at_equal_compute(runs: list[Run], law: Law | None, look: Look) -> Panel:
    rows: list[dict[str, Any]] = []
    layers = []
    for budget, near in _budgets(runs).items():
        rows += (points := [run.to_json() for run in near])
        if law:
            sizes = _across([*(run.params for run in near), law.split(max(1, budget)).params], 1.3)
            losses = loss_under(law.constants, sizes, budget / FLOPS_PER_WEIGHT / sizes)
            points = [{"params": n, "loss": loss} for n, loss in zip(sizes, losses, strict=True)]
        layers.append(_line(chart_from(points), look))
    layers.append(_dots(rows, look))
    if law:
        sizes, tokens = best_under(law.constants, np.array(list(_budgets(runs))))
        best = zip(sizes, loss_under(law.constants, sizes, tokens), strict=True)
        rings = [{"params": size, "loss": loss} for size, loss in best]
        layers.append(chart_from(rings).mark_point(size=90, stroke=look.ink, strokeWidth=1))
        rows = rows + rings
    return _plot(layers, rows, "params", "loss")


def _term(law: Law, axis: str, own: np.ndarray, other: np.ndarray, look: Look) -> Panel:
    """With the floor and the other term taken away, a power law is a straight line."""
    rest = [run.loss - law.E - taken for run, taken in zip(law.runs, other, strict=True)]
    rows = [
        run.to_json() | {"loss": left} for run, left in zip(law.runs, rest, strict=True) if left > 0
    ]
    line = [{axis: getattr(run, axis), "loss": y} for run, y in zip(law.runs, own, strict=True)]
    name = "loss − E − B / tokens^β" if axis == "params" else "loss − E − A / weights^α"
    return _plot([_line(chart_from(line), look), _dots(rows, look)], rows + line, axis, name)


def _budgets(runs: list[Run]) -> dict[float, list[Run]]:
    """The amounts of compute that most runs share, each with those runs."""
    logs = np.log([run.compute for run in runs])
    apart = max(np.log(1.5), np.ptp(logs) / (2 * MOST_BUDGETS))
    centres = np.unique(logs.round(2))
    crowds = np.array([(np.abs(logs - centre) < np.log(NEAR)).sum() for centre in centres])
    budgets: dict[float, list[Run]] = {}
    while crowds.any() and len(budgets) < MOST_BUDGETS:
        centre = centres[crowds.argmax()]
        near = np.flatnonzero(np.abs(logs - centre) < np.log(NEAR))
        budgets[float(np.exp(np.median(logs[near])))] = [runs[index] for index in near]
        crowds[np.abs(centres - centre) < apart] = 0
    return budgets


def _across(values: list[float], margin: float = 1) -> np.ndarray:
    return np.geomspace(min(values) / margin, max(values) * margin, 30)


def _line(rows: alt.Chart, look: Look) -> alt.Chart:
    return rows.mark_line(color=look.muted, strokeWidth=1.2, aria=False, clip=True)


def _dots(rows: list[dict[str, Any]], look: Look) -> alt.Chart:
    ramp = alt.Scale(type="log", range=[look.warm, look.accent], interpolate="lab")
    dots = chart_from(rows).mark_circle(size=46 if len(rows) < 60 else 18, opacity=0.9)
    details = [alt.Tooltip(f"{name}:Q", format=".3~g") for name in AXES]
    return dots.encode(alt.Color("compute:Q", scale=ramp, legend=None), tooltip=details)


def _plot(layers: list[alt.Chart], rows: Iterable[dict[str, Any]], axis: str, name: str) -> Panel:
    xs, ys = zip(*((row[axis], row["loss"]) for row in rows), strict=True)
    x_ends, y_ends = (min(xs) / 1.35, max(xs) * 1.35), (min(ys) / 1.03, max(ys) * 1.03)
    spelling: dict[str, Any] = {"format": ".0e"} if axis == "compute" else {"labelExpr": SHORT}
    x = alt.X(f"{axis}:Q", title=AXES[axis]).scale(type="log", domain=x_ends, nice=False)
    y = alt.Y("loss:Q", title=name).scale(type="log", domain=y_ends, nice=False)
    return alt.LayerChart(layer=layers).encode(
        x.axis(values=_ticks(*x_ends), grid=False, **spelling),
        y.axis(values=_ticks(*y_ends), format="~g"),
    )


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers, evenly spread on a logarithmic axis. Vega's own are too many or too few."""
    if high < 4 * low:  # so short a stretch of it is nearly linear
        unit = 10 ** np.floor(np.log10((high - low) / 7))
        step = next(n * unit for n in (1, 2, 5, 10) if 7 * n * unit >= high - low)
        ticks = list(step * np.arange(np.ceil(low / step), high / step))
    else:
        powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
        firsts = [1] if high > 200 * low else [1, 3] if high > 40 * low else [1, 2, 5]
        ticks = [tick for tick in np.outer(powers, firsts).flat if low <= tick <= high]
    return [float(f"{tick:.6g}") for tick in ticks[:: len(ticks) // 8 + 1]]

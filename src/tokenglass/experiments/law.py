"""Fits loss = E + A / N^α + B / D^β to runs of N weights on D tokens, as Hoffmann et al. did."""

from itertools import product

import numpy as np
from jaxtyping import Float
from scipy.optimize import minimize, nnls

from tokenglass.errors import require
from tokenglass.results.scaling import CONSTANTS, Law, Run, interval, loss_under

HUBER = 1e-3  # a miss in log loss beyond this counts by its size, not by its square
RESAMPLES = 200
LEAST_RUNS, LEAST_VALUES, LEAST_SPAN = 8, 3, 4
EXPONENTS = (0.005, 3.0)
WIDEST = 10  # an exponent's interval may span this factor
FRESH_PASSES = 4  # up to here repeated text is nearly as good as new (Muennighoff et al. 2023)
POOR_FIT = 0.02

Column = Float[np.ndarray, " run"]


def fit_law(runs: list[Run]) -> Law:
    params, tokens, loss = (
        np.array([(r.params, r.tokens, r.loss) for r in runs], float).reshape(-1, 3).T
    )
    lack = shortfall(params, tokens)
    require(not lack, f"No law can be fitted: {lack}.")

    # Around the middle of the runs the constants are all near 1, and hardly lean on each other.
    logs = np.log([params, tokens, loss])
    middle = logs.mean(1)
    centred = logs - middle[:, None]
    fits = [_descend(start, centred) for start in _starts(centred)]
    best = min(fits, key=lambda fit: _misfit(fit, centred)[0])
    draws = np.random.default_rng(0).integers(len(runs), size=(RESAMPLES, len(runs)))
    found = np.array([best, *(_descend(best, centred[:, draw]) for draw in draws)])
    found[:, :3] *= np.exp(middle[2])
    found[:, 1:3] *= np.exp(found[:, 3:] * middle[:2])

    constants, resamples = found[0], found[1:]
    intervals = dict(zip(CONSTANTS, map(interval, resamples.T), strict=True))
    floor, a, b, alpha, beta = constants.tolist()
    gains = {"size": np.ptp(a * params**-alpha), "the number of tokens": np.ptp(b * tokens**-beta)}
    error = float(np.median(np.abs(loss_under(constants, params, tokens) / loss - 1)))
    for name, (cause, gain) in zip(("alpha", "beta"), gains.items(), strict=True):
        low, high = intervals[name]
        require(
            gain > 2 * max(error, HUBER) * loss.mean(),
            f"No law can be fitted: in these runs the loss does not fall with {cause} by more than "
            "its scatter. Add runs over a wider range.",
        )
        require(
            high < WIDEST * low and low < 0.99 * EXPONENTS[1],
            f"No law can be fitted: these runs allow any {name} from {low:.2f} to {high:.2f}. Add "
            f"runs over a wider range of {cause}.",
        )
    notes = _cautions(runs, error, intervals["E"][0] < 0.01 * loss.min())
    growth = beta / (alpha + beta)
    return Law(floor, a, b, alpha, beta, intervals, growth, error, notes, runs, resamples)


def shortfall(params: Column, tokens: Column) -> str | None:
    """Why runs of these sizes and lengths cannot settle five constants, whatever their losses."""
    count = len(set(zip(params, tokens, strict=True)))
    if count < LEAST_RUNS:
        return f"five constants need {LEAST_RUNS} different runs or more, and there are {count}"
    for name, values in (("sizes", params), ("token counts", tokens)):
        if (span := values.max() / values.min()) < LEAST_SPAN:
            return f"the {name} span a factor of {span:.1f}, and must span {LEAST_SPAN} or more"
        if len(np.unique(np.round(np.log(values / values.min()) / 0.1))) < LEAST_VALUES:
            return f"the runs need {LEAST_VALUES} clearly different {name} or more"
    x, y = np.log(params), np.log(tokens)
    if np.ptp(y - np.polyval(np.polyfit(x, y, 1), x)) < np.log(1.5):
        return (
            "size and tokens change in step, so their effects cannot be told apart. Add runs of "
            "one size on different numbers of tokens"
        )
    return None


def _misfit(constants: np.ndarray, logs: Float[np.ndarray, "3 run"]) -> tuple[float, np.ndarray]:
    """The Huber loss on log loss, and its gradient. It is divided by δ, or descent stops early."""
    floor, a, b, alpha, beta = constants
    by_size, by_tokens = np.exp(-alpha * logs[0]), np.exp(-beta * logs[1])
    predicted = floor + a * by_size + b * by_tokens
    miss = np.log(predicted) - logs[2]
    slope = np.clip(miss / HUBER, -1, 1)
    pull = slope / predicted
    gradient = [
        pull.sum(),
        pull @ by_size,
        pull @ by_tokens,
        -a * pull @ (logs[0] * by_size),
        -b * pull @ (logs[1] * by_tokens),
    ]
    return slope @ (miss - slope * HUBER / 2), np.array(gradient)


def _descend(start: np.ndarray, logs: Float[np.ndarray, "3 run"]) -> np.ndarray:
    bounds = [(0, None), (1e-9, None), (1e-9, None), EXPONENTS, EXPONENTS]
    options = {"ftol": 1e-10, "gtol": 1e-6, "maxiter": 500}
    return minimize(_misfit, start, logs, "L-BFGS-B", jac=True, bounds=bounds, options=options).x


def _starts(logs: Float[np.ndarray, "3 run"]) -> list[np.ndarray]:
    """Once the exponents are chosen, the other three constants are a linear problem."""
    starts = []
    for alpha, beta in product([0.1, 0.3, 0.6, 1.2], repeat=2):
        terms = np.exp([0 * logs[0], -alpha * logs[0], -beta * logs[1]] - logs[2])
        starts.append(np.array([*nnls(terms.T, np.ones(logs.shape[1]))[0], alpha, beta]))
    return starts


def _cautions(runs: list[Run], error: float, lacks_floor: bool) -> list[str]:
    notes = []
    if repeated := sum((run.passes or 0) > FRESH_PASSES for run in runs):
        notes.append(
            f"{repeated} of the {len(runs)} runs read their text more than {FRESH_PASSES} times. "
            "Repeated text teaches less than new text, so it bends this law."
        )
    if error > POOR_FIT:
        notes.append(f"The law misses a typical run by {error:.1%}, so it describes them poorly.")
    if lacks_floor:
        notes.append("These runs are too far above the floor to show where it is: E may be 0.")
    return notes

"""Is a difference more than the luck of the seeds?"""

import math

import numpy as np
from scipy.special import stdtrit

from tokenglass.results.comparison import Trial, Variant, Verdict


def judged(name: str, params: int, trials: list[Trial], baseline: list[Trial]) -> Variant:
    """Runs of one seed share their batches, so they are compared in pairs: a paired t-test."""
    ends = np.array([trial.held_out[-1] for trial in trials])
    gaps = ends - [trial.held_out[-1] for trial in baseline[: len(trials)]]
    count = len(trials)
    spread = margin = math.nan
    if count > 1:
        spread = ends.std(ddof=1)
        margin = stdtrit(count - 1, 0.975) * gaps.std(ddof=1) / math.sqrt(count)

    verdict: Verdict
    if np.isnan(ends).any():
        verdict = "diverged"
    elif trials is baseline:
        verdict = "baseline"
    elif np.isnan(gaps).any() or count == 1:
        verdict = "untested"
    elif abs(gaps.mean()) <= margin:
        verdict = "within the spread"
    else:
        verdict = "worse" if gaps.mean() > 0 else "better"
    return Variant(
        name=name,
        params=params,
        train_bits_per_char=float(np.mean([trial.train[-1] for trial in trials])),
        val_bits_per_char=float(ends.mean()),
        spread=float(spread),
        difference=float(gaps.mean()),
        margin=float(margin),
        verdict=verdict,
        trials=list(trials),
    )

"""Differences between arms that last for hours or a day, and so are finer than the model's periods.

Each arm's ratio to its fitted mean is 1 plus an AR(1) process over the steps. Only its first two moments are
used, so the precision of all the arms together is one tridiagonal matrix.
"""

import itertools

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded, solve_banded

from nsbench._common.types import Floats, Rng
from nsbench._evaluate.grouping import ratio

_SPREADS = 0.02 * 1.4 ** np.arange(12)
_CORRELATIONS = (0, 0.3, 0.6, 0.8, 0.9, 0.97)  # Between neighbouring steps.
_EVIDENCE = 5  # In log-likelihood.


def short_lived_factors(total: Floats, fitted: Floats, rate: float, count: int, rng: Rng) -> Floats | None:
    """Plausible ratios, [draw, arm, step], or None if the totals scatter no more than chance explains.

    `total` and `fitted` are [arm, step]. What all arms share in a step is left out.
    """
    expected = fitted * ratio(total.sum(axis=0), fitted.sum(axis=0))
    rest = 1 - ratio(expected, expected.sum(axis=0))
    slope, information = (
        ratio(part, (rest > 1e-6) * rest * (1 - rate)) for part in (total - expected, expected)
    )

    def evidence(prior: tuple[float, float]) -> float:
        before, after = (_root_of_precision(*prior, each) for each in (0 * information, information))
        fit = slope.ravel() @ cho_solve_banded((after, False), slope.ravel())
        return float(fit / 2 + np.log(before[1] / after[1]).sum())

    best = max(itertools.product(_SPREADS, _CORRELATIONS), key=evidence)
    # Sums of few rewards have heavy tails, which would pass for evidence.
    kurtosis = ratio(expected.sum(), (expected**2).sum())
    if evidence(best) < _EVIDENCE * (1 + kurtosis / 2):
        return None
    root = _root_of_precision(*best, information)
    errors = solve_banded((0, 1), root, rng.standard_normal((slope.size, count))).T
    ratios = np.maximum(1 + cho_solve_banded((root, False), slope.ravel()) + errors, 0)
    return ratios.reshape(count, *total.shape)


def _root_of_precision(spread: float, correlation: float, information: Floats) -> Floats:
    """The upper Cholesky factor, in banded form, with the arms laid end to end."""
    scale = 1 / (spread**2 * (1 - correlation**2))
    above, diagonal = np.full(information.shape, -correlation * scale), information + scale
    above[:, 0] = 0
    diagonal[:, 1:-1] += correlation**2 * scale
    return cholesky_banded([above.ravel(), diagonal.ravel()])

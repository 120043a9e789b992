"""Whether a column can be each row's chance of showing its own arm."""

import numpy as np

from nsbench._common.types import Floats
from nsbench._common.wording import quoted
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.lifetimes import inner_steps

_IMPOSSIBLE = 1e-3  # A bound on the chance that any row would have so small a propensity.
_TOLERANCE, _ERRORS = 0.15, 4


def why_impossible(history: LogHistory, propensity: Floats) -> str:
    """Over one arm's rows, 1/p sums to all the traffic that it could have had. Empty if that holds."""
    arm, trials = history.rows.arm, history.rows.trials
    traffic, live = history.timeline.traffic, history.timeline.live
    if propensity.min() * traffic.sum() * len(history.arms) < _IMPOSSIBLE:
        return (
            f"an arm with a chance of {propensity.min():.3g} would not be shown in {traffic.sum():,} trials"
        )
    implied = np.bincount(arm, trials / propensity)
    error = np.sqrt(np.bincount(arm, trials * (1 - propensity) / propensity**2))
    most, least = traffic @ live, traffic @ (inner_steps(live) & (history.by_step(trials) > 0))
    outside = np.maximum(implied - most * (1 + _TOLERANCE), least * (1 - _TOLERANCE) - implied)
    misfit = outside - _ERRORS * error
    if misfit[worst := misfit.argmax()] <= 0:
        return ""
    return (
        f"those of {quoted(history.arms[worst])} imply {implied[worst]:,.0f} trials in all, "
        f"and the log has {most[worst]:,} while it was live"
    )

"""Whether a journal's lists of live arms, which may differ by visitor, can be played in its worlds."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.special import kl_div, ndtri

from nsbench._common.types import Floats, Ints
from nsbench._common.wording import quoted
from nsbench._evaluate.grouping import numbered, ratio
from nsbench._evaluate.log.from_journal import Served
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.strata import strata_of

_OFTEN, _MUCH = 0.05, 0.1  # Shares of the rows, and of a total.
_FALSE_ALARM, _STRATUM = 0.001, 200
_ARRIVING_AND_LEAVING = 2  # Changes in whether an arm is live.
_FIX = "Give each audience its own Bandit, or evaluate one audience's rows of its log()."


def reasons_from_live_arms(history: LogHistory, served: Served) -> Iterator[str]:
    if (arm := _arm_with_its_own_audience(served)) is not None:
        yield (
            f"the visitors who were offered {quoted(arm)} respond unlike the others to the same arms. "
            f"That misleads a policy that cannot tell them apart, and no simulation here shows it. {_FIX}"
        )
    rows, timeline = history.rows, history.timeline
    assert rows.live is not None
    changes_often = np.count_nonzero(np.diff(rows.live)) > _OFTEN * len(rows.live)
    offered = timeline.traffic @ timeline.live.sum(axis=1)
    if changes_often and offered > (1 + _MUCH) * served.n_live[rows.row].sum():
        yield f"the live arms differed from one visitor to the next in too many ways to simulate. {_FIX}"


def _arm_with_its_own_audience(served: Served) -> str | None:
    """A cell is the choices of one arm in one stratum of time. Rewards are compared only within cells."""
    rows = served.rows
    stratum = strata_of(np.arange(len(rows.arm), dtype=float), rows.trials, False, _STRATUM)
    cell = numbered(stratum, rows.arm)
    is_compared = _comes_and_goes(served, stratum)[stratum[np.unique(cell, return_index=True)[1]]]

    def sum_where_offered(values: Floats) -> csr_array:
        return (csr_array((values, (cell, rows.live))) @ served.live_arms).multiply(is_compared)

    # If m of a cell's n rows were offered the arm, their sum has m (1 - m / n) times the variance of one.
    offered, size = sum_where_offered(np.ones(len(cell))), np.bincount(cell)
    weight = offered - offered.multiply(sum_where_offered(1 / size[cell]))

    def z_scores(reward: Floats) -> Floats:
        """For each arm, how far the rewards where it was offered are from their cells' means, if far."""
        mean = np.bincount(cell, reward) / size
        residual = reward - mean[cell]
        excess = np.abs(sum_where_offered(residual).sum(axis=0))
        variance = ratio(np.bincount(cell, residual**2), size - 1) @ weight
        is_large = (variance > 0) & (excess > _MUCH * (np.abs(mean) @ weight))
        return np.where(is_large, _poisson_z(excess, variance, residual), 0)

    # A few large orders can hide a difference in how often the visitors respond.
    z = np.maximum(z_scores(rows.reward), z_scores(rows.rewarded))
    return served.arms[z.argmax()] if z.max() > -ndtri(_FALSE_ALARM / 2 / len(z)) else None


def _comes_and_goes(served: Served, stratum: Ints) -> csr_array:
    """[stratum, arm]. Where an arm only arrives or leaves, a change of rates would pass for an audience."""
    live, live_arms = served.rows.live, served.live_arms
    assert live is not None
    last = np.flatnonzero(np.diff(live))
    changes = abs(live_arms[live[last + 1]] - live_arms[live[last]])
    in_stratum = csr_array(
        (np.ones(len(last)), (stratum[last], np.arange(len(last)))), (stratum.max() + 1, len(last))
    )
    return in_stratum @ changes > _ARRIVING_AND_LEAVING


def _poisson_z(excess: Floats, variance: Floats, residual: Floats) -> Floats:
    """Rare rewards are skewed, so the tail is that of a Poisson count of rewards of their usual size."""
    unit = ratio((np.abs(residual) ** 3).sum(), (residual**2).sum())
    expected = ratio(variance, unit**2)
    return np.sqrt(2 * kl_div(expected + ratio(excess, unit), expected).clip(0))

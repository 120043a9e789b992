"""Whether a journal's lists of live arms, which may differ by visitor, can be played in its worlds."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from nsbench._common.wording import quoted
from nsbench._evaluate.grouping import group_sums, numbered, ratio
from nsbench._evaluate.log.from_journal import Served
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.strata import strata_of

_OFTEN, _MUCH = 0.05, 0.1  # Shares of the rows, and of a total.
_FALSE_ALARM, _REWARDS_EXPECTED, _STRATUM = 0.001, 10, 200
_FEW_CHANGES, _UNCAPPED = 2, 0.9  # Of the live arms in a stratum, and a share of the rewards that are not 0.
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
    """Rewards are set against those of the same chosen arm at the same time, as in Mantel's (1963) test."""
    rows = served.rows
    assert rows.live is not None
    stratum = strata_of(np.arange(len(rows.arm), dtype=float), rows.trials, False, _STRATUM)
    # Where an arm merely arrives or leaves, a change in the rates would pass for an audience.
    is_mixed = group_sums(stratum, np.diff(rows.live, prepend=rows.live[0]) != 0) > _FEW_CHANGES
    cap = np.quantile(np.abs(rows.reward[rows.reward != 0]), _UNCAPPED)  # One large order is no audience.
    reward, cell = rows.reward.clip(-cap, cap), numbered(stratum, rows.arm)
    size = np.bincount(cell)
    residual = is_mixed * (reward - group_sums(cell, reward) / size[cell])
    excess = np.bincount(rows.live, residual) @ served.live_arms
    # A cell compares only if some of its rows were offered the arm and some were not.
    offered = (csr_array((is_mixed * 1.0, (cell, rows.live))) @ served.live_arms).tocoo()
    compared = offered.data * (1 - offered.data / size[offered.row])
    spread = ratio(np.bincount(cell, residual**2), size - 1)[offered.row]
    information, variance = (np.bincount(offered.col, compared * by, len(excess)) for by in (1, spread))
    errors = np.abs(ratio(excess, np.sqrt(variance)))
    errors *= information * rows.rewarded.mean() >= _REWARDS_EXPECTED
    errors *= np.abs(excess) > _MUCH * information * abs(reward.mean())
    return served.arms[errors.argmax()] if errors.max() > -ndtri(_FALSE_ALARM / 2 / len(errors)) else None

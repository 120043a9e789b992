"""Whether a journal's lists of live arms, which may differ by visitor, can be played in its worlds."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from nsbench._common.wording import quoted
from nsbench._evaluate.grouping import group_sums, numbered, ratio
from nsbench._evaluate.log.from_journal import Served
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.strata import strata_of

_OFTEN, _MUCH = 0.05, 0.1  # Shares of the rows, and of a total.
_FALSE_ALARM, _REWARDS_EXPECTED, _STRATUM = 0.001, 10, 200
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
    """Rewards are set against those of the same chosen arm at the same time."""
    rows = served.rows
    assert rows.live is not None
    cell = numbered(strata_of(np.arange(len(rows.arm), dtype=float), rows.trials, False, _STRATUM), rows.arm)
    residual = rows.reward - group_sums(cell, rows.reward) / group_sums(cell, rows.trials)
    excess, count = (np.bincount(rows.live, part) @ served.live_arms for part in (residual, rows.trials))
    information = count * (1 - count / len(residual))
    errors = np.abs(ratio(excess, residual.std() * np.sqrt(information)))
    errors *= information * rows.rewarded.mean() >= _REWARDS_EXPECTED
    errors *= np.abs(excess) > _MUCH * information * abs(rows.reward.mean())
    return served.arms[errors.argmax()] if errors.max() > -ndtri(_FALSE_ALARM / 2 / len(errors)) else None

"""Logs whose counts are running totals for each arm, or for each arm and segment."""

import logging
from collections import Counter
from collections.abc import Callable

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats
from nsbench._common.wording import quoted

_log = logging.getLogger("nsbench")


def increments(
    rows: dict[str, Floats],
    series: list[np.ndarray],
    time: Floats | None,
    names: dict[str, str],
    arms: list[str],
    where: Callable[[int], str],
    left_out: Counter[str],
) -> dict[str, Floats]:
    """The rows that add trials, with what each adds. `names` are the columns', and `where` places a row.

    Rows with the same value in each of `series` belong to one running total.
    """
    order = np.lexsort(series if time is None else [time, *series])
    arm, trials, clicks = (rows[role][order] for role in ("arm", "trials", "reward"))
    follows = ~np.diff(np.array(series)[:, order], prepend=-1).any(axis=0)

    def added(totals: Floats) -> Floats:
        return np.where(follows, np.diff(totals, prepend=0), totals)

    def first(bad: np.ndarray) -> list[tuple[int, str, str]]:
        """The first `bad` row, if any: its index, its place and arm, and the place of the row before."""
        at = np.flatnonzero(bad)
        return [
            (i, f"{where(order[i])}: arm {quoted(arms[int(arm[i])])}", where(order[i - 1]))
            for i in at[np.argsort(order[at])[:1]]
        ]

    if time is not None:
        same_time = follows & (np.diff(time[order], prepend=np.nan) == 0)
        for _, row, before in first(same_time & ((added(trials) != 0) | (added(clicks) != 0))):
            raise UsageError(
                f"{row} has other totals at the same time in {before}. --cumulative needs one row for each "
                "arm and time: add up the rows of segments, or keep only the latest snapshot. "
                "evaluate keeps apart the segments that --context names."
            )
    for role, totals in (("trials", trials), ("reward", clicks)):
        for i, row, _ in first(added(totals) < 0):
            untimed_fix = "Give --time if the rows are out of order, correct the row"
            fix = untimed_fix if time is None else "Correct the row"
            raise UsageError(
                f"{row} falls from {totals[i - 1]:,.0f} to {totals[i]:,.0f} in column {quoted(names[role])}, "
                f"which a running total cannot. {fix} or, if each row stands alone, drop --cumulative."
            )
    for _, row, _ in first(added(clicks) > added(trials)):
        _log.warning(f"{row} gains more rewards than trials. Late rewards count for an arm's earlier trials.")
        misses = np.split(trials - clicks, np.flatnonzero(~follows)[1:])
        clicks = trials - np.concatenate([np.minimum.accumulate(part[::-1])[::-1] for part in misses])
    as_logged = np.argsort(order)
    rows = rows | {"trials": added(trials)[as_logged], "reward": added(clicks)[as_logged]}
    if (idle := rows["trials"] == 0).any():
        left_out["no new trials"] += int(idle.sum())
    return {name: values[~idle] for name, values in rows.items()}

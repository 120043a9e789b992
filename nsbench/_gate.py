"""Compares regrets with a baseline. docs/ci.md gives the rule and its reasons."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import stdtr

from nsbench._types import Floats

ROUNDING = 1e-12  # What writing a number out and reading it back can lose.
SMALLEST_MOVE = 0.05
SMALLEST_MOVE_OF_ONE_RUN = 0.2
STANDARD_ERRORS = 4
PAIRED_LEVEL = 1e-4  # Low, as a gate tests hundreds of cells.


def problems(ours: pd.DataFrame, baseline: pd.DataFrame, exact: bool) -> Iterator[str]:
    """A line for each cell of the baseline that is missing from `ours` or has moved."""
    found = _by_cell(ours)
    for (env, policy), before in _by_cell(baseline).items():
        after = found.get((env, policy))
        problem = (
            "missing" if after is None else _exactly(after, before) if exact else _roughly(after, before)
        )
        if problem:
            yield f"{policy} on {env}: {problem}"


def _by_cell(runs: pd.DataFrame) -> dict[tuple[str, ...], "pd.Series[float]"]:
    cells = runs.drop_duplicates(["env", "policy", "seed"]).groupby(["env", "policy"], sort=False)
    return {tuple(map(str, cell)): rows.set_index("seed")["regret"] for cell, rows in cells}


def _exactly(after: "pd.Series[float]", before: "pd.Series[float]") -> str:
    if len(absent := before.index.difference(after.index)):
        return f"missing {len(absent)} of {len(before)} runs, seed {absent[0]} first"
    after = after[before.index]
    moved = before.index[~np.isclose(after, before, rtol=ROUNDING, atol=0)]
    if not len(moved):
        return ""
    seed = moved[0]
    return f"{len(moved)} of {len(before)} runs moved, seed {seed} from {before[seed]} to {after[seed]}"


def _roughly(after: "pd.Series[float]", before: "pd.Series[float]") -> str:
    if len(after) < len(before):
        return f"missing {len(before) - len(after)} of {len(before)} runs"
    paired = bool(before.index.isin(after.index).all())
    new, old = (after[before.index] if paired else after).to_numpy(float), before.to_numpy(float)
    if not _has_moved(new, old, paired):
        return ""
    share = f" ({new.mean() / old.mean() - 1:+.0%})" if old.mean() else ""
    return f"mean regret moved from {old.mean():.6g} to {new.mean():.6g}{share}"


def _has_moved(new: Floats, old: Floats, paired: bool) -> bool:
    shift = abs(new.mean() - old.mean())
    if len(old) == 1:
        return bool(shift > SMALLEST_MOVE_OF_ONE_RUN * abs(old.mean()))
    if shift <= SMALLEST_MOVE * abs(old.mean()):
        return False
    if shift > STANDARD_ERRORS * math.sqrt(new.var(ddof=1) / len(new) + old.var(ddof=1) / len(old)):
        return True
    # Noise moves runs both ways. A change that moves them all alike shows even in a very noisy cell.
    positive = (new > 0) & (old > 0) if paired else None
    return positive is not None and (
        _is_one_way(new - old) or _is_one_way(np.log(new[positive] / old[positive]))
    )


def _is_one_way(changes: Floats) -> bool:
    if len(changes) < 2 or not changes.any():
        return False
    error = changes.std(ddof=1) / math.sqrt(len(changes))
    return bool(error == 0 or 2 * stdtr(len(changes) - 1, -abs(changes.mean()) / error) < PAIRED_LEVEL)

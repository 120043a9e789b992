"""What a Bandit shows of its journal."""

import json
from collections.abc import Iterable
from statistics import NormalDist

import numpy as np
import pandas as pd

from nsbench._common.student import ALPHA
from nsbench._store.journal import Arm, Journal

_LOG_COLUMNS = ["id", "time", "arm", "propensity", "reward", "late"]
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)


def log_table(journal: Journal) -> pd.DataFrame:
    table = journal.table()
    contexts = pd.DataFrame([*map(json.loads, table["context"])])
    renamed = {name: f"context.{name}" for name in _LOG_COLUMNS}
    return table[_LOG_COLUMNS].infer_objects().join(contexts.rename(columns=renamed))


def estimates_table(journal: Journal, arms: Iterable[Arm], since: int | None) -> pd.DataFrame:
    """The interval is Agresti and Coull's (1998), which adds z²/2 rewards at each end of their range."""
    totals = {arm: np.zeros(4) for arm in arms}
    for arm, *figures in journal.totals(since):
        totals[arm] = totals.get(arm, 0) + np.array(figures)
    choices, settled, sums, squares = np.array([*totals.values()]).reshape(-1, 4).T
    (low, high), added = journal.counted_range, _Z**2 / 2
    count = settled + 2 * added
    centre = (sums + added * (low + high)) / count
    reach = _Z * np.sqrt(((squares + added * (low**2 + high**2)) / count - centre**2) / count)
    columns = {
        "arm": [*totals],
        "choices": choices.astype(np.int64),
        "waiting": (choices - settled).astype(np.int64),
        "rate": sums / np.where(settled > 0, settled, np.nan),
        "rate_low": np.where(settled > 0, np.maximum(centre - reach, low), low),
        "rate_high": np.where(settled > 0, np.minimum(centre + reach, high), high),
    }
    return pd.DataFrame(columns)

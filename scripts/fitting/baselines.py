"""Tries obvious settings for the baselines of the UEP paper whose settings are not evident.

    python scripts/fitting/baselines.py [POLICY ...]

Prints, for each policy, the settings closest to the paper's Table 4: one setting for all five
environments, on seeds that `nsbench reproduce` does not use. conf/experiment/uep_baselines.yaml holds
the first of each.
"""

import sys
import tempfile
from typing import Any

import numpy as np
import pandas as pd

import nsbench
from nsbench._common.errors import unknown
from nsbench._reproduce.published import compare, read_published

SEEDS = range(1000, 1025)
SHOWN = 3
ROOT_2 = 2**0.5
SCOPES, CLOCKS = ["per_arm", "global"], ["round", "memory"]
CANDIDATES: dict[str, dict[str, list[Any]]] = {
    "variance_ucb": {
        "zeta": [0.5, 1.0, 1.2, 2.0],
        "c": [1 / 9, 0.2, 1 / 3, 0.5, 1.0],
        "variance_floor": [0.0, 0.05, 0.1, 0.25],
    },
    "epsilon_greedy": {"epsilon": [0.01, 0.02, 0.05, 0.1, 0.2], "try_all_first": [True, False]},
    # With next to no initial pulls, the first reward replaces the initial value: a plain sample average.
    "optimistic_init": {"initial": [1.0, 2.0, 5.0, 10.0], "initial_pulls": [1.0, 2.0, 5.0, 10.0]},
    "change_point_ucb": {
        "alpha": [0.5, 1.0, ROOT_2],
        "window": [20, 30, 50, 100],
        "threshold": [0.1, 0.15, 0.2, 0.3],
        "restart": SCOPES,
        "clock": CLOCKS,
    },
    "cusum_ucb": {
        "alpha": [1.0, ROOT_2],
        "warm_up": [10, 20, 30, 50],
        "tolerance": [0.05, 0.1],
        "threshold": [1.0, 2.0, 5.0],
        "restart": SCOPES,
        "clock": CLOCKS,
        "explore": [0.0],
    },
    "adaptive_window_ucb": {
        "alpha": [1.0, ROOT_2, 2.0],
        "delta": [0.002, 0.05, 0.1, 0.5],
        "restart": SCOPES,
        "clock": CLOCKS,
    },
    "ads_kl_ucb": {"c": [0.0, 3.0], "delta": [1e-15, 1e-9, 1e-6, 0.001, 0.05], "clock": CLOCKS},
    # The published rows of these equal uniform play. They are tried to show that no setting gives that,
    # and keep their defaults: the closest setting would only be the worst.
    "adaptive_greedy": {"c": [1.0, 1.25, 1.5, 2.0]},
    "ads_ts": {"delta": [0.001, 0.01, 0.1]},
    "adr_ts": {"delta": [0.001, 0.01, 0.1]},
}


def closest(policy: str, published: pd.DataFrame) -> pd.DataFrame:
    """A row per setting: most matching cells first, then the least mean |ln(ours / published)|."""
    target = published[published["policy"] == policy].drop(columns="policy")
    with tempfile.TemporaryDirectory() as out:
        entry = {policy: {"sweep": CANDIDATES[policy]}}
        summary = nsbench.run(
            list(target["env"]), entry, seed=SEEDS, curve_points=1, n_jobs=1, out=out
        ).summary
    cells = compare(target.merge(summary[["policy"]].drop_duplicates(), how="cross"), summary)
    cells["distance"] = np.log(cells["ours"] / cells["published"]).abs()
    settings = cells.groupby("policy").agg(matches=("match", "sum"), distance=("distance", "mean"))
    means = cells.pivot(index="policy", columns="env", values="ours")[list(target["env"])].round(1)
    return settings.join(means).sort_values(["matches", "distance"], ascending=[False, True])


def main(policies: list[str]) -> None:
    for policy in set(policies) - set(CANDIDATES):
        sys.exit(str(unknown("policy", policy, CANDIDATES)))
    published = read_published("uep").query("table == '4'")
    for policy in policies or CANDIDATES:
        settings = closest(policy, published)
        means = published.loc[published["policy"] == policy, "mean"].tolist()
        print(f"{policy}: {len(settings)} settings; published {means}")
        print(settings.head(SHOWN).rename_axis(None).round(3).to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

"""How often `nsbench evaluate --context` is right that choosing by segment would pay.

Usage: .venv/bin/python scripts/benchmarks/segments.py [LOGS] [FIRST_SEED]    (about 15 CPU minutes)

Each kind makes a log, and the true mean of every arm for each of its rows. docs/evidence/evaluate.md has the
results.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from evaluate import evaluated
from made_up_logs import START, arrivals, visits

from nsbench._common.types import Floats, Rng
from nsbench._data.datasets import BUNDLED
from nsbench._data.logs.log_format import LogFormat
from nsbench._evaluate.command import Evaluation
from nsbench._evaluate.simulation.plan import SHIP, SHIP_BY_SEGMENT

VISITS, DAYS = 30_000, 14
BASES, LEADS = np.array([0.02, 0.05, 0.12]), np.array([1.0, 1.15, 0.9])
CROSSED = 1 + 0.4 * np.eye(3)  # Each segment has a favourite.


class Case(NamedTuple):
    log: pd.DataFrame
    means: Floats  # [row, arm]
    options: dict[str, Any] = {}  # noqa: RUF012


def shop(rng: Rng, rates: Floats, splits: Any = 1 / 3, late_share: float = 0.0) -> Case:
    """`rates` and `splits` are [segment, arm]. By the end, the last segment takes `late_share` of all."""
    day, segment = arrivals(rng, VISITS, DAYS), rng.choice(3, VISITS, p=[0.5, 0.3, 0.2])
    segment[rng.random(VISITS) < late_share * day / DAYS] = 2
    arm = (rng.random((VISITS, 1)) > np.broadcast_to(splits, rates.shape).cumsum(axis=1)[segment, :-1]).sum(1)
    means = rates[segment] * (1 + 0.3 * np.sin(2 * np.pi * day))[:, None]
    return Case(visits(rng, day, arm, means[np.arange(VISITS), arm], device=segment), means)


def swapping_arms(rng: Rng) -> Case:
    """The lead changes hands halfway, in every segment, as the last segment grows."""
    day, segment = arrivals(rng, VISITS, DAYS), rng.choice(2, VISITS)
    segment[rng.random(VISITS) < (day / DAYS) ** 2] = 2
    means = (BASES[::-1] + 0.05)[segment, None] * np.where(day[:, None] < DAYS / 2, [1.5, 1], [1, 1.5])
    arm = rng.integers(2, size=VISITS)
    return Case(visits(rng, day, arm, means[np.arange(VISITS), arm], device=segment), means)


def with_country(rng: Rng, case: Case) -> Case:
    country = rng.choice(list("ABCDEFGH"), len(case.log), p=np.arange(8, 0, -1) / 36)
    return Case(case.log.assign(country=country), case.means, {"context": ("device", "country")})


def with_prices(rng: Rng, case: Case) -> Case:
    prices = np.array([20.0, 80.0, 35.0])[case.log["device"]]
    orders = (case.log["reward"] * prices * rng.lognormal(-0.5, 1, len(prices))).round(2)
    return Case(case.log.assign(reward=orders), case.means * prices[:, None])


def scattered_totals(rng: Rng) -> Case:
    day, segment, arm = np.indices((28, 3, 3)).reshape(3, -1)
    clicks = rng.binomial(3000, BASES[segment] * rng.lognormal(0, 0.25, len(day)))
    columns = {"arm": arm, "device": segment, "trials": 3000, "reward": clicks}
    log = pd.DataFrame({"time": START + pd.to_timedelta(day, "D"), **columns})
    return Case(log, np.outer(BASES[segment], np.ones(3)), {"trials": "trials"})


def small_stores(rng: Rng) -> Case:
    segment, arm = np.indices((8, 2)).reshape(2, -1)
    means = np.where(segment[:, None] % 2 == np.arange(2), 0.11, 0.08)
    clicks = rng.binomial(300, means[np.arange(len(arm)), arm])
    log = pd.DataFrame({"arm": arm, "device": segment, "trials": 300, "reward": clicks})
    return Case(log, means, {"trials": "trials", "time": None})


def returning_visitors(rng: Rng) -> Case:
    visitor = rng.choice(1500, VISITS)
    segment, arm, keenness = rng.choice(3, 1500)[visitor], visitor % 3, rng.gamma(1, 1, 1500)[visitor]
    day = arrivals(rng, VISITS, DAYS)
    log = visits(rng, day, arm, BASES[segment] * keenness, device=segment, visitor=visitor)
    return Case(log, np.outer(BASES[segment], np.ones(3)), {"unit": "visitor"})


def smog(rng: Rng, shuffled: bool) -> Case:
    """Random guesses of the air's class, with the wind as the segment. Shuffled, the wind says nothing."""
    rows = pd.read_csv(BUNDLED / "context_smog.csv.gz")
    labels, arm = pd.factorize(rows["air"])[0], rng.integers(3, size=len(rows))
    wind = rng.permutation(rows["wind"]) if shuffled else rows["wind"]
    log = pd.DataFrame({"time": rows["time"], "arm": arm, "reward": 1 * (arm == labels), "device": wind})
    return Case(log, np.eye(3)[labels])


UNEVEN = 0.1 + 0.7 * np.eye(3)[::-1]
NO_GAIN: dict[str, Callable[[Rng], Case]] = {
    "equal arms": lambda rng: shop(rng, np.outer(BASES, np.ones(3))),
    "the same ratios": lambda rng: shop(rng, np.outer(BASES, LEADS)),
    "the same differences": lambda rng: shop(rng, BASES[:, None] + [0, 0.01, -0.005]),
    "a lead in one segment, and ties": lambda rng: shop(rng, BASES[:, None] * (1 + np.diag([0, 0, 0.5]))),
    "a split that follows the segment": lambda rng: shop(rng, np.outer(BASES, np.ones(3)), UNEVEN),
    "a mix of segments that drifts": lambda rng: shop(rng, np.outer(BASES, LEADS), late_share=0.8),
    "arms that swap as the mix drifts": swapping_arms,
    "a best arm with 2% of the traffic": lambda rng: shop(
        rng, BASES[:, None] * (CROSSED * [1, 1, 0] + [0, 0, 2]), [0.49, 0.49, 0.02]
    ),
    "24 segments": lambda rng: with_country(rng, shop(rng, np.outer(BASES, np.ones(3)))),
    "revenue": lambda rng: with_prices(rng, shop(rng, np.outer(BASES, np.ones(3)))),
    "totals that scatter": scattered_totals,
    "returning visitors": returning_visitors,
    "smog, with the wind shuffled": lambda rng: smog(rng, True),
}
GAIN: dict[str, Callable[[Rng], Case]] = {
    "favourites": lambda rng: shop(rng, BASES[:, None] * CROSSED),
    "slight favourites": lambda rng: shop(rng, BASES[:, None] * CROSSED**0.4),
    "slight favourites, 8 small segments": small_stores,
    "favourites, an uneven split": lambda rng: shop(rng, BASES[:, None] * CROSSED, UNEVEN),
    "favourites, 24 segments": lambda rng: with_country(rng, shop(rng, BASES[:, None] * CROSSED)),
    "favourites, revenue": lambda rng: with_prices(rng, shop(rng, BASES[:, None] * CROSSED**2)),
    "smog, by the wind": lambda rng: smog(rng, False),
}


def trial(kind: str, seed: int) -> dict[str, Any]:
    case = (NO_GAIN | GAIN)[kind](np.random.default_rng(seed))
    form = LogFormat("arm", "reward", **{"time": "time", "context": ("device",)} | case.options)
    found = evaluated(case.log, form, policy="uniform", runs=2, **{"env.horizon": 5000})
    row: dict[str, Any] = {"kind": kind, "withheld": not isinstance(found, Evaluation), "said to pay": False}
    if not isinstance(found, Evaluation) or not found.segments:
        return row
    rows, arms = found.reading.history.rows, np.array(found.ranking.arms, int)
    earned = pd.DataFrame(case.means[rows.row][:, arms]).groupby(rows.segment).sum().to_numpy()
    if not found.segments.pays:
        most = earned.max(axis=1).sum() / earned.sum(axis=0).max() - 1
        row |= {
            "bound holds": float(most <= found.segments.most_gain + 1e-9),
            "bound": found.segments.most_gain,
        }
    else:
        chosen = sum(own[ranking.best] for own, ranking in zip(earned, found.segments.chosen, strict=True))
        truth = chosen / earned[:, found.ranking.best].sum() - 1
        gain = found.settings[0].lead(SHIP_BY_SEGMENT, SHIP)
        row |= {"said to pay": True, "truth": truth, "estimate": gain.middle}
        row["covers"] = float(gain.low <= truth <= gain.high)
    return row


if __name__ == "__main__":
    logs, first = (int(word) for word in [*sys.argv[1:], *["20", "0"][len(sys.argv) - 1 :]])
    trials = (joblib.delayed(trial)(kind, s) for kind in NO_GAIN | GAIN for s in range(first, first + logs))
    how = dict.fromkeys(["withheld", "said to pay", "covers", "bound holds"], "sum")
    how |= dict.fromkeys(["truth", "estimate", "bound"], "mean")
    print(pd.DataFrame(joblib.Parallel(-1)(trials)).groupby("kind", sort=False).agg(how).round(3).to_string())

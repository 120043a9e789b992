"""Made-up logs whose true means are known, for `evaluate.py`. A kind makes a Case from a seed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nsbench._common.types import Floats, Ints, Mask, Rng
from nsbench._data.datasets import BUNDLED

START = pd.Timestamp("2025-03-03")


@dataclass
class Truth:
    """The arms' means in each row of a table, which lasts for `rounds`. They owe nothing to the model."""

    chances: Floats
    rounds: Ints
    live: Mask | bool = True
    prices: Floats | float = 1.0
    order_sizes: Callable[[Rng, tuple[int, ...]], Floats] | None = None  # Multiples of the price.

    @property
    def means(self) -> Floats:
        return np.where(self.live, self.chances * self.prices, np.nan)


@dataclass
class Case:
    """A log has `time`, `arm` and `reward`, and `trials` if it holds totals. Arms are numbers."""

    log: pd.DataFrame
    truth: Truth | None = None  # None if the arms are the same.
    needs: dict[str, Any] = field(default_factory=dict)  # Options that a user might not think of.
    best_arm: int | None = None


KINDS: dict[str, Callable[[int], Case]] = {}


def kind(make: Callable[[Rng], Case]) -> Callable[[Rng], Case]:
    KINDS[make.__name__] = lambda seed: make(np.random.default_rng(seed))
    return make


def totals(rng: Rng, trials: Any, rates: Floats, step: str = "D") -> pd.DataFrame:
    """From tables of times by arms."""
    trials = np.broadcast_to(trials, rates.shape).astype(int)
    times, arms = np.indices(rates.shape).reshape(2, -1)
    columns = {"arm": arms, "trials": trials.ravel(), "reward": rng.binomial(trials, rates).ravel()}
    return pd.DataFrame({"time": pd.date_range(START, periods=len(rates), freq=step)[times], **columns})


def from_totals(rng: Rng, trials: Any, rates: Floats, step: str = "D", best_arm: int | None = None) -> Case:
    """An arm with no trials is absent."""
    trials = np.broadcast_to(trials, rates.shape).astype(int)
    return Case(totals(rng, trials, rates, step), Truth(rates, trials.sum(axis=1), trials > 0), {}, best_arm)


def arrivals(rng: Rng, count: int, days: float) -> Floats:
    return np.sort(rng.uniform(0, days, count))


def visits(rng: Rng, day: Floats, arm: Any, rates: Any, **columns: Any) -> pd.DataFrame:
    time, clicks = (START + pd.to_timedelta(day, "D")).round("s"), 1 * (rng.random(len(day)) < rates)
    return pd.DataFrame({"time": time, "arm": 1 * arm, "reward": clicks, **columns})


def thompson_by_batch(rng: Rng, rates: Floats, live: Mask, size: int) -> tuple[Ints, Ints]:
    """The arms and clicks of a bandit that learns after each batch, which is a row of the tables."""
    counts, arms, clicks = np.ones((2, rates.shape[1])), [], []
    for batch_rates, batch_live in zip(rates, live, strict=True):
        draws = rng.beta(counts[1, batch_live], counts[0, batch_live], (size, batch_live.sum()))
        arms.append(np.flatnonzero(batch_live)[draws.argmax(axis=1)])
        clicks.append(1 * (rng.random(size) < batch_rates[arms[-1]]))
        np.add.at(counts, (clicks[-1], arms[-1]), 1)
    return np.concatenate(arms), np.concatenate(clicks)


# Even splits on a shop's traffic.

_SHOPS = ("none", "fixed", "turnover", "revenue")


def shop(name: str, seed: int) -> Case:
    """Visitors over 2 to 6 weeks, whose number and whose keenness both follow the days of the week."""
    rng = np.random.default_rng([_SHOPS.index(name), seed])
    rounds, days = round(8000 * 5 ** rng.random()), rng.integers(14, 43)
    has_turnover = name == "turnover" or (name == "none" and seed % 2)
    n_arms = rng.integers(6, 17) if has_turnover else rng.integers(2, 13)
    traffic = 1 + 0.4 * np.sin(np.arange(days) * 2 * np.pi / 7)
    day = np.sort(rng.choice(days, rounds, p=traffic / traffic.sum()) + rng.random(rounds))
    when = day[:, None] / days
    keenness = np.exp(rng.uniform(0, 0.25) * np.cos(when * days * 2 * np.pi / 7) + rng.normal(0, 0.3) * when)
    appeal, live = np.ones((rounds, n_arms)), np.ones((rounds, n_arms), bool)
    if name != "none":
        appeal *= _differences(n_arms, rng)
    if has_turnover:
        live, age = _lifetimes(when, n_arms, rng)
        appeal *= _drift(when, age, rng) if name == "turnover" else 1
    truth = Truth(np.minimum(rng.uniform(0.025, 0.11) * keenness * appeal, 0.9), np.ones(rounds, int), live)
    tail = rng.uniform(0.6, 1.5) if name == "revenue" else 0
    if tail:
        truth.prices = 40 * np.exp(rng.uniform(0, 0.35) * rng.standard_normal(n_arms))
        truth.order_sizes = lambda rng, shape: rng.lognormal(-(tail**2) / 2, tail, shape)

    rng = np.random.default_rng(seed)
    arm, sizes = (
        (rng.random(live.shape) * live).argmax(axis=1),
        rng.lognormal(-(tail**2) / 2, tail, (rounds, 1)),
    )
    rewards = (rng.random((rounds, 1)) < truth.chances) * truth.prices * sizes
    time = START + pd.to_timedelta(day, unit="D").floor("s")
    log = pd.DataFrame({"time": time, "arm": arm, "reward": rewards[np.arange(rounds), arm]})
    if not tail and seed % 3 == 0:  # Exported as daily totals.
        by_day = log.groupby([log["time"].dt.floor("D"), "arm"])["reward"]
        log = by_day.agg(reward="sum", trials="size").astype(int).reset_index()
    return Case(log, None if name == "none" else truth)


KINDS |= {name: lambda seed, name=name: shop(name, seed) for name in _SHOPS}


def _differences(n_arms: int, rng: Rng) -> Floats:
    """A lone winner, or a spread."""
    if rng.random() < 0.35:
        return np.where(np.arange(n_arms) == rng.integers(n_arms), rng.uniform(1.2, 2.4), 1)
    return np.exp(rng.uniform(0.1, 0.6) * rng.standard_normal(n_arms))


def _lifetimes(when: Floats, n_arms: int, rng: Rng) -> tuple[Mask, Floats]:
    """Launches are staggered, so that some arms are always live."""
    life = rng.uniform(0.4, 0.7, n_arms)
    age = when - (np.linspace(-0.25, 0.8, n_arms) + rng.uniform(-0.03, 0.03, n_arms))
    return (age >= 0) & (age < life), np.maximum(age, 0)


def _drift(when: Floats, age: Floats, rng: Rng) -> Floats:
    """Arms wear out, each at its own pace, and some jump once."""
    n_arms = age.shape[1]
    wear = 0.5 + np.exp(-age / rng.uniform(0.1, 0.8, n_arms))
    jumps = rng.normal(0, 0.5, n_arms) * (rng.random(n_arms) < 0.3)
    return wear * np.exp(jumps * (when > rng.random(n_arms)))


# The arms are the same in these, and seem not to be.


@kind
def many_thin(rng: Rng) -> Case:
    return Case(totals(rng, 10, np.full((14, 300), 0.01)))


@kind
def weekend_split(rng: Rng) -> Case:
    is_weekend = np.arange(182)[:, None] % 7 >= 5
    return Case(totals(rng, np.where(is_weekend, [100, 900], 500), np.where(is_weekend, [0.06, 0.06], 0.02)))


@kind
def evening_split(rng: Rng) -> Case:
    day = arrivals(rng, 60_000, 56)
    is_evening = day % 1 >= 0.75
    arm = rng.random(len(day)) < np.where(is_evening, 0.8, 0.4)
    return Case(visits(rng, day, arm, np.where(is_evening, 0.09, 0.03)))


@kind
def ramp(rng: Rng) -> Case:
    share = np.linspace(0.05, 0.95, 28)
    rates = np.linspace([0.02, 0.02], [0.07, 0.07], 28)
    return Case(totals(rng, 2000 * np.column_stack([1 - share, share]), rates), needs={"time": "time"})


@kind
def repeat_visitors(rng: Rng) -> Case:
    day, frequency = arrivals(rng, 40_000, 28), rng.pareto(1.2, 3000) + 1
    user = rng.choice(3000, len(day), p=frequency / frequency.sum())
    log = visits(rng, day, rng.integers(3, size=3000)[user], rng.beta(0.3, 4, 3000)[user], user_id=user)
    return Case(log, needs={"unit": "user_id"})


@kind
def running_totals(rng: Rng) -> Case:
    log = totals(rng, 1500, np.full((21, 3), 0.04))
    return Case(log.assign(**log.groupby("arm")[["trials", "reward"]].cumsum()), needs={"cumulative": True})


@kind
def wrong_propensity(rng: Rng) -> Case:
    """The column is the chance of arm 1, and not of the row's own arm."""
    day = arrivals(rng, 30_000, 14)
    is_keen = rng.random(len(day)) < 0.5
    chance = np.where(is_keen, 0.8, 0.2)
    log = visits(rng, day, rng.random(len(day)) < chance, np.where(is_keen, 0.1, 0.02), p=chance)
    return Case(log, needs={"propensity": "p"})


# The arms differ in these.


@kind
def small_difference(rng: Rng) -> Case:
    return from_totals(rng, 10_000, np.tile([0.190, 0.182], (14, 1)), best_arm=0)


@kind
def daily_cycle(rng: Rng) -> Case:
    """Eight weeks of four counters' real shares of Melbourne's pedestrians."""
    shares = pd.read_csv(BUNDLED / "melbourne_hourly.csv", index_col="time", nrows=56 * 24)
    return from_totals(rng, 50, 0.3 * shares.drop(columns="traffic").to_numpy(), "h")


@kind
def paused(rng: Rng) -> Case:
    trials = np.full((28, 4), 1000)
    trials[3:25, 3] = 0
    return from_totals(rng, trials, np.tile([0.03, 0.03, 0.03, 0.05], (28, 1)), best_arm=3)


@kind
def refund(rng: Rng) -> Case:
    day, rates = arrivals(rng, 30_000, 28), np.array([0.04, 0.04, 0.07])
    arm = rng.integers(3, size=len(day))
    log = visits(rng, day, arm, rates[arm])
    log["reward"] = (log["reward"] * rng.gamma(4, 10, len(day))).round(2)
    log.loc[len(log) // 2, "reward"] = -500
    truth = Truth(rates[None], np.array([len(day)]), True, 40, lambda rng, shape: rng.gamma(4, 1 / 4, shape))
    return Case(log, truth, best_arm=2)


@kind
def from_a_bandit(rng: Rng) -> Case:
    """After eight hours, the worst arm is replaced by the best."""
    rates, live = np.tile([0.03, 0.05, 0.02, 0.09], (24, 1)), np.ones((24, 4), bool)
    live[:8, 3] = live[8:, 2] = False
    arm, clicks = thompson_by_batch(rng, rates, live, 500)
    return Case(
        visits(rng, arrivals(rng, len(arm), 1), arm, clicks), Truth(rates, np.full(24, 500), live), {}, 3
    )


@kind
def thin_spread(rng: Rng) -> Case:
    """From 100 to 1,000 arms, with 2 to 20 clicks each."""
    n_arms = round(100 * 10 ** rng.random())
    rates = 0.02 * rng.gamma(shape := rng.uniform(2, 10), 1 / shape, n_arms)
    return from_totals(rng, 10_000 // n_arms, np.tile(rates, (10, 1)))


@kind
def lone_winner(rng: Rng) -> Case:
    """One of 300 arms has 12% where the others have 1%, each in 140 trials."""
    rates = np.full((14, 300), 0.01)
    rates[:, 7] = 0.12
    return from_totals(rng, 10, rates, best_arm=7)


# These were devised after the method was fixed. The arms are the same in the first three.


@kind
def dayparts(rng: Rng) -> Case:
    """Three arms run in overlapping hours of the day, and visitors are keenest in the evening."""
    hour = np.arange(14 * 24)[:, None] % 24
    trials = 40 * ((hour - [0, 8, 16]) % 24 < 14)
    return Case(totals(rng, trials, np.tile(0.05 + 0.035 * np.cos((hour - 20) * np.pi / 12), 3), "h"))


@kind
def greedy_log(rng: Rng) -> Case:
    """Each day, nine visitors in ten get the best arm so far, while all rates fall."""
    trials, rates = np.full((21, 4), 500), np.linspace([0.08] * 4, [0.02] * 4, 21)
    clicks = rng.binomial(trials, rates)
    for day in range(1, len(trials)):
        trials[day] = 50 + 1800 * (np.arange(4) == (clicks[:day].sum(0) / trials[:day].sum(0)).argmax())
        clicks[day] = rng.binomial(trials[day], rates[day])
    return Case(totals(rng, trials, rates).assign(reward=clicks.ravel()))


@kind
def catalogue(rng: Rng) -> Case:
    """A thousand items with Zipf's traffic. A sale in the second week lifts all, and features other items."""
    views = 1 + 100 / np.arange(1, 1001)
    trials = rng.poisson(np.repeat([views, rng.permutation(views)], 5, axis=0))
    return Case(totals(rng, trials, np.repeat([0.04, 0.09], 5)[:, None] * np.ones(1000)))


@kind
def weekend_winner(rng: Rng) -> Case:
    """One arm is best from Monday to Friday, and another at weekends."""
    is_weekend = np.arange(42)[:, None] % 7 >= 5
    return from_totals(rng, 500, np.where(is_weekend, [0.03, 0.09, 0.04], [0.06, 0.03, 0.04]))


@kind
def novelty(rng: Rng) -> Case:
    """A new arm launches with twice the others' rate, and wears out to less than theirs."""
    age = np.arange(35) - 7
    rates = np.column_stack([np.full((35, 2), 0.05), 0.035 + 0.065 * np.exp(-np.maximum(age, 0) / 8)])
    return from_totals(rng, np.column_stack([np.full((35, 2), 600), 600 * (age >= 0)]), rates)


@kind
def loyal_visitors(rng: Rng) -> Case:
    """Visitors keep their arms and come about eight times each, and one arm lifts their rates by half."""
    day, lifts = arrivals(rng, 32_000, 21), np.array([1, 1, 1.5])
    frequency, arm_of, keenness = (
        rng.lognormal(0, 1.2, 4000),
        rng.integers(3, size=4000),
        rng.beta(1, 15, 4000),
    )
    user = rng.choice(4000, len(day), p=frequency / frequency.sum())
    log = visits(rng, day, arm_of[user], (keenness * lifts[arm_of])[user], user_id=user)
    return Case(log, Truth(lifts[None] / 16, np.array([len(day)])), {"unit": "user_id"}, best_arm=2)


@kind
def targeted(rng: Rng) -> Case:
    """Keen visitors mostly get the worse arm, which hides the better one. The propensities are right."""
    day, lifts = arrivals(rng, 30_000, 14), np.array([1, 1.4])
    is_keen = rng.random(len(day)) < 0.4
    chance = np.where(is_keen, 0.2, 0.7)
    arm = 1 * (rng.random(len(day)) < chance)
    propensity = np.where(arm, chance, 1 - chance)
    log = visits(rng, day, arm, np.where(is_keen, 0.1, 0.025) * lifts[arm], p=propensity)
    return Case(log, Truth(0.055 * lifts[None], np.array([len(day)])), {"propensity": "p"}, best_arm=1)

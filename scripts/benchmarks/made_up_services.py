"""Services with known rates, whose visitors meet an nsbench.Bandit. Rewards come late and out of order."""

import functools
import heapq
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import nsbench
from nsbench._data.datasets import BUNDLED

START = datetime(2025, 3, 3)


class Service(NamedTuple):
    # From the share of the run that is over and the visitor's device, to the live arms' rates.
    rates: Callable[[float, str], dict[str, float]]
    settings: dict[str, Any] = {}  # noqa: RUF012
    visitors: int = 20_000
    context: Callable[[str, np.random.Generator], Any] = lambda device, rng: None
    order: Callable[[np.random.Generator], float] = lambda rng: 1.0  # The reward of a success. Its mean is 1.


def turnover(time: float, device: str) -> dict[str, float]:
    first = int(time * 8)
    return {f"ad {k}": 0.02 + 0.015 * (k * 3 % 5) for k in range(first, first + 3)}


def audiences(time: float, device: str) -> dict[str, float]:
    """Phones click four times as much, and only they can have the app, which is no better."""
    return {"a": 0.12, "b": 0.12, "app": 0.12} if device == "phone" else {"a": 0.03, "b": 0.03}


def some_arms(time: float) -> list[str]:
    return np.random.default_rng(round(time * 1e9)).choice([*"abcdefgh"], 3, replace=False).tolist()


@functools.cache
def _footfall() -> list[dict[str, float]]:
    return pd.read_csv(BUNDLED / "melbourne_hourly.csv").drop(columns=["time", "traffic"]).to_dict("records")


def melbourne(time: float, device: str) -> dict[str, float]:
    """The series' first 56 hours, which is as long as 20,000 visitors take."""
    return _footfall()[int(time * 200_000 / 3600)]


def steady(time: float, device: str) -> dict[str, float]:
    return {"a": 0.03, "b": 0.05, "c": 0.08}


SERVICES = {
    "Steady rates": Service(steady),
    "The same, under thompson": Service(steady, {"policy": "thompson"}),
    "The same, with 3,000 visitors": Service(steady, visitors=3000),
    "The same, with 100,000 visitors and `explore=0.2`": Service(steady, {"explore": 0.2}, visitors=100_000),
    "Rates near 1%": Service(lambda time, device: {"a": 0.005, "b": 0.01, "c": 0.015}),
    "Rates near 90%": Service(lambda time, device: {"a": 0.85, "b": 0.9, "c": 0.97}),
    "Equal arms": Service(lambda time, device: dict.fromkeys("abc", 0.05)),
    "Equal arms, with rewards at once": Service(lambda time, device: dict.fromkeys("abc", 0.05), {"wait": 1}),
    "Equal arms that all fall": Service(lambda time, device: dict.fromkeys("abc", 0.12 - 0.1 * time)),
    "The best arm changes": Service(
        lambda time, device: (
            {"a": 0.1, "b": 0.05, "c": 0.02} if time < 0.5 else {"a": 0.02, "b": 0.05, "c": 0.1}
        )
    ),
    "Arms that come and go": Service(turnover),
    "An arm for phones only": Service(audiences),
    "Equal arms that all fall, 3 of 8 live at random": Service(
        lambda time, device: dict.fromkeys(some_arms(time), 0.12 - 0.1 * time)
    ),
    "Devices disagree": Service(
        lambda time, device: {"a": 0.12, "b": 0.04} if device == "phone" else {"a": 0.02, "b": 0.06},
        {"policy": "auto_context"},
        context=lambda device, rng: {"device": device},
    ),
    "Equal arms, and a number in the context": Service(
        lambda time, device: dict.fromkeys("ab", 0.12 if device == "phone" else 0.02),
        {"policy": "auto_context"},
        context=lambda device, rng: {"width": rng.normal(400 if device == "phone" else 1400, 100)},
    ),
    "Melbourne's real hourly rates": Service(melbourne, {"policy": "auto_context"}),
    "Revenue": Service(steady, {"reward_range": (0, 1000)}, order=lambda rng: rng.lognormal(-0.5, 1)),
}


class Truth(NamedTuple):
    chosen: np.ndarray  # For each choice, its arm's rate.
    even: np.ndarray  # The mean rate of its live arms.

    def uplift(self, choices: int) -> float:
        return self.chosen[:choices].sum() / self.even[:choices].sum() - 1


def serve(service: Service, path: Any, seed: int) -> Truth:
    """A visitor comes every 10 seconds. Only a success is reported, at a random time within the wait."""
    rng, on_the_way, chosen, even = np.random.default_rng(seed), [], [], []
    settings = {"wait": 600, "seed": seed} | service.settings
    with nsbench.Bandit(path, **settings) as bandit:
        for visitor in range(service.visitors):
            now, device = (
                START + timedelta(seconds=10 * visitor),
                "phone" if rng.random() < 0.5 else "desktop",
            )
            while on_the_way and on_the_way[0][0] <= now:
                time, id, reward = heapq.heappop(on_the_way)
                bandit.reward(id, reward, time)
            rates = service.rates(visitor / service.visitors, device)
            choice = bandit.choose(list(rates), now, service.context(device, rng))
            if rng.random() < rates[choice.arm]:
                time = now + timedelta(seconds=settings["wait"] * rng.random())
                heapq.heappush(on_the_way, (time, choice.id, service.order(rng)))
            chosen.append(rates[choice.arm])
            even.append(sum(rates.values()) / len(rates))
    return Truth(np.array(chosen), np.array(even))

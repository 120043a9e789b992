"""The ways in which arms may differ. A prior is a covariance of one arm's levels over the columns."""

import itertools
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints

# Each value with its prior weight. A spread of 0.1 is about ±10% of a rare click's rate, or of an amount.
_OFFSET_SPREADS = {0: 1, 0.01: 1, 0.03: 1, 0.06: 1.5, 0.12: 2, 0.2: 2, 0.35: 2, 0.6: 1, 1: 0.15, 1.8: 0.005}
_FINER = 4  # With no drift, each gap in that grid is cut in so many: many arms pin their spread down.
_DRIFT_SPREADS = {0: 12, 0.01: 1, 0.04: 1, 0.1: 1, 0.2: 1, 0.4: 0.7, 0.7: 0.2, 1.3: 0.01}
_MEMORIES = (0.03, 0.15, 0.7)  # The share of the log over which a drift's correlation falls to 1/e.
_JUMP_SPREADS = {0.15: 0.45, 0.4: 0.45, 0.9: 0.1}  # Of the levels before and after, which are unrelated.
_JUMP_CHANCE = 0.25

_CYCLE_SPREADS = {0.03: 1, 0.07: 1, 0.14: 1, 0.25: 1, 0.4: 0.7, 0.6: 0.4, 0.9: 0.2, 1.4: 0.05}
_CYCLE_CHANCE = 0.3
_SEGMENT_CHANCE = 0.99  # A test decides whether segments differ. The model says by how much they may.
_SMOOTH_HOURS, _ROUGH_HOURS = 4.5, 3.0  # Over which a daily pattern's correlation falls to 1/e.
_MOST_CYCLE_TERMS = 96


class Prior(NamedTuple):
    root: Floats  # R, such that R·Rᵀ is the covariance.
    spread: float
    weight: float


def drift_priors(n_periods: int) -> list[Prior]:
    """An offset, alone or with an Ornstein–Uhlenbeck drift; or one jump. The first has no spread."""
    periods, level = np.arange(n_periods), np.ones((n_periods, 1))
    spreads, weights = np.array(list(_OFFSET_SPREADS.items())).T
    grid = np.arange(0, len(spreads) - 0.99, 1 / _FINER)
    finer = (np.interp(grid, np.arange(len(spreads)), values) for values in (spreads, weights / _FINER))
    priors = [
        Prior(spread * level, spread, weight * _DRIFT_SPREADS[0])
        for spread, weight in zip(*finer, strict=True)
    ]
    if n_periods == 1:
        return priors
    for memory in _MEMORIES:
        path = np.linalg.cholesky(np.exp(-np.abs(periods[:, None] - periods) / (n_periods * memory)))
        priors += [
            Prior(
                np.hstack([offset * level, drift * path]), max(offset, drift), weight * _DRIFT_SPREADS[drift]
            )
            for drift, (offset, weight) in itertools.product(_DRIFT_SPREADS, _OFFSET_SPREADS.items())
            if drift
        ]
    each_jump = sum(prior.weight for prior in priors) * _JUMP_CHANCE / (1 - _JUMP_CHANCE) / (n_periods - 1)
    return priors + [
        Prior(spread * np.column_stack([periods < jump, periods >= jump]), spread, weight * each_jump)
        for (spread, weight), jump in itertools.product(_JUMP_SPREADS.items(), periods[1:])
    ]


def cycle_priors(hours: Ints) -> list[Prior]:
    """Patterns over these hours of a day, or of a week that starts on Monday. The first has no spread."""
    apart = np.abs(np.sin(np.pi * (hours[:, None] - hours) / 24)) * 24 / np.pi
    smooth, rough = np.exp(-((apart / _SMOOTH_HOURS) ** 2)), np.exp(-apart / _ROUGH_HOURS)
    same_day, same_part_of_week = (1.0 * (key[:, None] == key) for key in (hours // 24, hours >= 5 * 24))
    weekly = 0.6 * same_part_of_week + 0.4 * same_day
    shapes = [smooth, rough] * int(apart.max() > 0.5) + [weekly] * int(hours.max() >= 24)
    if len(shapes) == 3:
        shapes += [(smooth + weekly) / 2, 0.4 * rough + 0.4 * rough * weekly + 0.2 * weekly]
    return _none_or_one_of(shapes, len(hours), _CYCLE_CHANCE)


def segment_priors(groupings: list[Ints]) -> list[Prior]:
    """An effect for each segment, or mostly one for each value of a column. The first has no spread."""
    own, *by_column = (1.0 * (group[:, None] == group) for group in groupings)
    shapes = [own, *(0.9 * same + 0.1 * own for same in by_column)]
    return _none_or_one_of(shapes, len(own), _SEGMENT_CHANCE)


def _none_or_one_of(shapes: list[Floats], size: int, chance: float) -> list[Prior]:
    each = chance / max(len(shapes), 1) / sum(_CYCLE_SPREADS.values())
    return [Prior(np.zeros((size, 1)), 0.0, 1 - chance)] + [
        Prior(spread * root, spread, weight * each)
        for root, (spread, weight) in itertools.product(map(_root, shapes), _CYCLE_SPREADS.items())
    ]


def _root(covariance: Floats) -> Floats:
    """Of its largest terms."""
    values, vectors = (part[..., -_MOST_CYCLE_TERMS:] for part in np.linalg.eigh(covariance))
    kept = values > 1e-4 * values[-1]
    return vectors[:, kept] * np.sqrt(values[kept])

"""Picks what to do, by rules that the luck of the runs seldom changes."""

from collections.abc import Mapping

import pandas as pd

SURE = 0.9  # The share of the worlds in which an option must beat an even split.
# An earlier option is kept unless it loses over this share of the highest gain, and more than luck explains.
_SMALL_LOSS, _STANDARD_ERRORS = 0.03, 2.5
_LEAST_GAIN_OF_A_BANDIT = 0.1  # It is more to build and to watch than one arm.


def is_sure(uplifts: pd.Series) -> bool:
    return bool((uplifts > 0).mean() >= SURE)


def choose(options: Mapping[str, pd.Series], *shipping: str) -> str | None:
    """The first option that is about as good as the best. Each has its uplifts in the same worlds."""
    if not options:
        return None
    best = max(options.values(), key=lambda uplifts: uplifts.mean())

    def is_as_good(name: str) -> bool:
        loss, allowed = best - options[name], _LEAST_GAIN_OF_A_BANDIT if name in shipping else _SMALL_LOSS
        return bool(loss.mean() <= max(allowed * abs(best.mean()), _STANDARD_ERRORS * loss.sem()))

    return next(filter(is_as_good, options))

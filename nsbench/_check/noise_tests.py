"""Whether two samples of a cell differ by more than noise. docs/explanation/gate.md gives the rule."""

import functools
import math
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from nsbench._common.student import t_margin, t_quantile
from nsbench._common.types import Floats

ROUNDING = 1e-12  # What writing a number out and reading it back can lose.
SMALLEST_MOVE = 0.05
SMALLEST_MOVE_OF_ONE_RUN = 0.2
LEVEL = 1e-4  # Low, as a gate tests hundreds of cells.
STANDARD_ERRORS = 5
LEVEL_OF_MEANS = 0.0003
LEVEL_OF_QUIET_MEANS = 0.002  # Any lower, and three runs could not show a move of 10%.
FEW_RUNS = 5
QUIET, TIGHT = 0.02, 0.3  # Deviations, over the mean.
# Widths of a sample's range, and a level. Only a heavy tail reaches so far, so the levels can be high.
FAR = ((3, 0.003), (10_000, 0.03))
POWER = 0.8


def differs(new: Floats, old: Floats) -> np.ndarray:
    return ~np.isclose(new, old, rtol=ROUNDING, atol=0)


def is_tolerated(new: Floats, old: Floats) -> bool:
    share = SMALLEST_MOVE if len(old) > 1 else SMALLEST_MOVE_OF_ONE_RUN
    return bool(abs(new.mean() - old.mean()) <= share * abs(old.mean()))


def has_moved(new: Floats, old: Floats, paired: bool) -> bool:
    """`new` has at least as many runs as `old`. If `paired`, they have the same seeds in the same order."""
    if is_tolerated(new, old):
        return False
    return len(old) == 1 or any(_signs_of_a_move(new, old, paired))


def runs_to_settle(new: Floats, old: Floats, paired: bool) -> int:
    """About how many runs on each side would fail a true move of this size, four times in five."""
    variance = new.var(ddof=1) + old.var(ddof=1)
    variance = min(variance, (new - old).var(ddof=1)) if paired else variance
    z = ndtri(1 - LEVEL / 2) + ndtri(POWER)
    # The last term makes up for a variance that is itself estimated.
    runs = max(z**2 * variance / (new.mean() - old.mean()) ** 2 + z**2 / 2, 1.5 * len(old))
    return int(float(f"{math.ceil(runs):.2g}"))


def _signs_of_a_move(new: Floats, old: Floats, paired: bool) -> Iterator[bool]:
    # A few runs of a cell with two modes can all land in one, and look like a precise mean.
    means_are_sound = len(old) >= FEW_RUNS or _vary_within(TIGHT, new, old)
    yield means_are_sound and _means_are_apart(new, old)
    if paired:
        yield means_are_sound and _is_one_way(new - old)
        yield _is_scaled(new, old)
    redrawn = _count_redrawn(new, old) if paired else None
    yield _strays(new, old, redrawn or len(new)) or _strays(old, new, redrawn or len(old))
    yield _ranks_are_apart(new, old)


def _vary_within(share: float, *samples: Floats) -> bool:
    return all(runs.std(ddof=1) <= share * abs(runs.mean()) for runs in samples)


def _means_are_apart(new: Floats, old: Floats) -> bool:
    error = math.sqrt(new.var(ddof=1) / len(new) + old.var(ddof=1) / len(old))
    freedom = (len(old) - 1) * (2 if len(new) == len(old) else 1)
    level = LEVEL_OF_QUIET_MEANS if _vary_within(QUIET, new, old) else LEVEL_OF_MEANS
    errors = max(STANDARD_ERRORS, t_quantile(freedom, level))
    return bool(abs(new.mean() - old.mean()) > errors * error)


def _is_one_way(changes: Floats) -> bool:
    return bool(abs(changes.mean()) > t_margin(changes.std(ddof=1), len(changes), LEVEL))


def _is_scaled(new: Floats, old: Floats) -> bool:
    positive = (new > 0) & (old > 0)
    # In a discrete cell, equal values have equal ratios by chance.
    if len(np.unique(old[positive].astype(np.float32))) < min(len(old), 3):
        return False
    return _is_one_way(np.log(new[positive] / old[positive]))


def _count_redrawn(new: Floats, old: Floats) -> int:
    """The runs that changed, and as many more as would have drawn their old value again."""
    _, counts = np.unique(np.concatenate([new, old]).astype(np.float32), return_counts=True)
    chance_of_a_tie = ((counts / counts.sum()) ** 2).sum()
    return min(len(old), round(differs(new, old).sum() / (1 - min(chance_of_a_tie, 0.999))))


def _strays(runs: Floats, reference: Floats, draws: int) -> bool:
    """Whether too many of `draws` fresh runs lie outside the range of `reference`.

    The tests count runs, so the strays' own variance cannot hide them.
    """
    low, high = reference.min(), reference.max()

    def beyond(margin: float) -> tuple[int, int]:
        margin += ROUNDING * abs(high)
        return int((runs < low - margin).sum()), int((runs > high + margin).sum())

    if _chance_outside(sum(beyond(0)), draws, len(reference), 2) < LEVEL:
        return True
    return any(
        _chance_outside(max(beyond(widths * (high - low))), draws, len(reference), 1) < level
        for widths, level in (FAR if differs(low, high) else FAR[:1])  # No range, no measure of far.
    )


@functools.cache
def _chance_outside(count: int, draws: int, reference: int, ends: int) -> float:
    """That `count` or more draws fall past one or both ends of a sample, whatever their distribution."""
    from scipy.stats import betabinom  # Slow to import, and most checks never get here.

    return float(betabinom.sf(count - 1, draws, ends, reference + 1 - ends))


def _ranks_are_apart(new: Floats, old: Floats) -> bool:
    """Mann and Whitney's test. Ties count as half, which errs towards passing."""
    ordered = np.sort(old)
    wins = sum(np.searchsorted(ordered, new, side).sum() for side in ("left", "right")) / 2
    pairs = len(new) * len(old)
    if abs(wins - pairs / 2) < 3 * math.sqrt(pairs * (len(new) + len(old) + 1) / 12):
        return False  # Nowhere near the level, and the test is slow.
    from scipy.stats import mannwhitneyu

    return bool(mannwhitneyu(new, old, method="exact" if pairs <= 900 else "asymptotic").pvalue < LEVEL)

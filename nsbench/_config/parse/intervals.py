"""Hydra's interval(a,b): a range that `tune` searches, and that no grid can list."""

from dataclasses import dataclass

from hydra.core.override_parser.types import IntervalSweep

from nsbench._common.errors import UsageError

SCALES = ("log", "logit")


@dataclass(frozen=True)
class Interval:
    """An end may be text, as `${env.horizon}`. An end that was written as a whole number is an int."""

    low: float | str
    high: float | str
    scale: str = "linear"

    def __str__(self) -> str:
        ends = f"interval({self.low},{self.high})"
        return ends if self.scale == "linear" else f"tag({self.scale},{ends})"


def interval_as_written(start: int | float | str, end: int | float | str) -> IntervalSweep:
    """For Hydra's parser, whose own takes only numbers, and makes floats of them."""
    return IntervalSweep(start=start, end=end)  # type: ignore[arg-type]


def interval_of(key: str, sweep: IntervalSweep) -> Interval:
    if not key.startswith("policy.") or key.endswith(".target"):
        raise UsageError(f"only a policy's parameter takes an interval. List {key}'s values, as a,b.")
    if len(sweep.tags) > 1 or not sweep.tags <= set(SCALES):
        raise UsageError(f"{key}: tag an interval with log or logit, not {','.join(sorted(sweep.tags))}.")
    return Interval(sweep.start, sweep.end, *sweep.tags)  # type: ignore[arg-type]

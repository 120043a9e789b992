"""A verdict for each cell of a baseline."""

import enum
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from nsbench._check.noise_tests import (
    SMALLEST_MOVE_OF_ONE_RUN,
    differs,
    has_moved,
    is_tolerated,
    runs_to_settle,
)


class Verdict(enum.IntEnum):
    """From the best to the worst."""

    EQUAL = enum.auto()
    TOLERATED = enum.auto()
    UNSETTLED = enum.auto()
    FAILED = enum.auto()


class Finding(NamedTuple):
    verdict: Verdict
    line: str


def compare(ours: pd.DataFrame, baseline: pd.DataFrame, exact: bool) -> Iterator[Finding]:
    """Neither table may repeat a seed within a cell."""
    found, judge = _by_cell(ours), _judge_exactly if exact else _judge_within_noise
    for (env, policy), before in _by_cell(baseline).items():
        after = found.get((env, policy))
        verdict, reason = (Verdict.FAILED, "missing") if after is None else judge(after, before)
        yield Finding(verdict, f"{policy} on {env}: {reason}")


def _by_cell(runs: pd.DataFrame) -> dict[tuple[str, ...], "pd.Series[float]"]:
    cells = runs.set_index("seed").groupby(["env", "policy"], sort=False)["regret"]
    return {tuple(map(str, cell)): regrets for cell, regrets in cells}


def _judge_exactly(after: "pd.Series[float]", before: "pd.Series[float]") -> tuple[Verdict, str]:
    if len(absent := before.index.difference(after.index)):
        return Verdict.FAILED, f"missing {len(absent)} of {len(before)} runs, seed {absent[0]} first"
    moved = before.index[differs(after[before.index].to_numpy(float), before.to_numpy(float))]
    if not len(moved):
        return Verdict.EQUAL, "equal"
    example = f"seed {moved[0]} from {before[moved[0]]} to {after[moved[0]]}"
    return Verdict.FAILED, f"{len(moved)} of {len(before)} runs moved, {example}"


def _judge_within_noise(after: "pd.Series[float]", before: "pd.Series[float]") -> tuple[Verdict, str]:
    if len(after) < len(before):
        return Verdict.FAILED, f"missing {len(before) - len(after)} of {len(before)} runs"
    paired = bool(before.index.isin(after.index).all())
    new, old = (after[before.index] if paired else after).to_numpy(float), before.to_numpy(float)
    if paired and not differs(new, old).any():
        return Verdict.EQUAL, "equal"
    share = f" ({(new.mean() - old.mean()) / abs(old.mean()):+.1%})" if old.mean() else ""
    move = f"from {old.mean():.6g} to {new.mean():.6g}{share}"
    if has_moved(new, old, paired):
        return Verdict.FAILED, f"mean regret moved {move}"
    if len(old) == 1:
        allowed = f"one run has no measure of noise, and is allowed {SMALLEST_MOVE_OF_ONE_RUN:.0%}"
        return Verdict.UNSETTLED, f"changed {move}; {allowed}. Record 10 runs or more"
    if is_tolerated(new, old):
        return Verdict.TOLERATED, f"changed {move}, too little to fail"
    needed = f"about {runs_to_settle(new, old, paired):,} runs on each side would settle it"
    return Verdict.UNSETTLED, f"changed {move}, within the noise of {len(old)} runs; {needed}"

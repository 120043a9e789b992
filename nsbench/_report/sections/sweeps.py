"""Regret against a swept number. Sweeps are read from the labels, so they may span folders."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from nsbench._common.types import Floats
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.analysis.slopes import Slope, fit_slope
from nsbench._report.content import Item, Picture, ReportTable
from nsbench._report.figures.options import FigureOptions
from nsbench._report.figures.panels import caption_of_panels
from nsbench._report.figures.styles import Styles, policy_styles
from nsbench._report.figures.sweep_figure import scale_of, sweep_figure
from nsbench._report.formats.table_text import MISSING, counted_runs, interval, number

_NUMBER = re.compile(r"(?<=[\[,])([\w.]+)=(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)(?=[,\]])")
_LEVEL_LINES = 3


class SweepPoint(NamedTuple):
    value: float
    env: str
    policy: str


class SweptKey(NamedTuple):
    group: str  # "env" or "policy".
    key: str
    env: str  # Less the key, if it is the environment's.
    lines: dict[str, list[SweepPoint]]  # By policy, less the key if it is the policy's.

    @property
    def is_of_horizon(self) -> bool:
        return (self.group, self.key) == ("env", "horizon")


def find_sweeps(merged: MergedResults) -> list[SweptKey]:
    found: dict[tuple[str, str, str], dict[str, list[SweepPoint]]] = defaultdict(lambda: defaultdict(list))
    for env, policy in zip(merged.summary["env"], merged.summary["policy"], strict=True):
        for key, value, rest in _numbers_in(env):
            found["env", key, rest][policy].append(SweepPoint(value, env, policy))
        for key, value, rest in _numbers_in(policy):
            found["policy", key, env][rest].append(SweepPoint(value, env, policy))
    sweeps = []
    for about, lines in found.items():
        kept = {line: sorted(points) for line, points in lines.items() if len({p.value for p in points}) > 1}
        if kept:
            sweeps.append(SweptKey(*about, kept))
    return sweeps


def sweep_items(merged: MergedResults, styles: Styles, options: FigureOptions) -> list[Item]:
    if not (sweeps := find_sweeps(merged)):
        return []
    cells = merged.summary.set_index(["env", "policy"])[["mean", "ci_low", "ci_high"]]
    means = dict(zip(cells.index, cells.to_numpy(), strict=True))
    slopes = _slopes(merged, [sweep for sweep in sweeps if sweep.is_of_horizon])
    items: list[Item] = [_picture(merged, sweep, means, slopes, styles, options) for sweep in sweeps]
    return [*items, _slopes_table(merged, sweeps, slopes)] if slopes else items


def _numbers_in(label: str) -> Iterator[tuple[str, float, str]]:
    """Each key that has a number, that number, and the label without them."""
    for match in _NUMBER.finditer(label) if label.endswith("]") else ():
        before, after = label[: match.start()], label[match.end() :]
        if after.startswith(","):
            rest = before + after[1:]
        elif before.endswith(","):
            rest = before[:-1] + after
        else:  # The only key, so the brackets go too.
            rest = before[:-1] + after[1:]
        yield match[1], float(match[2]), rest


def _slopes(merged: MergedResults, sweeps: list[SweptKey]) -> dict[tuple[str, str], Slope]:
    runs = merged.runs.set_index("seed").groupby(["env", "policy"])["regret"]
    return {
        (sweep.env, policy): fit_slope(
            pd.DataFrame({merged.envs[p.env]["horizon"]: runs.get_group((p.env, p.policy)) for p in points})
        )
        for sweep in sweeps
        for policy, points in sweep.lines.items()
        if len({merged.envs[p.env]["horizon"] for p in points}) > 1
    }


def _picture(
    merged: MergedResults,
    sweep: SweptKey,
    means: dict[tuple[str, str], Floats],
    slopes: dict[tuple[str, str], Slope],
    styles: Styles,
    options: FigureOptions,
) -> Picture:
    rows = {
        line: np.array([(p.value, *means[p.env, p.policy]) for p in points]).T
        for line, points in sweep.lines.items()
    }
    members = {line: points[0].policy for line, points in sweep.lines.items()}
    # The best first: at the sweep's end for an environment, and at its best for a policy.
    order = sorted(rows, key=lambda line: rows[line][1, -1] if sweep.group == "env" else rows[line][1].min())
    oracles = [line for line in order if members[line] in merged.oracles]
    ranked, flat = [line for line in order if line not in oracles], []
    if sweep.group == "policy":
        swept = {point.policy for points in sweep.lines.values() for point in points}
        unswept = [p for p in merged.ranked(sweep.env)["policy"] if p not in swept and not _NUMBER.search(p)]
        flat = sorted(unswept, key=lambda policy: policy != merged.reference)[:_LEVEL_LINES]
        rows |= {policy: np.array([[math.nan, *means[sweep.env, policy]]]).T for policy in flat}
        styles = policy_styles(sweep.lines, oracles, dict(options.colours)) | styles
        styles |= {policy: styles[policy] | {"marker": ""} for policy in flat}

    labels = {line: merged.marked(members.get(line, line), line) for line in rows}
    if sweep.is_of_horizon:
        labels = {line: label + _in_key(slopes.get((sweep.env, line))) for line, label in labels.items()}
    holding = (
        line for line, points in sweep.lines.items() if any(p.policy == merged.reference for p in points)
    )
    reference = next(holding, merged.reference or "")
    x, y = np.concatenate(list(rows.values()), axis=1)[:2]
    x = x[~np.isnan(x)]
    scales = scale_of(x, "x", options, sweep.is_of_horizon), scale_of(y, "y", options, sweep.is_of_horizon)
    drawing = partial(
        sweep_figure,
        merged.name(sweep.env),
        merged.name(sweep.key),
        {labels[line]: values for line, values in rows.items()},
        {labels[line]: styles[line] for line in ranked},
        {labels[line]: styles[line] for line in [*flat, *oracles]},
        scales,
        labels.get(reference, ""),
    )

    caption = f"Mean regret at the horizon on {merged.name(sweep.env)}, against {merged.name(sweep.key)}"
    has_intervals = any(np.isfinite(low).any() for _, _, low, _ in rows.values())
    caption += f", over {_runs_in(merged, [sweep])}"
    caption += ", with 95% intervals." if has_intervals else "."
    if sweep.is_of_horizon:
        caption += " The key gives the slope on log-log axes, with its 95% margin if there are several runs."
    if flat:
        which = "the reference and " * (merged.reference in flat)
        caption += f" Level lines are {which}the best of the policies that were not swept."
    if any(
        options.is_log(axis, sweep.is_of_horizon) and values.min() <= 0
        for axis, values in zip("xy", (x, y), strict=True)
    ):
        caption += " An axis that reaches 0 cannot have a log scale."
    caption += caption_of_panels(len(ranked), options, labels.get(reference, ""), bool(oracles))
    caption += merged.key_to_marks([*members.values(), *flat])
    return Picture(f"sweep_{sweep.group}_{sweep.key}_{sweep.env}", caption, drawing, env=sweep.env)


def _runs_in(merged: MergedResults, sweeps: list[SweptKey]) -> str:
    runs = merged.summary.set_index(["env", "policy"])["runs"].to_dict()
    points = (point for sweep in sweeps for line in sweep.lines.values() for point in line)
    return counted_runs(runs[point.env, point.policy] for point in points)


def _in_key(fit: Slope | None) -> str:
    if fit is None or math.isnan(fit.slope):
        return ""
    margin = "" if math.isnan(fit.ci_high) else f" ± {fit.ci_high - fit.slope:.2f}"
    return f": slope {number(fit.slope, 2)}{margin}"


def _slopes_table(
    merged: MergedResults, sweeps: list[SweptKey], slopes: dict[tuple[str, str], Slope]
) -> ReportTable:
    slopes = dict(sorted(slopes.items(), key=lambda item: item[0][1] in merged.oracles))
    counts = {
        (s.env, line): len(points) for s in sweeps if s.is_of_horizon for line, points in s.lines.items()
    }
    data = pd.DataFrame(
        [(*cell, counts[cell], *fit) for cell, fit in slopes.items()],
        columns=["env", "policy", "horizons", *Slope._fields],
    )
    frame = pd.DataFrame(
        {
            "environment": merged.name(env),
            "policy": merged.marked(policy),
            "horizons": counts[env, policy],
            "slope": number(fit.slope, 2),
            "95% interval": interval(fit.ci_low, fit.ci_high, 2),
            "last slope": number(fit.last_slope, 2) if counts[env, policy] > 2 else MISSING,
        }
        for (env, policy), fit in slopes.items()
    )
    runs = _runs_in(merged, [sweep for sweep in sweeps if sweep.is_of_horizon])
    caption = (
        f"How fast regret grows with the horizon, from {runs} at each. The slope is that of the mean regret "
        "on log-log axes: 1 is linear growth, and 0.5 a square root. Its interval covers the noise of the "
        "runs, and not a bend in the line. The last slope is that between the two longest horizons. If it "
        "differs, the growth has not settled."
    )
    if data["slope"].isna().any():
        caption += " A mean regret of 0 has no logarithm, and so no slope."
    return ReportTable("slopes", caption + merged.key_to_marks(list(data["policy"])), frame, data=data)

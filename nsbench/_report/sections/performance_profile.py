"""The performance profile of Dolan and Moré: how often each policy comes within a factor of the best."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nsbench._common.types import Floats
from nsbench._common.wording import listed
from nsbench._report.analysis.comparisons import complete_part
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Item, Picture
from nsbench._report.figures.panels import LINES_PER_PANEL, SPLIT_INTO_PANELS, Styles, line_panels, marking
from nsbench._report.figures.style import PLAIN_TICKS, look, tick_logs


def ratios_to_best(means: pd.DataFrame) -> pd.DataFrame:
    """For a row per environment. Beside a regret of 0, any other is infinitely worse."""
    best = means.min(axis=1)
    return means.div(best.clip(lower=0), axis=0).mask(means.eq(best, axis=0), 1.0)


def performance_profile(study: MergedResults, styles: Styles) -> list[Item]:
    means = study.summary.pivot(index="env", columns="policy", values="mean")[study.policies]
    if (whole := complete_part(means)) is None:
        return []
    ratios = ratios_to_best(whole)
    policies = list(ratios.clip(upper=1e9).apply(np.log).mean().sort_values(kind="stable").index)
    caption = (
        f"Performance profile: the share of the {len(whole):,} environments on which a policy's mean regret "
        "is within a factor of the least there. Higher is better. It ignores the noise in the means."
    )
    if left_out := [*means.columns.difference(whole.columns), *means.index.difference(whole.index)]:
        caption += f" It needs a full grid, and leaves out {listed(list(map(study.name, left_out)))}."
    if np.isinf(ratios.to_numpy()).any():
        caption += " Where the least regret is 0, no other is within any factor of it."
    if len(policies) > LINES_PER_PANEL:
        caption += f" Places are by the geometric mean of the factors.{SPLIT_INTO_PANELS}"
    lines = {study.marked(policy): np.sort(ratios[policy].to_numpy()) for policy in policies}
    drawing = partial(_figure, lines, {study.marked(policy): styles[policy] for policy in policies})
    return [Picture("profile", caption + study.key_to_marks(policies), drawing)]


def _figure(ratios: dict[str, Floats], ranked: Styles) -> Figure:
    figure, panels = line_panels("performance profile", ranked, {}, "100%", best_on_top=True)
    for axes, styles, is_last in panels:
        finite = {label: ratios[label][np.isfinite(ratios[label])] for label in styles}
        end = max(1.1, *(values.max(initial=1) for values in finite.values())) ** 1.06
        for label, style in styles.items():
            shares = np.arange(len(finite[label]) + 1) / len(ratios[label])
            steps = slice(1, -1, 1 + len(shares) // 8)
            axes.step(
                [1, *finite[label], end],
                [*shares, shares[-1]],
                where="post",
                clip_on=False,
                **marking(steps, style),
            )
        axes.set(xlim=(1, end), ylim=(-0.02, 1.03), yticks=[0, 0.5, 1], ylabel="environments")
        axes.set_xlabel("factor over the least regret" if is_last else "")
        axes.yaxis.set_major_formatter("{x:.0%}")
        if look().is_log("x", end > 3):
            axes.set_xscale("log")
            tick_logs(axes.xaxis, 5 if look().narrow else 8)
        else:
            axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
        axes.xaxis.set_major_formatter(f"{PLAIN_TICKS}×")
    return figure

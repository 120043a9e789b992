"""The performance profile of Dolan and Moré: how often each policy comes within a factor of the best."""

from functools import partial

import numpy as np
import pandas as pd

from nsbench._common.wording import listed
from nsbench._report.analysis.comparisons import complete_part
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Item, Picture
from nsbench._report.figures.options import FigureOptions
from nsbench._report.figures.panels import caption_of_panels
from nsbench._report.figures.rank_figures import profile_figure
from nsbench._report.figures.styles import Styles


def ratios_to_best(means: pd.DataFrame) -> pd.DataFrame:
    """For a row per environment. Beside a regret of 0, any other is infinitely worse."""
    best = means.min(axis=1)
    return means.div(best.clip(lower=0), axis=0).mask(means.eq(best, axis=0), 1.0)


def performance_profile(merged: MergedResults, styles: Styles, options: FigureOptions) -> list[Item]:
    means = merged.summary.pivot(index="env", columns="policy", values="mean")[merged.policies]
    if (whole := complete_part(means)) is None:
        return []
    ratios = ratios_to_best(whole)
    policies = list(ratios.clip(upper=1e9).apply(np.log).mean().sort_values(kind="stable").index)
    caption = (
        f"Performance profile: the share of the {len(whole):,} environments on which a policy's mean regret "
        "is within a factor of the least there. Higher is better. It ignores the noise in the means."
    )
    if left_out := [*means.columns.difference(whole.columns), *means.index.difference(whole.index)]:
        caption += f" It needs a full grid, and leaves out {listed(list(map(merged.name, left_out)))}."
    if np.isinf(ratios.to_numpy()).any():
        caption += " Where the least regret is 0, no other is within any factor of it."
    reference = merged.reference_among(policies)
    if panels := caption_of_panels(len(policies), options, reference):
        caption += f" Places are by the geometric mean of the factors.{panels}"
    lines = {merged.marked(policy): np.sort(ratios[policy].to_numpy()) for policy in policies}
    ranked = {merged.marked(policy): styles[policy] for policy in policies}
    drawing = partial(profile_figure, lines, ranked, reference)
    return [Picture("profile", caption + merged.key_to_marks(policies), drawing)]

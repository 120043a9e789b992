"""The sections of the report on regret, in order."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from nsbench._common.student import ALPHA
from nsbench._common.wording import counted, listed
from nsbench._report.analysis.comparisons import (
    pairwise,
    rank_test,
)
from nsbench._report.analysis.curves import read_curves, read_traces
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Item, Picture, Section
from nsbench._report.figures import rank_figures
from nsbench._report.figures.options import FigureOptions
from nsbench._report.figures.styles import policy_styles, require_fit
from nsbench._report.formats.table_text import counted_runs, p_value
from nsbench._report.sections import detection, provenance, regret, sweeps, timing
from nsbench._report.sections.gaps import gap_items
from nsbench._report.sections.over_time import OverTime
from nsbench._report.sections.performance_profile import performance_profile


class StandardSections:
    """Reads and tests everything when it is made. Its sections say what to draw, and draw nothing."""

    def __init__(self, merged: MergedResults, options: FigureOptions) -> None:
        self.merged, self.options = merged, options
        self.pairs = _pairs(merged)
        require_fit(colours := dict(options.colours), merged.every_label)
        self.styles = policy_styles(merged.every_label, merged.oracles, colours)
        self._over_time = OverTime(merged, read_curves(merged), read_traces(merged), self.styles, options)

    def tuned_section(self, policies: Collection[str]) -> Section:
        """The regret of these alone, ranked and tested among themselves."""
        merged = self.merged.narrowed(policies)
        pairs, over_time = _pairs(merged), replace(self._over_time, merged=merged)
        figures = [
            item
            for item in sweeps.sweep_items(merged, self.styles, self.options)
            if isinstance(item, Picture)
        ]
        figures += (figure for env in pairs for figure in over_time.regret_curves(env))
        items: list[Item] = [
            f"{_scope(merged)} The sections after Tuning also have each policy at its defaults.",
            *(item for item in provenance.caveats(merged) if isinstance(item, str)),
            regret.regret_table(merged, pairs, "tuned_regret"),
            *(replace(figure, name=f"tuned_{figure.name}") for figure in figures),
        ]
        return Section("Tuned policies", items)

    def sections(self) -> Iterator[Section]:
        merged = self.merged
        table = regret.regret_table(merged, self.pairs)
        yield Section("Regret", [_scope(merged), *provenance.caveats(merged), table])
        if len(merged.policies) > 1:
            yield Section("Ranks", [*_ranks(merged), *performance_profile(merged, self.styles, self.options)])
        for title, items in [
            ("Sweeps", sweeps.sweep_items(merged, self.styles, self.options)),
            ("Detection of changes", detection.detection_items(merged)),
            ("CPU time", timing.timing_items(merged)),
        ]:
            if items:
                yield Section(title, items)
        for env, pairs in self.pairs.items():
            gaps = gap_items(merged, env, pairs, self.options)
            yield Section(merged.name(env), [*gaps, *self._over_time.items(env)])
        yield provenance.settings_section(merged)

    def pictures(self) -> Iterator[Picture]:
        return (item for section in self.sections() for item in section.items if isinstance(item, Picture))


def _scope(merged: MergedResults) -> str:
    runs, envs = merged.summary["runs"], merged.summary["env"].nunique()
    text = counted(len(merged.policies), "policy", "policies")
    if merged.oracles:
        text += f" and {counted(len(merged.oracles), 'oracle')}"
    text += f" on {counted(envs, 'environment')}, with {counted_runs(runs)} in each cell."
    text += " Less regret is better."
    if runs.min() == 1:
        text += " A cell with one run has no interval and no test."
    is_full_grid = merged.summary["rank"].count() == len(merged.policies) * envs
    if is_full_grid and len(merged.policies) > 1 and envs > 1:
        best = merged.average_ranks.min()
        leaders = [merged.marked(p) for p in merged.policies if merged.average_ranks[p] == best]
        text += f" The best average rank, {best:.2f}, belongs to {listed(leaders)}."
    return text


def _ranks(merged: MergedResults) -> list[Item]:
    test = rank_test(merged)
    if test is None:
        return ["Testing ranks takes two policies that share two environments, or two seeds of one."]
    p = p_value(test.p) if test.p < 0.001 else f"= {p_value(test.p)}"
    text = f"Over {test.blocks:,} {test.unit}, Friedman's test "
    if test.p < ALPHA:
        text += (
            f"finds that the policies differ in rank (p {p}). By Nemenyi's test at the 5% level, two "
            f"differ if their average ranks are more than {test.difference:.2f} apart."
        )
    else:
        text += f"finds no clear difference in rank (p {p}), so one bar joins all the policies."
    if test.unit == "environments":
        text += " An environment counts once, whatever its runs: the tests on each, below, see finer gaps."
    if test.left_out:
        left_out = listed([merged.name(label) for label in test.left_out])
        text += f" The test needs a full grid, and leaves out {left_out}."
    policies = list(test.ranks.index)
    caption = (
        f"Average rank over the {test.unit}, best on the left. A bar joins policies that the test cannot "
        "tell apart. Tied policies share the mean of their ranks here, and take the lower in the table."
    )
    labels = [merged.marked(policy) for policy in policies]
    ranks, groups = test.ranks.to_numpy(), test.groups()
    drawing = partial(rank_figures.critical_difference_figure, ranks, groups, test.difference, labels)
    return [text, Picture("critical_difference", caption + merged.key_to_marks(policies), drawing)]


def _pairs(merged: MergedResults) -> dict[str, pd.DataFrame]:
    return {env: pairwise(merged, env) for env in merged.summary["env"].unique()}

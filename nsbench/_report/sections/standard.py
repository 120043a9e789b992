"""The sections of the report on regret, in order, and the sentences in them."""

import copy
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from nsbench._common.student import ALPHA
from nsbench._common.wording import counted, listed
from nsbench._report.analysis.comparisons import (
    clearly_worse,
    outcome_matrix,
    pairwise,
    rank_test,
    tests_against,
)
from nsbench._report.analysis.curves import read_curves, read_traces
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Item, Picture, Section
from nsbench._report.figures import rank_figures, time_figures
from nsbench._report.figures.options import FigureOptions
from nsbench._report.figures.panels import caption_of_panels
from nsbench._report.figures.styles import policy_styles, require_fit
from nsbench._report.formats.table_text import counted_runs, number, p_value
from nsbench._report.sections import detection, provenance, regret, sweeps, timing
from nsbench._report.sections.performance_profile import performance_profile
from nsbench._store.summary import regret_decimals

_TRACES_PER_ENV = 3


class StandardSections:
    """Reads and tests everything when it is made. Its sections say what to draw, and draw nothing."""

    def __init__(self, merged: MergedResults, options: FigureOptions) -> None:
        self.merged, self.options = merged, options
        self.curves, self.traces = read_curves(merged), read_traces(merged)
        self.pairs = _pairs(merged)
        require_fit(colours := dict(options.colours), merged.every_label)
        self.styles = policy_styles(merged.every_label, merged.oracles, colours)

    def tuned_section(self, policies: Collection[str]) -> Section:
        """The regret of these alone, ranked and tested among themselves."""
        some = copy.copy(self)
        some.merged = merged = self.merged.narrowed(policies)
        some.pairs = _pairs(merged)
        figures = [
            item
            for item in sweeps.sweep_items(merged, self.styles, self.options)
            if isinstance(item, Picture)
        ]
        figures += (figure for env in some.pairs for figure in some._regret_curves(env))
        items: list[Item] = [
            f"{some._scope()} The sections after Tuning also have each policy at its defaults.",
            *(item for item in provenance.caveats(merged) if isinstance(item, str)),
            regret.regret_table(merged, some.pairs, "tuned_regret"),
            *(replace(figure, name=f"tuned_{figure.name}") for figure in figures),
        ]
        return Section("Tuned policies", items)

    def sections(self) -> Iterator[Section]:
        merged = self.merged
        table = regret.regret_table(merged, self.pairs)
        yield Section("Regret", [self._scope(), *provenance.caveats(merged), table])
        if len(merged.policies) > 1:
            yield Section("Ranks", [*self._ranks(), *performance_profile(merged, self.styles, self.options)])
        for title, items in [
            ("Sweeps", sweeps.sweep_items(merged, self.styles, self.options)),
            ("Detection of changes", detection.detection_items(merged)),
            ("CPU time", timing.timing_items(merged)),
        ]:
            if items:
                yield Section(title, items)
        for env in self.pairs:
            yield Section(
                merged.name(env),
                [*self._gaps(env), *self._regret_curves(env), *self._arms(env), *self._traced(env)],
            )
        yield provenance.settings_section(merged)

    def pictures(self) -> Iterator[Picture]:
        return (item for section in self.sections() for item in section.items if isinstance(item, Picture))

    def _scope(self) -> str:
        merged, runs = self.merged, self.merged.summary["runs"]
        text = counted(len(merged.policies), "policy", "policies")
        if merged.oracles:
            text += f" and {counted(len(merged.oracles), 'oracle')}"
        text += f" on {counted(len(self.pairs), 'environment')}, with {counted_runs(runs)} in each cell."
        text += " Less regret is better."
        if runs.min() == 1:
            text += " A cell with one run has no interval and no test."
        is_full_grid = merged.summary["rank"].count() == len(merged.policies) * len(self.pairs)
        if is_full_grid and len(merged.policies) > 1 and len(self.pairs) > 1:
            best = merged.average_ranks.min()
            leaders = [merged.marked(p) for p in merged.policies if merged.average_ranks[p] == best]
            text += f" The best average rank, {best:.2f}, belongs to {listed(leaders)}."
        return text

    def _ranks(self) -> list[Item]:
        merged, test = self.merged, rank_test(self.merged)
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
            text += (
                " An environment counts once, whatever its runs: the tests on each, below, see finer gaps."
            )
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

    def _gaps(self, env: str) -> list[Item]:
        merged, cells, pairs = self.merged, self.merged.with_oracles(env), self.pairs[env]
        ranked = merged.ranked(env)
        items: list[Item] = [self._verdict(ranked, pairs)] if len(ranked) else []
        if merged.reference and len(ranked) > 1:
            items.append(self._against_reference(merged.reference, env))
        if len(cells) > 1:
            caption = f"Mean regret on {merged.name(env)} over {counted_runs(cells['runs'])}"
            caption += ", with 95% intervals." if cells["runs"].max() > 1 else "."
            if pairs["p"].notna().any() and not self.options.narrow:
                caption += (
                    " The grid tests each pair at the 5% level, with Holm's correction. Runs on the same "
                    "seed face the same draws, so a gap can be real where two intervals overlap."
                )
            labels = [merged.marked(policy) for policy in cells["policy"]]
            if len(ranked) < len(cells):
                caption += regret.ORACLES_APART
            if self.options.is_log("y") and cells["mean"].min() <= 0:
                caption += " A log scale could not show a regret of 0."
            caption += merged.key_to_marks(list(cells["policy"]))
            regrets = np.array([cells[key].fillna(cells["mean"]) for key in ("mean", "ci_low", "ci_high")])
            outcomes = outcome_matrix(list(ranked["policy"]), pairs)
            drawing = partial(rank_figures.gaps_figure, merged.name(env), labels, regrets, outcomes)
            items.append(Picture(f"gaps_{env}", caption, drawing, env=env))
        return [*items, regret.gaps_table(merged, env, pairs)]

    def _verdict(self, cells: pd.DataFrame, pairs: pd.DataFrame) -> str:
        best, mean, marked = cells["policy"].iloc[0], cells["mean"].iloc[0], self.merged.marked
        least = number(mean, regret_decimals(mean))
        if len(cells) == 1:
            return f"{marked(best)} has a mean regret of {least}."
        tied = [marked(policy) for policy in cells["policy"][cells["mean"] == mean]]
        text = f"{listed(tied)} {'has' if len(tied) == 1 else 'share'} the least mean regret, {least}."
        tests = pairs[(pairs["against"] == best) & pairs["p"].notna()]
        if tests.empty:
            return f"{text} There are too few runs to test its lead."
        close = [marked(policy) for policy in tests["policy"][~(tests["significant"] & (tests["gap"] > 0))]]
        if not close:
            others = "every other policy" + (" that could be tested" if len(tests) < len(cells) - 1 else "")
            return f"{text} Its lead over {others} is significant."
        return f"{text} These runs do not show that {marked(best)} is better than {listed(close, last='or')}."

    def _against_reference(self, reference: str, env: str) -> str:
        marked, pairs = self.merged.marked, self.pairs[env]
        tests = tests_against(reference, pairs).dropna(subset="p")
        if self.merged.compared_with(env) != reference:
            return f"The reference, {marked(reference)}, has no runs here."
        if tests.empty:
            return f"There are too few runs to test the others against {marked(reference)}."
        worse = clearly_worse(reference, pairs)
        better = [policy for policy in tests["policy"][tests["significant"]] if policy not in worse]
        groups = {
            "Significantly better than": better,
            "Not significantly different from": list(tests["policy"][~tests["significant"]]),
            "Significantly worse than": worse,
        }
        return " ".join(
            f"{verdict} {marked(reference)}: {listed(list(map(marked, policies)))}."
            for verdict, policies in groups.items()
            if policies
        )

    def _curves_on(self, label: str) -> tuple[list[str], str]:
        """The policies that have them, and what the captions of their figures share."""
        policies = [p for p in self.merged.with_oracles(label)["policy"] if (label, p) in self.curves]
        changes = " Dotted lines or ticks mark the change points."
        return policies, changes * bool(self.merged.envs[label]["change_points"]) + self.merged.key_to_marks(
            policies
        )

    def _regret_curves(self, label: str) -> Iterator[Picture]:
        merged, name, runs = self.merged, self.merged.name(label), self.merged.with_oracles(label)["runs"]
        policies, key = self._curves_on(label)
        if not policies:
            return
        ranked = {merged.marked(p): self.styles[p] for p in policies if p in merged.policies}
        oracles = {merged.marked(p): self.styles[p] for p in policies if p in merged.oracles}
        reference = merged.reference_among(policies)
        caption = f"Cumulative regret on {name}"
        caption += f": the mean of {counted_runs(runs)}, with its 95% interval." if runs.max() > 1 else "."
        caption += caption_of_panels(len(ranked), self.options, reference, bool(oracles))
        regrets = {merged.marked(p): _as_rows(self.curves[label, p].regret()) for p in policies}
        drawing = partial(
            time_figures.regret_figure, name, merged.envs[label], regrets, ranked, oracles, reference
        )
        yield Picture(f"regret_{label}", caption + key, drawing, env=label)

    def _arms(self, label: str) -> Iterator[Item]:
        merged, name, env = self.merged, self.merged.name(label), self.merged.envs[label]
        policies, key = self._curves_on(label)
        if not policies:
            return
        if env["varies_by_seed"]:
            yield "Each seed is a different problem here, so there is no figure of the arms played."
            return
        caption = f"Which arm was played on {name}: shares of the pulls at the stored rounds, over all runs."
        if len(env["arm_names"]) > len(time_figures.ARM_COLOURS):
            caption += " The most played arms are in colour, and the others alternate between two greys."
        shares = {merged.marked(policy): self.curves[label, policy].shares() for policy in policies}
        yield Picture(
            f"arms_{label}", caption + key, partial(time_figures.arms_figure, name, env, shares), env=label
        )

    def _traced(self, label: str) -> Iterator[Item]:
        """The best of each kind of policy, and then others until there are a few."""
        merged, env = self.merged, self.merged.envs[label]
        traced = [policy for policy in merged.with_oracles(label)["policy"] if (label, policy) in self.traces]
        kinds: dict[tuple[str, str], str] = {}
        for policy in traced:
            cell = merged.cells[label, policy]
            kinds.setdefault((cell["name"], str(cell["settings"].get("target"))), policy)
        drawn = list(dict.fromkeys([*kinds.values(), *traced]))[: max(_TRACES_PER_ENV, len(kinds))]
        for policy in drawn:
            trace = self.traces[label, policy]
            arm = int(trace.groupby("arm")["played"].sum().idxmax())
            title = f"{merged.name(policy)} on {merged.name(label)}"
            which = f": seed {trace['seed'].iloc[0]}, arm {env['arm_names'][arm]}"
            caption = (
                f"{title}{which}. What the policy made of the arm that it played most, beside its true mean."
            )
            caption += _periods_found(trace[trace["arm"] == arm].iloc[-1])
            if not self.options.narrow:
                title += which
            drawing = partial(time_figures.trace_figure, title, env, trace[trace["arm"] == arm])
            yield Picture(f"trace_{label}_{policy}", caption, drawing, env=label)
        if rest := [merged.name(policy) for policy in traced if policy not in drawn]:
            yield f"traces.parquet also holds {listed(rest)}."


def _pairs(merged: MergedResults) -> dict[str, pd.DataFrame]:
    return {env: pairwise(merged, env) for env in merged.summary["env"].unique()}


def _periods_found(last: pd.Series) -> str:
    periods = [f"{period:,.1f}" for period in last.reindex(time_figures.PERIODS).dropna()]
    return f" Periods found by the end, in rounds and strongest first: {listed(periods)}." if periods else ""


def _as_rows(regret: pd.DataFrame) -> np.ndarray:
    """An array is fingerprinted and sent to a worker far faster than a frame."""
    return np.vstack([regret.index, regret.to_numpy().T])

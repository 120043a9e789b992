"""The figures of what happened over the rounds, and their captions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from nsbench._common.wording import listed
from nsbench._report.analysis.curves import Curve
from nsbench._report.analysis.merged_results import CellKey, MergedResults
from nsbench._report.content import Item, Picture
from nsbench._report.figures import time_figures
from nsbench._report.figures.options import FigureOptions
from nsbench._report.figures.panels import caption_of_panels
from nsbench._report.figures.styles import Styles
from nsbench._report.formats.table_text import counted_runs

_TRACES_PER_ENV = 3


@dataclass(frozen=True)
class OverTime:
    merged: MergedResults
    curves: dict[CellKey, Curve]
    traces: dict[CellKey, pd.DataFrame]
    styles: Styles
    options: FigureOptions

    def items(self, label: str) -> list[Item]:
        """For the environment of that label."""
        return [*self.regret_curves(label), *self._arms(label), *self._traced(label)]

    def _curves_on(self, label: str) -> tuple[list[str], str]:
        """The policies that have them, and what the captions of their figures share."""
        policies = [p for p in self.merged.with_oracles(label)["policy"] if (label, p) in self.curves]
        changes = " Dotted lines or ticks mark the change points." * bool(
            self.merged.envs[label]["change_points"]
        )
        return policies, changes + self.merged.key_to_marks(policies)

    def regret_curves(self, label: str) -> Iterator[Picture]:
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


def _periods_found(last: pd.Series) -> str:
    periods = [f"{period:,.1f}" for period in last.reindex(time_figures.PERIODS).dropna()]
    return f" Periods found by the end, in rounds and strongest first: {listed(periods)}." if periods else ""


def _as_rows(regret: pd.DataFrame) -> np.ndarray:
    """An array is fingerprinted and sent to a worker far faster than a frame."""
    return np.vstack([regret.index, regret.to_numpy().T])

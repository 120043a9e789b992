"""Writes evaluation.csv and report.html."""

from functools import partial

import numpy as np
import pandas as pd

from nsbench._commands.evaluate import figures, wording
from nsbench._commands.evaluate.findings import Findings
from nsbench._commands.evaluate.history import History
from nsbench._commands.evaluate.worlds import Model
from nsbench._common.types import Floats, Ints
from nsbench._engine.seeds import ENVIRONMENT, generator
from nsbench._report.content import Picture, ReportTable, Section
from nsbench._report.look import DEFAULT_LOOK
from nsbench._report.studio import Studio
from nsbench._report.writer import Writer
from nsbench._store.ownership import EVALUATION, Ownership
from nsbench._store.results import CURVES, Results, csv_of

_WORLDS_IN_A_BAND, _PARTS_OF_A_RUN, _POLICIES_DRAWN = 100, 40, 9
_METHOD = (
    "A log does not say what each arm's true rate was, only which rates are plausible. So each run draws a "
    "world from a hierarchical posterior, in which the arms may differ, drift, jump or all be the same, and "
    "every policy plays that world. An uplift is the policy's expected reward over that of an even split "
    "among the live arms, less 1. Its interval spans 95% of the worlds, and so includes both the log's "
    "sampling error and the luck of one deployment. The verdict uses a stricter bound, as it picks among "
    "several policies."
)


def write_evaluation(
    history: History, model: Model, settings: list[Findings], results: Results, overwrite: bool
) -> None:
    arms = _Arms(history, model)
    doubts = (f"Note: {doubt}" for doubt in wording.doubts(history, model, settings))
    sections = [
        Section("Verdict", [*wording.verdicts(settings), wording.about_the_log(history, model), *doubts])
    ]
    sections += [_uplift_section(findings, len(settings) > 1) for findings in settings]
    sections.append(arms.section())
    sections.append(
        Section("Traffic", [_traffic(each, arms, results, len(settings) > 1) for each in settings])
    )
    sections.append(Section("Method", [_METHOD, f"Command: {results.manifest['command']}"]))

    files = Ownership(results.folder, overwrite)
    with Studio() as studio:
        writer = Writer(files, studio, DEFAULT_LOOK)
        writer.write_page("Which policy should run on this traffic?", sections)
    writer.write_file(EVALUATION, csv_of(pd.concat(findings.table() for findings in settings)))
    files.replace_report(writer.written, [results.folder], writer.fingerprints)


def _uplift_section(findings: Findings, named: bool) -> Section:
    table = findings.table()
    simulated, replayed = (table[table["method"] == method] for method in ("simulation", "replay"))
    caption = f"Uplift over an even split, and over {findings.ab_test}, which commits to its winner."
    drawn = (
        "Medians and 95% intervals. The dotted line is the most that a policy could expect, "
        f"{wording.percent(findings.ceiling.middle)}, by always playing the best live arm."
    )
    section = Section(f"Uplift{f': {findings.label}' * named}", [wording.about_the_runs(findings, False)])
    section.items.append(ReportTable("uplift", caption, wording.uplift_table(findings), data=simulated))
    section.items.append(
        Picture("uplift", drawn, partial(figures.uplift_intervals, table, findings.ceiling.middle))
    )
    if findings.replays:
        caption = "A second opinion that uses no model: rejection replay of the log's own rows."
        section.items.append(ReportTable("replay", caption, wording.replay_table(findings), data=replayed))
    return section


class _Arms:
    """Each arm's rate, as logged and as the worlds have it."""

    def __init__(self, history: History, model: Model) -> None:
        self.history, self.model = history, model
        traffic, period, live = history.timeline
        self.exposure = np.add.reduceat(traffic[:, None] * live, np.flatnonzero(np.diff(period, prepend=-1)))
        self.means = np.array(
            [model.draw(generator(seed, ENVIRONMENT)).means for seed in range(_WORLDS_IN_A_BAND)]
        )
        self.overall = (self.means * self.exposure).sum(axis=1) / self.exposure.sum(axis=0)
        self.best_first: Ints = np.argsort(-self.overall.mean(axis=0), kind="stable")
        self.shown = self.best_first[: len(figures.ARM_COLOURS)]
        self.names = [history.arms[arm] for arm in self.shown]

    def section(self) -> Section:
        history, is_absent = self.history, self.exposure == 0
        total = history.summed(history.weights * history.events.reward).T
        trials = history.summed(history.weights * history.events.trials).T
        logged = (total / np.where(trials > 0, trials, np.nan))[:, self.shown]
        bands = np.where(is_absent, np.nan, np.quantile(self.means, [0.025, 0.5, 0.975], axis=0))
        low, middle, high = bands[..., self.shown]
        rates = figures.Rates(self.names, logged, low, middle, high, self.model.has_clicks)
        even_split = np.average(self.means.mean(axis=0), axis=1, weights=self.exposure)
        if len(even_split) > 1:
            drawing = partial(figures.rates_over_time, rates, self._times(), even_split)
        else:
            drawing = partial(figures.constant_rates, rates, even_split[0])
        which = f"The best {len(self.shown)} of {len(history.arms):,} arms"
        caption = (
            f"{which if len(self.shown) < len(history.arms) else 'Each arm'}, with the band that holds 95% "
            "of the worlds. Dots are the log's own means, and the dashed line is an even split."
        )
        return Section("Arms", [Picture("arms", caption, drawing), self._table(total, trials)])

    def _times(self) -> np.ndarray:
        history = self.history
        period = history.timeline.period[history.step]
        times = np.bincount(period, history.events.time) / np.bincount(period)
        return times.astype("datetime64[s]") if history.dated else times

    def _table(self, total: Floats, trials: Floats) -> ReportTable:
        low, high = np.quantile(self.overall, [0.025, 0.975], axis=0)
        means = {"logged": total.sum(axis=0) / trials.sum(axis=0), "estimate": self.overall.mean(axis=0)}
        means |= {"low": low, "high": high}
        counts = np.bincount(self.history.events.arm, self.history.events.trials).astype(np.int64)
        data = pd.DataFrame({"arm": self.history.arms, "trials": counts, **means}).iloc[self.best_first]
        form = "{:.3%}" if self.model.has_clicks else "{:#,.4g}"
        texts = {name: data[name].map(form.format) for name in means}
        frame = data.assign(trials=data["trials"].map("{:,}".format), **texts)
        caption = "Each arm's mean over its lifetime, as logged and as estimated, with a 95% interval."
        return ReportTable("arms", caption, frame, data=data, folded=f"All {len(data):,} arms")


def _traffic(findings: Findings, arms: _Arms, results: Results, named: bool) -> Picture:
    """From the arms that were stored with the regret curves."""
    policies = [*dict.fromkeys([*findings.policies[: _POLICIES_DRAWN - 1], findings.ab_test])]
    wanted = [("env", "==", findings.label), ("policy", "in", policies)]
    curves = pd.read_parquet(results.folder / CURVES, columns=["policy", "t", "arm"], filters=wanted)
    layer = np.full(findings.env.n_arms, len(arms.shown))
    layer[arms.shown] = np.arange(len(arms.shown))
    parts = min(_PARTS_OF_A_RUN, curves["t"].nunique())
    shares = {}
    for policy in policies:
        own = curves[curves["policy"] == policy]
        counts = np.zeros((len(arms.shown) + 1, parts))
        np.add.at(
            counts, (layer[own["arm"]], (own["t"].to_numpy(np.int64) - 1) * parts // findings.env.horizon), 1
        )
        shares[policy] = counts / np.maximum(counts.sum(axis=0), 1)
    caption = (
        f"Where each policy sends the traffic{f' in {findings.label}' * named}, averaged over the worlds."
    )
    return Picture("traffic", caption, partial(figures.traffic_shares, shares, arms.names))

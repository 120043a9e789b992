"""Writes arms.csv, segments.csv, evaluation.csv and report.html."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from nsbench._common.types import Floats, Ints
from nsbench._evaluate.answer import figures, wording
from nsbench._evaluate.answer.deployment import deployments
from nsbench._evaluate.answer.notes import notes_on
from nsbench._evaluate.answer.phrases import percent
from nsbench._evaluate.answer.verdicts import verdicts
from nsbench._evaluate.command import Evaluation, Withheld
from nsbench._evaluate.grouping import numbered, ratio
from nsbench._evaluate.model.rates import RateModel
from nsbench._evaluate.ranking import ARMS_COLUMNS
from nsbench._evaluate.simulation.findings import Findings, withheld_table
from nsbench._report.build import write_report
from nsbench._report.content import Item, Picture, ReportTable, Section
from nsbench._store.file_names import ARMS, CURVES, EVALUATION, SEGMENTS
from nsbench._store.results import csv_of

_TITLE = "What should run on this traffic?"
_WORLDS_IN_A_BAND, _PARTS_OF_A_RUN, _POLICIES_DRAWN, _ARMS_IN_A_CYCLE = 200, 40, 9, 6
_METHOD = (
    "Arms are compared only with those shown at the same time. Nothing is recommended unless a test that "
    "needs no model finds that they differ. A log does not say what each arm's true rate was, only which "
    "rates are plausible. So each run plays one plausible world, in which the arms may differ, drift, jump, "
    "follow the clock or all be the same.",
    "An uplift is the expected reward over that of an even split among the live arms, less 1. Its interval "
    "spans 95% of the worlds, so it includes both the log's sampling error and the luck of one deployment. "
    "Shipping starts from what this log has taught, while every policy starts from nothing. The verdict "
    "names the simplest option that gains in nine worlds of ten, and about as much as the best.",
)


def write_evaluation(evaluation: Evaluation | Withheld) -> None:
    if isinstance(evaluation, Withheld):
        notes = (f"Note: {note}" for note in evaluation.reading.notes)
        paragraphs: list[Item] = [wording.withheld(evaluation), *wording.about_the_bandit(evaluation), *notes]
        paragraphs.append(f"Command: {evaluation.command}")
        sections = [Section("Verdict", paragraphs)]
        arms = pd.DataFrame({"arm": evaluation.reading.history.arms}, columns=ARMS_COLUMNS)
        policies = withheld_table(evaluation.cells, evaluation.earnings)
    else:
        sections, arms = list(_sections(evaluation)), evaluation.ranking.table()
        policies = pd.concat(findings.table() for findings in evaluation.settings)
    files = {ARMS: csv_of(arms).encode(), EVALUATION: csv_of(policies).encode()}
    if isinstance(evaluation, Evaluation) and evaluation.segments:
        files[SEGMENTS] = csv_of(evaluation.segments.table()).encode()
    write_report([], evaluation.out, _TITLE, sections, files=files)


def _sections(evaluation: Evaluation) -> Iterator[Section]:
    settings, named = evaluation.settings, len(evaluation.settings) > 1
    shown = evaluation.ranking.best_first[: len(figures.ARM_COLOURS)]
    opening = [
        wording.about_the_arms(evaluation),
        *([wording.about_the_segments(evaluation)] if evaluation.segments else []),
        *verdicts(evaluation),
        *deployments(evaluation),
        wording.about_the_log(evaluation),
        *wording.about_the_bandit(evaluation),
    ]
    yield Section("Verdict", [*opening, *(f"Note: {note}" for note in notes_on(evaluation))])
    arms = [*_ranking(evaluation, shown), *_over_time(evaluation, shown), *_cycles(evaluation, shown)]
    yield Section("Arms", arms)
    if evaluation.segments:
        caption = "The arm that looks best in each segment. segments.csv has every arm."
        table = ReportTable(
            "segments", caption, wording.segments_table(evaluation), evaluation.segments.table()
        )
        yield Section("Segments", [table])
    yield from (_uplift_section(findings, named) for findings in settings)
    folder = evaluation.out.folder
    yield Section("Traffic", [_traffic(findings, shown, folder, named) for findings in settings])
    yield Section("Method", [*_METHOD, f"Command: {evaluation.command}"])


def _ranking(evaluation: Evaluation, shown: Ints) -> Iterator[Item]:
    table, rows = evaluation.ranking.table(), evaluation.reading.history.rows
    counts = np.bincount(rows.arm, rows.trials)[table.index]
    logged = np.bincount(rows.arm, rows.reward)[table.index] / counts
    form = "{:.3%}" if evaluation.model.has_clicks else "{:#,.4g}"
    texts = {"trials": list(map("{:,.0f}".format, counts)), "as logged": list(map(form.format, logged))}
    data = table.assign(trials=counts.astype(np.int64), logged=logged)
    # The names that a release gave these columns.
    data = data.assign(estimate=data["rate"], low=data["rate_low"], high=data["rate_high"])
    data = data[["arm", "trials", "logged", "estimate", "low", "high", "chance_best"]]
    is_long = len(table) > len(shown)
    caption = "Each arm on the same traffic, with its 95% interval, and its own mean in the log."
    frame = wording.arms_table(evaluation).assign(**texts)
    yield ReportTable("arms", caption, frame, data=data, folded=f"All {len(table):,} arms" * is_long)
    which = f"The best {len(shown)} of {len(table):,} arms" if is_long else "Each arm"
    drawing = partial(figures.arm_intervals, table[: len(shown)], evaluation.model.has_clicks)
    name = "ranking" if evaluation.reading.history.n_periods > 1 else "arms"
    yield Picture(name, f"{which} on the same traffic, with its 95% interval.", drawing)


def _over_time(evaluation: Evaluation, shown: Ints) -> Iterator[Item]:
    history, model = evaluation.reading.history, evaluation.model
    if history.n_periods == 1:
        return
    timeline = history.timeline
    traffic, period, live = timeline.traffic, timeline.period, timeline.live
    firsts = np.flatnonzero(np.diff(period, prepend=-1))
    reward, trials = (
        np.add.reduceat(history.by_step(values), firsts)[:, shown]
        for values in (history.rows.reward, history.rows.trials)
    )
    even_split = np.mean([w.means.mean(axis=1, where=live) for w in model.worlds(_WORLDS_IN_A_BAND)], axis=0)
    times, even_split = (
        np.bincount(period, traffic * v) / np.bincount(period, traffic) for v in (timeline.start, even_split)
    )
    drawing = partial(
        figures.rates_over_time,
        [history.arms[arm] for arm in shown],
        times.astype("datetime64[s]") if history.dated else times,
        _bands(model, period, shown),
        reward / np.where(trials > 0, trials, np.nan),
        even_split,
        model.has_clicks,
    )
    caption = (
        "The arms over time, each with the band that holds 95% of the worlds. The dashed line is an even "
        "split. Dots are the log's own means, which stray if an arm had more than its share of good hours."
    )
    yield Picture("arms", caption, drawing)


def _cycles(evaluation: Evaluation, shown: Ints) -> Iterator[Item]:
    model, shown = evaluation.model, shown[:_ARMS_IN_A_CYCLE]
    if model.timeline.hour is not None and model.has_cycles:
        names, hours = [model.arms[arm] for arm in shown], np.unique(model.timeline.hour)
        bands = _bands(model, numbered(model.timeline.hour), shown)
        caption = "Each arm's pattern by the log's clock, with the band that holds 95% of the worlds."
        drawing = partial(figures.rates_by_hour, names, hours, bands, model.has_clicks)
        yield Picture("cycles", caption, drawing)


def _bands(model: RateModel, group: Ints, shown: Ints) -> Floats:
    """The low, middle and high means, [group of steps, arm], or NaN where an arm is never live."""
    order = np.argsort(group, kind="stable")
    firsts = np.flatnonzero(np.diff(group[order], prepend=-1))
    exposure = (model.timeline.traffic[:, None] * model.timeline.live[:, shown])[order]
    worlds = (world.means[:, shown][order] for world in model.worlds(_WORLDS_IN_A_BAND))
    sums = [np.add.reduceat(means * exposure, firsts) for means in worlds]
    weights = np.add.reduceat(exposure, firsts)
    return np.where(weights > 0, ratio(np.quantile(sums, [0.025, 0.5, 0.975], axis=0), weights), np.nan)


def _uplift_section(findings: Findings, named: bool) -> Section:
    table = findings.table()
    simulated, replayed = (table[table["method"] == method] for method in ("simulation", "replay"))
    caption = (
        "Uplift over an even split, over shipping the arm that looks best in this log, "
        f"and over {findings.ab_test}, which commits to its winner."
    )
    drawn = (
        "Medians and 95% intervals. The dotted line is the most that a policy could expect, "
        f"{percent(findings.ceiling.middle)}, by always playing the best live arm."
    )
    section = Section(f"Uplift{f': {findings.label}' * named}", [wording.about_the_runs(findings, False)])
    section.items.append(ReportTable("uplift", caption, wording.uplift_table(findings), data=simulated))
    drawing = partial(figures.uplift_intervals, table, findings.ceiling.middle)
    section.items.append(Picture("uplift", drawn, drawing))
    if findings.replays:
        caption = "A second opinion that uses no model: rejection replay of the log's own rows."
        section.items.append(ReportTable("replay", caption, wording.replay_table(findings), data=replayed))
    return section


def _traffic(findings: Findings, shown: Ints, folder: Path, named: bool) -> Picture:
    """From the arms that were stored with the regret curves."""
    played = [policy for policy in findings.policies if policy not in findings.shipped]
    policies = [*dict.fromkeys([*played[: _POLICIES_DRAWN - 1], findings.ab_test])]
    wanted = [("env", "==", findings.label), ("policy", "in", policies)]
    curves = pd.read_parquet(folder / CURVES, columns=["policy", "t", "arm"], filters=wanted)
    layer = np.full(findings.env.n_arms, len(shown))
    layer[shown] = np.arange(len(shown))
    parts = min(_PARTS_OF_A_RUN, curves["t"].nunique())
    shares = {}
    for policy in policies:
        own = curves[curves["policy"] == policy]
        counts = np.zeros((len(shown) + 1, parts))
        part = (own["t"].to_numpy(np.int64) - 1) * parts // findings.env.horizon
        np.add.at(counts, (layer[own["arm"]], part), 1)
        shares[policy] = counts / np.maximum(counts.sum(axis=0), 1)
    setting = f" in {findings.label}" if named else ""
    caption = f"Where each policy sends the traffic{setting}, averaged over the worlds."
    arms = [findings.env.arm_names[arm] for arm in shown]
    return Picture("traffic", caption, partial(figures.traffic_shares, shares, arms))

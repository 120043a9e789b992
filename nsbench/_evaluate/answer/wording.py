"""The sentences and tables of the answer, which the console and the report share."""

import numpy as np
import pandas as pd

from nsbench._evaluate.answer.deployment import deployments
from nsbench._evaluate.answer.notes import notes_on
from nsbench._evaluate.answer.phrases import (
    best_arm,
    middle_and_interval,
    named_arm,
    percent,
    rounded_chance,
    units,
    with_interval,
)
from nsbench._evaluate.answer.verdicts import verdicts
from nsbench._evaluate.command import Evaluation, Withheld
from nsbench._evaluate.simulation.findings import Findings
from nsbench._evaluate.simulation.plan import SHIP, SHIP_BY_SEGMENT
from nsbench._store.summary import aligned

_ARMS_PRINTED = 8
_CLEARLY_BEST = 0.95


def printed(evaluation: Evaluation | Withheld) -> str:
    if isinstance(evaluation, Withheld):
        notes = [f"Note: {note}" for note in evaluation.reading.notes]
        return "\n\n".join([*about_the_bandit(evaluation), *notes, withheld(evaluation)])
    arms, settings = arms_table(evaluation), evaluation.settings
    more = f"\nand {len(arms) - _ARMS_PRINTED:,} more" * (len(arms) > _ARMS_PRINTED)
    parts = [about_the_arms(evaluation), _aligned(arms[:_ARMS_PRINTED]) + more, about_the_log(evaluation)]
    parts += about_the_bandit(evaluation)
    if evaluation.segments:
        parts += [about_the_segments(evaluation), _aligned(segments_table(evaluation))]
    for findings in settings:
        parts += [about_the_runs(findings, len(settings) > 1), _aligned(uplift_table(findings))]
        parts += [_aligned(replay_table(findings))] if findings.replays else []
    if notes := notes_on(evaluation):
        parts.append("\n".join(f"Note: {note}" for note in notes))
    return "\n\n".join([*parts, *deployments(evaluation), *verdicts(evaluation)])


def withheld(evaluation: Withheld) -> str:
    return f"Verdict withheld: {evaluation.reason}"


def about_the_arms(evaluation: Evaluation) -> str:
    ranking = evaluation.ranking
    if not evaluation.model.difference.is_shown:
        return "No arm is shown to be better than the others: chance could explain their differences."
    best, chance = named_arm(ranking, ranking.best), ranking.chance_best[ranking.best]
    if chance >= _CLEARLY_BEST:
        text = f"The best arm is {ranking.arms[ranking.best]}, with a chance of {rounded_chance(chance)}."
    else:
        text = f"The arms differ, and {best} looks best, but with a chance of only {rounded_chance(chance)}."
    text += f" It leads the next, {named_arm(ranking, ranking.second)}, by {with_interval(ranking.lead)}."
    if evaluation.model.has_cycles:
        text += " That is on average, as the arms' leads follow the clock."
    if not ranking.best_keeps_its_lead:
        text += " By the end, though, it had lost its lead."
    elif ranking.best_was_withdrawn:
        text += " It was no longer shown at the end of the log."
    return text


def about_the_segments(evaluation: Evaluation) -> str:
    assert evaluation.segments
    by, most = evaluation.segments.segments.in_words, evaluation.segments.most_gain
    if not evaluation.segments.pays:
        return (
            f"Choosing by {by} is not shown to pay: one arm may well be best in every segment. "
            f"A gain of more than {percent(most)} over the best single arm is unlikely. "
            "That is for a fixed arm in each segment."
        )
    findings = evaluation.settings[0]
    gain = findings.lead(SHIP_BY_SEGMENT, SHIP)
    return (
        f"Choosing by {by} would pay: no one arm is best in every segment. Shipping each segment's best gets "
        f"{with_interval(gain)} over shipping {best_arm(findings)} to all."
    )


def segments_table(evaluation: Evaluation) -> pd.DataFrame:
    """Each segment, with the arm that looks best in it."""
    assert evaluation.segments
    segments, rankings = evaluation.segments.segments, evaluation.segments.rankings
    table = arms_table(evaluation, pd.concat([own.table()[:1] for own in rankings], ignore_index=True))
    table.insert(0, "segment", segments.names)
    table.insert(1, "traffic", [f"{share:.1%}" for share in segments.shares])
    return table.rename(columns={"arm": "best arm" if evaluation.segments.pays else "looks best"})


def arms_table(evaluation: Evaluation, table: pd.DataFrame | None = None) -> pd.DataFrame:
    table, has_clicks = evaluation.ranking.table() if table is None else table, evaluation.model.has_clicks
    scale, unit = (100, "%") if has_clicks else (1, "")
    # Two digits of the narrowest interval.
    width = scale * max((table["rate_high"] - table["rate_low"]).min(), 1e-7 * table["rate"].abs().max())
    digits = max(0, 1 - int(np.floor(np.log10(width))))
    rate, low, high = (
        table[name].map(lambda value: f"{scale * value:,.{digits}f}{unit}")
        for name in ("rate", "rate_low", "rate_high")
    )
    columns = {
        "arm": table["arm"],
        "rate" if has_clicks else "mean reward": rate,
        "95% interval": low + " to " + high,
    }
    return pd.DataFrame(columns | {"chance of being best": table["chance_best"].map(rounded_chance)})


def about_the_log(evaluation: Evaluation) -> str:
    history, model = evaluation.reading.history, evaluation.model
    reward, unit = history.rows.reward, history.rows.unit
    noun = "clicks" if "click" in str(evaluation.reading.form.reward).lower() else "successes"
    rewards = f"{reward.sum():,.0f} {noun}" if model.has_clicks else f"a mean reward of {reward.mean():,.4g}"
    visitors = "" if unit is None else f", from {len(np.unique(unit)):,} {units(evaluation)}"
    passing = int((~history.timeline.live.all(axis=0)).sum())
    lifetimes = f" Arms that come, go or pause: {passing:,}." * bool(passing)
    return (
        f"The log has {model.volume:,} trials of {len(model.arms):,} arms and {rewards}{visitors}.{lifetimes}"
    )


def about_the_bandit(evaluation: Evaluation | Withheld) -> list[str]:
    """A paragraph, if the log is a journal."""
    served, earnings = evaluation.reading.served, evaluation.earnings
    if not (served and earnings):
        return []
    text = f"The bandit that ran, {served.settings['policy']}, has earned"
    total = f"{_amount(earnings.total)} in {earnings.choices:,} choices"
    if earnings.uplift:
        return [
            f"{text} {with_interval(earnings.uplift)} over an even split: {total}, "
            f"where an even split would have had about {_amount(earnings.even_total)}."
        ]
    why = "its explored choices are too few" if served.settings["explore"] else "it ran with explore=0"
    return [f"{text} {total}. What an even split would have had cannot be told, as {why}."]


def _amount(total: float) -> str:
    return f"{total:,.0f}" if abs(total) >= 100 else f"{total:.3g}"


def about_the_runs(findings: Findings, named: bool) -> str:
    return (
        f"{findings.label}: " * named + f"Each policy played {findings.env.horizon:,} rounds in each of "
        f"{len(findings.uplifts):,} worlds that fit the log. Uplift is over an even split."
    )


def uplift_table(findings: Findings) -> pd.DataFrame:
    def name(policy: str) -> str:
        told = f" (told {findings.told[policy]})" * bool(findings.told[policy])
        shipping = {SHIP: f"ship {best_arm(findings)}", SHIP_BY_SEGMENT: "ship by segment"}
        return shipping.get(policy, policy + told)

    def over(policy: str, other: str) -> str:
        return "" if policy == other else with_interval(findings.lead(policy, other))

    rows = []
    for policy in findings.policies:
        uplift = middle_and_interval(findings.uplift(policy))
        rows.append([name(policy), *uplift, over(policy, SHIP), over(policy, findings.ab_test)])
    return pd.DataFrame(rows, columns=["policy", "uplift", "95% interval", "over shipping", "over A/B test"])


def replay_table(findings: Findings) -> pd.DataFrame:
    rows = []
    for policy in findings.policies:
        if replayed := findings.replays.get(policy):
            uplift = middle_and_interval(replayed.uplift) if replayed.uplift else ("too few", "")
            rows.append([policy, *uplift, f"{replayed.kept:,}"])
    return pd.DataFrame(rows, columns=["replay", "uplift", "95% interval", "rows kept"])


def _aligned(frame: pd.DataFrame) -> str:
    return aligned([list(frame.columns), *frame.to_numpy().tolist()])

"""The sentences and tables of the answer, which the console and the report share."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from nsbench._common.clock import DAY
from nsbench._common.wording import listed, quoted
from nsbench._data.values.numbers import is_number
from nsbench._evaluate.answer.notes import notes_on
from nsbench._evaluate.command import Evaluation, Withheld
from nsbench._evaluate.intervals import MedianInterval
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.ranking import Ranking
from nsbench._evaluate.significance.difference_test import LEVEL
from nsbench._evaluate.simulation.findings import Findings
from nsbench._evaluate.simulation.plan import SHIP, SHIP_BY_SEGMENT
from nsbench._store.summary import aligned

_ARMS_PRINTED, _NAMES_SHOWN = 8, 4
_CLEARLY_BEST = 0.95
_ROUND_LEADS = (1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
_WORTH_WAITING = 1.3  # A lead any nearer to what the log can show needs little more traffic.
_POWER, _LEVEL_FOR_ONE_ARM = 0.8, LEVEL / 4


def printed(evaluation: Evaluation | Withheld) -> str:
    if isinstance(evaluation, Withheld):
        return "\n\n".join([*(f"Note: {note}" for note in evaluation.reading.notes), withheld(evaluation)])
    arms, settings = arms_table(evaluation), evaluation.settings
    more = f"\nand {len(arms) - _ARMS_PRINTED:,} more" * (len(arms) > _ARMS_PRINTED)
    parts = [about_the_arms(evaluation), _aligned(arms[:_ARMS_PRINTED]) + more, about_the_log(evaluation)]
    if evaluation.segments:
        parts += [about_the_segments(evaluation), _aligned(segments_table(evaluation))]
    for findings in settings:
        parts += [about_the_runs(findings, len(settings) > 1), _aligned(uplift_table(findings))]
        parts += [_aligned(replay_table(findings))] if findings.replays else []
    if notes := notes_on(evaluation):
        parts.append("\n".join(f"Note: {note}" for note in notes))
    return "\n\n".join([*parts, *verdicts(evaluation)])


def withheld(evaluation: Withheld) -> str:
    return f"Verdict withheld: {evaluation.reason}"


def about_the_arms(evaluation: Evaluation) -> str:
    ranking = evaluation.ranking
    if not evaluation.model.difference.is_shown:
        return "No arm is shown to be better than the others: chance could explain their differences."
    best, chance = _arm(ranking, ranking.best), ranking.chance_best[ranking.best]
    if chance >= _CLEARLY_BEST:
        text = f"The best arm is {ranking.arms[ranking.best]}, with a chance of {_chance(chance)}."
    else:
        text = f"The arms differ, and {best} looks best, but with a chance of only {_chance(chance)}."
    text += f" It leads the next, {_arm(ranking, ranking.second)}, by {_with_interval(ranking.lead)}."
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
            f"A gain of more than {percent(most)} over the best single arm is unlikely."
        )
    findings = evaluation.settings[0]
    gain = findings.lead(SHIP_BY_SEGMENT, SHIP)
    return (
        f"Choosing by {by} would pay: no one arm is best in every segment. Shipping each segment's best gets "
        f"{_with_interval(gain)} over shipping {_best_arm(findings)} to all."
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
    return pd.DataFrame(columns | {"chance of being best": table["chance_best"].map(_chance)})


def about_the_log(evaluation: Evaluation) -> str:
    history, model = evaluation.reading.history, evaluation.model
    reward, unit = history.rows.reward, history.rows.unit
    noun = "clicks" if "click" in str(evaluation.reading.form.reward).lower() else "successes"
    rewards = f"{reward.sum():,.0f} {noun}" if model.has_clicks else f"a mean reward of {reward.mean():,.4g}"
    visitors = "" if unit is None else f", from {len(np.unique(unit)):,} {_units(evaluation)}"
    passing = int((~history.timeline.live.all(axis=0)).sum())
    lifetimes = f" Arms that come, go or pause: {passing:,}." * bool(passing)
    return (
        f"The log has {model.volume:,} trials of {len(model.arms):,} arms and {rewards}{visitors}.{lifetimes}"
    )


def about_the_runs(findings: Findings, named: bool) -> str:
    return (
        f"{findings.label}: " * named + f"Each policy played {findings.env.horizon:,} rounds in each of "
        f"{len(findings.uplifts):,} worlds that fit the log. Uplift is over an even split."
    )


def uplift_table(findings: Findings) -> pd.DataFrame:
    def name(policy: str) -> str:
        told = f" (told {findings.told[policy]})" * bool(findings.told[policy])
        shipping = {SHIP: f"ship {_best_arm(findings)}", SHIP_BY_SEGMENT: "ship by segment"}
        return shipping.get(policy, policy + told)

    def over(policy: str, other: str) -> str:
        return "" if policy == other else _with_interval(findings.lead(policy, other))

    rows = []
    for policy in findings.policies:
        uplift = _middle_and_interval(findings.uplift(policy))
        rows.append([name(policy), *uplift, over(policy, SHIP), over(policy, findings.ab_test)])
    return pd.DataFrame(rows, columns=["policy", "uplift", "95% interval", "over shipping", "over A/B test"])


def replay_table(findings: Findings) -> pd.DataFrame:
    rows = []
    for policy in findings.policies:
        if replayed := findings.replays.get(policy):
            uplift = _middle_and_interval(replayed.uplift) if replayed.uplift else ("too few", "")
            rows.append([policy, *uplift, f"{replayed.kept:,}"])
    return pd.DataFrame(rows, columns=["replay", "uplift", "95% interval", "rows kept"])


def verdicts(evaluation: Evaluation) -> list[str]:
    if not evaluation.model.difference.is_shown:
        opening = "Verdict: this log cannot tell the arms apart, so keep what you have, or keep testing."
        return [f"{opening} {_traffic_needed(evaluation)}"]
    named = len(evaluation.settings) > 1
    return [f"Verdict{f' for {each.label}' * named}: {_verdict(each)}" for each in evaluation.settings]


def _verdict(findings: Findings) -> str:
    if findings.choice is None:
        return (
            "this log cannot tell what to deploy, so keep testing. Always playing the best arm would gain "
            f"{_with_interval(findings.ceiling)}, but nothing that was tried is sure to beat an even split. "
            "Four times the traffic would about halve the doubt about each arm."
        )
    if findings.choice == SHIP_BY_SEGMENT:
        return _to_ship_by_segment(findings)
    return _to_ship(findings) if findings.choice == SHIP else _to_deploy(findings, findings.choice)


def _to_ship(findings: Findings) -> str:
    rival, uplift = findings.best_of(findings.candidates), findings.uplift(SHIP)
    action = f"ship {_best_arm(findings)}"
    if findings.ranking.best_was_withdrawn:
        action += ", if you can bring it back"
    text = (
        f"{action}. That beats an even split by {_with_interval(uplift)}. A bandit is not needed: the best "
        f"policy tried, {rival}, gets {_with_interval(findings.lead(rival, SHIP))} over shipping."
    )
    if findings.is_cut_short and findings.ceiling.low > uplift.high:
        return f"{text} On all the traffic, one might gain up to {percent(findings.ceiling.middle)}."
    return text


def _to_ship_by_segment(findings: Findings) -> str:
    assert findings.segments
    segments, rival = findings.segments.segments, findings.best_of(findings.candidates)
    by_arm: dict[str, list[str]] = {}
    for name, own in zip(segments.names, findings.segments.chosen, strict=True):
        by_arm.setdefault(_arm(own, own.best), []).append(quoted(name))
    plan = "; ".join(f"{arm} for {listed(names, _NAMES_SHOWN)}" for arm, names in by_arm.items())
    return (
        f"choose by {segments.in_words}, and ship {plan}. That beats an even split by "
        f"{_with_interval(findings.uplift(SHIP_BY_SEGMENT))}. A bandit is not needed: the best policy tried, "
        f"{rival}, gets {_with_interval(findings.lead(rival, SHIP_BY_SEGMENT))} over that."
    )


def _to_deploy(findings: Findings, policy: str) -> str:
    is_ab_test = policy == findings.ab_test
    action = f"run an A/B test ({policy}) and deploy its winner" if is_ab_test else f"deploy {policy}"
    text = (
        f"{action}. It beats an even split by {_with_interval(findings.uplift(policy))}"
        f", and gets {_with_interval(findings.lead(policy, SHIP))} over shipping {_best_arm(findings)}."
    )
    close = [name for name in findings.candidates if name != policy and findings.lead(policy, name).low <= 0]
    return text + f" It is not clearly ahead of {_either(close)}." * bool(close)


def _traffic_needed(evaluation: Evaluation) -> str:
    """For the largest round lead that this log would probably have missed."""
    history, model = evaluation.reading.history, evaluation.model
    mean, unit = history.rows.reward.sum() / model.volume, history.rows.unit
    errors = ndtri(_POWER) - ndtri(_LEVEL_FOR_ONE_ARM / len(model.arms))
    visible, possible = errors * model.difference.error / mean, 1 / mean - 1 if model.has_clicks else np.inf
    if not 0 < visible < np.inf:
        return "It needs many more trials, with the arms side by side."
    missed = min(visible / _WORTH_WAITING, possible / 2)
    lead = next((lead for lead in _ROUND_LEADS if lead < missed), missed)
    more = (visible / lead) ** 2 - 1
    text = f"To show an arm that is {_roughly(100 * lead)}% ahead of the rest would take about "
    if unit is not None:
        text += f"{_roughly(np.ceil(more * len(np.unique(unit))))} more {_units(evaluation)}"
    else:
        text += f"{_roughly(np.ceil(more * model.volume))} more trials"
        if history.dated and (days := _days_of(history)) >= 1:
            text += f", or {_roughly(np.ceil(more * days))} more days at this pace"
    seen = f" A lead of {_roughly(100 * visible)}% would probably have shown already."
    return f"{text}.{seen * bool(visible < possible)}"


def _units(evaluation: Evaluation) -> str:
    return f"values of {quoted(str(evaluation.reading.form.unit))}"


def _days_of(history: LogHistory) -> float:
    """Its last time lasts as long as the others, as a day of totals does."""
    start = history.timeline.start
    return float(np.ptp(start)) * len(start) / max(len(start) - 1, 1) / DAY


def percent(share: float) -> str:
    return f"{share:+z.{2 if 1e-6 < abs(share) < 0.001 else 1}%}"


def _best_arm(findings: Findings) -> str:
    return _arm(findings.ranking, findings.ranking.best)


def _arm(ranking: Ranking, arm: int) -> str:
    """A bare 3 or B would not read as a name."""
    name = ranking.arms[arm]
    return f"arm {name}" if len(name) == 1 or is_number(name) else name


def _chance(chance: float) -> str:
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{int(100 * chance + 1e-9)}%"


def _roughly(number: float) -> str:
    """To two digits."""
    return f"{float(f'{number:.2g}'):,.15g}"


def _middle_and_interval(estimate: MedianInterval) -> tuple[str, str]:
    return percent(estimate.middle), f"{percent(estimate.low)} to {percent(estimate.high)}"


def _with_interval(estimate: MedianInterval) -> str:
    return "{} ({})".format(*_middle_and_interval(estimate))


def _either(names: list[str]) -> str:
    if len(names) > _NAMES_SHOWN:
        names = [*names[: _NAMES_SHOWN - 1], f"{len(names) - _NAMES_SHOWN + 1} others"]
    return listed(names, last="or")


def _aligned(frame: pd.DataFrame) -> str:
    return aligned([list(frame.columns), *frame.to_numpy().tolist()])

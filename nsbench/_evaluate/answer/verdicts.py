"""The last line of the answer: what to do."""

import numpy as np
from scipy.special import ndtri

from nsbench._common.clock import DAY
from nsbench._common.wording import listed, quoted
from nsbench._evaluate.answer.phrases import (
    best_arm,
    named_arm,
    percent,
    units,
    with_interval,
)
from nsbench._evaluate.command import Evaluation
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.significance.difference_test import LEVEL
from nsbench._evaluate.simulation.findings import Findings
from nsbench._evaluate.simulation.plan import RAN, SHIP, SHIP_BY_SEGMENT

_NAMES_SHOWN = 4
_ROUND_LEADS = (1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
_WORTH_WAITING = 1.3  # A lead any nearer to what the log can show needs little more traffic.
_POWER, _LEVEL_FOR_ONE_ARM = 0.8, LEVEL / 4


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
            f"{with_interval(findings.ceiling)}, but nothing that was tried is sure to beat an even split. "
            "Four times the traffic would about halve the doubt about each arm."
        )
    if findings.choice == RAN and findings.earned:
        return (
            f"keep the bandit that ran. It beats an even split by {with_interval(findings.earned)}, "
            "and nothing that was tried here is shown to match that."
        )
    if findings.choice == SHIP_BY_SEGMENT:
        return _to_ship_by_segment(findings)
    return _to_ship(findings) if findings.choice == SHIP else _to_deploy(findings, findings.choice)


def _to_ship(findings: Findings) -> str:
    rival, uplift = findings.best_of(findings.candidates), findings.uplift(SHIP)
    action = f"ship {best_arm(findings)}"
    if findings.ranking.best_was_withdrawn:
        action += ", if you can bring it back"
    text = (
        f"{action}. That beats an even split by {with_interval(uplift)}. A bandit is not needed: the best "
        f"policy tried, {rival}, gets {with_interval(findings.lead(rival, SHIP))} over shipping."
    )
    if findings.is_cut_short and findings.ceiling.low > uplift.high:
        return f"{text} On all the traffic, one might gain up to {percent(findings.ceiling.middle)}."
    return text


def _to_ship_by_segment(findings: Findings) -> str:
    assert findings.segments
    segments, rival = findings.segments.segments, findings.best_of(findings.candidates)
    by_arm: dict[str, list[str]] = {}
    for name, own in zip(segments.names, findings.segments.chosen, strict=True):
        by_arm.setdefault(named_arm(own, own.best), []).append(quoted(name))
    plan = "; ".join(f"{arm} for {listed(names, _NAMES_SHOWN)}" for arm, names in by_arm.items())
    return (
        f"choose by {segments.in_words}, and ship {plan}. That beats an even split by "
        f"{with_interval(findings.uplift(SHIP_BY_SEGMENT))}. A bandit is not needed: the best policy tried, "
        f"{rival}, gets {with_interval(findings.lead(rival, SHIP_BY_SEGMENT))} over that."
    )


def _to_deploy(findings: Findings, policy: str) -> str:
    is_ab_test = policy == findings.ab_test
    action = f"run an A/B test ({policy}) and deploy its winner" if is_ab_test else f"deploy {policy}"
    text = (
        f"{action}. It beats an even split by {with_interval(findings.uplift(policy))}"
        f", and gets {with_interval(findings.lead(policy, SHIP))} over shipping {best_arm(findings)}."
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
        text += f"{_roughly(np.ceil(more * len(np.unique(unit))))} more {units(evaluation)}"
    else:
        text += f"{_roughly(np.ceil(more * model.volume))} more trials"
        if history.dated and (days := _days_of(history)) >= 1:
            text += f", or {_roughly(np.ceil(more * days))} more days at this pace"
    seen = f" A lead of {_roughly(100 * visible)}% would probably have shown already."
    return f"{text}.{seen * bool(visible < possible)}"


def _days_of(history: LogHistory) -> float:
    """Its last time lasts as long as the others, as a day of totals does."""
    start = history.timeline.start
    return float(np.ptp(start)) * len(start) / max(len(start) - 1, 1) / DAY


def _roughly(number: float) -> str:
    """To two digits."""
    return f"{float(f'{number:.2g}'):,.15g}"


def _either(names: list[str]) -> str:
    if len(names) > _NAMES_SHOWN:
        names = [*names[: _NAMES_SHOWN - 1], f"{len(names) - _NAMES_SHOWN + 1} others"]
    return listed(names, last="or")

"""The tables, doubts and verdict, which the console and the report share."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nsbench._commands.evaluate.findings import Findings
from nsbench._commands.evaluate.history import History
from nsbench._commands.evaluate.replay import FEWEST_KEPT, FEWEST_REWARDS
from nsbench._commands.evaluate.uplift import ENOUGH_WORLDS, Estimate
from nsbench._commands.evaluate.worlds import Model
from nsbench._common.types import Floats, Ints
from nsbench._store.summary import aligned

_NAMES_SHOWN = 4
_WEIGHT_TOLERANCE = 0.2
_UNEVEN_SHARE = 0.2  # Of the traffic, which an even split would have sent elsewhere.


def printed(history: History, model: Model, settings: list[Findings]) -> str:
    parts = [about_the_log(history, model)]
    for findings in settings:
        frames = [uplift_table(findings), *([replay_table(findings)] if findings.replays else [])]
        tables = [aligned([list(frame.columns), *frame.to_numpy().tolist()]) for frame in frames]
        parts += [f"{about_the_runs(findings, len(settings) > 1)}\n\n{tables[0]}", *tables[1:]]
    if notes := list(doubts(history, model, settings)):
        parts.append("\n".join(f"Note: {note}" for note in notes))
    return "\n\n".join([*parts, *verdicts(settings)])


def about_the_log(history: History, model: Model) -> str:
    (n_arms, n_periods), reward = history.shape, history.events.reward
    rewards = f"{reward.sum():,.0f} clicks" if model.has_clicks else f"a mean reward of {reward.mean():,.4g}"
    periods = f", in {n_periods} periods" * (n_periods > 1)
    passing = int((~history.timeline.live.all(axis=0)).sum())
    lifetimes = f" Arms that come or go: {passing:,}." * bool(passing)
    return f"The log has {model.volume:,} trials of {n_arms:,} arms and {rewards}{periods}.{lifetimes}"


def about_the_runs(findings: Findings, named: bool) -> str:
    return (
        f"{findings.label}: " * named + f"Each policy played {findings.env.horizon:,} rounds in each of "
        f"{len(findings.uplifts.of):,} worlds that fit the log."
    )


def uplift_table(findings: Findings) -> pd.DataFrame:
    told = {cell.policy_label: f" (told {cell.told})" * bool(cell.told) for cell in findings.cells}
    rows = [
        [
            policy + told[policy],
            *_cells(findings.uplift(policy)),
            *(("", "") if policy == findings.ab_test else _cells(findings.over_ab_test(policy))),
        ]
        for policy in findings.policies
    ]
    return pd.DataFrame(rows, columns=["policy", "uplift", "95% interval", "over A/B test", "its interval"])


def replay_table(findings: Findings) -> pd.DataFrame:
    rows = [
        [policy, *(_cells(replayed.uplift) if replayed.uplift else ("too few", "")), f"{replayed.kept:,}"]
        for policy in findings.policies
        if (replayed := findings.replays.get(policy))
    ]
    return pd.DataFrame(rows, columns=["replay", "uplift", "95% interval", "rows kept"])


def verdicts(settings: list[Findings]) -> list[str]:
    return [f"Verdict{f' for {each.label}' * (len(settings) > 1)}: {_verdict(each)}" for each in settings]


def _verdict(findings: Findings) -> str:
    choice, ceiling = findings.choice, findings.ceiling
    if choice is None:
        opening = "this log cannot tell these policies apart: none clearly beats an even split."
        if ceiling.low > 0:
            return (
                f"{opening} The arms do differ, and always playing the best would gain "
                f"{_with_interval(ceiling)}, but no policy reliably finds it in this much traffic."
            )
        return (
            f"{opening} The arms may all be the same, or always playing the best may gain up to "
            f"{percent(ceiling.high)}. A longer log would say more."
        )
    if choice.policy == findings.ab_test:
        opening = f"run an A/B test ({choice.policy}) and deploy its winner."
    else:
        opening = f"deploy {choice.policy}."
    text = f"{opening} It beats an even split by {_with_interval(findings.uplift(choice.policy))}"
    if not choice.as_good:
        return f"{text}, and is clearly ahead of the other policies."
    rival = choice.as_good[0]
    text += f". It is not clearly ahead of {_listed(choice.as_good)}"
    if findings.uplifts.ranked([choice.policy, rival])[0] == rival:
        return f"{text}: {rival} gains more on average, but is less sure to gain at all."
    ahead = np.mean(findings.uplifts.lead(choice.policy, rival) > 0)
    return f"{text}: it beat {rival} in {ahead:.0%} of the worlds."


def doubts(history: History, model: Model, settings: list[Findings]) -> Iterator[str]:
    events, first = history.events, settings[0]
    if first.is_cut_short:
        yield (
            f"{first.env.horizon:,} rounds stood in for the log's {model.volume:,}, with any batch and delay "
            "shortened to match. More traffic helps a policy to learn, so uplifts may be understated, each "
            "interval reaches up to what the best arm would gain, and the order of the policies may differ. "
            "Set env.horizon to play more."
        )
    if len(first.uplifts.of) < ENOUGH_WORLDS:
        yield f"intervals from under {ENOUGH_WORLDS} worlds are rough. Raise runs=."
    if events.time is None:
        yield "without --time, every arm is taken to be live and unchanging throughout."
    if first.env.stretches.live.sum(axis=1).max() == 1:
        yield "no two arms were live at once, so no policy had a choice. Check --time."
    if events.propensity is not None and _are_implausible(history.weights, events.trials):
        yield (
            f"the weights average {np.average(history.weights, weights=events.trials):.2g}, and would "
            "average 1 if each propensity were its arm's chance among the logged arms. Check the column."
        )
    if events.propensity is None and _misplaced_share(history) > _UNEVEN_SHARE:
        yield (
            "the log's split is far from even. If the arm depended on the visitor, these figures are biased: "
            "give --propensity."
        )
    if events.propensity is not None and events.trials.max() > 1:
        yield "replay needs a row for each trial, so these totals were only weighted."
    replays = [replayed for findings in settings for replayed in findings.replays.values()]
    if any(replayed.uplift for replayed in replays):
        yield "in replay a policy learns from the kept rows alone, so it gains less than on all the traffic."
    if not all(replayed.uplift for replayed in replays):
        yield (
            f"replay gives no figure unless it keeps {FEWEST_KEPT} rows, and expects {FEWEST_REWARDS} of "
            "them to have a reward."
        )


def _are_implausible(weights: Floats, trials: Ints) -> bool:
    mean = np.average(weights, weights=trials)
    error = np.sqrt(np.average((weights - mean) ** 2, weights=trials) / trials.sum())
    return bool(abs(mean - 1) > _WEIGHT_TOLERANCE + 4 * error)


def _misplaced_share(history: History) -> float:
    traffic, _, live = history.timeline
    even = traffic @ (live / live.sum(axis=1, keepdims=True))
    seen = np.bincount(history.events.arm, history.events.trials, len(even))
    return float(np.maximum(np.abs(seen - even) - 2 * np.sqrt(even), 0).sum() / 2 / traffic.sum())


def percent(share: float) -> str:
    return f"{share:+z.{2 if 0 < abs(share) < 0.001 else 1}%}"


def _cells(estimate: Estimate) -> tuple[str, str]:
    return percent(estimate.middle), f"{percent(estimate.low)} to {percent(estimate.high)}"


def _with_interval(estimate: Estimate) -> str:
    return "{} ({})".format(*_cells(estimate))


def _listed(names: list[str]) -> str:
    if len(names) > _NAMES_SHOWN:
        names = [*names[: _NAMES_SHOWN - 1], f"{len(names) - _NAMES_SHOWN + 1} others"]
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

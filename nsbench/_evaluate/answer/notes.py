"""What a reader should know about how the figures came about, short of a reason to withhold them."""

from collections.abc import Iterator

import numpy as np

from nsbench._common.wording import counted, listed, quoted_list
from nsbench._evaluate.command import Evaluation
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.simulation.plan import can_replay, is_oracle
from nsbench._evaluate.simulation.replay import FEWEST_KEPT, FEWEST_REWARDS

_UNEVEN_SHARE = 0.2  # Of the traffic, which an even split would have sent elsewhere.
_MUCH_SCATTER = 2
_FEW_WORLDS = 10


def notes_on(evaluation: Evaluation) -> list[str]:
    return [*evaluation.reading.notes, *_on_the_log(evaluation), *_on_the_runs(evaluation)]


def _on_the_log(evaluation: Evaluation) -> Iterator[str]:
    history, scatter = evaluation.reading.history, evaluation.model.difference.scatter
    rows, starved = history.rows, np.flatnonzero(history.timeline.starved.any(axis=0))
    if rows.time is None:
        yield "without --time, every arm is taken to be live and unchanging throughout."
    if len(starved) and evaluation.settings[0].env.has_absent_arms:
        yield (
            f"a bandit seems to have starved {quoted_list([history.arms[arm] for arm in starved], 4)}. "
            "A starved arm is live in most worlds, as the log cannot show whether it was withdrawn."
        )
    if history.compares_across_time:
        yield (
            "the arms were seldom shown side by side. Each one's rate was steady, so they are compared "
            "across time. If the visitors changed just as the traffic moved, that misleads."
        )
    elif history.lone_arms:
        lone = quoted_list(history.lone_arms, 4)
        yield f"the log says little of {lone}, as other arms were seldom shown then."
    if scatter >= _MUCH_SCATTER:
        yield (
            f"the arms' leads scatter {scatter:.1f} times as much as independent trials would make them, "
            "so the log counts for that much less."
        )
    if (
        rows.propensity is None
        and not evaluation.reading.served
        and _misplaced_share(history) > _UNEVEN_SHARE
    ):
        yield (
            "the log's split is far from even. That does no harm unless the arm depended on the visitor. "
            "If it did, give --propensity."
        )


def _on_the_runs(evaluation: Evaluation) -> Iterator[str]:
    first, rows = evaluation.settings[0], evaluation.reading.history.rows
    if first.is_cut_short:
        yield (
            f"{first.env.horizon:,} rounds stood in for the log's {evaluation.model.volume:,}, with any "
            "batch and delay shortened to match. More traffic helps a policy to learn, so uplifts may be "
            "understated, each interval reaches up to what the best arm would gain, and the order of the "
            "policies may differ. Set env.horizon to play more."
        )
    if (served := evaluation.reading.served) and served.delay:
        yield (
            f"the journal's policy learnt a reward about {counted(served.delay, 'choice')} later. Unless you "
            "set env.delay or env.batch, so do the policies here."
        )
    if len(first.uplifts) < _FEW_WORLDS:
        yield f"intervals from under {_FEW_WORLDS} worlds are rough. Raise runs=."
    if rows.propensity is not None and rows.are_totals:
        yield "replay needs a row for each trial, so these totals were only weighted."
    replays = [replayed for findings in evaluation.settings for replayed in findings.replays.values()]
    if any(replayed.uplift for replayed in replays):
        yield "in replay a policy learns from the kept rows alone, so it gains less than on all the traffic."
    if replays and (
        skipped := [c.policy_label for c in first.cells if not can_replay(c) and not is_oracle(c)]
    ):
        yield f"replay cannot give a policy its visitors' segments, so it leaves out {listed(skipped)}."
    if not all(replayed.uplift for replayed in replays):
        yield (
            f"replay gives no figure unless it keeps {FEWEST_KEPT} rows, and expects {FEWEST_REWARDS} of "
            "them to have a reward."
        )


def _misplaced_share(history: LogHistory) -> float:
    traffic, live = history.timeline.traffic, history.timeline.live
    even = traffic @ (live / live.sum(axis=1, keepdims=True))
    seen = np.bincount(history.rows.arm, history.rows.trials, len(even))
    return float(np.maximum(np.abs(seen - even) - 2 * np.sqrt(even), 0).sum() / 2 / traffic.sum())

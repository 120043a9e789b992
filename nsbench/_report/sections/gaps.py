"""Which policies differ on one environment: in sentences, a figure and a table."""

from functools import partial

import numpy as np
import pandas as pd

from nsbench._common.wording import listed
from nsbench._report.analysis.comparisons import (
    clearly_worse,
    outcome_matrix,
    tests_against,
)
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Item, Picture
from nsbench._report.figures import rank_figures
from nsbench._report.figures.options import FigureOptions
from nsbench._report.formats.table_text import counted_runs, number
from nsbench._report.sections import regret
from nsbench._store.summary import regret_decimals


def gap_items(merged: MergedResults, env: str, pairs: pd.DataFrame, options: FigureOptions) -> list[Item]:
    cells, ranked = merged.with_oracles(env), merged.ranked(env)
    items: list[Item] = [_verdict(merged, ranked, pairs)] if len(ranked) else []
    if merged.reference and len(ranked) > 1:
        items.append(_against_reference(merged, merged.reference, env, pairs))
    if len(cells) > 1:
        caption = f"Mean regret on {merged.name(env)} over {counted_runs(cells['runs'])}"
        caption += ", with 95% intervals." if cells["runs"].max() > 1 else "."
        if pairs["p"].notna().any() and not options.narrow:
            caption += (
                " The grid tests each pair at the 5% level, with Holm's correction. Runs on the same "
                "seed face the same draws, so a gap can be real where two intervals overlap."
            )
        labels = [merged.marked(policy) for policy in cells["policy"]]
        if len(ranked) < len(cells):
            caption += regret.ORACLES_APART
        if options.is_log("y") and cells["mean"].min() <= 0:
            caption += " A log scale could not show a regret of 0."
        caption += merged.key_to_marks(list(cells["policy"]))
        regrets = np.array([cells[key].fillna(cells["mean"]) for key in ("mean", "ci_low", "ci_high")])
        outcomes = outcome_matrix(list(ranked["policy"]), pairs)
        drawing = partial(rank_figures.gaps_figure, merged.name(env), labels, regrets, outcomes)
        items.append(Picture(f"gaps_{env}", caption, drawing, env=env))
    return [*items, regret.gaps_table(merged, env, pairs)]


def _verdict(merged: MergedResults, cells: pd.DataFrame, pairs: pd.DataFrame) -> str:
    best, mean, marked = cells["policy"].iloc[0], cells["mean"].iloc[0], merged.marked
    least = number(mean, regret_decimals(mean))
    if len(cells) == 1:
        return f"{marked(best)} has a mean regret of {least}."
    tied = [marked(policy) for policy in cells["policy"][cells["mean"] == mean]]
    text = f"{listed(tied)} {'has' if len(tied) == 1 else 'share'} the least mean regret, {least}."
    tests = tests_against(best, pairs).dropna(subset="p")
    if tests.empty:
        return f"{text} There are too few runs to test its lead."
    worse = clearly_worse(best, pairs)
    close = [marked(policy) for policy in tests["policy"] if policy not in worse]
    if not close:
        others = "every other policy" + (" that could be tested" if len(tests) < len(cells) - 1 else "")
        return f"{text} Its lead over {others} is significant."
    return f"{text} These runs do not show that {marked(best)} is better than {listed(close, last='or')}."


def _against_reference(merged: MergedResults, reference: str, env: str, pairs: pd.DataFrame) -> str:
    marked = merged.marked
    tests = tests_against(reference, pairs).dropna(subset="p")
    if merged.compared_with(env) != reference:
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

"""The signs that a log breaks an assumption, so that no figure from it could be trusted."""

from collections.abc import Iterator

import numpy as np

from nsbench._common.types import Ints
from nsbench._common.wording import quoted, quoted_list
from nsbench._evaluate.checks.audiences import reasons_from_live_arms
from nsbench._evaluate.checks.confounding import Leads
from nsbench._evaluate.checks.other_columns import reasons_from_columns
from nsbench._evaluate.checks.propensities import why_impossible
from nsbench._evaluate.checks.running_totals import look_cumulative
from nsbench._evaluate.grouping import numbered, sum_table
from nsbench._evaluate.log.history import LITTLE_OVERLAP, LogHistory
from nsbench._evaluate.log.reading import Reading
from nsbench._evaluate.log.strata import FEWEST_TRIALS
from nsbench._evaluate.significance.difference_test import difference_of

_MOST_PARTS, _ROWS_IN_A_PART = 12, 100
_CLEARLY_DUE, _MUCH_TRAFFIC = 50, 0.1  # A number of trials, and a share of them all.


def reason_to_withhold(reading: Reading) -> str:
    """The first cause, with its fix, or nothing."""
    return reading.time_problem or next(_reasons(reading), "")


def _reasons(reading: Reading) -> Iterator[str]:
    history, rows, form = reading.history, reading.history.rows, reading.form
    if form.cumulative is None and rows.are_totals and rows.unit is None and look_cumulative(rows):
        yield (
            "the counts look like running totals, in which each row holds the one before it. "
            "If they are, give --cumulative; if each row stands alone, --no-cumulative."
        )
    if (
        rows.propensity is not None
        and not reading.served
        and (why := why_impossible(history, rows.propensity))
    ):
        yield (
            f"the propensities cannot be right: {why}. Correct the --propensity column, "
            "which must hold each row's chance of its own arm among the arms in this log."
        )
    if reading.served:
        yield from reasons_from_live_arms(history, reading.served)
    if history.overlap.max() < LITTLE_OVERLAP and not difference_of(history).is_shown:
        if history.segments:
            yield (
                f"the arms were hardly ever shown at the same time to the same {history.segments.in_words}, "
                "so they cannot be compared. If the arm decides that column, leave it out of --context."
            )
        yield (
            "the arms were hardly ever shown at the same time, so a better arm cannot be told from a better "
            "day. Show them side by side or, if the visitors were alike throughout, give --time none."
        )
    yield from _arms_kept_from_segments(history)
    leads = Leads(history)
    yield from reasons_from_columns(reading.others, history, leads)
    time_counts = (form.guess_time or form.time) and not (history.compares_across_time or reading.served)
    if time_counts and leads.change_within(_places_in_the_file(history)):
        yield (
            "the split and the rewards both change down the file, and that explains much of the arms' "
            "difference. Give --time a column that follows those changes, for which row numbers will do. "
            "If the order means nothing, sort the rows by arm."
        )


def _arms_kept_from_segments(history: LogHistory) -> Iterator[str]:
    """An arm's rate for all visitors would then rest on the model alone."""
    rows, segments = history.rows, history.segments
    if not segments or rows.segment is None:
        return
    seen = sum_table(rows.arm, rows.segment, rows.trials, (len(history.arms), len(segments.names)))
    due = np.outer(seen.sum(axis=1), segments.shares)
    is_missed = (due >= _CLEARLY_DUE) & (seen < np.minimum(due / _CLEARLY_DUE, FEWEST_TRIALS))
    for arm in np.flatnonzero(is_missed @ segments.shares >= _MUCH_TRAFFIC):
        missed = quoted_list([segments.names[place] for place in np.flatnonzero(is_missed[arm])], 4)
        yield (
            f"arm {quoted(history.arms[arm])} was hardly ever shown where {segments.in_words} is {missed}, "
            "so the log cannot say how it does there. Evaluate those rows and the rest as separate logs."
        )


def _places_in_the_file(history: LogHistory) -> Ints:
    """For each row, the part of its stratum in which the file has it."""
    rank = numbered(history.stratum, history.rows.row)
    sizes = np.bincount(history.stratum)
    first, size = (sizes.cumsum() - sizes)[history.stratum], sizes[history.stratum]
    return (rank - first) * np.clip(size // _ROWS_IN_A_PART, 1, _MOST_PARTS) // size

"""The signs that a log breaks an assumption, so that no figure from it could be trusted."""

from collections.abc import Iterator

from nsbench._commands.evaluate.difference_test import difference_of
from nsbench._commands.evaluate.history import LITTLE_OVERLAP
from nsbench._commands.evaluate.other_columns import OtherColumns, in_bins
from nsbench._commands.evaluate.propensities import why_impossible
from nsbench._commands.evaluate.reading import Reading
from nsbench._commands.evaluate.running_totals import look_cumulative


def reason_to_withhold(reading: Reading) -> str:
    """The first cause, with its fix, or nothing."""
    return reading.doubt_on_time or next(_reasons(reading), "")


def _reasons(reading: Reading) -> Iterator[str]:
    history, events, form = reading.history, reading.history.events, reading.form
    if form.cumulative is None and events.are_totals and events.unit is None and look_cumulative(events):
        yield (
            "the counts look like running totals, in which each row holds the one before it. "
            "If they are, give --cumulative; if each row stands alone, --no-cumulative."
        )
    if events.propensity is not None and (why := why_impossible(history, events.propensity)):
        yield (
            f"the propensities cannot be right: {why}. Correct the --propensity column, "
            "which must hold each row's chance of its own arm among the arms in this log."
        )
    if history.overlap.max() < LITTLE_OVERLAP and not difference_of(history).is_shown:
        yield (
            "the arms were hardly ever shown at the same time, so a better arm cannot be told from a better "
            "day. Show them side by side or, if the visitors were alike throughout, give --time none."
        )
    others = OtherColumns(history, reading.others)
    yield from others.doubts()
    assert events.row is not None
    if events.time is None and form.guess_time and others.explains_the_leads(in_bins(events.row)):
        yield (
            "the split and the rewards both change down the file, and that explains much of the arms' "
            "difference. Give --time COL, for which row numbers will do, or --time none if the order means "
            "nothing."
        )

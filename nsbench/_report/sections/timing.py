"""The table of CPU time."""

import pandas as pd
import pyarrow as pa

from nsbench._common.wording import listed
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Item, ReportTable
from nsbench._report.formats.table_text import MISSING, counted_runs
from nsbench._store.file_names import TIMING

_COLUMNS = dict.fromkeys(("mode", "processor", "first_day", "last_day"), pa.string()) | {"runs": pa.int64()}
_COLUMNS |= dict.fromkeys(("ns_per_step", "q1", "q3"), pa.float64())


def timing_items(merged: MergedResults) -> list[Item]:
    """A row per policy, and one more for each other processor or way of running it."""
    if (times := merged.extra(TIMING, _COLUMNS)) is None:
        return []
    first_source = times.groupby(["env", "policy"])["source"].transform("min")
    times = times[times["source"] == first_source].drop(columns="source")
    rows: dict[tuple[str, str, str], dict[str, str]] = {}
    for cell in times.to_dict("records"):
        row = rows.setdefault((cell["policy"], cell["mode"], cell["processor"]), {})
        row[cell["env"]] = _three_figures(cell["ns_per_step"])
    order = {policy: place for place, policy in enumerate([*merged.policies, *merged.oracles])}
    envs, modes, processors = (list(times[column].unique()) for column in ("env", "mode", "processor"))
    frame = pd.DataFrame(
        [
            (merged.marked(policy), *(row.get(env, MISSING) for env in envs), mode, processor)
            for (policy, mode, processor), row in sorted(rows.items(), key=lambda item: order[item[0][0]])
        ],
        columns=["policy", *map(merged.name, envs), "run as", "processor"],
    )
    kept = [True] * (1 + len(envs)) + [len(modes) > 1, len(processors) > 1]
    days = " to ".join(dict.fromkeys([times["first_day"].min(), times["last_day"].max()]))
    caption = (
        f"CPU nanoseconds per step{f' ({modes[0]})' if len(modes) == 1 else ''}: the median of "
        f"{counted_runs(times['runs'])}, without compiling. Measured on {listed(processors)}, {days}; a "
        "cached run keeps the time from when it was computed."
    )
    warning = "These times depend on the machine and its load, so a small difference means nothing."
    if len(processors) > 1:
        warning += " They come from different processors, whose rows do not compare."
    flags = {flag for mode in modes for flag in mode.split(", ")}
    if "plain Python" in flags:
        warning += " Plain Python is far slower than the same algorithm compiled."
    if "traced" in flags:
        warning += " Tracing pauses a run at each stored round, which adds to its time."
    caption += merged.key_to_marks([policy for policy, *_ in rows])
    return [warning, ReportTable("timing", caption, frame.loc[:, kept], data=times)]


def _three_figures(time: float) -> str:
    rounded = float(f"{time:.3g}")
    return f"{rounded:,.0f}" if time else MISSING

"""The table of how well policies detect changes. docs/reference/reports.md has the terms."""

import math
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nsbench._common.student import t_margin
from nsbench._common.types import Floats
from nsbench._common.wording import counted, listed
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Item, ReportTable
from nsbench._report.formats.table_text import counted_runs, number
from nsbench._store.file_names import DETECTION

_MEASURES = ("alarms", "false_alarms", "changes", "detected", "delay")
_COLUMNS = {"seed": pa.int64(), **dict.fromkeys(_MEASURES, pa.float64()), "drifts": pa.bool_()}
_CAPTION = (
    "Changes, alarms and false alarms are per run. A change is missed unless an alarm on an arm that changed "
    "comes before the next change. The delay is in rounds, over the changes detected, so it flatters a "
    "policy that misses the hard ones. An alarm is false if its arm has not changed since its last alarm. "
    "After ± is the 95% margin."
)


def detection_items(merged: MergedResults) -> list[Item]:
    if (runs := merged.extra(DETECTION, _COLUMNS)) is None:
        return []
    runs = runs.drop_duplicates(["env", "policy", "seed"])
    items: list[Item] = []
    for envs, text in [
        (
            runs["drifts"] & runs["alarms"].notna() & runs["changes"].isna(),
            "The means drift on {}, with no change points, so alarms there are only counted.",
        ),
        (
            runs["drifts"] & runs["changes"].notna(),
            "On {} the means also drift between the change points, so a false alarm may answer a real drift.",
        ),
        (runs["changes"] == 0, "Runs on {} have no change, so all their alarms are false."),
    ]:
        if envs.any():
            items.append(text.format(listed([merged.name(env) for env in runs["env"][envs].unique()])))
    if (lost := runs["alarms"].isna()).any():
        policies = listed([merged.name(policy) for policy in runs["policy"][lost].unique()])
        items.append(
            f"{counted(int(lost.sum()), 'run')} of {policies} raised more alarms than could be kept. "
            "The table leaves them out, which flatters it."
        )
    cells = [
        {"env": env, "policy": policy, **_summed_up(own)}
        for (env, policy), own in runs[~lost].groupby(["env", "policy"], sort=False)
    ]
    if not cells:
        return items
    frame = pd.DataFrame(
        {
            "environment": merged.name(cell["env"]),
            "policy": merged.marked(cell["policy"]),
            "runs": cell["runs"],
            "changes": number(cell["changes"], 1),
            "alarms": number(cell["alarms"], 1),
            "missed, %": _with_margin(100 * cell["missed"], 100 * cell["missed_margin"], 0),
            "delay": _with_margin(cell["delay"], cell["delay_margin"], 1),
            "false alarms": _with_margin(cell["false_alarms"], cell["false_alarms_margin"], 2),
        }
        for cell in cells
    )
    caption = f"How well each policy detects changes, over {counted_runs(cell['runs'] for cell in cells)}. "
    caption += _CAPTION + merged.key_to_marks([cell["policy"] for cell in cells])
    return [*items, ReportTable("detection", caption, frame, data=pd.DataFrame(cells))]


def _summed_up(runs: pd.DataFrame) -> dict[str, Any]:
    scored = runs.dropna(subset="changes")
    _, false_alarms, changes, detected, delay = scored[list(_MEASURES)].to_numpy().T
    ratios = {
        "missed": _ratio(changes - detected, changes),
        "delay": _ratio(np.nan_to_num(delay) * detected, detected),
        "false_alarms": _ratio(false_alarms, np.ones(len(scored))),
    }
    cell = {"runs": len(runs), "changes": scored["changes"].mean(), "alarms": runs["alarms"].mean()}
    for name, (ratio, margin) in ratios.items():
        cell |= {name: ratio, f"{name}_margin": margin}
    return cell | {"drifts": runs["drifts"].any()}


def _ratio(tops: Floats, bottoms: Floats) -> tuple[float, float]:
    """Of two sums over runs, with the delta method's margin: one run's changes are not independent."""
    if not bottoms.any():
        return math.nan, math.nan
    ratio = tops.sum() / bottoms.sum()
    if np.count_nonzero(bottoms) < 2:
        return ratio, math.nan
    return ratio, t_margin((tops - ratio * bottoms).std(ddof=1) / bottoms.mean(), len(tops))


def _with_margin(value: float, margin: float, digits: int) -> str:
    text = number(value, digits)
    return text if math.isnan(margin) else f"{text} ± {number(margin, digits)}"

"""Applies a report's choice of policies, and its names for them, to a command's own sections."""

from dataclasses import replace

import pandas as pd

from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Item, Picture, ReportTable, Section


def for_kept_policies(section: Section, merged: MergedResults) -> Section:
    kept = {policy for _, policy in merged.cells}
    items: list[Item] = []
    for item in section.items:
        if isinstance(item, ReportTable) and item.policies is not None:
            items += _kept_rows(item, [policy for policy in item.policies if policy in kept], merged)
        elif not isinstance(item, Picture) or item.policy is None or item.policy in kept:
            items.append(item)
    return Section(section.title, items)


def _kept_rows(table: ReportTable, policies: list[str], merged: MergedResults) -> list[ReportTable]:
    if not policies:
        return []
    rows = pd.Index(table.policies).isin(policies)
    data = (table.frame if table.data is None else table.data)[rows]
    frame = table.frame[rows].copy()
    if "environment" in frame:
        frame["environment"] = frame["environment"].map(merged.name)
    frame.insert(0, "policy", [merged.marked(policy) for policy in policies])
    return [replace(table, frame=frame, data=data, caption=table.caption + merged.key_to_marks(policies))]

"""What the reports of a grid and of a search share."""

from collections.abc import Sequence

import pandas as pd

from nsbench._common.params import show
from nsbench._report.build import write_report
from nsbench._report.content import ReportTable, Section
from nsbench._store.ownership import Ownership
from nsbench._store.results import Results
from nsbench._tune.choices import Choice


def write_tuning_report(
    results: Results, files: Ownership, choices: Sequence[Choice], section: Section
) -> None:
    """It leads with each policy at its best: tuned, or as it is if it had nothing to tune."""
    untuned = {choice.variant.stem for choice in choices}
    leading = [label for label in results.summary["policy"].unique() if label not in untuned]
    write_report([files.folder], files, "Tuning", [section], leading=leading)


def table_of(
    name: str, caption: str, choices: Sequence[Choice], columns: dict[str, list[str]]
) -> ReportTable:
    """A row for each choice. It names the environment if a policy has a choice for each."""
    labels = [choice.label for choice in choices]
    envs = (
        {"environment": [", ".join(choice.envs) for choice in choices]}
        if len(set(labels)) < len(labels)
        else {}
    )
    frame = pd.DataFrame(envs | columns)
    return ReportTable(
        name, caption, frame, data=pd.DataFrame({"policy": labels}).join(frame), policies=labels
    )


def chosen_table(caption: str, choices: Sequence[Choice], **stored: list[str]) -> ReportTable:
    """`stored` are further columns of its CSV."""
    settings = [
        ", ".join(f"{key}={show(value)}" for key, value in choice.variant.swept.items()) or "its defaults"
        for choice in choices
    ]
    table = table_of("chosen", caption, choices, {"setting": settings})
    rows = ({"chosen": choice.variant.label, "environments": ", ".join(choice.envs)} for choice in choices)
    table.data = pd.DataFrame(rows).assign(**stored)
    return table

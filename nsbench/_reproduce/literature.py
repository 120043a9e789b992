"""Later policies and their standard problems, beside the figures that others have for them."""

import pandas as pd

from nsbench._report.content import Section
from nsbench._reproduce.claims import Claim, beats_everywhere
from nsbench._reproduce.grids import PaperExperiment
from nsbench._reproduce.paper import FinishedExperiment, Paper, PaperFindings
from nsbench._reproduce.published import ROUGH_TOLERANCE, compare, read_published
from nsbench._reproduce.tables import beside_published, explained

_CAPTIONS = {
    "authors_code": "ActivePTW, beside a run of its authors' code.",
    "independent": "Beside an independent implementation of the same descriptions, which is not published.",
    "baudry": "The problem of Baudry, Russac and Cappé (2021).",
    "geometric": "The random problems of Gerogiannis, Huang and Veeravalli (2025).",
    "yahoo": "Yahoo! click rates, from Besson's thesis (2019), with its two horizons swapped.",
}
_STUDIES = [
    PaperExperiment("literature", 100, curve_points=100),
    PaperExperiment("geometric", 40, curve_points=100),
    PaperExperiment("yahoo", 40, curve_points=100),
]


def restarts_beat_master(runs: pd.DataFrame) -> Claim:
    return beats_everywhere(
        runs,
        "qcd_plus",
        "master",
        "qcd_plus_beats_master",
        "QCD+ beats MASTER",
        "MASTER's regret less that of QCD+, at each rate of change; paired t.",
    )


def examine(finished: dict[str, FinishedExperiment]) -> PaperFindings:
    summary = pd.concat(finished[study.experiment].results.summary for study in _STUDIES)
    cells = compare(read_published("literature"), summary)
    # Most of these figures come with no spread, and some are read off a plot.
    cells["tolerance"] = ROUGH_TOLERANCE * cells["published"]
    cells["match"] = (cells["ours"] - cells["published"]).abs() <= cells["tolerance"]
    claims = [restarts_beat_master(finished["geometric"].results.runs)]
    tables = [
        beside_published(f"literature_{name}", _CAPTIONS[str(name)], table, ranked=False)
        for name, table in cells.groupby("table", sort=False)
    ]
    misses = [
        f"{cell['policy']} on {cell['env']} ({cell['relative_difference']:+.0%})"
        for _, cell in cells[~cells["match"]].iterrows()
    ]
    remark = f"Later policies that are not within {ROUGH_TOLERANCE:.0%}: {', '.join(misses) or 'none'}."
    return PaperFindings(cells, claims, [Section("Later policies", [*tables, *explained(claims)])], [remark])


LITERATURE = Paper("later policies", _STUDIES, examine, standard_report=False)

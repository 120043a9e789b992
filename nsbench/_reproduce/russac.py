"""The two linear problems of Russac, Vernade and Cappé (2019)."""

from nsbench._report.content import Section
from nsbench._reproduce.claims import beats_everywhere
from nsbench._reproduce.grids import PaperExperiment
from nsbench._reproduce.paper import FinishedExperiment, Paper, PaperFindings
from nsbench._reproduce.published import compare, read_published
from nsbench._reproduce.tables import beside_published, explained

_CAPTIONS = {
    "independent": "Beside an independent implementation of the same formulas, which is not published.",
    "figures": "Beside the plots in the authors' repository, read by eye.",
}
_SLIP = (
    "d_lin_ucb follows the recursion in Russac et al.'s paper. Their code departs from it, and its plots "
    "show about 970 on linear_abrupt and 235 on linear_slow, where ours has {:.0f} and {:.0f}."
)


def examine(finished: dict[str, FinishedExperiment]) -> PaperFindings:
    results = finished["russac"].results
    cells = compare(read_published("russac"), results.summary)
    test = "LinUCB's regret less D-LinUCB's on each problem; paired t."
    claim = beats_everywhere(
        results.runs, "d_lin_ucb", "lin_ucb", "d_lin_ucb_beats_lin_ucb", "D-LinUCB beats LinUCB", test
    )
    tables = [
        beside_published(f"russac_{name}", _CAPTIONS[str(name)], table)
        for name, table in cells.groupby("table", sort=False)
    ]
    ours = cells[cells["policy"] == "d_lin_ucb"].set_index("env")["ours"]
    remark = _SLIP.format(ours["linear_abrupt"], ours["linear_slow"])
    return PaperFindings(
        cells, [claim], [Section("Linear bandits", [*tables, *explained([claim])])], [remark]
    )


RUSSAC = Paper("linear bandits", [PaperExperiment("russac", 100, curve_points=100)], examine, False)

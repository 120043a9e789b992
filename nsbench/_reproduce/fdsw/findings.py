"""The FDSW-UCB paper: its tables, figures and claims, and the two studies that it leaves open."""

from nsbench._report.content import Section
from nsbench._reproduce.fdsw import claims, figures
from nsbench._reproduce.grids import PaperExperiment
from nsbench._reproduce.paper import FinishedExperiment, Paper, PaperFindings
from nsbench._reproduce.published import compare, read_published
from nsbench._reproduce.tables import against_reference, beside_published, explained

_WINDOWS = (
    "SW-UCB with the paper's window of τ pulls per arm, with one window of τ rounds (global), and with "
    "one of K·τ rounds (global_long), which holds as many rewards in all."
)


def examine(finished: dict[str, FinishedExperiment]) -> PaperFindings:
    main = finished["fdsw_datasets"]
    runs = main.results.runs
    cells = compare(read_published("fdsw"), main.results.summary)
    tested = [
        claims.discounting_is_linear(main.results.curves),
        claims.window_beats_ucb1(runs),
        claims.max_wins_on_abrupt(runs),
        claims.min_is_near_the_bottom(runs),
        claims.obd_hides_differences(runs),
    ]
    tables = [
        beside_published(
            f"fdsw_table_{number}", f"Table {number}: {dataset}.", cells[cells["table"] == number]
        )
        for number, dataset in (("1", "MovieLens"), ("2", "the Open Bandit Dataset"))
    ]
    pictures = [figures.drifts(main.envs), figures.regret_curves(main.results)]
    studies = [
        against_reference("fdsw_windows", _WINDOWS, finished["fdsw_windows"].results.runs, "per_arm"),
        *figures.sensitivity(finished["fdsw_sensitivity"].results, main.results),
    ]
    sections = [
        Section("FDSW-UCB paper: tables and figures", [main.grid.note, *tables, *pictures]),
        Section("FDSW-UCB paper: claims", [*explained(tested)]),
        Section("FDSW-UCB paper: windows and sensitivity", [*studies]),
    ]
    return PaperFindings(cells, tested, sections)


FDSW = Paper(
    "FDSW-UCB",
    [
        PaperExperiment("fdsw_datasets", 60),
        PaperExperiment("fdsw_windows", 20, side=True),
        PaperExperiment("fdsw_sensitivity", 10, side=True),
    ],
    examine,
)

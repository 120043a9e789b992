"""The UEP paper: its tables, figures and claims, and what its diffusion model earns."""

import pandas as pd

from nsbench._report.content import Item, ReportTable, Section
from nsbench._reproduce.env_means import metrics_table
from nsbench._reproduce.grids import PaperExperiment
from nsbench._reproduce.paper import FinishedExperiment, Paper, PaperFindings
from nsbench._reproduce.published import compare, mean_ranks, read_published
from nsbench._reproduce.tables import against_reference, beside_published, explained
from nsbench._reproduce.uep import claims, figures
from nsbench._reproduce.uep.smoothness import figure_3

_QUANTITIES = {"predictor_error": "predictor error", "estimator_error": "estimator error", "weight": "λ"}
_PREDICTORS = (
    "UEP with the paper's diffusion model (uep), with the last two rewards added to that model's features "
    "(uep_recency), with exponential smoothing or the mean of the last 20 rewards in its place "
    "(uep_smoothing, recent_mean), with foresight's forecaster, which sees the time (cycles), "
    "and with no weight on any forecast."
)


def examine(finished: dict[str, FinishedExperiment]) -> PaperFindings:
    main = finished["uep_baselines"]
    ablation, weights = finished["uep_ablation"].results, finished["uep_weights"].results
    growth, predictors = finished["uep_growth"].results, finished["uep_predictors"].results
    parts = {"uep": main.results, "uep_ablation": ablation}
    cells = pd.concat(compare(read_published(name), results.summary) for name, results in parts.items())
    cells = cells.sort_values("table", kind="stable", ignore_index=True)
    table = dict(list(cells.groupby("table")))
    pulls = claims.settled_pulls(weights.traces, weights.manifest["envs"])
    tested = [
        claims.ranks_first(main.results.runs),
        *(claims.component_helps(ablation.runs, component) for component in claims.ABLATIONS),
        claims.weight_rises_as_d_falls(pulls),
        claims.grows_within_bound(growth.runs, growth.manifest["envs"]),
    ]
    tables: list[Item] = [
        main.grid.note,
        beside_published("uep_table_1", "Table 1: UEP and eight baselines.", table["1"]),
        table_2(pulls),
        beside_published("uep_table_3", "Table 3: UEP less one component.", table["3"], ranked=False),
        beside_published("uep_table_4", "Table 4: UEP and all its baselines.", table["4"]),
    ]
    pictures: list[Item] = [
        figures.reward_patterns(main),
        _environment_metrics(main),
        figures.one_arm(finished["uep_trace"].results.traces),
        *figure_3(),
        figures.regret_curves(main.results),
    ]
    by_predictor = against_reference("uep_predictors", _PREDICTORS, predictors.runs, "uep")
    sections = [
        Section("UEP paper: tables", tables),
        Section("UEP paper: figures", pictures),
        Section("UEP paper: claims", [*explained(tested), figures.growth(growth)]),
        Section("UEP paper: what the diffusion model earns", [by_predictor]),
    ]
    return PaperFindings(cells, tested, sections, [_remark_on_rank(table["4"])])


def _remark_on_rank(cells: pd.DataFrame) -> str:
    ours, published = mean_ranks(cells, "ours"), mean_ranks(cells, "published")
    rivals = ours.drop("uep")
    place = (rivals < ours["uep"]).sum() + 1
    return (
        f"UEP's average rank among the {len(ours)} is {ours['uep']:.2f} (published: {published['uep']:.2f}), "
        f"place {place}. The best rival, {rivals.idxmin()}, has {rivals.min():.2f}."
    )


def table_2(pulls: pd.DataFrame) -> ReportTable:
    cells = read_published("uep_weights")
    values = []
    for _, cell in cells.iterrows():
        inside = (pulls["d"] == cell["d"]) & pulls["t"].between(cell["first"], cell["last"])
        values.append(pulls.loc[inside, cell["quantity"]])
    cells = cells.rename(columns={"mean": "published", "variance": "published_variance"})
    cells["ours"], cells["ours_variance"] = [v.mean() for v in values], [v.var() for v in values]
    rows: dict[tuple[str, str, str], dict[str, str]] = {}
    for _, cell in cells.iterrows():
        for source in ("ours", "published"):
            row = rows.setdefault((f"{cell['d']:g}", f"{cell['first']}–{cell['last']}", source), {})
            row[_QUANTITIES[cell["quantity"]]] = f"{cell[source]:.4f} ({cell[f'{source}_variance']:.4f})"
    shown = pd.DataFrame(rows).T.rename_axis(["d", "rounds", "source"]).reset_index()
    caption = (
        "Table 2: mean (and variance) on high_freq. The paper does not define its errors; ours are the "
        "absolute errors against the true mean of the arm that was played."
    )
    return ReportTable("uep_table_2", caption, shown, data=cells)


def _environment_metrics(main: FinishedExperiment) -> ReportTable:
    data = metrics_table(main.envs, main.grid.cells[0].seeds)
    shown = data.map(lambda value: value if isinstance(value, str) else f"{value:.3g}")
    caption = (
        "The metrics of appendix B.5.6, for which the paper gives no values. Noisy: averaged over the runs."
    )
    return ReportTable("uep_environments", caption, shown, data=data)


UEP = Paper(
    "UEP",
    [
        PaperExperiment("uep_baselines", 25),
        PaperExperiment("uep_ablation", 25),
        PaperExperiment("uep_predictors", 25),
        PaperExperiment("uep_weights", 25),
        PaperExperiment("uep_trace", 1, side=True),
        PaperExperiment("uep_growth", 8, side=True),
    ],
    examine,
)

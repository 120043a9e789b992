"""The findings on all papers together: as files, as the top of the report, and as printed."""

import pandas as pd

from nsbench._report.content import ReportTable, Section
from nsbench._reproduce.claims import MIN_RUNS, VERDICT_RULE
from nsbench._reproduce.paper import PaperFindings
from nsbench._reproduce.published import MATCH_RULE
from nsbench._store.summary import aligned


def comparison_table(findings: dict[str, PaperFindings]) -> pd.DataFrame:
    tables = {name: found.comparison for name, found in findings.items()}
    return pd.concat(tables, names=["paper"]).reset_index("paper").reset_index(drop=True)


def claims_table(findings: dict[str, PaperFindings]) -> pd.DataFrame:
    rows = [
        (name, claim.name, claim.statement, claim.verdict, claim.runs, claim.test, claim.evidence)
        for name, found in findings.items()
        for claim in found.claims
    ]
    return pd.DataFrame(rows, columns=["paper", "claim", "statement", "verdict", "runs", "test", "evidence"])


def section(findings: dict[str, PaperFindings]) -> Section:
    claims = claims_table(findings)
    verdicts = claims[["paper", "statement", "verdict", "runs"]]
    return Section(
        "Findings",
        [
            ReportTable("matches", f"Cells that match. {MATCH_RULE}", _matches(findings)),
            *_remarks(findings),
            ReportTable(
                "verdicts", f"The claims, tested on these runs. {VERDICT_RULE}", verdicts, data=claims
            ),
        ],
    )


def printed(findings: dict[str, PaperFindings]) -> str:
    claims = claims_table(findings)
    blocks = [
        _aligned(_matches(findings), left=2),
        "\n".join(_remarks(findings)),
        _aligned(claims[["paper", "statement", "verdict"]].rename(columns={"statement": "claim"}), left=3),
    ]
    if claims["runs"].min() < MIN_RUNS:
        blocks.append(f"A verdict needs at least {MIN_RUNS} runs.")
    return "\n\n".join(filter(None, blocks))


def _matches(findings: dict[str, PaperFindings]) -> pd.DataFrame:
    tables = comparison_table(findings).groupby(["paper", "table"], sort=False)
    counts = tables.agg(runs=("ours_runs", "min"), cells=("match", "size"), match=("match", "sum"))
    return counts.reset_index()


def _remarks(findings: dict[str, PaperFindings]) -> list[str]:
    return [remark for found in findings.values() for remark in found.remarks]


def _aligned(frame: pd.DataFrame, left: int) -> str:
    return aligned([list(frame.columns), *frame.astype(str).to_numpy().tolist()], left)

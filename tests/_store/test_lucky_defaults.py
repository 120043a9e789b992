from pathlib import Path

import nsbench
from nsbench._report.analysis.comparisons import pairwise
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.sections.regret import regret_table


def test_a_default_that_is_the_true_number_is_noted_where_it_is_used():
    envs = [
        {"switching": {"changes": 4, "label": "four"}},
        {"switching": {"changes": 3, "label": "three"}},
        {"piecewise": {"means": [[0, 1], [1, 0], [0, 1], [1, 0], [0, 1]]}},
    ]
    policies = [
        *("ucb1", "sw_ucb"),
        {"sw_ucb": {"window": 5, "label": "unused"}},
        {"sw_ucb": {"changes": "env", "label": "informed"}},
    ]
    results = nsbench.run(
        envs, policies, params={"env.horizon": 20}, runs=1, compiled=False, n_jobs=1, out="r"
    )
    note = (
        "The defaults of sw_ucb assume 4 changes. "
        "That happens to be the true number on four and piecewise, which may be an advantage."
    )
    assert str(results).splitlines()[-1] == note
    merged = MergedResults([Path("r")])
    assert regret_table(merged, {env: pairwise(merged, env) for env in merged.envs}).caption.endswith(note)
    assert {cell["told"] for cell in results.manifest["cells"] if cell["policy"] == "sw_ucb"} == {""}

"""How often `nsbench evaluate` and `Bandit.estimates` are right about made-up services' journals.

    python scripts/benchmarks/journals.py [SEEDS]

Prints the table in docs/evidence/bandit.md. No policy is simulated.
"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from made_up_services import SERVICES, serve

import nsbench
from nsbench._data.logs.log_format import LogFormat
from nsbench._evaluate.checks.withholding import reason_to_withhold
from nsbench._evaluate.earnings import earnings_of
from nsbench._evaluate.log.reading import read
from nsbench._evaluate.model.rates import RateModel
from nsbench._evaluate.ranking import Ranking

FORM = LogFormat("arm", "reward", "time", is_journal=True)
COLUMNS = (
    *("Service", "True gain", "Gain is given", "Its interval covers", "Arms are said to differ"),
    *("A cycle is claimed", "`arms.csv` covers", "`estimates` covers"),
)


def measure(name: str, seed: int) -> list[float]:
    logging.disable()
    service = SERVICES[name]
    with tempfile.TemporaryDirectory() as folder:
        truth = serve(service, path := Path(folder, "served.db"), seed)
        reading = read([path], FORM)
        with nsbench.Bandit(path) as bandit:
            estimates, arms = bandit.estimates().set_index("arm"), bandit.log()["arm"]
    served = reading.served
    earnings = earnings_of(served.rows.reward, served.rows.propensity, served.n_live)
    gain, uplift = truth.uplift(len(served.rows.arm)), earnings.uplift
    own_rates = arms.to_frame().assign(rate=truth.chosen).groupby("arm")["rate"].mean()
    shown = covered = cycles = np.nan
    if not reason_to_withhold(reading):
        model = RateModel(reading.history, earnings.are_clear)
        shown, cycles = model.difference.is_shown, model.has_cycles
        rates = [
            service.rates(time, device) for time in np.arange(0.005, 1, 0.01) for device in ("phone", "pc")
        ]
        if len({tuple(each) for each in rates}) == 1:  # Or else an arm has no rate on all the traffic.
            overall = {arm: np.mean([each[arm] for each in rates]) for arm in rates[0]}
            covered = share_covered(Ranking(model).table().set_index("arm"), overall)
    covers = uplift.low <= gain <= uplift.high if uplift else np.nan
    return [
        gain,
        uplift is not None,
        covers,
        shown,
        cycles,
        covered,
        share_covered(estimates, dict(own_rates)),
    ]


def share_covered(table, rates: dict[str, float]) -> float:  # noqa: ANN001
    return np.mean([table.rate_low[arm] <= rate <= table.rate_high[arm] for arm, rate in rates.items()])


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else 40
    print(f"| {' | '.join(COLUMNS)} |\n|---|{'---:|' * (len(COLUMNS) - 1)}")
    for name in SERVICES:
        found = np.ma.masked_invalid(Parallel(-1)(delayed(measure)(name, seed) for seed in range(seeds)))
        gain, *shares = found.mean(axis=0).tolist()
        cells = ["" if share is None else f"{share:.0%}" for share in shares]
        withheld = f" ({count} withheld)" if (count := np.ma.count_masked(found[:, 3])) else ""
        print(f"| {name}{withheld} | {gain:+z.0%} | {' | '.join(cells)} |", flush=True)

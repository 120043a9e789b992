"""How the answer writes its figures and names its arms."""

from nsbench._common.wording import quoted
from nsbench._data.values.numbers import is_number
from nsbench._evaluate.command import Evaluation
from nsbench._evaluate.intervals import MedianInterval
from nsbench._evaluate.ranking import Ranking
from nsbench._evaluate.simulation.findings import Findings


def units(evaluation: Evaluation) -> str:
    return f"values of {quoted(str(evaluation.reading.form.unit))}"


def percent(share: float) -> str:
    return f"{share:+z.{2 if 1e-6 < abs(share) < 0.001 else 1}%}"


def best_arm(findings: Findings) -> str:
    return named_arm(findings.ranking, findings.ranking.best)


def named_arm(ranking: Ranking, arm: int) -> str:
    """A bare 3 or B would not read as a name."""
    name = ranking.arms[arm]
    return f"arm {name}" if len(name) == 1 or is_number(name) else name


def rounded_chance(chance: float) -> str:
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{int(100 * chance + 1e-9)}%"


def middle_and_interval(estimate: MedianInterval) -> tuple[str, str]:
    return percent(estimate.middle), f"{percent(estimate.low)} to {percent(estimate.high)}"


def with_interval(estimate: MedianInterval) -> str:
    return "{} ({})".format(*middle_and_interval(estimate))

"""How a user says that a log is to be read."""

from dataclasses import dataclass

NO_HEADER = "If that is a row of data, give --no-header; columns are then numbered from 1."


@dataclass(frozen=True)
class LogFormat:
    """A log's columns, and what to make of values that can be read in two ways."""

    arm: str | None = None
    reward: str | None = None
    time: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    trials: str | None = None
    propensity: str | None = None
    periods: int | None = None
    blank: str | None = None  # zero or skip
    wide: bool = False
    header: bool = True
    unit: str | None = None
    event: str | None = None  # The kind of event that is a reward.
    cumulative: bool | None = None  # None where it was not said.
    context: tuple[str, ...] | None = None  # The columns that make the segments.
    guess_time: bool = False  # No --time was given, so a column of dates may be taken for it.
    is_journal: bool | None = None  # A Bandit's, which names its own columns.

    @property
    def names(self) -> dict[str, str]:
        """The column of each role that has one."""
        roles = "arm", "reward", "time", "trials", "propensity", "unit"
        return {role: name for role in roles if (name := getattr(self, role)) is not None}

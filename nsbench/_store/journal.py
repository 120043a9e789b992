"""A Bandit's file: a SQLite database of its settings, choices and rewards.

docs/reference/bandit.md describes the format. Times are microseconds since 1970, in UTC.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from nsbench._common.errors import UsageError
from nsbench._store.database import Database, NotADatabase

Arm = str | int
FORMAT, APPLICATION_ID = 1, int.from_bytes(b"nsbj")
SECOND, DEFAULT_WAIT = 1_000_000, 1800
BATCH = 4_000  # The rows that are read at once. Other threads get their turn between batches.

_CHOICES_FOR_A_NEW_CLOCK = 100  # Fewer that are far behind may just have stale times.

_SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE live_arms (id INTEGER PRIMARY KEY, arms TEXT NOT NULL UNIQUE)",
    """CREATE TABLE choices (
        id INTEGER PRIMARY KEY, time INTEGER NOT NULL, utc_offset INTEGER NOT NULL,
        live INTEGER NOT NULL REFERENCES live_arms, context TEXT, arm NOT NULL, propensity REAL NOT NULL,
        learnt INTEGER NOT NULL, stepped_back_at INTEGER, reward REAL, reward_time INTEGER, late INTEGER
    )""",
    """CREATE TABLE plans (
        first_id INTEGER PRIMARY KEY, forgotten INTEGER NOT NULL, horizon INTEGER NOT NULL,
        n_arms INTEGER NOT NULL, n_features INTEGER NOT NULL
    )""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
_COUNTED = "CASE WHEN late = 0 THEN reward ELSE 0.0 END"
_LOCAL_TIME = f"time + utc_offset * {SECOND}"


class Progress(NamedTuple):
    """How far things had come at a choice."""

    id: int
    time: int
    learnt: int  # The policy had the rewards of all choices up to this ID.
    stepped_back_at: int | None  # Where the clock last went back by over a wait, while it matters.


class Occasion(NamedTuple):
    """All that the policy is given for a choice."""

    local_time: int
    live: int
    context: str | None
    learnt: int


class Plan(NamedTuple):
    """The size of the policy that chose from `first_id` on. It was fed the choices after ID `forgotten`."""

    first_id: int
    forgotten: int
    horizon: int
    n_arms: int
    n_features: int


class Journal(Database):
    """Without a path, it is in memory. `settings` is empty until it is started."""

    def __init__(self, path: Path | None, fsync: bool = False) -> None:
        super().__init__(path, fsync)
        try:
            self.settings = self._stored_settings() if path and path.exists() else {}
        except BaseException:
            self.close()
            raise

    def _stored_settings(self) -> dict[str, Any]:
        marks = "pragma_application_id, pragma_user_version, (SELECT count(*) FROM sqlite_master)"
        try:
            owner, version, tables = self.rows(f"SELECT * FROM {marks}")[0]
        except NotADatabase:
            owner, version, tables = None, 0, 1
        # SQLite takes a file of one byte for an empty one.
        if (owner, version, tables) == (0, 0, 0) and not (self.path and self.path.stat().st_size == 1):
            return {}
        if owner != APPLICATION_ID:
            raise UsageError(f"{self.path} is not the journal of an nsbench.Bandit. Name another file.")
        if version > FORMAT:
            raise UsageError(f"{self.path} has format {version}, from a later nsbench. Upgrade to open it.")
        return {name: json.loads(value) for name, value in self.rows("SELECT name, value FROM settings")}

    def start(self, settings: dict[str, Any]) -> None:
        """Unless another process has just done so. Either way, `settings` then has what is stored."""
        self.use_write_ahead_log()
        with self.writing():
            if not self._stored_settings():
                for statement in _SCHEMA:
                    self.rows(statement)
                self.store_settings(settings)
            self.settings = self._stored_settings()

    def store_settings(self, settings: dict[str, Any]) -> None:
        for name, value in settings.items():
            self.rows("REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value, ensure_ascii=False))

    def require_room(self) -> None:
        """Writes a page that changes nothing."""
        self.rows(f"PRAGMA user_version = {FORMAT}")

    @property
    def wait(self) -> int:
        return round(self.settings["wait"] * SECOND)

    @property
    def counted_range(self) -> tuple[float, float]:
        """A choice with no reward counts as 0, whatever the rewards' range."""
        low, high = self.settings["reward_range"]
        return min(low, 0.0), max(high, 0.0)

    def last_choice(self) -> Progress:
        rows = self.rows("SELECT id, time, learnt, stepped_back_at FROM choices ORDER BY id DESC LIMIT 1")
        return Progress(*rows[0]) if rows else Progress(0, -(2**62), 0, None)

    def progress_at(self, time: int, last: Progress) -> Progress:
        """What the next choice would have. Rewards are learnt up to the first choice that is still waiting.

        Once the clock is set back, the earlier choices are far ahead of it, and would hold up all the later
        ones. So their wait ends with that of the first choice on the new clock.
        """
        wait, latest = self.wait, 2**62
        step = last.id + 1 if time < last.time - wait else last.stepped_back_at
        if step and last.id - step >= _CHOICES_FOR_A_NEW_CLOCK:
            [(step_time,)] = self.rows("SELECT time FROM choices WHERE id = ?", step)
            latest = time + wait if time - step_time > wait else latest
        waiting = self.rows(
            "SELECT id FROM choices WHERE id > ? AND reward IS NULL AND time BETWEEN ? AND ? "
            "ORDER BY id LIMIT 1",
            *(last.learnt, time - wait, latest),
        )
        learnt = waiting[0][0] - 1 if waiting else last.id
        return Progress(last.id + 1, time, learnt, step if step and learnt < step - 1 else None)

    def last_settled(self, last: Progress) -> int:
        """The ID up to which no choice is waiting, as of the latest choice or timely reward."""
        query = "SELECT max(reward_time) FROM choices WHERE id > ? AND late = 0"
        reward_time = self.rows(query, last.learnt)[0][0]
        return self.progress_at(max(last.time, reward_time or last.time), last).learnt

    def add_choice(
        self, now: Progress, utc_offset: int, occasion: Occasion, arm: Arm, propensity: float
    ) -> None:
        self.rows(
            "INSERT INTO choices (id, time, learnt, stepped_back_at, utc_offset, live, context, arm, "
            "propensity) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(*now, utc_offset, occasion.live, occasion.context, arm, propensity),
        )

    def add_reward(self, id: int, reward: float, time: int) -> bool | None:
        """Whether it counted, or None if there is no such choice. The policy cannot take back a 0."""
        first = "UPDATE choices SET reward = ?, reward_time = ?, late = ? WHERE id = ? AND reward IS NULL"
        in_time = "time >= ? AND id > (SELECT learnt FROM choices ORDER BY id DESC LIMIT 1)"
        if self.changes(f"{first} AND {in_time}", reward, time, False, id, time - self.wait):
            return True
        if not self.rows("SELECT 1 FROM choices WHERE id = ?", id):
            return None
        self.rows(f"{first} AND NOT ({in_time})", reward, time, True, id, time - self.wait)
        return False

    def id_of_live_arms(self, arms: tuple[Arm, ...]) -> int:
        text = json.dumps(arms)
        if rows := self.rows("SELECT id FROM live_arms WHERE arms = ?", text):
            return rows[0][0]
        self.rows("INSERT INTO live_arms (arms) VALUES (?)", text)
        return self.id_of_live_arms(arms)

    def live_arms(self, id: int) -> list[Arm]:
        return json.loads(self.rows("SELECT arms FROM live_arms WHERE id = ?", id)[0][0])

    def arms_live_after(self, id: int) -> list[Arm]:
        """In order of appearance."""
        lists = self.rows("SELECT DISTINCT live FROM choices WHERE id > ?", id)
        return list(dict.fromkeys(arm for (live,) in lists for arm in self.live_arms(live)))

    def add_plan(self, plan: Plan) -> None:
        self.rows("INSERT INTO plans VALUES (?, ?, ?, ?, ?)", *plan)

    def plan_at(self, id: int) -> Plan:
        return Plan(*self.rows("SELECT * FROM plans WHERE first_id <= ? ORDER BY 1 DESC LIMIT 1", id)[0])

    def occasions(self, after: int, last: int) -> list[Any]:
        """As plain tuples, which are quicker to make."""
        return self._between(f"{_LOCAL_TIME}, live, context, learnt", after, last)

    def outcomes(self, after: int, last: int) -> list[tuple[Arm, float]]:
        """The arms and what counts as their rewards, for choices that are settled."""
        return self._between(f"arm, {_COUNTED}", after, last)

    def totals(self, since: int | None) -> Iterator[Any]:
        """An arm, its choices, those that are settled, their rewards' sum and their sum of squares.

        An arm may have several rows.
        """
        last = self.last_choice()
        settled, since = self.last_settled(last), -(2**62) if since is None else since
        for after, end in spans(0, last.id):
            yield from self.rows(
                "SELECT arm, count(*), count(counted), total(counted), total(counted * counted) FROM ("
                f"SELECT arm, CASE WHEN id <= ? THEN {_COUNTED} END AS counted FROM choices "
                "WHERE id > ? AND id <= ? AND time >= ?) GROUP BY arm",
                *(settled, after, end, since),
            )

    def table(self) -> pd.DataFrame:
        """Every choice, at its local time. `reward` is NaN only while it may still come."""
        last = self.last_choice()
        settled = self.last_settled(last)
        kinds = {"id": "int64", "time": "datetime64[us]", "arm": object, "propensity": float, "reward": float}
        kinds |= {"late": bool, "utc_offset": "int64", "live": "int64", "context": object, "learnt": "int64"}
        wanted = f"id, {_LOCAL_TIME}, arm, propensity, reward, late IS 1, utc_offset, live, "
        wanted += "ifnull(context, '{}'), learnt"
        batches = (self._between(wanted, *span) for span in spans(0, max(last.id, 1)))
        table = pd.concat([pd.DataFrame(rows, columns=[*kinds]).astype(kinds) for rows in batches])
        table = table[: last.id].reset_index(drop=True).assign(settled=lambda table: table["id"] <= settled)
        return table.assign(reward=table["reward"].mask(table["settled"] & table["reward"].isna(), 0.0))

    def _between(self, columns: str, after: int, last: int) -> list[Any]:
        return self.rows(f"SELECT {columns} FROM choices WHERE id > ? AND id <= ? ORDER BY id", after, last)


def spans(after: int, last: int, size: int = BATCH) -> Iterator[tuple[int, int]]:
    return ((start, min(start + size, last)) for start in range(after, last, size))

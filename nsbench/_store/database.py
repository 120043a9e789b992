"""A SQLite connection that threads share, that survives a fork, and whose errors say what to do."""

import contextlib
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nsbench._common.errors import UsageError

_PATIENCE, _PAUSE = 60, 0.01  # Seconds, while another process writes.
_PAGES_IN_THE_LOG = 4000  # Then they move to the file itself, which waits for the disk.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class NotADatabase(UsageError):
    pass


class Database:
    """With `fsync`, a transaction is on the disk when it ends. Without, the operating system has it."""

    def __init__(self, path: Path | None, fsync: bool = False) -> None:
        self.path, self.lock = path, threading.RLock()
        self._file = path.absolute() if path else ":memory:"
        self._sync = "FULL" if fsync else "NORMAL"
        self._connection: sqlite3.Connection | None = None
        self._is_closed = False
        if path:
            with _forking:
                _on_files.add(self)

    def rows(self, statement: str, *values: Any) -> list[Any]:
        with self.lock:
            try:
                return (self._connection or self._connect()).execute(statement, values).fetchall()
            except sqlite3.DatabaseError as error:
                raise self._explained(error) from error

    def changes(self, statement: str, *values: Any) -> bool:
        """Whether the statement changes any row."""
        with self.lock:
            self.rows(statement, *values)
            return bool(self.rows("SELECT changes()")[0][0])

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction. No other thread or process writes meanwhile."""
        with self.lock:
            try:
                self.rows("BEGIN IMMEDIATE")
                yield
                self.rows("COMMIT")
            except BaseException:
                if self._connection:
                    self._connection.rollback()
                raise

    def use_write_ahead_log(self) -> None:
        """Readers then never hold up a writer. SQLite does not wait for other processes to change this."""
        for _ in range(round(_PATIENCE / _PAUSE)):
            with contextlib.suppress(TimeoutError):
                self.rows("PRAGMA journal_mode = WAL")
                return
            time.sleep(_PAUSE)
        self.rows("PRAGMA journal_mode = WAL")

    def close(self) -> None:
        with self.lock:
            self._is_closed = True
            self._disconnect()

    def _connect(self) -> sqlite3.Connection:
        if self._is_closed:
            raise UsageError("this Bandit is closed. Open it again, or keep it open while you use it.")
        connection = sqlite3.connect(self._file, _PATIENCE, isolation_level=None, check_same_thread=False)
        self._connection = connection
        connection.execute(f"PRAGMA synchronous = {self._sync}")
        connection.execute(f"PRAGMA wal_autocheckpoint = {_PAGES_IN_THE_LOG}")
        return connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGE:
            kind = NotADatabase if code == sqlite3.SQLITE_NOTADB else UsageError
            return kind(f"{self.path} is truncated or damaged ({error}). Restore it from a backup.")
        if code == sqlite3.SQLITE_BUSY:
            return TimeoutError(f"another program keeps {self.path} locked. Stop it, and try again.")
        if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            return UsageError(f"cannot open {self.path} ({error}). It must be a file in a writable folder.")
        return OSError(f"cannot use {self.path} ({error}), so nothing has changed. Is its disk full?")


# A connection that is carried across a fork can corrupt its file, so each process makes its own afterwards.
_on_files: weakref.WeakSet[Database] = weakref.WeakSet()
_forking, _paused = threading.Lock(), contextlib.ExitStack()


def _disconnect_all() -> None:
    _forking.acquire()
    for database in _on_files:
        _paused.enter_context(database.lock)
        database._disconnect()


def _resume() -> None:
    _paused.close()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_disconnect_all, after_in_parent=_resume, after_in_child=_resume)

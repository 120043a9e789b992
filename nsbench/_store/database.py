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
        self._file = path.resolve() if path else None
        self._sync = "FULL" if fsync else "NORMAL"
        self._connection: sqlite3.Connection | None = None
        self._log: int | None = None  # The inode of the write-ahead log.
        self._is_closed, self._may_create = False, True
        if path:
            with _forking:
                _on_files.add(self)

    def rows(self, statement: str, *values: Any) -> list[Any]:
        with self.lock:
            try:
                return self._connected().execute(statement, values).fetchall()
            except sqlite3.DatabaseError as error:
                raise self._explained(error) from error

    def changes(self, statement: str, *values: Any) -> bool:
        """Whether the statement changes any row."""
        with self.lock:
            try:
                return self._connected().execute(statement, values).rowcount > 0
            except sqlite3.DatabaseError as error:
                raise self._explained(error) from error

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
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with contextlib.suppress(TimeoutError):
                self.rows("PRAGMA journal_mode = WAL")
                return
            time.sleep(_PAUSE)
        self.rows("PRAGMA journal_mode = WAL")

    def close(self) -> None:
        with self.lock:
            self._is_closed = True
            self._disconnect()

    def _connected(self) -> sqlite3.Connection:
        """A process loses SQLite's locks if it opens and closes the file in any other way, as to copy it.

        Another process may then take itself for the last, and remove the log once it is emptied. What this
        connection went on to write there would be lost.
        """
        if self._connection and self._file and not self._connection.in_transaction:
            known, self._log = self._log, _inode(f"{self._file}-wal")
            if known and known != self._log:
                self._disconnect()
        if self._connection is None:
            if self._is_closed:
                raise UsageError("this Bandit is closed. Open it again, or keep it open while you use it.")
            self._connection = sqlite3.connect(
                self._address(), _PATIENCE, isolation_level=None, check_same_thread=False, uri=True
            )
            self._may_create = False
            self._connection.execute(f"PRAGMA synchronous = {self._sync}")
            self._connection.execute(f"PRAGMA wal_autocheckpoint = {_PAGES_IN_THE_LOG}")
            self._log = _inode(f"{self._file}-wal")
        return self._connection

    def _address(self) -> str:
        if self._file is None:
            return ":memory:"
        if not (os.access(self._file.parent, os.W_OK) or _inode(f"{self._file}-wal")):
            return f"{self._file.as_uri()}?immutable=1"  # Even a reader would otherwise have to make the log.
        return f"{self._file.as_uri()}?mode={'rwc' if self._may_create else 'rw'}"

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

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


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino  # noqa: PTH116 (this runs at every call, and Path is slow)
    except OSError:
        return None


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

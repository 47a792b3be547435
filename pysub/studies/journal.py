"""Keeps a study's finished chunks on disk, so that it can resume, and keeps a second study off the same output."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pysub.errors import InputError


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __len__(self) -> int:
        return self._database.execute("SELECT COALESCE(MAX(rowid), 0) FROM chunks").fetchone()[0]

    def add(self, text: str, tally: str) -> None:
        with self._database:
            self._database.execute("INSERT INTO chunks VALUES (?, ?)", (tally, text))

    def read(self, column: str) -> Iterator[str]:
        """Yield each chunk's "text" or "tally"."""
        return (value for (value,) in self._database.execute(f"SELECT {column} FROM chunks ORDER BY rowid"))


@contextmanager
def journal_for(output: Path, fingerprint: str) -> Iterator[Journal]:
    """Yield the journal beside an output, emptied if it is another study's, and remove it if the block succeeds."""
    path = output.with_name(f"{output.name}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            # The lock is the operating system's: it is held until this process closes the file or dies.
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS study (fingerprint);"
                "CREATE TABLE IF NOT EXISTS chunks (tally, text); COMMIT;"
            )
            journal = Journal(database)
            if database.execute("SELECT fingerprint FROM study").fetchall() != [(fingerprint,)]:
                if len(journal):
                    logging.getLogger("pysub").warning(
                        f"The input or model has changed since {path} was written: starting again."
                    )
                with database:
                    database.execute("DELETE FROM chunks")
                    database.execute("DELETE FROM study")
                    database.execute("INSERT INTO study VALUES (?)", (fingerprint,))
            yield journal
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY:
            raise InputError(f"another study is writing {output}; wait for it, or choose another output") from None
        raise InputError(
            f"cannot use {path}: {error}. The rows it holds are kept: the same command resumes from them"
        ) from None
    path.unlink(missing_ok=True)

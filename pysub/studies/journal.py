"""Keeps a study's finished chunks on disk, so that it can resume, and keeps a second study off the same output."""

import logging
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from pysub.errors import InputError, PysubError

# These say nothing of the file's content, so it is kept.
_OUTSIDE_CAUSES = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
)


class Chunk(NamedTuple):
    text: str
    tally: str


class Journal:
    """SQLite checks its own structure but not the values in it, so each chunk has a checksum."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __len__(self) -> int:
        return self._database.execute("SELECT COALESCE(MAX(rowid), 0) FROM chunks").fetchone()[0]

    def add(self, text: str, tally: str) -> None:
        stored = tally.encode(), text.encode()
        with self._database:
            self._database.execute("INSERT INTO chunks VALUES (?, ?, ?)", (*stored, _checksum(len(self), *stored)))

    def read(self) -> Iterator[Chunk]:
        rows = self._database.execute("SELECT tally, text, checksum FROM chunks ORDER BY rowid")
        for index, (tally, text, checksum) in enumerate(rows):
            if not (isinstance(tally, bytes) and isinstance(text, bytes) and checksum == _checksum(index, tally, text)):
                raise sqlite3.DatabaseError("a chunk is damaged")
            yield Chunk(text=text.decode(), tally=tally.decode())

    def check(self) -> None:
        structure = self._database.execute("PRAGMA integrity_check").fetchall()
        if structure != [("ok",)] or sum(1 for _ in self.read()) != len(self):
            raise sqlite3.DatabaseError("the journal is damaged")


def _checksum(index: int, tally: bytes, text: bytes) -> int:
    """It starts from the chunk's index, so that a chunk out of place fails too."""
    return zlib.crc32(text, zlib.crc32(tally, index))


@contextmanager
def journal_for(output: Path, fingerprint: str) -> Iterator[Journal]:
    """Yield an output's journal, emptied if damaged or another study's, and remove it if the block succeeds.

    It is also removed if the study is refused or fails before it has finished a chunk.
    """
    path = output.with_name(f"{output.name}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    is_spent = False
    try:
        with closing(_open_or_replace(path, fingerprint)) as database:
            journal = Journal(database)
            try:
                yield journal
                is_spent = True
            except PysubError:
                is_spent = not len(journal)
                raise
    except sqlite3.Error as error:
        if _code(error) == sqlite3.SQLITE_BUSY:
            raise InputError(f"another study is writing {output}; wait for it, or choose another output") from None
        if _code(error) in _OUTSIDE_CAUSES:
            raise InputError(
                f"cannot use {path}: {error}. The rows it holds are kept: the same command resumes from them"
            ) from None
        raise InputError(f"{path} was damaged during the study ({error}); the same command starts again") from None
    finally:
        if is_spent:
            path.unlink(missing_ok=True)


def _open_or_replace(path: Path, fingerprint: str) -> sqlite3.Connection:
    try:
        return _open(path, fingerprint)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # SQLite's message may quote damaged text
        if _code(error) in _OUTSIDE_CAUSES:
            raise
    logging.getLogger("pysub").warning(f"{path} is damaged, or is another version's: starting again.")
    path.unlink()
    return _open(path, fingerprint)


def _open(path: Path, fingerprint: str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=0)
    try:
        # The lock is the operating system's: it is held until this process closes the file or dies.
        database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE;"
            "CREATE TABLE IF NOT EXISTS study (fingerprint);"
            "CREATE TABLE IF NOT EXISTS chunks (tally, text, checksum); COMMIT;"
        )
        journal = Journal(database)
        journal.check()
        if database.execute("SELECT fingerprint FROM study").fetchall() != [(fingerprint,)]:
            if len(journal):
                logging.getLogger("pysub").warning(
                    f"The input or model has changed since {path} was written: starting again."
                )
            with database:
                database.execute("DELETE FROM chunks")
                database.execute("DELETE FROM study")
                database.execute("INSERT INTO study VALUES (?)", (fingerprint,))
    except BaseException:
        database.close()
        raise
    return database


def _code(error: Exception) -> int:
    """Return SQLite's primary result code, which is the low byte of the extended one."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF

"""The journal's tables, and opening them."""

import logging
import sqlite3
import tempfile
from pathlib import Path

from homesvc.home.errors import HomesvcError
from homesvc.home.files import make_private_folder

log = logging.getLogger(__name__)

# `number` gives the order, as the clock may jump, and is never used twice. `id` is unique across
# homes. `at` is Unix time, and `t` the stream's. A goal or menu is its words, joined by spaces.
MIGRATIONS = (
    """
    CREATE TABLE dialogues (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        at REAL NOT NULL,
        source TEXT NOT NULL,   -- microphone, recording or heard
        manager TEXT NOT NULL,
        ended_at REAL,          -- null if it is still open, or the power was cut
        ending TEXT             -- timeout, restarted, interrupted, or the last turn's decision
    );
    CREATE TABLE turns (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        dialogue TEXT NOT NULL REFERENCES dialogues (id) ON DELETE CASCADE,
        at REAL NOT NULL,
        t REAL NOT NULL,
        audio TEXT,             -- a FLAC file, relative to the journal's folder
        seconds REAL,
        bytes INTEGER,
        model TEXT,             -- the version that recognised it
        word TEXT,
        nbest TEXT NOT NULL,    -- JSON: [{"word", "p"}]
        heard_in TEXT,          -- the menu before the turn; null if the box was asleep
        decision TEXT NOT NULL,
        menu TEXT NOT NULL,
        confirm TEXT,
        belief TEXT NOT NULL    -- JSON: {goal: p}
    );
    CREATE TABLE actions (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        dialogue TEXT REFERENCES dialogues (id) ON DELETE CASCADE,  -- null for `homesvc do`
        turn TEXT REFERENCES turns (id) ON DELETE SET NULL,
        at REAL NOT NULL,
        goal TEXT NOT NULL,
        outcome TEXT NOT NULL,
        reason TEXT
    );
    CREATE INDEX turns_by_dialogue ON turns (dialogue);
    CREATE INDEX turns_by_time ON turns (at);
    CREATE INDEX actions_by_dialogue ON actions (dialogue);
    CREATE INDEX actions_by_turn ON actions (turn);
    """,
)


def open_database(folder: Path) -> sqlite3.Connection:
    """Open or make the journal. A damaged one is set aside, never deleted."""
    make_private_folder(folder)
    path = folder / "journal.sqlite"
    try:
        return _open(path)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
    aside = Path(tempfile.mkdtemp(prefix="damaged-", dir=folder))
    for file in folder.glob("journal.sqlite*"):
        file.rename(aside / file.name)
    log.warning("The journal was damaged. It is kept in %s, and a new one has begun.", aside)
    return _open(path)


def _open(path: Path) -> sqlite3.Connection:
    # SQLite gives its side files the permissions of this one.
    if not path.exists():
        path.touch(mode=0o600)
    database = sqlite3.connect(path)
    try:
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
        )
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise HomesvcError(f"{path} was written by a newer homesvc. Upgrade this one.")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            database.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
    except BaseException:
        database.close()
        raise
    return database

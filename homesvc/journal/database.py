"""The journal's tables, and opening them."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from homesvc.home.errors import HomesvcError
from homesvc.home.files import make_private_folder

# `number` gives the order, as the clock may jump, and is never used twice. `id` is unique across
# homes. `at` is Unix time, and `t` the stream's. A goal or menu is its words, joined by spaces.
MIGRATIONS = (
    """
    CREATE TABLE dialogues (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        at REAL NOT NULL,
        source TEXT NOT NULL,   -- microphone, recording, heard or practice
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
        decision TEXT NOT NULL, -- the dialogue's, or "practice", or "near miss" of the wake word
        menu TEXT NOT NULL,
        confirm TEXT,
        belief TEXT NOT NULL,   -- JSON: {goal: p}
        label TEXT,             -- the word that was meant; null with a source means "no word"
        label_source TEXT,      -- one of `labelling.Source`; null until it has been labelled
        weight REAL NOT NULL DEFAULT 0,     -- how far learning trusts the label, from 0 to 1
        shared INTEGER NOT NULL DEFAULT 0   -- whether the hub has the row as it now is
    );
    CREATE TABLE deletions (    -- what a person deleted, which the hub and old models may hold
        id TEXT PRIMARY KEY,
        shared INTEGER NOT NULL DEFAULT 0
    ) WITHOUT ROWID;
    CREATE TABLE hub (copy TEXT NOT NULL);  -- the hub's name for the copy that `shared` is about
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
    CREATE INDEX turns_by_label ON turns (label, number);
    CREATE INDEX turns_unlabelled ON turns (number) WHERE label_source IS NULL;
    CREATE INDEX turns_unshared ON turns (number) WHERE NOT shared;
    CREATE INDEX turns_to_review ON turns (weight, number DESC)
        WHERE audio NOT NULL AND label_source IS NOT 'caretaker';
    CREATE INDEX turns_spoken ON turns (at, dialogue, word, decision) WHERE nbest != '[]';
    CREATE INDEX turns_reviewed ON turns (number) WHERE label_source = 'caretaker';
    CREATE INDEX actions_by_dialogue ON actions (dialogue, turn, outcome);
    CREATE INDEX actions_by_turn ON actions (turn);
    """,
)


def open_database(folder: Path) -> sqlite3.Connection:
    """Open or make the journal, for writing."""
    make_private_folder(folder)
    return _open(folder / "journal.sqlite")


@contextmanager
def reading(speaker_folder: Path) -> Iterator[sqlite3.Connection]:
    """A connection for any thread or process, which never delays the writer. Rows have names."""
    path = speaker_folder.absolute() / "journal" / "journal.sqlite"
    try:
        if path.exists() and path.stat().st_size:
            database = sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)
        else:
            database = sqlite3.connect(":memory:")
            database.executescript("".join(MIGRATIONS))
        with closing(database):
            database.execute("PRAGMA query_only = ON")
            database.row_factory = sqlite3.Row
            yield database
    except sqlite3.Error as error:
        raise HomesvcError(f"The journal {path} cannot be read ({error}).") from None


def is_damage(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def set_aside(folder: Path) -> Path:
    """Move the database and its sound out of the way, and say where to."""
    aside = Path(tempfile.mkdtemp(prefix="damaged-", dir=folder))
    for file in [*folder.glob("audio"), *folder.glob("journal.sqlite*")]:
        file.rename(aside / file.name)
    return aside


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

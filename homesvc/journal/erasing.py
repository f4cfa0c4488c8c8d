"""Taking utterances out of the journal: at a person's wish, or for age and room."""

import os
import shutil
import sqlite3
from collections.abc import Iterable
from pathlib import Path

DAY = 86_400


def delete_turns(database: sqlite3.Connection, folder: Path, turns: Iterable[str]) -> int:
    """Their ids stay behind, so that the hub and the models forget them too."""
    deleted = 0
    for turn in turns:
        query = "DELETE FROM turns WHERE id = ? RETURNING audio"
        for (audio,) in database.execute(query, [turn]).fetchall():
            database.execute("INSERT OR IGNORE INTO deletions (id) VALUES (?)", [turn])
            if audio:
                (folder / audio).unlink(missing_ok=True)
            deleted += 1
    return deleted


def delete_dialogue(database: sqlite3.Connection, folder: Path, dialogue: str) -> int:
    turns = database.execute("SELECT id FROM turns WHERE dialogue = ?", [dialogue]).fetchall()
    deleted = delete_turns(database, folder, [turn for (turn,) in turns])
    database.execute("DELETE FROM dialogues WHERE id = ?", [dialogue])
    return deleted


def prune(database: sqlite3.Connection, folder: Path, most_bytes: int, days: float) -> None:
    """Drop old dialogues, and then the oldest sound over the quota. Takes live elsewhere.

    Age is time that passed between dialogues, and a long gap counts as a week. So neither a
    clock that jumps nor a stay in hospital empties the journal.
    """
    query = f"""
        SELECT max(number) FROM (
            SELECT number, sum(gap) OVER (ORDER BY number DESC) AS age FROM (
                SELECT number, max(0, min(lag(at) OVER (ORDER BY number DESC) - at, {7 * DAY})) gap
                FROM dialogues
            )
        ) WHERE age > ?
    """
    (last,) = database.execute(query, [days * DAY]).fetchone()
    old = "dialogue IN (SELECT id FROM dialogues WHERE number <= ?)"
    for (audio,) in database.execute(f"SELECT audio FROM turns WHERE {old}", [last]):
        if audio:
            (folder / audio).unlink(missing_ok=True)
    database.execute("DELETE FROM dialogues WHERE number <= ?", [last])

    query = """
        SELECT max(number) FROM (
            SELECT number, sum(bytes) OVER (ORDER BY number DESC) AS total
            FROM turns WHERE audio NOT NULL
        ) WHERE total > ?
    """
    (last,) = database.execute(query, [most_bytes]).fetchone()
    surplus = "audio NOT NULL AND number <= ?"
    for (audio,) in database.execute(f"SELECT audio FROM turns WHERE {surplus}", [last]):
        (folder / audio).unlink(missing_ok=True)
    database.execute(f"UPDATE turns SET audio = NULL, bytes = NULL WHERE {surplus}", [last])
    _drop_strays(database, folder)


def _drop_strays(database: sqlite3.Connection, folder: Path) -> None:
    """A power cut keeps a synced file but may undo its row. No deletion would find that file."""
    query = "SELECT id || '.flac' FROM turns WHERE id BETWEEN :start AND :start || 'g'"
    for inner in folder.glob("audio/*/"):
        listed = {name for (name,) in database.execute(query, {"start": inner.name})}
        for name in set(os.listdir(inner)) - listed:  # noqa: PTH208 (a Path each is much slower)
            if name.endswith(".flac") or name.startswith(".draft-"):
                (inner / name).unlink()


def delete_everything(database: sqlite3.Connection, folder: Path) -> None:
    """Damaged journals that were set aside go too."""
    for table in ("actions", "turns", "dialogues", "deletions", "hub"):
        database.execute(f"DELETE FROM {table}")
    for inner in folder.glob("*/"):
        shutil.rmtree(inner)
